//! Measures the peak memory of a build.
//!
//! Resident memory sees everything, but is too coarse for a thousand keys. A count of heap bytes is
//! exact, but sees neither the peers nor the blocks of 2 MiB and more that tamis maps directly.
//! So the first is used from 2 MiB up, and the second below.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::HUGE_PAGE_BYTES;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

pub struct Gauge {
    heap_bytes: usize,
    resident_bytes: usize,
}

impl Gauge {
    /// None where the kernel does not report resident memory as Linux does.
    pub fn start() -> Option<Self> {
        // Free memory that is still resident could otherwise be reused unseen.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: the call has no preconditions.
        unsafe {
            libc::malloc_trim(0);
        }
        // This resets the peak to the present value.
        fs::write("/proc/self/clear_refs", "5").ok()?;
        let resident_bytes = peak_resident_bytes()?;
        let heap_bytes = IN_USE.load(Relaxed);
        PEAK.store(heap_bytes, Relaxed);
        Some(Self {
            heap_bytes,
            resident_bytes,
        })
    }

    /// The most that was held at once since the start, beyond what was held then.
    pub fn peak_bytes(self, heap_is_counted: bool) -> Option<usize> {
        let heap = PEAK.load(Relaxed) - self.heap_bytes;
        let resident = peak_resident_bytes()?.saturating_sub(self.resident_bytes);
        if resident >= HUGE_PAGE_BYTES {
            Some(resident)
        } else {
            heap_is_counted.then_some(heap)
        }
    }
}

fn peak_resident_bytes() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<usize>().ok()? * 1024)
}

/// Forwards every call, so that zeroed and grown blocks cost what they do in any program.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(block: *mut u8, freed: usize, taken: usize) -> *mut u8 {
    if !block.is_null() {
        IN_USE.fetch_sub(freed, Relaxed);
        PEAK.fetch_max(IN_USE.fetch_add(taken, Relaxed) + taken, Relaxed);
    }
    block
}

// SAFETY: each method is the system allocator's, with the same arguments and the same result.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        count(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        count(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        count(
            unsafe { System.realloc(block, layout, size) },
            layout.size(),
            size,
        )
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
