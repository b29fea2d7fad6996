//! What the benchmark, the study and the tests need. Outside every promise.

use alloc::vec::Vec;

use crate::base::cpu::{self, Level};
pub use crate::filters::threshold::unstable as threshold;

/// The names of the SIMD levels that this machine can run, slowest first.
pub fn simd_levels() -> Vec<&'static str> {
    Level::supported().map(Level::name).collect()
}

/// Runs `body` so that the filters it makes or loads on this thread use the
/// SIMD level `name`, and keep it.
///
/// # Panics
///
/// If `name` is not among [`simd_levels`].
pub fn with_simd_level<R>(name: &str, body: impl FnOnce() -> R) -> R {
    let level = Level::supported().find(|level| level.name() == name);
    let outer = cpu::FORCED.replace(Some(level.expect("a supported SIMD level")));
    let result = body();
    cpu::FORCED.set(outer);
    result
}
