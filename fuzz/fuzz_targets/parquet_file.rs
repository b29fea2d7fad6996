//! Any bytes are refused as a Parquet file, or can be described, probed, read and given filters.

#![no_main]

#[path = "../../crates/tamis-parquet/tests/common/exercise.rs"]
mod exercise;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    exercise::exercise(input, scratch.path());
});
