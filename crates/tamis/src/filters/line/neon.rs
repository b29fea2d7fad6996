//! The line kernel for NEON.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::kernel::{Kernel, Lanes, Reading, Window, lane_methods};
use crate::base::cpu::Neon;

impl Kernel for Neon {
    #[inline(always)]
    fn read(self, window: &Window, row: u64) -> Reading {
        let pairs: [uint8x16_t; 4] = cast(*window);
        let weights: uint8x8_t = cast(0x8040_2010_0804_0201_u64);
        // SAFETY: `self` proves NEON.
        unsafe {
            let row = vreinterpretq_u8_u64(vdupq_n_u64(row));
            let [a, b, c, d] = pairs.map(|pair| vcntq_u8(vandq_u8(pair, row)));
            let half_words = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            let counts = vget_low_u8(vpaddq_u8(half_words, half_words));

            let table = uint8x16x4_t(pairs[0], pairs[1], pairs[2], pairs[3]);
            let top_bytes = vqtbl4_u8(table, cast([7_u8, 15, 23, 31, 39, 47, 55, 63]));
            let gather = |bytes, bit| vaddv_u8(vand_u8(vtst_u8(bytes, vdup_n_u8(bit)), weights));
            Reading {
                parities: gather(counts, 1),
                tops: gather(top_bytes, 0x80),
            }
        }
    }
}

impl Lanes for Neon {
    type Vector = uint64x2_t;

    lane_methods! {
        splat(value: u64) = vdupq_n_u64(value);
        and(a: uint64x2_t, b: uint64x2_t) = vandq_u64(a, b);
        xor(a: uint64x2_t, b: uint64x2_t) = veorq_u64(a, b);
        negate(a: uint64x2_t) = vsubq_u64(vdupq_n_u64(0), a);
        parity(a: uint64x2_t) = vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u64(a)))));
        xor_if(tested: uint64x2_t, bit: uint64x2_t, a: uint64x2_t, b: uint64x2_t) =
            veorq_u64(a, vandq_u64(vtstq_u64(tested, bit), b));
    }
}
