//! Building a shard: a run of buckets, each solved by itself.

use alloc::vec::Vec;
use core::ops::Range;

use super::arrange::{Arrangement, Search};
use super::keys::Keys;
use super::place::Entry;
use super::shape::{Geometry, Shape};
use super::solve::Solver;
use crate::base::cpu::{Algebra, Level, dispatch};
use crate::base::error::Result;
use crate::base::hash::reduce;
use crate::base::storage::{try_reserve, try_with_capacity};

/// About one in twenty fails, so only chosen hashes use them all.
const MOST_ELIMINATIONS: usize = 16;

/// A shard's share of each part of the payload. Its entries count blocks from its own first.
#[derive(Default, PartialEq)]
pub(super) struct Shard {
    pub(super) heads: Vec<u8>,
    pub(super) tails: Vec<u8>,
    pub(super) stash: Vec<u8>,
    pub(super) entries: Vec<Entry>,
}

impl Shard {
    /// Its part of the table, in a filter where it starts at `first_block`.
    pub(super) fn table(&self, first_block: u64) -> Vec<u8> {
        let entries = self.entries.iter().map(|entry| entry.moved(first_block));
        entries.flat_map(|entry| entry.0.to_le_bytes()).collect()
    }

    pub(super) fn count_in(&self, geometry: &mut Geometry) {
        geometry.blocks += (self.heads.len() / geometry.shape.head_bytes()) as u64;
        geometry.stashed += (self.stash.len() / geometry.shape.stashed_bytes()) as u64;
    }
}

struct Bucket<'a> {
    keys: Keys<'a>,
    search: Search,
    eliminations: usize,
    entry: Entry,
    /// Its place among the words of the solved buckets.
    words: Range<usize>,
}

/// Builds the shard of these `buckets`. `keys` are all that they have.
pub(super) fn build_shard(
    level: Level,
    shape: Shape,
    buckets: Range<u32>,
    mut keys: Keys<'_>,
) -> Result<Shard> {
    if shape.value_bits == 0 {
        keys.codes = &[];
    }
    let buckets = &mut Vec::from_iter(buckets.map(|bucket| {
        let keys = keys.take_while(|hash| reduce(hash, shape.buckets.into()) == bucket.into());
        Bucket {
            keys,
            search: Search::new(keys.hashes.len()),
            eliminations: 0,
            entry: Entry::STASHED,
            words: 0..0,
        }
    }))[..];
    let unsolved = &mut *buckets;
    let words = dispatch!(level, |isa| solve_all(isa, shape, unsolved))?;

    let blocks = words.len() / shape.planes();
    let mut shard = Shard {
        heads: try_with_capacity(blocks * shape.head_bytes())?,
        tails: try_with_capacity(blocks * shape.tail_bytes())?,
        ..Shard::default()
    };
    for bucket in buckets {
        let first_block = shard.heads.len() / shape.head_bytes();
        shard.entries.push(bucket.entry.moved(first_block as u64));
        for block in words[bucket.words.clone()].chunks(shape.planes()) {
            let (head, tail) = block.as_flattened().split_at(shape.head_bytes());
            shard.heads.extend_from_slice(head);
            shard.tails.extend_from_slice(tail);
        }
        if bucket.entry == Entry::STASHED {
            let Keys { hashes, codes } = bucket.keys;
            try_reserve(&mut shard.stash, hashes.len() * shape.stashed_bytes())?;
            for (index, hash) in hashes.iter().enumerate() {
                shard.stash.extend_from_slice(&hash.to_le_bytes());
                if let Some(&code) = codes.get(index) {
                    shard
                        .stash
                        .extend_from_slice(&u64::from(code).to_le_bytes());
                }
            }
        }
    }
    Ok(shard)
}

/// Gives each bucket that can be solved its entry and its words, which come in no set order.
#[inline(always)]
fn solve_all<L: Algebra>(isa: L, shape: Shape, buckets: &mut [Bucket]) -> Result<Vec<[u8; 4]>> {
    let (mut solver, mut words) = (Solver::new(isa, shape), Vec::new());
    let mut arrangements = alloc::vec![Arrangement::default(); Solver::<L>::LANES];
    // Lanes wait for the longest, so buckets of a size go together: a job is a size above an index.
    let job = |(bucket, index): (&Bucket, u64)| (bucket.keys.hashes.len() as u64) << 32 | index;
    let index_of = |job: u64| job as u32 as usize;
    let (mut pending, mut in_lanes) =
        (Vec::from_iter(buckets.iter().zip(0..).map(job)), Vec::new());
    pending.sort_unstable();
    while !pending.is_empty() {
        while let Some(arrangement) = arrangements.get_mut(in_lanes.len())
            && let Some(job) = pending.pop()
        {
            let bucket = &mut buckets[index_of(job)];
            if bucket.eliminations < MOST_ELIMINATIONS
                && (bucket.search).next(bucket.keys, shape.buckets, arrangement)
            {
                bucket.eliminations += 1;
                in_lanes.push(job);
            }
        }
        let failed = solver.solve(&arrangements[..in_lanes.len()]);
        for (lane, (job, arrangement)) in in_lanes.drain(..).zip(&arrangements).enumerate() {
            if failed >> lane & 1 == 1 {
                pending.push(job);
                continue;
            }
            let start = words.len();
            try_reserve(&mut words, arrangement.blocks() * shape.planes())?;
            for block in 0..arrangement.blocks() {
                words.extend(solver.block(lane, block).map(u32::to_le_bytes));
            }
            let bucket = &mut buckets[index_of(job)];
            (bucket.entry, bucket.words) = (arrangement.entry, start..words.len());
        }
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::cpu::Portable;
    use crate::base::hash::random_hashes;
    use crate::filters::line::kernel::Kernel;
    use crate::filters::line::place::row_of;
    use crate::filters::line::shape::Sharding;

    /// In the largest filter, the hashes of a bucket differ in only 36 bits, and 32 are fingerprint.
    #[test]
    fn buckets_of_the_largest_filter_have_their_size_and_rate_at_every_level_of_kernels() {
        const COUNT: u32 = 40;
        let buckets = Sharding::new(1 << 40).buckets();
        let shape = Shape {
            bits: 32,
            value_bits: 0,
            buckets,
        };
        for first in [0, buckets / 3, buckets - COUNT] {
            let start_of = |bucket| (u128::from(bucket) << 64).div_ceil(buckets.into());
            let (start, span) = (start_of(first), start_of(first + COUNT) - start_of(first));
            let draw = |seed, count| {
                let within = |hash| start as u64 + reduce(hash, span as u64);
                let mut hashes = Vec::from_iter(random_hashes(seed, count).into_iter().map(within));
                hashes.sort_unstable();
                hashes.dedup();
                hashes
            };
            let members = draw(1, ((u64::from(COUNT) << 40) / u64::from(buckets)) as usize);
            let build = |level| {
                build_shard(level, shape, first..first + COUNT, Keys::bare(&members)).unwrap()
            };
            let shard = build(Level::detect());
            assert!(Level::supported().all(|level| build(level) == shard));
            assert!(shard.stash.is_empty() && shard.heads.len() < members.len() * 103 / 100);

            let wrong_bits = |hash: u64| {
                let entry = shard.entries[(reduce(hash, buckets.into()) as u32 - first) as usize];
                let block = entry.block_of(hash, buckets) as usize;
                let (heads, tails) = (shard.heads.as_chunks().0, shard.tails.as_chunks().0);
                let parities = [0, 1, 2, 3].map(|eight| {
                    let words = |block: usize| match eight {
                        0 => &heads[block],
                        _ => &tails[3 * block + eight - 1],
                    };
                    Portable.read([words(block), words(block + 1)], &row_of(hash))
                });
                u32::from_le_bytes(parities) ^ hash as u32
            };
            assert!(members.iter().all(|&hash| wrong_bits(hash) == 0));

            // Besides random hashes, those that are a bit or two from a member.
            let flips =
                (members.iter().zip(0..)).map(|(hash, n)| hash ^ (1 << (n % 27) | 1 << (n % 35)));
            for mut absent in [draw(2, 300_000), flips.collect()] {
                absent.retain(|&hash| {
                    (start..start + span).contains(&hash.into())
                        && members.binary_search(&hash).is_err()
                });
                let wrong = Vec::from_iter(absent.into_iter().map(wrong_bits));
                // Every width, and every eight planes in a row.
                let eights = (1..=24).map(|shift| 0xff << shift);
                for planes in (4..=32).map(|bits| u32::MAX >> (32 - bits)).chain(eights) {
                    let hits = wrong.iter().filter(|&bits| bits & planes == 0).count() as f64;
                    let expected = wrong.len() as f64 / (1_u64 << planes.count_ones()) as f64;
                    let margin = 4.5 * libm::sqrt(expected) + 2.0;
                    assert!((hits - expected).abs() <= margin, "{planes:x}: {hits}");
                }
            }
        }
    }
}
