//! Holding the hashes of a filter that cannot be sized until all have come.

use super::distinct::DistinctSketch;
use super::recipe::Recipe;
#[cfg(feature = "std")]
use super::spill::Spill;
use crate::AnyFilter;
use crate::base::cpu::Level;
use crate::base::error::Result;
use crate::base::hash_list::HashList;
use crate::base::memory::Budget;
use crate::base::sort::{ALL_HASHES, sort_distinct};
use crate::base::workers::Workers;
use crate::traits::build::Sorted;
use crate::traits::common::Common;

/// Repeats are looked for when this many hashes have come, or an eighth as many as are held.
const LEAST_STEP: usize = 1 << 20;
/// Repeats are dropped when the hashes are this many times the distinct ones.
const MOST_REPEATS: u64 = 3;

pub(super) struct Collector {
    level: Level,
    recipe: Recipe,
    workers: Workers,
    budget: Budget,
    hashes: HashList,
    /// Of the hashes held, all but the `unsketched` last.
    sketch: DistinctSketch,
    unsketched: usize,
    /// How many hashes the last sort left.
    sorted: usize,
    /// The most hashes held at once.
    limit: usize,
    /// The most hashes that were held so far. Their memory stays in use.
    peak: usize,
    #[cfg(feature = "std")]
    spill: Option<Spill>,
}

impl Collector {
    pub(super) fn new(recipe: Recipe, workers: Workers, budget: Budget) -> Result<Self> {
        // Sorting, and growing the list, may each take as much again.
        let limit = (budget.bytes() / 16).try_into().unwrap_or(usize::MAX);
        Ok(Self {
            level: Level::detect(),
            recipe,
            workers,
            budget,
            hashes: HashList::with_room(0)?,
            sketch: DistinctSketch::default(),
            unsketched: 0,
            sorted: 0,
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
            let step = LEAST_STEP.max(self.hashes.len() / 8);
            if self.hashes.len() == self.limit {
                self.make_room()?;
            } else if self.unsketched >= step && self.holds_mostly_repeats() {
                self.sort()?;
            }
            let now;
            let room = step.min(self.limit - self.hashes.len());
            (now, items) = items.split_at(items.len().min(room));
            self.unsketched += now.len();
            let hashes = self.hashes.extend(now.len(), self.limit)?;
            let per_task = now.len().div_ceil(self.workers.tasks_for(now.len()));
            self.workers.map(
                now.chunks(per_task).zip(hashes.chunks_mut(per_task)),
                |(items, hashes)| hash(items, hashes),
            );
        }
        Ok(())
    }

    /// Sorting at every step would do too, but would slow the many builds that have no repeats.
    fn holds_mostly_repeats(&mut self) -> bool {
        let recent = &self.hashes[self.hashes.len() - self.unsketched..];
        let parts = recent.chunks(recent.len().div_ceil(self.workers.tasks_for(recent.len())));
        let sketches = self.workers.map(parts, |part| {
            let mut sketch = self.sketch.clone();
            sketch.note(part);
            sketch
        });
        sketches
            .into_iter()
            .for_each(|part| self.sketch.merge(part));
        self.unsketched = 0;
        // Chosen hashes can fool the sketch, but then the last sort keeps the work linear.
        let distinct = self.sketch.estimate().max(self.sorted as u64);
        self.hashes.len() as u64 / MOST_REPEATS >= distinct
    }

    fn sort(&mut self) -> Result<()> {
        self.peak = self.peak.max(self.hashes.len());
        self.sorted = sort_distinct(self.level, &mut self.hashes, ALL_HASHES, &self.workers)?;
        self.hashes.truncate(self.sorted);
        // Any that the sketch had not seen may now be anywhere.
        if self.unsketched > 0 {
            self.unsketched = self.sorted;
        }
        Ok(())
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
        self.sort()?;
        self.workers.check_stop()?;
        let keys = Sorted {
            hashes: &self.hashes,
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
        (self.sketch, self.unsketched, self.sorted) = Default::default();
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
        spill.merge(self.level, window as usize, &self.workers, |hashes| {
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
        spill.merge(self.level, window as usize, &self.workers, |hashes| {
            writer.push(hashes)
        })?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::mix;

    /// The most hashes held, and those left, after `count` that cycle through `distinct` ones.
    fn collect(count: u64, distinct: u64) -> (usize, usize) {
        let (recipe, workers) = (Recipe::Line(8), Workers::new(2));
        let mut collector = Collector::new(recipe, workers, Budget::UNLIMITED).unwrap();
        let hashes = alloc::vec::Vec::from_iter((0..count).map(|index| mix(index % distinct)));
        let copy = |from: &[u64], to: &mut [u64]| to.copy_from_slice(from);
        let (batches, at_once) = hashes.split_at(hashes.len() / 2);
        for batch in batches.chunks(10_000).chain([at_once]) {
            collector.collect(batch, copy).unwrap();
        }
        collector.sort().unwrap();
        (collector.peak, collector.hashes.len())
    }

    #[test]
    fn memory_follows_the_distinct_hashes() {
        for distinct in [3, 100_000, 800_000] {
            let (peak, left) = collect(6_000_000, distinct as u64);
            assert_eq!(left, distinct);
            assert!(
                peak <= 4 * distinct + 2 * LEAST_STEP,
                "{peak} for {distinct}"
            );
        }
    }
}
