//! Holding the hashes of a filter that cannot be sized until all have come.

use super::distinct::DistinctSketch;
use super::recipe::Recipe;
#[cfg(feature = "std")]
use super::spill::Spill;
#[cfg(feature = "std")]
use super::values::{AsValue, Survey, ValueOptions, Vocabulary, missing};
use crate::AnyFilter;
use crate::base::cpu::Level;
use crate::base::error::Result;
use crate::base::hash_list::HashList;
use crate::base::memory::Budget;
#[cfg(feature = "std")]
use crate::base::sort::valued::MOST_HASHES;
use crate::base::sort::{ALL_HASHES, sort_distinct};
use crate::base::workers::Workers;
#[cfg(feature = "std")]
use crate::filters::line::{Keys, LinePlan, ShardWriter};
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
    /// The value of each hash, in a build that has a `vocabulary`.
    #[cfg(feature = "std")]
    values: HashList<u32>,
    #[cfg(feature = "std")]
    vocabulary: Option<Vocabulary>,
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
            #[cfg(feature = "std")]
            values: HashList::with_room(0)?,
            #[cfg(feature = "std")]
            vocabulary: None,
        })
    }

    /// Takes the hashes of `items`, which `hash` writes for a slice of them.
    pub(super) fn collect<T: Sync>(
        &mut self,
        mut items: &[T],
        hash: impl Fn(&[T], &mut [u64]) + Send + Sync,
    ) -> Result<()> {
        while !items.is_empty() {
            #[cfg(feature = "std")]
            if self.has_values() {
                return Err(missing());
            }
            let now;
            (now, items) = items.split_at(items.len().min(self.next_step()?));
            self.append(now, &hash)?;
        }
        Ok(())
    }

    /// Makes room, and says for how many hashes.
    fn next_step(&mut self) -> Result<usize> {
        let step = LEAST_STEP.max(self.hashes.len() / 8);
        if self.hashes.len() == self.limit {
            self.make_room()?;
        } else if self.unsketched >= step && self.holds_mostly_repeats() {
            self.sort()?;
        }
        Ok(step.min(self.limit - self.hashes.len()))
    }

    fn append<T: Sync>(
        &mut self,
        items: &[T],
        hash: impl Fn(&[T], &mut [u64]) + Send + Sync,
    ) -> Result<()> {
        self.unsketched += items.len();
        let hashes = self.hashes.extend(items.len(), self.limit)?;
        let per_task = items.len().div_ceil(self.workers.tasks_for(items.len()));
        self.workers.map(
            items.chunks(per_task).zip(hashes.chunks_mut(per_task)),
            |(items, hashes)| hash(items, hashes),
        );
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
        self.sorted = self.sort_held()?;
        self.hashes.truncate(self.sorted);
        // Any that the sketch had not seen may now be anywhere.
        if self.unsketched > 0 {
            self.unsketched = self.sorted;
        }
        Ok(())
    }

    fn sort_held(&mut self) -> Result<usize> {
        #[cfg(feature = "std")]
        if let Some(vocabulary) = &mut self.vocabulary {
            let lists = (&mut self.hashes[..], &mut self.values[..]);
            let count = vocabulary.sort(self.level, lists, ALL_HASHES, &self.workers)?;
            self.values.truncate(count);
            return Ok(count);
        }
        sort_distinct(self.level, &mut self.hashes, ALL_HASHES, &self.workers)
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
        #[cfg(feature = "std")]
        if self.has_values() {
            return self.finish_with_values(common);
        }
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
        spill.push(&self.hashes, &self.values)?;
        self.hashes.truncate(0);
        self.values.truncate(0);
        (self.sketch, self.unsketched, self.sorted) = Default::default();
        Ok(())
    }

    /// Writes the line filter of the spilled hashes and those still held.
    pub(super) fn write_spilled(
        mut self,
        mut common: Common,
        output: &mut std::fs::File,
    ) -> Result<()> {
        self.sort()?;
        self.spill_run()?;
        drop((self.hashes, self.values));
        let (Some(mut spill), Recipe::Line(bits)) = (self.spill, self.recipe) else {
            unreachable!("only line filters spill");
        };
        let for_texts = self.vocabulary.as_ref().map_or(0, Vocabulary::bytes);
        let working = self.budget.holding(for_texts).bytes();
        let window = (working / 4 / spill.bytes_a_hash()).min(Self::LARGEST_WINDOW);
        let for_shards = working - window * spill.bytes_a_hash();
        let (level, window, workers) = (self.level, window as usize, &self.workers);

        // Shards depend on the count. Merging twice is cheaper in disk than keeping the merged hashes.
        let (mut distinct, mut survey) = (0, Survey::new());
        spill.merge(
            level,
            window,
            workers,
            self.vocabulary.as_mut(),
            |hashes, values, vocabulary| {
                distinct += hashes.len() as u64;
                vocabulary.inspect(|vocabulary| survey.note(values, vocabulary));
                Ok(())
            },
        )?;
        let settle = |vocabulary| survey.settle(vocabulary, &mut common.sections);
        let encoder = self.vocabulary.as_ref().map(settle).transpose()?;
        let plan = LinePlan::new(common, bits, distinct);
        let mut writer = ShardWriter::new(&plan, workers, for_shards, self.budget, output)?;
        spill.merge(
            level,
            window,
            workers,
            self.vocabulary.as_mut(),
            |hashes, codes, _| {
                encoder.as_ref().inspect(|encoder| encoder.encode(codes));
                writer.push(Keys { hashes, codes })
            },
        )?;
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

#[cfg(feature = "std")]
impl Collector {
    /// Makes it take a value with each hash, if `options` say so.
    pub(super) fn taking_values(mut self, options: &ValueOptions) -> Self {
        if options.are_given {
            self.vocabulary = Some(Vocabulary::new(options.clone(), self.budget));
            // A key takes 12 bytes, and 8 more to be sorted or up to 17 for two copies of its planes.
            self.limit = (self.limit / 2).min(MOST_HASHES);
        }
        self
    }

    pub(super) fn has_values(&self) -> bool {
        self.vocabulary.is_some()
    }

    /// As [`Self::collect`], with as many `values` as `items`.
    pub(super) fn collect_with_values<T: Sync, V: AsValue>(
        &mut self,
        items: &[T],
        values: &[V],
        hash: impl Fn(&[T], &mut [u64]) + Send + Sync,
    ) -> Result<()> {
        let mut first = 0;
        while first < items.len() {
            let now = first..items.len().min(first + self.next_step()?);
            self.append(&items[now.clone()], &hash)?;
            self.values.extend(now.len(), self.limit)?;
            let vocabulary = self.vocabulary.as_mut().expect("the caller has checked");
            let read =
                vocabulary.read_into(&values[now.clone()], &mut self.values, &mut |rewrite| {
                    (self.spill.as_mut()).map_or(Ok(()), |spill| spill.rewrite_values(rewrite))
                });
            read.map_err(|error| error.after_keys(first))?;
            first = now.end;
        }
        Ok(())
    }

    fn finish_with_values(mut self, mut common: Common) -> Result<AnyFilter> {
        let (Some(vocabulary), Recipe::Line(bits)) = (&self.vocabulary, self.recipe) else {
            unreachable!("only line filters have values");
        };
        let mut survey = Survey::new();
        survey.note(&self.values, vocabulary);
        survey
            .settle(vocabulary, &mut common.sections)?
            .encode(&mut self.values);
        let keys = Keys {
            hashes: &self.hashes,
            codes: &self.values,
        };
        let budget = self
            .budget
            .holding(12 * self.peak as u64 + vocabulary.bytes());
        let plan = LinePlan::new(common, bits, keys.hashes.len() as u64);
        Ok(plan.build(keys, &self.workers, budget)?.into())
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
