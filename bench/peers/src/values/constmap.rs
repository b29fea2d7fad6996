//! The plain map of `constmap`, and of its two verified maps the faster one for present keys.
//! They take only strings, which they hash themselves, and every value has 64 bits.

use constmap::{ConstMap, NOT_FOUND, PairedVerifiedConstMap};
use tamis_bench_contest::loops::answer_each;
use tamis_bench_contest::{Call, Keys, Result};

use super::Map;

/// Keys in a batch: few enough for their values to stay in the L1 cache.
const CHUNK_KEYS: usize = 1024;

fn strings<'a>(keys: Keys<'a>) -> &'a [&'a str] {
    match keys {
        Keys::Strings(keys) => keys,
        _ => unreachable!("constmap takes only strings"),
    }
}

macro_rules! constmap_peer {
    ($map:ty, $name:literal, verifies: $verifies:literal) => {
        impl Map for $map {
            const NAME: &str = $name;
            const TAKES_INTEGERS: bool = false;
            const TELLS_ABSENT_KEYS: bool = $verifies;

            fn build(keys: Keys, values: &[u8]) -> Result<Self> {
                let values = Vec::from_iter(values.iter().copied().map(u64::from));
                Ok(Self::new(strings(keys), &values)?)
            }

            fn get(&self, call: Call, keys: Keys, answers: &mut [Option<u32>]) {
                let keys = strings(keys);
                let answer_of = |value| (!$verifies || value != NOT_FOUND).then_some(value as u32);
                if call == Call::Single {
                    return answer_each(keys, answers, |key| answer_of(self.map(key)));
                }
                let mut values = [0; CHUNK_KEYS];
                for (keys, answers) in keys.chunks(CHUNK_KEYS).zip(answers.chunks_mut(CHUNK_KEYS)) {
                    self.map_many_into(&mut values, keys);
                    answer_each(&values, answers, |&value| answer_of(value));
                }
            }

            fn size_in_bytes(&self) -> usize {
                let written = self.write_to(&mut std::io::sink());
                written.expect("a sink takes everything") as usize
            }
        }
    };
}
constmap_peer!(ConstMap, "constmap", verifies: false);
constmap_peer!(PairedVerifiedConstMap, "constmap verified", verifies: true);
