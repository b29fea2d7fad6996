//! Sorting a couple of thousand hashes, with no branch that depends on their order.
//!
//! Hashes are even, so their top bits deal them into short columns, and a sorting network then
//! orders as many columns at once as a vector has lanes. What it moves are 32-bit tags, for which
//! every vector unit has a minimum and a maximum: a hash's next bits, and below them its index.

use core::ops::RangeInclusive;

use crate::base::cpu::{Level, dispatch};

const INDEX_BITS: u32 = 11;
pub(super) const LARGEST_LEAF: usize = 1 << INDEX_BITS;
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;

const HASHES_A_COLUMN: usize = 8;
const COLUMNS: usize = LARGEST_LEAF / HASHES_A_COLUMN;
/// The rows that the network sorts. One column in 300 is longer.
const SORTED_ROWS: usize = 16;
/// Only repeated or chosen hashes make a longer column.
const ROWS: usize = 32;

/// Batcher's odd-even merge sort, a round a line. It is written out so that it stays in registers.
#[inline(always)]
fn network(mut tags: [u32; SORTED_ROWS]) -> [u32; SORTED_ROWS] {
    macro_rules! order {
        ($(($low:literal, $high:literal))+) => {$(
            (tags[$low], tags[$high]) = (tags[$low].min(tags[$high]), tags[$low].max(tags[$high]));
        )+};
    }
    order! {
        (0,1) (2,3) (4,5) (6,7) (8,9) (10,11) (12,13) (14,15)
        (0,2) (1,3) (4,6) (5,7) (8,10) (9,11) (12,14) (13,15)
        (1,2) (5,6) (9,10) (13,14)
        (0,4) (1,5) (2,6) (3,7) (8,12) (9,13) (10,14) (11,15)
        (2,4) (3,5) (10,12) (11,13)
        (1,2) (3,4) (5,6) (9,10) (11,12) (13,14)
        (0,8) (1,9) (2,10) (3,11) (4,12) (5,13) (6,14) (7,15)
        (4,8) (5,9) (6,10) (7,11)
        (2,4) (3,5) (6,8) (7,9) (10,12) (11,13)
        (1,2) (3,4) (5,6) (7,8) (9,10) (11,12) (13,14)
    }
    tags
}

#[repr(C, align(64))]
pub(super) struct LeafSorter {
    /// A column that overflows wraps around.
    rows: [[u32; COLUMNS]; ROWS],
    /// In the order of the hashes, and later column after column, with room to copy a whole one past the end.
    tags: [u32; LARGEST_LEAF + ROWS],
    /// Each hash's column.
    columns: [u8; LARGEST_LEAF],
    pub(super) level: Level,
}

impl LeafSorter {
    #[inline]
    pub(super) fn new(level: Level) -> Self {
        Self {
            rows: [[0; COLUMNS]; ROWS],
            tags: [0; LARGEST_LEAF + ROWS],
            columns: [0; LARGEST_LEAF],
            level,
        }
    }

    /// Writes the distinct hashes of `from` to `to`, which is as long, and counts them.
    pub(super) fn sort(
        &mut self,
        from: &[u64],
        to: &mut [u64],
        span: RangeInclusive<u64>,
    ) -> usize {
        let level = self.level;
        let (sorter, target) = (&mut *self, &mut *to);
        match dispatch!(level, |_isa| sorter.order(from, target, span)) {
            Outcome::Sorted => return to.len(),
            Outcome::Tied => {}
            Outcome::Crowded => {
                to.copy_from_slice(from);
                to.sort_unstable();
            }
        }
        finish(to)
    }

    #[inline(always)]
    fn order(&mut self, from: &[u64], to: &mut [u64], span: RangeInclusive<u64>) -> Outcome {
        // Whole vectors of the widest kind.
        let columns = from
            .len()
            .div_ceil(HASHES_A_COLUMN)
            .next_multiple_of(16)
            .min(COLUMNS);
        let lengths = self.deal(from, span, columns);
        let lengths = &lengths[..columns];
        if lengths.iter().fold(0, |most, &length| length.max(most)) > ROWS as u32 {
            return Outcome::Crowded;
        }
        self.sort_columns(lengths);
        self.line_up(lengths);

        let tags = &self.tags[..from.len()];
        let ((groups, rest), (tag_groups, tag_rest)) =
            (to.as_chunks_mut::<8>(), tags.as_chunks::<8>());
        for (to, tags) in groups.iter_mut().zip(tag_groups) {
            gather(from, tags, to);
        }
        gather(from, tag_rest, rest);
        let pairs = tags.iter().zip(&self.tags[1..]);
        let closest = pairs
            .take(from.len().saturating_sub(1))
            .fold(u32::MAX, |least, (a, b)| least.min(a ^ b));
        if closest <= INDEX_MASK {
            Outcome::Tied
        } else {
            Outcome::Sorted
        }
    }

    /// Puts each hash's tag in its column, and gives the columns' lengths.
    #[inline(always)]
    fn deal(
        &mut self,
        hashes: &[u64],
        span: RangeInclusive<u64>,
        columns: usize,
    ) -> [u32; COLUMNS] {
        let (base, lead) = (
            *span.start(),
            ((span.end() - span.start()) | 1).leading_zeros(),
        );
        let tagged = self.tags.iter_mut().zip(&mut self.columns);
        for (index, (&hash, (tag, column))) in hashes.iter().zip(tagged).enumerate() {
            let product = (hash.wrapping_sub(base) << lead >> 32) * u64::from(columns as u32);
            *column = (product >> 32) as u8;
            *tag = product as u32 & !INDEX_MASK | index as u32;
        }
        let mut ends = [0_u32; COLUMNS];
        (0..).zip(&mut ends).for_each(|(column, end)| *end = column);
        let places = self.rows.as_flattened_mut();
        for (&tag, &column) in self.tags[..hashes.len()].iter().zip(&self.columns) {
            let end = &mut ends[usize::from(column)];
            places[*end as usize % (ROWS * COLUMNS)] = tag;
            *end += COLUMNS as u32;
        }
        ends.iter_mut().for_each(|end| *end /= COLUMNS as u32);
        ends
    }

    /// Written for one column. The compiler runs it on a vector of them.
    #[inline(always)]
    fn sort_columns(&mut self, lengths: &[u32]) {
        for (column, &length) in lengths.iter().enumerate().take(COLUMNS) {
            let mut tags = [0; SORTED_ROWS];
            for (row, tag) in tags.iter_mut().enumerate() {
                let is_unused = row as i32 >= length as i32;
                *tag = self.rows[row][column] | u32::from(is_unused).wrapping_neg();
            }
            for (row, tag) in network(tags).into_iter().enumerate() {
                self.rows[row][column] = tag;
            }
        }
    }

    /// Copies the columns one after another. Copying too much is faster than a loop of unknown length.
    #[inline(always)]
    fn line_up(&mut self, lengths: &[u32]) {
        let mut start = 0;
        for (column, &length) in lengths.iter().enumerate().take(COLUMNS) {
            let (tags, length) = (&mut self.tags[start..][..ROWS], length as usize);
            for (tag, row) in tags.iter_mut().zip(&self.rows[..SORTED_ROWS]) {
                *tag = row[column];
            }
            if length > SORTED_ROWS {
                for (tag, row) in tags.iter_mut().zip(&self.rows).skip(SORTED_ROWS) {
                    *tag = row[column];
                }
                tags[..length].sort_unstable();
            }
            start += length;
        }
    }
}

#[inline(always)]
fn gather(from: &[u64], tags: &[u32], to: &mut [u64]) {
    for (to, &tag) in to.iter_mut().zip(tags) {
        *to = from[(tag & INDEX_MASK) as usize];
    }
}

enum Outcome {
    Sorted,
    /// Sorted but for hashes whose tags agree, which are few or else repeats.
    Tied,
    /// A column overflowed, and nothing was written.
    Crowded,
}

/// Sorts hashes that are each at most a few places from their own, drops repeats, and counts the rest.
pub(super) fn finish(hashes: &mut [u64]) -> usize {
    let Some(&(mut last)) = hashes.first() else {
        return 0;
    };
    let mut kept = 1;
    for index in 1..hashes.len() {
        let hash = hashes[index];
        if hash >= last {
            hashes[kept] = hash;
            kept += usize::from(hash != last);
            last = hash;
            continue;
        }
        let larger = hashes[..kept]
            .iter()
            .rev()
            .take_while(|&&other| other > hash);
        let place = kept - larger.count();
        if place == 0 || hashes[place - 1] != hash {
            hashes.copy_within(place..kept, place + 1);
            hashes[place] = hash;
            kept += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A network that sorts all zeros and ones sorts anything.
    #[test]
    fn the_network_sorts() {
        for bits in 0..1_u32 << SORTED_ROWS {
            let column = network(core::array::from_fn(|row| bits >> row & 1));
            assert_eq!(column.iter().sum::<u32>(), bits.count_ones());
            assert!(column.is_sorted(), "{bits:b}");
        }
    }
}
