//! The prefix filter.

use tamis::unstable::{simd_levels, with_simd_level};
use tamis::{Builder, ErrorKind, Filter, Insert, Kind, PrefixFilter};

use crate::support::*;

#[test]
fn a_full_filter_has_the_published_size_and_rate() {
    let mut filter = PrefixFilter::new(1_000_000).unwrap();
    filter.insert_many(&keys(1, 1_000_000)).unwrap();
    assert_close(filter.bits_per_key(), 11.553, 0.005);
    assert_close(100.0 * filter.fpr(), 0.3895, 0.003);
    // Four standard errors of five million queries.
    assert_close(
        passing(&filter, &keys(2, 5_000_000)) as f64 / 5e4,
        0.39,
        0.012,
    );
    assert_holds(&filter, &keys(1, 1_000_000));
}

#[test]
fn the_reported_rate_follows_the_load() {
    let mut filter = PrefixFilter::new(200_000).unwrap();
    for quarter in keys(1, 200_000).chunks(50_000) {
        filter.insert_many(quarter).unwrap();
        assert_hits_match(
            passing(&filter, &keys(2, 2_000_000)),
            2_000_000,
            filter.fpr(),
        );
    }
}

#[test]
fn single_inserts_at_every_level_write_the_bytes_of_a_batch() {
    let members = [keys(1, 9000), keys(1, 1000)].concat();
    let mut batched = PrefixFilter::new(10_000).unwrap();
    batched.insert_many(&members).unwrap();
    for level in simd_levels() {
        let mut singly = with_simd_level(level, || PrefixFilter::new(10_000).unwrap());
        for key in members.iter().rev() {
            assert_eq!(!singly.contains(key), singly.insert(key).unwrap());
        }
        assert!(singly.to_bytes() == batched.to_bytes(), "{level}");
    }
}

#[test]
fn keys_that_all_share_one_bin_are_kept() {
    let hashes: Vec<u64> = (0..5000_u32)
        .map(|index| index.wrapping_mul(0x9e37_79b9).into())
        .collect();
    let mut filter = PrefixFilter::new(5000).unwrap();
    filter.insert_hash_many(&hashes).unwrap();
    assert!(hashes.iter().all(|&hash| filter.contains_hash(hash)));
}

#[test]
fn an_insert_past_the_capacity_fails_and_changes_nothing() {
    let mut filter = PrefixFilter::new(1000).unwrap();
    filter.insert_many(&[7; 990]).unwrap();
    let before = filter.to_bytes();
    assert_eq!(
        filter.insert_many(&keys(1, 11)).unwrap_err().kind(),
        ErrorKind::Overfull
    );
    assert_eq!(filter.to_bytes(), before);

    filter.insert_many(&keys(1, 10)).unwrap();
    let full = filter.to_bytes();
    assert_eq!(filter.insert(&7).unwrap_err().kind(), ErrorKind::Overfull);
    assert_eq!(filter.to_bytes(), full);
}

#[test]
fn an_overfull_build_counts_all_its_keys_and_states_their_rate() {
    let mut stream = Builder::new()
        .kind(Kind::Prefix)
        .capacity(1000)
        .stream()
        .unwrap();
    keys(1, 20_000)
        .chunks(300)
        .for_each(|batch| stream.insert_many(batch).unwrap());
    let error = stream.finish().unwrap_err().to_string();
    assert!(
        error.contains("20000 inserts") && error.contains('%'),
        "{error}"
    );
}
