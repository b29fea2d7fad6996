//! Turns saved results into Markdown and SVG.

mod markdown;
mod plots;
mod tables;
mod targets;

use std::{fs, path::Path};

use anyhow::{Context, Result};

use crate::options::Mode;
use crate::results::{self, Timing};

/// Returns the tables for what `mode` covers, and draws its plots into `dir`.
pub fn render(dir: &Path, mode: Mode) -> Result<String> {
    let saved = |part: Mode, file: &str| {
        let is_covered = mode == part || matches!(mode, Mode::All | Mode::Report);
        Some(dir.join(file)).filter(|path| is_covered && path.exists())
    };
    let machine = fs::read_to_string(dir.join(results::MACHINE_FILE));
    let machine = machine.with_context(|| format!("no results in {}", dir.display()))?;
    let mut sections = vec![format!("## Machine\n\n{machine}")];

    if let Some(path) = saved(Mode::Filters, results::FILTERS_FILE) {
        let timings: Vec<Timing> = results::load(&path)?;
        sections.extend(tables::filters(&timings));
        sections.extend(targets::library(&timings));
        plots::space_and_time(&timings, &dir.join("space-time.svg"))?;
    }
    if let Some(path) = saved(Mode::Scaling, results::SCALING_FILE) {
        let timings: Vec<Timing> = results::load(&path)?;
        sections.extend(tables::scaling(&timings));
        plots::time_and_size(&timings, &dir.join("scaling.svg"))?;
    }
    if let Some(path) = saved(Mode::Cli, results::JOBS_FILE) {
        let timings = results::load(&path)?;
        sections.extend(tables::jobs(&timings));
        sections.extend(targets::jobs(&timings));
    }
    Ok(sections.join("\n"))
}

/// Each value once, in the order of first appearance.
fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}

/// Whether a timing is a peer's, a floor's, or ours at the first SIMD level of the run.
fn is_at_main_level(timing: &Timing, all: &[Timing]) -> bool {
    let first_of_ours = all.iter().find(|other| other.is_ours());
    !timing.is_ours() || first_of_ours.is_some_and(|first| first.variant == timing.variant)
}
