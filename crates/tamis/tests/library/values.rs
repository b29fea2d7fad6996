//! A line filter with a value for each key.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tamis::binding::{CheckedBuild, CheckedFilter};
use tamis::unstable::{simd_levels, with_simd_level};
use tamis::{
    AnyFilter, AsValue, Builder, Error, ErrorKind, Filter, Key, KeyRef, KeyType, Kind, LineFilter,
    Merge, ValueRef,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::*;

const LEAST_MEMORY: u64 = 32 << 20;
/// Under that cap, this many distinct keys spill in more than one run.
const SPILLING: usize = 1_300_000;

fn random(seed: u64, index: usize) -> u64 {
    xxh3_64_with_seed(&(index as u64).to_le_bytes(), seed)
}

/// Asks in a batch, and some of the keys singly and in a short batch.
#[track_caller]
fn values_of<K: Key>(filter: &AnyFilter, keys: &[K]) -> Vec<Option<u32>> {
    let (mut batch, mut short) = (vec![Some(77); keys.len()], vec![None; keys.len().min(5)]);
    filter.get_many(keys, &mut batch);
    filter.get_many(&keys[..short.len()], &mut short);
    assert_eq!(short, batch[..short.len()]);
    let mut singles = keys.iter().zip(&batch).step_by(1 + keys.len() / 5000);
    assert!(singles.all(|(key, value)| filter.get(key) == *value));
    assert!(batch.iter().map(Option::is_some).eq(answers(filter, keys)));
    batch
}

fn labels_of<'a, K: Key>(filter: &'a AnyFilter, keys: &[K]) -> Vec<&'a str> {
    let label = |index: Option<u32>| index.map_or("none", |it| &filter.labels()[it as usize]);
    Vec::from_iter(values_of(filter, keys).into_iter().map(label))
}

fn value_bits(filter: AnyFilter) -> u32 {
    LineFilter::try_from(filter).unwrap().value_bits()
}

fn spelled<'a>(texts: &'a [impl AsRef<[u8]>]) -> Vec<ValueRef<'a>> {
    Vec::from_iter(texts.iter().map(|text| ValueRef::Spelled(text.as_ref())))
}

fn refusal<V: AsValue>(builder: Builder, values: &[V]) -> Error {
    let error = builder
        .build_with_values(&keys(0, values.len()), values)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidValue, "{error}");
    error
}

fn saved<V: AsValue>(builder: &Builder, keys: &[u64], values: &[V]) -> Vec<u8> {
    let (folder, mut stream) = (
        tempfile::tempdir().unwrap(),
        builder.stream_with_values().unwrap(),
    );
    for (keys, values) in keys.chunks(70_001).zip(values.chunks(70_001)) {
        stream.insert_many_with_values(keys, values).unwrap();
    }
    stream.save(folder.path().join("filter")).unwrap();
    std::fs::read(folder.path().join("filter")).unwrap()
}

/// Builds `count` entries, a quarter of them repeats with other values, and holds the filter to a map.
fn acts_as_a_map(seed: u64, count: usize, bits: u32, width: u32, merge: Merge) {
    let key = |index| {
        random(
            seed,
            index - index % 4 / 3 * (random(1, index) as usize % (index + 1)),
        )
    };
    let given = Vec::from_iter((0..count).map(key));
    let value = |index| (random(!seed, index) as u32).unbounded_shr(32 - width);
    let values = Vec::from_iter((0..count).map(value));
    let mut map = BTreeMap::new();
    for (&key, &value) in given.iter().zip(&values) {
        let kept = map.entry(key).or_insert(value);
        *kept = if merge == Merge::Max {
            value.max(*kept)
        } else {
            *kept
        };
    }
    let (members, stored) = (
        Vec::from_iter(map.keys().copied()),
        BTreeSet::from_iter(map.values()),
    );

    let fpr = 0.5_f64.powi(bits as i32);
    let builder = Builder::new().seed(seed).fpr(fpr).merge(merge);
    let bytes = builder
        .clone()
        .threads(1)
        .build_with_values(&given, &values)
        .unwrap()
        .to_bytes();
    assert!(
        saved(
            &builder.clone().threads(2).memory(LEAST_MEMORY),
            &given,
            &values
        ) == bytes
    );
    let absent = keys(9, 20_000);
    // Runs of members and of absent keys, as a batch reads each kind in its own way.
    let mixed = Vec::from_iter(
        members
            .chunks(300)
            .zip(absent.chunks(300))
            .flat_map(|(a, b)| [a, b].concat()),
    );
    for level in simd_levels() {
        with_simd_level(level, || {
            if count < SPILLING {
                assert!(
                    builder
                        .build_with_values(&given, &values)
                        .unwrap()
                        .to_bytes()
                        == bytes
                );
            }
            let filter = AnyFilter::from_shared(bytes.clone()).unwrap();
            assert_eq!(filter.key_count(), map.len() as u64);
            let got = values_of(&filter, &members);
            assert!(
                got.into_iter().eq(map.values().copied().map(Some)),
                "{level}"
            );
            let mut got = mixed.iter().zip(values_of(&filter, &mixed));
            assert!(got.all(|(key, value)| map.get(key).is_none_or(|&own| value == Some(own))));

            let passed = Vec::from_iter(values_of(&filter, &absent).into_iter().flatten());
            assert_hits_match(
                passed.len(),
                absent.len(),
                if count == 0 { 0.0 } else { fpr },
            );
            assert!(passed.iter().all(|value| match stored.len() {
                ..=256 => stored.contains(value),
                _ => (stored.first()..=stored.last()).contains(&Some(&value)),
            }));
        });
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..ProptestConfig::default()
    }
}

fn fingerprints() -> impl Strategy<Value = u32> {
    prop_oneof![1 => Just(0), 2 => 4..=8_u32, 3 => 4..=32_u32]
}

fn merges() -> impl Strategy<Value = Merge> {
    prop_oneof![Just(Merge::First), Just(Merge::Max)]
}

proptest! {
    #![proptest_config(config(100))]
    #[test]
    fn it_is_a_map_at_any_width_and_level(
        seed: u64,
        count in prop_oneof![0..100_usize, 0..10_000_usize],
        bits in fingerprints(),
        width in 0..=32_u32,
        merge in merges(),
    ) {
        acts_as_a_map(seed, count, bits, width, merge);
    }
}

proptest! {
    #![proptest_config(config(3))]
    #[test]
    fn it_is_the_same_map_on_threads_and_spilled(
        seed: u64,
        count in SPILLING..2 * SPILLING,
        bits in fingerprints(),
        width in 0..=32_u32,
        merge in merges(),
    ) {
        acts_as_a_map(seed, count, bits, width, merge);
    }
}

#[test]
fn the_widest_and_the_narrowest_are_maps_too() {
    for (bits, width) in [
        (32, 32),
        (32, 1),
        (0, 32),
        (0, 0),
        (4, 4),
        (4, 5),
        (8, 0),
        (8, 8),
    ] {
        acts_as_a_map(1, 7000, bits, width, Merge::First);
    }
}

#[test]
fn a_value_takes_only_the_planes_that_it_needs() {
    let members = keys(1, 100_000);
    let built = |value: fn(u32) -> u32| {
        let values = Vec::from_iter((0..100_000).map(value));
        Builder::new().build_with_values(&members, &values).unwrap()
    };
    assert!(built(|index| index % 16).bits_per_key() <= 12.4);
    assert_eq!(value_bits(built(|index| index % 17)), 5);
    assert_eq!(value_bits(built(|index| 5000 + index % 1024)), 10);
    assert_eq!(value_bits(built(|index| index % 256 * 1000)), 8);
    assert_eq!(value_bits(built(|index| index % 257 * 1000)), 18);
    assert_eq!(value_bits(built(|_| 9)), 0);
    let texts = Vec::from_iter((0..100_000).map(|index| format!("file {}", index % 1000)));
    assert_eq!(
        value_bits(Builder::new().build_with_values(&members, &texts).unwrap()),
        10
    );

    let bare = Builder::new().build(&members).unwrap();
    let absent = keys(2, 100_000);
    assert_eq!(
        answers(&built(|index| index), &absent),
        answers(&bare, &absent)
    );
}

#[test]
fn a_key_with_two_values_is_named_unless_a_rule_merges_them() {
    let (names, texts) = (
        ["oak", "ash", "fir", "ash", "ash"],
        ["x", "9", "y", "b,a", "10"],
    );
    let error = Builder::new()
        .build_with_values(&names, &texts)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with(r#"the key "ash" has two values, "9" and "b,a""#),
        "{error}"
    );
    assert_eq!(
        (error.kind(), error.key_index()),
        (ErrorKind::InvalidValue, Some(1))
    );
    assert!(Builder::new().build_with_values(&[4, 4], &[1, 1]).is_ok());
    let error = Builder::new()
        .build_with_values(&[(-4, "a"); 2], &[1, 2])
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains(r#"(-4, "a") has two values, 1 and 2"#),
        "{error}"
    );

    for (merge, label) in [(Merge::First, "9"), (Merge::Join, "9,10,b,a")] {
        let filter = Builder::new()
            .merge(merge)
            .build_with_values(&names, &texts)
            .unwrap();
        assert_eq!(labels_of(&filter, &names[..3]), ["x", label, "y"]);
        assert_eq!(filter.labels(), [label, "x", "y"]);
    }
    let joined = Builder::new()
        .merge(Merge::Join)
        .build_with_values(&[1, 1, 2], &[10, 2, 7]);
    assert_eq!(labels_of(&joined.unwrap(), &[1, 2]), ["2,10", "7"]);
}

#[test]
fn a_second_value_is_found_across_spilled_runs_and_leaves_the_old_file() {
    let (folder, members) = (tempfile::tempdir().unwrap(), keys(1, SPILLING));
    let path = folder.path().join("filter");
    std::fs::write(&path, "old").unwrap();
    let mut stream = Builder::new()
        .memory(LEAST_MEMORY)
        .stream_with_values()
        .unwrap();
    stream
        .insert_many_with_values(&members, &vec![1; SPILLING])
        .unwrap();
    stream
        .insert_many_with_values(&members[5..6], &[2])
        .unwrap();
    let hash = stream.hasher().hash(&members[5]);
    assert_eq!(stream.save(&path).unwrap_err().key_hash(), Some(hash));
    assert_eq!(std::fs::read(path).unwrap(), b"old");
}

#[test]
fn spelled_values_are_integers_only_if_all_are() {
    let built = |texts: &[&str]| {
        let filter = Builder::new().build_with_values(&keys(0, texts.len()), &spelled(texts));
        filter.unwrap()
    };
    let ints = built(&["0", " 12\r", "4294967295"]);
    assert_eq!(values_of(&ints, &keys(0, 3)), [0, 12, u32::MAX].map(Some));
    for odd in ["007", "-1", "+1", "1.0", "4294967296", "1e3", "ten"] {
        assert_eq!(
            labels_of(&built(&["12", odd, "3"]), &keys(0, 3)),
            ["12", odd, "3"]
        );
    }
}

#[test]
fn texts_give_the_same_bytes_spilled_even_if_the_first_comes_last() {
    let members = Vec::from_iter((0..2 * SPILLING).map(|index| random(3, index % SPILLING)));
    let texts = ["7", "10", "200", "200.5"];
    let mut values =
        Vec::from_iter((0..members.len()).map(|index| texts[random(4, index) as usize % 3]));
    *values.last_mut().unwrap() = texts[3];
    for merge in [Merge::Max, Merge::Join] {
        let (builder, given) = (Builder::new().merge(merge), spelled(&values));
        let filter = builder.build_with_values(&members, &values).unwrap();
        assert!(saved(&builder.memory(LEAST_MEMORY), &members, &given) == filter.to_bytes());
        let expected = (0..SPILLING).map(|index| {
            let own = [values[index], values[index + SPILLING]];
            let own = Vec::from_iter(texts.into_iter().filter(|text| own.contains(text)));
            own[if merge == Merge::Max {
                own.len() - 1
            } else {
                0
            }..]
                .join(",")
        });
        assert!(expected.eq(labels_of(&filter, &members[..SPILLING])));
    }
}

#[test]
fn bands_round_down_before_values_are_compared() {
    let builder = Builder::new().bands(&[100, 1, 10]);
    let values = spelled(&["1", "9.99", "10", "042", "1e12", "11"]);
    let filter = builder
        .build_with_values(&[0, 1, 2, 3, 4, 2], &values)
        .unwrap();
    assert_eq!(
        values_of(&filter, &keys(0, 5)),
        [1, 1, 10, 10, 100].map(Some)
    );
    assert_eq!(value_bits(filter), 2);
    assert_eq!(
        builder
            .build_with_values(&[0], &[u64::MAX])
            .unwrap()
            .get(&0),
        Some(100)
    );
    for (bad, cause) in [
        ("0", "below the first band"),
        ("1,000", "not a number"),
        ("NaN", "not a number"),
    ] {
        assert!(
            refusal(builder.clone(), &spelled(&[bad]))
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn a_value_that_is_missing_or_cannot_be_stored_is_refused_with_its_place() {
    let late = Vec::from_iter((0..SPILLING).map(|index| (index != 1_200_000).then_some(1)));
    assert_eq!(refusal(Builder::new(), &late).key_index(), Some(1_200_000));
    let (int, text) = (ValueRef::Int, ValueRef::Spelled);
    for bad in [
        int(-1),
        int(1 << 32),
        text(b" "),
        text(b"\xff"),
        ValueRef::Text("a"),
    ] {
        assert_eq!(
            refusal(Builder::new(), &[int(1), int(2), bad]).key_index(),
            Some(2)
        );
    }
    assert!(Builder::new().build_with_values(&[1, 2], &[1]).is_err());

    let mut stream = Builder::new().stream_with_values().unwrap();
    stream.insert_many_with_values(&[1], &[1]).unwrap();
    assert_eq!(
        stream.insert_many(&[2]).unwrap_err().kind(),
        ErrorKind::InvalidValue
    );
    assert!(stream.finish().is_err());
    assert!(
        Builder::new()
            .stream()
            .unwrap()
            .insert_many_with_values(&[1], &[1])
            .is_err()
    );
}

#[test]
fn there_is_a_limit_to_the_distinct_texts() {
    let texts = Vec::from_iter((0..=1 << 20).map(|index| format!("{index:x}")));
    assert_eq!(refusal(Builder::new(), &texts).key_index(), Some(1 << 20));
    let most = Builder::new()
        .build_with_values(&keys(0, 1 << 20), &texts[1..])
        .unwrap();
    assert_eq!(labels_of(&reloaded(&most), &[254]), ["ff"]);
    let capped = Builder::new()
        .memory(LEAST_MEMORY)
        .build_with_values(&keys(0, 1 << 20), &texts[1..]);
    assert_eq!(capped.unwrap_err().kind(), ErrorKind::OutOfMemory);
    refusal(
        Builder::new(),
        &["a".repeat(33 << 20), "b".repeat(33 << 20)],
    );
}

#[test]
fn options_that_would_lose_the_values_are_refused() {
    let new = Builder::new;
    let covering = new().fpr(1.0).key_type(KeyType::Domain);
    for builder in [
        new().kind(Kind::Fuse),
        new().capacity(9),
        new().bits_per_key(9.0),
        new().bands(&[]),
        covering,
    ] {
        let error = builder.build_with_values(&["a.example"], &[1]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidOption, "{builder:?}");
    }
    assert!(
        new()
            .fpr(1.0)
            .build_with_values(&[Ipv4Addr::LOCALHOST], &[1])
            .is_err()
    );
    for builder in [new().merge(Merge::Max), new().bands(&[1]), new().fpr(1.0)] {
        assert_eq!(
            builder.build(&[1]).unwrap_err().kind(),
            ErrorKind::InvalidOption
        );
    }
    assert!(CheckedBuild::with_values(new().fpr(1.0)).is_err());
}

#[test]
fn a_filter_without_values_gives_none_and_reports_it() {
    let (members, mut got) = (keys(1, 100), [Some(1); 100]);
    for builder in builders() {
        let filter = builder.build(&members).unwrap();
        assert!(!filter.has_values() && filter.labels().is_empty());
        got.fill(Some(1));
        let error = filter.try_get_many(&members, &mut got).unwrap_err();
        assert_eq!((error.kind(), got), (ErrorKind::WrongKind, [None; 100]));
        assert!(filter.get(&members[0]).is_none() && filter.try_get(&members[0]).is_err());
    }
}

#[test]
fn no_value_is_made_up_for_a_key_that_cannot_be_judged() {
    let filter = Builder::new()
        .build_with_values(&[1, 2], &[30, 40])
        .unwrap();
    let (asked, mut got) = ([KeyRef::Int(2), KeyRef::Str("2")], [Some(1); 2]);
    let error = filter.try_get_many(&asked, &mut got).unwrap_err();
    assert_eq!((error.key_index(), got), (Some(1), [Some(40), None]));
    assert!(filter.get("2").is_none() && filter.try_get("2").is_err());
    assert!(filter.get_covering("a.example").is_err());
}

#[test]
fn the_greatest_of_texts_that_spell_numbers_is_the_greatest_number() {
    let greatest = |texts: [&str; 2]| {
        let filter = Builder::new()
            .merge(Merge::Max)
            .build_with_values(&[1, 1], &spelled(&texts));
        filter.map(|filter| filter.labels()[0].clone())
    };
    for texts in [
        ["9.5", "10.5"],
        ["-1", "3"],
        ["9000000000", "10000000000"],
        ["2024-12-31", "2025-01-01"],
        ["2025-01-01 09:59:00+01:00", "2025-01-01 10:00:00+01:00"],
        ["tier-1", "tier-2"],
        ["9999999999999999999", "10000000000000000000"],
        ["-9007199254740993", "-9007199254740992"],
    ] {
        assert_eq!(greatest(texts).unwrap(), texts[1]);
    }
    for texts in [
        ["7", "n/a"],
        ["9,5", "10,5"],
        ["1,200", "900"],
        ["1,200", "n/a"],
        ["-1%", "-9%"],
        ["31/01/2020", "01/12/2024"],
        ["2025-01-01T10:00+05:00", "2025-01-01T09:00+01:00"],
    ] {
        let message = greatest(texts).unwrap_err().to_string();
        assert!(message.contains("plain numbers"), "{message}");
    }
}

#[test]
fn a_digest_with_two_values_has_its_place_told_and_is_not_shown() {
    let builder = Builder::new().key_type(KeyType::Hex);
    let error = builder
        .build_with_values(&["00", "c0ffee", "C0FFEE"], &[1, 2, 3])
        .unwrap_err();
    assert!(error.key_index() == Some(1) && !error.to_string().contains("c0ffee"));
}

#[test]
fn exceptions_get_no_value_in_memory_or_spilled() {
    let (members, others) = (keys(1, SPILLING), keys(2, 50_000));
    let values = Vec::from_iter((0..SPILLING as u32).map(|index| index % 5));
    let files = [Builder::new(), Builder::new().memory(LEAST_MEMORY)].map(|builder| {
        let (folder, mut stream) = (
            tempfile::tempdir().unwrap(),
            builder.stream_with_values().unwrap(),
        );
        stream.exclude_many(&members[..100]).unwrap();
        stream.insert_many_with_values(&members, &values).unwrap();
        stream.exclude_many(&others).unwrap();
        stream.save(folder.path().join("filter")).unwrap();
        std::fs::read(folder.path().join("filter")).unwrap()
    });
    assert!(files[0] == files[1]);
    let filter = AnyFilter::read_from(&files[0][..]).unwrap();
    let expected = (0..1000).map(|index| (index >= 100).then_some(index % 5));
    assert!(expected.eq(values_of(&filter, &members[..1000])));
    assert_eq!(values_of(&filter, &others), vec![None; others.len()]);
}

#[test]
fn chosen_hashes_that_crowd_a_bucket_keep_their_values() {
    let crowd = (0..20_000).map(|index| random(5, index) >> 30);
    let hashes = Vec::from_iter(
        crowd
            .chain((0..30_000).map(|index| random(6, index)))
            .map(KeyRef::Hash),
    );
    let values = Vec::from_iter((0..50_000).map(|index| index * 3));
    let filter = reloaded(&Builder::new().build_with_values(&hashes, &values).unwrap());
    assert!(filter.bits_per_key() > 128.0 * 0.4);
    assert!(values.into_iter().map(Some).eq(values_of(&filter, &hashes)));
}

#[test]
fn the_nearest_name_gives_the_value() {
    let builder = Builder::new().key_type(KeyType::Domain);
    let entries = ["a.example", "b.a.example", ".c.example", "d.c.example"];
    let filter = builder.build_with_values(&entries, &[1, 2, 3, 4]).unwrap();
    let asked = [
        "a.example",
        "x.a.example",
        "x.b.a.example",
        "d.c.example",
        "x.d.c.example",
    ]
    .repeat(300);
    assert_eq!(
        values_of(&filter, &asked),
        [Some(1), None, None, Some(4), Some(3)].repeat(300)
    );

    let (filter, expected) = (
        CheckedFilter::new(filter),
        [1, 1, 2, 4, 4].map(Some).repeat(300),
    );
    let mut hasher = filter.hasher_for_subdomains().unwrap();
    let hashes = Vec::from_iter(asked.iter().map(|name| hasher.hash(name).unwrap()));
    let mut got = vec![None; asked.len()];
    filter.get_hashed(&hasher, &hashes, &mut got).unwrap();
    assert_eq!(got, expected);
    let singles = asked
        .iter()
        .map(|name| filter.get_covering(KeyRef::Str(name)).unwrap());
    assert!(singles.eq(expected));
}

proptest! {
    #![proptest_config(config(200))]
    #[test]
    fn the_smallest_range_over_an_address_gives_the_value(
        ranges in prop::collection::btree_set((0..60_u32, 0..25_u32), 0..12),
        top in prop_oneof![Just("255.255.255.255"), Just("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")],
    ) {
        // Counted down from the highest address, where a range's end has no next.
        let address = |below: u32| match top.parse().unwrap() {
            std::net::IpAddr::V4(top) => Ipv4Addr::from_bits(top.to_bits() - below).to_string(),
            std::net::IpAddr::V6(top) => std::net::Ipv6Addr::from_bits(top.to_bits() - u128::from(below)).to_string(),
        };
        let entries = ranges.iter().map(|&(last, more)| format!("{}-{}", address(last + more), address(last)));
        let (entries, values) = (Vec::from_iter(entries), Vec::from_iter(0..ranges.len()));
        let filter = Builder::new().key_type(KeyType::Ip).build_with_values(&entries, &values).unwrap();
        let filter = reloaded(&filter);
        let expected = (0..90).map(|below| {
            let over = ranges.iter().zip(0..).filter(|&(&(last, more), _)| (last..=last + more).contains(&below));
            over.min_by_key(|&(&(last, more), _)| (more, last)).map(|(_, value)| value)
        });
        prop_assert_eq!(values_of(&filter, &Vec::from_iter((0..90).map(address))), Vec::from_iter(expected));
        prop_assert_eq!(values_of(&filter, &entries), Vec::from_iter((0..ranges.len() as u32).map(Some)));
    }
}

/// As a cluster builds it, with a range for each shard.
fn in_pieces<V: AsValue>(builder: &Builder, keys: &[u64], values: &[V]) -> Result<Vec<u8>, Error> {
    let (hasher, mut ranges) = (builder.hasher(), [(vec![], vec![]), (vec![], vec![])]);
    for (hash, value) in keys.iter().map(|key| hasher.hash(key)).zip(values) {
        ranges[(hash >> 63) as usize].extend([(hash, value)]);
    }
    let merged = ranges
        .iter()
        .map(|(hashes, values)| builder.merge_values(hashes, values));
    let merged = merged.collect::<Result<Vec<_>, _>>()?;
    let samples = Vec::from_iter(merged.iter().flat_map(|entries| entries.sample()));
    let count = merged
        .iter()
        .map(|entries| entries.hashes.len() as u64)
        .sum();
    let plan = builder.line_plan_with_values(count, &samples)?;
    assert!(plan.build_piece(0, &merged[0].hashes).is_err());

    let pieces = merged.iter().enumerate().map(|(shard, entries)| {
        let values = entries
            .values
            .iter()
            .map(|value| match entries.labels.is_empty() {
                true => value.as_value(),
                false => entries.labels[*value as usize].as_value(),
            });
        plan.build_piece_with_values(shard, &entries.hashes, &Vec::from_iter(values))
    });
    Ok(plan
        .join(pieces.collect::<Result<Vec<_>, _>>()?)?
        .to_bytes())
}

#[test]
fn pieces_join_into_the_same_bytes() {
    let members = Vec::from_iter((0..SPILLING as u64).map(|index| index % 1_100_000));
    let builder = Builder::new().key_type(KeyType::Int);
    for (builder, kinds) in [
        (builder.clone().merge(Merge::Max), 100_000),
        (
            builder.clone().merge(Merge::Max).bands(&[0, 10, 1000]),
            2000,
        ),
        (builder.clone().merge(Merge::Join), 4),
    ] {
        let values = Vec::from_iter((0..SPILLING).map(|index| random(7, index) % kinds));
        let whole = builder.build_with_values(&members, &values).unwrap();
        assert!(in_pieces(&builder, &members, &values).unwrap() == whole.to_bytes());
    }
    assert!(
        in_pieces(&builder, &[1, 1], &[1, 2])
            .unwrap_err()
            .key_hash()
            .is_some()
    );
    assert!(in_pieces(&builder.clone().merge(Merge::First), &[1], &[1]).is_err());
    assert!(in_pieces(&builder, &[1], &spelled(&["1"])).is_err());

    let [plan, other] =
        [["a", "b"], ["a", "c"]].map(|labels| builder.line_plan_with_values(1, &labels).unwrap());
    assert!(plan.build_piece_with_values(0, &[5], &["c"]).is_err());
    let piece = other.build_piece_with_values(0, &[5], &["c"]).unwrap();
    assert_eq!(
        plan.join([piece]).unwrap_err().kind(),
        ErrorKind::Incompatible
    );
}
