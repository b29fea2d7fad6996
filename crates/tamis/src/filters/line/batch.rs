//! Lookups in batches.

use super::kernel::Kernel;
use super::query::{View, Walk};
use super::shape::{MAX_HEAD_WORDS, row_of};
use crate::base::cpu::{Level, dispatch};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::{Column, GROUP};

impl View<'_> {
    pub(super) fn contains_batch(self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let (view, far) = (self, is_far(self.payload.len()));
        dispatch!(level, |isa| match view.shape.bits {
            // Twice, so that in this arm the compiler knows that a head is a whole line.
            MAX_HEAD_WORDS.. => lookup::answer(Asking { isa, view }, hashes, far, answers),
            _ => lookup::answer(Asking { isa, view }, hashes, far, answers),
        });
    }
}

#[derive(Clone, Copy)]
struct Asking<'a, I> {
    isa: I,
    view: View<'a>,
}

/// The keys of a group at the first layer. What can be a byte is one, so that a vector compares many.
#[derive(Default)]
struct Work {
    heads: Column<usize>,
    rows: Column<u64>,
    orders: Column<u8>,
    fingerprints: Column<u8>,
    thresholds: Column<u8>,
    parities: Column<u8>,
}

impl<I: Kernel> Lookup for Asking<'_, I> {
    type Work = Work;
    type Read = Walk;

    #[inline(always)]
    fn locate(self, hashes: &mut [u64], work: &mut Work) {
        let shape = self.view.shape;
        for (key, &hash) in hashes.iter().enumerate() {
            let probe = shape.first_probe(hash);
            (work.heads[key], work.rows[key]) = (shape.head_of(probe), row_of(hash));
            (work.orders[key], work.fingerprints[key]) = (probe.order, hash as u8);
        }
    }

    #[inline(always)]
    fn fetch(self, work: &Work, key: usize) {
        self.view
            .prefetch(work.heads[key], self.view.shape.head_words());
    }

    #[inline(always)]
    fn read(self, _: u64, work: &mut Work, key: usize, _: &mut bool) {
        let head = self
            .view
            .read_head(self.isa, work.heads[key], work.rows[key]);
        (work.parities[key], work.thresholds[key]) = (head.parities, head.tops);
    }

    #[inline(always)]
    fn settle(self, hashes: &[u64], work: &mut Work, answers: &mut Column<bool>) -> u64 {
        let (has_tail, mut goes_on) = (self.view.shape.tail_words() > 0, Column::default());
        for key in 0..GROUP {
            answers[key] = self
                .view
                .head_matches(work.parities[key], work.fingerprints[key].into());
            goes_on[key] = (work.orders[key] >= work.thresholds[key]) | answers[key] & has_tail;
        }
        goes_on.bits(hashes.len())
    }

    #[inline(always)]
    fn after_first(self, hash: u64, work: &Work, key: usize) -> Step<Walk> {
        let is_bumped = work.orders[key] >= work.thresholds[key];
        self.view
            .after_head(Walk::start(self.view.shape, hash), is_bumped)
    }

    #[inline(always)]
    fn fetch_again(self, walk: &Walk) {
        let shape = self.view.shape;
        if walk.is_at_tail {
            self.view
                .prefetch(shape.tail_of(walk.probe), shape.tail_words());
        } else {
            self.view
                .prefetch(shape.head_of(walk.probe), shape.head_words());
        }
    }

    #[inline(always)]
    fn read_again(self, walk: Walk) -> Step<Walk> {
        self.view.step(self.isa, walk)
    }
}
