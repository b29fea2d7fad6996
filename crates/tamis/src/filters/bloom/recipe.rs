//! Sizing a Bloom filter from a builder's options.

use super::BlockedBloomFilter;
use super::shape::Shape;
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted, by_inserts};
use crate::traits::common::Common;
use crate::traits::rate::{self, LOWEST_FPR, MAX_KEYS, Target};

/// A shape, and what it was chosen for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    pub(super) shape: Shape,
    /// 0 if the filter was sized in blocks.
    pub(super) capacity: u64,
    pub(super) requested_fpr: f64,
}

impl Sizing {
    pub(super) fn new(capacity: u64, target: Target) -> Result<Self> {
        rate::check_capacity(capacity, MAX_KEYS)?;
        let (shape, requested_fpr) = match BlockedBloomFilter::recipe(target)? {
            Target::Fpr(fpr) => (Shape::for_fpr(capacity, fpr)?, fpr),
            Target::BitsPerKey(bits) => {
                let shape = Shape::for_bits_per_key(capacity, bits)?;
                (shape, shape.expected_fpr(capacity))
            }
        };
        Ok(Self {
            shape,
            capacity,
            requested_fpr,
        })
    }
}

impl Build for BlockedBloomFilter {
    type Recipe = Target;

    fn recipe(target: Target) -> Result<Target> {
        if let Target::Fpr(fpr) = target {
            rate::check_reachable(Kind::Bloom, fpr, LOWEST_FPR)?;
        }
        Ok(target)
    }

    fn start(
        target: Target,
        common: &Common,
        capacity: Option<u64>,
        budget: Budget,
    ) -> Result<Option<Self>> {
        let Some(capacity) = capacity else {
            return Ok(None);
        };
        let sizing = Sizing::new(capacity, target)?;
        budget.check(sizing.shape.bytes())?;
        Self::empty(common.clone(), sizing).map(Some)
    }

    fn of_sorted(
        target: Target,
        common: &Common,
        keys: Sorted<'_>,
        budget: Budget,
    ) -> Result<Self> {
        by_inserts(target, common, keys, budget)
    }
}
