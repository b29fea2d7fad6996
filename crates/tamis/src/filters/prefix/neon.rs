//! The bin kernel for NEON.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::bin::{BODY_START, Bin};
use super::kernel::{BYTE_INDICES, Kernel};
use crate::base::cpu::Neon;

type Halves = [uint8x16_t; 2];

/// One bit for each byte of a comparison's result. NEON has no instruction for it.
#[inline(always)]
fn to_mask(_proof: Neon, [low, high]: Halves) -> u32 {
    let weights: uint8x16_t = cast([0x8040_2010_0804_0201_u64; 2]);
    // SAFETY: the token proves NEON.
    unsafe {
        let pairs = vpaddq_u8(vandq_u8(low, weights), vandq_u8(high, weights));
        let fours = vpaddq_u8(pairs, pairs);
        vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(fours, fours)))
    }
}

impl Kernel for Neon {
    #[inline(always)]
    fn bytes_equal(self, bin: &Bin, remainder: u8) -> u32 {
        // SAFETY: `self` proves NEON.
        to_mask(
            self,
            cast::<_, Halves>(*bin).map(|half| unsafe { vceqq_u8(half, vdupq_n_u8(remainder)) }),
        )
    }

    #[inline(always)]
    fn bytes_below(self, bin: &Bin, remainder: u8) -> u32 {
        // SAFETY: `self` proves NEON.
        to_mask(
            self,
            cast::<_, Halves>(*bin).map(|half| unsafe { vcltq_u8(half, vdupq_n_u8(remainder)) }),
        )
    }

    #[inline(always)]
    fn shift_in(self, bin: &mut Bin, place: usize, remainder: u8, header: u64) {
        let (old, indices): (Halves, Halves) = (cast(*bin), cast(BYTE_INDICES));
        // SAFETY: `self` proves NEON.
        *bin = cast(unsafe {
            let place = vdupq_n_u8(place as u8);
            let moved_up = [
                vextq_u8::<15>(old[0], old[0]),
                vextq_u8::<15>(old[0], old[1]),
            ];
            let [low, high] = [0, 1].map(|half| {
                let new = vbslq_u8(vcgtq_u8(indices[half], place), moved_up[half], old[half]);
                vbslq_u8(vceqq_u8(indices[half], place), vdupq_n_u8(remainder), new)
            });
            let in_header = vcltq_u8(indices[0], vdupq_n_u8(BODY_START as u8));
            [
                vbslq_u8(in_header, vreinterpretq_u8_u64(vdupq_n_u64(header)), low),
                high,
            ]
        });
    }
}
