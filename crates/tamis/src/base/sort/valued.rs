//! Sorting hashes that each have a value, with the sort of bare hashes.
//!
//! Each hash lends its lowest bits to its own index while it is sorted. The index then fetches
//! those bits back, and the value with them, in one read. Hashes that differ only there are few,
//! and are put in order afterwards.
//!
//! A long list is first partitioned with its values, so that those reads stay in the cache. That
//! saves time and 8 bytes a hash, but loses the order of a hash's values.

use core::ops::RangeInclusive;

use super::partition::{MAX_BITS, partition};
use super::{Digit, LARGEST_BUCKET, TYPICAL_BUCKET, sort_distinct, sort_through, split_off};
use crate::base::cpu::{Level, prefetch};
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::base::workers::Workers;

/// An index must fit in the half of a word that a value leaves.
pub(crate) const MOST_HASHES: usize = u32::MAX as usize;
/// How far ahead the lent bits are prefetched.
const AHEAD: usize = 32;

/// Hashes, and the value of each.
pub(crate) type Lists<'a> = (&'a mut [u64], &'a mut [u32]);

/// As [`sort_distinct`], and each value moves with its hash. It takes up to 8 more bytes for each.
///
/// `merge` gives the one value of a hash that has different ones, from all of them. They are in the
/// order in which they came only with `keeps_order`.
pub(crate) fn sort_with_values(
    level: Level,
    (hashes, values): Lists<'_>,
    span: RangeInclusive<u64>,
    workers: &Workers,
    keeps_order: bool,
    merge: impl FnMut(u64, &mut [u32]) -> Result<u32>,
) -> Result<usize> {
    assert!(hashes.len() == values.len() && hashes.len() <= MOST_HASHES);
    let has_repeats = match keeps_order || hashes.len() <= LARGEST_BUCKET {
        true => sort_whole(level, (hashes, values), span, workers)?,
        false => sort_in_buckets(level, (hashes, values), span, workers)?,
    };
    match has_repeats {
        true => merge_repeats((hashes, values), merge),
        false => Ok(hashes.len()),
    }
}

/// A stable sort, which says whether any hash repeats.
fn sort_whole(
    level: Level,
    (hashes, values): Lists<'_>,
    span: RangeInclusive<u64>,
    workers: &Workers,
) -> Result<bool> {
    let lent = lent_by(hashes);
    let per_task = (hashes.len().div_ceil(workers.tasks_for(hashes.len()))).max(1);
    let mut aside = Aligned::<u64>::zeroed(hashes.len() as u64)?;
    let tasks = (hashes.chunks_mut(per_task).zip(values.chunks_mut(per_task)))
        .zip(aside.chunks_mut(per_task).zip((0..).step_by(per_task)));
    workers.map(tasks, |(lists, (aside, first))| {
        lend(lists, aside, lent, first)
    });
    sort_distinct(level, hashes, widened(span, lent), workers)?;
    let tasks = hashes.chunks_mut(per_task).zip(values.chunks_mut(per_task));
    workers.map(tasks, |lists| fetch_back(lists, &aside, lent));
    Ok(order_alike((hashes, values), &mut aside, lent))
}

/// As [`sort_whole`], but not stable.
fn sort_in_buckets(
    level: Level,
    (mut hashes, mut values): Lists<'_>,
    span: RangeInclusive<u64>,
    workers: &Workers,
) -> Result<bool> {
    let digit = Digit::cutting(&span, hashes.len(), TYPICAL_BUCKET, MAX_BITS);
    let sizes = partition(level, (hashes, values), digit, workers)?;
    let buckets_a_task = sizes.len().div_ceil(workers.tasks_for(hashes.len()));
    let runs = sizes
        .chunks(buckets_a_task)
        .zip((0..).step_by(buckets_a_task));
    let tasks = runs.map(|(sizes, first_bucket)| {
        let count = sizes.iter().sum();
        (
            sizes,
            first_bucket,
            split_off(&mut hashes, count),
            split_off(&mut values, count),
        )
    });
    let repeats = workers.map(tasks, |(sizes, first_bucket, mut hashes, mut values)| {
        let usual_sizes = sizes.iter().filter(|&&size| size <= LARGEST_BUCKET);
        let mut memory = Aligned::zeroed(usual_sizes.max().map_or(0, |&size| 2 * size as u64))?;
        let mut has_repeats = false;
        for (&size, bucket) in sizes.iter().zip(first_bucket..) {
            let (hashes, values) = (split_off(&mut hashes, size), split_off(&mut values, size));
            let span = digit.span_of(bucket);
            if size > LARGEST_BUCKET {
                has_repeats |= sort_whole(level, (hashes, values), span, &Workers::new(1))?;
                continue;
            }
            let ((aside, scratch), lent) = (memory[..2 * size].split_at_mut(size), lent_by(hashes));
            lend((hashes, values), aside, lent, 0);
            sort_through(level, hashes, scratch, widened(span, lent));
            fetch_back((hashes, values), aside, lent);
            has_repeats |= order_alike((hashes, values), scratch, lent);
        }
        Ok(has_repeats)
    });
    (repeats.into_iter()).try_fold(false, |any, own: Result<bool>| Ok(any | own?))
}

/// The low bits that an index into `hashes` needs.
fn lent_by(hashes: &[u64]) -> u64 {
    (hashes.len() as u64).next_power_of_two() - 1
}

fn widened(span: RangeInclusive<u64>, lent: u64) -> RangeInclusive<u64> {
    span.start() & !lent..=span.end() | lent
}

fn lend((hashes, values): Lists<'_>, aside: &mut [u64], lent: u64, first: u64) {
    for ((hash, &mut value), (aside, index)) in
        (hashes.iter_mut().zip(values)).zip(aside.iter_mut().zip(first..))
    {
        (*aside, *hash) = (*hash << 32 | u64::from(value), *hash & !lent | index);
    }
}

fn fetch_back((hashes, values): Lists<'_>, aside: &[u64], lent: u64) {
    for (index, value) in values.iter_mut().enumerate() {
        if let Some(later) = hashes.get(index + AHEAD) {
            prefetch(aside.as_ptr().wrapping_add((later & lent) as usize));
        }
        let hash = &mut hashes[index];
        let own = aside[(*hash & lent) as usize];
        (*hash, *value) = (*hash & !lent | own >> 32 & lent, own as u32);
    }
}

/// Orders each run of hashes that differ only in their `lent` bits, and says whether any repeats.
fn order_alike((hashes, values): Lists<'_>, scratch: &mut [u64], lent: u64) -> bool {
    let is_alike = |hash: u64, other: u64| (hash ^ other) & !lent == 0;
    let (mut start, mut has_repeats) = (0, false);
    while let Some(lone) = (hashes[start..].windows(2)).position(|pair| is_alike(pair[0], pair[1]))
    {
        start += lone;
        let alike = hashes[start..]
            .iter()
            .take_while(|&&it| is_alike(it, hashes[start]));
        let run = start..start + alike.count();
        order(&mut hashes[run.clone()], &mut values[run.clone()], scratch);
        has_repeats |= hashes[run.clone()]
            .windows(2)
            .any(|pair| pair[0] == pair[1]);
        start = run.end;
    }
    has_repeats
}

/// A stable sort, through `scratch`, of hashes that differ only in their low halves.
fn order(hashes: &mut [u64], values: &mut [u32], scratch: &mut [u64]) {
    if hashes.is_sorted() {
        return;
    }
    let scratch = &mut scratch[..hashes.len()];
    for ((place, hash), index) in scratch.iter_mut().zip(&*hashes).zip(0..) {
        *place = hash << 32 | index;
    }
    scratch.sort_unstable();
    for (place, hash) in scratch.iter_mut().zip(hashes) {
        *hash = *hash >> 32 << 32 | *place >> 32;
        *place = values[*place as u32 as usize].into();
    }
    for (value, place) in values.iter_mut().zip(scratch) {
        *value = *place as u32;
    }
}

/// Leaves each of the sorted hashes once, at the front, and counts them.
fn merge_repeats(
    (hashes, values): Lists<'_>,
    mut merge: impl FnMut(u64, &mut [u32]) -> Result<u32>,
) -> Result<usize> {
    let (mut start, mut kept) = (0, 0);
    while let Some(&hash) = hashes.get(start) {
        let count = hashes[start..]
            .iter()
            .take_while(|&&other| other == hash)
            .count();
        let own = &mut values[start..start + count];
        let agree = own.iter().all(|&value| value == own[0]);
        let value = if agree { own[0] } else { merge(hash, own)? };
        (hashes[kept], values[kept]) = (hash, value);
        (start, kept) = (start + count, kept + 1);
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::vec::Vec;

    use super::*;
    use crate::base::hash::{mix, random_hashes};
    use crate::base::sort::ALL_HASHES;

    #[test]
    fn each_hash_meets_its_own_values_and_if_asked_in_their_order() {
        let shapes: [fn(u64) -> u64; 5] = [
            |hash| hash,
            |hash| mix(hash % 1000),
            |hash| hash >> 50,
            |hash| !(hash >> 40),
            |_| 7,
        ];
        let digest = |values: &[u32]| {
            (values.iter()).fold(0, |sum: u32, value| {
                sum.wrapping_mul(31).wrapping_add(*value)
            })
        };
        for (count, threads) in [(0, 1), (1, 1), (2, 1), (1024, 1), (5000, 1), (300_000, 2)] {
            for (shape, keeps_order) in shapes.iter().flat_map(|&it| [(it, true), (it, false)]) {
                let mut hashes = Vec::from_iter(random_hashes(1, count).into_iter().map(shape));
                let mut values = Vec::from_iter(0..count as u32);
                let mut expected = BTreeMap::<u64, Vec<u32>>::new();
                for (&hash, &value) in hashes.iter().zip(&values) {
                    expected.entry(hash).or_default().push(value);
                }
                let (lists, workers) = ((&mut hashes[..], &mut values[..]), Workers::new(threads));
                let merge = |_, values: &mut [u32]| {
                    if !keeps_order {
                        values.sort_unstable();
                    }
                    Ok(digest(values))
                };
                let kept = sort_with_values(
                    Level::detect(),
                    lists,
                    ALL_HASHES,
                    &workers,
                    keeps_order,
                    merge,
                );
                let sorted = hashes.into_iter().zip(values).take(kept.unwrap());
                assert!(sorted.eq(expected.iter().map(|(&hash, own)| (hash, digest(own)))));
            }
        }
    }
}
