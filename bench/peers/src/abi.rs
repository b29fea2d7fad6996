//! The C interface between the harness and the peers library. Both compile this file.

use std::ffi::{c_char, c_void};

/// How a filter is built or asked.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// One call for each key, inlined into a loop.
    Single,
    /// One call for all keys.
    Batch,
    /// One call for all keys, with two threads at work.
    TwoThreads,
}

/// One peer. Names are static C strings, and a filter is a pointer that came from `build`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PeerTable {
    pub name: *const c_char,
    pub family: *const c_char,
    pub can_build: extern "C" fn(Call) -> bool,
    pub can_query: extern "C" fn(Call) -> bool,
    pub build: unsafe extern "C" fn(Call, keys: *const u64, count: usize) -> *mut c_void,
    pub query: unsafe extern "C" fn(
        filter: *const c_void,
        Call,
        keys: *const u64,
        answers: *mut bool,
        count: usize,
    ),
    pub size_in_bytes: unsafe extern "C" fn(filter: *const c_void) -> usize,
    pub free: unsafe extern "C" fn(filter: *mut c_void),
}
