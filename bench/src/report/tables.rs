//! The tables of measurements.

use std::collections::BTreeSet;

use clap::ValueEnum;
use tamis_bench_contest::VALUES;

use super::distinct;
use super::markdown::{Table, number};
use crate::operation::Operation;
use crate::options::{format_count, name_of};
use crate::results::{JobTiming, Side, Timing};

/// For each workload and number of keys: builds, queries, like-for-like calls, values, and our progress.
pub fn filters(timings: &[Timing], unit: &str) -> Vec<String> {
    let races: BTreeSet<_> = timings.iter().map(|t| (t.key_count, t.workload)).collect();
    let part_of = |timing: &Timing| match timing.operation {
        _ if timing.family == VALUES => "with 8-bit values",
        operation if operation.is_like_for_like() => "like for like",
        operation if operation.is_build() => "builds",
        operation if operation.is_change() => "changes when full",
        _ => "queries",
    };
    let mut tables = Vec::new();
    for (key_count, workload) in races {
        let mut race: Vec<_> = timings.iter().collect();
        race.retain(|t| (t.key_count, t.workload) == (key_count, workload));
        let title = format!("{} {workload}", format_count(key_count));
        for part in [
            "builds",
            "queries",
            "changes when full",
            "like for like",
            "with 8-bit values",
        ] {
            let own: Vec<_> = race
                .iter()
                .copied()
                .filter(|t| part_of(t) == part)
                .collect();
            tables.extend(contenders(format!("{title}, {part}: {unit} a key"), &own));
        }
        tables.extend(gains(
            format!("{title}: the release's {unit} over ours"),
            &race,
        ));
    }
    tables
}

/// The timings of each contender, family by family.
fn rows<'a>(timings: &[&'a Timing]) -> Vec<Vec<&'a Timing>> {
    let families = distinct(timings.iter().map(|t| &t.family));
    let mut timings = timings.to_vec();
    timings.sort_by_key(|t| {
        (
            families.iter().position(|&f| *f == t.family),
            t.flags,
            t.side,
        )
    });
    let of = |name| {
        timings
            .iter()
            .copied()
            .filter(|t| row_name(t) == name)
            .collect()
    };
    let names = distinct(timings.iter().map(|t| row_name(t)));
    names.into_iter().map(of).collect()
}

fn headings() -> impl Iterator<Item = &'static str> {
    Operation::value_variants().iter().map(|o| o.heading())
}

fn cells(row: &[&Timing], value: impl Fn(&Timing) -> Option<f64>) -> Vec<String> {
    let cell = |&operation: &Operation| {
        let timing = row.iter().find(|t| t.operation == operation);
        timing
            .and_then(|t| value(t))
            .map_or_else(String::new, number)
    };
    Operation::value_variants().iter().map(cell).collect()
}

fn contenders(title: String, timings: &[&Timing]) -> Option<String> {
    let facts = [
        "Filter",
        "Bits a key",
        "Tells absent keys",
        "Rate",
        "Peak bytes a key",
    ];
    let mut table = Table::new(title, facts.into_iter().chain(headings()));
    for row in rows(timings) {
        let first = row[0];
        let rate = first.fpr.map(|fpr| match fpr {
            0.0 => "0".to_owned(),
            ..1e-4 => format!("{fpr:.1e}"),
            _ => format!("{:.3}%", 100.0 * fpr),
        });
        let tells_absent_keys = match first.tells_absent_keys {
            _ if first.family != VALUES => "",
            true => "yes",
            false => "no",
        };
        let facts = [
            row_name(first),
            format!("{:.2}", first.bits_per_key),
            tells_absent_keys.to_owned(),
            rate.unwrap_or_default(),
            first.peak_bytes_per_key.map_or_else(String::new, number),
        ];
        table.push(facts.into_iter().chain(cells(&row, |t| Some(t.best))));
    }
    table.render()
}

/// Above 1, we have gained on the last release.
fn gains(title: String, timings: &[&Timing]) -> Option<String> {
    let gain = |ours: &Timing| {
        let same = |t: &Timing| (t.family.clone(), t.level.clone(), t.flags, t.operation);
        let mut released = timings.iter().filter(|t| t.side == Side::Released);
        Some(released.find(|t| same(t) == same(ours))?.best / ours.best)
    };
    let mut compared = timings.to_vec();
    compared.retain(|t| t.is_ours() && gain(t).is_some());
    let mut table = Table::new(title, ["Filter"].into_iter().chain(headings()));
    for row in rows(&compared) {
        table.push([row_name(row[0])].into_iter().chain(cells(&row, gain)));
    }
    table.render()
}

fn row_name(timing: &Timing) -> String {
    let (name, level) = (&timing.name, &timing.level);
    let name = match timing.side {
        Side::Ours => format!("**{name}**, {level}"),
        Side::Released => format!("{name}, {level}"),
        Side::Peer => name.clone(),
        Side::Floor => format!("floor for {}", timing.family),
    };
    if timing.flags == timing.side.usual_flags() && timing.side != Side::Peer {
        name
    } else {
        format!("{name}, {}", name_of(&timing.flags))
    }
}

/// A table for each quantity, with a row for each filter and a column for each size.
pub fn scaling(timings: &[Timing]) -> Vec<String> {
    type Quantity = fn(&Timing) -> Option<f64>;
    let time: Quantity = |t| Some(t.best);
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
