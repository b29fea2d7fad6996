//! Does the lead over one block widen in large filters?

use anyhow::{Result, ensure};
use tamis::{Filter, ThresholdFilter, ThresholdLayout};

use crate::anatomy::Anatomy;
use crate::designs::{Design, SIZES};
use crate::report::{Report, percent, two_places};
use crate::setup::{BITS_PER_KEY, ESSAY_KEYS, Scale, Shape, absent, share, stored};

pub(super) fn run(report: &mut Report, scale: Scale) -> Result<()> {
    lead(report, scale)?;
    defaults(report, scale)?;
    every_layout(report, scale)
}

fn lead(report: &mut Report, scale: Scale) -> Result<()> {
    let most = scale.of(1 << 25);
    let key_counts = [ESSAY_KEYS, 1 << 15, 1 << 20, most];
    report.table(
        "Rates at 16 bits a key as the filter grows",
        "Keys",
        key_counts,
    )?;
    for design in [Design::OneBlock, Design::Essay, Design::Inline] {
        let rate = |keys| design.mean_rate((most / 4).div_ceil(keys), keys, BITS_PER_KEY);
        report.row(design.name(), key_counts.map(rate).map(percent))?;
    }
    Ok(())
}

fn defaults(report: &mut Report, scale: Scale) -> Result<()> {
    let keys = scale.of(1_000_000);
    report.table(
        &format!("Rates of {keys} keys, mean of 4"),
        "Bits a key",
        SIZES,
    )?;
    for design in [
        Design::OneBlock,
        Design::OneBlockTuned,
        Design::Inline,
        Design::Default,
    ] {
        report.row(
            design.name(),
            SIZES.map(|size| percent(design.mean_rate(4, keys, size))),
        )?;
    }
    let hashes = stored(0, keys);
    let filters = SIZES.map(|bits_per_key| Shape::INLINE.sized(bits_per_key).tuned(&hashes));
    report.row("its probes", filters.iter().map(ThresholdFilter::probes))?;
    report.row(
        "its block capacity",
        filters.iter().map(ThresholdFilter::block_capacity),
    )?;
    let lines = |filter| two_places(Anatomy::of(filter, &hashes).lines_absent);
    report.row("its lines, absent key", filters.iter().map(lines))
}

fn every_layout(report: &mut Report, scale: Scale) -> Result<()> {
    let hashes = stored(0, scale.of(10_000_000));
    let queries = absent(0, hashes.len());
    let title = format!(
        "Every layout, tuned, on {} keys at 16 bits a key",
        hashes.len()
    );
    let columns = [
        "Exact rate",
        "Sampled rate",
        "Table bits a block",
        "Lines read",
    ];
    report.table(&title, "Layout", columns)?;
    let mut answers = vec![false; hashes.len()];
    for &layout in ThresholdLayout::ALL {
        let filter = Shape::of(layout).tuned(&hashes);
        filter.contains_hash_many(&hashes, &mut answers);
        ensure!(!answers.contains(&false), "the {layout} layout lost a key");
        filter.contains_hash_many(&queries, &mut answers);
        let anatomy = Anatomy::of(&filter, &hashes);
        let cells = [
            percent(anatomy.rate),
            percent(share(&answers, |&found| found)),
            two_places(anatomy.table_bits),
            two_places(anatomy.lines_absent),
        ];
        report.row(layout.name(), cells)?;
    }
    Ok(())
}
