//! Building a line filter from a builder's options.

use super::keys::Keys;
use super::shape::FINGERPRINT_BITS;
use super::{LineFilter, LinePlan};
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted};
use crate::traits::common::Common;
use crate::traits::rate::{self, Target};

/// The bits a key of a large filter with fingerprints of `bits` bits, rounded up.
fn bits_per_key(bits: u32) -> f64 {
    1.028 * f64::from(bits) + 0.025
}

impl Build for LineFilter {
    /// The bits of a fingerprint.
    type Recipe = u32;

    fn recipe(target: Target) -> Result<u32> {
        rate::fingerprint_bits(Kind::Line, target, FINGERPRINT_BITS, bits_per_key)
    }

    fn start(_: u32, _: &Common, _: Option<u64>, _: Budget) -> Result<Option<Self>> {
        Ok(None)
    }

    fn of_sorted(bits: u32, common: &Common, keys: Sorted<'_>, budget: Budget) -> Result<Self> {
        LinePlan::new(common.clone(), bits, keys.hashes.len() as u64).build(
            Keys::bare(keys.hashes),
            keys.workers,
            budget,
        )
    }
}
