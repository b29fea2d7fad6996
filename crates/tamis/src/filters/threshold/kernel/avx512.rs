//! Sixteen probes at a step.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{Kernel, Line, WIDTH};
use crate::base::cpu::Avx512;
use crate::filters::threshold::choices::SALTS;

impl Kernel for Avx512 {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        let wanted = u32::MAX >> (32 - probes);
        if probes <= 8 {
            return covers_eight(self, line, word, wanted as u8);
        }
        let salts = SALTS.as_chunks().0;
        let mut missing = clear_probes(self, line, word, &salts[0], wanted as u16);
        if probes > 16 {
            missing |= clear_probes(self, line, word, &salts[1], (wanted >> 16) as u16);
        }
        missing == 0
    }
}

/// A bit for each of the `wanted` salts whose probe finds a clear bit.
#[inline(always)]
fn clear_probes(_: Avx512, line: &Line, word: u64, salts: &[u32; 16], wanted: u16) -> u16 {
    // SAFETY: the token proves AVX-512 F and BW, and each load is of a 64-byte array.
    unsafe {
        let line = _mm512_loadu_si512(line.as_ptr().cast());
        let salts = _mm512_loadu_si512(salts.as_ptr().cast());
        let products = _mm512_mullo_epi32(_mm512_set1_epi64(word as i64), salts);
        // Each position ends up in the upper half of its lane.
        let positions = _mm512_mulhi_epu16(products, _mm512_set1_epi32((WIDTH << 16) as i32));
        let parts = _mm512_permutexvar_epi32(_mm512_srli_epi32::<21>(positions), line);
        let bits = _mm512_rorv_epi32(parts, _mm512_srli_epi32::<16>(positions));
        _mm512_mask_testn_epi32_mask(wanted, bits, _mm512_set1_epi32(1))
    }
}

/// The usual rates take at most eight probes. Vectors of half the width run on more ports.
#[inline(always)]
fn covers_eight(_: Avx512, line: &Line, word: u64, wanted: u8) -> bool {
    let ([low, high], [salts, ..]): ([__m256i; 2], [__m256i; 4]) = (cast(*line), cast(SALTS));
    // SAFETY: the token proves AVX2, and AVX-512 F and VL.
    unsafe {
        let products = _mm256_mullo_epi32(_mm256_set1_epi64x(word as i64), salts);
        let positions = _mm256_mulhi_epu16(products, _mm256_set1_epi32((WIDTH << 16) as i32));
        let parts = _mm256_permutex2var_epi32(low, _mm256_srli_epi32::<21>(positions), high);
        let bits = _mm256_rorv_epi32(parts, _mm256_srli_epi32::<16>(positions));
        _mm256_mask_testn_epi32_mask(wanted, bits, _mm256_set1_epi32(1)) == 0
    }
}
