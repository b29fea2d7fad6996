//! Batches of queries and inserts on an array of blocks. The growing filter uses them too.

use core::ops::ControlFlow::{Break, Continue};

use super::kernel::{BLOCK_BYTES, Block, Kernel};
use super::shape::Shape;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::storage::{At, pick_places};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::{self, Column, Stages};

impl Shape {
    pub(crate) fn contains_batch(
        self,
        level: Level,
        bytes: &[u8],
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        let (shape, blocks) = (self, bytes.as_chunks().0);
        dispatch!(level, |isa| {
            let testing = Testing { isa, shape, blocks };
            lookup::answer(testing, hashes, is_far(bytes.len()), answers);
        });
    }

    /// Sets `is_new`, if it is given, where a key was new at its turn.
    pub(crate) fn insert_batch(
        self,
        level: Level,
        bytes: &mut [u8],
        hashes: Hashes<'_>,
        mut is_new: Option<&mut [bool]>,
    ) {
        if self.regions == 1 {
            return self.insert_in(0, level, bytes, hashes, is_new);
        }
        // Regions share no bits, so taking them in turn equals taking the keys in turn.
        hashes.for_each_chunk(|first, chunk| {
            for region in 0..self.regions {
                let is_new = is_new.as_mut().map(|flags| &mut flags[first..]);
                self.insert_in(region, level, bytes, Hashes::Given(chunk), is_new);
            }
        });
    }

    fn insert_in(
        self,
        region: usize,
        level: Level,
        bytes: &mut [u8],
        hashes: Hashes<'_>,
        is_new: Option<&mut [bool]>,
    ) {
        let (shape, far) = (self, is_far(bytes.len()));
        let blocks = &mut bytes.as_chunks_mut().0[self.block_range(region)];
        dispatch!(level, |isa| match is_new {
            Some(is_new) => {
                let mut setting = Setting::<_, true> {
                    isa,
                    shape,
                    region,
                    blocks,
                    is_new,
                };
                pipeline::run(&mut setting, hashes, far);
            }
            None => {
                let mut setting = Setting::<_, false> {
                    isa,
                    shape,
                    region,
                    blocks,
                    is_new: &mut [],
                };
                pipeline::run(&mut setting, hashes, far);
            }
        });
    }
}

#[derive(Clone, Copy)]
struct Testing<'a, I> {
    isa: I,
    shape: Shape,
    blocks: &'a [Block],
}

/// A key in a region after the first. Few absent keys get there.
#[derive(Clone, Copy)]
struct InRegion {
    hash: u64,
    region: u32,
    block: usize,
    key: u32,
}

impl<I> Testing<'_, I> {
    #[inline(always)]
    fn after_passing(self, region: u32, hash: u64) -> Step<InRegion> {
        let region = region + 1;
        if region as usize == self.shape.regions {
            return Break(true);
        }
        let (block, key) = self.shape.locate(region as usize, hash);
        Continue(InRegion {
            hash,
            region,
            block,
            key,
        })
    }
}

impl<'a, I: Kernel> Lookup for Testing<'a, I> {
    /// Each key's block.
    type Work = Column<At<'a, BLOCK_BYTES>>;
    type Read = InRegion;

    #[inline(always)]
    fn locate(self, hashes: &mut [u64], picks: &mut Self::Work) {
        pick_places(self.shape.blocks, self.blocks, hashes, &mut picks[..]);
    }

    #[inline(always)]
    fn fetch(self, picks: &Self::Work, key: usize) {
        prefetch(picks[key].0);
    }

    #[inline(always)]
    fn read(self, hash: u64, picks: &mut Self::Work, key: usize, answer: &mut bool) {
        *answer = self.isa.test(picks[key].0, hash as u32);
    }

    #[inline(always)]
    fn settle(self, hashes: &[u64], _: &mut Self::Work, answers: &mut Column<bool>) -> u64 {
        match self.shape.regions {
            1 => 0,
            _ => answers.bits(hashes.len()),
        }
    }

    #[inline(always)]
    fn after_first(self, hash: u64, _: &Self::Work, _: usize) -> Step<InRegion> {
        self.after_passing(0, hash)
    }

    #[inline(always)]
    fn fetch_again(self, read: &InRegion) {
        prefetch(self.blocks.as_ptr().wrapping_add(read.block));
    }

    #[inline(always)]
    fn read_again(self, read: InRegion) -> Step<InRegion> {
        if !self.isa.test(&self.blocks[read.block], read.key) {
            return Break(false);
        }
        self.after_passing(read.region, read.hash)
    }
}

/// Inserts into one region.
struct Setting<'a, I, const REPORTS: bool> {
    isa: I,
    shape: Shape,
    region: usize,
    blocks: &'a mut [Block],
    is_new: &'a mut [bool],
}

impl<I: Kernel, const REPORTS: bool> Stages for Setting<'_, I, REPORTS> {
    /// Each key's block, its hash, and whether the block changed. A kernel can broadcast
    /// the hash straight from here, which it could not from an argument.
    type Work = (Column<usize>, Column<u64>, Column<bool>);
    const IS_BRIEF: bool = true;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], (picks, keys, _): &mut Self::Work) {
        if self.region > 0 {
            for hash in &mut *hashes {
                *hash = Shape::hash_in(self.region, *hash);
            }
        }
        self.shape.blocks.pick_all(hashes, &mut picks[..]);
        keys.copy_from_slice(hashes);
    }

    #[inline(always)]
    fn fetch(&self, (picks, ..): &Self::Work, key: usize) {
        prefetch(self.blocks.as_ptr().wrapping_add(picks[key]));
    }

    #[inline(always)]
    fn visit(&mut self, _: u64, (picks, keys, changed): &mut Self::Work, key: usize) {
        let has_changed = self.isa.set(&mut self.blocks[picks[key]], keys[key] as u32);
        if REPORTS {
            changed[key] = has_changed;
        }
    }

    #[inline(always)]
    fn finish(&mut self, first: usize, hashes: &[u64], (.., changed): &mut Self::Work) {
        if REPORTS {
            let flags = &mut self.is_new[first..][..hashes.len()];
            for (is_new, changed) in flags.iter_mut().zip(**changed) {
                *is_new = *is_new & (self.region > 0) | changed;
            }
        }
    }
}
