//! Batches of queries and inserts on the bins and the spare.

use core::ops::ControlFlow::{Break, Continue};

use arrayvec::ArrayVec;

use super::bin::{self, BIN_BYTES, Bin, fingerprint_of};
use super::kernel::Kernel;
use super::probe::spare_hash;
use super::shape::Shape;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::storage::{At, pick_places};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::{self, Column, GROUP, Stages, keys_of};

impl Shape {
    pub(super) fn contains_batch(
        self,
        level: Level,
        bytes: &[u8],
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        let (bins, spare) = bytes.split_at(self.spare_start());
        let (shape, bins) = (&self, bins.as_chunks().0);
        dispatch!(level, |isa| {
            let asking = Asking {
                isa,
                level,
                shape,
                bins,
                spare,
            };
            lookup::answer(asking, hashes, is_far(bytes.len()), answers);
        });
    }

    pub(super) fn insert_batch(self, level: Level, bytes: &mut [u8], hashes: Hashes<'_>) {
        let far = is_far(bytes.len());
        let (bins, spare) = bytes.split_at_mut(self.spare_start());
        let (shape, bins, evicted) = (self, bins.as_chunks_mut().0, &mut ArrayVec::new());
        dispatch!(level, |isa| {
            let mut adding = Adding {
                isa,
                level,
                shape,
                bins,
                spare,
                evicted,
                due: 0,
            };
            pipeline::run(&mut adding, hashes, far);
            adding.fill_spare(adding.evicted.len());
        });
    }

    /// What a key is told depends on the spare too, so here nothing waits to go into it.
    pub(super) fn insert_batch_reporting(
        self,
        level: Level,
        bytes: &mut [u8],
        hashes: Hashes<'_>,
        is_new: &mut [bool],
    ) {
        let start = bytes.as_ptr();
        let fetch = |hash| prefetch(start.wrapping_add(BIN_BYTES * self.bins.pick(hash)));
        pipeline::for_each(hashes, is_far(bytes.len()), fetch, |index, hash| {
            is_new[index] = !self.contains(level, bytes, hash);
            self.insert(level, bytes, hash);
        });
    }
}

#[inline(always)]
fn fill_fingerprints(fingerprints: &mut Column<u32>, hashes: &[u64]) {
    for (fingerprint, &hash) in fingerprints.iter_mut().zip(hashes) {
        *fingerprint = fingerprint_of(hash);
    }
}

#[derive(Clone, Copy)]
struct Asking<'a, I> {
    isa: I,
    level: Level,
    shape: &'a Shape,
    bins: &'a [Bin],
    spare: &'a [u8],
}

/// What a first look at each key's bin found.
#[derive(Default)]
struct Found<'a> {
    bins: Column<At<'a, BIN_BYTES>>,
    fingerprints: Column<u32>,
    equal_bytes: Column<u32>,
    bounds: [Column<u8>; 2],
}

impl<'a, I: Kernel> Lookup for Asking<'a, I> {
    type Work = Found<'a>;
    /// A hash in the spare.
    type Read = u64;

    #[inline(always)]
    fn locate(self, hashes: &mut [u64], found: &mut Found<'a>) {
        pick_places(self.shape.bins, self.bins, hashes, &mut found.bins[..]);
        fill_fingerprints(&mut found.fingerprints, hashes);
    }

    #[inline(always)]
    fn fetch(self, found: &Found<'a>, key: usize) {
        prefetch(found.bins[key].0);
    }

    #[inline(always)]
    fn read(self, _: u64, found: &mut Found<'a>, key: usize, _: &mut bool) {
        let bin = found.bins[key].0;
        found.equal_bytes[key] = self.isa.bytes_equal(bin, found.fingerprints[key] as u8);
        [found.bounds[0][key], found.bounds[1][key]] = bin::bound_bytes(bin);
    }

    /// Only the keys whose remainder is somewhere in their bin have its counts decoded.
    #[inline(always)]
    fn settle(self, hashes: &[u64], found: &mut Found<'a>, answers: &mut Column<bool>) -> u64 {
        let (fingerprints, [highs, lows]) = (&found.fingerprints, &found.bounds);
        let mut defers = Column::default();
        for key in 0..GROUP {
            answers[key] = bin::any_in_body(found.equal_bytes[key]);
            defers[key] = bin::is_past_bound([highs[key], lows[key]], fingerprints[key]);
        }
        for key in keys_of(answers.bits(hashes.len())) {
            let bin = found.bins[key].0;
            answers[key] =
                bin::any_in_run(self.isa, bin, fingerprints[key], found.equal_bytes[key]);
        }
        defers.bits(hashes.len())
    }

    #[inline(always)]
    fn after_first(self, hash: u64, found: &Found<'a>, key: usize) -> Step<u64> {
        Continue(spare_hash(
            self.shape.bins.pick(hash),
            found.fingerprints[key],
        ))
    }

    #[inline(always)]
    fn fetch_again(self, &hash: &u64) {
        self.shape.spare.prefetch(self.spare, hash);
    }

    #[inline(always)]
    fn read_again(self, hash: u64) -> Step<u64> {
        Break(self.shape.spare.contains(self.level, self.spare, hash))
    }
}

/// The bin and the fingerprint of each key.
#[derive(Default)]
struct Places {
    bins: Column<usize>,
    fingerprints: Column<u32>,
}

struct Adding<'a, I> {
    isa: I,
    level: Level,
    shape: Shape,
    bins: &'a mut [Bin],
    spare: &'a mut [u8],
    /// Hashes for the spare, whose blocks have been prefetched.
    evicted: &'a mut ArrayVec<u64, { 2 * GROUP }>,
    /// How many of them are from the group before.
    due: usize,
}

impl<I> Adding<'_, I> {
    #[inline(always)]
    fn fill_spare(&mut self, count: usize) {
        for hash in self.evicted.drain(..count) {
            self.shape.spare.insert(self.level, self.spare, hash);
        }
    }
}

impl<I: Kernel> Stages for Adding<'_, I> {
    type Work = Places;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], places: &mut Places) {
        self.shape.bins.pick_all(hashes, &mut places.bins[..]);
        fill_fingerprints(&mut places.fingerprints, hashes);
    }

    #[inline(always)]
    fn fetch(&self, places: &Places, key: usize) {
        prefetch(self.bins.as_ptr().wrapping_add(places.bins[key]));
    }

    #[inline(always)]
    fn visit(&mut self, _: u64, places: &mut Places, key: usize) {
        let index = places.bins[key];
        if let Some(evicted) =
            bin::insert(self.isa, &mut self.bins[index], places.fingerprints[key])
        {
            let hash = spare_hash(index, evicted);
            self.shape.spare.prefetch(self.spare, hash);
            self.evicted.push(hash);
        }
    }

    #[inline(always)]
    fn finish(&mut self, _: usize, _: &[u64], _: &mut Places) {
        self.fill_spare(self.due);
        self.due = self.evicted.len();
    }
}
