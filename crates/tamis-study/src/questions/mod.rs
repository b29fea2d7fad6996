//! The questions that the essays leave open, and the variants made to answer them.

mod chosen_keys;
mod early_exit;
mod large;
pub mod refusals;
pub mod spacing;

use anyhow::Result;

use crate::report::Report;
use crate::setup::Scale;

/// Prints a table for each question.
pub fn run(report: &mut Report, scale: Scale) -> Result<()> {
    large::run(report, scale)?;
    refusals::run(report, scale)?;
    early_exit::run(report, scale)?;
    spacing::run(report)?;
    chosen_keys::run(report, scale)
}
