//! Queries and inserts on an array of blocks. The prefix and growing filters use them too.

use super::kernel::{Block, Kernel};
use super::shape::Shape;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::traits::batch::{Aligned64, CHUNK, Pending, PendingRoom, is_far, look_ahead};

/// Working memory for one chunk of a batch.
pub(crate) struct Scratch {
    picks: Aligned64<[usize; CHUNK]>,
    /// Only filters of several regions pay for it.
    later: Option<LaterRegions>,
}

struct LaterRegions {
    hashes: [u64; CHUNK],
    answers: [bool; CHUNK],
    survivors: PendingRoom,
}

impl Scratch {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            picks: Aligned64([0; CHUNK]),
            later: None,
        }
    }
}

impl LaterRegions {
    fn new() -> Self {
        Self {
            hashes: [0; CHUNK],
            answers: [false; CHUNK],
            survivors: [0; CHUNK],
        }
    }
}

impl Shape {
    #[inline(always)]
    pub(crate) fn contains(self, level: Level, bytes: &[u8], hash: u64) -> bool {
        if self.regions > 1 {
            return self.contains_in_regions(level, bytes, hash);
        }
        let (block, key) = (&bytes.as_chunks().0[self.blocks.pick(hash)], hash as u32);
        dispatch!(level, |isa| isa.test(block, key))
    }

    fn contains_in_regions(self, level: Level, bytes: &[u8], hash: u64) -> bool {
        dispatch!(level, |isa| {
            let mut region = 0;
            loop {
                let (block, key) = self.locate(region, hash);
                let passed = isa.test(&bytes.as_chunks().0[block], key);
                region += 1;
                if !passed || region == self.regions {
                    return passed;
                }
            }
        })
    }

    /// Tells whether the key was new.
    #[inline(always)]
    pub(crate) fn insert(self, level: Level, bytes: &mut [u8], hash: u64) -> bool {
        let mut is_new = false;
        for region in 0..self.regions {
            let (block, key) = self.locate(region, hash);
            let block = &mut bytes.as_chunks_mut().0[block];
            is_new |= dispatch!(level, |isa| isa.set(block, key));
        }
        is_new
    }

    /// Answers for at most [`CHUNK`] hashes.
    pub(crate) fn contains_chunk(
        self,
        level: Level,
        bytes: &[u8],
        hashes: &[u64],
        answers: &mut [bool],
        scratch: &mut Scratch,
    ) {
        self.test_region(level, bytes, 0, hashes, answers, &mut scratch.picks.0);
        // Few absent keys pass a region, so each later one sees only the survivors.
        for region in 1..self.regions {
            let later = scratch.later.get_or_insert_with(LaterRegions::new);
            let survivors = Pending::all_where(&mut later.survivors, answers);
            let remixed = &mut later.hashes[..survivors.len()];
            for (remixed, &index) in remixed.iter_mut().zip(survivors) {
                *remixed = Self::hash_in(region, hashes[usize::from(index)]);
            }
            self.test_region(
                level,
                bytes,
                region,
                remixed,
                &mut later.answers,
                &mut scratch.picks.0,
            );
            for (&index, &answer) in survivors.iter().zip(&later.answers) {
                answers[usize::from(index)] = answer;
            }
        }
    }

    fn test_region(
        self,
        level: Level,
        bytes: &[u8],
        region: usize,
        hashes: &[u64],
        answers: &mut [bool],
        picks: &mut [usize],
    ) {
        let blocks: &[Block] = &bytes.as_chunks().0[self.block_range(region)];
        let far = is_far(bytes.len());
        dispatch!(level, |isa| {
            let picks = self.blocks.pick_all(hashes, picks);
            let answers = &mut answers[..hashes.len()];
            look_ahead(
                hashes.len(),
                far,
                #[inline(always)]
                |i| prefetch(blocks.as_ptr().wrapping_add(picks[i])),
                #[inline(always)]
                |i| answers[i] = isa.test(&blocks[picks[i]], hashes[i] as u32),
            );
        });
    }

    /// Inserts at most [`CHUNK`] hashes.
    pub(crate) fn insert_chunk(
        self,
        level: Level,
        bytes: &mut [u8],
        hashes: &[u64],
        scratch: &mut Scratch,
    ) {
        self.set_regions(level, bytes, hashes, scratch, |_, _| {});
    }

    /// As [`Self::insert_chunk`], and sets `is_new` where the key was new at its turn.
    pub(crate) fn insert_chunk_reporting(
        self,
        level: Level,
        bytes: &mut [u8],
        hashes: &[u64],
        is_new: &mut [bool],
        scratch: &mut Scratch,
    ) {
        is_new.fill(false);
        // Regions share no bits, so taking them in turn equals taking the keys in turn.
        self.set_regions(level, bytes, hashes, scratch, |i, changed| {
            is_new[i] |= changed
        });
    }

    #[inline(always)]
    fn set_regions(
        self,
        level: Level,
        bytes: &mut [u8],
        hashes: &[u64],
        scratch: &mut Scratch,
        mut report: impl FnMut(usize, bool),
    ) {
        let far = is_far(bytes.len());
        dispatch!(level, |isa| {
            for region in 0..self.regions {
                let mut hashes = hashes;
                if region > 0 {
                    let later = scratch.later.get_or_insert_with(LaterRegions::new);
                    for (remixed, &hash) in later.hashes.iter_mut().zip(hashes) {
                        *remixed = Self::hash_in(region, hash);
                    }
                    hashes = &later.hashes[..hashes.len()];
                }
                let blocks: &mut [Block] = &mut bytes.as_chunks_mut().0[self.block_range(region)];
                let (first_block, picks) = (
                    blocks.as_ptr(),
                    self.blocks.pick_all(hashes, &mut scratch.picks.0),
                );
                look_ahead(
                    hashes.len(),
                    far,
                    #[inline(always)]
                    |i| prefetch(first_block.wrapping_add(picks[i])),
                    #[inline(always)]
                    |i| report(i, isa.set(&mut blocks[picks[i]], hashes[i] as u32)),
                );
            }
        });
    }
}
