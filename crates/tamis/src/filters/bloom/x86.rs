//! The block kernels for AVX2 and AVX-512.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::kernel::{Block, Kernel, SALTS};
use crate::base::cpu::{Avx2, Avx512, Inlined, with_ymm};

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

/// The salts, and a 1 in each lane.
const CONSTANTS: &[[u32; 8]; 2] = &[SALTS, [1; 8]];

impl Kernel for Inlined {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        if cfg!(target_feature = "avx2") {
            return self.avx2().test(block, key);
        }
        let passes: u8;
        // SAFETY: `self` proves AVX2. The loads are of the block and the constants, and `setc` gives 0 or 1.
        unsafe {
            with_ymm!(
                [
                    "vmovd xmm0, {key:e}",
                    "vpbroadcastd ymm0, xmm0",
                    "vpmulld ymm0, ymm0, [{constants}]",
                    "vpsrld ymm0, ymm0, 27",
                    "vmovdqu ymm1, [{block}]",
                    "vpsrlvd ymm1, ymm1, ymm0",
                    "vptest ymm1, [{constants} + 32]",
                    "setc {passes}",
                ],
                key = in(reg) key,
                block = in(reg) block,
                constants = in(reg) CONSTANTS,
                passes = lateout(reg_byte) passes,
                options(readonly, nostack),
            );
            core::hint::assert_unchecked(passes <= 1);
        }
        passes != 0
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        if cfg!(target_feature = "avx2") {
            return self.avx2().set(block, key);
        }
        let is_new: u8;
        // SAFETY: as in `test`, and the one store is to the block.
        unsafe {
            with_ymm!(
                [
                    "vmovd xmm0, {key:e}",
                    "vpbroadcastd ymm0, xmm0",
                    "vpmulld ymm0, ymm0, [{constants}]",
                    "vpsrld ymm0, ymm0, 27",
                    "vmovdqu ymm1, [{constants} + 32]",
                    "vpsllvd ymm0, ymm1, ymm0",
                    "vmovdqu ymm1, [{block}]",
                    "vptest ymm1, ymm0",
                    "vpor ymm1, ymm1, ymm0",
                    "vmovdqu [{block}], ymm1",
                    "setnc {is_new}",
                ],
                key = in(reg) key,
                block = in(reg) block,
                constants = in(reg) CONSTANTS,
                is_new = lateout(reg_byte) is_new,
                options(nostack),
            );
        }
        is_new != 0
    }
}
