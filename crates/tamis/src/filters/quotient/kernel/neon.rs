//! The vectors of NEON.

#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::{bytes_of, cast, pod_read_unaligned};

use super::{Kernel, Lanes, SPREAD, Word};
use crate::base::cpu::{Neon, Portable};

impl Kernel for Neon {}

impl Lanes for Neon {
    const WIDTH: usize = 2;
    type Vector = uint64x2_t;
    type Narrower = Portable;

    #[inline(always)]
    fn narrower(self) -> Portable {
        Portable
    }

    #[inline(always)]
    fn load(self, words: &[Word]) -> uint64x2_t {
        pod_read_unaligned(words.as_flattened())
    }

    #[inline(always)]
    fn store(self, words: &mut [Word], vector: uint64x2_t) {
        words.as_flattened_mut().copy_from_slice(bytes_of(&vector));
    }

    #[inline(always)]
    fn splat(self, word: u64) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { vdupq_n_u64(word) }
    }

    #[inline(always)]
    fn spread(self, bits: u64) -> uint64x2_t {
        cast::<_, [uint64x2_t; 2]>(SPREAD.0[bits as usize % 4])[0]
    }

    #[inline(always)]
    fn top_bits(self, vector: uint64x2_t) -> u64 {
        // SAFETY: `self` proves NEON.
        unsafe { vaddvq_u64(vandq_u64(vcltzq_s64(cast(vector)), cast([1_u64, 2]))) }
    }

    #[inline(always)]
    fn shift_up(self, vector: uint64x2_t, count: u32) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { vshlq_u64(vector, vdupq_n_s64(count.into())) }
    }

    #[inline(always)]
    fn halve(self, vector: uint64x2_t) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { vshrq_n_u64::<1>(vector) }
    }

    #[inline(always)]
    fn and(self, left: uint64x2_t, right: uint64x2_t) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { vandq_u64(left, right) }
    }

    #[inline(always)]
    fn or(self, left: uint64x2_t, right: uint64x2_t) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { vorrq_u64(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: uint64x2_t, right: uint64x2_t) -> uint64x2_t {
        // SAFETY: `self` proves NEON.
        unsafe { veorq_u64(left, right) }
    }

    #[inline(always)]
    fn fold(self, vector: uint64x2_t) -> u64 {
        let [low, high]: [u64; 2] = cast(vector);
        low | high
    }
}
