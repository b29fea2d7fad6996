//! Building with values in pieces.

use super::*;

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
