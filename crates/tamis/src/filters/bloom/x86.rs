//! The block kernels for AVX2 and AVX-512.

#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::*;

use bytemuck::cast;

use super::kernel::{Block, Kernel, SALTS};
use crate::base::cpu::{Avx2, Avx512, Inlined};

#[inline(always)]
fn pattern(_proof: Avx2, key: u32) -> __m256i {
    // SAFETY: the token proves AVX2.
    unsafe {
        let products = _mm256_mullo_epi32(_mm256_set1_epi32(key.cast_signed()), cast(SALTS));
        _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32::<27>(products))
    }
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_testc_si256(cast(*block), pattern(self, key)) != 0 }
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        let (old, pattern) = (cast(*block), pattern(self, key));
        // SAFETY: `self` proves AVX2.
        unsafe {
            *block = cast(_mm256_or_si256(old, pattern));
            _mm256_testc_si256(old, pattern) == 0
        }
    }
}

// A block is 256 bits wide. AVX-512 gains around the kernel, in hashing and locating.
impl Kernel for Avx512 {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        self.avx2().test(block, key)
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        self.avx2().set(block, key)
    }
}

/// [`pattern`] in two halves of 128 bits, which need no `vzeroupper` after them.
#[inline(always)]
fn pattern_in_halves(_proof: Inlined, key: u32) -> [__m128i; 2] {
    let [low_salts, high_salts]: [__m128i; 2] = cast(SALTS);
    let (low, high);
    // SAFETY: the token proves AVX2, and only the named registers change.
    unsafe {
        asm!(
            "vmovd {high}, {key:e}",
            "vpbroadcastd {high}, {high}",
            "vpmulld {low}, {high}, {low_salts}",
            "vpmulld {high}, {high}, {high_salts}",
            "vpsrld {low}, {low}, 27",
            "vpsrld {high}, {high}, 27",
            "vpsllvd {low}, {ones}, {low}",
            "vpsllvd {high}, {ones}, {high}",
            key = in(reg) key,
            low_salts = in(xmm_reg) low_salts,
            high_salts = in(xmm_reg) high_salts,
            ones = in(xmm_reg) cast::<_, __m128i>([1_u32; 4]),
            low = out(xmm_reg) low,
            high = out(xmm_reg) high,
            options(nomem, nostack, preserves_flags)
        );
    }
    [low, high]
}

#[inline(always)]
fn covers(block: [__m128i; 2], pattern: [__m128i; 2]) -> bool {
    // SAFETY: every x86-64 has SSE2.
    unsafe {
        let clear = _mm_or_si128(
            _mm_andnot_si128(block[0], pattern[0]),
            _mm_andnot_si128(block[1], pattern[1]),
        );
        _mm_movemask_epi8(_mm_cmpeq_epi32(clear, _mm_setzero_si128())) == 0xffff
    }
}

impl Kernel for Inlined {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        if cfg!(target_feature = "avx2") {
            return self.avx2().test(block, key);
        }
        covers(cast(*block), pattern_in_halves(self, key))
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        if cfg!(target_feature = "avx2") {
            return self.avx2().set(block, key);
        }
        let (old, pattern): ([__m128i; 2], _) = (cast(*block), pattern_in_halves(self, key));
        // SAFETY: every x86-64 has SSE2.
        *block = cast(unsafe {
            [
                _mm_or_si128(old[0], pattern[0]),
                _mm_or_si128(old[1], pattern[1]),
            ]
        });
        !covers(old, pattern)
    }
}
