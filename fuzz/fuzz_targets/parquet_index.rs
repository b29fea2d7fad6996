//! Any bytes are refused as an index of Parquet files, or can be asked.

#![no_main]

#[path = "../../crates/tamis-parquet/tests/common/golden_index.rs"]
mod golden_index;

use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    let orders = golden_index::place_orders(scratch.path());
    // With its checksum right, a mutated directory reaches the code behind that check.
    let index = golden_index::made_of(input, &orders);
    let _ = golden_index::answers(&index, &orders);
});
