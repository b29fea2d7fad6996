//! What holds for every kind of filter.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tamis::unstable::{simd_levels, with_simd_level};
use tamis::{Builder, ErrorKind, Filter, KeyType, Kind};

use crate::support::*;

#[test]
fn no_key_is_denied_at_any_size_before_or_after_loading() {
    for builder in builders() {
        for count in [0, 1, 2, 3, 61, 64, 65, 131, 1000, 4097, 30_000] {
            let keys = keys(1, count);
            let filter = builder.build(&keys).unwrap();
            assert_holds(&filter, &keys);
            assert_holds(&reloaded(&filter), &keys);
        }
    }
}

#[test]
fn an_empty_filter_matches_nothing() {
    for builder in builders() {
        let filter = reloaded(&builder.build::<u64>(&[]).unwrap());
        let absent = keys(2, 20_000);
        assert_eq!(passing(&filter, &absent), 0, "{filter:?}");
        assert!(!absent.iter().any(|key| filter.contains(key)), "{filter:?}");
        assert_eq!(
            (filter.key_count(), filter.fpr(), filter.bits_per_key()),
            (0, 0.0, 0.0)
        );
    }
}

#[test]
fn repeats_and_order_leave_no_trace() {
    let once = keys(1, 1000);
    let repeated: Vec<u64> = once.iter().rev().cycle().take(300_000).copied().collect();
    for builder in builders() {
        let (plain, filter) = (
            builder.build(&once).unwrap(),
            builder.build(&repeated).unwrap(),
        );
        assert_holds(&filter, &once);
        assert_eq!(filter.size_in_bytes(), plain.size_in_bytes());
        assert!(
            filter.kind() == Kind::Growing || filter.to_bytes() == plain.to_bytes(),
            "{filter:?}"
        );
    }
}

#[test]
fn batches_equal_single_calls_at_every_length_around_a_chunk() {
    // Large enough to be prefetched at the default rate.
    let members = keys(1, 600_000);
    let mixed: Vec<u64> = keys(2, 1100)
        .into_iter()
        .zip(&members)
        .flat_map(|(a, &b)| [a, b])
        .collect();
    for builder in builders() {
        let filter = builder.build(&members).unwrap();
        let expected: Vec<bool> = mixed.iter().map(|key| filter.contains(key)).collect();
        let hashes: Vec<u64> = mixed.iter().map(|key| filter.hasher().hash(key)).collect();
        for length in (0..200).chain(1020..1030).chain(2045..2200) {
            assert_eq!(
                answers(&filter, &mixed[..length]),
                expected[..length],
                "{filter:?}"
            );
            let mut by_hash = vec![true; length];
            filter.contains_hash_many(&hashes[..length], &mut by_hash);
            assert_eq!(by_hash, expected[..length], "{filter:?}");
        }
    }
}

#[test]
fn key_rules_apply_to_single_and_batch_queries_after_loading() {
    let spelled = |spell: fn(u32) -> String| (0..100).map(spell).collect::<Vec<_>>();
    let (given, asked) = (
        spelled(|n| format!(" Key{n}")),
        spelled(|n| format!("kEY{n}\t")),
    );
    for builder in builders() {
        let builder = builder.trim(true).ignore_case(true);
        let filter = reloaded(&builder.build(&given).unwrap());
        assert_holds(&filter, &asked);
        let mut found = [false; 100];
        filter.contains_text_many(&asked, &mut found).unwrap();
        assert_eq!(found, [true; 100], "{filter:?}");
    }
}

#[test]
fn a_stream_carries_on_after_a_refused_key_as_if_its_batch_had_never_come() {
    for builder in builders() {
        let builder = builder.key_type(KeyType::Int);
        let mut stream = builder.stream().unwrap();
        stream.insert_many(&[1, 2]).unwrap();
        let malformed = stream.insert_text_many(&["7", "eight"]).unwrap_err();
        assert_eq!(malformed.kind(), ErrorKind::MalformedKey);
        let mismatched = stream.insert_many(&["9"]).unwrap_err();
        assert_eq!(mismatched.kind(), ErrorKind::KeyMismatch);
        stream.insert_text_many(&["3"]).unwrap();
        let expected = builder.build(&[1, 2, 3]).unwrap();
        assert!(
            stream.finish().unwrap().to_bytes() == expected.to_bytes(),
            "{expected:?}"
        );
    }
}

#[test]
fn every_simd_level_writes_the_bytes_and_gives_the_answers_of_the_portable_one() {
    let (members, queries) = (keys(1, 20_000), [keys(1, 5000), keys(2, 30_000)].concat());
    for builder in builders() {
        let outcome = |level| {
            let filter = with_simd_level(level, || builder.build(&members).unwrap());
            let singly: Vec<bool> = queries.iter().map(|key| filter.contains(key)).collect();
            (filter.to_bytes(), answers(&filter, &queries), singly)
        };
        let portable = outcome("portable");
        for level in simd_levels() {
            assert!(
                outcome(level) == portable,
                "{level} differs for {builder:?}"
            );
        }
    }
}

#[test]
fn the_reported_rate_is_the_measured_one_for_sequential_strided_and_text_keys() {
    const COUNT: u64 = 100_000;
    const QUERIES: u64 = 1_000_000;
    let text = |range: std::ops::Range<u64>| {
        range
            .map(|n| format!("user-{n}@mail.example"))
            .collect::<Vec<_>>()
    };
    let (texts, absent_texts) = (text(0..COUNT), text(COUNT..COUNT + QUERIES));
    for (seed, builder) in (0..).zip(builders()) {
        let builder = builder.seed(seed);
        for stride in [1, 1 << 12, 1 << 40] {
            let ints = |range: std::ops::Range<u64>| range.map(|n| n * stride).collect::<Vec<_>>();
            let filter = builder.build(&ints(0..COUNT)).unwrap();
            assert_hits_match(
                passing(&filter, &ints(COUNT..COUNT + QUERIES)),
                QUERIES as usize,
                filter.fpr(),
            );
        }
        let filter = builder.build(&texts).unwrap();
        assert_hits_match(
            passing(&filter, &absent_texts),
            QUERIES as usize,
            filter.fpr(),
        );
    }
}

/// The prefix filter has only one.
fn kinds_with_any_rate() -> impl Iterator<Item = Kind> {
    Kind::ALL
        .iter()
        .copied()
        .filter(|&kind| kind != Kind::Prefix)
}

#[test]
fn the_rate_is_as_asked_at_sizes_around_powers_of_two() {
    let absent = keys(2, 2_000_000);
    for kind in kinds_with_any_rate() {
        let cases = [
            (1e-2, 1 << 20),
            (1e-3, (1 << 16) - 1),
            (1e-4, (1 << 16) + 1),
            (1e-5, 1 << 17),
            (1e-6, 1_000_000),
        ];
        for (fpr, count) in cases {
            let filter = Builder::new()
                .kind(kind)
                .fpr(fpr)
                .build(&keys(1, count))
                .unwrap();
            // A Bloom filter's own rate scatters around the expected one, by 1.5% at 65,000 keys.
            assert!(
                filter.fpr() <= 1.06 * fpr,
                "{} for {fpr}: {filter:?}",
                filter.fpr()
            );
            assert_hits_match(passing(&filter, &absent), absent.len(), filter.fpr());
        }
    }
}

#[test]
fn tiny_sets_keep_a_low_rate_on_average() {
    const SEEDS: u64 = 100;
    let absent = keys(2, 100_000);
    for kind in kinds_with_any_rate() {
        for count in [1, 2, 5, 100] {
            let filters = (0..SEEDS).map(|seed| {
                Builder::new()
                    .kind(kind)
                    .fpr(1e-6)
                    .seed(seed)
                    .build(&keys(1, count))
                    .unwrap()
            });
            let (rates, hits) = filters.fold((0.0, 0), |sum, filter| {
                (sum.0 + filter.fpr(), sum.1 + passing(&filter, &absent))
            });
            let mean = rates / SEEDS as f64;
            assert!(mean <= 1e-6, "{mean} for {count} keys in {kind}");
            assert_hits_match(hits, SEEDS as usize * absent.len(), mean);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_byte_strings_are_found_again(keys: Vec<Vec<u8>>, seed: u64) {
        for builder in builders() {
            assert_holds(&reloaded(&builder.seed(seed).build(&keys).unwrap()), &keys);
        }
    }

    /// Callers' hashes may be poor. That may cost rate or size, or fail a build, but never a key.
    #[test]
    fn hashes_that_differ_in_few_bits_are_found_again(base: u64, shift in 0..56_u32, count in 1..700_u64) {
        let hashes: Vec<u64> = (0..count).map(|index| base ^ index << shift).collect();
        for builder in builders() {
            let mut stream = builder.stream().unwrap();
            stream.insert_hash_many(&hashes).unwrap();
            match stream.finish() {
                Ok(filter) => {
                    let mut answers = vec![false; hashes.len()];
                    filter.contains_hash_many(&hashes, &mut answers);
                    prop_assert!(!answers.contains(&false) && hashes.iter().all(|&hash| filter.contains_hash(hash)));
                }
                Err(error) => {
                    let causes = ["no fuse filter fits", "far from random"];
                    prop_assert!(causes.iter().any(|cause| error.to_string().contains(cause)), "{error}");
                }
            }
        }
    }
}
