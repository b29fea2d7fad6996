//! What the builder asks of each kind.

use core::fmt::Debug;

use super::batch::Hashes;
use super::common::Common;
use super::insert::InsertCore;
use super::rate::Target;
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::base::workers::Workers;

/// A kind's option checks, its sizing and its build.
pub(crate) trait Build: Sized {
    /// The size, settled as far as it can be without the keys.
    type Recipe: Copy + Debug;

    /// Refuses a target that no set of keys could meet.
    fn recipe(target: Target) -> Result<Self::Recipe>;

    /// The empty filter, if it takes inserts and can be sized before its keys are counted.
    fn start(
        recipe: Self::Recipe,
        common: &Common,
        capacity: Option<u64>,
        budget: Budget,
    ) -> Result<Option<Self>>;

    /// The filter of keys that were all collected first, because [`Self::start`] gave none.
    fn of_sorted(
        recipe: Self::Recipe,
        common: &Common,
        keys: Sorted<'_>,
        budget: Budget,
    ) -> Result<Self>;
}

/// All the keys of a build.
pub(crate) struct Sorted<'a> {
    /// Distinct and ascending.
    pub(crate) hashes: &'a [u64],
    pub(crate) workers: &'a Workers,
}

/// [`Build::of_sorted`] for a kind that takes inserts: its capacity is the count of its keys.
pub(crate) fn by_inserts<F: Build + InsertCore>(
    recipe: F::Recipe,
    common: &Common,
    keys: Sorted<'_>,
    budget: Budget,
) -> Result<F> {
    let capacity = keys.hashes.len().max(1) as u64;
    let mut filter = F::start(recipe, common, Some(capacity), budget)?
        .expect("with a capacity, a kind that takes inserts can start");
    filter.insert_batch(Hashes::Given(keys.hashes), None)?;
    filter.set_budget(Budget::UNLIMITED);
    Ok(filter)
}
