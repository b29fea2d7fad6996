//! What a key's hash decides: two blocks, an order value and the probes.
//!
//! Every constant and formula here is part of the file format.

use crate::base::hash::{reduce, remix};

/// The most probes a key can have.
pub(super) const MAX_PROBES: u32 = 32;

const PROBE_MULTIPLIER: u64 = 0xbf58_476d_1ce4_e5b9;
const SECOND_BLOCK_MULTIPLIER: u64 = 0x94d0_49bb_1331_11eb;

/// One odd multiplier a probe: the high halves of SplitMix64's first outputs.
pub(super) const SALTS: [u32; MAX_PROBES as usize] = {
    let mut salts = [0; MAX_PROBES as usize];
    let mut probe = 0;
    while probe < salts.len() {
        salts[probe] = (remix(0, probe as u64 + 1) >> 32) as u32 | 1;
        probe += 1;
    }
    salts
};

/// Half of a full mix, which is enough for a word that is already random.
#[inline(always)]
fn stir(word: u64, multiplier: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(multiplier)
}

/// The block that is offered the key first, from the hash's top bits.
#[inline(always)]
pub(super) fn first_block(hash: u64, block_count: usize) -> usize {
    reduce(hash, block_count as u64) as usize
}

/// The block that has to take the key if the first refuses it.
#[inline(always)]
pub(super) fn second_block(hash: u64, block_count: usize) -> usize {
    first_block(stir(probe_word(hash), SECOND_BLOCK_MULTIPLIER), block_count)
}

/// The key's turn in the build, from the hash's bottom bits.
#[inline(always)]
pub(super) fn order(hash: u64, threshold_bits: u32) -> u16 {
    hash as u16 & never_closed(threshold_bits)
}

/// The threshold of a block that accepts every order value.
#[inline(always)]
pub(super) const fn never_closed(threshold_bits: u32) -> u16 {
    ((1u32 << threshold_bits) - 1) as u16
}

/// The word that all of a key's probes are drawn from.
#[inline(always)]
pub(super) fn probe_word(hash: u64) -> u64 {
    stir(hash, PROBE_MULTIPLIER)
}

/// The `probes` bit positions that a probe word gives, each below `width`.
///
/// Even probes salt the low half of the probe word and odd ones the high half,
/// which is what broadcasting the word to 32-bit lanes gives a vector kernel
/// for free. Scaling the product's top 16 bits to `width` is one more vector
/// instruction. Stepping by a second hash would be cheaper still, but within
/// 512 bits it more than doubles the rate.
#[inline(always)]
pub(super) fn positions(word: u64, probes: u32, width: u32) -> impl Iterator<Item = usize> {
    let salts = SALTS.iter().take(probes as usize);
    salts.scan(word, move |word, &salt| {
        let product = (*word as u32).wrapping_mul(salt);
        *word = word.rotate_left(32);
        Some((((product >> 16) * width) >> 16) as usize)
    })
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use super::*;
    use crate::base::hash::random_hashes;

    /// Every choice of one hash, cut down to a value below 16. Positions and
    /// blocks appear twice, by their top and by their bottom bits.
    fn nibbles(hash: u64) -> Vec<[usize; 2]> {
        let blocks = [first_block(hash, 1 << 20), second_block(hash, 1 << 20)];
        let order = usize::from(order(hash, 16));
        positions(probe_word(hash), MAX_PROBES, 512)
            .map(|position| [position >> 5, position % 16])
            .chain(blocks.map(|block| [block >> 16, block % 16]))
            .chain([[order >> 12, order % 16]])
            .collect()
    }

    #[test]
    fn every_pair_of_choices_is_independent() {
        const SAMPLES: usize = 25_600;
        let rows: Vec<_> = random_hashes(1, SAMPLES).into_iter().map(nibbles).collect();
        let expected = SAMPLES as f64 / 256.0;
        for a in 0..rows[0].len() {
            for b in 0..a {
                for (end_a, end_b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    let mut cells = vec![0.0; 256];
                    for row in &rows {
                        cells[row[a][end_a] * 16 + row[b][end_b]] += 1.0;
                    }
                    let squares = cells
                        .iter()
                        .map(|seen| (seen - expected) * (seen - expected));
                    let chi_square = squares.sum::<f64>() / expected;
                    // 255 degrees of freedom; chance passes 380 once in a million.
                    assert!(chi_square < 380.0, "choices {a} and {b}: {chi_square}");
                }
            }
        }
    }

    #[test]
    fn positions_cover_the_width_and_no_more() {
        for width in [64, 128, 256, 508, 512] {
            let mut seen = vec![false; width as usize];
            for word in random_hashes(2, 2_000) {
                positions(word, 8, width).for_each(|position| seen[position] = true);
            }
            assert!(seen.iter().all(|&hit| hit), "width {width}");
        }
    }
}
