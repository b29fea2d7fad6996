//! One contender in one race: its passes, and the checks on its answers.

use std::collections::BTreeMap;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use tamis_bench_contest::{Built, Call, Keys};

use super::answers::{UNWRITTEN, ask, expect_all_found, expect_own_values, get};
use super::{LONG_PASS, Race};
use crate::MAX_RATE_EXCESS;
use crate::keys::{Column, Supply, values_of};
use crate::memory::Gauge;
use crate::operation::Operation;
use crate::options::name_of;
use crate::results::Timing;
use crate::roster::Member;

/// Keys that each check asks for.
const SAMPLE_KEYS: usize = 20_000;

pub struct Entrant<'a> {
    race: &'a Race<'a>,
    pub member: &'a Member,
    pub operations: Vec<Operation>,
    filter: Option<Box<dyn Built>>,
    pub size_in_bytes: usize,
    /// Costs a key.
    passes: BTreeMap<Operation, Vec<f64>>,
    peak_bytes: BTreeMap<Operation, usize>,
    absent_queries: usize,
    false_positives: usize,
}

impl<'a> Entrant<'a> {
    pub fn new(race: &'a Race, member: &'a Member) -> Self {
        Self {
            race,
            member,
            operations: race.operations_of(member),
            filter: None,
            size_in_bytes: 0,
            passes: BTreeMap::new(),
            peak_bytes: BTreeMap::new(),
            absent_queries: 0,
            false_positives: 0,
        }
    }

    pub fn title(&self) -> String {
        let label = &self.member.label;
        let flags = name_of(&label.flags);
        let mut parts = vec![label.name.as_str(), &label.level, &flags];
        parts.retain(|part| !part.is_empty());
        parts.join("-")
    }

    fn profile_name(&self, operation: Operation) -> String {
        let (title, race) = (self.title(), self.race.file_name());
        format!("{title}-{}-{race}", name_of(&operation))
    }

    fn builds_or_queries(&self, builds: bool) -> Vec<Operation> {
        let operations = self.operations.iter().copied();
        operations.filter(|o| o.is_build() == builds).collect()
    }

    pub fn times_builds(&self) -> bool {
        !self.builds_or_queries(true).is_empty()
    }

    pub fn lacks_a_filter(&self) -> bool {
        self.filter.is_none() && !self.builds_or_queries(false).is_empty()
    }

    /// One pass of each build.
    pub fn time_builds(&mut self, members: Keys, supply: &mut Supply) -> Result<()> {
        for operation in self.builds_or_queries(true) {
            let keys = as_given_to(operation, members);
            let values = self.values_of(keys);
            let is_first = self.passes.is_empty();
            // Only once, as starting a gauge also makes the build fault its pages in afresh.
            let is_gauged = !self.passes.contains_key(&operation);
            let gauge = is_gauged.then(|| Gauge::start(self.member.heap)).flatten();
            let mut outcome = None;
            let cost = self.race.meter.measure(&self.profile_name(operation), || {
                outcome = Some(self.build(operation.call(), keys, &values));
            })?;
            let filter = outcome.expect("the pass ran")?;
            self.size_in_bytes = filter.size_in_bytes();
            let peak_bytes = gauge.and_then(|gauge| gauge.peak_bytes(self.size_in_bytes));
            self.peak_bytes.extend(peak_bytes.map(|b| (operation, b)));
            let passes = self.passes.entry(operation).or_default();
            passes.push(cost / keys.count() as f64);

            self.check_members(&*filter, operation, supply)?;
            if operation != Operation::HashInsert {
                if is_first && self.member.is_at_main_level {
                    self.race.shelve(self.member, &*filter)?;
                }
                self.filter = Some(filter);
            }
        }
        Ok(())
    }

    /// Whether the shelf had a filter of the members.
    pub fn take_from_shelf(&mut self, supply: &mut Supply) -> Result<bool> {
        let filter = self.race.take_from_shelf(self.member)?;
        self.filter = filter.filter(|f| self.check_members(&**f, Operation::Build, supply).is_ok());
        self.size_in_bytes = self.filter.as_ref().map_or(0, |f| f.size_in_bytes());
        Ok(self.filter.is_some())
    }

    pub fn build_untimed(&mut self, members: Keys, supply: &mut Supply) -> Result<()> {
        let has_batch = self.member.contender.can_build(Call::Batch);
        let call = if has_batch { Call::Batch } else { Call::Single };
        let filter = self.build(call, members, &self.values_of(members))?;
        self.check_members(&*filter, Operation::Build, supply)?;
        self.race.shelve(self.member, &*filter)?;
        self.size_in_bytes = filter.size_in_bytes();
        self.filter = Some(filter);
        Ok(())
    }

    fn has_values(&self) -> bool {
        self.member.contender.can_get(Call::Single)
    }

    /// Empty for a contender that stores none.
    fn values_of(&self, keys: Keys) -> Vec<u8> {
        let values = self.has_values().then(|| values_of(keys));
        values.unwrap_or_default()
    }

    fn build(&self, call: Call, keys: Keys, values: &[u8]) -> Result<Box<dyn Built>> {
        let fpr = self.race.workload.fpr();
        let built = self.member.contender.build(call, keys, values, fpr);
        built.map_err(|error| anyhow!("{error}"))
    }

    fn check_members(&self, filter: &dyn Built, by: Operation, supply: &mut Supply) -> Result<()> {
        let sample = supply.draw(true, SAMPLE_KEYS);
        if self.has_values() {
            return sample
                .with_keys(|keys| expect_own_values(keys, &get(filter, Call::Single, keys)));
        }
        let answers = sample.with_keys(|keys| ask(filter, self.bulk_call(), as_given_to(by, keys)));
        expect_all_found(&answers)
    }

    /// One pass of each query.
    pub fn time_queries(&mut self, pass: usize, supply: &mut Supply) -> Result<()> {
        let mut operations = self.builds_or_queries(false);
        for operation in Vec::from_iter(operations.extract_if(.., |o| o.is_change())) {
            self.warm_caches(supply);
            self.time_change(operation, supply)?;
        }
        let gets = Vec::from_iter(operations.extract_if(.., |o| o.is_get()));
        self.time_gets(&gets, supply)?;
        let Some(filter) = self.filter.as_deref().filter(|_| !operations.is_empty()) else {
            return Ok(());
        };
        if pass == 0 {
            self.check_that_calls_agree(filter, &operations, supply)?;
        }
        let count = self.race.queries_a_pass();
        self.warm_caches(supply);
        for operation in operations {
            let present = operation.asks_for_members();
            let count = match operation {
                // Starting a thread would spoil a short pass, so it gets fewer and longer ones.
                Operation::QueryTwoThreads if pass.is_multiple_of(LONG_PASS / count) => LONG_PASS,
                Operation::QueryTwoThreads => continue,
                Operation::Chain => count / 4,
                _ if self.member.label.family == "growing" => count / 4,
                _ => count,
            };
            // Answers start out wrong, so that any left unwritten are noticed. They are written
            // here, not left to lazily zeroed pages, so that no page faults while the clock runs.
            let mut answers = std::hint::black_box(vec![true; count]);
            answers.fill(!present);
            let cost = supply.draw(present, count).with_keys(|keys| {
                let keys = as_given_to(operation, keys);
                self.race.meter.measure(&self.profile_name(operation), || {
                    self.query(filter, operation.call(), keys, &mut answers);
                })
            })?;
            let passes = self.passes.entry(operation).or_default();
            passes.push(cost / count as f64);
            if present {
                expect_all_found(&answers)?;
            } else {
                self.absent_queries += count;
                self.false_positives += answers.iter().filter(|&&answer| answer).count();
            }
        }
        Ok(())
    }

    /// Members must get their own values, and absent keys the same answers from every call.
    fn time_gets(&mut self, operations: &[Operation], supply: &mut Supply) -> Result<()> {
        let Some(filter) = self.filter.as_deref().filter(|_| !operations.is_empty()) else {
            return Ok(());
        };
        let (race, count) = (self.race, self.race.queries_a_pass());
        // Only members bring the values back into the caches.
        self.check_members(filter, Operation::Build, supply)?;
        for &operation in operations {
            let (name, present) = (self.profile_name(operation), operation.asks_for_members());
            let mut answers = vec![UNWRITTEN; count];
            let cost = supply.draw(present, count).with_keys(|keys| {
                let cost = race
                    .meter
                    .measure(&name, || filter.get(operation.call(), keys, &mut answers));
                if present {
                    expect_own_values(keys, &answers)?;
                    return cost;
                }
                let mut agree = answers == get(filter, Call::Single, keys);
                if self.member.contender.can_query(Call::Single) {
                    let found = answers.iter().map(Option::is_some);
                    agree &= found.eq(ask(filter, Call::Single, keys));
                }
                ensure!(agree, "{} answers differ", name_of(&operation));
                cost
            })?;
            let passes = self.passes.entry(operation).or_default();
            passes.push(cost / count as f64);
            if !present {
                self.absent_queries += count;
                self.false_positives += answers.iter().flatten().count();
            }
        }
        Ok(())
    }

    /// Takes the caches back from whoever had the last turn.
    fn warm_caches(&self, supply: &mut Supply) {
        if let Some(filter) = self.filter.as_deref()
            && !self.race.meter.counts_instructions()
        {
            let column = supply.draw(false, self.race.queries_a_pass() / 2);
            column.with_keys(|keys| ask(filter, self.bulk_call(), keys));
        }
    }

    /// Removes a few members, so that the filter stays nearly full, and puts them back.
    fn time_change(&mut self, operation: Operation, supply: &mut Supply) -> Result<()> {
        let (name, race, call) = (self.profile_name(operation), self.race, operation.call());
        let count = race.queries_a_pass().min(race.key_count.div_ceil(200));
        let (Some(filter), Column::Integers(keys)) =
            (&mut self.filter, supply.draw_distinct(count))
        else {
            unreachable!("changes are made to a filter of integers");
        };
        // A loaded filter checks its payload before its first change.
        filter.remove(call, &keys[..1], &mut [false]);
        filter.refill(call, &keys[..1]);
        let mut was_there = std::hint::black_box(vec![true; count]);
        was_there.fill(false);
        let cost = if matches!(operation, Operation::Remove | Operation::RemoveSingle) {
            let cost = race
                .meter
                .measure(&name, || filter.remove(call, &keys, &mut was_there));
            filter.refill(call, &keys);
            cost?
        } else {
            filter.remove(call, &keys, &mut was_there);
            race.meter.measure(&name, || filter.refill(call, &keys))?
        };
        expect_all_found(&was_there)?;
        expect_all_found(&ask(&**filter, Call::Single, Keys::Integers(&keys)))?;
        self.passes
            .entry(operation)
            .or_default()
            .push(cost / count as f64);
        Ok(())
    }

    fn query(&self, filter: &dyn Built, call: Call, keys: Keys, answers: &mut [bool]) {
        if call != Call::TwoThreads {
            return filter.query(call, keys, answers);
        }
        let (first_keys, last_keys) = keys.split_at(keys.count() / 2);
        let (first, last) = answers.split_at_mut(first_keys.count());
        let call = self.bulk_call();
        thread::scope(|scope| {
            scope.spawn(|| filter.query(call, first_keys, first));
            filter.query(call, last_keys, last);
        });
    }

    /// Every timed call must find the members, and give the same answers for absent keys.
    fn check_that_calls_agree(
        &self,
        filter: &dyn Built,
        operations: &[Operation],
        supply: &mut Supply,
    ) -> Result<()> {
        for present in [true, false] {
            let column = supply.draw(present, SAMPLE_KEYS);
            let expected = column.with_keys(|keys| ask(filter, self.bulk_call(), keys));
            for &operation in operations {
                let mut answers = vec![!present; SAMPLE_KEYS];
                let call = operation.call();
                match &column {
                    Column::Integers(keys) if operation.is_like_for_like() => {
                        let hashes = Vec::from_iter(keys.iter().map(|&key| filter.hash(key)));
                        filter.query(call, Keys::Hashes(&hashes), &mut answers);
                    }
                    _ => column.with_keys(|keys| self.query(filter, call, keys, &mut answers)),
                }
                ensure!(
                    answers == expected,
                    "{} answers differ",
                    name_of(&operation)
                );
            }
        }
        Ok(())
    }

    pub fn timings(&self) -> Result<Vec<Timing>> {
        let key_count = self.race.key_count as f64;
        let (found, asked) = (self.false_positives as f64, self.absent_queries as f64);
        // A tiny filter's rate depends on the luck of its keys, and a low rate on that of the queries.
        let luck = 1.0 + 10.0 / key_count.sqrt();
        let most = MAX_RATE_EXCESS * self.race.workload.fpr() * luck * asked;
        let tells_absent_keys = self.member.contender.tells_absent_keys();
        ensure!(
            !tells_absent_keys || found <= most + 5.0 * most.sqrt() + 5.0,
            "{found} of {asked} absent keys were found"
        );

        let timings = self.passes.iter().map(|(&operation, passes)| {
            let label = self.member.label.clone();
            let peak_bytes = self.peak_bytes.get(&operation);
            Timing {
                tells_absent_keys,
                fpr: (asked > 0.0).then(|| found / asked),
                peak_bytes_per_key: peak_bytes.map(|&bytes| bytes as f64 / key_count),
                ..self
                    .race
                    .summarize(label, self.size_in_bytes, operation, passes)
            }
        });
        Ok(timings.collect())
    }

    fn bulk_call(&self) -> Call {
        if self.member.contender.can_query(Call::Batch) {
            Call::Batch
        } else {
            Call::Single
        }
    }
}

/// Our integer keys look random, so they serve as ready-made hashes too.
fn as_given_to(operation: Operation, keys: Keys) -> Keys {
    match keys {
        Keys::Integers(keys) if operation.is_like_for_like() => Keys::Hashes(keys),
        _ => keys,
    }
}
