//! Which lengths a hex filter's keys have, so that a check with the wrong digest can be noticed.

use alloc::string::String;
use alloc::vec::Vec;

/// A set of lengths in bytes: bit `n - 1` stands for `n`. The file format depends on it.
///
/// A length of 0 counts as 1, and one above 64 as 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lengths(pub(crate) u64);

impl Lengths {
    pub(crate) const NONE: Self = Self(0);
    /// For keys that nobody measured: any length may be among them.
    pub(crate) const UNKNOWN: Self = Self(u64::MAX);
    /// Those of MD5, SHA-1, and the SHA-2 and SHA-3 families.
    pub(super) const OF_DIGESTS: Self =
        Self(1 << 15 | 1 << 19 | 1 << 27 | 1 << 31 | 1 << 47 | 1 << 63);

    #[inline]
    pub(crate) fn of(bytes: usize) -> Self {
        Self(1 << (bytes.clamp(1, 64) - 1))
    }

    #[inline]
    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(super) fn includes(self, other: Self) -> bool {
        self.with(other) == self
    }

    /// Whether this is a single length, and longer than all of `other`.
    pub(super) fn is_one_above(self, other: Self) -> bool {
        self.0.is_power_of_two() && self.0 > other.0
    }

    /// These lengths, if they tell anything.
    pub(crate) fn known(self) -> Option<Self> {
        Some(self).filter(|&lengths| lengths != Self::NONE && lengths != Self::UNKNOWN)
    }

    pub(crate) fn in_bytes(self) -> impl Iterator<Item = u64> {
        (1..=64).filter(move |bytes| self.0 >> (bytes - 1) & 1 == 1)
    }

    /// As in "32 or 40".
    pub(super) fn in_digits(self) -> String {
        let digits = self.in_bytes().map(|bytes| alloc::format!("{}", 2 * bytes));
        digits.collect::<Vec<_>>().join(" or ")
    }
}
