//! One Bloom block of any width, in plain Rust.
//!
//! `word` is a key's probe word, and its probes fall on the first `width` bits.

use super::choices::positions;

#[inline(always)]
pub(super) fn insert(block: &mut [u8], word: u64, probes: u32, width: u32) {
    positions(word, probes, width).for_each(|bit| block[bit / 8] |= 1 << (bit % 8));
}

/// Tests every probe: half of a block's bits are set, so stopping at the first
/// clear one would mispredict on most lookups.
#[inline(always)]
pub(super) fn contains(block: &[u8], word: u64, probes: u32, width: u32) -> bool {
    positions(word, probes, width).fold(1, |all, bit| all & block[bit / 8] >> (bit % 8)) == 1
}

pub(super) fn count_ones(block: &[u8]) -> u32 {
    block
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word).count_ones())
        .sum()
}
