//! It gives each member its value, at any width.

use super::*;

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
