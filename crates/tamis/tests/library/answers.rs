//! Every form of batch gives the answers of single calls.

use tamis::{Builder, Filter, Kind};

use crate::support::*;

#[test]
fn bitmaps_indices_and_threads_give_the_plain_answers() {
    let (members, asked) = (
        keys(1, 100_000),
        Vec::from_iter((0..300_000_u64).map(|n| 1 << 32 | (n * 7 % 250_000))),
    );
    for &kind in Kind::ALL {
        let filter = Builder::new().kind(kind).build(&members).unwrap();
        let hashes: Vec<u64> = asked.iter().map(|key| filter.hasher().hash(key)).collect();
        hashes[..100]
            .iter()
            .for_each(|&hash| filter.prefetch_hash(hash));
        for length in [0, 1, 8, 63, 64, 65, 256, 257, 8192, 8200, 300_000] {
            let (asked, hashes) = (&asked[..length], &hashes[..length]);
            let flags = answers(&filter, asked);

            let byte_of = |flags: &[bool]| {
                flags
                    .iter()
                    .rev()
                    .fold(0, |byte, &flag| byte << 1 | u8::from(flag))
            };
            let bitmap: Vec<u8> = flags.chunks(8).map(byte_of).collect();
            let mut bitmaps = [vec![0xff; bitmap.len()], vec![0xff; bitmap.len()]];
            filter.contains_many_bitmap(asked, &mut bitmaps[0]);
            filter.contains_hash_many_bitmap(hashes, &mut bitmaps[1]);
            assert!(
                bitmaps.iter().all(|given| *given == bitmap),
                "{kind}, {length}"
            );

            let indices: Vec<usize> = (0..length).filter(|&index| flags[index]).collect();
            let mut lists = [vec![9], vec![9]];
            filter.contains_many_indices(asked, &mut lists[0]);
            filter.contains_hash_many_indices(hashes, &mut lists[1]);
            assert!(
                lists.iter().all(|given| *given == indices),
                "{kind}, {length}"
            );

            let mut threaded = [vec![true; length], vec![true; length]];
            filter.par_contains_many(asked, &mut threaded[0], 0);
            filter.par_contains_hash_many(hashes, &mut threaded[1], 2);
            assert!(
                threaded.iter().all(|given| *given == flags),
                "{kind}, {length}"
            );
        }
    }
}

#[test]
fn strings_of_mixed_lengths_have_the_same_hashes_in_a_batch() {
    let texts: Vec<String> = (0..700)
        .map(|n| format!(" {}", "aB".repeat(n * 37 % 150))[n % 2..].into())
        .collect();
    for builder in [
        Builder::new().seed(7),
        Builder::new().trim(true).ignore_case(true),
    ] {
        let hasher = builder.hasher();
        for length in [0, 1, 63, 64, 65, 700] {
            let mut hashes = vec![0; length];
            hasher.hash_many(&texts[..length], &mut hashes);
            assert!(
                texts
                    .iter()
                    .zip(hashes)
                    .all(|(text, hash)| hasher.hash(text) == hash)
            );
        }
    }
}

/// Batches prefetch, and so take another path, only when the filter is larger than the cache.
#[test]
fn large_filters_answer_batches_as_they_do_single_calls() {
    let members = keys(1, 1_000_000);
    let asked: Vec<u64> = (0..3000).map(|n| (1 + n % 3) << 32 | (n * 300)).collect();
    let at = |kind, fpr| Builder::new().kind(kind).fpr(fpr);
    let defaults = Kind::ALL.iter().map(|&kind| Builder::new().kind(kind));
    for builder in defaults.chain([
        at(Kind::Bloom, 1e-7),
        at(Kind::Line, 0.03),
        at(Kind::Line, 1e-6),
    ]) {
        let filter = builder.build(&members).unwrap();
        let expected: Vec<bool> = asked.iter().map(|key| filter.contains(key)).collect();
        assert!(expected.iter().step_by(3).all(|&found| found), "{filter:?}");
        for length in (0..270).chain([3000]) {
            assert!(
                answers(&filter, &asked[..length]) == expected[..length],
                "{filter:?}"
            );
        }
    }
}
