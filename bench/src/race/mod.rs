//! Times the contenders of one family in turns, so that a drifting machine treats them all alike.

mod answers;
mod entrant;
mod plan;
mod shelf;

use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::{Context, Result};
use tamis_bench_contest::{Keys, VALUES};

use crate::IN_CACHE;
use crate::floor::Floor;
use crate::keys::{Column, Supply};
use crate::meter::Meter;
use crate::operation::Operation;
use crate::options::{Options, Workload, format_count, name_of};
use crate::report::distinct;
use crate::results::{Flags, Label, Side, Timing};
use crate::roster::Member;
use entrant::Entrant;

/// From this many keys a build takes seconds.
const LARGE: usize = 20_000_000;

/// Keys in a pass of queries.
const SHORT_PASS: usize = 40_000;
const LONG_PASS: usize = 12 * SHORT_PASS;

pub struct Race<'a> {
    pub options: &'a Options,
    pub meter: &'a Meter,
    /// As in [`Timing::run`].
    pub run: &'a str,
    pub workload: Workload,
    pub key_count: usize,
}

impl Race<'_> {
    /// Hands over each family's timings as soon as they are complete.
    pub fn run(
        &self,
        members: &[Member],
        mut record: impl FnMut(Vec<Timing>) -> Result<()>,
    ) -> Result<()> {
        let mut column = None;
        for family in distinct(members.iter().map(|member| &member.label.family)) {
            let relatives = members.iter().filter(|m| m.label.family == *family);
            let mut entrants: Vec<_> = relatives.map(|m| Entrant::new(self, m)).collect();
            entrants.retain(|entrant| !entrant.operations.is_empty());
            if entrants.is_empty() {
                continue;
            }
            let start = Instant::now();
            let count = format_count(self.key_count);
            eprint!("{family}, {count} {}: building", self.workload);
            let mut supply = Supply::new(self.workload, self.key_count);
            let all_members = || Column::new(self.workload, 0..self.key_count);

            if entrants.iter().any(Entrant::times_builds) {
                let column = column.get_or_insert_with(all_members);
                column.with_keys(|keys| self.time_builds(&mut entrants, keys, &mut supply))?;
            }
            for entrant in &mut entrants {
                if entrant.lacks_a_filter() && !entrant.take_from_shelf(&mut supply)? {
                    let column = column.get_or_insert_with(all_members);
                    let built = column.with_keys(|keys| entrant.build_untimed(keys, &mut supply));
                    built.with_context(|| entrant.title())?;
                }
            }
            eprint!(" ({:.1?}), querying", start.elapsed());
            let start = Instant::now();
            let floor = self.time_queries(&mut entrants, &mut supply)?;
            eprintln!(" ({:.1?})", start.elapsed());

            let mut timings = Vec::new();
            for entrant in &entrants {
                timings.extend(entrant.timings().with_context(|| entrant.title())?);
            }
            timings.extend(floor);
            record(timings)?;
        }
        Ok(())
    }

    fn is_large(&self) -> bool {
        self.key_count >= LARGE
    }

    fn file_name(&self) -> String {
        format!(
            "{}-{}",
            format_count(self.key_count),
            name_of(&self.workload)
        )
    }

    /// On a shared machine, only many short passes give each contender a few undisturbed ones.
    /// A filter that may fit the L3 cache needs long ones, to fill it.
    fn has_short_passes(&self) -> bool {
        self.key_count <= IN_CACHE || self.is_large()
    }

    fn queries_a_pass(&self) -> usize {
        if self.has_short_passes() {
            SHORT_PASS
        } else {
            LONG_PASS
        }
    }

    /// A count of instructions is the same every time.
    fn passes(&self, given: Option<NonZeroUsize>, usual: usize) -> usize {
        if self.meter.counts_instructions() {
            return 1;
        }
        given.map_or(usual, NonZeroUsize::get)
    }

    fn time_builds(&self, entrants: &mut [Entrant], keys: Keys, supply: &mut Supply) -> Result<()> {
        // Never just one: in a virtual machine, the first to touch some memory waits for the host too.
        let usual = (5_000_000 / self.key_count).clamp(if self.is_large() { 2 } else { 3 }, 100);
        for _ in 0..self.passes(self.options.build_passes, usual) {
            for entrant in &mut *entrants {
                let turn = entrant.time_builds(keys, supply);
                turn.with_context(|| entrant.title())?;
            }
        }
        Ok(())
    }

    /// Returns the floor's timing, if it has one.
    fn time_queries(
        &self,
        entrants: &mut [Entrant],
        supply: &mut Supply,
    ) -> Result<Option<Timing>> {
        let mut floor = self.floor(&entrants[0])?;
        let mut floor_passes = Vec::new();
        let usual = match self.key_count {
            ..=IN_CACHE => 100,
            LARGE.. => 50,
            _ => 8,
        };
        for pass in 0..self.passes(self.options.query_passes, usual) {
            for entrant in &mut *entrants {
                let turn = entrant.time_queries(pass, supply);
                turn.with_context(|| entrant.title())?;
            }
            if let Some(floor) = &mut floor {
                // Like a filter, it first gets the caches to itself.
                floor.pass()?;
                floor_passes.push(floor.pass()?.as_nanos() as f64 / self.queries_a_pass() as f64);
            }
        }
        Ok(floor.map(|floor| {
            let label = Label {
                side: Side::Floor,
                name: "floor".to_owned(),
                family: entrants[0].member.label.family.clone(),
                level: floor.tuning(),
                flags: Flags::Default,
            };
            self.summarize(
                label,
                entrants[0].size_in_bytes,
                Operation::Batch,
                &floor_passes,
            )
        }))
    }

    /// A floor of the size of our filter. Strings have none: hashing them dominates.
    fn floor(&self, ours: &Entrant) -> Result<Option<Floor>> {
        let lines_a_query = match ours.member.label.family.as_str() {
            // The number of lines that they read varies.
            "growing" | VALUES => return Ok(None),
            "fuse" => 3,
            _ => 1,
        };
        let is_wanted = self.options.wants("floor")
            && ours.operations.contains(&Operation::Batch)
            && self.workload != Workload::Strings
            && !self.meter.counts_instructions();
        let floor = || Floor::new(ours.size_in_bytes, lines_a_query * self.queries_a_pass());
        is_wanted.then(floor).transpose()
    }

    /// `passes` are costs a key.
    fn summarize(
        &self,
        label: Label,
        bytes: usize,
        operation: Operation,
        passes: &[f64],
    ) -> Timing {
        let mut passes = passes.to_vec();
        passes.sort_by(f64::total_cmp);
        Timing {
            workload: self.workload,
            key_count: self.key_count,
            family: label.family,
            side: label.side,
            name: label.name,
            level: label.level,
            flags: label.flags,
            operation,
            passes: passes.len(),
            best: passes[0],
            median: passes[passes.len() / 2],
            bits_per_key: 8.0 * bytes as f64 / self.key_count as f64,
            tells_absent_keys: true,
            fpr: None,
            peak_bytes_per_key: None,
            run: self.run.to_owned(),
        }
    }
}
