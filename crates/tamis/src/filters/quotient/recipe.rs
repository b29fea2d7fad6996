//! Starting a quotient filter from a builder's options.

use super::QuotientFilter;
use super::sizing::Sizing;
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::traits::build::{Build, Sorted, by_inserts};
use crate::traits::common::Common;
use crate::traits::rate::{self, Target};

impl Build for QuotientFilter {
    /// The rate.
    type Recipe = f64;

    fn recipe(target: Target) -> Result<f64> {
        rate::require_fpr(Kind::Quotient, target)
    }

    fn start(
        fpr: f64,
        common: &Common,
        capacity: Option<u64>,
        budget: Budget,
    ) -> Result<Option<Self>> {
        let mut filter = Self::empty(common.clone(), Sizing::new(capacity, fpr)?)?;
        filter.shards.budget = budget;
        Ok(Some(filter))
    }

    fn of_sorted(fpr: f64, common: &Common, keys: Sorted<'_>, budget: Budget) -> Result<Self> {
        by_inserts(fpr, common, keys, budget)
    }
}
