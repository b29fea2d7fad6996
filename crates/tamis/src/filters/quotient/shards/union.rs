//! Uniting two filters, a shard at a time.

use alloc::vec::Vec;

use super::Shards;
use crate::base::cpu::Level;
use crate::base::error::{Result, error};
use crate::filters::quotient::table::{Repeat, Table};

impl Shards {
    /// Adds the entries of `other`. An error changes nothing.
    pub(crate) fn unite(&mut self, level: Level, other: &Shards, repeat: Repeat) -> Result<()> {
        let ours = self.tables.iter().map(|table| table.shape().fingerprints);
        if !ours.eq(other.tables.iter().map(|table| table.shape().fingerprints)) {
            let [ours, theirs] = [self.sizing, other.sizing].map(|sizing| {
                alloc::format!(
                    "capacity {} at a rate of {:.2e}",
                    sizing.capacity,
                    sizing.max_fpr
                )
            });
            return Err(error!(
                Incompatible,
                "the sizes differ: {ours} and {theirs}"
            ));
        }
        if repeat == Repeat::Add {
            self.check_room(other.count)?;
        }
        self.take_over(level)?;
        let mut united = Vec::new();
        for (ours, theirs) in self.tables.iter().zip(&other.tables) {
            united.push(match other.is_taken_over {
                true => ours.united(level, theirs, repeat)?,
                false => ours.united(level, &theirs.checked(level)?, repeat)?,
            });
        }
        let count: u64 = united.iter().map(Table::count).sum();
        self.check_room(count.saturating_sub(self.count))?;
        (self.tables, self.count) = (united, count);
        Ok(())
    }
}
