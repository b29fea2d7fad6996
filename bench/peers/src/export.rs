//! Turns each [`Peer`] into a table of C functions.

#![allow(unsafe_code)]

use std::{ffi::c_void, slice};

use crate::abi::{Call, PeerTable};
use crate::{PEERS, Peer};

/// The peer at `index`, or null past the last.
#[unsafe(no_mangle)]
extern "C" fn tamis_bench_peer(index: usize) -> Option<&'static PeerTable> {
    PEERS.get(index)
}

pub const fn table<P: Peer>() -> PeerTable {
    PeerTable {
        name: P::NAME.as_ptr(),
        family: P::FAMILY.as_ptr(),
        can_build: can_build::<P>,
        can_query: can_query::<P>,
        build: build::<P>,
        query: query::<P>,
        size_in_bytes: size_in_bytes::<P>,
        free: free::<P>,
    }
}

extern "C" fn can_build<P: Peer>(call: Call) -> bool {
    P::BUILDS.contains(&call)
}

extern "C" fn can_query<P: Peer>(call: Call) -> bool {
    P::QUERIES.contains(&call)
}

unsafe extern "C" fn build<P: Peer>(call: Call, keys: *const u64, count: usize) -> *mut c_void {
    // SAFETY: the harness passes the parts of a slice.
    let keys = unsafe { slice::from_raw_parts(keys, count) };
    Box::into_raw(Box::new(P::build(call, keys))).cast()
}

unsafe extern "C" fn query<P: Peer>(
    filter: *const c_void,
    call: Call,
    keys: *const u64,
    answers: *mut bool,
    count: usize,
) {
    // SAFETY: the harness passes a live filter from `build::<P>` and two slices of `count` items.
    let (filter, keys, answers) = unsafe {
        (
            &*filter.cast::<P>(),
            slice::from_raw_parts(keys, count),
            slice::from_raw_parts_mut(answers, count),
        )
    };
    filter.query(call, keys, answers);
}

unsafe extern "C" fn size_in_bytes<P: Peer>(filter: *const c_void) -> usize {
    // SAFETY: the harness passes a live filter from `build::<P>`.
    unsafe { &*filter.cast::<P>() }.size_in_bytes()
}

unsafe extern "C" fn free<P: Peer>(filter: *mut c_void) {
    // SAFETY: the harness passes each box from `build::<P>` once, after its last use.
    drop(unsafe { Box::from_raw(filter.cast::<P>()) });
}
