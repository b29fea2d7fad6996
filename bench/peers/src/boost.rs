//! Boost.Bloom, through the driver in `boost.cpp`.

#![allow(unsafe_code)]

use std::ffi::c_void;

use tamis_bench_contest::Call;

use crate::{Peer, split_block_bytes};

/// As in `boost.cpp`.
#[repr(C)]
enum Way {
    Single,
    Chain,
    Bulk,
}

impl From<Call> for Way {
    fn from(call: Call) -> Self {
        match call {
            Call::Single => Self::Single,
            Call::Chain => Self::Chain,
            _ => Self::Bulk,
        }
    }
}

unsafe extern "C" {
    fn boost_build(
        way: Way,
        hashed: bool,
        keys: *const u64,
        count: usize,
        bytes: usize,
    ) -> *mut c_void;
    fn boost_query(
        filter: *const c_void,
        way: Way,
        hashed: bool,
        keys: *const u64,
        answers: *mut bool,
        count: usize,
    );
    fn boost_size_in_bytes(filter: *const c_void) -> usize;
    fn boost_free(filter: *mut c_void);
}

/// Owns a filter made by `boost_build`.
pub struct Boost(*mut c_void);

// SAFETY: through `&self` the driver only calls const members, which write nothing.
unsafe impl Sync for Boost {}

impl Peer for Boost {
    const NAME: &str = "boost";
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];
    const QUERIES: &[Call] = &[Call::Single, Call::Chain, Call::Batch];

    fn build<const HASHED: bool>(call: Call, keys: &[u64], _: f64) -> Self {
        let bytes = split_block_bytes(keys.len());
        // SAFETY: the driver reads `keys.len()` keys and keeps no pointer to them.
        Self(unsafe { boost_build(call.into(), HASHED, keys.as_ptr(), keys.len(), bytes) })
    }

    fn query<const HASHED: bool>(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        let count = keys.len();
        assert_eq!(count, answers.len());
        let (keys, answers) = (keys.as_ptr(), answers.as_mut_ptr());
        // SAFETY: the filter lives until `drop`, and both slices hold `count` items.
        unsafe { boost_query(self.0, call.into(), HASHED, keys, answers, count) }
    }

    fn size_in_bytes(&self) -> usize {
        // SAFETY: the filter lives until `drop`.
        unsafe { boost_size_in_bytes(self.0) }
    }
}

impl Drop for Boost {
    fn drop(&mut self) {
        // SAFETY: the filter came from `boost_build`, and nothing else frees it.
        unsafe { boost_free(self.0) }
    }
}
