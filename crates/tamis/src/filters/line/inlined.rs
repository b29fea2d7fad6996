//! The line kernels of [`super::x86`] in assembly, which inlines into any caller.

#![allow(unsafe_code)]

use core::arch::asm;

use super::kernel::{Kernel, Reading, Window};
use crate::base::cpu::{Avx2, Avx512, Inlined, with_ymm};

impl Kernel for Inlined {
    #[inline(always)]
    fn read(self, window: &Window, row: u64) -> Reading {
        match self.avx512() {
            Some(isa)
                if cfg!(all(
                    target_feature = "avx512vpopcntdq",
                    target_feature = "avx512dq"
                )) =>
            {
                isa.read(window, row)
            }
            Some(isa) => read_avx512(isa, window, row),
            None if cfg!(target_feature = "avx2") => self.avx2().read(window, row),
            None => read_avx2(self.avx2(), window, row),
        }
    }
}

/// Older code cannot name the registers from 16 up, so these need no `vzeroupper`.
#[inline(always)]
fn read_avx512(_proof: Avx512, window: &Window, row: u64) -> Reading {
    let (parities, tops): (u32, u32);
    // SAFETY: the token proves AVX-512 F, DQ and VPOPCNTDQ. The one load is of the window, and
    // every register that changes is named.
    unsafe {
        asm!(
            "vmovdqu64 zmm16, [{window}]",
            "vpmovq2m k1, zmm16",
            "kmovb {tops:e}, k1",
            "vpbroadcastq zmm17, {row}",
            "vpandq zmm16, zmm16, zmm17",
            "vpopcntq zmm16, zmm16",
            "vptestmq k1, zmm16, qword ptr [{one}]{{1to8}}",
            "kmovb {parities:e}, k1",
            window = in(reg) window,
            row = in(reg) row,
            one = in(reg) &1_u64,
            tops = out(reg) tops,
            parities = lateout(reg) parities,
            out("zmm16") _,
            out("zmm17") _,
            out("k1") _,
            options(readonly, nostack, preserves_flags)
        );
    }
    Reading {
        parities: parities as u8,
        tops: tops as u8,
    }
}

#[inline(always)]
fn read_avx2(_proof: Avx2, window: &Window, row: u64) -> Reading {
    const NIBBLE_TOPS_AND_SUM: &[[u8; 32]; 2] = &[[0x88; 32], [0x11; 32]];
    let (parities, tops): (u32, u32);
    // SAFETY: the token proves AVX2. The loads are of the window and the constants.
    unsafe {
        with_ymm!(
            [
            "vmovdqu ymm1, [{window}]",
            "vmovdqu ymm2, [{window} + 32]",
            "vshufps ymm3, ymm1, ymm2, 0xdd",
            "vpermq ymm3, ymm3, 0xd8",
            "vmovmskps {tops:e}, ymm3",
            "vmovq xmm0, {row}",
            "vpbroadcastq ymm0, xmm0",
            "vpand ymm1, ymm1, ymm0",
            "vpand ymm2, ymm2, ymm0",
            "vshufps ymm0, ymm1, ymm2, 0x88",
            "vshufps ymm1, ymm1, ymm2, 0xdd",
            "vpxor ymm0, ymm0, ymm1",
            "vpermq ymm0, ymm0, 0xd8",
            "vpaddd ymm1, ymm0, ymm0",
            "vpxor ymm0, ymm0, ymm1",
            "vpslld ymm1, ymm0, 2",
            "vpxor ymm0, ymm0, ymm1",
            "vpand ymm0, ymm0, [{constants}]",
            "vpmulld ymm0, ymm0, [{constants} + 32]",
            "vmovmskps {parities:e}, ymm0",
            ],
            window = in(reg) window,
            row = in(reg) row,
            constants = in(reg) NIBBLE_TOPS_AND_SUM,
            tops = out(reg) tops,
            parities = lateout(reg) parities,
            options(readonly, nostack, preserves_flags),
        );
    }
    Reading {
        parities: parities as u8,
        tops: tops as u8,
    }
}
