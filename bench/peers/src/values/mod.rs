//! Libraries that store a value for each key, and do not store the keys.

mod constmap;
mod ptr_hash;
#[cfg(feature = "sux")]
mod sux;

use std::marker::PhantomData;

use tamis_bench_contest::{Built, Call, Contender, Keys, Result, VALUES};

use crate::entry::{hash_string, in_hashed_chunks};

pub fn contenders() -> Vec<Box<dyn Contender>> {
    vec![
        #[cfg(feature = "sux")]
        enter::<sux::Unsharded>(),
        #[cfg(feature = "sux")]
        enter::<sux::Sharded>(),
        enter::<ptr_hash::WithArray<true>>(),
        enter::<ptr_hash::WithArray<false>>(),
        enter::<::constmap::ConstMap>(),
        enter::<::constmap::PairedVerifiedConstMap>(),
    ]
}

/// Another library's map from keys to values. It is only given the keys and calls that it lists.
trait Map: Sized + Sync + 'static {
    const NAME: &str;
    const GETS: &[Call] = &[Call::Single, Call::Batch];
    const TAKES_INTEGERS: bool = true;
    const TELLS_ABSENT_KEYS: bool = false;

    fn build(keys: Keys, values: &[u8]) -> Result<Self>;
    fn get(&self, call: Call, keys: Keys, answers: &mut [Option<u32>]);
    fn size_in_bytes(&self) -> usize;
}

/// For a map of integers, a string stands as its hash.
fn build_from_integers<M>(keys: Keys, build: impl FnOnce(&[u64]) -> M) -> M {
    match keys {
        Keys::Integers(keys) | Keys::Hashes(keys) => build(keys),
        Keys::Strings(keys) => build(&Vec::from_iter(keys.iter().map(hash_string))),
    }
}

fn get_by_integers(
    keys: Keys,
    answers: &mut [Option<u32>],
    get: impl Fn(&[u64], &mut [Option<u32>]),
) {
    match keys {
        Keys::Integers(keys) | Keys::Hashes(keys) => get(keys, answers),
        Keys::Strings(keys) => in_hashed_chunks(keys, answers, get),
    }
}

fn enter<M: Map>() -> Box<dyn Contender> {
    Box::new(Entry::<M>(PhantomData))
}

struct Entry<M>(PhantomData<M>);

impl<M: Map> Contender for Entry<M> {
    fn name(&self) -> &'static str {
        M::NAME
    }

    fn family(&self) -> &'static str {
        VALUES
    }

    fn suits_rate(&self, fpr: f64) -> bool {
        fpr == 1.0 / 256.0
    }

    fn takes_integers(&self) -> bool {
        M::TAKES_INTEGERS
    }

    fn tells_absent_keys(&self) -> bool {
        M::TELLS_ABSENT_KEYS
    }

    fn can_build(&self, call: Call) -> bool {
        call == Call::Batch
    }

    fn can_query(&self, _: Call) -> bool {
        false
    }

    fn can_get(&self, call: Call) -> bool {
        M::GETS.contains(&call)
    }

    fn build(&self, _: Call, keys: Keys, values: &[u8], _: f64) -> Result<Box<dyn Built>> {
        Ok(Box::new(Filled(M::build(keys, values)?)))
    }

    fn load(&self, _: &[u8]) -> Option<Box<dyn Built>> {
        None
    }
}

struct Filled<M>(M);

impl<M: Map> Built for Filled<M> {
    fn query(&self, _: Call, _: Keys, _: &mut [bool]) {
        unreachable!("{} lists no query", M::NAME)
    }

    fn get(&self, call: Call, keys: Keys, answers: &mut [Option<u32>]) {
        self.0.get(call, keys, answers);
    }

    fn hash(&self, _: u64) -> u64 {
        unreachable!("{} is given no hashes", M::NAME)
    }

    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        None
    }
}
