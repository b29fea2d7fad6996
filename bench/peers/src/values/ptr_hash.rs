//! A perfect hash function of `ptr_hash`, which gives each member its own place in an array of values.
//!
//! It has the crate's fastest parameters and hash, and leaves 1% of the places empty rather than
//! remap them. One part is the fastest to ask, and several are the fastest to build.

use prefetch_index::prefetch_index;
use ptr_hash::{PtrHash, PtrHashParams, bucket_fn::Linear, hash::FastIntHash};
use tamis_bench_contest::loops::answer_each;
use tamis_bench_contest::{Call, Keys, Result};

use super::{Map, build_from_integers, get_by_integers};

/// How many keys ahead a read is prefetched, as the crate advises.
const AHEAD: usize = 32;

/// An array of up to this size is in the cache, where prefetching it would only cost time.
const CACHED_BYTES: usize = 1 << 20;

type Function<const ONE_PART: bool> =
    PtrHash<u64, Linear, Vec<u32>, FastIntHash, Vec<u8>, ONE_PART, false>;

pub struct WithArray<const ONE_PART: bool> {
    function: Function<ONE_PART>,
    values: Vec<u8>,
}

impl<const ONE_PART: bool> Map for WithArray<ONE_PART> {
    const NAME: &str = if ONE_PART {
        "ptr_hash"
    } else {
        "ptr_hash in parts"
    };

    fn build(keys: Keys, given: &[u8]) -> Result<Self> {
        build_from_integers(keys, |keys| {
            let function = Function::try_new(keys, PtrHashParams::default_fast());
            let function = function.ok_or("ptr_hash found no function")?;
            let mut values = vec![0; function.max_index()];
            let places = function.index_stream::<AHEAD, _>(keys).enumerate();
            places.for_each(|(key, place)| values[place] = given[key]);
            Ok(Self { function, values })
        })
    }

    fn get(&self, call: Call, keys: Keys, answers: &mut [Option<u32>]) {
        get_by_integers(keys, answers, |keys, answers| match call {
            Call::Single => answer_each(keys, answers, |key| self.at(self.function.index(key))),
            _ => self.stream(keys, answers),
        });
    }

    fn size_in_bytes(&self) -> usize {
        let (pilot_bits, _) = self.function.bits_per_element();
        (pilot_bits * self.function.n() as f64 / 8.0) as usize + self.values.len()
    }
}

impl<const ONE_PART: bool> WithArray<ONE_PART> {
    #[inline]
    fn at(&self, place: usize) -> Option<u32> {
        Some(self.values[place].into())
    }

    /// The crate prefetches its own table, and this does the same for the array.
    fn stream(&self, keys: &[u64], answers: &mut [Option<u32>]) {
        let places = self.function.index_stream::<AHEAD, _>(keys).enumerate();
        if self.values.len() <= CACHED_BYTES {
            return places.for_each(|(key, place)| answers[key] = self.at(place));
        }
        let mut waiting = [0; AHEAD];
        places.for_each(|(key, place)| {
            prefetch_index(&self.values, place);
            let ready = std::mem::replace(&mut waiting[key % AHEAD], place);
            if key >= AHEAD {
                answers[key - AHEAD] = self.at(ready);
            }
        });
        for key in keys.len().saturating_sub(AHEAD)..keys.len() {
            answers[key] = self.at(waiting[key % AHEAD]);
        }
    }
}
