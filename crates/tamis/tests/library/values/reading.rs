//! Which values and options a build takes.

use super::*;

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
