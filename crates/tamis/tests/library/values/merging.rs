//! A key that is given several values.

use super::*;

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
