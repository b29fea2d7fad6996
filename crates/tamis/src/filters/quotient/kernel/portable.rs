//! Vectors of one word, which every level ends a row with.

use super::{Kernel, Lanes, Word};
use crate::base::cpu::FallsBack;

impl<T: FallsBack> Kernel for T {}

impl<T: FallsBack> Lanes for T {
    const WIDTH: usize = 1;
    type Vector = u64;
    type Narrower = Self;

    #[inline(always)]
    fn narrower(self) -> Self {
        self
    }

    #[inline(always)]
    fn load(self, words: &[Word]) -> u64 {
        u64::from_le_bytes(words[0])
    }

    #[inline(always)]
    fn store(self, words: &mut [Word], word: u64) {
        words[0] = word.to_le_bytes();
    }

    #[inline(always)]
    fn splat(self, word: u64) -> u64 {
        word
    }

    #[inline(always)]
    fn spread(self, bits: u64) -> u64 {
        (bits & 1).wrapping_neg()
    }

    #[inline(always)]
    fn top_bits(self, word: u64) -> u64 {
        word >> 63
    }

    #[inline(always)]
    fn shift_up(self, word: u64, count: u32) -> u64 {
        word << count
    }

    #[inline(always)]
    fn halve(self, word: u64) -> u64 {
        word >> 1
    }

    #[inline(always)]
    fn and(self, left: u64, right: u64) -> u64 {
        left & right
    }

    #[inline(always)]
    fn or(self, left: u64, right: u64) -> u64 {
        left | right
    }

    #[inline(always)]
    fn xor(self, left: u64, right: u64) -> u64 {
        left ^ right
    }

    #[inline(always)]
    fn fold(self, word: u64) -> u64 {
        word
    }

    #[inline(always)]
    fn any(self, word: u64) -> u64 {
        word
    }
}

const LOW_BITS: u64 = 0x0101_0101_0101_0101;
const HIGH_BITS: u64 = LOW_BITS << 7;

/// [`Kernel::without_lowest`] without a branch, by Vigna's broadword selection.
#[inline(always)]
pub(super) fn without_lowest(word: u64, count: u32) -> u64 {
    let pairs = word - (word >> 1 & (0x55 * LOW_BITS));
    let fours = (pairs & (0x33 * LOW_BITS)) + (pairs >> 2 & (0x33 * LOW_BITS));
    let totals = ((fours + (fours >> 4)) & (0x0f * LOW_BITS)).wrapping_mul(LOW_BITS);
    // If the word has too few bits, the search ends in the last byte and drops all of it.
    let first_bit = 8 * totals_up_to(totals, count.into()).min(7);
    let rest = u64::from(count) - (totals << 8 >> first_bit & 0xff);

    let apart = ((word >> first_bit & 0xff) * LOW_BITS) & 0x8040_2010_0804_0201;
    let flags = (apart + 0x7f * LOW_BITS) >> 7 & LOW_BITS;
    word & u64::MAX << first_bit << totals_up_to(flags.wrapping_mul(LOW_BITS), rest)
}

/// How many of the bytes of `totals` are at most `limit`. All are below 128.
#[inline(always)]
fn totals_up_to(totals: u64, limit: u64) -> u64 {
    let within = (((limit * LOW_BITS) | HIGH_BITS) - totals) & HIGH_BITS;
    (within >> 7).wrapping_mul(LOW_BITS) >> 56
}
