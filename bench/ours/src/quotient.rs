//! The quotient filter, with a capacity and without, and the window filter.

use tamis::unstable::with_simd_level;
use tamis::{AnyFilter, Error, Insert, QuotientFilter, Remove, Window, WindowFilter};
use tamis_bench_contest::{Built, Call, Contender, Keys, Result};

use crate::{fill, query};

/// It ends at its capacity.
pub fn sized(level: &'static str) -> Box<dyn Contender> {
    Box::new(Entry {
        family: "quotient",
        level,
        start: QuotientFilter::new,
    })
}

/// It is told no more than a growing filter is.
pub fn grown(level: &'static str) -> Box<dyn Contender> {
    Box::new(Entry {
        family: "quotient-grown",
        level,
        start: |_, fpr| QuotientFilter::new(QuotientFilter::DEFAULT_CAPACITY, fpr),
    })
}

/// Its window is as long as the keys, so it is swept seven times as they go in.
pub fn window(level: &'static str) -> Box<dyn Contender> {
    Box::new(Entry {
        family: "window",
        level,
        start: |key_count, fpr| WindowFilter::new(Window::Keys(key_count), fpr),
    })
}

trait Raced: Insert + Sync + Sized + 'static {
    /// Whether a large one is saved for later runs. The releases load windows in different ways.
    const IS_KEPT: bool;

    fn quotient(&mut self) -> Option<&mut QuotientFilter>;
}

impl Raced for QuotientFilter {
    const IS_KEPT: bool = true;

    fn quotient(&mut self) -> Option<&mut QuotientFilter> {
        Some(self)
    }
}

impl Raced for WindowFilter {
    const IS_KEPT: bool = false;

    fn quotient(&mut self) -> Option<&mut QuotientFilter> {
        None
    }
}

struct Entry<F> {
    family: &'static str,
    level: &'static str,
    /// The empty filter for a number of keys and a rate.
    start: fn(u64, f64) -> Result<F, Error>,
}

impl<F: Raced> Contender for Entry<F> {
    fn name(&self) -> &'static str {
        self.family()
    }

    fn family(&self) -> &'static str {
        self.family
    }

    fn level(&self) -> &'static str {
        self.level
    }

    fn suits_rate(&self, _: f64) -> bool {
        true
    }

    fn can_build(&self, call: Call) -> bool {
        matches!(call, Call::Single | Call::Batch)
    }

    fn can_query(&self, call: Call) -> bool {
        !matches!(call, Call::AnySingle | Call::AnyBatch)
    }

    fn can_remove(&self, _: Call) -> bool {
        self.family == "quotient"
    }

    fn build(&self, call: Call, keys: Keys, _: &[u8], fpr: f64) -> Result<Box<dyn Built>> {
        let mut filter = with_simd_level(self.level, || (self.start)(keys.count() as u64, fpr))?;
        fill(&mut filter, call, keys)?;
        Ok(Box::new(Filled(filter)))
    }

    fn load(&self, bytes: &[u8]) -> Option<Box<dyn Built>> {
        let filter = with_simd_level(self.level, || AnyFilter::read_from(bytes)).ok()?;
        Some(Box::new(Filled(QuotientFilter::try_from(filter).ok()?)))
    }
}

struct Filled<F>(F);

impl<F: Raced> Built for Filled<F> {
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]) {
        query(&self.0, call, keys, answers);
    }

    fn hash(&self, key: u64) -> u64 {
        self.0.hasher().hash(&key)
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes() as usize
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        F::IS_KEPT.then(|| self.0.to_bytes())
    }

    fn remove(&mut self, call: Call, keys: &[u64], was_there: &mut [bool]) {
        let filter = self.0.quotient().expect("a filter that lists removals");
        let outcome = match call {
            Call::Single => (keys.iter().zip(was_there))
                .try_for_each(|(key, was_there)| filter.remove(key).map(|told| *was_there = told)),
            _ => (filter.remove_many(keys)).map(|count| was_there.fill(count == keys.len() as u64)),
        };
        outcome.expect("the keys are of the filter's type");
    }

    fn refill(&mut self, call: Call, keys: &[u64]) {
        fill(&mut self.0, call, Keys::Integers(keys)).expect("the removals made room");
    }
}
