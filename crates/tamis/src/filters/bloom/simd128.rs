//! The block kernel for WebAssembly's 128-bit vectors.

use core::arch::wasm32::*;

use bytemuck::cast;

use super::kernel::{Block, Kernel, SALTS};
use crate::base::cpu::Simd128;

type Halves = [v128; 2];

/// No instruction shifts each lane by a count of its own, so each byte looks its part up in a table.
#[inline(always)]
fn bits_in_half(salts: v128, key: u32) -> v128 {
    const POWERS_OF_TWO: v128 = u64x2(0x8040_2010_0804_0201, 0);
    let bit_numbers = u32x4_shr(u32x4_mul(salts, u32x4_splat(key)), 27);
    let in_each_byte = u8x16_shuffle::<0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12>(
        bit_numbers,
        bit_numbers,
    );
    // The other three bytes of a lane get an index past the eight powers, which gives 0.
    let within_byte = u8x16_sub(in_each_byte, u32x4_splat(0x1810_0800));
    u8x16_swizzle(POWERS_OF_TWO, within_byte)
}

#[inline(always)]
fn pattern(key: u32) -> Halves {
    let [low, high]: Halves = cast(SALTS);
    [bits_in_half(low, key), bits_in_half(high, key)]
}

impl Kernel for Simd128 {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        let (lanes, bits): (Halves, _) = (cast(*block), pattern(key));
        !v128_any_true(v128_or(
            v128_andnot(bits[0], lanes[0]),
            v128_andnot(bits[1], lanes[1]),
        ))
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        let is_new = !self.test(block, key);
        let (lanes, bits): (Halves, _) = (cast(*block), pattern(key));
        *block = cast([v128_or(lanes[0], bits[0]), v128_or(lanes[1], bits[1])]);
        is_new
    }
}
