//! One pass over the inputs. Batches are read in turn, split and hashed on any thread, and handed
//! on in order.

use std::ops::ControlFlow::{self, Continue};

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use tamis::{CheckedHasher, KeyTypes};

use super::batch::Batch;
use super::doubts::{self, Raised, why_malformed};
use super::feed::{Event, Feed};
use super::hashing::Hasher;
use super::keys::Keys;
use super::report::{Report, told};
use super::source::Source;
use super::values::fault_of;
use crate::console::warn;
use crate::parallel::Steps;
use crate::text::{Block, Format, Header, Options, Purpose, Rules, Settled, excerpt};

pub enum Piece<'a> {
    /// The header row of a table.
    Header(&'a Header),
    Keys(Keys<'a>),
}

/// One event of the feed, and all that is made of it. `T` is the command's part.
#[derive(Default)]
struct Job<T> {
    source_index: usize,
    event: Event,
    batch: Batch,
    hashes: Vec<u64>,
    /// What the keys have taught a hasher of the job's own.
    learned: Option<Hasher>,
    /// The bit of each doubt that the batch raises, and its warning.
    doubts: Vec<(u32, String)>,
    /// Held back until the rows before it are handed on, so that results do not depend on where
    /// reads end.
    fault: Option<anyhow::Error>,
    prepared: T,
}

type Visit<'a, T> = &'a mut dyn FnMut(Piece, &T) -> Result<ControlFlow<()>>;

pub struct Pass<'a, T> {
    pub options: &'a Options,
    /// The hasher that each batch starts with.
    pub start: CheckedHasher,
    pub key_types: KeyTypes,
    pub thread_count: usize,
    pub progress: &'a ProgressBar,
    pub prepare: &'a (dyn Fn(Keys, &mut T) + Sync),
    pub raised: Raised,
}

impl<T: Default + Send> Pass<'_, T> {
    /// Reads `sources`, and then the entries that their Adblock rules come to.
    pub fn run(
        &self,
        sources: &[Source],
        report: &mut Report,
        visit: Visit<T>,
    ) -> Result<ControlFlow<()>> {
        let mut lists = Vec::from_iter(sources.iter().map(|_| Rules::default()));
        let mut flow = self.read(sources, false, &mut lists, report, visit)?;
        let Settled {
            listed,
            mut allowed,
            unsayable,
        } = Rules::settle(lists);
        match self.options.purpose {
            Purpose::Remove => allowed.clear(),
            _ => report.refuse_wildcards(&unsayable)?,
        }
        let as_lines = Options {
            format: Format::Lines,
            ..Options::default()
        };
        let listed = (listed.into_iter().zip(sources)).map(|it| (it, false));
        let allowed = sources.last().map(|last| ((allowed, last), true));
        for ((entries, list), are_exceptions) in listed.chain(allowed) {
            if flow.is_continue() && !entries.is_empty() {
                let source = list.with_text(entries, &as_lines)?;
                let no_rules = &mut [Rules::default()];
                flow = self.read(&[source], are_exceptions, no_rules, report, visit)?;
            }
        }
        Ok(flow)
    }

    fn read(
        &self,
        sources: &[Source],
        are_exceptions: bool,
        lists: &mut [Rules],
        report: &mut Report,
        visit: Visit<T>,
    ) -> Result<ControlFlow<()>> {
        let mut feed = Feed::new(sources, self.options, self.key_types, self.progress);
        // All that the hashers of the batches have learned of the input.
        let mut hasher = self.hasher();
        let mut hand_on = |job: &mut Job<T>| {
            let source = &sources[job.source_index];
            let flow = match std::mem::take(&mut job.event) {
                Event::Start(None) => Continue(()),
                Event::Start(Some(header)) => {
                    report.note_header(source, &header);
                    visit(Piece::Header(&header), &job.prepared)?
                }
                Event::Rows => {
                    report.note_batch(source, &job.batch, job.hashes.len());
                    let doubts = job
                        .doubts
                        .iter()
                        .filter(|(bit, _)| self.raised.insert(*bit));
                    doubts.for_each(|(_, doubt)| warn(format_args!("{source}: {doubt}")));
                    let rules = &mut lists[job.source_index];
                    (job.batch.spelled().iter()).for_each(|block| rules.extend(block.rules()));
                    let learned = job.learned.take().expect("rows have been worked on");
                    let settled = learned.0.clone();
                    report.pass_on(hasher.merge(learned)?, source, &job.batch);
                    let keys = Keys {
                        batch: &job.batch,
                        source,
                        options: self.options,
                        hashes: &job.hashes,
                        hasher: &settled,
                        are_exceptions,
                    };
                    visit(Piece::Keys(keys), &job.prepared)?
                }
                Event::End => {
                    // Each input has a last key, which may have been cut short.
                    let next = Hasher(hasher.0.for_next_input());
                    let warnings = std::mem::replace(&mut hasher, next).finish();
                    report.pass_on(warnings, source, &Batch::default());
                    report.end_source(source)?;
                    Continue(())
                }
                Event::Failure(error) => return Err(error),
            };
            match (flow, job.fault.take()) {
                (Continue(()), Some(error)) => Err(error.context(source.to_string())),
                (flow, _) => Ok(flow),
            }
        };
        let steps = Steps {
            begin: &mut |job: &mut Job<T>| {
                let next = feed.next(&mut job.batch);
                next.map(|next| (job.source_index, job.event) = next)
                    .is_some()
            },
            work: &|job| {
                if matches!(job.event, Event::Rows) {
                    let source = &sources[job.source_index];
                    let outcome = (self.work_on(job, source)).with_context(|| source.to_string());
                    job.event = outcome.map_or_else(Event::Failure, |()| Event::Rows);
                }
            },
            end: &mut hand_on,
        };
        steps.run(self.thread_count)
    }

    fn hasher(&self) -> Hasher {
        Hasher(self.start.clone())
    }

    fn work_on(&self, job: &mut Job<T>, source: &Source) -> Result<()> {
        job.fault = job.batch.split().err().map(Into::into);
        if let Batch::Spelled(block) = &mut job.batch {
            job.fault = self.drop_bad_values(block).err().or(job.fault.take());
        }
        let mut hasher = self.hasher();
        if let Err(error) = hasher.hash(&job.batch, &mut job.hashes) {
            let Batch::Spelled(block) = &mut job.batch else {
                return Err(error.into());
            };
            job.fault = self.drop_malformed(block).err().or(job.fault.take());
            hasher = self.hasher();
            hasher.hash(&job.batch, &mut job.hashes)?;
        }
        job.doubts.clear();
        if let Some(block) = job.batch.spelled() {
            for (bit, row, explanation) in
                doubts::find(block, self.options, self.start.hasher(), &self.raised)
            {
                let key = Vec::from_iter(row.keys().take(block.part_count())).join(&b'\t');
                let (place, key) = (row.place(), told(self.options, excerpt(&key)));
                let warning =
                    format!("{place}: {key} {explanation} (others like it are not listed)");
                job.doubts.push((bit, warning));
            }
        }
        let keys = Keys {
            batch: &job.batch,
            source,
            options: self.options,
            hashes: &job.hashes,
            hasher: &hasher.0,
            are_exceptions: false,
        };
        (self.prepare)(keys, &mut job.prepared);
        job.learned = Some(hasher);
        Ok(())
    }

    fn drop_malformed(&self, block: &mut Block) -> Result<()> {
        let mut malformed = self.hasher().malformed(block)?;
        let Some((first, cause)) = malformed.next() else {
            return Ok(());
        };
        let others = malformed.map(|(index, _)| index);
        let indices = Vec::from_iter([first].into_iter().chain(others));
        let advice = why_malformed(block.key(first), block.row_of(first), self.options);
        let cause = told(self.options, cause.to_string());
        self.drop_rows(block, &indices, &cause, advice)
    }

    fn drop_bad_values(&self, block: &mut Block) -> Result<()> {
        let faults = (block.values().enumerate()).filter_map(|(index, value)| {
            Some((index * block.part_count(), fault_of(value, self.options)?))
        });
        let (indices, causes): (Vec<_>, Vec<_>) = faults.unzip();
        (causes.first()).map_or(Ok(()), |cause| {
            self.drop_rows(block, &indices, cause, " (--skip-bad leaves such rows out)")
        })
    }

    /// Skips the rows of the keys at `indices`, or else fails and drops all rows from the first on.
    fn drop_rows(
        &self,
        block: &mut Block,
        indices: &[usize],
        cause: &str,
        advice: &str,
    ) -> Result<()> {
        if self.options.skips_bad {
            block.skip_rows_of(indices, cause);
            return Ok(());
        }
        let error = anyhow!("{}: {cause}{advice}", block.row_of(indices[0]).place());
        block.truncate_at(indices[0]);
        Err(error)
    }
}
