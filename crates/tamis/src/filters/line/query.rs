//! Reading a line, and following a key through the layers.

use core::ops::ControlFlow::{Break, Continue};

use super::directory::Shard;
use super::kernel::{Kernel, Reading, Window};
use super::shape::{MAX_HEAD_WORDS, Probe, Shape, next_hash, row_of};
use crate::base::cpu::prefetch;
use crate::traits::lookup::Step;

/// A line filter's parts, whatever its storage.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) shape: Shape,
    pub(super) shards: &'a [Shard],
    pub(super) payload: &'a [u8],
}

impl<'a> View<'a> {
    /// A head of eight words, which is a cache line.
    #[inline(always)]
    fn whole_head(&self, head: usize) -> &'a Window {
        &self.payload.as_chunks().0[head / 8]
    }

    /// Reads `count` words, at most eight, from word `start` on.
    #[inline(always)]
    fn read(&self, isa: impl Kernel, start: usize, count: u32, row: u64) -> Reading {
        // The kernel reads eight. They are placed so as to touch no cache line without need,
        // which also keeps them inside the padded section.
        let within_line = start as u32 % 8;
        let skipped = if count < 8 && within_line + count <= 8 {
            within_line
        } else {
            0
        };
        let window: &Window = self.payload[8 * (start - skipped as usize)..]
            .first_chunk()
            .expect("sections are padded");
        let reading = isa.read(window, row);
        let wanted = |bits: u8| bits >> skipped & u8::MAX >> (8 - count);
        Reading {
            parities: wanted(reading.parities),
            tops: wanted(reading.tops),
        }
    }

    #[inline(always)]
    pub(super) fn read_head(&self, isa: impl Kernel, head: usize, row: u64) -> Reading {
        if self.shape.bits >= MAX_HEAD_WORDS {
            return isa.read(self.whole_head(head), row);
        }
        self.read(isa, head, self.shape.bits, row)
    }

    #[inline(always)]
    pub(super) fn head_matches(&self, parities: u8, hash: u64) -> bool {
        parities == hash as u8 & self.shape.head_mask()
    }

    #[inline(always)]
    pub(super) fn tail_matches(&self, isa: impl Kernel, probe: Probe) -> bool {
        let (tail, row, words) = (
            self.shape.tail_of(probe),
            row_of(probe.hash),
            self.shape.tail_words(),
        );
        let mut parities = 0;
        for done in (0..words).step_by(8) {
            parities |= u64::from(
                self.read(isa, tail + done as usize, (words - done).min(8), row)
                    .parities,
            ) << done;
        }
        parities == probe.hash >> MAX_HEAD_WORDS & !(u64::MAX << words)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, word: usize, count: u32) {
        prefetch(self.payload.as_ptr().wrapping_add(8 * word));
        if count != MAX_HEAD_WORDS {
            prefetch(
                self.payload
                    .as_ptr()
                    .wrapping_add(8 * (word + count as usize - 1)),
            );
        }
    }

    /// Where a key goes from a head that bumped it, or else matched and has a tail.
    #[inline(always)]
    pub(super) fn after_head(&self, walk: Walk, is_bumped: bool) -> Step<Walk> {
        if !is_bumped {
            return Continue(Walk {
                is_at_tail: true,
                ..walk
            });
        }
        let (shard, hash) = (
            &self.shards[walk.shard as usize],
            next_hash(walk.probe.hash),
        );
        match shard.layers.get(usize::from(walk.depth)) {
            Some(layer) if layer.lines == 0 => Break(false),
            Some(&layer) => Continue(Walk {
                probe: self.shape.probe(layer, 0, hash),
                depth: walk.depth + 1,
                ..walk
            }),
            None => Break(shard.stash_holds(self.payload, hash)),
        }
    }

    /// Makes the read that `walk` is at.
    #[inline(always)]
    pub(super) fn step(&self, isa: impl Kernel, walk: Walk) -> Step<Walk> {
        let probe = walk.probe;
        if walk.is_at_tail {
            return Break(self.tail_matches(isa, probe));
        }
        let head = self.read_head(isa, self.shape.head_of(probe), row_of(probe.hash));
        let (is_bumped, matches) = (
            probe.order >= head.tops,
            self.head_matches(head.parities, probe.hash),
        );
        if !is_bumped && (self.shape.tail_words() == 0 || !matches) {
            return Break(matches);
        }
        self.after_head(walk, is_bumped)
    }

    /// Reads on from `step` to the answer.
    #[inline(always)]
    pub(super) fn finish(&self, isa: impl Kernel, mut step: Step<Walk>) -> bool {
        loop {
            match step {
                Break(answer) => return answer,
                Continue(walk) => step = self.step(isa, walk),
            }
        }
    }

    /// The answer for most keys, or else whether the key was bumped. Heads are whole lines.
    ///
    /// It is short because, in a loop, the fewer instructions a lookup has, the
    /// more cache misses overlap.
    #[inline(always)]
    pub(super) fn read_first_head(&self, isa: impl Kernel, hash: u64) -> Step<bool> {
        let probe = self.shape.first_probe(hash);
        let head = isa.read(self.whole_head(self.shape.head_of(probe)), row_of(hash));
        if probe.order >= head.tops {
            return Continue(true);
        }
        let matches = self.head_matches(head.parities, hash);
        if self.shape.tail_words() > 0 && matches {
            return Continue(false);
        }
        Break(matches)
    }
}

/// A key on its way through the layers.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub(super) probe: Probe,
    shard: u32,
    /// How many layers have bumped it.
    depth: u8,
    /// Whether its head matched, so that only its tail is left to read.
    pub(super) is_at_tail: bool,
}

impl Walk {
    #[inline(always)]
    pub(super) fn start(shape: Shape, hash: u64) -> Self {
        Self {
            probe: shape.first_probe(hash),
            shard: shape.shard_of(hash) as u32,
            depth: 0,
            is_at_tail: false,
        }
    }
}
