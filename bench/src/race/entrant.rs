//! One contender in one race: its passes, and the checks on its answers.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{QUERIES_A_PASS, summarize};
use crate::abi::Call;
use crate::contender::{Built, Contender};
use crate::keys::{Keys, Workload};
use crate::results::{Operation, Timing};
use crate::{MAX_MEASURED_FPR, memory::Gauge};

/// Members that are asked back after each build.
const MEMBERS_CHECKED: usize = 100_000;

pub struct Entrant<'a> {
    pub contender: &'a dyn Contender,
    pub filter: Option<Box<dyn Built>>,
    passes: BTreeMap<Operation, Vec<Duration>>,
    peak_bytes: BTreeMap<Operation, usize>,
    absent_queries: usize,
    false_positives: usize,
}

impl<'a> Entrant<'a> {
    pub fn new(contender: &'a dyn Contender) -> Self {
        Self {
            contender,
            filter: None,
            passes: BTreeMap::new(),
            peak_bytes: BTreeMap::new(),
            absent_queries: 0,
            false_positives: 0,
        }
    }

    pub fn title(&self) -> String {
        let label = self.contender.label();
        format!("{} {}", label.name, label.variant)
    }

    pub fn filter(&self) -> &dyn Built {
        self.filter
            .as_deref()
            .expect("filters are built before they are asked")
    }

    pub fn time_build(&mut self, operation: Operation, workload: &mut dyn Workload) -> Result<()> {
        self.filter = None;
        let is_ours = self.contender.label().is_ours();
        // Only once, as starting a gauge also makes the build fault its pages in afresh.
        let passes = self.passes.entry(operation).or_default();
        let gauge = passes.is_empty().then(Gauge::start).flatten();
        let start = Instant::now();
        let filter = self.contender.build(operation.call(), workload.members());
        let elapsed = start.elapsed();
        if let Some(bytes) = gauge.and_then(|gauge| gauge.peak_bytes(is_ours)) {
            self.peak_bytes.insert(operation, bytes);
        }
        passes.push(elapsed);
        self.filter = Some(filter?);

        let sample = workload.queries(true, MEMBERS_CHECKED.min(workload.members().count()));
        self.ask_and_check(self.bulk_call(), sample, true)?;
        Ok(())
    }

    /// One pass of each operation, after an untimed one that gives the filter the caches.
    pub fn time_queries(
        &mut self,
        operations: &[Operation],
        workload: &mut dyn Workload,
    ) -> Result<()> {
        let keys = workload.queries(false, QUERIES_A_PASS);
        let (answers, _) = self.ask_and_check(self.bulk_call(), keys, false)?;
        if self.contender.can_query(Call::Single) && self.bulk_call() == Call::Batch {
            let (sample, _) = keys.split_at(QUERIES_A_PASS / 10);
            let (singly, _) = self.ask(Call::Single, sample, false);
            ensure!(
                answers.starts_with(&singly),
                "single and batch answers differ"
            );
        }

        for &operation in operations {
            let (call, present) = (operation.call(), operation.asks_for_members());
            if call == Call::TwoThreads || self.contender.can_query(call) {
                let keys = workload.queries(present, QUERIES_A_PASS);
                let (_, elapsed) = self.ask_and_check(call, keys, present)?;
                self.passes.entry(operation).or_default().push(elapsed);
            }
        }
        Ok(())
    }

    pub fn timings(&self, members: Keys) -> Result<Vec<Timing>> {
        let fpr = self.false_positives as f64 / self.absent_queries as f64;
        // A tiny filter's rate depends on the luck of its keys.
        let luck = 1.0 + 10.0 / (members.count() as f64).sqrt();
        ensure!(
            fpr <= MAX_MEASURED_FPR * luck,
            "{:.2}% of absent keys were found",
            100.0 * fpr
        );

        let label = self.contender.label();
        let size_in_bytes = self.filter().size_in_bytes();
        let timings = self.passes.iter().map(|(&operation, passes)| {
            let peak_bytes = self.peak_bytes.get(&operation);
            Timing {
                fpr: Some(fpr),
                peak_bytes_per_key: peak_bytes.map(|&bytes| bytes as f64 / members.count() as f64),
                ..summarize(label.clone(), members, size_in_bytes, operation, passes)
            }
        });
        Ok(timings.collect())
    }

    fn bulk_call(&self) -> Call {
        if self.contender.can_query(Call::Batch) {
            Call::Batch
        } else {
            Call::Single
        }
    }

    fn ask_and_check(
        &mut self,
        call: Call,
        keys: Keys,
        present: bool,
    ) -> Result<(Vec<bool>, Duration)> {
        let (answers, elapsed) = self.ask(call, keys, present);
        let wrong = answers.iter().filter(|&&answer| answer != present).count();
        if present {
            ensure!(
                wrong == 0,
                "{wrong} of {} members were not found",
                answers.len()
            );
        } else {
            self.absent_queries += answers.len();
            self.false_positives += wrong;
        }
        Ok((answers, elapsed))
    }

    fn ask(&self, call: Call, keys: Keys, present: bool) -> (Vec<bool>, Duration) {
        // Answers start out wrong, so that any left unwritten are noticed. They are written here,
        // not left to lazily zeroed pages, so that no page faults while the clock runs.
        let mut answers = std::hint::black_box(vec![true; keys.count()]);
        answers.fill(!present);
        let (filter, bulk_call) = (self.filter(), self.bulk_call());

        let start = Instant::now();
        if call == Call::TwoThreads {
            let (first_keys, last_keys) = keys.split_at(keys.count() / 2);
            let (first, last) = answers.split_at_mut(first_keys.count());
            thread::scope(|scope| {
                scope.spawn(|| filter.query(bulk_call, first_keys, first));
                filter.query(bulk_call, last_keys, last);
            });
        } else {
            filter.query(call, keys, &mut answers);
        }
        (answers, start.elapsed())
    }
}
