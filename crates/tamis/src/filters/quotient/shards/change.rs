//! Inserting, removing and forgetting, one call at a time.

use alloc::vec::Vec;

use super::Shards;
use crate::base::cpu::{Level, dispatch};
use crate::base::error::{Result, error};
use crate::filters::quotient::kernel::Kernel;
use crate::filters::quotient::table::{Repeat, Shape, Table};

/// The shards that were made larger, each with the shape that it had.
pub(super) type Growth = Vec<(usize, Shape)>;

impl Shards {
    /// Must come before any change.
    #[inline]
    pub(crate) fn take_over(&mut self, level: Level) -> Result<()> {
        if !self.is_taken_over {
            (self.tables.iter_mut()).try_for_each(|table| table.take_over(level))?;
            self.is_taken_over = true;
        }
        Ok(())
    }

    pub(crate) fn check_room(&self, more: u64) -> Result<()> {
        if more <= self.sizing.capacity - self.count {
            return Ok(());
        }
        Err(error!(
            Overfull,
            "the filter would be overfull: {} keys against a capacity of {}",
            self.count.saturating_add(more),
            self.sizing.capacity
        ))
    }

    /// `None`, with nothing changed, if it takes [`Self::insert_anyhow`].
    #[inline(always)]
    pub(super) fn try_insert(
        &mut self,
        kernel: impl Kernel,
        (shard, fingerprint): (usize, u64),
        repeat: Repeat,
    ) -> Option<bool> {
        if self.count == self.sizing.capacity {
            return None;
        }
        let is_new = self.tables[shard].insert_at_home(kernel, fingerprint, repeat)?;
        self.count += u64::from(is_new | (repeat == Repeat::Add));
        Some(is_new)
    }

    /// It grows if it must. The larger table takes the old one's place only once it has the key.
    #[inline(never)]
    pub(super) fn insert_anyhow(
        &mut self,
        level: Level,
        hash: u64,
        repeat: Repeat,
        growth: &mut Growth,
    ) -> Result<bool> {
        if self.count == self.sizing.capacity
            && (repeat == Repeat::Add || !self.contains(level, hash))
        {
            self.check_room(1)?;
        }
        let (shard, fingerprint) = self.route(hash);
        let mut grown = None::<Table>;
        let is_new = loop {
            let inserting = grown.as_mut().unwrap_or(&mut self.tables[shard]);
            match dispatch!(level, |kernel| inserting.insert(
                kernel,
                fingerprint,
                repeat
            )) {
                Ok(is_new) => break is_new,
                Err(obstacle) => {
                    let table = grown.as_ref().unwrap_or(&self.tables[shard]);
                    grown =
                        Some(table.grown(level, obstacle, self.budget.holding(self.bytes()))?);
                }
            }
        };
        if let Some(grown) = grown {
            growth.push((shard, self.tables[shard].shape()));
            self.tables[shard] = grown;
        }
        self.count += u64::from(is_new | (repeat == Repeat::Add));
        Ok(is_new)
    }

    /// Tells whether the key was new. An error changes nothing.
    pub(crate) fn insert(&mut self, level: Level, hash: u64, repeat: Repeat) -> Result<bool> {
        self.take_over(level)?;
        let shards = &mut *self;
        let inserted = dispatch!(level, |kernel| {
            let destination = shards.route(hash);
            shards.prefetch_block(destination);
            shards.try_insert(kernel, destination, repeat)
        });
        inserted.map_or_else(
            || self.insert_anyhow(level, hash, repeat, &mut Growth::new()),
            Ok,
        )
    }

    /// Even a single change gains by it: the lines that it needs then come all at once.
    #[inline(always)]
    pub(super) fn prefetch_block(&self, (shard, fingerprint): (usize, u64)) {
        let table = &self.tables[shard];
        table.prefetch(fingerprint, table.usual_spill());
    }

    #[inline(always)]
    pub(super) fn remove_with(
        &mut self,
        kernel: impl Kernel,
        level: Level,
        (shard, fingerprint): (usize, u64),
    ) -> bool {
        let was_there = self.tables[shard].remove(kernel, level, fingerprint);
        self.count -= u64::from(was_there);
        was_there
    }

    /// Tells whether the key was there.
    pub(crate) fn remove(&mut self, level: Level, hash: u64) -> bool {
        dispatch!(level, |kernel| {
            let destination = self.route(hash);
            self.prefetch_block(destination);
            self.remove_with(kernel, level, destination)
        })
    }

    /// Drops the entries of `shard` whose label has its bit set in `labels`.
    pub(crate) fn forget(&mut self, level: Level, shard: usize, labels: u64) -> Result<()> {
        let (table, before) = (&mut self.tables[shard], self.count);
        let others = before - table.count();
        table.forget(level, labels)?;
        self.count = others + table.count();
        Ok(())
    }

    /// Sets the label that each shard gives to the keys that come from now on.
    pub(crate) fn set_labels(&mut self, label_of: impl Fn(usize) -> u64) {
        for (shard, table) in self.tables.iter_mut().enumerate() {
            table.label = label_of(shard);
        }
    }
}
