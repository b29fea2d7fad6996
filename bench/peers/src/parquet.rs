//! The split-block Bloom filter of the `parquet` crate.

use parquet::bloom_filter::Sbbf;
use tamis_bench_contest::Call;

use crate::{Peer, split_block_bytes};

/// Hashes handed over at a time: enough to hide the allocation that each call makes, and few
/// enough to stay in the L1 cache.
const CHUNK_KEYS: usize = 2048;

impl Peer for Sbbf {
    const NAME: &str = "parquet";
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single];
    // Its single query insists on XXH64; only the batch call takes a faster hash.
    const QUERIES: &[Call] = &[Call::Batch];

    fn build<const HASHED: bool>(_: Call, keys: &[u64], _: f64) -> Self {
        // The other constructors round the size up to a power of two, and stop at 128 MiB.
        let mut filter = Self::new(&vec![0; split_block_bytes(keys.len())]);
        Self::insert_each::<HASHED, _>(keys, |hash| filter.insert_hash(hash));
        filter
    }

    fn contains_batch<const HASHED: bool>(&self, keys: &[u64], answers: &mut [bool]) {
        let mut hashes = Vec::with_capacity(CHUNK_KEYS);
        for (keys, answers) in keys.chunks(CHUNK_KEYS).zip(answers.chunks_mut(CHUNK_KEYS)) {
            hashes.clear();
            hashes.extend(keys.iter().map(|&key| Self::hash::<HASHED>(key)));
            let found = self.check_hashes(&hashes);
            // Whole words unpack with a few vector instructions, so the peer pays next to nothing.
            let words = found.bit_chunks();
            let (whole, rest) = answers.as_chunks_mut::<64>();
            for (answers, word) in whole.iter_mut().zip(words.iter()) {
                unpack(word, answers);
            }
            unpack(words.remainder_bits(), rest);
        }
    }

    fn size_in_bytes(&self) -> usize {
        self.num_blocks() * 32
    }
}

#[inline]
fn unpack(word: u64, answers: &mut [bool]) {
    for (bit, answer) in answers.iter_mut().enumerate() {
        *answer = word & (1 << bit) != 0;
    }
}
