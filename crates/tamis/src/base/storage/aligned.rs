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

    /// Makes room for `count` items, of which the first `kept` stay as they are.
    pub(crate) fn grow(&mut self, count: usize, kept: usize) -> Result<()> {
        #[cfg(all(feature = "std", target_os = "linux"))]
        if let Backing::Pages(pages) = &mut self.backing
            && let Some(length) = count.checked_mul(size_of::<T>())
            && remap(pages, length).is_some()
        {
            self.bytes.end = self.bytes.start + length;
            return Ok(());
        }
        let mut larger = Self::zeroed(count as u64)?;
        larger[..kept].copy_from_slice(&self[..kept]);
        *self = larger;
        Ok(())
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

/// Has the kernel move the pages into a mapping with room for `length` bytes, which copies none.
#[cfg(all(feature = "std", target_os = "linux"))]
#[allow(unsafe_code)]
fn remap(pages: &mut memmap2::MmapMut, length: usize) -> Option<()> {
    // Advice on a part had split the mapping, and only a whole one can be moved.
    let _ = pages.advise(memmap2::Advice::HugePage);
    // Linux puts a mapping of whole huge pages on their boundaries.
    let huge_pages = length.div_ceil(super::HUGE_PAGE_BYTES) + 1;
    let length = huge_pages.checked_mul(super::HUGE_PAGE_BYTES)?;
    // SAFETY: the mapping is anonymous, so it has no file to outgrow, and `&mut` rules out borrows.
    unsafe { pages.remap(length, memmap2::RemapOptions::new().may_move(true)) }.ok()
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
