//! Lookups in batches. Slots are located with vector code, and read one by one: gathers are slow on many CPUs.

use super::shape::{Shape, fingerprint};
use super::slot::{Width, with_width};
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::pipeline::{self, Column, Stages};

pub(super) fn contains(
    level: Level,
    shape: Shape,
    bits: u32,
    bytes: &[u8],
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    dispatch!(level, |_isa| with_width!(bits, |width| {
        let slots = width.slots(bytes);
        pipeline::run(
            &mut Matching {
                shape,
                slots,
                answers,
            },
            hashes,
            is_far(bytes.len()),
        );
    }));
}

struct Matching<'a, const BYTES: usize> {
    shape: Shape,
    slots: &'a [[u8; BYTES]],
    answers: &'a mut [bool],
}

#[derive(Default)]
struct Work {
    places: [Column<u32>; 3],
    fingerprints: Column<u32>,
    answers: Column<bool>,
}

impl Work {
    #[inline(always)]
    fn places_of(&self, key: usize) -> [u32; 3] {
        let [first, second, third] = &self.places;
        [first[key], second[key], third[key]]
    }
}

impl<const BYTES: usize> Stages for Matching<'_, BYTES> {
    type Work = Work;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], work: &mut Work) {
        // Nearly every filter is built at the first try, which does not scramble.
        if self.shape.multiplier != 1 {
            for hash in &mut *hashes {
                *hash = hash.wrapping_mul(self.shape.multiplier);
            }
        }
        let [first, second, third] = &mut work.places;
        for (key, &scrambled) in hashes.iter().enumerate() {
            [first[key], second[key], third[key]] = self.shape.slots_in_lanes(scrambled);
            work.fingerprints[key] = fingerprint(scrambled);
        }
    }

    #[inline(always)]
    fn fetch(&self, work: &Work, key: usize) {
        for place in work.places_of(key) {
            prefetch(self.slots.as_ptr().wrapping_add(place as usize));
        }
    }

    #[inline(always)]
    fn visit(&mut self, _: u64, work: &mut Work, key: usize) {
        work.answers[key] = Width.matches(self.slots, work.places_of(key), work.fingerprints[key]);
    }

    #[inline(always)]
    fn finish(&mut self, first: usize, hashes: &[u64], work: &mut Work) {
        work.answers
            .copy_to(&mut self.answers[first..][..hashes.len()]);
    }
}
