//! Turns saved results into Markdown and SVG.

mod markdown;
mod plots;
mod tables;
mod targets;

use std::{fs, path::Path};

use anyhow::{Context, Result};

use crate::options::Mode;
use crate::results::{self, JobTiming, Side, Timing};

pub fn of_races(mode: Mode, timings: &[Timing]) -> Vec<String> {
    match mode {
        Mode::Scaling => tables::scaling(timings),
        Mode::Instructions => tables::filters(timings, "instructions"),
        _ => {
            let mut sections = tables::filters(timings, "ns");
            sections.extend(targets::library(timings));
            sections.extend(targets::sizes(timings));
            sections
        }
    }
}

pub fn of_jobs(timings: &[JobTiming]) -> Vec<String> {
    let sections = [tables::jobs(timings), targets::jobs(timings)];
    sections.into_iter().flatten().collect()
}

const INTRODUCTION: &str = "\
# Benchmark results

`cargo run --release -- report` writes this page, so do not edit it. [The benchmark's page](README.md) gives the
method and explains the rows and columns. [Performance](../docs/performance.md) sums it up and explains the losses.
";

/// Writes `results.md` in `bench`, and the manual's two plots, from what the runs have saved in `dir`.
/// They describe this checkout alone, so the last release is left out.
pub fn publish(dir: &Path, bench: &Path) -> Result<()> {
    let machine = fs::read_to_string(dir.join(results::MACHINE_FILE));
    let machine = machine.with_context(|| format!("no timings in {}", dir.display()))?;
    let saved = |mode: Mode| {
        let mut timings: Vec<Timing> = results::load(&dir.join(mode.file_name()))?;
        timings.retain(|timing| timing.side != Side::Released);
        anyhow::Ok(timings)
    };
    let (filters, counts) = (saved(Mode::Filters)?, saved(Mode::Instructions)?);
    let scaling = with_sizes_of(&filters, saved(Mode::Scaling)?);
    let jobs: Vec<JobTiming> = results::load(&dir.join(Mode::Cli.file_name()))?;

    let timings = filters.iter().chain(&counts).chain(&scaling);
    let runs = timings.map(|t| &t.run).chain(jobs.iter().map(|t| &t.run));
    let runs = String::from_iter(distinct(runs).iter().map(|run| format!("- {run}\n")));
    let mut sections = vec![
        INTRODUCTION.to_owned(),
        format!("## Machine\n\n{machine}"),
        format!("## Runs\n\n{runs}"),
    ];
    sections.extend(of_races(Mode::Filters, &filters));
    sections.extend(of_races(Mode::Instructions, &counts));
    sections.extend(of_races(Mode::Scaling, &scaling));
    sections.extend(of_jobs(&jobs));
    fs::write(bench.join("results.md"), sections.join("\n"))?;

    let plots = bench.join("../docs/plots");
    plots::space_and_time(&filters, &plots.join("space-time.svg"))?;
    plots::time_and_size(&scaling, &plots.join("scaling.svg"))
}

/// Where the races have timed a filter of `scaling`, their figure stands, so that there is only one.
fn with_sizes_of(races: &[Timing], mut scaling: Vec<Timing>) -> Vec<Timing> {
    let series = |t: &Timing| {
        let level = t.is_ours().then(|| t.level.clone());
        (t.workload, t.family.clone(), t.side, level, t.operation)
    };
    let known = distinct(scaling.iter().map(series));
    for raced in races.iter().filter(|t| known.contains(&series(t))) {
        scaling.retain(|t| t.key_count != raced.key_count || series(t) != series(raced));
        scaling.push(raced.clone());
    }
    scaling
}

/// Each value once, in the order of first appearance.
pub fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
