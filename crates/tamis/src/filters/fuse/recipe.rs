//! Building a fuse filter from a builder's options.

use super::build::{WORKING_BYTES_A_KEY, build};
use super::{BinaryFuseFilter, FINGERPRINT_BITS};
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted};
use crate::traits::common::Common;
use crate::traits::rate::{self, Target};

/// Slots a key, from a million keys up.
const OVERHEAD: f64 = 1.125;

impl Build for BinaryFuseFilter {
    /// The bits of a fingerprint.
    type Recipe = u32;

    fn recipe(target: Target) -> Result<u32> {
        let size = |bits| OVERHEAD * f64::from(bits);
        rate::fingerprint_bits(Kind::Fuse, target, FINGERPRINT_BITS.into_iter(), size)
    }

    fn start(_: u32, _: &Common, _: Option<u64>, _: Budget) -> Result<Option<Self>> {
        Ok(None)
    }

    fn of_sorted(bits: u32, common: &Common, keys: Sorted<'_>, budget: Budget) -> Result<Self> {
        let (hashes, workers) = (keys.hashes, keys.workers);
        budget.check(hashes.len() as u64 * WORKING_BYTES_A_KEY)?;
        let (shape, storage, _tries) = build(common.level, hashes, bits, workers)?;
        let key_count = hashes.len() as u64;
        Ok(Self::new(common.clone(), shape, bits, key_count, storage))
    }
}
