//! Lookups, singly and in batches.

use core::ops::ControlFlow::{Break, Continue};

use super::Shards;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::filters::quotient::kernel::Kernel;
use crate::filters::quotient::table::{Head, Table, glance};
use crate::traits::batch::Hashes;
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::Column;

impl Shards {
    pub(crate) fn contains(&self, level: Level, hash: u64) -> bool {
        let shards = self;
        let may_hold = dispatch!(level, |kernel, shards, hash| {
            let (shard, fingerprint) = shards.route(hash);
            shards.tables[shard].prefetch_tail(fingerprint);
            let (head, quotient, high) = shards.tables[shard].locate(fingerprint);
            glance(kernel, head, quotient, high).may_hold
        });
        may_hold && self.confirms(level, hash)
    }

    /// Out of line, so that an absent key's path saves no registers.
    #[inline(never)]
    fn confirms(&self, level: Level, hash: u64) -> bool {
        let (shard, fingerprint) = self.route(hash);
        let table = &self.tables[shard];
        dispatch!(level, |kernel, table, fingerprint| table
            .contains(kernel, fingerprint))
    }

    pub(crate) fn prefetch(&self, hash: u64) {
        let (shard, fingerprint) = self.route(hash);
        prefetch(self.tables[shard].locate(fingerprint).0);
    }

    pub(crate) fn contains_batch(&self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let (shards, far) = (self, self.is_far());
        dispatch!(level, |kernel| lookup::answer(
            Asking { kernel, shards },
            hashes,
            far,
            answers
        ));
    }
}

/// The first read is of a head. The second, for the keys that it leaves open, is of a whole run.
#[derive(Clone, Copy)]
struct Asking<'a, K> {
    kernel: K,
    shards: &'a Shards,
}

#[derive(Clone, Copy)]
struct HeadOf<'a>(&'a Head);

impl Default for HeadOf<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self(&[[0; 8]; 8])
    }
}

#[derive(Default)]
struct Places<'a> {
    heads: Column<HeadOf<'a>>,
    quotients: Column<u8>,
    highs: Column<u8>,
    goes_on: Column<bool>,
}

#[cfg(kernels = "x86")]
impl Places<'_> {
    /// A bit for each of the first `count` keys that may be there.
    #[inline(always)]
    fn glance_at_all(&mut self, isa: crate::base::cpu::Avx512, count: usize) -> u64 {
        let mut open = [0; 8];
        for (eight, open) in open.iter_mut().enumerate().take(count.div_ceil(8)) {
            let (heads, goes_on) = (
                &self.heads.as_chunks::<8>().0[eight],
                &mut self.goes_on.as_chunks_mut().0[eight],
            );
            let (quotients, highs) = (
                self.quotients.as_chunks().0[eight],
                self.highs.as_chunks().0[eight],
            );
            let heads = core::array::from_fn(|lane| heads[lane].0);
            let going_on;
            (*open, going_on) =
                crate::filters::quotient::table::glance_at_eight(isa, heads, quotients, highs);
            *goes_on = core::array::from_fn::<_, 8, _>(|lane| going_on >> lane & 1 == 1);
        }
        u64::from_le_bytes(open) & u64::MAX >> (64 - count)
    }
}

impl<K: Kernel> Asking<'_, K> {
    /// If so, heads are read a group at a time. Locating is then the longest stage, so the
    /// prefetches go there.
    #[inline(always)]
    fn glances_at_eight(self) -> bool {
        #[cfg(kernels = "x86")]
        return self.kernel.avx512().is_some();
        #[cfg(not(kernels = "x86"))]
        false
    }
}

impl<'a, K: Kernel> Lookup for Asking<'a, K> {
    type Work = Places<'a>;
    /// A table, a fingerprint, and whether its run goes on into the next block.
    type Read = (&'a Table, u64, bool);

    #[inline(always)]
    fn locate(self, hashes: &mut [u64], places: &mut Places<'a>) {
        for (key, &hash) in (0..places.heads.len()).zip(&*hashes) {
            let (shard, fingerprint) = self.shards.route(hash);
            let (head, quotient, high) = self.shards.tables[shard].locate(fingerprint);
            if self.glances_at_eight() {
                prefetch(head);
            }
            places.heads[key] = HeadOf(head);
            (places.quotients[key], places.highs[key]) = (quotient as u8, high as u8);
        }
    }

    #[inline(always)]
    fn fetch(self, places: &Places<'a>, key: usize) {
        if !self.glances_at_eight() {
            prefetch(places.heads[key].0);
        }
    }

    #[inline(always)]
    fn read(self, _: u64, places: &mut Places<'a>, key: usize, answer: &mut bool) {
        if self.glances_at_eight() {
            return;
        }
        let (quotient, high) = (places.quotients[key].into(), places.highs[key].into());
        let glance = glance(self.kernel, places.heads[key].0, quotient, high);
        (*answer, places.goes_on[key]) = (glance.may_hold, glance.goes_on);
    }

    #[inline(always)]
    #[cfg_attr(not(kernels = "x86"), expect(unused_variables))]
    fn settle(self, hashes: &[u64], places: &mut Places<'a>, answers: &mut Column<bool>) -> u64 {
        #[cfg(kernels = "x86")]
        if let Some(isa) = self.kernel.avx512() {
            // The answers stay false, but for those that a second read gives.
            return places.glance_at_all(isa, hashes.len());
        }
        answers.bits(hashes.len())
    }

    #[inline(always)]
    fn after_first(self, hash: u64, places: &Places<'a>, key: usize) -> Step<Self::Read> {
        let (shard, fingerprint) = self.shards.route(hash);
        Continue((&self.shards.tables[shard], fingerprint, places.goes_on[key]))
    }

    #[inline(always)]
    fn fetch_again(self, &(table, fingerprint, goes_on): &Self::Read) {
        table.prefetch(fingerprint, goes_on.into());
    }

    #[inline(always)]
    fn read_again(self, (table, fingerprint, _): Self::Read) -> Step<Self::Read> {
        Break(table.contains(self.kernel, fingerprint))
    }
}
