//! Allocations whose size the user decides. Their failure is an error, not a trap.

use alloc::format;
use alloc::vec::Vec;

use crate::host::{Failure, Result};

#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize, purpose: &str) -> Result<()> {
    let failure = |_| Failure::of_range(&format!("cannot allocate memory for {purpose}"));
    items.try_reserve(more).map_err(failure)
}

pub fn filled<T: Clone>(item: T, count: usize, purpose: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, count, purpose)?;
    items.resize(count, item);
    Ok(items)
}

/// Fails unless an allocation of `bytes`, and a few small ones before it, would now succeed.
pub fn check_room(bytes: u64, purpose: &str) -> Result<()> {
    const SPARE_BYTES: u64 = 256 << 10;
    let mut trial = Vec::<u8>::new();
    let bytes = (bytes + SPARE_BYTES).try_into().unwrap_or(usize::MAX);
    reserve(&mut trial, bytes, purpose)?;
    // The compiler may otherwise leave out an allocation that is never used.
    core::hint::black_box(&trial);
    Ok(())
}
