//! Bare filters, against those of the `parquet` crate and of Apache Parquet's test files.

use std::path::Path;

use parquet::bloom_filter::Sbbf;
use tamis::{BlockedBloomFilter, Insert};
use tamis_parquet::{ErrorKind, ParquetFilter};
use xxhash_rust::xxh64::xxh64;

fn empty_sbbf(block_count: u64) -> Sbbf {
    Sbbf::new(&vec![0; 32 * block_count as usize])
}

fn serialized(sbbf: &Sbbf) -> Vec<u8> {
    let mut bytes = Vec::new();
    sbbf.write(&mut bytes).unwrap();
    bytes
}

#[test]
fn the_blocked_bloom_filter_has_the_bits_of_the_parquet_crate() {
    for block_count in [1, 2, 3, 411, 1024, 4099] {
        let keys = 0..10 * block_count as i64;
        let mut theirs = empty_sbbf(block_count);
        keys.clone().for_each(|key| theirs.insert(&key));
        let mut expected = Vec::new();
        theirs.write_bitset(&mut expected).unwrap();

        let hashes: Vec<_> = keys.map(|key| xxh64(&key.to_le_bytes(), 0)).collect();
        let mut singly = BlockedBloomFilter::with_block_count(block_count).unwrap();
        let mut batched = singly.clone();
        for &hash in &hashes {
            singly.insert_hash(hash).unwrap();
        }
        batched.insert_hash_many(&hashes).unwrap();
        assert!(singly.bitset() == expected, "{block_count} blocks");
        assert!(batched.bitset() == expected, "{block_count} blocks");
    }
}

#[test]
fn bytes_and_answers_are_those_of_the_parquet_crate() {
    for block_count in [1, 2, 411, 1 << 15] {
        let mut ours = ParquetFilter::with_block_count(block_count).unwrap();
        let mut theirs = empty_sbbf(block_count);
        let keys: Vec<_> = (0..20_000).map(|key| format!("key{key}")).collect();
        for key in &keys[..10_000] {
            ours.insert(key);
            theirs.insert(key.as_str());
        }
        assert!(
            ours.to_bytes() == serialized(&theirs),
            "{block_count} blocks"
        );

        let read = ParquetFilter::from_bytes(&serialized(&theirs)).unwrap();
        assert_eq!(read.block_count(), block_count);
        assert!(
            keys.iter()
                .all(|key| read.contains(key) == theirs.check(key.as_str()))
        );
    }
}

#[test]
fn the_size_is_the_least_power_of_two_that_meets_the_rate() {
    for capacity in [0, 1, 24, 25, 1000, 100_000] {
        for fpr in [0.5, 0.01, 1e-6] {
            let block_count = ParquetFilter::new(capacity, fpr).unwrap().block_count();
            let rate = |block_count| BlockedBloomFilter::expected_fpr(block_count, capacity);
            assert!(block_count.is_power_of_two() && rate(block_count) <= fpr);
            assert!(block_count == 1 || rate(block_count / 2) > fpr);
        }
    }
}

#[test]
fn impossible_sizes_and_rates_are_refused() {
    let rates = [0.0, 1.0, -0.1, f64::NAN, 1e-30].map(|fpr| ParquetFilter::new(1000, fpr));
    let capacities = [200_000_000, u64::MAX].map(|capacity| ParquetFilter::new(capacity, 0.01));
    let sizes = [0, 1 << 26, u64::MAX].map(ParquetFilter::with_block_count);
    for result in rates.into_iter().chain(capacities).chain(sizes) {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn damaged_bytes_are_refused() {
    let bytes = ParquetFilter::with_block_count(2).unwrap().to_bytes();
    for size in 0..bytes.len() {
        assert!(
            ParquetFilter::from_bytes(&bytes[..size]).is_err(),
            "{size} bytes"
        );
    }
    assert!(ParquetFilter::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for bit in 0..8 * (bytes.len() - 64) {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(ParquetFilter::from_bytes(&flipped).is_err(), "bit {bit}");
    }
}

#[test]
fn another_hash_is_unsupported() {
    let header = b"\x15\x40\x1c\x1c\0\0\x1c\x2c\0\0\x1c\x1c\0\0\0";
    let error = ParquetFilter::from_bytes(&[&header[..], &[0; 32]].concat()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("unknown hash"));
}

#[test]
fn the_bare_filters_of_parquet_testing_give_their_answers() {
    let Some(folder) = std::env::var_os("PARQUET_TESTING_DIR") else {
        return eprintln!("skipped: PARQUET_TESTING_DIR is not set");
    };
    let read = |name| std::fs::read(Path::new(&folder).join(name)).unwrap();
    let name = "bloom_filter.xxhash.bin";
    let expected: serde_json::Value = serde_json::from_slice(&read("expected.json")).unwrap();
    let values = |list| {
        expected[name][list]
            .as_array()
            .unwrap()
            .iter()
            .map(|value| value.as_str().unwrap())
    };

    let theirs = ParquetFilter::from_bytes(&read(name)).unwrap();
    assert!(values("inserted").all(|value| theirs.contains(value)));
    assert!(!values("answers_no").any(|value| theirs.contains(value)));

    let mut ours = ParquetFilter::with_block_count(theirs.block_count()).unwrap();
    values("inserted").for_each(|value| ours.insert(value));
    assert_eq!(ours.to_bytes(), read(name));

    // The withdrawn format, whose hash was Murmur3.
    assert!(ParquetFilter::from_bytes(&read("bloom_filter.bin")).is_err());
}
