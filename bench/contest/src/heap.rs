//! Counts the bytes that a library takes from the heap.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// Forwards every call, so that zeroed and grown blocks cost what they do in any program.
#[derive(Default)]
pub struct CountingAllocator {
    /// Since the last reset, so it may be negative.
    taken: AtomicIsize,
    peak: AtomicIsize,
}

impl CountingAllocator {
    pub const fn new() -> Self {
        Self {
            taken: AtomicIsize::new(0),
            peak: AtomicIsize::new(0),
        }
    }

    pub fn reset(&self) {
        self.taken.store(0, Relaxed);
        self.peak.store(0, Relaxed);
    }

    /// The most that was held at once since the reset, beyond what was held then.
    pub fn peak_bytes(&self) -> usize {
        self.peak.load(Relaxed) as usize
    }

    fn count(&self, block: *mut u8, freed: usize, taken: usize) -> *mut u8 {
        if !block.is_null() {
            let change = taken as isize - freed as isize;
            let now = self.taken.fetch_add(change, Relaxed) + change;
            self.peak.fetch_max(now, Relaxed);
        }
        block
    }
}

// SAFETY: each method is the system allocator's, with the same arguments and the same result.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.count(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        self.count(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        let block = unsafe { System.realloc(block, layout, size) };
        self.count(block, layout.size(), size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.count(block, layout.size(), 0);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
