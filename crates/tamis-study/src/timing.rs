//! Nanoseconds a lookup, of absent keys that are already hashed.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use tamis::unstable::threshold::Choices;
use tamis::{Filter, ThresholdLayout};

use crate::baselines::{Blocked, Classic, Rule};
use crate::designs::Design;
use crate::questions::spacing::{SPACINGS, Spaced};
use crate::report::{Report, one_place};
use crate::setup::{BITS_PER_KEY, Scale, Shape, absent, classic_probes, stored};

const PASSES: usize = 5;
const LOOKUPS_A_PASS: usize = 200_000;

/// Fresh queries for each of several passes, of which the fastest counts.
struct Stopwatch(Vec<u64>);

impl Stopwatch {
    fn batch(&self, mut look_up: impl FnMut(&[u64], &mut [bool])) -> String {
        let mut answers = vec![false; self.0.len() / PASSES];
        let passes = self.0.chunks_exact(answers.len()).map(|queries| {
            let start = Instant::now();
            look_up(black_box(queries), &mut answers);
            black_box(&answers);
            start.elapsed().as_nanos() as f64 / queries.len() as f64
        });
        one_place(passes.fold(f64::MAX, f64::min))
    }

    fn single(&self, look_up: impl Fn(u64) -> bool) -> String {
        self.batch(|queries, answers| {
            for (&hash, answer) in queries.iter().zip(answers) {
                *answer = look_up(hash);
            }
        })
    }
}

/// Prints the timings.
pub fn run(report: &mut Report, scale: Scale) -> Result<()> {
    let stopwatch = Stopwatch(absent(0, PASSES * scale.of(LOOKUPS_A_PASS)));
    lookups(report, &stopwatch, scale)?;
    decoders(report, &stopwatch)
}

fn lookups(report: &mut Report, stopwatch: &Stopwatch, scale: Scale) -> Result<()> {
    let sets = [stored(0, 1 << 16), stored(0, scale.of(1 << 25))];
    let columns = sets
        .iter()
        .flat_map(|set| [format!("{}, single", set.len()), "batch".into()]);
    report.table("Nanoseconds a lookup at 16 bits a key", "Keys", columns)?;
    let probes = classic_probes(BITS_PER_KEY);
    let classic = sets.iter().flat_map(|hashes| {
        let filter = Classic::new(hashes, BITS_PER_KEY, probes);
        [
            stopwatch.single(|hash| filter.contains(hash)),
            String::new(),
        ]
    });
    report.row(Design::Classic.name(), classic)?;
    for (design, rule) in [
        (Design::OneBlock, Rule::OneBlock),
        (Design::TwoBlocks, Rule::EmptierOfTwo),
    ] {
        let cells = sets.iter().flat_map(|hashes| {
            let filter = Blocked::new(rule, hashes, BITS_PER_KEY, probes);
            [
                stopwatch.single(|hash| filter.look_up(hash).0),
                String::new(),
            ]
        });
        report.row(design.name(), cells)?;
    }
    for &layout in ThresholdLayout::ALL {
        let cells = sets.iter().flat_map(|hashes| {
            let filter = Shape::of(layout).as_published(hashes);
            [
                stopwatch.single(|hash| filter.contains_hash(hash)),
                stopwatch.batch(|queries, answers| filter.contains_hash_many(queries, answers)),
            ]
        });
        report.row(layout.name(), cells)?;
    }
    Ok(())
}

fn decoders(report: &mut Report, stopwatch: &Stopwatch) -> Result<()> {
    report.table(
        "Nanoseconds to decode a threshold",
        "Words an index entry",
        SPACINGS,
    )?;
    let tables = SPACINGS.map(Spaced::new);
    let mut row = |name, decode: fn(&Spaced, usize) -> u16| {
        let time = |table: &Spaced| {
            stopwatch.single(|hash| {
                let key = Choices::of(hash, table.thresholds.len(), 4);
                key.order <= decode(table, key.first_block)
            })
        };
        report.row(name, tables.iter().map(time))
    };
    row("A word at a step", Spaced::by_words)?;
    row("A byte at a step", Spaced::by_bytes)
}
