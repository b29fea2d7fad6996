//! Any bytes are refused as a Parquet file, or can be described, probed, read and given filters.

#![no_main]

#[path = "../../crates/tamis-parquet/tests/common/exercise.rs"]
mod exercise;

use libfuzzer_sys::fuzz_target;

/// libFuzzer aborts at any panic, even one of the `parquet` crate that becomes an error.
fn allow_caught_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tamis_parquet::catches_panics_now() {
            abort(panic);
        }
    }));
}

fuzz_target!(init: allow_caught_panics(), |input: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    exercise::exercise(input, scratch.path());
});
