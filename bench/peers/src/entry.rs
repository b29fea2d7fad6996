//! Makes a contender of each [`Peer`].

use std::marker::PhantomData;

use tamis_bench_contest::{Built, Call, Contender, Keys, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::Peer;

/// Strings hashed at a time for a query: enough to fill any peer's pipeline, few enough for L1.
const CHUNK_STRINGS: usize = 2048;

pub fn enter<P: Peer>() -> Box<dyn Contender> {
    Box::new(Entry::<P>(PhantomData))
}

struct Entry<P>(PhantomData<P>);

impl<P: Peer> Contender for Entry<P> {
    fn name(&self) -> &'static str {
        P::NAME
    }

    fn family(&self) -> &'static str {
        P::FAMILY
    }

    fn suits_rate(&self, fpr: f64) -> bool {
        P::RATE.is_none_or(|rate| rate == fpr)
    }

    fn can_build(&self, call: Call) -> bool {
        P::BUILDS.contains(&call)
    }

    fn can_query(&self, call: Call) -> bool {
        P::QUERIES.contains(&call)
    }

    fn can_remove(&self, call: Call) -> bool {
        P::REMOVES && call == Call::Single
    }

    fn build(&self, call: Call, keys: Keys, _: &[u8], fpr: f64) -> Result<Box<dyn Built>> {
        Ok(Box::new(Filled(match keys {
            Keys::Integers(keys) => P::build::<false>(call, keys, fpr),
            Keys::Hashes(hashes) => P::build::<true>(call, hashes, fpr),
            Keys::Strings(keys) => {
                let hashes: Vec<u64> = keys.iter().map(hash_string).collect();
                P::build::<true>(call, &hashes, fpr)
            }
        })))
    }

    fn load(&self, bytes: &[u8]) -> Option<Box<dyn Built>> {
        Some(Box::new(Filled(P::from_bytes(bytes)?)))
    }
}

/// The function that tamis uses, and one that a stored filter can rely on.
pub fn hash_string(key: &&str) -> u64 {
    xxh3_64(key.as_bytes())
}

/// Hashes some strings, asks for them, and goes on to the next.
#[inline]
pub fn in_hashed_chunks<A>(keys: &[&str], answers: &mut [A], ask: impl Fn(&[u64], &mut [A])) {
    let mut hashes = Vec::with_capacity(CHUNK_STRINGS);
    let chunks = keys.chunks(CHUNK_STRINGS);
    for (keys, answers) in chunks.zip(answers.chunks_mut(CHUNK_STRINGS)) {
        hashes.clear();
        hashes.extend(keys.iter().map(hash_string));
        ask(&hashes, answers);
    }
}

struct Filled<P>(P);

impl<P: Peer> Built for Filled<P> {
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]) {
        match keys {
            Keys::Integers(keys) => self.0.query::<false>(call, keys, answers),
            Keys::Hashes(hashes) => self.0.query::<true>(call, hashes, answers),
            Keys::Strings(keys) => in_hashed_chunks(keys, answers, |hashes, answers| {
                self.0.query::<true>(call, hashes, answers);
            }),
        }
    }

    fn hash(&self, key: u64) -> u64 {
        P::hash::<false>(key)
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        self.0.to_bytes()
    }

    fn remove(&mut self, _: Call, keys: &[u64], was_there: &mut [bool]) {
        for (&key, was_there) in keys.iter().zip(was_there) {
            *was_there = self.0.remove(P::hash::<false>(key));
        }
    }

    fn refill(&mut self, _: Call, keys: &[u64]) {
        P::insert_each::<false, _>(keys, |hash| self.0.insert(hash));
    }
}
