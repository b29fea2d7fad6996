//! Times contenders in turns, so that a drifting machine treats them all alike.

mod entrant;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::IN_CACHE;
use crate::abi::Call;
use crate::contender::{Contender, Label};
use crate::floor::Floor;
use crate::keys::{Keys, Workload};
use crate::options::{KeyKind, Options, format_count};
use crate::results::{FLOOR, Operation, Timing};
use entrant::Entrant;

const QUERIES_A_PASS: usize = 1_000_000;

/// From this many keys a build takes seconds, and the less telling ones are cut.
const LARGE: usize = 20_000_000;

pub struct Race<'a> {
    contenders: &'a [Box<dyn Contender>],
    builds: Vec<Operation>,
    queries: Vec<Operation>,
    build_passes: Option<NonZeroUsize>,
    query_passes: Option<NonZeroUsize>,
}

impl<'a> Race<'a> {
    pub fn new(
        contenders: &'a [Box<dyn Contender>],
        operations: &[Operation],
        options: &Options,
    ) -> Self {
        let (builds, queries) = operations
            .iter()
            .partition(|operation| operation.is_build());
        Self {
            contenders,
            builds,
            queries,
            build_passes: options.build_passes,
            query_passes: options.query_passes,
        }
    }

    pub fn run(&self, workload: &mut dyn Workload) -> Result<Vec<Timing>> {
        let members = workload.members();
        let (kind, key_count) = (members.kind(), members.count());
        let start = Instant::now();
        eprint!("{} {kind}: building", format_count(key_count));

        let mut entrants: Vec<_> = self.contenders.iter().map(|c| Entrant::new(&**c)).collect();
        self.time_builds(&mut entrants, workload)?;
        fill_the_rest(&mut entrants, workload)?;

        eprint!(" ({:.0?}), querying", start.elapsed());
        let start = Instant::now();
        let mut floors = self.floors(&entrants, workload.members())?;
        // A pass in cache lasts a millisecond or two, and a busy neighbour spoils most of them.
        let default_passes = if key_count <= IN_CACHE { 40 } else { 10 };
        for _ in 0..self.query_passes.map_or(default_passes, NonZeroUsize::get) {
            for entrant in &mut entrants {
                let turn = entrant.time_queries(&self.queries, workload);
                turn.with_context(|| entrant.title())?;
            }
            for floor in &mut floors {
                floor.time()?;
            }
        }
        eprintln!(" ({:.0?})", start.elapsed());

        let mut timings = Vec::new();
        for entrant in &entrants {
            let checked = entrant.timings(workload.members());
            timings.extend(checked.with_context(|| entrant.title())?);
        }
        timings.extend(floors.iter().map(|floor| floor.timing(workload.members())));
        Ok(timings)
    }

    fn time_builds(&self, entrants: &mut [Entrant], workload: &mut dyn Workload) -> Result<()> {
        let key_count = workload.members().count();
        let default_passes = (10_000_000 / key_count).clamp(2, 100);
        let passes = self.build_passes.map_or(default_passes, NonZeroUsize::get);
        for pass in 0..passes {
            for index in 0..entrants.len() {
                let is_extra_level = first_namesake(entrants, index) != index;
                let entrant = &mut entrants[index];
                for &operation in &self.builds {
                    let call = operation.call();
                    let is_slow_way =
                        call == Call::Single && entrant.contender.can_build(Call::Batch);
                    let cut = key_count >= LARGE && (is_extra_level || (is_slow_way && pass > 0));
                    if entrant.contender.can_build(call) && !cut {
                        let turn = entrant.time_build(operation, workload);
                        turn.with_context(|| entrant.title())?;
                    }
                }
            }
        }
        Ok(())
    }

    /// One floor for each of our filters, of its size. Strings have none: hashing them dominates.
    fn floors(&self, entrants: &[Entrant], members: Keys) -> Result<Vec<FloorEntrant>> {
        let mut floors = Vec::new();
        for (index, entrant) in entrants.iter().enumerate() {
            let label = entrant.contender.label();
            let lines_a_query = match label.family.as_str() {
                // It reads a number of lines that grows with it.
                "growing" => continue,
                "fuse" => 3,
                _ => 1,
            };
            let is_first_of_ours = label.is_ours() && first_namesake(entrants, index) == index;
            if is_first_of_ours && members.kind() == KeyKind::Integers {
                let size_in_bytes = entrant.filter().size_in_bytes();
                floors.push(FloorEntrant {
                    floor: Floor::new(size_in_bytes, lines_a_query * QUERIES_A_PASS)?,
                    family: label.family,
                    size_in_bytes,
                    passes: Vec::new(),
                });
            }
        }
        Ok(floors)
    }
}

/// The same filter of ours at the first SIMD level, or else the entrant itself.
fn first_namesake(entrants: &[Entrant], index: usize) -> usize {
    let name = entrants[index].contender.label().name;
    let is_namesake = |entrant: &Entrant| entrant.contender.label().name == name;
    entrants.iter().position(is_namesake).unwrap_or(index)
}

/// Gives a filter to those whose builds were not timed, by copying where that is possible.
fn fill_the_rest(entrants: &mut [Entrant], workload: &dyn Workload) -> Result<()> {
    for index in 0..entrants.len() {
        if entrants[index].filter.is_some() {
            continue;
        }
        let contender = entrants[index].contender;
        let original = &entrants[first_namesake(entrants, index)].filter;
        entrants[index].filter = Some(match original.as_ref().and_then(|f| f.to_bytes()) {
            Some(bytes) => contender.load(&bytes)?,
            None if contender.can_build(Call::Batch) => {
                contender.build(Call::Batch, workload.members())?
            }
            None => contender.build(Call::Single, workload.members())?,
        });
    }
    Ok(())
}

struct FloorEntrant {
    floor: Floor,
    family: String,
    size_in_bytes: usize,
    passes: Vec<Duration>,
}

impl FloorEntrant {
    fn time(&mut self) -> Result<()> {
        // Like a filter, it first gets the caches to itself.
        self.floor.pass()?;
        self.passes.push(self.floor.pass()?);
        Ok(())
    }

    fn timing(&self, members: Keys) -> Timing {
        let label = Label {
            name: FLOOR.to_owned(),
            family: self.family.clone(),
            variant: self.floor.tuning(),
        };
        summarize(
            label,
            members,
            self.size_in_bytes,
            Operation::Batch,
            &self.passes,
        )
    }
}

fn summarize(
    label: Label,
    members: Keys,
    size_in_bytes: usize,
    operation: Operation,
    passes: &[Duration],
) -> Timing {
    let key_count = members.count();
    let keys_a_pass = if operation.is_build() {
        key_count
    } else {
        QUERIES_A_PASS
    };
    let ns_a_key = |pass: Duration| pass.as_nanos() as f64 / keys_a_pass as f64;
    let mut passes = passes.to_vec();
    passes.sort();
    Timing {
        keys: members.kind(),
        key_count,
        family: label.family,
        name: label.name,
        variant: label.variant,
        operation,
        passes: passes.len(),
        best_ns: ns_a_key(passes[0]),
        median_ns: ns_a_key(passes[passes.len() / 2]),
        bits_per_key: 8.0 * size_in_bytes as f64 / key_count as f64,
        fpr: None,
        peak_bytes_per_key: None,
    }
}
