//! Runs the study and prints its tables as Markdown.

use std::io;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use tamis_study::report::Report;
use tamis_study::setup::Scale;
use tamis_study::{designs, layouts, questions, timing};

/// Measures the threshold filter against its published figures, which are printed in brackets.
#[derive(Parser)]
struct Arguments {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Use a twentieth of the filters and of the largest key sets
    #[arg(long)]
    quick: bool,
    /// Draw SVG plots into this folder
    #[arg(long, value_name = "FOLDER")]
    plots: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The threshold filter against other Bloom filters
    Designs,
    /// The ways to store thresholds
    Layouts,
    /// What the essays leave open
    Questions,
    /// Nanoseconds a lookup
    Timing,
}

fn main() -> anyhow::Result<()> {
    let Arguments {
        parts,
        quick,
        plots,
    } = Arguments::parse();
    let scale = if quick { Scale::QUICK } else { Scale::FULL };
    let mut out = io::stdout();
    let mut report = Report::new(&mut out, plots);
    for part in if parts.is_empty() {
        Part::value_variants()
    } else {
        &parts
    } {
        match part {
            Part::Designs => designs::run(&mut report, scale)?,
            Part::Layouts => layouts::run(&mut report, scale)?,
            Part::Questions => questions::run(&mut report, scale)?,
            Part::Timing => timing::run(&mut report, scale)?,
        }
    }
    Ok(())
}
