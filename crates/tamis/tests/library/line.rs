//! The line filter, and building it under a memory cap or in pieces.

use tamis::{AnyFilter, Builder, ErrorKind, Filter, KeyType, LineFilter};

use crate::support::*;

#[test]
fn eight_bits_take_at_most_8_6_bits_a_key_and_9_3_at_a_thousand_keys() {
    let bits_per_key = |set, count| {
        LineFilter::build(&keys(set, count), 1.0 / 256.0)
            .unwrap()
            .bits_per_key()
    };
    assert!((0..300).all(|set| bits_per_key(set, 1000) <= 9.3));
    assert!((0..20).all(|set| bits_per_key(set, 100_000) <= 8.6));
    assert!(
        [1 << 20, (1 << 20) + 1, 3_000_000]
            .into_iter()
            .all(|count| bits_per_key(1, count) <= 8.6)
    );
}

#[test]
fn every_width_keeps_its_keys_and_has_its_size_and_rate() {
    let (members, absent) = (keys(1, 1_000_000), keys(2, 2_000_000));
    for bits in 4..=32 {
        let filter = LineFilter::build(&members, 0.5_f64.powi(bits)).unwrap();
        assert_eq!(
            (filter.fingerprint_bits(), passing(&filter, &members)),
            (bits as u32, members.len())
        );
        assert!(
            bits < 7 || filter.bits_per_key() <= 1.09 * f64::from(bits),
            "{bits} bits"
        );
        assert_hits_match(passing(&filter, &absent), absent.len(), 0.5_f64.powi(bits));
    }
}

#[test]
fn a_budget_in_bits_is_kept_and_nearly_used() {
    let members = keys(1, 300_000);
    for budget in [4.5, 5.5, 6.5, 7.6, 8.6, 10.0, 16.0, 34.4] {
        let used = Builder::new()
            .bits_per_key(budget)
            .build(&members)
            .unwrap()
            .bits_per_key();
        assert!(used <= budget && used > budget - 1.1, "{used} of {budget}");
    }
}

#[test]
fn hashes_chosen_to_crowd_one_line_are_all_kept() {
    // More than a shard's worth, so the other shard is empty.
    let hashes: Vec<u64> = (0..1_200_000).collect();
    let mut stream = Builder::new().stream().unwrap();
    stream.insert_hash_many(&hashes).unwrap();
    let filter = reloaded(&stream.finish().unwrap());
    let mut answers = vec![false; hashes.len()];
    filter.contains_hash_many(&hashes, &mut answers);
    assert!(!answers.contains(&false));
    assert!(filter.bits_per_key() < 17.0);
}

#[test]
fn threads_caps_and_order_do_not_change_the_bytes() {
    let members = keys(1, 2_500_000);
    let shuffled: Vec<u64> = members
        .iter()
        .rev()
        .chain(&members[..800_000])
        .copied()
        .collect();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("spilled.tamis");
    for fpr in [0.02, 1e-6] {
        let builder = Builder::new().fpr(fpr);
        let expected = builder
            .clone()
            .threads(1)
            .build(&members)
            .unwrap()
            .to_bytes();
        assert!(
            builder
                .clone()
                .threads(2)
                .build(&shuffled)
                .unwrap()
                .to_bytes()
                == expected
        );
        assert!(
            builder
                .clone()
                .memory(32 << 20)
                .build(&shuffled)
                .unwrap()
                .to_bytes()
                == expected
        );

        let mut stream = builder.memory(64 << 20).stream().unwrap();
        shuffled
            .chunks(70_001)
            .for_each(|batch| stream.insert_many(batch).unwrap());
        stream.save(&path).unwrap();
        assert!(std::fs::read(&path).unwrap() == expected);
    }
}

#[test]
fn pieces_join_into_the_one_build_and_wrong_ones_are_refused() {
    let members = keys(1, 2_200_000);
    let builder = Builder::new().key_type(KeyType::Int).fpr(0.001);
    let pieces_of = |builder: &Builder, count: u64, keys: &[u64]| {
        let plan = builder.line_plan(count).unwrap();
        let mut shards = vec![Vec::new(); plan.shard_count()];
        keys.iter()
            .map(|key| plan.hasher().hash(key))
            .for_each(|hash| shards[plan.shard_of(hash)].push(hash));
        (0..shards.len())
            .map(|shard| plan.build_piece(shard, &shards[shard]).unwrap())
            .collect::<Vec<_>>()
    };
    let plan = builder.line_plan(2_200_000).unwrap();
    let pieces = pieces_of(
        &builder,
        2_200_000,
        &[&members[..], &members[..999]].concat(),
    );
    assert_eq!(pieces.len(), 4);
    let joined = plan.join(pieces.iter().rev().chain(&pieces[1..2])).unwrap();
    assert!(joined.to_bytes() == builder.build(&members).unwrap().to_bytes());

    let refusal = |pieces: &[Vec<u8>]| plan.join(pieces).unwrap_err().to_string();
    let short = pieces_of(&builder, 2_200_000, &members[..1000]);
    assert!(refusal(&pieces[..3]).contains("shard 3 is missing"));
    assert!(refusal(&short).contains("hold 1000 distinct keys"));
    assert!(refusal(&[pieces[0].clone(), short[0].clone()]).contains("two pieces differ"));
    assert!(refusal(&pieces_of(&builder.clone().seed(1), 2_200_000, &[])).contains("another plan"));
    assert!(refusal(&[pieces[0][..pieces[0].len() - 64].to_vec()]).contains("truncated"));
    assert_eq!(
        plan.build_piece(0, &[u64::MAX]).unwrap_err().kind(),
        ErrorKind::InvalidOption
    );
    assert!(AnyFilter::from_bytes(&pieces[0]).is_err());
}
