//! The block kernels for AVX2 and AVX-512.

#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::kernel::{Block, Kernel, SALTS};
use crate::base::cpu::{Avx2, Avx512};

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
