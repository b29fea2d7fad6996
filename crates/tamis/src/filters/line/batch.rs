//! Lookups in batches.

use super::kernel::{Kernel, Readings};
use super::query::{View, Walk};
use super::shape::{MAX_HEAD_WORDS, ROW_MASK, next_hash};
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::storage::{At, LINE_BYTES, Rows};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::{self, Lookup, Step};
use crate::traits::pipeline::{Column, GROUP};

impl View<'_> {
    pub(super) fn contains_batch(self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let (view, far) = (&self, is_far(self.payload.len()));
        let lines = view
            .shape
            .first_heads()
            .and_then(|grid| grid.over(view.payload.as_chunks().0));
        dispatch!(level, |isa| match lines {
            // The guard always holds. With it, the compiler leaves out the code for narrow heads.
            Some(heads) if view.shape.bits >= MAX_HEAD_WORDS => {
                lookup::answer(
                    Asking {
                        isa,
                        view: *view,
                        heads,
                    },
                    hashes,
                    far,
                    answers,
                )
            }
            _ => lookup::answer(
                Asking {
                    isa,
                    view: *view,
                    heads: Narrow
                },
                hashes,
                far,
                answers
            ),
        });
    }
}

/// How the heads of the first layer are found and read.
trait Heads: Copy {
    type Place: Copy + Default;

    /// The key's head, and how far through that line its position is.
    fn locate(self, view: &View<'_>, hash: u64) -> (Self::Place, u32);

    fn fetch(self, view: &View<'_>, head: Self::Place);

    fn read(
        self,
        isa: impl Kernel,
        view: &View<'_>,
        heads: &[Self::Place; 4],
        rows: &[u64; 4],
    ) -> Readings;
}

/// Heads that are whole cache lines.
impl<'a> Heads for Rows<'a, LINE_BYTES> {
    type Place = At<'a, LINE_BYTES>;

    #[inline(always)]
    fn locate(self, _: &View<'_>, hash: u64) -> (Self::Place, u32) {
        let (head, fraction) = self.pick(hash);
        (At(head), fraction)
    }

    #[inline(always)]
    fn fetch(self, _: &View<'_>, head: Self::Place) {
        prefetch(head.0);
    }

    #[inline(always)]
    fn read(
        self,
        isa: impl Kernel,
        _: &View<'_>,
        &[a, b, c, d]: &[Self::Place; 4],
        rows: &[u64; 4],
    ) -> Readings {
        isa.read_four([a.0, b.0, c.0, d.0], rows)
    }
}

/// Heads of any width, by their offsets in words.
#[derive(Clone, Copy)]
struct Narrow;

impl Heads for Narrow {
    type Place = usize;

    #[inline(always)]
    fn locate(self, view: &View<'_>, hash: u64) -> (usize, u32) {
        let probe = view.shape.first_probe(hash);
        (view.shape.head_of(probe), probe.fraction)
    }

    #[inline(always)]
    fn fetch(self, view: &View<'_>, head: usize) {
        view.prefetch(head, view.shape.head_words());
    }

    #[inline(always)]
    fn read(
        self,
        isa: impl Kernel,
        view: &View<'_>,
        heads: &[usize; 4],
        rows: &[u64; 4],
    ) -> Readings {
        let mut readings = Readings::default();
        for key in 0..4 {
            readings.set(key, view.read_head(isa, heads[key], rows[key]));
        }
        readings
    }
}

#[derive(Clone, Copy)]
struct Asking<'a, I, H> {
    isa: I,
    view: View<'a>,
    heads: H,
}

/// The keys of a group at the first layer.
#[derive(Default)]
struct Work<P: Copy + Default> {
    heads: Column<P>,
    rows: Column<u64>,
    /// Each key's hash in the second layer.
    next_hashes: Column<u64>,
    /// The order in the high byte, and the fingerprint in the low.
    wanted: Column<u16>,
    thresholds: Column<u8>,
    parities: Column<u8>,
}

impl<P: Copy + Default> Work<P> {
    #[inline(always)]
    fn is_bumped(&self, key: usize) -> bool {
        (self.wanted[key] >> 8) as u8 >= self.thresholds[key]
    }
}

impl<I: Kernel, H: Heads> Lookup for Asking<'_, I, H> {
    type Work = Work<H::Place>;
    type Read = Walk;

    #[inline(always)]
    fn locate(self, hashes: &mut [u64], work: &mut Self::Work) {
        let mut wanted = Column::<u64>::default();
        for (key, &hash) in hashes.iter().enumerate() {
            let fraction;
            (work.heads[key], fraction) = self.heads.locate(&self.view, hash);
            work.next_hashes[key] = next_hash(hash);
            work.rows[key] = work.next_hashes[key] & ROW_MASK;
            wanted[key] = u64::from(self.view.shape.order_at(fraction)) << 8 | hash & 0xff;
        }
        // In a loop of its own, several vectors narrow into one.
        for key in 0..GROUP {
            work.wanted[key] = wanted[key] as u16;
        }
    }

    #[inline(always)]
    fn fetch(self, work: &Self::Work, key: usize) {
        self.heads.fetch(&self.view, work.heads[key]);
    }

    /// The keys past the end of a batch are harmless to read, so this reads the four at the first.
    #[inline(always)]
    fn read(self, _: u64, work: &mut Self::Work, key: usize, _: &mut bool) {
        if key.is_multiple_of(4) {
            let (heads, rows) = (
                &work.heads.as_chunks().0[key / 4],
                &work.rows.as_chunks().0[key / 4],
            );
            let readings = self.heads.read(self.isa, &self.view, heads, rows);
            work.parities.as_chunks_mut().0[key / 4] = readings.parities;
            work.thresholds.as_chunks_mut().0[key / 4] = readings.tops;
        }
    }

    #[inline(always)]
    fn settle(self, hashes: &[u64], work: &mut Self::Work, answers: &mut Column<bool>) -> u64 {
        let (has_tail, mut goes_on) = (self.view.shape.tail_words() > 0, Column::default());
        for key in 0..GROUP {
            answers[key] = self
                .view
                .head_matches(work.parities[key], work.wanted[key].into());
            goes_on[key] = work.is_bumped(key) | answers[key] & has_tail;
        }
        goes_on.bits(hashes.len())
    }

    #[inline(always)]
    fn after_first(self, hash: u64, work: &Self::Work, key: usize) -> Step<Walk> {
        if work.is_bumped(key) {
            self.view.after_bump(
                self.view.shape.shard_of(hash) as u32,
                0,
                work.next_hashes[key],
            )
        } else {
            self.view.first_tail(hash)
        }
    }

    #[inline(always)]
    fn fetch_again(self, walk: &Walk) {
        self.view.prefetch_for(walk);
    }

    #[inline(always)]
    fn read_again(self, walk: Walk) -> Step<Walk> {
        self.view.step(self.isa, walk)
    }
}
