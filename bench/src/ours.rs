//! The filters of tamis, through their concrete types, as a user's program would call them.

use std::thread;

use anyhow::Result;
use tamis::unstable::with_simd_level;
use tamis::{
    AnyFilter, AtomicBlockedBloomFilter, BinaryFuseFilter, BlockedBloomFilter, Builder, Error,
    Filter, GrowingFilter, Insert, Key, Kind, LineFilter, PrefixFilter, ThresholdFilter,
};

use crate::FPR;
use crate::abi::Call;
use crate::contender::{Built, Contender, Label, OUR_PREFIX};
use crate::keys::Keys;

/// The levels that this CPU has, fastest first.
pub fn simd_levels() -> Vec<&'static str> {
    tamis::unstable::simd_levels().into_iter().rev().collect()
}

/// Each filter at each level.
pub fn contenders(levels: &[&'static str]) -> Vec<Box<dyn Contender>> {
    let at_level = |&level| {
        [
            AtLevel::<BlockedBloomFilter>::boxed(level),
            AtLevel::<PrefixFilter>::boxed(level),
            AtLevel::<GrowingFilter>::boxed(level),
            AtLevel::<BinaryFuseFilter>::boxed(level),
            AtLevel::<ThresholdFilter>::boxed(level),
            AtLevel::<LineFilter>::boxed(level),
        ]
    };
    levels.iter().flat_map(at_level).collect()
}

trait Ours: Filter + TryFrom<AnyFilter, Error = Error> + Sync + 'static {
    const FAMILY: &str;
    const BUILDS: &[Call];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error>;
}

impl Ours for BlockedBloomFilter {
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch, Call::TwoThreads];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        let capacity = keys.len() as u64;
        if call != Call::TwoThreads {
            return insert(Self::new(capacity, FPR)?, call, keys);
        }
        let shared = AtomicBlockedBloomFilter::new(capacity, FPR)?;
        let (first, last) = keys.split_at(keys.len() / 2);
        thread::scope(|scope| {
            let other = scope.spawn(|| shared.insert_many(first));
            shared.insert_many(last)?;
            other.join().expect("an insert does not panic")
        })?;
        Self::try_from(&shared)
    }
}

impl Ours for PrefixFilter {
    const FAMILY: &str = "prefix";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        insert(Self::new(keys.len() as u64)?, call, keys)
    }
}

impl Ours for GrowingFilter {
    const FAMILY: &str = "growing";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        insert(Self::new(FPR)?, call, keys)
    }
}

impl Ours for BinaryFuseFilter {
    const FAMILY: &str = "fuse";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        build_static(Kind::Fuse, call, keys)
    }
}

impl Ours for ThresholdFilter {
    const FAMILY: &str = "threshold";
    const BUILDS: &[Call] = &[Call::Batch];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        build_static(Kind::Threshold, call, keys)
    }
}

impl Ours for LineFilter {
    const FAMILY: &str = "line";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];

    fn build<K: Key + Sync>(call: Call, keys: &[K]) -> Result<Self, Error> {
        build_static(Kind::Line, call, keys)
    }
}

fn insert<F: Insert, K: Key>(mut filter: F, call: Call, keys: &[K]) -> Result<F, Error> {
    if call == Call::Single {
        for key in keys {
            filter.insert(key)?;
        }
    } else {
        filter.insert_many(keys)?;
    }
    Ok(filter)
}

fn build_static<F: Ours, K: Key + Sync>(kind: Kind, call: Call, keys: &[K]) -> Result<F, Error> {
    let threads = if call == Call::TwoThreads { 2 } else { 1 };
    Builder::new()
        .kind(kind)
        .fpr(FPR)
        .threads(threads)
        .build(keys)?
        .try_into()
}

struct AtLevel<F> {
    level: &'static str,
    filter: std::marker::PhantomData<F>,
}

impl<F: Ours> AtLevel<F> {
    fn boxed(level: &'static str) -> Box<dyn Contender> {
        Box::new(Self {
            level,
            filter: std::marker::PhantomData,
        })
    }
}

impl<F: Ours> Contender for AtLevel<F> {
    fn label(&self) -> Label {
        Label {
            name: format!("{OUR_PREFIX}{}", F::FAMILY),
            family: F::FAMILY.to_owned(),
            variant: self.level.to_owned(),
        }
    }

    fn can_build(&self, call: Call) -> bool {
        F::BUILDS.contains(&call)
    }

    fn can_query(&self, _: Call) -> bool {
        true
    }

    fn build(&self, call: Call, keys: Keys) -> Result<Box<dyn Built>> {
        let filter = with_simd_level(self.level, || match keys {
            Keys::Integers(keys) => F::build(call, keys),
            Keys::Words(keys) => F::build(call, keys),
        })?;
        Ok(Box::new(filter))
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Built>> {
        let filter = with_simd_level(self.level, || AnyFilter::read_from(bytes))?;
        Ok(Box::new(F::try_from(filter)?))
    }
}

impl<F: Ours> Built for F {
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]) {
        match (call, keys) {
            (Call::Single, Keys::Integers(keys)) => answer_each(self, keys, answers),
            (Call::Single, Keys::Words(keys)) => answer_each(self, keys, answers),
            (_, Keys::Integers(keys)) => self.contains_many(keys, answers),
            (_, Keys::Words(keys)) => self.contains_many(keys, answers),
        }
    }

    fn size_in_bytes(&self) -> usize {
        Filter::size_in_bytes(self) as usize
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(Filter::to_bytes(self))
    }
}

/// A function of its own, so that a profile shows the loop apart from the batch calls.
#[inline(never)]
fn answer_each<K: Key>(filter: &impl Filter, keys: &[K], answers: &mut [bool]) {
    for (key, answer) in keys.iter().zip(answers) {
        *answer = filter.contains(key);
    }
}
