//! Gaussian elimination over GF(2), block by block, with a different bucket in each 32-bit lane.
//!
//! A block's rows are those of the window that starts there, and those that the block before left
//! waiting. Each row is reduced by all before it, and takes the lowest unknown that it still has in
//! this block as its pivot. A row that has none left waits for the next block. No step branches on
//! a row, so every lane does the same.

use alloc::vec::Vec;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::arrange::Arrangement;
use super::place::row_of;
use super::shape::Shape;
use crate::base::cpu::Algebra;

/// The most rows that a block can have: no more could be independent.
const ROWS: usize = 64;
/// Rows are reduced, and planes solved, this many at a time, to hide each step's latency.
const IN_FLIGHT: usize = 4;
/// The lanes of the widest vector.
const MOST_LANES: usize = 16;

/// The planes that a lane has right-hand sides for. More take a second elimination.
const PLANES_AT_ONCE: usize = 32;

/// The coefficients for this block, those for the next, and a bit of the right-hand side for each plane.
type Row<V> = [V; 3];

pub(super) struct Solver<L: Algebra> {
    isa: L,
    shape: Shape,
    /// Block after block, the reduced rows up to the last that has a pivot in any lane.
    reduced: Vec<Row<L::Vector>>,
    /// How many of those each block has.
    lengths: Vec<usize>,
    /// Block after block, each plane's word.
    words: Vec<L::Vector>,
}

impl<L: Algebra> Solver<L> {
    pub(super) const LANES: usize = 2 * L::WIDTH;

    pub(super) fn new(isa: L, shape: Shape) -> Self {
        Self {
            isa,
            shape,
            reduced: Vec::new(),
            lengths: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Solves a bucket in each of the first lanes, and gives a bit for each lane that has no solution.
    ///
    /// Whether a bucket has one depends on its rows alone, and not on the planes.
    #[inline(always)]
    pub(super) fn solve(&mut self, buckets: &[Arrangement]) -> u32 {
        let mut failed = 0;
        for first_plane in (0..self.shape.planes()).step_by(PLANES_AT_ONCE) {
            failed = self.eliminate(buckets, first_plane);
            self.substitute(first_plane);
        }
        failed
    }

    /// Each plane's word for one block of the bucket in `lane`.
    #[inline(always)]
    pub(super) fn block(&self, lane: usize, block: usize) -> impl Iterator<Item = u32> {
        let planes = self.shape.planes();
        let words = &self.words[block * planes.next_multiple_of(IN_FLIGHT)..][..planes];
        (words.iter()).map(move |word| lanes_of(word)[lane])
    }

    #[inline(always)]
    fn eliminate(&mut self, buckets: &[Arrangement], first_plane: usize) -> u32 {
        let (mut one, mut other) = ([Row::<L::Vector>::zeroed(); ROWS], [Row::zeroed(); ROWS]);
        let (mut rows, mut next) = (&mut one, &mut other);
        let (mut counts, mut failed) = ([0; MOST_LANES], 0);
        let blocks = buckets.iter().map(Arrangement::blocks).max().unwrap_or(0);
        self.reduced.clear();
        self.reduced.reserve(blocks * 40);
        self.lengths.clear();
        for block in 0..blocks {
            for (lane, (bucket, count)) in buckets.iter().zip(&mut counts).enumerate() {
                let places = bucket.starting_at(block);
                let hashes = &bucket.hashes[places.clone()];
                let is_past_end = block >= bucket.blocks();
                if *count + hashes.len() > ROWS || is_past_end && *count > 0 {
                    failed |= 1 << lane;
                    *count = 0;
                    continue;
                }
                let (free, lane, shape) =
                    (rows[*count..].iter_mut(), lane % Self::LANES, self.shape);
                if shape.value_bits == 0 {
                    for (row, &hash) in free.zip(hashes) {
                        Self::set_row(row, lane, hash, hash as u32);
                    }
                } else {
                    for ((row, &hash), &code) in free.zip(hashes).zip(&bucket.codes[places]) {
                        let sides = hash & shape.fingerprint_mask() | u64::from(code) << shape.bits;
                        Self::set_row(row, lane, hash, (sides >> first_plane) as u32);
                    }
                }
                *count += hashes.len();
            }
            let most = counts.iter().fold(0, |most, &count| count.max(most));
            let (length, pivoted) = reduce_block(self.isa, rows, most);
            self.reduced.extend_from_slice(&rows[..length]);
            self.lengths.push(length);

            for (lane, count) in counts[..buckets.len()].iter_mut().enumerate() {
                let lane = lane % Self::LANES;
                let [low, high] = [0, 1].map(|half| u64::from(lanes_of(&pivoted[half])[lane]));
                let mut waiting = !(low | high << 32) & !u64::MAX.unbounded_shl(*count as u32);
                *count = waiting.count_ones() as usize;
                for row in &mut next[..*count] {
                    let from =
                        cast_slice::<_, u32>(&rows[waiting.trailing_zeros() as usize % ROWS]);
                    let to = cast_slice_mut::<_, u32>(row);
                    to[lane] = from[Self::LANES + lane];
                    to[2 * Self::LANES + lane] = from[2 * Self::LANES + lane];
                    waiting &= waiting.wrapping_sub(1);
                }
            }
            *rows = [Row::zeroed(); ROWS];
            core::mem::swap(&mut rows, &mut next);
        }
        // A row that is a sum of others became zero, and has waited ever since.
        (0..buckets.len()).fold(failed, |failed, lane| {
            failed | u32::from(counts[lane] > 0) << lane
        })
    }

    #[inline(always)]
    fn set_row(row: &mut Row<L::Vector>, lane: usize, hash: u64, sides: u32) {
        let (lanes, coefficients) = (cast_slice_mut::<_, u32>(row), row_of(hash));
        lanes[lane] = coefficients as u32;
        lanes[Self::LANES + lane] = (coefficients >> 32) as u32;
        lanes[2 * Self::LANES + lane] = sides;
    }

    /// From the last row back, each pivot becomes whatever makes its row true. Other unknowns are zero.
    #[inline(always)]
    fn substitute(&mut self, first_plane: usize) {
        let (isa, groups) = (self.isa, self.shape.planes().div_ceil(IN_FLIGHT));
        let own_groups =
            first_plane / IN_FLIGHT..groups.min((first_plane + PLANES_AT_ONCE) / IN_FLIGHT);
        self.words
            .resize(self.lengths.len() * groups * IN_FLIGHT, L::Vector::zeroed());
        let solved = self.words.as_chunks_mut::<IN_FLIGHT>().0;
        let mut reduced = &self.reduced[..];
        for (block, &length) in self.lengths.iter().enumerate().rev() {
            let rows;
            (reduced, rows) = reduced.split_at(reduced.len() - length);
            for group in own_groups.clone() {
                let mut words = [L::Vector::zeroed(); IN_FLIGHT];
                let following = *solved.get((block + 1) * groups + group).unwrap_or(&words);
                let mut bits = words;
                for (plane, bit) in bits.iter_mut().enumerate() {
                    *bit = splat_32(isa, 1 << (IN_FLIGHT * group + plane - first_plane));
                }
                for &[near, far, sum] in rows.iter().rev() {
                    let pivot = isa.and(near, isa.negate_32(near));
                    for plane in 0..IN_FLIGHT {
                        let known =
                            isa.xor(isa.and(far, following[plane]), isa.and(sum, bits[plane]));
                        let is_false = isa.odd_32(isa.xor(known, isa.and(near, words[plane])));
                        words[plane] = isa.xor(words[plane], isa.and(is_false, pivot));
                    }
                }
                solved[block * groups + group] = words;
            }
        }
    }
}

/// Reduces the first `count` rows. Says how many of them reach to the last pivot of any lane,
/// and gives a bit for each row that has a pivot: the first 32 in one vector, and the rest in another.
#[inline(always)]
fn reduce_block<L: Algebra>(
    isa: L,
    rows: &mut [Row<L::Vector>; ROWS],
    count: usize,
) -> (usize, [L::Vector; 2]) {
    let zero = L::Vector::zeroed();
    let (mut pivots, mut pivoted, mut length) = ([zero; ROWS], [zero; 2], 0);
    for first in (0..count.min(ROWS)).step_by(IN_FLIGHT) {
        let mut flight: [Row<L::Vector>; IN_FLIGHT] =
            *rows[first..].first_chunk().expect("whole flights");
        for (by, &pivot) in rows[..length].iter().zip(&pivots) {
            reduce(isa, &mut flight, by, pivot);
        }
        let mut found = zero;
        // Written out, so that the rows stay in registers.
        macro_rules! settle {
            ($($offset:literal)+) => {$(
                let row = flight[$offset];
                let pivot = isa.and(row[0], isa.negate_32(row[0]));
                (rows[first + $offset], pivots[first + $offset]) = (row, pivot);
                found = isa.xor_if_32(pivot, pivot, found, splat_32(isa, 1 << $offset));
                reduce(isa, &mut flight[$offset + 1..], &row, pivot);
            )+};
        }
        settle!(0 1 2 3);
        pivoted[first / 32] = isa.or(pivoted[first / 32], isa.shift_up(found, first as u32 % 32));
        if first < 32 || isa.any(found) != 0 {
            length = first + IN_FLIGHT;
        }
    }
    (length, pivoted)
}

/// Adds `by` to each of `rows` that has `pivot`.
#[inline(always)]
fn reduce<L: Algebra>(isa: L, rows: &mut [Row<L::Vector>], by: &Row<L::Vector>, pivot: L::Vector) {
    for row in rows {
        let near = row[0];
        for part in 0..3 {
            row[part] = isa.xor_if_32(near, pivot, row[part], by[part]);
        }
    }
}

#[inline(always)]
fn splat_32<L: Algebra>(isa: L, half: u32) -> L::Vector {
    isa.splat(u64::from(half) << 32 | u64::from(half))
}

#[inline(always)]
fn lanes_of<V: bytemuck::Pod>(vector: &V) -> &[u32] {
    cast_slice(core::slice::from_ref(vector))
}
