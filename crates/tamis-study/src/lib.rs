//! The measurements behind this crate's `README.md`.
//!
//! Two web essays describe the threshold filter: "A block the lookup can work
//! out" and "A code that has to fit its worst line". This crate repeats their
//! experiments on the library's own filters, and then takes up the questions
//! that they leave open. Everything but the timings is seeded.

pub mod anatomy;
pub mod baselines;
pub mod designs;
pub mod layouts;
mod plot;
pub mod questions;
pub mod report;
pub mod setup;
pub mod timing;
