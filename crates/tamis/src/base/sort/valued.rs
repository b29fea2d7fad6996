//! Sorting hashes that each have a value, with the sort of bare hashes.
//!
//! Each hash lends its lowest bits to its own index while it is sorted. The index then fetches
//! those bits back, and the value with them, in one read. Hashes that differ only there are few,
//! and are put in order afterwards. Equal hashes keep the order in which they came.

use core::ops::RangeInclusive;

use super::sort_distinct;
use crate::base::cpu::{Level, prefetch};
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::base::workers::Workers;

/// An index must fit in the half of a word that a value leaves.
pub(crate) const MOST_HASHES: usize = u32::MAX as usize;
/// How far ahead the lent bits are prefetched.
const AHEAD: usize = 32;

/// As [`sort_distinct`], and each value moves with its hash. It takes 8 more bytes for each.
///
/// `merge` gives the one value of a hash that has different ones, from all of them in their order.
pub(crate) fn sort_with_values(
    level: Level,
    (hashes, values): (&mut [u64], &mut [u32]),
    span: RangeInclusive<u64>,
    workers: &Workers,
    mut merge: impl FnMut(u64, &mut [u32]) -> Result<u32>,
) -> Result<usize> {
    assert!(hashes.len() == values.len() && hashes.len() <= MOST_HASHES);
    let lent = (hashes.len() as u64).next_power_of_two() - 1;
    let per_task = hashes
        .len()
        .div_ceil(workers.tasks_for(hashes.len()))
        .max(1);
    let mut aside = Aligned::<u64>::zeroed(hashes.len() as u64)?;

    let tasks = (hashes.chunks_mut(per_task).zip(values.chunks(per_task)))
        .zip(aside.chunks_mut(per_task).zip((0..).step_by(per_task)));
    workers.map(tasks, |((hashes, values), (aside, first))| {
        for ((hash, &value), (aside, index)) in
            (hashes.iter_mut().zip(values)).zip(aside.iter_mut().zip(first..))
        {
            (*aside, *hash) = (*hash << 32 | u64::from(value), *hash & !lent | index);
        }
    });
    sort_distinct(
        level,
        hashes,
        span.start() & !lent..=span.end() | lent,
        workers,
    )?;
    let tasks = hashes.chunks_mut(per_task).zip(values.chunks_mut(per_task));
    workers.map(tasks, |(hashes, values)| {
        fetch_back(hashes, values, &aside, lent)
    });

    let (mut start, mut kept) = (0, 0);
    while start < hashes.len() {
        let is_alike = |hash: u64, other: u64| (hash ^ other) & !lent == 0;
        let lone = (hashes[start..].windows(2)).position(|pair| is_alike(pair[0], pair[1]));
        let lone = start..lone.map_or(hashes.len(), |count| start + count);
        if kept != start {
            hashes.copy_within(lone.clone(), kept);
            values.copy_within(lone.clone(), kept);
        }
        (start, kept) = (lone.end, kept + lone.len());

        let alike = hashes[start..].iter();
        let end = start + alike.take_while(|&&it| is_alike(it, hashes[start])).count();
        order(&mut hashes[start..end], &mut values[start..end], &mut aside);
        while start < end {
            let hash = hashes[start];
            let count = hashes[start..end].partition_point(|&other| other == hash);
            let own = &mut values[start..start + count];
            let agree = own.iter().all(|&value| value == own[0]);
            let value = if agree { own[0] } else { merge(hash, own)? };
            (hashes[kept], values[kept]) = (hash, value);
            (start, kept) = (start + count, kept + 1);
        }
    }
    Ok(kept)
}

fn fetch_back(hashes: &mut [u64], values: &mut [u32], aside: &[u64], lent: u64) {
    for (index, value) in values.iter_mut().enumerate() {
        if let Some(later) = hashes.get(index + AHEAD) {
            prefetch(aside.as_ptr().wrapping_add((later & lent) as usize));
        }
        let hash = &mut hashes[index];
        let own = aside[(*hash & lent) as usize];
        (*hash, *value) = (*hash & !lent | own >> 32 & lent, own as u32);
    }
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

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::vec::Vec;

    use super::*;
    use crate::base::hash::{mix, random_hashes};
    use crate::base::sort::ALL_HASHES;

    #[test]
    fn each_hash_meets_its_own_values_in_their_order() {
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
            for shape in shapes {
                let mut hashes = Vec::from_iter(random_hashes(1, count).into_iter().map(shape));
                let mut values = Vec::from_iter(0..count as u32);
                let mut expected = BTreeMap::<u64, Vec<u32>>::new();
                for (&hash, &value) in hashes.iter().zip(&values) {
                    expected.entry(hash).or_default().push(value);
                }
                let (lists, workers) = ((&mut hashes[..], &mut values[..]), Workers::new(threads));
                let merge = |_, values: &mut [u32]| Ok(digest(values));
                let kept = sort_with_values(Level::detect(), lists, ALL_HASHES, &workers, merge);
                let sorted = hashes.into_iter().zip(values).take(kept.unwrap());
                assert!(sorted.eq(expected.iter().map(|(&hash, own)| (hash, digest(own)))));
            }
        }
    }
}
