//! The tables of "A block the lookup can work out".

use anyhow::Result;
use plotters::chart::SeriesLabelPosition;
use tamis::Filter;

use crate::anatomy::Anatomy;
use crate::baselines::{Blocked, Classic, Rule};
use crate::plot::{Line, Plot};
use crate::report::{Report, one_place, percent, two_places};
use crate::setup::{
    BITS_PER_KEY, ESSAY_KEYS, Scale, Shape, absent_from, classic_probes, each_set, mean,
    mean_of_sets,
};

/// The sizes that the essay measures, in bits a key.
pub const SIZES: [f64; 5] = [8.0, 12.0, 16.0, 20.0, 24.0];
const FILTERS: usize = 2_000;

/// The filters that are compared.
#[derive(Clone, Copy, Debug)]
pub enum Design {
    /// Probes anywhere in the filter.
    Classic,
    /// Probes in one block.
    OneBlock,
    /// The same, with the number of probes that gives the lowest rate.
    OneBlockTuned,
    /// The emptier of two blocks.
    TwoBlocks,
    /// The same, if a lookup knew which.
    Oracle,
    /// The essay's design.
    Essay,
    /// The inline layout, with the essay's capacity and probes.
    Inline,
    /// The library's defaults.
    Default,
}

impl Design {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Classic => "Classic Bloom",
            Self::OneBlock => "One block",
            Self::OneBlockTuned => "One block, best probes",
            Self::TwoBlocks => "Emptier of two",
            Self::Oracle => "Oracle",
            Self::Essay => "Threshold, 8-bit table",
            Self::Inline => "Threshold, inline",
            Self::Default => "Threshold, inline, tuned",
        }
    }

    /// The exact rate of the filter of `hashes`.
    pub fn rate(self, hashes: &[u64], bits_per_key: f64) -> f64 {
        let probes = classic_probes(bits_per_key);
        let blocked = |rule, probes| Blocked::new(rule, hashes, bits_per_key, probes);
        match self {
            Self::Classic => Classic::new(hashes, bits_per_key, probes).rate(),
            Self::OneBlock => blocked(Rule::OneBlock, probes).rate(),
            Self::OneBlockTuned => (probes * 2 / 3..=probes)
                .map(|probes| blocked(Rule::OneBlock, probes).rate())
                .fold(1.0, f64::min),
            Self::TwoBlocks => blocked(Rule::EmptierOfTwo, probes).rate(),
            Self::Oracle => blocked(Rule::EmptierOfTwo, probes).oracle_rate(),
            Self::Essay => Shape::ESSAY.sized(bits_per_key).as_published(hashes).fpr(),
            Self::Inline => Shape::INLINE.sized(bits_per_key).as_published(hashes).fpr(),
            Self::Default => Shape::INLINE.sized(bits_per_key).tuned(hashes).fpr(),
        }
    }

    /// The mean rate of `filters` filters of `keys` keys.
    pub fn mean_rate(self, filters: usize, keys: usize, bits_per_key: f64) -> f64 {
        mean_of_sets(filters, keys, |hashes| self.rate(hashes, bits_per_key))
    }
}

/// Prints the tables and draws the plot.
pub fn run(report: &mut Report, scale: Scale) -> Result<()> {
    let filters = scale.of(FILTERS);
    rates(report, filters)?;
    balance(report, filters)?;
    threshold_widths(report, filters)?;
    capacities(report, filters)
}

fn rates(report: &mut Report, filters: usize) -> Result<()> {
    let rows: [(Design, &[&str]); 6] = [
        (Design::Classic, &["", "", "0.0440"]),
        (
            Design::OneBlock,
            &["2.338", "0.417", "0.0954", "0.0231", "0.0085"],
        ),
        (
            Design::TwoBlocks,
            &["", "0.640", "0.100", "0.0159", "0.0029"],
        ),
        (Design::Oracle, &["", "", "0.0478"]),
        (
            Design::Essay,
            &["2.545", "0.386", "0.0628", "0.0123", "0.0021"],
        ),
        (Design::Inline, &[]),
    ];
    report.table(
        &format!("Rates of 2,048 keys, mean of {filters}"),
        "Bits a key",
        SIZES,
    )?;
    let mut classic = None;
    let mut lines = Vec::new();
    for (design, published) in rows {
        let rates = SIZES.map(|size| design.mean_rate(filters, ESSAY_KEYS, size));
        report.row_beside(design.name(), rates.map(percent), published)?;
        let classic = *classic.get_or_insert(rates);
        lines.push(Line::new(
            design.name(),
            SIZES,
            rates.iter().zip(classic).map(|(a, b)| a / b),
        ));
    }
    let plot = Plot {
        title: "What keeping a key's probes in one line costs",
        x_label: "bits a key",
        y_label: "rate, as a multiple of classic Bloom's",
        legend: SeriesLabelPosition::UpperLeft,
        lines,
    };
    report.plot("rates", &plot)
}

fn balance(report: &mut Report, filters: usize) -> Result<()> {
    let columns = [
        "Load spread",
        "Busiest block",
        "Lines, absent",
        "Lines, stored",
        "Overflow",
    ];
    report.table("Balance and reads at 16 bits a key", "", columns)?;
    for (design, rule, published) in [
        (Design::OneBlock, Rule::OneBlock, ["5.72", "55", "1.00", ""]),
        (
            Design::TwoBlocks,
            Rule::EmptierOfTwo,
            ["1.75", "38", "1.99", "1.32"],
        ),
    ] {
        let runs = each_set(filters, ESSAY_KEYS, |hashes| {
            let filter = Blocked::new(rule, hashes, BITS_PER_KEY, classic_probes(BITS_PER_KEY));
            let queries = absent_from(hashes, ESSAY_KEYS);
            let lines = |hashes| mean(hashes, |&hash| filter.look_up(hash).1.into());
            (filter.balance(), lines(&queries), lines(hashes))
        });
        let cells = [
            two_places(mean(&runs, |run| run.0.spread)),
            one_place(mean(&runs, |run| run.0.busiest)),
            two_places(mean(&runs, |run| run.1)),
            two_places(mean(&runs, |run| run.2)),
            String::new(),
        ];
        report.row_beside(design.name(), cells, &published)?;
    }
    for (design, shape, published) in [
        (
            Design::Essay,
            Shape::ESSAY,
            &["3.48", "", "2.00", "2.00", "7.5"][..],
        ),
        (Design::Inline, Shape::INLINE, &[]),
    ] {
        let runs = each_set(filters, ESSAY_KEYS, |keys| {
            Anatomy::of(&shape.as_published(keys), keys)
        });
        let cells = [
            two_places(mean(&runs, |run| run.balance.spread)),
            one_place(mean(&runs, |run| run.balance.busiest)),
            two_places(mean(&runs, |run| run.lines_absent)),
            two_places(mean(&runs, |run| run.lines_stored)),
            percent(mean(&runs, |run| run.overflow)),
        ];
        report.row_beside(design.name(), cells, published)?;
    }
    Ok(())
}

fn threshold_widths(report: &mut Report, filters: usize) -> Result<()> {
    let widths = [2, 3, 4, 8, 16];
    report.table("The width of a threshold", "Bits", widths)?;
    let rates = widths.map(|threshold_bits| {
        let shape = Shape {
            threshold_bits,
            ..Shape::ESSAY
        };
        mean_of_sets(filters, ESSAY_KEYS, |hashes| {
            shape.as_published(hashes).fpr()
        })
    });
    report.row_beside(
        "Rate",
        rates.map(percent),
        &["0.0745", "", "", "0.0636", "0.0707"],
    )
}

fn capacities(report: &mut Report, filters: usize) -> Result<()> {
    let capacities = [16, 23, 26, 29, 31, 33, 36, 39, 65];
    report.table(
        "The capacity of a block, whose mean load is 32.5",
        "Keys",
        capacities,
    )?;
    let runs = capacities.map(|capacity| {
        let options = Shape::ESSAY
            .essay_options(ESSAY_KEYS)
            .block_capacity(capacity);
        each_set(filters, ESSAY_KEYS, |keys| {
            Anatomy::of(&Shape::ESSAY.build(keys, options), keys)
        })
    });
    let cells = |value: fn(&Anatomy) -> f64| runs.iter().map(move |run| percent(mean(run, value)));
    let published_rates = ["", "", "", "", "", "0.0636", "", "", "0.0962"];
    report.row_beside("Rate", cells(|run| run.rate), &published_rates)?;
    report.row_beside(
        "Overflow",
        cells(|run| run.overflow),
        &["", "34.7", "", "", "", "7.5"],
    )
}
