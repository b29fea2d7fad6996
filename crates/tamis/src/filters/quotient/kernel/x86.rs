//! The vectors of AVX2 and AVX-512, and `pdep`.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::{bytes_of, cast, pod_read_unaligned};

use super::{Kernel, Lanes, SPREAD, Word};
use crate::base::cpu::{Avx2, Avx512, Portable, has_fast_pdep};

#[inline(always)]
fn deposit_past(_proof: Avx2, word: u64, count: u32) -> u64 {
    // SAFETY: the token proves BMI2.
    unsafe { _pdep_u64(u64::MAX << count, word) }
}

/// Out of line, so that its constants take no registers where `pdep` is fast.
#[inline(never)]
fn without_pdep(word: u64, count: u32) -> u64 {
    Portable.without_lowest(word, count)
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn without_lowest(self, word: u64, count: u32) -> u64 {
        if has_fast_pdep() {
            deposit_past(self, word, count)
        } else {
            without_pdep(word, count)
        }
    }
}

impl Kernel for Avx512 {
    #[inline(always)]
    fn avx512(self) -> Option<Self> {
        Some(self)
    }

    // Every CPU with AVX-512 has a fast `pdep`.
    #[inline(always)]
    fn without_lowest(self, word: u64, count: u32) -> u64 {
        deposit_past(self.avx2(), word, count)
    }
}

impl Lanes for Avx512 {
    const WIDTH: usize = 8;
    type Vector = __m512i;
    type Narrower = Avx2;

    #[inline(always)]
    fn narrower(self) -> Avx2 {
        self.avx2()
    }

    #[inline(always)]
    fn load(self, words: &[Word]) -> __m512i {
        pod_read_unaligned(words.as_flattened())
    }

    #[inline(always)]
    fn store(self, words: &mut [Word], vector: __m512i) {
        words.as_flattened_mut().copy_from_slice(bytes_of(&vector));
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_set1_epi64(word as i64) }
    }

    #[inline(always)]
    fn spread(self, bits: u64) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_movm_epi64(bits as u8) }
    }

    #[inline(always)]
    fn top_bits(self, vector: __m512i) -> u64 {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_movepi64_mask(vector).into() }
    }

    #[inline(always)]
    fn shift_up(self, vector: __m512i, count: u32) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_sllv_epi64(vector, self.splat(count.into())) }
    }

    #[inline(always)]
    fn halve(self, vector: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_srli_epi64::<1>(vector) }
    }

    #[inline(always)]
    fn and(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_and_si512(left, right) }
    }

    #[inline(always)]
    fn or(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_or_si512(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512 F and DQ.
        unsafe { _mm512_xor_si512(left, right) }
    }

    #[inline(always)]
    fn fold(self, vector: __m512i) -> __m256i {
        let [low, high]: [__m256i; 2] = cast(vector);
        self.narrower().or(low, high)
    }
}

impl Lanes for Avx2 {
    const WIDTH: usize = 4;
    type Vector = __m256i;
    type Narrower = HalfAvx2;

    #[inline(always)]
    fn narrower(self) -> HalfAvx2 {
        HalfAvx2(self)
    }

    #[inline(always)]
    fn load(self, words: &[Word]) -> __m256i {
        pod_read_unaligned(words.as_flattened())
    }

    #[inline(always)]
    fn store(self, words: &mut [Word], vector: __m256i) {
        words.as_flattened_mut().copy_from_slice(bytes_of(&vector));
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set1_epi64x(word as i64) }
    }

    #[inline(always)]
    fn spread(self, bits: u64) -> __m256i {
        cast(SPREAD.0[bits as usize % 16])
    }

    #[inline(always)]
    fn top_bits(self, vector: __m256i) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_pd(_mm256_castsi256_pd(vector)) as u64 }
    }

    #[inline(always)]
    fn shift_up(self, vector: __m256i, count: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_sllv_epi64(vector, self.splat(count.into())) }
    }

    #[inline(always)]
    fn halve(self, vector: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_srli_epi64::<1>(vector) }
    }

    #[inline(always)]
    fn and(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_and_si256(left, right) }
    }

    #[inline(always)]
    fn or(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_or_si256(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_xor_si256(left, right) }
    }

    #[inline(always)]
    fn fold(self, vector: __m256i) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe {
            _mm_or_si128(
                _mm256_castsi256_si128(vector),
                _mm256_extracti128_si256::<1>(vector),
            )
        }
    }
}

/// The 128-bit vectors of a CPU with AVX2.
#[derive(Clone, Copy)]
pub(in crate::filters::quotient) struct HalfAvx2(Avx2);

impl Lanes for HalfAvx2 {
    const WIDTH: usize = 2;
    type Vector = __m128i;
    type Narrower = Portable;

    #[inline(always)]
    fn narrower(self) -> Portable {
        Portable
    }

    #[inline(always)]
    fn load(self, words: &[Word]) -> __m128i {
        pod_read_unaligned(words.as_flattened())
    }

    #[inline(always)]
    fn store(self, words: &mut [Word], vector: __m128i) {
        words.as_flattened_mut().copy_from_slice(bytes_of(&vector));
    }

    #[inline(always)]
    fn splat(self, word: u64) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_set1_epi64x(word as i64) }
    }

    #[inline(always)]
    fn spread(self, bits: u64) -> __m128i {
        cast::<_, [__m128i; 2]>(SPREAD.0[bits as usize % 4])[0]
    }

    #[inline(always)]
    fn top_bits(self, vector: __m128i) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_movemask_pd(_mm_castsi128_pd(vector)) as u64 }
    }

    #[inline(always)]
    fn shift_up(self, vector: __m128i, count: u32) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_sllv_epi64(vector, self.splat(count.into())) }
    }

    #[inline(always)]
    fn halve(self, vector: __m128i) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_srli_epi64::<1>(vector) }
    }

    #[inline(always)]
    fn and(self, left: __m128i, right: __m128i) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_and_si128(left, right) }
    }

    #[inline(always)]
    fn or(self, left: __m128i, right: __m128i) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_or_si128(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: __m128i, right: __m128i) -> __m128i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm_xor_si128(left, right) }
    }

    #[inline(always)]
    fn fold(self, vector: __m128i) -> u64 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            _mm_cvtsi128_si64(_mm_or_si128(vector, _mm_unpackhi_epi64(vector, vector))) as u64
        }
    }
}
