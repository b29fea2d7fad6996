//! The token and prefetching for little-endian AArch64.

#![allow(unsafe_code)]

/// Proof of NEON. This module is compiled only for targets that always have it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neon;

/// Asks for the cache line at `address`, which need not be valid, into the second-level cache.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: `prfm` is a hint: it never faults and changes no register or memory.
    unsafe {
        core::arch::asm!(
            "prfm pldl2keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags)
        );
    }
}

/// As [`prefetch`], into the first-level cache, for a line that is in the second.
#[inline(always)]
pub(crate) fn prefetch_near<T>(address: *const T) {
    // SAFETY: `prfm` is a hint: it never faults and changes no register or memory.
    unsafe {
        core::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags)
        );
    }
}
