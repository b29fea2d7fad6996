//! Words that threads share, in the same memory as any other filter's.

#![allow(unsafe_code)]

use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;

use super::Aligned;
use crate::base::error::Result;

/// Zeroed atomic words, on cache-line boundaries and on huge pages when they are many.
pub(crate) struct AtomicWords {
    words: NonNull<[AtomicU64]>,
    /// Keeps its memory at one address when moved, and is not touched until dropped.
    _owner: Aligned<u64>,
}

// SAFETY: it acts as its owner plus a slice of atomics, and those are `Send`.
unsafe impl Send for AtomicWords {}
// SAFETY: the same are `Sync`.
unsafe impl Sync for AtomicWords {}

impl AtomicWords {
    pub(crate) fn zeroed(count: u64) -> Result<Self> {
        let mut owner = Aligned::<u64>::zeroed(count)?;
        let words = NonNull::from(&mut *owner);
        Ok(Self {
            words: NonNull::slice_from_raw_parts(words.cast(), words.len()),
            _owner: owner,
        })
    }
}

impl Deref for AtomicWords {
    type Target = [AtomicU64];

    #[inline(always)]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the owner keeps the words alive and aligned to a cache line. The pointer came from
        // a unique borrow, and is the only way to them. An `AtomicU64` is laid out as a `u64`.
        unsafe { self.words.as_ref() }
    }
}
