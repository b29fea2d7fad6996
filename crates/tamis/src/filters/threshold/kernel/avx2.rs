//! Eight probes at a step.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use super::{Kernel, Line, WIDTH};
use crate::base::cpu::Avx2;
use crate::filters::threshold::choices::SALTS;

impl Kernel for Avx2 {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        let mut found = 0;
        for (first, salts) in (0..).step_by(8).zip(SALTS.as_chunks().0) {
            found |= set_probes(self, line, word, salts) << first;
            if first + 8 >= probes {
                break;
            }
        }
        !found & u32::MAX >> (32 - probes) == 0
    }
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
