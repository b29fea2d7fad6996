//! A line filter with a value for each key, and the same filter without them to compare with.

use tamis::unstable::with_simd_level;
use tamis::{AnyFilter, Builder, Filter, Key, LineFilter};
use tamis_bench_contest::loops::answer_each;
use tamis_bench_contest::{Built, Call, Contender, Keys, NO_VALUES, Result, VALUES};

use crate::{Filled, Ours};

pub fn with(level: &'static str) -> Box<dyn Contender> {
    let has_values = true;
    Box::new(Line { level, has_values })
}

pub fn without(level: &'static str) -> Box<dyn Contender> {
    let has_values = false;
    Box::new(Line { level, has_values })
}

struct Line {
    level: &'static str,
    has_values: bool,
}

impl Contender for Line {
    fn name(&self) -> &'static str {
        if self.has_values { VALUES } else { NO_VALUES }
    }

    fn family(&self) -> &'static str {
        VALUES
    }

    fn level(&self) -> &'static str {
        self.level
    }

    fn suits_rate(&self, fpr: f64) -> bool {
        fpr == 1.0 / 256.0
    }

    fn can_build(&self, call: Call) -> bool {
        call == Call::Batch
    }

    fn can_query(&self, call: Call) -> bool {
        matches!(call, Call::Single | Call::Batch)
    }

    fn can_get(&self, call: Call) -> bool {
        self.has_values && self.can_query(call)
    }

    fn build(&self, call: Call, keys: Keys, values: &[u8], fpr: f64) -> Result<Box<dyn Built>> {
        let builder = Builder::new().fpr(fpr).threads(1);
        let any = with_simd_level(self.level, || match keys {
            Keys::Integers(keys) if self.has_values => Ok(builder.build_with_values(keys, values)?),
            Keys::Strings(keys) if self.has_values => Ok(builder.build_with_values(keys, values)?),
            _ => <LineFilter as Ours>::build(call, keys, fpr),
        })?;
        Ok(Box::new(Filled(any, LineFilter::within)))
    }

    fn load(&self, bytes: &[u8]) -> Option<Box<dyn Built>> {
        let any = with_simd_level(self.level, || AnyFilter::read_from(bytes)).ok()?;
        Some(Box::new(Filled(any, LineFilter::within)))
    }
}

pub fn get(any: &AnyFilter, call: Call, keys: Keys, answers: &mut [Option<u32>]) {
    let filter = LineFilter::within(any).expect("only a line filter has values");
    match keys {
        Keys::Integers(keys) => get_of(filter, call, keys, answers),
        Keys::Strings(keys) => get_of(filter, call, keys, answers),
        Keys::Hashes(_) => unreachable!("values are asked for by key"),
    }
}

fn get_of<K: Key>(filter: &LineFilter, call: Call, keys: &[K], answers: &mut [Option<u32>]) {
    match call {
        Call::Single => answer_each(keys, answers, |key| filter.get(key)),
        _ => filter.get_many(keys, answers),
    }
}
