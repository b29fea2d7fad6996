//! Sizing a prefix filter from a builder's options.

use super::PrefixFilter;
use super::shape::{BITS_PER_KEY, FPR, Shape};
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted, by_inserts};
use crate::traits::common::Common;
use crate::traits::rate::{self, Target};

impl Build for PrefixFilter {
    /// It has one rate and one size.
    type Recipe = ();

    fn recipe(target: Target) -> Result<()> {
        match target {
            Target::Fpr(fpr) => rate::check_reachable(Kind::Prefix, fpr, FPR),
            Target::BitsPerKey(bits) => rate::check_bits(Kind::Prefix, bits, BITS_PER_KEY),
        }
    }

    fn start(
        (): (),
        common: &Common,
        capacity: Option<u64>,
        budget: Budget,
    ) -> Result<Option<Self>> {
        let Some(capacity) = capacity else {
            return Ok(None);
        };
        let shape = Shape::new(capacity)?;
        budget.check(shape.bytes())?;
        Self::empty(common.clone(), shape).map(Some)
    }

    fn of_sorted((): (), common: &Common, keys: Sorted<'_>, budget: Budget) -> Result<Self> {
        by_inserts((), common, keys, budget)
    }
}
