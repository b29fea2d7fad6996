//! Reading a line, and single lookups.

use super::directory::{LATER_LAYERS, Shard};
use super::kernel::{Kernel, Reading, Window};
use super::shape::{MAX_HEAD_WORDS, Probe, Shape, next_hash, row_of};
use crate::base::cpu::{Level, dispatch, prefetch};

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

    /// The answer for most keys of most filters, or `None` if it takes [`Self::contains`].
    ///
    /// It is short because, in a loop, the fewer instructions a lookup has, the
    /// more cache misses overlap.
    #[inline(always)]
    pub(super) fn settled_by_first_head(&self, level: Level, hash: u64) -> Option<bool> {
        if self.shape.bits < MAX_HEAD_WORDS {
            return None;
        }
        let probe = self.shape.first_probe(hash);
        let (window, row) = (self.whole_head(self.shape.head_of(probe)), row_of(hash));
        let head = dispatch!(level, |isa| isa.read(window, row));
        let matches = self.head_matches(head.parities, hash);
        (probe.order < head.tops && (self.shape.tail_words() == 0 || !matches)).then_some(matches)
    }

    #[inline(always)]
    pub(super) fn contains(&self, isa: impl Kernel, hash: u64) -> bool {
        let (shard, mut probe) = (
            &self.shards[self.shape.shard_of(hash)],
            self.shape.first_probe(hash),
        );
        for depth in 0..=LATER_LAYERS {
            let head = self.read_head(isa, self.shape.head_of(probe), row_of(probe.hash));
            if probe.order < head.tops {
                let matches = self.head_matches(head.parities, probe.hash);
                return if self.shape.tail_words() == 0 {
                    matches
                } else {
                    matches && self.tail_matches(isa, probe)
                };
            }
            match shard.layers.get(depth) {
                Some(layer) if layer.lines == 0 => return false,
                Some(&layer) => probe = self.shape.probe(layer, 0, next_hash(probe.hash)),
                None => {}
            }
        }
        shard.stash_holds(self.payload, next_hash(probe.hash))
    }
}
