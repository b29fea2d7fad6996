//! Lookups in batches, a layer at a time.

use alloc::vec::Vec;

use super::directory::LATER_LAYERS;
use super::kernel::{Kernel, Reading};
use super::query::View;
use super::shape::{Layer, MAX_HEAD_WORDS, Probe, next_hash, row_of};
use crate::batch::{Aligned64, CHUNK, Hashes, Pending, PendingRoom, is_far, look_ahead};
use crate::cpu::{Level, dispatch};

/// Working memory for the keys of a chunk at one layer.
struct Scratch {
    heads: Aligned64<[usize; CHUNK]>,
    rows: Aligned64<[u64; CHUNK]>,
    /// Orders, thresholds and parities.
    bytes: Aligned64<[[u8; CHUNK]; 3]>,
    is_bumped: [bool; CHUNK],
    pending: PendingRoom,
}

/// The keys of a chunk that were bumped, a column for each thing known of them.
#[derive(Default)]
struct Bumped {
    /// Indices in the chunk.
    keys: Vec<u16>,
    hashes: Vec<u64>,
    layers: Vec<Layer>,
    answers: Vec<bool>,
}

impl View<'_> {
    pub(super) fn contains_batch(self, level: Level, hashes: Hashes<'_>, answers: &mut [bool]) {
        let mut scratch = Scratch {
            heads: Aligned64([0; CHUNK]),
            rows: Aligned64([0; CHUNK]),
            bytes: Aligned64([[0; CHUNK]; 3]),
            is_bumped: [false; CHUNK],
            pending: [0; CHUNK],
        };
        let mut bumped = Bumped::default();
        hashes.for_each_chunk(|first, chunk| {
            let (answers, scratch, bumped) = (&mut answers[first..], &mut scratch, &mut bumped);
            dispatch!(level, |isa| match self.shape.bits {
                // Twice, so that in this arm the compiler knows that a head is a whole line.
                MAX_HEAD_WORDS.. => self.contains_chunk(isa, chunk, answers, scratch, bumped),
                _ => self.contains_chunk(isa, chunk, answers, scratch, bumped),
            });
        });
    }

    #[inline(always)]
    fn contains_chunk(
        self,
        isa: impl Kernel,
        chunk: &[u64],
        answers: &mut [bool],
        scratch: &mut Scratch,
        bumped: &mut Bumped,
    ) {
        let mut refused = self.probe_layer(
            isa,
            &mut answers[..chunk.len()],
            scratch,
            #[inline(always)]
            |i| self.shape.first_probe(chunk[i]),
        );

        let Bumped {
            keys,
            hashes,
            layers,
            answers: passed,
        } = bumped;
        keys.resize(refused.len(), 0);
        hashes.resize(refused.len(), 0);
        layers.resize(refused.len(), Layer::default());
        passed.resize(refused.len(), false);
        let (keys, hashes, layers) = (&mut keys[..], &mut hashes[..], &mut layers[..]);

        for depth in 0..=LATER_LAYERS {
            let mut count = 0;
            for &i in refused {
                let i = usize::from(i);
                let (key, hash) = if depth == 0 {
                    (i, chunk[i])
                } else {
                    (keys[i].into(), hashes[i])
                };
                let shard = &self.shards[self.shape.shard_of(chunk[key])];
                match shard.layers.get(depth) {
                    Some(layer) if layer.lines == 0 => {}
                    Some(&layer) => {
                        (keys[count], hashes[count], layers[count]) = (key as u16, hash, layer);
                        count += 1;
                    }
                    None => answers[key] = shard.stash_holds(self.payload, next_hash(hash)),
                }
            }
            if count == 0 {
                return;
            }
            let (hashes, layers, passed) =
                (&mut hashes[..count], &layers[..count], &mut passed[..count]);
            for hash in &mut *hashes {
                *hash = next_hash(*hash);
            }
            refused = self.probe_layer(
                isa,
                passed,
                scratch,
                #[inline(always)]
                |i| self.shape.probe(layers[i], 0, hashes[i]),
            );
            for (&key, &passed) in keys.iter().zip(&*passed) {
                answers[usize::from(key)] = passed;
            }
        }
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
        let [orders, thresholds, parities] =
            scratch.bytes.0.each_mut().map(|bytes| &mut bytes[..count]);
        for i in 0..count {
            let probe = probe(i);
            (heads[i], rows[i], orders[i]) =
                (self.shape.head_of(probe), row_of(probe.hash), probe.order);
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
            answers[i] = self.head_matches(parities[i], probe(i).hash) & !is_bumped[i];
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
