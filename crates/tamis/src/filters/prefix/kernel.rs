//! The steps of a bin that vector instructions speed up.

use super::bin::{BODY_START, Bin};
use crate::base::cpu::{FallsBack, pack_flags};

/// Masks have one bit for each of a bin's 32 bytes, header included.
pub(super) trait Kernel: Copy {
    fn bytes_equal(self, bin: &Bin, remainder: u8) -> u32;

    fn bytes_below(self, bin: &Bin, remainder: u8) -> u32;

    /// Puts `remainder` at byte `place` of the body, moving those from there on
    /// up by one and dropping the last, and writes the 56 bits of `header`.
    fn shift_in(self, bin: &mut Bin, place: usize, remainder: u8, header: u64);

    /// Whether [`Self::select_pair`] is so quick that a branch around it costs more.
    #[inline(always)]
    fn selects_quickly(self) -> bool {
        false
    }

    /// The set bits of `word` numbered `rank` and `rank + 1`, counting from the lowest.
    #[inline(always)]
    fn select_pair(self, word: u64, rank: u32) -> u64 {
        let without_lowest = |word: u64| word & word.wrapping_sub(1);
        let rest = (0..rank).fold(word, |word, _| without_lowest(word));
        rest ^ without_lowest(without_lowest(rest))
    }
}

#[inline(always)]
fn mask_where(bin: &Bin, wanted: impl Fn(u8) -> bool) -> u32 {
    // Written in two steps, so that the comparison vectorises on any target.
    let flags = bin.map(|byte| u8::from(wanted(byte)));
    let bytes = flags.as_chunks().0.iter().map(|&eight| pack_flags(eight));
    bytes
        .rev()
        .fold(0, |mask, byte| mask << 8 | u32::from(byte))
}

impl<T: FallsBack> Kernel for T {
    #[inline(always)]
    fn bytes_equal(self, bin: &Bin, remainder: u8) -> u32 {
        mask_where(bin, |byte| byte == remainder)
    }

    #[inline(always)]
    fn bytes_below(self, bin: &Bin, remainder: u8) -> u32 {
        mask_where(bin, |byte| byte < remainder)
    }

    #[inline(always)]
    fn shift_in(self, bin: &mut Bin, place: usize, remainder: u8, header: u64) {
        let last = bin.len() - 1;
        bin.copy_within(place..last, place + 1);
        bin[place] = remainder;
        bin[..BODY_START].copy_from_slice(&header.to_le_bytes()[..BODY_START]);
    }
}

/// Each byte's own index, for vector kernels to compare a place against.
#[cfg(any(kernels = "x86", kernels = "neon"))]
pub(super) const BYTE_INDICES: [u8; 32] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
    26, 27, 28, 29, 30, 31,
];
