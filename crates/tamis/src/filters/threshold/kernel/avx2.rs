//! Eight probes at a step.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use super::{Kernel, Line, WIDTH};
use crate::base::cpu::{Avx2, Inlined, with_ymm};
use crate::filters::threshold::choices::SALTS;

impl Kernel for Avx2 {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        are_all_set(
            probes,
            #[inline(always)]
            |salts| set_probes(self, line, word, salts),
        )
    }
}

impl Kernel for Inlined {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        if cfg!(target_feature = "avx2") {
            return self.avx2().covers(line, word, probes);
        }
        are_all_set(
            probes,
            #[inline(always)]
            |salts| set_probes_inlined(self, line, word, salts),
        )
    }
}

#[inline(always)]
fn are_all_set(probes: u32, set_among: impl Fn(&[u32; 8]) -> u32) -> bool {
    let mut found = 0;
    for (first, salts) in (0..).step_by(8).zip(SALTS.as_chunks().0) {
        found |= set_among(salts) << first;
        if first + 8 >= probes {
            break;
        }
    }
    !found & u32::MAX >> (32 - probes) == 0
}

/// A bit for each salt whose probe finds a set bit.
#[inline(always)]
fn set_probes(_: Avx2, line: &Line, word: u64, salts: &[u32; 8]) -> u32 {
    // SAFETY: the token proves AVX2, and each load is of 32 bytes within its array.
    unsafe {
        let low = _mm256_loadu_ps(line.as_ptr().cast());
        let high = _mm256_loadu_ps(line[32..].as_ptr().cast());
        let salts = _mm256_loadu_si256(salts.as_ptr().cast());
        let products = _mm256_mullo_epi32(_mm256_set1_epi64x(word as i64), salts);
        // Each position ends up in the upper half of its lane.
        let positions = _mm256_mulhi_epu16(products, _mm256_set1_epi32((WIDTH << 16) as i32));
        let part_numbers = _mm256_srli_epi32::<21>(positions);
        let parts = _mm256_blendv_ps(
            _mm256_permutevar8x32_ps(low, part_numbers),
            _mm256_permutevar8x32_ps(high, part_numbers),
            _mm256_castsi256_ps(_mm256_slli_epi32::<7>(positions)),
        );
        let to_sign =
            _mm256_andnot_si256(_mm256_srli_epi32::<16>(positions), _mm256_set1_epi32(31));
        let bits = _mm256_sllv_epi32(_mm256_castps_si256(parts), to_sign);
        _mm256_movemask_ps(_mm256_castsi256_ps(bits)) as u32
    }
}

/// [`set_probes`], step for step, for a caller of any instruction set.
#[inline(always)]
fn set_probes_inlined(_proof: Inlined, line: &Line, word: u64, salts: &[u32; 8]) -> u32 {
    const WIDTH_AND_TOP_BIT: &[[u32; 8]; 2] = &[[WIDTH << 16; 8], [31; 8]];
    let found: u32;
    // SAFETY: the token proves AVX2. The loads are of the line, the salts and the constants.
    unsafe {
        with_ymm!(
            [
                "vmovq xmm0, {word}",
                "vpbroadcastq ymm0, xmm0",
                "vpmulld ymm0, ymm0, [{salts}]",
                "vpmulhuw ymm0, ymm0, [{constants}]",
                "vpsrld ymm1, ymm0, 21",
                "vpermd ymm2, ymm1, [{line}]",
                "vpermd ymm1, ymm1, [{line} + 32]",
                "vpslld ymm3, ymm0, 7",
                "vblendvps ymm1, ymm2, ymm1, ymm3",
                "vpsrld ymm0, ymm0, 16",
                "vpandn ymm0, ymm0, [{constants} + 32]",
                "vpsllvd ymm1, ymm1, ymm0",
                "vmovmskps {found:e}, ymm1",
            ],
            word = in(reg) word,
            line = in(reg) line,
            salts = in(reg) salts,
            constants = in(reg) WIDTH_AND_TOP_BIT,
            found = lateout(reg) found,
            options(readonly, nostack, preserves_flags),
        );
    }
    found
}
