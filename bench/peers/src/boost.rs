//! Boost.Bloom, through the driver in `boost.cpp`.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

use crate::abi::Call;
use crate::{Peer, split_block_bytes};

unsafe extern "C" {
    fn boost_build(bulk: bool, keys: *const u64, count: usize, bytes: usize) -> *mut c_void;
    fn boost_query(
        filter: *const c_void,
        bulk: bool,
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
    const NAME: &CStr = c"boost";
    const FAMILY: &CStr = c"bloom";
    const BUILDS: &[Call] = &[Call::Single, Call::Batch];
    const QUERIES: &[Call] = &[Call::Single, Call::Batch];

    fn build(call: Call, keys: &[u64]) -> Self {
        let bytes = split_block_bytes(keys.len());
        // SAFETY: the driver reads `keys.len()` keys and keeps no pointer to them.
        Self(unsafe { boost_build(call == Call::Batch, keys.as_ptr(), keys.len(), bytes) })
    }

    fn query(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len());
        let bulk = call == Call::Batch;
        // SAFETY: the filter lives until `drop`, and both slices hold `keys.len()` items.
        unsafe {
            boost_query(
                self.0,
                bulk,
                keys.as_ptr(),
                answers.as_mut_ptr(),
                keys.len(),
            )
        }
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
