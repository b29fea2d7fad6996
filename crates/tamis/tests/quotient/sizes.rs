//! Sizes and rates, against their formulas.

use tamis::{Filter, Insert, QuotientFilter, Remove};

use crate::support::*;

#[test]
fn a_full_filter_has_its_rate_in_the_stated_bits() {
    let (members, absent) = (keys(1, 200_000), keys(2, 2_000_000));
    let cases = [
        (0.1, 8.9),
        (1e-2, 10.0),
        (1.0 / 256.0, 11.1),
        (1e-4, 17.7),
        (1e-6, 24.4),
        (1e-9, 35.4),
    ];
    for (fpr, most_bits) in cases {
        let mut filter = QuotientFilter::new(200_000, fpr).unwrap();
        filter.insert_many(&members).unwrap();
        assert!(filter.fpr() <= fpr && filter.max_fpr() == fpr);
        assert!(
            filter.bits_per_key() <= most_bits,
            "{} bits at {fpr}",
            filter.bits_per_key()
        );
        // The stated rate counts keys that share a fingerprint twice.
        let rate = -(-filter.fpr()).exp_m1();
        assert_hits_match(passing(&filter, &absent), rate * absent.len() as f64);
    }
}

#[test]
fn equal_shards_are_all_full_at_the_capacity() {
    let mut filter = QuotientFilter::new(4_200_000, 1.0 / 256.0).unwrap();
    assert_eq!(Fingerprints::of(&filter).0.len(), 2);
    filter.insert_many(&keys(1, 4_200_000)).unwrap();
    assert!(filter.bits_per_key() < 11.05);
    assert_hits_match(passing(&filter, &keys(2, 1_000_000)), filter.fpr() * 1e6);
}

#[test]
fn memory_follows_the_keys_up_in_small_steps_and_down_again() {
    let mut filter = QuotientFilter::new(QuotientFilter::DEFAULT_CAPACITY, 1.0 / 256.0).unwrap();
    let empty_bytes = filter.size_in_bytes();
    assert!(empty_bytes < 6000);
    let members = keys(1, 1_000_000);
    filter.insert_many(&members[..200_000]).unwrap();
    for batch in members[200_000..].chunks(5000) {
        let before = filter.size_in_bytes();
        filter.insert_many(batch).unwrap();
        assert!(filter.size_in_bytes() < before + before / 5);
        assert!(filter.bits_per_key() < 42.0, "{filter:?}");
    }
    for batch in members[10_000..].chunks(10_000) {
        filter.remove_many(batch).unwrap();
        assert!(filter.bits_per_key() < 130.0, "{filter:?}");
    }
    assert_eq!(filter.remove_many(&members[..10_000]).unwrap(), 10_000);
    assert_eq!(filter.size_in_bytes(), empty_bytes);
}

#[test]
fn the_largest_capacity_at_the_lowest_rate_starts_small_and_works() {
    let mut filter = QuotientFilter::new(1 << 40, 1e-9).unwrap();
    filter.insert_many(&keys(1, 1000)).unwrap();
    let filter = reloaded(&filter);
    assert!(filter.size_in_bytes() < 2 << 20);
    assert_eq!(
        (
            passing(&filter, &keys(1, 1000)),
            passing(&filter, &keys(2, 1000))
        ),
        (1000, 0)
    );
}
