//! Filters past 2^32 bits and 2 GiB. They take minutes and gigabytes: `scripts/test-ignored large`.

use tamis::{AnyFilter, Builder, Filter, Kind};

use crate::support::*;

/// Saves a filter of `batches` million keys, maps it, and checks its keys, its rate and its last bytes.
fn round_trip(builder: Builder, batches: u64, least_bytes: u64) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("large.tamis");
    let mut stream = builder.stream().unwrap();
    (1..=batches).for_each(|set| stream.insert_many(&keys(set, 1_000_000)).unwrap());
    stream.save(&path).unwrap();

    let filter = mapped(&path).unwrap();
    assert!(filter.size_in_bytes() > least_bytes, "{filter:?}");
    assert!((1..=batches).all(|set| passing(&filter, &keys(set, 1_000_000)) == 1_000_000));
    assert_holds(&filter, &keys(batches, 1_000_000));
    assert_hits_match(
        passing(&filter, &keys(0, 20_000_000)),
        20_000_000,
        filter.fpr(),
    );

    if let AnyFilter::Bloom(bloom) = &filter {
        // Each eighth holds 80 million set bits or more, so they differ by far less than 1%.
        let ones = |part: &[u8]| {
            part.iter()
                .map(|byte| f64::from(byte.count_ones()))
                .sum::<f64>()
        };
        let eighths: Vec<f64> = bloom
            .bitset()
            .chunks_exact(bloom.bitset().len() / 8)
            .map(ones)
            .collect();
        eighths
            .iter()
            .for_each(|ones| assert_close(ones / eighths[0], 1.0, 0.01));
    }
}

#[test]
#[ignore = "needs 3 GB of memory and of disk"]
fn a_bloom_filter_of_more_than_2_gib_uses_its_whole_array() {
    round_trip(Builder::new().capacity(1_500_000_000), 100, 1 << 31);
}

#[test]
#[ignore = "needs 3 GB of memory and of disk"]
fn a_prefix_filter_of_more_than_2_gib() {
    round_trip(
        Builder::new().kind(Kind::Prefix).capacity(1_700_000_000),
        100,
        1 << 31,
    );
}

#[test]
#[ignore = "needs 7 GB of disk"]
fn a_line_filter_of_more_than_2_gib_under_a_cap() {
    round_trip(
        Builder::new().fpr(0.5_f64.powi(32)).memory(1 << 30),
        530,
        1 << 31,
    );
}

#[test]
#[ignore = "needs 6 GB of memory"]
fn the_other_kinds_past_2_to_the_32_bits() {
    round_trip(Builder::new().kind(Kind::Fuse).fpr(1e-9), 125, 1 << 29);
    round_trip(Builder::new().kind(Kind::Growing).fpr(1e-6), 70, 1 << 29);
}
