//! The block kernel for NEON.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::kernel::{Block, Kernel, SALTS};
use crate::base::cpu::Neon;

type Halves = [uint32x4_t; 2];

#[inline(always)]
fn pattern(_proof: Neon, key: u32) -> Halves {
    // SAFETY: the token proves NEON.
    cast::<_, Halves>(SALTS).map(|salts| unsafe {
        let bit_numbers = vshrq_n_u32::<27>(vmulq_n_u32(salts, key));
        vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u32(bit_numbers))
    })
}

impl Kernel for Neon {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        let (lanes, bits): (Halves, _) = (cast(*block), pattern(self, key));
        // SAFETY: `self` proves NEON.
        unsafe {
            vmaxvq_u32(vorrq_u32(
                vbicq_u32(bits[0], lanes[0]),
                vbicq_u32(bits[1], lanes[1]),
            )) == 0
        }
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        let is_new = !self.test(block, key);
        let (lanes, bits): (Halves, _) = (cast(*block), pattern(self, key));
        // SAFETY: `self` proves NEON.
        *block = cast(unsafe { [vorrq_u32(lanes[0], bits[0]), vorrq_u32(lanes[1], bits[1])] });
        is_new
    }
}
