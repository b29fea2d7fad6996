//! Single queries and inserts on an array of blocks. The prefix and growing filters use them too.

use super::kernel::{BLOCK_BYTES, Kernel};
use super::shape::Shape;
use crate::base::cpu::{Inlined, Level, dispatch, prefetch};
use crate::base::hash::pick_by_high_half;
use crate::base::storage::Row;

impl Shape {
    #[inline(always)]
    pub(crate) fn contains(&self, level: Level, bytes: &[u8], hash: u64) -> bool {
        let Some(isa) = level.inlined() else {
            return self.passes_from(0, level, bytes, hash);
        };
        let passes = isa.test(&bytes.as_chunks().0[self.blocks.pick(hash)], hash as u32);
        if self.regions == 1 {
            return passes;
        }
        passes && self.passes_from(1, level, bytes, hash)
    }

    /// Whether the key passes the region `first` and all after it.
    #[inline(never)]
    fn passes_from(&self, first: usize, level: Level, bytes: &[u8], hash: u64) -> bool {
        let mut passes = true;
        dispatch!(level, |isa| {
            for region in first..self.regions {
                let (block, key) = self.locate(region, hash);
                passes &= isa.test(&bytes.as_chunks().0[block], key);
            }
            passes
        })
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, bytes: &[u8], hash: u64) {
        prefetch(
            bytes
                .as_ptr()
                .wrapping_add(BLOCK_BYTES * self.blocks.pick(hash)),
        );
    }

    /// Tells whether the key was new.
    #[inline]
    pub(crate) fn insert(&self, level: Level, bytes: &mut [u8], hash: u64) -> bool {
        let mut is_new = false;
        dispatch!(level, |isa| {
            for region in 0..self.regions {
                let (block, key) = self.locate(region, hash);
                is_new |= isa.set(&mut bytes.as_chunks_mut().0[block], key);
            }
            is_new
        })
    }
}

/// All that a single call needs to know of a filter with one region, worked out beforehand.
#[derive(Clone, Copy)]
pub(super) struct Shortcut {
    isa: Inlined,
    block_count: u32,
}

impl Shortcut {
    pub(super) fn new(shape: Shape, level: Level) -> Option<Self> {
        Some(Self {
            isa: level.inlined()?,
            block_count: shape.blocks.narrow_count().filter(|_| shape.regions == 1)?,
        })
    }

    /// As [`Shape::contains`], or `None` if the blocks are not all in `bytes`.
    #[inline(always)]
    pub(super) fn contains(self, bytes: &[u8], hash: u64) -> Option<bool> {
        let block = Row::new(bytes.as_chunks().0, self.block_count)?.by_high_half(hash);
        Some(self.isa.test(block, hash as u32))
    }

    /// As [`Shape::insert`], or `None` if the key's block is not in `bytes`.
    #[inline(always)]
    pub(super) fn insert(self, bytes: &mut [u8], hash: u64) -> Option<bool> {
        let index = pick_by_high_half(hash, self.block_count);
        let block = bytes.as_chunks_mut().0.get_mut(index)?;
        Some(self.isa.set(block, hash as u32))
    }
}
