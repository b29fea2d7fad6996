//! A survey of rates on keys with a pattern, which shows hash bits that are used twice.

use tamis::{Builder, Filter, Key};

use crate::support::*;

const SEEDS: u64 = 3;
const KEYS: u64 = 640_000;

/// One key in 32 is a member, so that absent keys lie between members and share most of their bits.
fn survey<K: Key + Sync>(key: impl Fn(u64) -> K) {
    let those = |are_members: bool| -> Vec<K> {
        let indices = (0..KEYS).filter(|index| index.is_multiple_of(32) == are_members);
        indices.map(&key).collect()
    };
    let (members, absent) = (those(true), those(false));
    let check = |builder: Builder| {
        let (mut hits, mut rates) = (0, 0.0);
        for seed in 0..SEEDS {
            let filter = builder.clone().seed(seed).build(&members).unwrap();
            assert_eq!(passing(&filter, &members), members.len(), "{filter:?}");
            hits += passing(&filter, &absent);
            rates += filter.fpr();
        }
        println!("{builder:?}");
        assert_hits_match(hits, SEEDS as usize * absent.len(), rates / SEEDS as f64);
    };
    builders().into_iter().for_each(check);
}

#[test]
fn the_reported_rate_holds_between_sequential_and_strided_integers() {
    // The last is the hash function's own step.
    for stride in [1, 1 << 8, 1 << 16, 1 << 32, 0x9e37_79b9_7f4a_7c15] {
        survey(|index| index.wrapping_mul(stride));
    }
}

#[test]
fn the_reported_rate_holds_between_short_byte_strings() {
    survey(|index| (index as u32).to_be_bytes());
    survey(|index| (u128::from(index) << 64).to_le_bytes());
}
