//! The steps of a line filter that vector instructions speed up.

use crate::base::cpu::Portable;

/// Eight little-endian words.
pub(crate) type Window = [u8; 64];

/// One bit for each word of a window, the first lowest.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    /// The parity of the word's bits under a row.
    pub(crate) parities: u8,
    /// The word's top bit.
    pub(super) tops: u8,
}

pub(crate) trait Kernel: Copy {
    fn read(self, window: &Window, row: u64) -> Reading;

    #[inline(always)]
    fn read_four(self, windows: [&Window; 4], rows: &[u64; 4]) -> Readings {
        let mut readings = Readings::default();
        for key in 0..4 {
            readings.set(key, self.read(windows[key], rows[key]));
        }
        readings
    }
}

/// A [`Reading`] for each of four keys.
#[derive(Default)]
pub(in crate::filters) struct Readings {
    pub(super) parities: [u8; 4],
    pub(super) tops: [u8; 4],
}

impl Readings {
    #[inline(always)]
    pub(super) fn set(&mut self, key: usize, reading: Reading) {
        (self.parities[key], self.tops[key]) = (reading.parities, reading.tops);
    }
}

/// A vector of 64-bit lanes. The solver works on a different line in each.
pub(crate) trait Lanes: Copy {
    type Vector: bytemuck::Pod;

    fn splat(self, value: u64) -> Self::Vector;

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn negate(self, a: Self::Vector) -> Self::Vector;

    /// The parity of each lane in its lowest bit. The other bits may be anything.
    fn parity(self, a: Self::Vector) -> Self::Vector;

    /// `a ^ b` in the lanes where `tested` and `bit` share a bit, and `a` in the others.
    fn xor_if(
        self,
        tested: Self::Vector,
        bit: Self::Vector,
        a: Self::Vector,
        b: Self::Vector,
    ) -> Self::Vector;
}

impl Kernel for Portable {
    #[inline(always)]
    fn read(self, window: &Window, row: u64) -> Reading {
        let mut reading = Reading {
            parities: 0,
            tops: 0,
        };
        for (index, &word) in window.as_chunks().0.iter().enumerate() {
            let word = u64::from_le_bytes(word);
            reading.parities |= ((word & row).count_ones() as u8 & 1) << index;
            reading.tops |= ((word >> 63) as u8) << index;
        }
        reading
    }
}

impl Lanes for Portable {
    type Vector = u64;

    #[inline(always)]
    fn splat(self, value: u64) -> u64 {
        value
    }

    #[inline(always)]
    fn and(self, a: u64, b: u64) -> u64 {
        a & b
    }

    #[inline(always)]
    fn xor(self, a: u64, b: u64) -> u64 {
        a ^ b
    }

    #[inline(always)]
    fn negate(self, a: u64) -> u64 {
        a.wrapping_neg()
    }

    #[inline(always)]
    fn parity(self, a: u64) -> u64 {
        u64::from(a.count_ones() & 1)
    }

    #[inline(always)]
    fn xor_if(self, tested: u64, bit: u64, a: u64, b: u64) -> u64 {
        core::hint::select_unpredictable(tested & bit != 0, a ^ b, a)
    }
}

/// Implements the methods of [`Lanes`] that are one expression of intrinsics each.
#[cfg(any(kernels = "x86", kernels = "neon"))]
macro_rules! lane_methods {
    ($($name:ident($($argument:ident: $type:ty),+) = $body:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),+) -> Self::Vector {
            // SAFETY: `self` is the token that proves these intrinsics, none of which touches memory.
            unsafe { $body }
        }
    )+};
}
#[cfg(any(kernels = "x86", kernels = "neon"))]
pub(super) use lane_methods;
