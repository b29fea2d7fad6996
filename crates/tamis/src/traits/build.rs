//! What the builder asks of each kind.

use core::fmt::Debug;

use super::batch::Hashes;
use super::filter::Common;
use super::insert::InsertCore;
use super::rate::Target;
use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::base::storage::Aligned;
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
    /// What the sort worked in. A kind that needs no second array drops it before it allocates.
    pub(crate) scratch: Aligned<u64>,
    pub(crate) workers: &'a Workers,
}

impl Sorted<'_> {
    /// An array at least as long as the hashes. Reusing the scratch saves faulting in new pages.
    pub(crate) fn second_array(self) -> Result<Aligned<u64>> {
        let count = self.hashes.len();
        // After many repeats it is too long to be worth keeping.
        if (count..=count + count / 8).contains(&self.scratch.len()) {
            return Ok(self.scratch);
        }
        drop(self.scratch);
        Aligned::zeroed(count as u64)
    }
}

/// [`Build::of_sorted`] for a kind that takes inserts: its capacity is the count of its keys.
pub(crate) fn by_inserts<F: Build + InsertCore>(
    recipe: F::Recipe,
    common: &Common,
    keys: Sorted<'_>,
    budget: Budget,
) -> Result<F> {
    drop(keys.scratch);
    let capacity = keys.hashes.len().max(1) as u64;
    let mut filter = F::start(recipe, common, Some(capacity), budget)?
        .expect("with a capacity, a kind that takes inserts can start");
    filter.insert_batch(Hashes::Given(keys.hashes), None)?;
    filter.set_budget(Budget::UNLIMITED);
    Ok(filter)
}
