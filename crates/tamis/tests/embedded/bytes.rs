//! Bytes that no build wrote.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tamis::embedded;
use tamis::unstable::{simd_levels, with_simd_level};

use crate::{assert_holds, built, hashes};

#[test]
fn blank_memory_and_unknown_records_pass_every_key() {
    let absent = hashes(2, 200);
    for length in 0..100 {
        assert_holds(&vec![0; length], &absent);
        assert_holds(&vec![0xff; length], &absent);
    }
    let mut filter = built(&hashes(1, 1000), 1250);
    let is_known = |tag: u8| tag % 8 == 1 || tag == 5 || tag == 13;
    for tag in (0..=255).filter(|&tag| !is_known(tag)) {
        filter[0] = tag;
        assert_holds(&filter, &absent);
    }
    filter[..3].copy_from_slice(&[5, 1, 32]);
    assert_holds(&filter, &absent);
    // A band of no columns.
    assert_holds(&[1, 0, 7, 7, 7], &absent);
}

#[test]
fn a_filter_that_ends_within_its_lines_denies_no_key() {
    let keys = hashes(1, 600);
    let filter = built(&keys, 900);
    for length in 0..700 {
        assert_holds(&filter[..length], &keys);
    }
}

#[test]
fn a_long_chain_of_layers_needs_no_stack() {
    let bumping_everything = [5, 0, 0, 1, 0, 0, 0, 0];
    let mut filter = bumping_everything.repeat(1_000_000);
    filter.push(13);
    assert!(!embedded::contains(&filter, 1));
}

/// Records with likely headers and any contents.
fn records() -> impl Strategy<Value = Vec<u8>> {
    let lines = prop_oneof![4 => 0..3_u32, 1 => any::<u32>()];
    let layer = (0..9000_u16, lines).prop_map(|(planes, lines)| {
        [&[5][..], &planes.to_le_bytes(), &lines.to_le_bytes()].concat()
    });
    let band = any::<u16>().prop_map(|fields| (fields << 3 | 1).to_le_bytes().to_vec());
    let record = (prop_oneof![layer, band], vec(any::<u8>(), 0..150))
        .prop_map(|(header, body)| [header, body].concat());
    vec(record, 1..4).prop_map(|records| records.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_bytes_get_the_same_answers_from_every_call_and_level(filter in records()) {
        let asked = hashes(1, 100);
        let singly = || Vec::from_iter(asked.iter().map(|&hash| embedded::contains(&filter, hash)));
        let expected = with_simd_level("portable", singly);
        for level in simd_levels() {
            let mut answers = vec![false; asked.len()];
            with_simd_level(level, || embedded::contains_many(&filter, &asked, &mut answers));
            prop_assert_eq!(&answers, &expected);
            prop_assert_eq!(&with_simd_level(level, singly), &expected);
        }
    }
}
