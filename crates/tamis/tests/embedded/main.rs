//! Embedded filters. A binary of their own, because it counts allocations.

mod allocations;
mod bytes;
mod rates;

use tamis::embedded::{self, Builder};
use tamis::unstable::{simd_levels, with_simd_level};

/// Distinct, well-mixed hashes. Those of different `set`s have none in common.
fn hashes(set: u64, count: usize) -> Vec<u64> {
    (0..count as u64)
        .map(|index| embedded::hash(&(set << 32 | index)))
        .collect()
}

fn built(hashes: &[u64], bytes: usize) -> Vec<u8> {
    // A build must not count on zeros.
    let mut filter = vec![0xa5; bytes];
    embedded::build(hashes, &mut filter);
    filter
}

fn passing(filter: &[u8], hashes: &[u64]) -> usize {
    hashes
        .iter()
        .filter(|&&hash| embedded::contains(filter, hash))
        .count()
}

#[track_caller]
fn assert_holds(filter: &[u8], hashes: &[u64]) {
    let (keys, bytes) = (hashes.len(), filter.len());
    assert_eq!(passing(filter, hashes), keys, "{bytes} bytes denied keys");
}

#[test]
fn no_key_is_lost_in_a_small_buffer_of_any_length() {
    for count in (0..=70).chain([199, 200, 201, 499, 500, 501, 700]) {
        for bytes in 0..=(5 * count + 10).min(300) {
            let keys = hashes(bytes as u64, count);
            assert_holds(&built(&keys, bytes), &keys);
        }
    }
}

#[test]
fn no_key_is_lost_at_any_bits_a_key() {
    for count in [130, 500, 501, 1000, 2345, 30_000] {
        for step in 0..=30 {
            let keys = hashes(step as u64, count);
            assert_holds(&built(&keys, count * step * step / 170), &keys);
        }
    }
}

#[test]
fn a_set_of_millions_keeps_its_keys_and_its_rate() {
    let keys = hashes(1, 2_000_000);
    let filter = built(&keys, 2_500_000);
    assert_holds(&filter, &keys);
    rates::assert_hits_match(
        &filter,
        &hashes(2, 500_000),
        embedded::fpr(2_000_000, 2_500_000),
    );
}

#[test]
fn a_filter_of_no_keys_passes_nothing_if_it_has_a_byte() {
    let absent = hashes(1, 1000);
    assert_eq!(passing(&built(&[], 0), &absent), 1000);
    for bytes in [1, 2, 3, 100] {
        assert_eq!(passing(&built(&[], bytes), &absent), 0);
    }
}

#[test]
fn order_and_repeats_change_no_byte() {
    for count in [1, 30, 400, 3000] {
        let keys = hashes(1, count);
        let repeated: Vec<u64> = keys
            .iter()
            .rev()
            .cycle()
            .take(3 * count + 600)
            .copied()
            .collect();
        assert!(
            built(&repeated, 2 * count + 3) == built(&keys, 2 * count + 3),
            "{count} keys"
        );
    }
}

#[test]
fn keys_chosen_to_crowd_one_line_are_not_lost() {
    // An integer's hash is the format's own mixing, moved by a constant.
    let offset = 0xe220_a839_7b1d_cdaf_u64.wrapping_sub(0x9e37_79b9_7f4a_7c15);
    let mixed = |hash: u64| embedded::hash(&hash.wrapping_sub(offset));
    let keys: Vec<u64> = (0..)
        .filter(|&hash| mixed(hash) >> 52 == 0)
        .take(2000)
        .collect();
    let filter = built(&keys, 5000);
    assert!(filter[7] < 8, "the first line bumped nearly all");
    assert_holds(&filter, &keys);
    assert!(passing(&filter, &hashes(1, 10_000)) < 200);
}

#[test]
fn every_simd_level_gives_the_same_bytes_and_answers() {
    for count in [3, 30, 300, 700, 5000] {
        for bits in [1, 3, 8, 10, 13, 20, 40] {
            let asked = hashes(1, count + 3000);
            let outcome = || {
                let filter = built(&asked[..count], count * bits / 8 + 3);
                let answers =
                    Vec::from_iter(asked.iter().map(|&hash| embedded::contains(&filter, hash)));
                (filter, answers)
            };
            let portable = with_simd_level("portable", outcome);
            for level in simd_levels() {
                assert!(
                    with_simd_level(level, outcome) == portable,
                    "{level}: {count} keys at {bits} bits"
                );
            }
        }
    }
}

#[test]
fn a_builder_counts_distinct_keys_and_starts_afresh() {
    let mut builder = Builder::new();
    builder.insert("forgotten");
    builder.clear();
    for count in [2000, 0, 10, 700] {
        let words = Vec::from_iter((0..count).map(|number| format!("key {number}")));
        let expected = Vec::from_iter(words.iter().map(embedded::hash));
        words[..count / 2]
            .iter()
            .for_each(|word| builder.insert(word));
        assert_eq!(builder.key_count(), count as u64 / 2);
        expected.iter().for_each(|&hash| builder.insert_hash(hash));
        assert_eq!(builder.key_count(), count as u64);

        let mut filter = vec![0; count + 5];
        builder.finish(&mut filter);
        assert!(filter == built(&expected, count + 5), "{count} keys");
    }
}

#[test]
fn the_hash_of_bytes_is_xxh3() {
    assert_eq!(embedded::hash(""), 0x2d06_8005_38d3_94c2);
    assert_eq!(embedded::hash("key"), xxhash_rust::xxh3::xxh3_64(b"key"));
}

#[test]
fn batches_answer_as_single_calls_do() {
    let asked = hashes(1, 4000);
    let filters = Vec::from_iter((0..40).map(|step| built(&asked[..step * step * 2], step * step)));
    for length in (0..=40).chain([4000]) {
        let asked = &asked[4000 - length..];
        for filter in filters.iter().step_by(5) {
            let mut answers = vec![false; length];
            embedded::contains_many(filter, asked, &mut answers);
            assert!(
                asked
                    .iter()
                    .map(|&hash| embedded::contains(filter, hash))
                    .eq(answers)
            );
        }
    }
    for (length, &hash) in (0..=40).cycle().zip(asked.iter().step_by(20)) {
        let mut answers = vec![false; length];
        embedded::contains_in_each(&filters[..length], hash, &mut answers);
        assert!(
            filters[..length]
                .iter()
                .map(|filter| embedded::contains(filter, hash))
                .eq(answers)
        );
    }
}

#[test]
#[should_panic(expected = "one answer for each hash")]
fn a_batch_needs_room_for_every_answer() {
    embedded::contains_many(&[], &[1, 2], &mut [false]);
}
