//! Measures the peak memory of a build.
//!
//! Resident memory sees everything, but is too coarse for a thousand keys. A count of heap bytes is
//! exact, but misses the blocks of 2 MiB and more that tamis maps directly. So the first is used
//! from 8 MiB up, and the second below.

#![allow(unsafe_code)]

use std::fs;

use tamis_bench_contest::CountingAllocator;

use crate::HUGE_PAGE_BYTES;

pub struct Gauge {
    heap: &'static CountingAllocator,
    resident_bytes: usize,
}

impl Gauge {
    /// None where the kernel does not report resident memory as Linux does.
    pub fn start(heap: &'static CountingAllocator) -> Option<Self> {
        // Free memory that is still resident could otherwise be reused unseen.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: the call has no preconditions.
        unsafe {
            libc::malloc_trim(0);
        }
        // This resets the peak to the present value.
        fs::write("/proc/self/clear_refs", "5").ok()?;
        let resident_bytes = peak_resident_bytes()?;
        heap.reset();
        Some(Self {
            heap,
            resident_bytes,
        })
    }

    /// The most that was held at once since the start, beyond what was held then.
    /// None if the heap's count cannot be all, as it is less than the filter that was built.
    pub fn peak_bytes(self, filter_bytes: usize) -> Option<usize> {
        let resident = peak_resident_bytes()?.saturating_sub(self.resident_bytes);
        if resident >= 4 * HUGE_PAGE_BYTES {
            return Some(resident);
        }
        // A filter's size includes the header of its file.
        Some(self.heap.peak_bytes()).filter(|&heap| 2 * heap >= filter_bytes)
    }
}

fn peak_resident_bytes() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<usize>().ok()? * 1024)
}
