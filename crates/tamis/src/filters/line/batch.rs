//! Lookups in batches, a layer at a time.

use alloc::vec::Vec;

use super::directory::LATER_LAYERS;
use super::kernel::{Kernel, Reading};
use super::query::View;
use super::shape::{Layer, MAX_HEAD_WORDS, Probe, next_hash, row_of};
use crate::base::cpu::{Level, dispatch};
use crate::traits::batch::{Aligned64, CHUNK, Hashes, Pending, PendingRoom, is_far, look_ahead};

/// Working memory for the keys of a chunk at one layer.
struct Scratch {
    heads: Aligned64<[usize; CHUNK]>,
    rows: Aligned64<[u64; CHUNK]>,
    /// Orders, fingerprints, thresholds and parities: bytes, so that a vector compares 64 keys.
    bytes: Aligned64<[[u8; CHUNK]; 4]>,
    is_bumped: [bool; CHUNK],
    pending: PendingRoom,
}

/// A key that waits for a later layer.
#[derive(Clone, Copy)]
struct Bumped {
    /// Its index in the batch.
    key: usize,
    shard: usize,
    /// Its hash in the layer that bumped it.
    hash: u64,
}

/// The bumped keys of several chunks. They go on together, as each pass waits for memory once.
#[derive(Default)]
struct Backlog {
    keys: Vec<Bumped>,
    hashes: Vec<u64>,
    layers: Vec<Layer>,
    answers: Vec<bool>,
}

impl View<'_> {
    pub(super) fn contains_batch(self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let mut scratch = Scratch {
            heads: Aligned64([0; CHUNK]),
            rows: Aligned64([0; CHUNK]),
            bytes: Aligned64([[0; CHUNK]; 4]),
            is_bumped: [false; CHUNK],
            pending: [0; CHUNK],
        };
        let mut backlog = Backlog::default();
        hashes.for_each_chunk(|first, chunk| {
            let (answers, scratch, backlog) = (&mut *answers, &mut scratch, &mut backlog);
            dispatch!(level, |isa| match self.shape.bits {
                // Twice, so that in this arm the compiler knows that a head is a whole line.
                MAX_HEAD_WORDS.. => self.take_chunk(isa, first, chunk, answers, scratch, backlog),
                _ => self.take_chunk(isa, first, chunk, answers, scratch, backlog),
            });
        });
    }

    #[inline(always)]
    fn take_chunk(
        self,
        isa: impl Kernel,
        first: usize,
        chunk: &[u64],
        answers: &mut [bool],
        scratch: &mut Scratch,
        backlog: &mut Backlog,
    ) {
        let refused = self.probe_layer(
            isa,
            &mut answers[first..][..chunk.len()],
            scratch,
            #[inline(always)]
            |i| self.shape.first_probe(chunk[i]),
        );
        backlog.keys.extend(refused.iter().map(|&i| {
            let hash = chunk[usize::from(i)];
            Bumped {
                key: first + usize::from(i),
                shard: self.shape.shard_of(hash),
                hash,
            }
        }));
        if backlog.keys.len() >= CHUNK - CHUNK / 4 || first + chunk.len() == answers.len() {
            self.clear_backlog(isa, answers, scratch, backlog);
        }
    }

    #[inline(always)]
    fn clear_backlog(
        self,
        isa: impl Kernel,
        answers: &mut [bool],
        scratch: &mut Scratch,
        backlog: &mut Backlog,
    ) {
        let room = backlog.keys.len().min(CHUNK);
        backlog.hashes.resize(room, 0);
        backlog.layers.resize(room, Layer::default());
        backlog.answers.resize(room, false);
        for mut keys in backlog.keys.chunks_mut(CHUNK) {
            for depth in 0..=LATER_LAYERS {
                let mut count = 0;
                for i in 0..keys.len() {
                    let bumped = keys[i];
                    let shard = &self.shards[bumped.shard];
                    match shard.layers.get(depth) {
                        Some(layer) if layer.lines == 0 => {}
                        Some(&layer) => {
                            (keys[count], backlog.layers[count]) = (bumped, layer);
                            backlog.hashes[count] = bumped.hash;
                            count += 1;
                        }
                        None => {
                            answers[bumped.key] =
                                shard.stash_holds(self.payload, next_hash(bumped.hash))
                        }
                    }
                }
                if count == 0 {
                    break;
                }
                let (hashes, layers) = (&mut backlog.hashes[..count], &backlog.layers[..count]);
                hashes.iter_mut().for_each(|hash| *hash = next_hash(*hash));
                let refused = self.probe_layer(
                    isa,
                    &mut backlog.answers[..count],
                    scratch,
                    #[inline(always)]
                    |i| self.shape.probe(layers[i], 0, hashes[i]),
                );
                for (bumped, &passed) in keys.iter().zip(&backlog.answers[..count]) {
                    answers[bumped.key] = passed;
                }
                for (place, &i) in refused.iter().enumerate() {
                    let i = usize::from(i);
                    keys[place] = Bumped {
                        hash: hashes[i],
                        ..keys[i]
                    };
                }
                keys = &mut keys[..refused.len()];
            }
        }
        backlog.keys.clear();
    }

    /// Answers for each probe, and lists those that were bumped. They answer no, for now.
    #[inline(always)]
    fn probe_layer<'a>(
        self,
        isa: impl Kernel,
        answers: &mut [bool],
        scratch: &'a mut Scratch,
        probe: impl Fn(usize) -> Probe,
    ) -> &'a [u16] {
        let (count, far) = (answers.len(), is_far(self.payload.len()));
        let (heads, rows) = (&mut scratch.heads.0[..count], &mut scratch.rows.0[..count]);
        let [orders, fingerprints, thresholds, parities] =
            scratch.bytes.0.each_mut().map(|bytes| &mut bytes[..count]);
        for i in 0..count {
            let probe = probe(i);
            (heads[i], rows[i]) = (self.shape.head_of(probe), row_of(probe.hash));
            (orders[i], fingerprints[i]) = (probe.order, probe.hash as u8);
        }
        look_ahead(
            count,
            far,
            #[inline(always)]
            |i| self.prefetch(heads[i], self.shape.head_words()),
            #[inline(always)]
            |i| {
                Reading {
                    parities: parities[i],
                    tops: thresholds[i],
                } = self.read_head(isa, heads[i], rows[i])
            },
        );
        let is_bumped = &mut scratch.is_bumped[..count];
        for i in 0..count {
            is_bumped[i] = orders[i] >= thresholds[i];
            answers[i] = self.head_matches(parities[i], fingerprints[i].into()) & !is_bumped[i];
        }

        if self.shape.tail_words() > 0 {
            let matched = Pending::all_where(&mut scratch.pending, answers);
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
        Pending::all_where(&mut scratch.pending, is_bumped)
    }
}
