//! What the harness asks of a filter.
//!
//! Contenders live in shared libraries, so that one process can race two versions of tamis, and
//! the same code under two sets of compiler flags. Whole loops run on their side, so single calls
//! are inlined. Rust's own types cross the boundary, which holds only because one compiler builds
//! both sides from this very file; the harness sees to both.

mod heap;
pub mod loops;

pub use heap::CountingAllocator;

/// This file, by which the harness tells that a library was compiled against the same one.
pub const SOURCE: &str = concat!(include_str!("lib.rs"), "\0");

/// The family whose members store a value of 8 bits for each key.
pub const VALUES: &str = "values";

/// Our filter in that family that stores none, which shows what they cost.
pub const NO_VALUES: &str = "no-values";

pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// How a filter is built or asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// One call for each key, inlined into a loop.
    Single,
    /// As `Single`, but each lookup waits for the last. Only for hashes.
    Chain,
    /// One call for all keys.
    Batch,
    /// One call for so many keys at a time.
    Batches(usize),
    /// One call for all keys, with two threads at work.
    TwoThreads,
    /// As `Single`, through `AnyFilter`.
    AnySingle,
    /// As `Batch`, through `AnyFilter`.
    AnyBatch,
}

#[derive(Clone, Copy)]
pub enum Keys<'a> {
    Integers(&'a [u64]),
    Strings(&'a [&'a str]),
    /// Random numbers, which a filter that can takes as they are.
    Hashes(&'a [u64]),
}

impl Keys<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Integers(keys) | Self::Hashes(keys) => keys.len(),
            Self::Strings(keys) => keys.len(),
        }
    }

    pub fn split_at(self, middle: usize) -> (Self, Self) {
        let part = |range: std::ops::Range<usize>| match self {
            Self::Integers(keys) => Self::Integers(&keys[range]),
            Self::Strings(keys) => Self::Strings(&keys[range]),
            Self::Hashes(keys) => Self::Hashes(&keys[range]),
        };
        (part(0..middle), part(middle..self.count()))
    }
}

/// A way to make filters. It is only given the calls and rates that it says it takes.
pub trait Contender {
    /// The library, or for tamis the filter.
    fn name(&self) -> &'static str;
    /// Which of our filters it is, or is shown beside.
    fn family(&self) -> &'static str;

    /// The SIMD level, where the library has a choice.
    fn level(&self) -> &'static str {
        ""
    }

    fn suits_rate(&self, fpr: f64) -> bool;
    fn can_build(&self, call: Call) -> bool;
    fn can_query(&self, call: Call) -> bool;

    fn can_remove(&self, _: Call) -> bool {
        false
    }

    fn can_get(&self, _: Call) -> bool {
        false
    }

    fn takes_integers(&self) -> bool {
        true
    }

    /// If not, every absent key gets some value.
    fn tells_absent_keys(&self) -> bool {
        true
    }

    /// Allocates a filter, hashes the keys and puts them in. There are values if it can get them.
    fn build(&self, call: Call, keys: Keys, values: &[u8], fpr: f64) -> Result<Box<dyn Built>>;

    /// Copies in what [`Built::to_bytes`] gave, perhaps at another level or under other flags.
    fn load(&self, bytes: &[u8]) -> Option<Box<dyn Built>>;
}

/// A filled filter.
pub trait Built: Sync {
    /// Hashes and looks up each key, on one thread.
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]);
    /// What stands for an integer key among [`Keys::Hashes`].
    fn hash(&self, key: u64) -> u64;
    fn size_in_bytes(&self) -> usize;
    fn to_bytes(&self) -> Option<Vec<u8>>;

    /// Hashes each key and looks up its value.
    fn get(&self, _: Call, _keys: Keys, _answers: &mut [Option<u32>]) {
        unreachable!("this filter lists no values")
    }

    /// Hashes and removes each integer key, and tells whether it was there.
    fn remove(&mut self, _: Call, _keys: &[u64], _was_there: &mut [bool]) {
        unreachable!("this filter lists no removal")
    }

    /// Puts back keys that were removed.
    fn refill(&mut self, _: Call, _keys: &[u64]) {
        unreachable!("this filter lists no removal")
    }
}

/// What a shared library offers.
pub struct Team {
    pub contenders: fn() -> Vec<Box<dyn Contender>>,
    pub heap: &'static CountingAllocator,
}

/// Makes this crate a library that the harness can load, given the function that lists its contenders.
#[macro_export]
macro_rules! export {
    ($contenders:path) => {
        #[global_allocator]
        static HEAP: $crate::CountingAllocator = $crate::CountingAllocator::new();

        #[unsafe(no_mangle)]
        extern "C" fn tamis_bench_source() -> *const u8 {
            $crate::SOURCE.as_ptr()
        }

        #[unsafe(no_mangle)]
        extern "C" fn tamis_bench_team() -> &'static $crate::Team {
            static TEAM: $crate::Team = $crate::Team {
                contenders: $contenders,
                heap: &HEAP,
            };
            &TEAM
        }
    };
}
