//! Sorting hashes and dropping repeats, in linear time and in place.
//!
//! Every static filter starts here. Each places a key by the top bits of its
//! hash, so one sort counts the distinct keys, puts them in the order of the
//! memory they will touch, and makes the result independent of the input's order.
//!
//! There is a step for each level of memory. [`partition`] cuts what only main
//! memory holds into buckets that fit the second-level cache, a counting pass
//! cuts those into leaves that fit the first, and [`leaf`] sorts them.

mod leaf;
mod partition;
#[cfg(feature = "std")]
pub(crate) mod valued;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use crate::base::cpu::{Level, dispatch, prefetch, prefetch_near};
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::base::workers::Workers;
use leaf::{LARGEST_LEAF, LeafSorter};
use partition::partition;

/// Up to this many hashes are sorted through a second array, and more are partitioned first.
const LARGEST_BUCKET: usize = 1 << 18;
/// What partitioning aims at: with its second array, it fits a second-level cache.
const TYPICAL_BUCKET: usize = 1 << 16;
/// What a counting pass aims at, so that hardly any leaf is too large.
const TYPICAL_LEAF: usize = LARGEST_LEAF - LARGEST_LEAF / 12;
/// Below this, a comparison sort is done before a [`LeafSorter`] is cleared.
const FEW: usize = 100;

/// Any hash at all.
pub(crate) const ALL_HASHES: RangeInclusive<u64> = 0..=u64::MAX;

/// Moves the distinct hashes to the front, ascending, and counts them. All lie in `span`.
///
/// It takes a few megabytes a thread, and never more than the hashes do.
pub(crate) fn sort_distinct(
    level: Level,
    hashes: &mut [u64],
    span: RangeInclusive<u64>,
    workers: &Workers,
) -> Result<usize> {
    // The radix sort would add 6 KB to the gzipped download, and few who download it build.
    if cfg!(target_family = "wasm") {
        hashes.sort_unstable();
        return Ok(leaf::finish(hashes));
    }
    if hashes.len() <= LARGEST_BUCKET {
        let mut scratch = Aligned::zeroed(hashes.len() as u64)?;
        return Ok(sort_through(level, hashes, &mut scratch, span));
    }
    let digit = Digit::cutting(&span, hashes.len(), TYPICAL_BUCKET, partition::MAX_BITS);
    let no_loads = &mut vec![(); hashes.len()];
    let sizes = partition(level, (hashes, no_loads), digit, workers)?;

    // Each task sorts a run of buckets, and packs the results at the start of its own range.
    let buckets_a_task = sizes.len().div_ceil(workers.tasks_for(hashes.len()));
    let (total, mut rest) = (hashes.len(), &mut *hashes);
    let runs = sizes.chunks(buckets_a_task).enumerate();
    let tasks = runs.map(|(task, sizes)| {
        let start = total - rest.len();
        let own = split_off(&mut rest, sizes.iter().sum());
        (start, task * buckets_a_task, sizes, own)
    });
    let packed = workers.map(tasks, |(start, first_bucket, sizes, own)| {
        let spans = (first_bucket..).map(|bucket| digit.span_of(bucket));
        Ok(start..start + sort_buckets(level, own, sizes, spans)?)
    });
    let packed: Vec<_> = packed.into_iter().collect::<Result<_>>()?;
    let pack = |kept, range| keep(hashes, kept, range);
    Ok(packed.into_iter().fold(0, pack))
}

/// [`sort_distinct`] for buckets of these sizes and spans, which lie in order.
fn sort_buckets(
    level: Level,
    hashes: &mut [u64],
    sizes: &[usize],
    spans: impl Iterator<Item = RangeInclusive<u64>>,
) -> Result<usize> {
    let usual_sizes = sizes.iter().filter(|&&size| size <= LARGEST_BUCKET);
    let mut scratch = Aligned::zeroed(usual_sizes.max().map_or(0, |&size| size as u64))?;
    let (mut start, mut kept) = (0, 0);
    for (&size, span) in sizes.iter().zip(spans) {
        let bucket = &mut hashes[start..][..size];
        let distinct = if size <= LARGEST_BUCKET {
            sort_through(level, bucket, &mut scratch[..size], span)
        } else if let Some(span) = actual_span(bucket) {
            sort_distinct(level, bucket, span, &Workers::new(1))?
        } else {
            1
        };
        kept = keep(hashes, kept, start..start + distinct);
        start += size;
    }
    Ok(kept)
}

/// [`sort_distinct`] with no allocation, given `scratch` as long as `hashes`.
pub(crate) fn sort_through(
    level: Level,
    hashes: &mut [u64],
    scratch: &mut [u64],
    span: RangeInclusive<u64>,
) -> usize {
    if hashes.len() < FEW || u32::try_from(hashes.len()).is_err() {
        hashes.sort_unstable();
        return leaf::finish(hashes);
    }
    let leaves = &mut LeafSorter::new(level);
    if hashes.len() > LARGEST_LEAF {
        return sort_by_leaves(leaves, hashes, scratch, span);
    }
    scratch.copy_from_slice(hashes);
    leaves.sort(scratch, hashes, span)
}

fn sort_by_leaves(
    leaves: &mut LeafSorter,
    hashes: &mut [u64],
    mut scratch: &mut [u64],
    span: RangeInclusive<u64>,
) -> usize {
    let digit = Digit::cutting(&span, hashes.len(), TYPICAL_LEAF, u8::BITS);
    let (from, to) = (&*hashes, &mut *scratch);
    let ends = dispatch!(leaves.level, |_isa| distribute(from, to, digit));
    let (mut start, mut kept) = (0, 0);
    for (index, &end) in ends[..digit.count()].iter().enumerate() {
        let from = split_off(&mut scratch, (end - start) as usize);
        let to = &mut hashes[kept..][..from.len()];
        start = end;
        kept += if from.len() <= LARGEST_LEAF {
            leaves.sort(from, to, digit.span_of(index))
        } else {
            let distinct =
                actual_span(from).map_or(1, |span| sort_by_leaves(leaves, from, to, span));
            to[..distinct].copy_from_slice(&from[..distinct]);
            distinct
        };
    }
    kept
}

/// Copies hashes in the order of `digit`, and gives where each value of it ends.
#[inline(always)]
fn distribute(from: &[u64], to: &mut [u64], digit: Digit) -> [u32; 256] {
    let (lines, rest) = from.as_chunks::<8>();
    let mut places = [0_u32; 256];
    for line in lines {
        prefetch(line.as_ptr().wrapping_add(256));
        for &hash in line {
            places[digit.of(hash) % 256] += 1;
        }
    }
    for &hash in rest {
        places[digit.of(hash) % 256] += 1;
    }
    let mut start = 0;
    for place in &mut places {
        start += core::mem::replace(place, start);
    }
    for &hash in from {
        let next = &mut places[digit.of(hash) % 256];
        let place = *next as usize;
        *next += 1;
        // The hardware follows far fewer streams than this.
        prefetch_near(to.as_ptr().wrapping_add(place + 8));
        to[place] = hash;
    }
    places
}

/// Repeats or chosen hashes may fill only a sliver of their bucket's span. None if all are equal.
fn actual_span(hashes: &[u64]) -> Option<RangeInclusive<u64>> {
    let widen = |(least, most): (u64, u64), &hash: &u64| (least.min(hash), most.max(hash));
    let (least, most) = hashes.iter().fold((u64::MAX, 0), widen);
    (least < most).then_some(least..=most)
}

/// Puts `range` after the `kept` hashes at the front, and counts them all.
fn keep(hashes: &mut [u64], kept: usize, range: Range<usize>) -> usize {
    if range.start != kept {
        hashes.copy_within(range.clone(), kept);
    }
    kept + range.len()
}

fn split_off<'a, T>(slice: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    slice
        .split_off_mut(..length)
        .expect("the bucket sizes add up to the whole")
}

/// The top bits of a hash's offset within a span.
#[derive(Clone, Copy)]
struct Digit {
    base: u64,
    shift: u32,
    bits: u32,
}

impl Digit {
    /// The digit that cuts `count` even hashes into parts of at most `part`, if `max_bits` can.
    fn cutting(span: &RangeInclusive<u64>, count: usize, part: usize, max_bits: u32) -> Self {
        let parts = count.div_ceil(part).next_power_of_two();
        // Fewer parts would be no faster, as neighbouring hashes would wait for the same counter.
        let bits = parts.ilog2().clamp(2, max_bits);
        let span_bits = u64::BITS - (span.end() - span.start()).leading_zeros();
        Self {
            base: *span.start(),
            shift: span_bits.saturating_sub(bits),
            bits,
        }
    }

    fn count(self) -> usize {
        1 << self.bits
    }

    #[inline(always)]
    fn of(self, hash: u64) -> usize {
        (hash.wrapping_sub(self.base) >> self.shift) as usize
    }

    fn span_of(self, value: usize) -> RangeInclusive<u64> {
        let start = self.base.saturating_add((value as u64) << self.shift);
        start..=start.saturating_add((1 << self.shift) - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::{mix, random_hashes};

    const SHAPES: [fn(u64) -> u64; 9] = [
        |hash| hash,
        |hash| hash >> 45,
        |hash| !(hash >> 20),
        |hash| mix(hash % 1000),
        |hash| mix(hash % 100_000),
        |hash| hash >> (hash % 64),
        |hash| hash & 0xff00_0000_0000_00ff,
        |hash| hash & 0xffff_0000_0000_ffff,
        |_| 7,
    ];

    fn check(level: Level, count: usize, threads: usize) {
        for (seed, shape) in (0..).zip(SHAPES) {
            let mut hashes: Vec<u64> = random_hashes(seed, count).into_iter().map(shape).collect();
            let mut expected = hashes.clone();
            expected.sort_unstable();
            expected.dedup();
            let span = actual_span(&hashes).filter(|_| count % 2 == 1);
            let (span, workers) = (span.unwrap_or(ALL_HASHES), Workers::new(threads));
            let distinct = sort_distinct(level, &mut hashes, span, &workers).unwrap();
            assert!(
                hashes[..distinct] == expected,
                "{count} hashes of shape {seed} at {level:?}"
            );
        }
    }

    #[test]
    fn every_level_equals_a_comparison_sort_on_even_crowded_and_repeated_hashes() {
        for level in Level::supported() {
            for count in [
                0,
                1,
                2,
                FEW - 1,
                FEW,
                777,
                LARGEST_LEAF,
                LARGEST_LEAF + 1,
                30_000,
            ] {
                check(level, count, 1);
            }
        }
    }

    #[test]
    fn so_does_partitioning_on_one_thread_or_two() {
        check(Level::detect(), LARGEST_BUCKET + 1, 1);
        check(Level::detect(), 2 * LARGEST_BUCKET, 2);
    }
}
