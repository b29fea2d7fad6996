//! Any bytes can be asked as an embedded filter, and any hashes build one that keeps them.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tamis::embedded;

fuzz_target!(|input: &[u8]| {
    // The extremes, an even spread, and hashes that the fuzzer controls.
    let words = input
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word));
    let hashes: Vec<u64> = (0..64)
        .chain([u64::MAX])
        .chain(words.clone().take(16))
        .collect();

    let mut answers = vec![false; hashes.len()];
    embedded::contains_many(input, &hashes, &mut answers);
    for (&hash, answer) in hashes.iter().zip(answers) {
        embedded::prefetch(input, hash);
        assert_eq!(embedded::contains(input, hash), answer);
    }

    // Builds are slow, so only some inputs get one. Counted keys take it beyond a band.
    if let [0xb1, count, low, high, ..] = *input {
        let keys: Vec<u64> = words.chain(0..8 * u64::from(count)).collect();
        let mut filter = vec![0xff; usize::from(u16::from_le_bytes([low, high])) % 10_000];
        embedded::build(&keys, &mut filter);
        assert!(keys.iter().all(|&hash| embedded::contains(&filter, hash)));
    }
});
