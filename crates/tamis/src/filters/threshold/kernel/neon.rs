//! Eight probes at a step, with one table lookup over the whole line.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

use super::{Kernel, Line, WIDTH};
use crate::base::cpu::Neon;
use crate::filters::threshold::choices::SALTS;

impl Kernel for Neon {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        let mut missing = 0;
        for (first, salts) in (0..probes).step_by(8).zip(SALTS.as_chunks().0) {
            let wanted = !u64::MAX.unbounded_shl(8 * (probes - first));
            missing |= !set_probes(self, line, word, salts) & wanted;
        }
        missing == 0
    }
}

/// A byte of ones for each salt whose probe finds a set bit.
#[inline(always)]
fn set_probes(_: Neon, line: &Line, word: u64, salts: &[u32; 8]) -> u64 {
    // SAFETY: the token proves NEON, and each load is of exactly its array.
    unsafe {
        let line = vld1q_u8_x4(line.as_ptr());
        let salts = vld1q_u32_x2(salts.as_ptr());
        let word = vreinterpretq_u32_u64(vdupq_n_u64(word));
        let upper_halves = |a, b| vuzp2q_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b));
        let products = upper_halves(vmulq_u32(word, salts.0), vmulq_u32(word, salts.1));
        let positions = upper_halves(
            vmull_n_u16(vget_low_u16(products), WIDTH as u16),
            vmull_high_n_u16(products, WIDTH as u16),
        );
        let bytes = vqtbl4_u8(line, vshrn_n_u16::<3>(positions));
        let shifts = vreinterpret_s8_u8(vand_u8(vmovn_u16(positions), vdup_n_u8(7)));
        vget_lane_u64::<0>(vreinterpret_u64_u8(vtst_u8(
            bytes,
            vshl_u8(vdup_n_u8(1), shifts),
        )))
    }
}
