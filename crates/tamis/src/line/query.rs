//! Lookups in a line filter.

use alloc::vec::Vec;

use super::directory::Shard;
use super::kernel::{Kernel, Reading, Window};
use super::shape::{MAX_HEAD_WORDS, Probe, Shape, next_hash, row_of};
use crate::batch::{Aligned64, CHUNK, Hashes, Pending, PendingRoom, is_far, look_ahead};
use crate::cpu::{Level, dispatch, prefetch};

/// A line filter's parts, whatever its storage.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) shape: Shape,
    pub(super) shards: &'a [Shard],
    pub(super) payload: &'a [u8],
}

/// Evaluates `$body` twice over, so that from 8 bits up the compiler knows a head is a whole line.
macro_rules! with_head_width_known {
    ($view:expr, $body:expr) => {
        if $view.shape.bits >= MAX_HEAD_WORDS {
            $body
        } else {
            $body
        }
    };
}

impl View<'_> {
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
    fn read_head(&self, isa: impl Kernel, head: usize, row: u64) -> Reading {
        self.read(isa, head, self.shape.head_words(), row)
    }

    #[inline(always)]
    fn head_matches(&self, parities: u8, hash: u64) -> bool {
        parities == hash as u8 & self.shape.head_mask()
    }

    #[inline(always)]
    fn tail_matches(&self, isa: impl Kernel, probe: Probe) -> bool {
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
    fn prefetch(&self, word: usize, count: u32) {
        prefetch(self.payload.as_ptr().wrapping_add(8 * word));
        if count != MAX_HEAD_WORDS {
            prefetch(
                self.payload
                    .as_ptr()
                    .wrapping_add(8 * (word + count as usize - 1)),
            );
        }
    }

    /// Where a key goes after `depth` later layers, and the first, have bumped it; or else the answer.
    #[inline(always)]
    fn after_bump(&self, shard: usize, depth: usize, bumped_hash: u64) -> Result<Probe, bool> {
        let (shard, hash) = (&self.shards[shard], next_hash(bumped_hash));
        match shard.layers.get(depth) {
            Some(&layer) if layer.lines > 0 => Ok(self.shape.probe(layer, 0, hash)),
            Some(_) => Err(false),
            None => Err(shard.stash_holds(self.payload, hash)),
        }
    }

    #[inline(always)]
    pub(super) fn contains(&self, isa: impl Kernel, hash: u64) -> bool {
        with_head_width_known!(self, {
            let (mut probe, mut depth) = (self.shape.first_probe(hash), 0);
            loop {
                let head = self.read_head(isa, self.shape.head_of(probe), row_of(probe.hash));
                if probe.order < head.tops {
                    let matches = self.head_matches(head.parities, probe.hash);
                    return if self.shape.tail_words() == 0 {
                        matches
                    } else {
                        matches && self.tail_matches(isa, probe)
                    };
                }
                match self.after_bump(self.shape.shard_of(hash), depth, probe.hash) {
                    Ok(next) => (probe, depth) = (next, depth + 1),
                    Err(answer) => return answer,
                }
            }
        })
    }

    pub(super) fn contains_batch(self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let mut scratch = Scratch::new();
        hashes.for_each_chunk(|first, chunk| {
            let (answers, scratch) = (&mut answers[first..first + chunk.len()], &mut scratch);
            dispatch!(level, |isa| with_head_width_known!(
                self,
                self.contains_chunk(isa, chunk, answers, scratch)
            ));
        });
    }

    #[inline(always)]
    fn contains_chunk(
        &self,
        isa: impl Kernel,
        hashes: &[u64],
        answers: &mut [bool],
        scratch: &mut Scratch,
    ) {
        let Scratch {
            heads,
            bumped,
            matched,
            waiting,
            probes,
        } = scratch;
        let refused = self.probe_layer(
            isa,
            hashes.len(),
            #[inline(always)]
            |i| self.shape.first_probe(hashes[i]),
            heads,
            answers,
            bumped,
            matched,
        );
        waiting.clear();
        waiting.extend(refused.iter().map(|&key| (key, hashes[usize::from(key)])));

        let mut depth = 0;
        while !waiting.is_empty() {
            probes.clear();
            for &(key, hash) in waiting.iter() {
                match self.after_bump(self.shape.shard_of(hashes[usize::from(key)]), depth, hash) {
                    Ok(probe) => probes.push((key, probe)),
                    Err(answer) => answers[usize::from(key)] = answer,
                }
            }
            let passed = &mut [false; CHUNK][..probes.len()];
            let refused = self.probe_layer(
                isa,
                probes.len(),
                #[inline(always)]
                |i| probes[i].1,
                heads,
                passed,
                bumped,
                matched,
            );
            for (&(key, _), &passed) in probes.iter().zip(&*passed) {
                answers[usize::from(key)] = passed;
            }
            waiting.clear();
            waiting.extend(
                refused
                    .iter()
                    .map(|&i| probes[usize::from(i)])
                    .map(|(key, probe)| (key, probe.hash)),
            );
            depth += 1;
        }
    }

    /// Answers for `count` probes, and lists those that were bumped, whose answers mean nothing.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn probe_layer<'a>(
        &self,
        isa: impl Kernel,
        count: usize,
        probe: impl Fn(usize) -> Probe,
        heads: &mut Heads,
        answers: &mut [bool],
        bumped: &'a mut PendingRoom,
        matched: &mut PendingRoom,
    ) -> &'a [u16] {
        let far = is_far(self.payload.len());
        let (starts, rows) = (&mut heads.starts.0[..count], &mut heads.rows.0[..count]);
        let [orders, thresholds, parities] =
            heads.bytes.0.each_mut().map(|bytes| &mut bytes[..count]);
        for i in 0..count {
            let probe = probe(i);
            (starts[i], rows[i], orders[i]) =
                (self.shape.head_of(probe), row_of(probe.hash), probe.order);
        }
        look_ahead(
            count,
            far,
            #[inline(always)]
            |i| self.prefetch(starts[i], self.shape.head_words()),
            #[inline(always)]
            |i| {
                Reading {
                    parities: parities[i],
                    tops: thresholds[i],
                } = self.read_head(isa, starts[i], rows[i])
            },
        );
        let (answers, is_bumped) = (&mut answers[..count], &mut heads.is_bumped[..count]);
        for i in 0..count {
            is_bumped[i] = orders[i] >= thresholds[i];
            answers[i] = self.head_matches(parities[i], probe(i).hash) & !is_bumped[i];
        }

        if self.shape.tail_words() > 0 {
            let matched = Pending::all_where(matched, answers);
            look_ahead(
                matched.len(),
                far,
                #[inline(always)]
                |i| {
                    self.prefetch(
                        self.shape.tail_of(probe(matched[i].into())),
                        self.shape.tail_words(),
                    )
                },
                #[inline(always)]
                |i| {
                    answers[usize::from(matched[i])] =
                        self.tail_matches(isa, probe(matched[i].into()))
                },
            );
        }
        Pending::all_where(bumped, is_bumped)
    }
}

/// What is asked of the heads of a chunk's lines, and what they answer.
struct Heads {
    starts: Aligned64<[usize; CHUNK]>,
    rows: Aligned64<[u64; CHUNK]>,
    /// Orders, thresholds and parities.
    bytes: Aligned64<[[u8; CHUNK]; 3]>,
    is_bumped: [bool; CHUNK],
}

/// Working memory for one chunk of a batch.
struct Scratch {
    heads: Heads,
    bumped: PendingRoom,
    matched: PendingRoom,
    /// Bumped keys: their index in the chunk, and their hash in the layer that bumped them.
    waiting: Vec<(u16, u64)>,
    probes: Vec<(u16, Probe)>,
}

impl Scratch {
    #[inline(always)]
    fn new() -> Self {
        let heads = Heads {
            starts: Aligned64([0; CHUNK]),
            rows: Aligned64([0; CHUNK]),
            bytes: Aligned64([[0; CHUNK]; 3]),
            is_bumped: [false; CHUNK],
        };
        Self {
            heads,
            bumped: [0; CHUNK],
            matched: [0; CHUNK],
            waiting: Vec::new(),
            probes: Vec::new(),
        }
    }
}
