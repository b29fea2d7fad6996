//! Lookups in batches.

use super::kernel::Kernel;
use super::place::{Entry, row_of};
use super::query::{View, stashed_code, tails_from, tails_match};
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::storage::LINE_BYTES;
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::{Column, GROUP};

pub(super) fn contains_batch(view: View, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
    let far = is_far(view.payload.len());
    dispatch!(level, |isa| lookup::answer(
        Asking { isa, view },
        hashes,
        far,
        answers
    ));
}

#[derive(Clone, Copy)]
pub(super) struct Asking<'a, I> {
    pub(super) isa: I,
    pub(super) view: View<'a>,
}

#[derive(Default)]
pub(super) struct Work {
    fractions: Column<u64>,
    /// Each key's entry, and then its block.
    pub(super) blocks: Column<u64>,
    pub(super) rows: Column<u64>,
    fingerprints: Column<u8>,
    pub(super) parities: Column<u8>,
    /// A bit for each key whose bucket is stashed.
    pub(super) stashed: u64,
}

impl<'a, I: Kernel> Lookup for Asking<'a, I> {
    type Work = Work;
    /// A key's tails, and its hash.
    type Read = (&'a [u8], u64);

    /// In one loop, the steps would make chains too long for the CPU to overlap.
    #[inline(always)]
    fn locate(self, hashes: &mut [u64], work: &mut Work) {
        let (indexed, hashes) = (self.view.indexed, &hashes[..GROUP]);
        indexed.words_for(hashes, &mut work.blocks[..], &mut work.fractions[..]);
        for (row, &hash) in work.rows[..GROUP].iter_mut().zip(hashes) {
            *row = row_of(hash);
        }
        for (fingerprint, &hash) in work.fingerprints[..GROUP].iter_mut().zip(hashes) {
            *fingerprint = hash as u8;
        }
        for key in 0..GROUP {
            work.blocks[key] = Entry(work.blocks[key]).block_in_lanes(work.fractions[key] as u32);
        }
        work.stashed = 0;
    }

    #[inline(always)]
    fn fetch(self, work: &Work, key: usize) {
        self.view.prefetch_window(work.blocks[key]);
    }

    /// The keys past the end of a batch are harmless to read, so this reads the four at the first.
    #[inline(always)]
    fn read(self, _: u64, work: &mut Work, key: usize, _: &mut bool) {
        if key.is_multiple_of(4) {
            let mut windows = [[&[0; 32]; 2]; 4];
            for (window, key) in windows.iter_mut().zip(key..) {
                match self.view.indexed.pair(work.blocks[key]) {
                    Some(heads) => *window = heads,
                    None => {
                        is_rare();
                        work.stashed |= 1 << key;
                    }
                }
            }
            work.parities.as_chunks_mut().0[key / 4] =
                (self.isa).read_four(windows, &work.rows.as_chunks().0[key / 4]);
        }
    }

    #[inline(always)]
    fn settle(self, hashes: &[u64], work: &mut Work, answers: &mut Column<bool>) -> u64 {
        let windows = *self.view.windows;
        for key in 0..GROUP {
            answers[key] = (work.parities[key] ^ work.fingerprints[key]) & windows.head_mask == 0;
        }
        let mut goes_on = work.stashed & u64::MAX >> (GROUP - hashes.len());
        if windows.tails > 0 {
            goes_on |= answers.bits(hashes.len());
        }
        goes_on
    }

    #[inline(always)]
    fn after_first(self, hash: u64, work: &Work, key: usize) -> Step<Self::Read> {
        let (windows, payload) = (self.view.windows, self.view.payload);
        if work.stashed >> key & 1 == 1 {
            return Step::Break(stashed_code(windows, payload, hash).is_some());
        }
        Step::Continue((tails_from(windows, payload, work.blocks[key]), hash))
    }

    #[inline(always)]
    fn fetch_again(self, (tails, _): &Self::Read) {
        let last = 2 * self.view.windows.geometry.shape.tail_bytes() - 1;
        for offset in [0, last.min(LINE_BYTES), last.min(2 * LINE_BYTES), last] {
            prefetch(tails.as_ptr().wrapping_add(offset));
        }
    }

    #[inline(always)]
    fn read_again(self, (tails, hash): Self::Read) -> Step<Self::Read> {
        Step::Break(tails_match(self.isa, self.view.windows, tails, hash))
    }
}

/// Being cold keeps the test before it a branch, which is cheaper than a choice of windows.
#[cold]
#[inline(always)]
pub(super) fn is_rare() {}
