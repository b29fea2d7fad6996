//! Sorting hashes and dropping repeats, in linear time.
//!
//! Every static filter starts here. Each places a key by the top bits of its
//! hash, so one sort counts the distinct keys, puts them in the order of the
//! memory they will touch, and makes the result independent of the input's order.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::slice::IterMut;

use crate::base::cpu::prefetch;
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::base::workers::Workers;

/// Up to this many hashes are sorted without being partitioned first.
const LARGEST_LEAF: usize = 1 << 17;
/// The size that partitioning aims at: with its scratch, it fits a second-level cache.
const TYPICAL_LEAF: usize = 1 << 15;
/// Below this, clearing the counters takes longer than a comparison sort.
const SMALLEST_LEAF: usize = 200;
const MAX_DIGIT_BITS: u32 = 11;

/// Any hash at all.
pub(crate) const ALL_HASHES: RangeInclusive<u64> = 0..=u64::MAX;

/// Moves the distinct hashes to the front, ascending, and counts them. All lie in `span`.
pub(crate) fn sort_distinct(
    hashes: &mut [u64],
    span: RangeInclusive<u64>,
    workers: &Workers,
) -> Result<usize> {
    let mut scratch = Aligned::zeroed(hashes.len() as u64)?;
    Ok(sort_with(hashes, &mut scratch, span, workers))
}

/// [`sort_distinct`] with `scratch` as long as `hashes`.
pub(crate) fn sort_with(
    hashes: &mut [u64],
    scratch: &mut [u64],
    span: RangeInclusive<u64>,
    workers: &Workers,
) -> usize {
    if hashes.len() <= LARGEST_LEAF {
        return sort_leaf(hashes, scratch, span);
    }
    let bits = (hashes.len() / TYPICAL_LEAF)
        .ilog2()
        .clamp(4, MAX_DIGIT_BITS);
    let digit = Digit::top(&span, bits);
    let sizes = partition(hashes, scratch, digit, workers);

    // Each task sorts a run of buckets, and packs the results at the start of its own range.
    let total = hashes.len();
    let buckets_a_task = sizes.len().div_ceil(workers.tasks_for(total));
    let (mut from, mut to) = (scratch, &mut *hashes);
    let tasks = sizes
        .chunks(buckets_a_task)
        .enumerate()
        .map(|(task, sizes)| {
            let (start, length) = (total - to.len(), sizes.iter().sum());
            (
                start,
                task * buckets_a_task,
                sizes,
                split_off(&mut from, length),
                split_off(&mut to, length),
            )
        });
    let packed = workers.map(tasks, |(start, first_bucket, sizes, mut from, to)| {
        let mut kept = 0;
        for (bucket, &size) in (first_bucket..).zip(sizes) {
            let (from, to) = (split_off(&mut from, size), &mut to[kept..kept + size]);
            let distinct = sort_bucket(from, to, digit.span_of(bucket));
            to[..distinct].copy_from_slice(&from[..distinct]);
            kept += distinct;
        }
        start..start + kept
    });

    let mut kept = 0;
    for range in packed {
        if range.start != kept {
            hashes.copy_within(range.clone(), kept);
        }
        kept += range.len();
    }
    kept
}

fn sort_bucket(hashes: &mut [u64], scratch: &mut [u64], span: RangeInclusive<u64>) -> usize {
    if hashes.len() <= LARGEST_LEAF {
        return sort_leaf(hashes, scratch, span);
    }
    // Repeats or chosen hashes may fill only a sliver of the span.
    let (least, most) = hashes
        .iter()
        .fold((u64::MAX, 0), |(a, b), &hash| (a.min(hash), b.max(hash)));
    if least == most {
        1
    } else {
        sort_with(hashes, scratch, least..=most, &Workers::new(1))
    }
}

fn split_off<'a>(slice: &mut &'a mut [u64], length: usize) -> &'a mut [u64] {
    slice
        .split_off_mut(..length)
        .expect("the bucket sizes add up to the whole")
}

/// Some bits of a hash's offset within a span.
#[derive(Clone, Copy)]
struct Digit {
    base: u64,
    shift: u32,
    bits: u32,
}

impl Digit {
    fn top(span: &RangeInclusive<u64>, bits: u32) -> Self {
        let span_bits = u64::BITS - (span.end() - span.start()).leading_zeros();
        Self {
            base: *span.start(),
            shift: span_bits.saturating_sub(bits),
            bits,
        }
    }

    fn below(self) -> Self {
        Self {
            shift: self.shift.saturating_sub(self.bits),
            ..self
        }
    }

    #[inline(always)]
    fn of(self, hash: u64) -> usize {
        (hash.wrapping_sub(self.base) >> self.shift) as usize
            & ((1 << self.bits) - 1)
            & ((1 << MAX_DIGIT_BITS) - 1)
    }

    fn span_of(self, value: usize) -> RangeInclusive<u64> {
        let start = self.base.saturating_add((value as u64) << self.shift);
        start..=start.saturating_add((1 << self.shift) - 1)
    }
}

/// Copies `hashes` to `buckets` in the order of `digit`, and gives the size of each bucket.
fn partition(
    hashes: &[u64],
    mut buckets: &mut [u64],
    digit: Digit,
    workers: &Workers,
) -> Vec<usize> {
    let parts = hashes.chunks(hashes.len().div_ceil(workers.tasks_for(hashes.len())));
    let counts = workers.map(parts.clone(), |part| {
        let mut counts = vec![0; 1 << digit.bits];
        part.iter().for_each(|&hash| counts[digit.of(hash)] += 1);
        counts
    });

    let mut sizes = vec![0; 1 << digit.bits];
    let mut cursors: Vec<Vec<IterMut<'_, u64>>> = counts.iter().map(|_| Vec::new()).collect();
    for (bucket, size) in sizes.iter_mut().enumerate() {
        for (counts, cursors) in counts.iter().zip(&mut cursors) {
            *size += counts[bucket];
            cursors.push(split_off(&mut buckets, counts[bucket]).iter_mut());
        }
    }
    workers.map(parts.zip(cursors), |(part, mut cursors)| {
        for &hash in part {
            let place = cursors[digit.of(hash)]
                .next()
                .expect("room was counted for every hash");
            // The hardware follows far fewer streams than there are buckets.
            prefetch(core::ptr::from_mut(place).wrapping_add(8));
            *place = hash;
        }
    });
    sizes
}

/// Two counting passes order the top bits, enough of them that few hashes tie; insertion does the rest.
///
/// It never allocates, which embedded filters rely on, and takes up to 2^32 - 1 hashes.
pub(crate) fn sort_leaf(
    hashes: &mut [u64],
    scratch: &mut [u64],
    span: RangeInclusive<u64>,
) -> usize {
    if hashes.len() >= SMALLEST_LEAF {
        let high = Digit::top(&span, (hashes.len().ilog2() / 2 + 3).min(MAX_DIGIT_BITS));
        let low = high.below();
        let mut starts = [[0_u32; 1 << MAX_DIGIT_BITS]; 2];
        for (line, ahead) in hashes.chunks(8).zip(scratch.chunks(8)) {
            prefetch(ahead.as_ptr());
            for &hash in line {
                starts[0][low.of(hash)] += 1;
                starts[1][high.of(hash)] += 1;
            }
        }
        distribute(hashes, scratch, low, &mut starts[0]);
        distribute(scratch, hashes, high, &mut starts[1]);
        if let Some(distinct) = finish_by_insertion(hashes) {
            return distinct;
        }
    }
    // A leaf's size is bounded, so this keeps the whole sort linear.
    hashes.sort_unstable();
    finish_by_insertion(hashes).expect("sorted hashes need no moves")
}

#[inline(always)]
fn distribute(from: &[u64], to: &mut [u64], digit: Digit, counts: &mut [u32; 1 << MAX_DIGIT_BITS]) {
    let mut start = 0;
    for count in &mut counts[..1 << digit.bits] {
        start += core::mem::replace(count, start);
    }
    for &hash in from {
        let next = &mut counts[digit.of(hash)];
        to[*next as usize] = hash;
        *next += 1;
    }
}

/// Sorts nearly sorted hashes and drops repeats. If they are far from sorted it
/// gives up, leaving the same set of hashes.
fn finish_by_insertion(hashes: &mut [u64]) -> Option<usize> {
    let Some(&(mut largest)) = hashes.first() else {
        return Some(0);
    };
    let mut moves_left = 4 * hashes.len();
    let mut kept = 1;
    for index in 1..hashes.len() {
        let hash = hashes[index];
        if hash > largest {
            (hashes[kept], largest) = (hash, hash);
            kept += 1;
            continue;
        }
        let mut place = kept;
        while place > 0 && hashes[place - 1] > hash {
            place -= 1;
        }
        moves_left = moves_left.checked_sub(kept - place)?;
        if place == 0 || hashes[place - 1] != hash {
            let mut carried = hash;
            for slot in &mut hashes[place..=kept] {
                carried = core::mem::replace(slot, carried);
            }
            kept += 1;
        }
    }
    Some(kept)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

    #[test]
    fn equals_a_comparison_sort_on_even_crowded_and_repeated_hashes() {
        let shapes: [fn(u64) -> u64; 7] = [
            |hash| hash,
            |hash| hash >> 45,
            |hash| !(hash >> 20),
            |hash| crate::base::hash::mix(hash % 1000),
            |hash| hash >> (hash % 64),
            |hash| hash & 0xff00_0000_0000_00ff,
            |_| 7,
        ];
        for count in [0, 1, 2, 199, 200, 5000, LARGEST_LEAF + 1, 400_000] {
            for (seed, shape) in (0..).zip(shapes) {
                let mut hashes: Vec<u64> =
                    random_hashes(seed, count).into_iter().map(shape).collect();
                let mut expected = hashes.clone();
                expected.sort_unstable();
                expected.dedup();
                let distinct = sort_distinct(&mut hashes, ALL_HASHES, &Workers::new(2)).unwrap();
                assert!(
                    hashes[..distinct] == expected,
                    "{count} hashes of shape {seed}"
                );
            }
        }
    }
}
