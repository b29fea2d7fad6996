//! One pass over the inputs. Batches are read in turn, split and hashed on any thread, and handed
//! on in order.

use std::ops::ControlFlow::{self, Continue};

use anyhow::{Result, anyhow};
use tamis::{KeyHasher, KeyType};

use super::batch::{Batch, Malformed};
use super::doubts::{Doubt, why_malformed};
use super::feed::{Event, Feed};
use super::report::{Finding, Raised, Report};
use super::source::Source;
use super::{Inputs, Keys, Piece, Purpose};
use crate::parallel::Steps;
use crate::text::Options;

/// One event of the feed, and all that is made of it. `T` is the command's part.
#[derive(Default)]
struct Job<T> {
    source_index: usize,
    event: Event,
    batch: Batch,
    hashes: Vec<u64>,
    findings: Vec<Finding>,
    /// Held back until the rows before it are handed on, so that results do not depend on where
    /// reads end.
    fault: Option<anyhow::Error>,
    prepared: T,
}

pub struct Pass<'a> {
    inputs: &'a Inputs,
    options: Options,
    hasher: KeyHasher,
    purpose: Purpose,
    raised: Raised,
}

impl<'a> Pass<'a> {
    pub fn new(inputs: &'a Inputs, hasher: KeyHasher, purpose: Purpose) -> Self {
        let options = Options {
            keeps_blank_strings: matches!(hasher.key_type(), None | Some(KeyType::Text)),
            ..inputs.options.clone()
        };
        Self {
            inputs,
            options,
            hasher,
            purpose,
            raised: Raised::default(),
        }
    }

    pub fn run<T: Default + Send>(
        &self,
        thread_count: usize,
        prepare: &(dyn Fn(Keys, &mut T) + Sync),
        visit: &mut dyn FnMut(Piece, &T) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (sources, progress) = (&self.inputs.sources, self.inputs.progress());
        let key_type = self.hasher.key_type().unwrap_or(KeyType::Text);
        let mut feed = Feed::new(sources, &self.options, key_type, progress.bar().clone());
        let mut report = Report::new(&self.options, self.hasher, self.purpose, &self.raised);
        let steps = Steps {
            begin: &mut |job: &mut Job<T>| {
                let next = feed.next(&mut job.batch);
                next.map(|next| (job.source_index, job.event) = next)
                    .is_some()
            },
            work: &|job| {
                if matches!(job.event, Event::Rows) {
                    let source = &sources[job.source_index];
                    job.fault = self.hash(source, &mut job.batch, &mut job.hashes).err();
                    job.findings = self.examine(source, &job.batch);
                    prepare(Keys::new(&job.batch, &job.hashes), &mut job.prepared);
                }
            },
            end: &mut |job| hand_on(job, &sources[job.source_index], &mut report, visit),
        };
        match steps.run(thread_count)? {
            Continue(()) => report.conclude(sources, self.inputs.min_keys),
            _ => Ok(()),
        }
    }

    /// After an error, `batch` and `hashes` have the rows before the bad one.
    fn hash(&self, source: &Source, batch: &mut Batch, hashes: &mut Vec<u64>) -> Result<()> {
        let split = batch.split();
        let hashed = batch.hash(self.hasher, self.options.skips_bad, hashes);
        if let (Err(Malformed { key_index, cause }), Batch::Spelled(block)) = (hashed, batch) {
            let row = block.row_of(key_index);
            let advice = why_malformed(block.key(key_index), row, &self.options.format);
            let error = anyhow!("{}: {cause}{advice}", source.place(row.number()));
            block.truncate_at(key_index);
            hashes.truncate(block.keys().len());
            return Err(error);
        }
        split.map_err(|error| anyhow::Error::new(error).context(source.to_string()))
    }

    /// The first row in `batch` for each doubt that has yet to be raised.
    fn examine(&self, source: &Source, batch: &Batch) -> Vec<Finding> {
        let Some(block) = batch.spelled() else {
            return Vec::new();
        };
        let doubts = Doubt::all_for(source, &self.options, self.hasher, self.purpose);
        (doubts.into_iter())
            .filter(|&doubt| !self.raised.contains(doubt))
            .filter_map(|doubt| Some(Finding::new(doubt, doubt.find_in(block)?)))
            .collect()
    }
}

fn hand_on<T>(
    job: &mut Job<T>,
    source: &Source,
    report: &mut Report,
    visit: &mut dyn FnMut(Piece, &T) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let flow = match std::mem::take(&mut job.event) {
        Event::Start(None) => Continue(()),
        Event::Start(Some(header)) => {
            report.note_header(source, &header);
            visit(Piece::Header(&header.text), &job.prepared)?
        }
        Event::Rows => {
            report.note_batch(source, &job.batch, job.hashes.len(), &job.findings);
            let keys = Keys::new(&job.batch, &job.hashes);
            visit(Piece::Keys(keys), &job.prepared)?
        }
        Event::End => {
            report.end_source(source);
            Continue(())
        }
        Event::Failure(error) => return Err(error),
    };
    match (flow, job.fault.take()) {
        (Continue(()), Some(error)) => Err(error),
        (flow, _) => Ok(flow),
    }
}
