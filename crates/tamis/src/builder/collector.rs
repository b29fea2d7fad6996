//! Holding the hashes of a filter that cannot be sized until all have come.

use super::recipe::Recipe;
#[cfg(feature = "std")]
use super::spill::Spill;
use crate::AnyFilter;
use crate::base::error::Result;
use crate::base::hash_list::HashList;
use crate::base::memory::Budget;
use crate::base::sort::{ALL_HASHES, sort_with};
use crate::base::storage::Aligned;
use crate::base::workers::Workers;
use crate::traits::build::Sorted;
use crate::traits::filter::Common;

pub(super) struct Collector {
    recipe: Recipe,
    workers: Workers,
    budget: Budget,
    hashes: HashList,
    /// The most hashes held at once.
    limit: usize,
    /// The most hashes that were held so far. Their memory stays in use.
    peak: usize,
    #[cfg(feature = "std")]
    spill: Option<Spill>,
}

impl Collector {
    pub(super) fn new(recipe: Recipe, workers: Workers, budget: Budget) -> Result<Self> {
        // Sorting, and growing the list, each take as much again.
        let limit = (budget.bytes() / 16).try_into().unwrap_or(usize::MAX);
        Ok(Self {
            recipe,
            workers,
            budget,
            hashes: HashList::with_room(0)?,
            limit,
            peak: 0,
            #[cfg(feature = "std")]
            spill: None,
        })
    }

    /// Takes the hashes of `items`, which `hash` writes for a slice of them.
    pub(super) fn collect<T: Sync>(
        &mut self,
        mut items: &[T],
        hash: impl Fn(&[T], &mut [u64]) + Send + Sync,
    ) -> Result<()> {
        while !items.is_empty() {
            if self.hashes.len() == self.limit {
                self.make_room()?;
            }
            let now;
            (now, items) = items.split_at(items.len().min(self.limit - self.hashes.len()));
            let hashes = self.hashes.extend(now.len(), self.limit)?;
            let per_task = now.len().div_ceil(self.workers.tasks_for(now.len()));
            self.workers.map(
                now.chunks(per_task).zip(hashes.chunks_mut(per_task)),
                |(items, hashes)| hash(items, hashes),
            );
        }
        Ok(())
    }

    /// Gives back the sort's scratch memory.
    fn sort(&mut self) -> Result<Aligned<u64>> {
        self.peak = self.peak.max(self.hashes.len());
        let mut scratch = Aligned::zeroed(self.hashes.len() as u64)?;
        let distinct = sort_with(&mut self.hashes, &mut scratch, ALL_HASHES, &self.workers);
        self.hashes.truncate(distinct);
        Ok(scratch)
    }

    /// Drops repeats. If that frees too little to keep the work linear, spills or gives up.
    fn make_room(&mut self) -> Result<()> {
        self.sort()?;
        #[cfg(feature = "std")]
        if matches!(self.recipe, Recipe::Line(_)) && self.hashes.len() > self.limit / 2 {
            return self.spill_run();
        }
        if self.hashes.len() > self.limit - self.limit / 8 {
            return Err(self.budget.exceeded());
        }
        Ok(())
    }

    pub(super) fn finish(mut self, common: Common) -> Result<AnyFilter> {
        #[cfg(feature = "std")]
        if self.has_spilled() {
            return self.finish_through_file(common);
        }
        let scratch = self.sort()?;
        self.workers.check_stop()?;
        let keys = Sorted {
            hashes: &self.hashes,
            scratch,
            workers: &self.workers,
        };
        let budget = self.budget.holding(8 * self.peak as u64);
        self.recipe.of_sorted(&common, keys, budget)
    }
}

#[cfg(feature = "std")]
impl Collector {
    /// Larger rounds of a merge gain nothing, and fall out of the cache.
    const LARGEST_WINDOW: u64 = 1 << 21;

    pub(super) fn has_spilled(&self) -> bool {
        self.spill.is_some()
    }

    fn spill_run(&mut self) -> Result<()> {
        let spill = match &mut self.spill {
            Some(spill) => spill,
            none => none.insert(Spill::new()?),
        };
        spill.push(&self.hashes)?;
        self.hashes.truncate(0);
        Ok(())
    }

    /// Writes the line filter of the spilled hashes and those still held.
    pub(super) fn write_spilled(
        mut self,
        common: Common,
        output: &mut std::fs::File,
    ) -> Result<()> {
        self.sort()?;
        self.spill_run()?;
        drop(self.hashes);
        let (Some(mut spill), Recipe::Line(bits)) = (self.spill, self.recipe) else {
            unreachable!("only line filters spill");
        };
        let working = self.budget.bytes();
        let window = (working / 4 / Spill::BYTES_A_HASH).min(Self::LARGEST_WINDOW);

        // Shards depend on the count. Merging twice is cheaper in disk than keeping the merged hashes.
        let mut distinct = 0;
        spill.merge(window as usize, &self.workers, |hashes| {
            distinct += hashes.len() as u64;
            Ok(())
        })?;
        let plan = crate::LinePlan::new(common, bits, distinct);
        let for_shards = working - window * Spill::BYTES_A_HASH;
        let mut writer = crate::filters::line::ShardWriter::new(
            &plan,
            &self.workers,
            for_shards,
            self.budget,
            output,
        )?;
        spill.merge(window as usize, &self.workers, |hashes| writer.push(hashes))?;
        writer.finish()
    }

    fn finish_through_file(self, common: Common) -> Result<AnyFilter> {
        use std::io::Seek;

        let (budget, mut file) = (self.budget, tempfile::tempfile()?);
        self.write_spilled(common, &mut file)?;
        budget.check(file.metadata()?.len())?;
        file.rewind()?;
        AnyFilter::read_from(file)
    }
}
