//! Queries and inserts on the bins and the spare.

use super::bin::{self, Bin, FINGERPRINTS, fingerprint_of};
use super::shape::Shape;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::hash::remix;
use crate::filters::bloom;
use crate::traits::batch::{Aligned64, CHUNK, Hashes, Pending, is_far, look_ahead};

/// What the spare holds for a fingerprint that its bin had no room for.
#[inline(always)]
fn spare_hash(bin: usize, fingerprint: u32) -> u64 {
    remix(
        bin as u64 * u64::from(FINGERPRINTS) + u64::from(fingerprint),
        1,
    )
}

/// The bin and the fingerprint of each key of a chunk.
struct Places {
    bins: Aligned64<[usize; CHUNK]>,
    fingerprints: Aligned64<[u32; CHUNK]>,
}

impl Places {
    #[inline(always)]
    fn new() -> Self {
        Self {
            bins: Aligned64([0; CHUNK]),
            fingerprints: Aligned64([0; CHUNK]),
        }
    }

    #[inline(always)]
    fn of(&mut self, shape: Shape, hashes: &[u64]) -> (&[usize], &[u32]) {
        let fingerprints = &mut self.fingerprints.0[..hashes.len()];
        for (fingerprint, &hash) in fingerprints.iter_mut().zip(hashes) {
            *fingerprint = fingerprint_of(hash);
        }
        (shape.bins.pick_all(hashes, &mut self.bins.0), fingerprints)
    }
}

impl Shape {
    #[inline(always)]
    pub(super) fn contains(&self, level: Level, bytes: &[u8], hash: u64) -> bool {
        let (index, fingerprint) = (self.bins.pick(hash), fingerprint_of(hash));
        let bin: &Bin = &bytes.as_chunks().0[index];
        if bin::defers(bin, fingerprint) {
            return self.spare_contains(level, bytes, spare_hash(index, fingerprint));
        }
        dispatch!(level, |isa| bin::holds(isa, bin, fingerprint))
    }

    #[cold]
    fn spare_contains(&self, level: Level, bytes: &[u8], hash: u64) -> bool {
        self.spare
            .contains(level, &bytes[self.spare_start()..], hash)
    }

    pub(super) fn insert(&self, level: Level, bytes: &mut [u8], hash: u64) {
        let (index, fingerprint) = (self.bins.pick(hash), fingerprint_of(hash));
        let bin = &mut bytes.as_chunks_mut().0[index];
        if let Some(evicted) = dispatch!(level, |isa| bin::insert(isa, bin, fingerprint)) {
            self.spare.insert(
                level,
                &mut bytes[self.spare_start()..],
                spare_hash(index, evicted),
            );
        }
    }

    pub(super) fn contains_batch(
        self,
        level: Level,
        bytes: &[u8],
        hashes: Hashes<'_>,
        answers: &mut [bool],
    ) {
        let (bins, spare) = bytes.split_at(self.spare_start());
        let (bins, far): (&[Bin], _) = (bins.as_chunks().0, is_far(bytes.len()));
        let (places, room, scratch) = (
            &mut Places::new(),
            &mut [0; CHUNK],
            &mut bloom::Scratch::new(),
        );
        let (spare_hashes, spare_answers) = (&mut [0; CHUNK], &mut [false; CHUNK]);
        let bounds = &mut [[0; CHUNK]; 2];

        hashes.for_each_chunk(|first, chunk| {
            let answers = &mut answers[first..first + chunk.len()];
            let (places, room, bin_answers) = (&mut *places, &mut *room, &mut *answers);
            let (defers, bounds) = (&mut *spare_answers, &mut *bounds);
            let (deferred, indices, fingerprints) = dispatch!(level, |isa| {
                let (indices, fingerprints) = Places::of(places, self, chunk);
                let (answers, defers) =
                    (&mut bin_answers[..chunk.len()], &mut defers[..chunk.len()]);
                let [highs, lows] = bounds.each_mut().map(|bytes| &mut bytes[..chunk.len()]);
                look_ahead(
                    chunk.len(),
                    far,
                    #[inline(always)]
                    |i| prefetch(bins.as_ptr().wrapping_add(indices[i])),
                    #[inline(always)]
                    |i| {
                        let (bin, fingerprint) = (&bins[indices[i]], fingerprints[i]);
                        [highs[i], lows[i]] = bin::bound_bytes(bin);
                        answers[i] = bin::holds(isa, bin, fingerprint);
                    },
                );
                for i in 0..chunk.len() {
                    defers[i] = bin::is_past_bound([highs[i], lows[i]], fingerprints[i]);
                }
                (Pending::all_where(room, defers), indices, fingerprints)
            });

            for (hash, &i) in spare_hashes.iter_mut().zip(deferred) {
                *hash = spare_hash(indices[usize::from(i)], fingerprints[usize::from(i)]);
            }
            self.spare.contains_chunk(
                level,
                spare,
                &spare_hashes[..deferred.len()],
                spare_answers,
                scratch,
            );
            for (&i, &answer) in deferred.iter().zip(&*spare_answers) {
                answers[usize::from(i)] = answer;
            }
        });
    }

    pub(super) fn insert_batch(self, level: Level, bytes: &mut [u8], hashes: Hashes<'_>) {
        let far = is_far(bytes.len());
        let (bins, spare) = bytes.split_at_mut(self.spare_start());
        let (places, evicted, scratch) = (
            &mut Places::new(),
            &mut [0; CHUNK],
            &mut bloom::Scratch::new(),
        );

        hashes.for_each_chunk(|_, chunk| {
            let (bins, places, spare_hashes) =
                (bins.as_chunks_mut().0, &mut *places, &mut *evicted);
            let evicted_count = dispatch!(level, |isa| {
                let (indices, fingerprints) = places.of(self, chunk);
                let (first_bin, mut count) = (bins.as_ptr(), 0);
                look_ahead(
                    chunk.len(),
                    far,
                    #[inline(always)]
                    |i| prefetch(first_bin.wrapping_add(indices[i])),
                    #[inline(always)]
                    |i| {
                        if let Some(evicted) =
                            bin::insert(isa, &mut bins[indices[i]], fingerprints[i])
                        {
                            spare_hashes[count] = spare_hash(indices[i], evicted);
                            count += 1;
                        }
                    },
                );
                count
            });
            self.spare
                .insert_chunk(level, spare, &evicted[..evicted_count], scratch);
        });
    }
}
