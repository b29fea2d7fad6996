//! The filters of tamis, called as a user's program would call them.
//!
//! `../released` compiles this file against the last release, so whatever is newer than that
//! goes behind `#[cfg(feature = "unreleased")]`.

mod quotient;
#[cfg(feature = "unreleased")]
mod values;

use std::marker::PhantomData;
use std::thread;

use tamis::unstable::{simd_levels, with_simd_level};
use tamis::{
    AnyFilter, AtomicBlockedBloomFilter, BinaryFuseFilter, BlockedBloomFilter, Builder, Filter,
    GrowingFilter, Insert, Key, Kind, LineFilter, PrefixFilter, ThresholdFilter,
};
use tamis_bench_contest::loops::{answer_each, answer_in_chain};
use tamis_bench_contest::{Built, Call, Contender, Keys, Result};

tamis_bench_contest::export!(contenders);

/// Each filter at each level that this CPU has, fastest first.
fn contenders() -> Vec<Box<dyn Contender>> {
    let at_level = |level| {
        [
            at::<BlockedBloomFilter>(level),
            at::<PrefixFilter>(level),
            at::<GrowingFilter>(level),
            at::<BinaryFuseFilter>(level),
            at::<ThresholdFilter>(level),
            at::<LineFilter>(level),
            quotient::sized(level),
            quotient::grown(level),
            quotient::window(level),
            #[cfg(feature = "unreleased")]
            values::with(level),
            #[cfg(feature = "unreleased")]
            values::without(level),
        ]
    };
    simd_levels().into_iter().rev().flat_map(at_level).collect()
}

trait Ours: Filter + 'static {
    const FAMILY: &str;
    const BUILDS: &[Call];
    const LOWEST_RATE: f64 = 1e-9;

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter>;
    fn within(any: &AnyFilter) -> Option<&Self>;
}

/// Writes [`Ours::within`].
macro_rules! variant {
    ($variant:ident) => {
        fn within(any: &AnyFilter) -> Option<&Self> {
            match any {
                AnyFilter::$variant(filter) => Some(filter),
                _ => None,
            }
        }
    };
}

impl Ours for BlockedBloomFilter {
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch, Call::TwoThreads];
    variant!(Bloom);

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
        let capacity = keys.count() as u64;
        if call != Call::TwoThreads {
            return insert(Self::new(capacity, fpr)?, call, keys);
        }
        let shared = AtomicBlockedBloomFilter::new(capacity, fpr)?;
        let insert = |keys| match keys {
            Keys::Integers(keys) => shared.insert_many(keys),
            Keys::Strings(keys) => shared.insert_many(keys),
            Keys::Hashes(hashes) => shared.insert_hash_many(hashes),
        };
        let (first, last) = keys.split_at(keys.count() / 2);
        thread::scope(|scope| {
            let other = scope.spawn(|| insert(first));
            insert(last)?;
            other.join().expect("an insert does not panic")
        })?;
        Ok(Self::try_from(&shared)?.into())
    }
}

impl Ours for PrefixFilter {
    const FAMILY: &str = "prefix";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];
    const LOWEST_RATE: f64 = 1.0 / 256.0;
    variant!(Prefix);

    fn build(call: Call, keys: Keys, _: f64) -> Result<AnyFilter> {
        insert(Self::new(keys.count() as u64)?, call, keys)
    }
}

impl Ours for GrowingFilter {
    const FAMILY: &str = "growing";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];
    variant!(Growing);

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
        insert(Self::new(fpr)?, call, keys)
    }
}

impl Ours for BinaryFuseFilter {
    const FAMILY: &str = "fuse";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];
    variant!(Fuse);

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
        build_static(Kind::Fuse, call, keys, fpr)
    }
}

impl Ours for ThresholdFilter {
    const FAMILY: &str = "threshold";
    const BUILDS: &[Call] = &[Call::Batch];
    variant!(Threshold);

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
        build_static(Kind::Threshold, call, keys, fpr)
    }
}

impl Ours for LineFilter {
    const FAMILY: &str = "line";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];
    variant!(Line);

    fn build(call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
        build_static(Kind::Line, call, keys, fpr)
    }
}

fn insert<F: Insert + Into<AnyFilter>>(mut filter: F, call: Call, keys: Keys) -> Result<AnyFilter> {
    fill(&mut filter, call, keys)?;
    Ok(filter.into())
}

fn fill<F: Insert>(filter: &mut F, call: Call, keys: Keys) -> Result<()> {
    match (call, keys) {
        (Call::Single, Keys::Integers(keys)) => insert_each(filter, keys, F::insert)?,
        (Call::Single, Keys::Strings(keys)) => insert_each(filter, keys, F::insert)?,
        (Call::Single, Keys::Hashes(hashes)) => {
            insert_each(filter, hashes, |filter, &hash| filter.insert_hash(hash))?;
        }
        (_, Keys::Integers(keys)) => filter.insert_many(keys)?,
        (_, Keys::Strings(keys)) => filter.insert_many(keys)?,
        (_, Keys::Hashes(hashes)) => filter.insert_hash_many(hashes)?,
    }
    Ok(())
}

#[inline(never)]
fn insert_each<F, K>(
    filter: &mut F,
    keys: &[K],
    insert: impl Fn(&mut F, &K) -> Result<bool, tamis::Error>,
) -> Result<()> {
    for key in keys {
        insert(filter, key)?;
    }
    Ok(())
}

fn build_static(kind: Kind, call: Call, keys: Keys, fpr: f64) -> Result<AnyFilter> {
    let threads = if call == Call::TwoThreads { 2 } else { 1 };
    let builder = Builder::new().kind(kind).fpr(fpr).threads(threads);
    Ok(match keys {
        Keys::Integers(keys) => builder.build(keys)?,
        Keys::Strings(keys) => builder.build(keys)?,
        Keys::Hashes(_) => return Err("fixed sets are built from keys".into()),
    })
}

/// The kind `F` at one SIMD level.
struct AtLevel<F>(&'static str, PhantomData<F>);

fn at<F: Ours>(level: &'static str) -> Box<dyn Contender> {
    Box::new(AtLevel::<F>(level, PhantomData))
}

impl<F: Ours> Contender for AtLevel<F> {
    fn name(&self) -> &'static str {
        F::FAMILY
    }

    fn family(&self) -> &'static str {
        F::FAMILY
    }

    fn level(&self) -> &'static str {
        self.0
    }

    fn suits_rate(&self, fpr: f64) -> bool {
        fpr >= F::LOWEST_RATE
    }

    fn can_build(&self, call: Call) -> bool {
        F::BUILDS.contains(&call)
    }

    fn can_query(&self, _: Call) -> bool {
        true
    }

    fn build(&self, call: Call, keys: Keys, _: &[u8], fpr: f64) -> Result<Box<dyn Built>> {
        let any = with_simd_level(self.0, || F::build(call, keys, fpr))?;
        Ok(Box::new(Filled(any, F::within)))
    }

    fn load(&self, bytes: &[u8]) -> Option<Box<dyn Built>> {
        let any = with_simd_level(self.0, || AnyFilter::read_from(bytes)).ok()?;
        Some(Box::new(Filled(any, F::within)))
    }
}

/// A filter, and the way to its concrete type.
struct Filled<F>(AnyFilter, fn(&AnyFilter) -> Option<&F>);

impl<F: Ours> Built for Filled<F> {
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]) {
        let any = &self.0;
        let filter = self.1(any).expect("a filter of the contender's kind");
        match (call, keys) {
            (Call::AnySingle, Keys::Integers(keys)) => ask(any, Call::Single, keys, answers),
            (Call::AnyBatch, Keys::Integers(keys)) => ask(any, Call::Batch, keys, answers),
            _ => query(filter, call, keys, answers),
        }
    }

    #[cfg(feature = "unreleased")]
    fn get(&self, call: Call, keys: Keys, answers: &mut [Option<u32>]) {
        values::get(&self.0, call, keys, answers);
    }

    fn hash(&self, key: u64) -> u64 {
        self.0.hasher().hash(&key)
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes() as usize
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(self.0.to_bytes())
    }
}

fn query(filter: &impl Filter, call: Call, keys: Keys, answers: &mut [bool]) {
    match (call, keys) {
        (_, Keys::Integers(keys)) => ask(filter, call, keys, answers),
        (_, Keys::Strings(keys)) => ask(filter, call, keys, answers),
        (Call::Single, Keys::Hashes(hashes)) => {
            answer_each(hashes, answers, |&hash| filter.contains_hash(hash));
        }
        (Call::Chain, Keys::Hashes(hashes)) => {
            answer_in_chain(hashes, answers, |hash| filter.contains_hash(hash));
        }
        (_, Keys::Hashes(hashes)) => filter.contains_hash_many(hashes, answers),
    }
}

fn ask<K: Key>(filter: &impl Filter, call: Call, keys: &[K], answers: &mut [bool]) {
    let batch_keys = match call {
        Call::Single => return answer_each(keys, answers, |key| filter.contains(key)),
        Call::Batch => keys.len(),
        Call::Batches(count) => count,
        _ => unreachable!("{call:?} is not for these keys"),
    };
    for (keys, answers) in keys.chunks(batch_keys).zip(answers.chunks_mut(batch_keys)) {
        filter.contains_many(keys, answers);
    }
}
