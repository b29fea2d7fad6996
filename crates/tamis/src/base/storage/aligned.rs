//! Zeroed memory on cache-line boundaries, and on huge pages when it is large.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

use super::{LINE_BYTES, out_of_memory};
use crate::base::error::Result;

/// A fixed-length array of `T`. Failing to get one is an error, not an abort.
pub(crate) struct Aligned<T> {
    backing: Backing,
    bytes: Range<usize>,
    item: PhantomData<T>,
}

enum Backing {
    Heap(Vec<u8>),
    /// Mapped pages also go back to the system when dropped, which a memory cap relies on.
    #[cfg(all(feature = "std", target_os = "linux"))]
    Pages(memmap2::MmapMut),
}

impl<T: Pod> Aligned<T> {
    pub(crate) fn zeroed(count: u64) -> Result<Self> {
        let wanted = count.saturating_mul(size_of::<T>() as u64);
        let allocated = isize::try_from(wanted)
            .ok()
            .and_then(|length| allocate(length as usize));
        let (backing, start) = allocated.ok_or_else(|| out_of_memory(wanted))?;
        Ok(Self {
            backing,
            bytes: start..start + wanted as usize,
            item: PhantomData,
        })
    }
}

/// Memory for `length` bytes, and the offset at which they start.
fn allocate(length: usize) -> Option<(Backing, usize)> {
    let padding = |bytes: &[u8], alignment: usize| bytes.as_ptr().addr().wrapping_neg() % alignment;

    // On small pages, nearly every lookup in a large filter would also miss the TLB.
    #[cfg(all(feature = "std", target_os = "linux"))]
    if length >= super::HUGE_PAGE_BYTES {
        let pages = memmap2::MmapMut::map_anon(length + super::HUGE_PAGE_BYTES).ok()?;
        let start = padding(&pages, super::HUGE_PAGE_BYTES);
        // Only advice: without huge pages all still works.
        let _ = pages.advise_range(memmap2::Advice::HugePage, start, length);
        return Some((Backing::Pages(pages), start));
    }
    let heap = bytemuck::try_zeroed_vec(length + LINE_BYTES).ok()?;
    let start = padding(&heap, LINE_BYTES);
    Some((Backing::Heap(heap), start))
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes = self.bytes.clone();
        bytemuck::cast_slice(match &self.backing {
            Backing::Heap(heap) => &heap[bytes],
            #[cfg(all(feature = "std", target_os = "linux"))]
            Backing::Pages(pages) => &pages[bytes],
        })
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = self.bytes.clone();
        bytemuck::cast_slice_mut(match &mut self.backing {
            Backing::Heap(heap) => &mut heap[bytes],
            #[cfg(all(feature = "std", target_os = "linux"))]
            Backing::Pages(pages) => &mut pages[bytes],
        })
    }
}
