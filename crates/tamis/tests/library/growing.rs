//! The growing filter.

use std::collections::HashSet;

use tamis::{AnyFilter, Builder, Filter, GrowingFilter, Insert, Kind};

use crate::support::*;

#[test]
fn the_rate_holds_through_a_thousandfold_growth() {
    let (members, absent) = (keys(1, 4_200_000), keys(2, 500_000));
    let mut filter = GrowingFilter::new(0.01).unwrap();
    for part in members.chunks(700_000) {
        filter.insert_many(part).unwrap();
        assert!(filter.fpr() < 0.01);
        assert_hits_match(passing(&filter, &absent), absent.len(), filter.fpr());
    }
    assert_eq!(passing(&filter, &members), members.len());
}

#[test]
fn the_size_stays_within_its_multiple_of_a_classic_filter() {
    for (fpr, most) in [
        (1e-2, 4.0),
        (1e-3, 4.0),
        (2.3e-5, 4.0),
        (1e-6, 3.0),
        (2.3e-8, 3.0),
        (1e-9, 3.0),
    ] {
        let mut filter = GrowingFilter::new(fpr).unwrap();
        for (batch, part) in (1..).zip(keys(1, 600_000).chunks(1000)) {
            filter.insert_many(part).unwrap();
            let classic_bits = f64::from(1000 * batch) * -fpr.log2() / std::f64::consts::LN_2;
            assert!(
                batch < 100 || 8.0 * filter.size_in_bytes() as f64 <= most * classic_bits,
                "{fpr}: {filter:?}"
            );
        }
    }
}

#[test]
fn batches_report_what_single_inserts_would() {
    // Repeats both within a batch and far apart, and a rate high enough for false positives.
    let stream: Vec<u64> = (0..80_000)
        .map(|n| if n % 3 == 0 { n / 7 } else { n - n % 2 })
        .collect();
    let mut singly = GrowingFilter::new(0.1).unwrap();
    let expected: Vec<bool> = stream
        .iter()
        .map(|key| singly.insert(key).unwrap())
        .collect();
    let mut seen = HashSet::new();
    assert!(
        stream
            .iter()
            .zip(&expected)
            .all(|(key, &is_new)| seen.insert(key) || !is_new)
    );

    for batch in [1, 100, 1024, 80_000] {
        let (mut filter, mut is_new) =
            (GrowingFilter::new(0.1).unwrap(), vec![false; stream.len()]);
        for (keys, flags) in stream.chunks(batch).zip(is_new.chunks_mut(batch)) {
            filter.insert_many_reporting(keys, flags).unwrap();
        }
        assert!(
            is_new == expected && filter.to_bytes() == singly.to_bytes(),
            "batches of {batch}"
        );
    }
}

#[test]
fn repeats_do_not_make_it_grow_even_when_a_stage_is_exactly_full() {
    let mut filter = GrowingFilter::new(1e-9).unwrap();
    let empty_size = filter.size_in_bytes();
    for _ in 0..5 {
        filter.insert_many(&keys(1, 4096)).unwrap();
    }
    assert_eq!(
        (filter.key_count(), filter.size_in_bytes()),
        (4096, empty_size)
    );

    let filter = Builder::new()
        .kind(Kind::Growing)
        .capacity(1000)
        .build(&[7; 20_000])
        .unwrap();
    assert_eq!(filter.key_count(), 1);
}

#[test]
fn it_carries_on_after_loading_as_if_it_had_never_stopped() {
    let builder = Builder::new().kind(Kind::Growing).fpr(1e-6);
    let members = keys(1, 70_000);
    let whole = builder.build(&members).unwrap().to_bytes();
    for stop in [0, 4096, 20_000] {
        let saved = builder.build(&members[..stop]).unwrap();
        for mut filter in [
            reloaded(&saved),
            AnyFilter::from_shared(saved.to_bytes()).unwrap(),
        ] {
            filter.insert_many(&members[stop..]).unwrap();
            assert!(filter.to_bytes() == whole, "stopped at {stop}");
        }
    }
}
