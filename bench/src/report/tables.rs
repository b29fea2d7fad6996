//! The tables of measurements.

use std::collections::BTreeSet;

use super::markdown::{Table, number};
use super::{distinct, is_at_main_level};
use crate::options::format_count;
use crate::results::{FLOOR, JobTiming, Operation, Timing};

const COLUMNS: [(Operation, &str); 8] = [
    (Operation::Build, "Build"),
    (Operation::BuildSingle, "Build, singly"),
    (Operation::BuildTwoThreads, "Build, 2 threads"),
    (Operation::Batch, "Batch"),
    (Operation::BatchPresent, "Batch, present"),
    (Operation::Single, "Single"),
    (Operation::SinglePresent, "Single, present"),
    (Operation::QueryTwoThreads, "Query, 2 threads"),
];

/// For each kind and number of keys, a table of all contenders and one of our other SIMD levels.
pub fn filters(timings: &[Timing]) -> Vec<String> {
    let races: BTreeSet<_> = timings.iter().map(|t| (t.keys, t.key_count)).collect();
    let mut tables = Vec::new();
    for (keys, key_count) in races {
        let race = timings
            .iter()
            .filter(|t| (t.keys, t.key_count) == (keys, key_count));
        let (main, capped): (Vec<_>, Vec<_>) = race.partition(|t| is_at_main_level(t, timings));
        let title = format!("{} {keys}", format_count(key_count));
        tables.extend(contenders(format!("{title}, ns a key"), &main));
        tables.extend(contenders(
            format!("{title}, other SIMD levels, ns a key"),
            &capped,
        ));
    }
    tables
}

fn contenders(title: String, timings: &[&Timing]) -> Option<String> {
    let header = ["Filter", "Bits a key", "Rate", "Peak bytes a key"]
        .into_iter()
        .chain(COLUMNS.map(|(_, name)| name));
    let mut table = Table::new(title, header);
    for family in distinct(timings.iter().map(|t| &t.family)) {
        let relatives = || timings.iter().filter(|t| t.family == *family);
        for row in distinct(relatives().map(|t| (&t.name, &t.variant))) {
            let own: Vec<_> = relatives()
                .filter(|t| (&t.name, &t.variant) == row)
                .collect();
            let first = own[0];
            let facts = [
                row_name(first),
                format!("{:.2}", first.bits_per_key),
                first
                    .fpr
                    .map_or_else(String::new, |fpr| format!("{:.3}%", 100.0 * fpr)),
                first.peak_bytes_per_key.map_or_else(String::new, number),
            ];
            let times = COLUMNS.map(|(operation, _)| {
                let timing = own.iter().find(|t| t.operation == operation);
                timing.map_or_else(String::new, |t| number(t.best_ns))
            });
            table.push(facts.into_iter().chain(times));
        }
    }
    table.render()
}

fn row_name(timing: &Timing) -> String {
    let Timing {
        name,
        family,
        variant,
        ..
    } = timing;
    if timing.is_ours() {
        format!("**{name}**, {variant}")
    } else if name == FLOOR {
        format!("floor for {family}")
    } else {
        name.clone()
    }
}

/// A table for each quantity, with a row for each filter and a column for each size.
pub fn scaling(timings: &[Timing]) -> Vec<String> {
    type Quantity = fn(&Timing) -> Option<f64>;
    let time: Quantity = |t| Some(t.best_ns);
    let quantities: [(&str, Operation, Quantity); 5] = [
        ("Size, bits a key", Operation::Build, |t| {
            Some(t.bits_per_key)
        }),
        ("Build, ns a key", Operation::Build, time),
        (
            "Peak memory of a build, bytes a key",
            Operation::Build,
            |t| t.peak_bytes_per_key,
        ),
        ("Batch query, ns", Operation::Batch, time),
        ("Single query, ns", Operation::Single, time),
    ];
    let sizes: BTreeSet<_> = timings.iter().map(|t| t.key_count).collect();

    let tables = quantities
        .into_iter()
        .filter_map(|(title, operation, quantity)| {
            let header = ["Filter".to_owned()]
                .into_iter()
                .chain(sizes.iter().map(|&n| format_count(n)));
            let mut table = Table::new(title, header);
            let measured = || timings.iter().filter(|t| t.operation == operation);
            for name in distinct(measured().map(row_name)) {
                let cells = sizes.iter().map(|&size| {
                    let timing = measured().find(|t| t.key_count == size && row_name(t) == name);
                    timing.and_then(quantity).map_or_else(String::new, number)
                });
                table.push([name.clone()].into_iter().chain(cells));
            }
            table.render()
        });
    tables.collect()
}

pub fn jobs(timings: &[JobTiming]) -> Option<String> {
    let title = format!(
        "Whole jobs, {} lines",
        format_count(timings.first()?.line_count)
    );
    let header = [
        "Job",
        "Program",
        "Seconds",
        "CPU seconds",
        "ns a line",
        "Peak MB",
    ];
    let mut table = Table::new(title, header);
    for timing in timings {
        table.push([
            timing.job.clone(),
            timing.program.clone(),
            number(timing.seconds),
            number(timing.cpu_seconds),
            number(timing.seconds * 1e9 / timing.line_count as f64),
            number(timing.peak_bytes as f64 / 1e6),
        ]);
    }
    table.render()
}
