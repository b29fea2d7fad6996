//! Operations on bit planes, written once over vectors of any width.
//!
//! A *plane* is a word that holds one bit of each of a block's slots. The bits that one slot has
//! in a row of planes are its *column*, with the first plane's bit lowest.

#[cfg(kernels = "neon")]
mod neon;
mod portable;
mod transpose;
#[cfg(kernels = "x86")]
mod x86;

pub(super) use transpose::{Square, to_planes, to_values};

/// A little-endian word at any alignment.
pub(super) type Word = [u8; 8];

/// The slots of a block, and its quotients. The top bit of a plane belongs to no slot.
pub(super) const SLOTS: u32 = 63;
pub(super) const ALL_SLOTS: u64 = u64::MAX >> 1;

/// For each four bits, four words that are all ones where the bit is set.
pub(super) static SPREAD: crate::traits::batch::Aligned64<[[u64; 4]; 16]> = {
    let mut table = [[0; 4]; 16];
    let mut cell = 0;
    while cell < 64 {
        table[cell / 4][cell % 4] = ((cell as u64 / 4) >> (cell % 4) & 1).wrapping_neg();
        cell += 1;
    }
    crate::traits::batch::Aligned64(table)
};

/// A vector of [`Self::WIDTH`] words. What is left of a row goes to the next narrower one.
pub(super) trait Lanes: Copy {
    const WIDTH: usize;
    type Vector: Copy;
    type Narrower: Lanes;

    fn narrower(self) -> Self::Narrower;
    /// `words` is [`Self::WIDTH`] long.
    fn load(self, words: &[Word]) -> Self::Vector;
    fn store(self, words: &mut [Word], vector: Self::Vector);
    fn splat(self, word: u64) -> Self::Vector;
    /// All ones in the lanes whose bit of `bits` is set. Further bits are ignored.
    fn spread(self, bits: u64) -> Self::Vector;
    fn top_bits(self, vector: Self::Vector) -> u64;
    fn shift_up(self, vector: Self::Vector, count: u32) -> Self::Vector;
    fn halve(self, vector: Self::Vector) -> Self::Vector;
    fn and(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;
    fn or(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;
    fn xor(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;
    /// The *or* of the vector's halves.
    fn fold(self, vector: Self::Vector) -> <Self::Narrower as Lanes>::Vector;
    /// The *or* of all the lanes.
    #[inline(always)]
    fn any(self, vector: Self::Vector) -> u64 {
        self.narrower().any(self.fold(vector))
    }

    /// `base`, with the bits of `mask` taken from `chosen`.
    #[inline(always)]
    fn blend(self, base: Self::Vector, chosen: Self::Vector, mask: Self::Vector) -> Self::Vector {
        self.xor(base, self.and(self.xor(base, chosen), mask))
    }
}

/// What a level must offer besides its vectors.
pub(super) trait Kernel: Lanes {
    /// `word` without its lowest `count` set bits. `count` is below 64.
    #[inline(always)]
    fn without_lowest(self, word: u64, count: u32) -> u64 {
        portable::without_lowest(word, count)
    }

    /// Whether batches have a kernel that glances at eight heads at once.
    #[cfg(kernels = "x86")]
    #[inline(always)]
    fn avx512(self) -> Option<crate::base::cpu::Avx512> {
        None
    }

    /// The column of `slot`.
    #[inline(always)]
    fn column(self, planes: &[Word], slot: u32) -> u64 {
        read(self, planes, slot)
    }

    /// The slots whose column is not `column`.
    #[inline(always)]
    fn differing(self, planes: &[Word], column: u64) -> u64 {
        compare(self, planes, column, self.splat(0))
    }

    /// Writes the column of `slot`.
    #[inline(always)]
    fn set_column(self, planes: &mut [Word], slot: u32, column: u64) {
        rewrite(self, planes, Set { slot }, column, u64::MAX);
    }

    /// In the planes that `chosen` has a bit for, moves the slots from `slot` on up by one and
    /// puts `column` in the gap. Gives the column that was in the last slot.
    #[inline(always)]
    fn shift_in(self, planes: &mut [Word], chosen: u64, slot: u32, column: u64) -> u64 {
        rewrite(self, planes, ShiftIn { slot }, column, chosen)
    }

    /// In the planes that `chosen` has a bit for, drops `slot`, moves those after it down by one
    /// and puts `column` in the last.
    #[inline(always)]
    fn shift_out(self, planes: &mut [Word], chosen: u64, slot: u32, column: u64) {
        rewrite(self, planes, ShiftOut { slot }, column, chosen);
    }
}

#[inline(always)]
fn read<L: Lanes>(lanes: L, mut planes: &[Word], slot: u32) -> u64 {
    let (mut column, mut done) = (0, 0);
    while let Some((group, rest)) = planes.split_at_checked(L::WIDTH) {
        column |= lanes.top_bits(lanes.shift_up(lanes.load(group), 63 - slot)) << done;
        (planes, done) = (rest, done + L::WIDTH);
    }
    if const { L::WIDTH > 1 } {
        column |= read(lanes.narrower(), planes, slot) << done;
    }
    column
}

#[inline(always)]
fn compare<L: Lanes>(lanes: L, mut planes: &[Word], mut column: u64, mut differ: L::Vector) -> u64 {
    while let Some((group, rest)) = planes.split_at_checked(L::WIDTH) {
        differ = lanes.or(differ, lanes.xor(lanes.load(group), lanes.spread(column)));
        (planes, column) = (rest, column >> L::WIDTH);
    }
    if const { L::WIDTH > 1 } {
        compare(lanes.narrower(), planes, column, lanes.fold(differ))
    } else {
        lanes.any(differ)
    }
}

/// A change that is the same in every plane.
trait Edit: Copy {
    /// The slots that take a neighbour's bit.
    fn moved(self) -> u64;
    /// The slot that takes the new column.
    fn written(self) -> u64;
    fn neighbours<L: Lanes>(self, lanes: L, planes: L::Vector) -> L::Vector;
}

#[derive(Clone, Copy)]
struct Set {
    slot: u32,
}

#[derive(Clone, Copy)]
struct ShiftIn {
    slot: u32,
}

#[derive(Clone, Copy)]
struct ShiftOut {
    slot: u32,
}

impl Edit for Set {
    #[inline(always)]
    fn moved(self) -> u64 {
        0
    }

    #[inline(always)]
    fn written(self) -> u64 {
        1 << self.slot
    }

    #[inline(always)]
    fn neighbours<L: Lanes>(self, _: L, planes: L::Vector) -> L::Vector {
        planes
    }
}

impl Edit for ShiftIn {
    #[inline(always)]
    fn moved(self) -> u64 {
        u64::MAX << self.slot & ALL_SLOTS
    }

    #[inline(always)]
    fn written(self) -> u64 {
        1 << self.slot
    }

    #[inline(always)]
    fn neighbours<L: Lanes>(self, lanes: L, planes: L::Vector) -> L::Vector {
        lanes.shift_up(planes, 1)
    }
}

impl Edit for ShiftOut {
    #[inline(always)]
    fn moved(self) -> u64 {
        u64::MAX << self.slot & ALL_SLOTS
    }

    #[inline(always)]
    fn written(self) -> u64 {
        1 << (SLOTS - 1)
    }

    #[inline(always)]
    fn neighbours<L: Lanes>(self, lanes: L, planes: L::Vector) -> L::Vector {
        lanes.halve(planes)
    }
}

/// Applies `edit` to the `chosen` planes, and gives the column that was in the last slot.
#[inline(always)]
fn rewrite<L: Lanes>(
    lanes: L,
    mut planes: &mut [Word],
    edit: impl Edit,
    mut column: u64,
    chosen: u64,
) -> u64 {
    // A signed shift keeps "all planes" a constant, which then costs nothing.
    let (mut last, mut done, mut chosen) = (0, 0, chosen as i64);
    while planes.len() >= L::WIDTH {
        let (group, rest) = planes.split_at_mut(L::WIDTH);
        let (old, is_chosen) = (lanes.load(group), lanes.spread(chosen as u64));
        let moved = lanes.and(lanes.splat(edit.moved()), is_chosen);
        let written = lanes.and(lanes.splat(edit.written()), is_chosen);
        let new = lanes.blend(old, edit.neighbours(lanes, old), moved);
        lanes.store(group, lanes.blend(new, lanes.spread(column), written));
        last |= lanes.top_bits(lanes.shift_up(old, 1)) << done;
        (planes, done) = (rest, done + L::WIDTH);
        (column, chosen) = (column >> L::WIDTH, chosen >> L::WIDTH);
    }
    if const { L::WIDTH > 1 } {
        last |= rewrite(lanes.narrower(), planes, edit, column, chosen as u64) << done;
    }
    last
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::base::cpu::{Level, dispatch};
    use crate::base::hash::random_hashes;

    fn columns(planes: &[Word]) -> Vec<u64> {
        let bit = |plane: &Word, slot: u32| u64::from_le_bytes(*plane) >> slot & 1;
        let column = |slot| (planes.iter().rev()).fold(0, |bits, p| bits << 1 | bit(p, slot));
        (0..64).map(column).collect()
    }

    fn check_row(kernel: impl Kernel, planes: &[Word], slot: u32, column: u64) {
        let (before, at) = (columns(planes), slot as usize);
        let edited = |edit: &dyn Fn(&mut [Word])| {
            let mut planes = planes.to_vec();
            edit(&mut planes);
            columns(&planes)
        };
        assert_eq!(kernel.column(planes, slot), before[at]);
        let differing = kernel.differing(planes, before[at]);
        assert!(
            (0..64).all(|other| (differing >> other & 1 == 1) == (before[other] != before[at]))
        );

        let mut expected = before.clone();
        expected[at] = column;
        assert_eq!(edited(&|p| kernel.set_column(p, slot, column)), expected);

        let mut expected = before.clone();
        expected.insert(at, column);
        let last = expected.remove(63);
        let shift_in = |p: &mut [Word]| assert_eq!(kernel.shift_in(p, !0, slot, column), last);
        assert_eq!(edited(&shift_in), expected);

        let mut expected = before.clone();
        expected.insert(63, column);
        expected.remove(at);
        assert_eq!(edited(&|p| kernel.shift_out(p, !0, slot, column)), expected);
    }

    #[test]
    fn every_level_edits_planes_as_a_list_of_columns_is_edited() {
        for level in Level::supported() {
            for count in 0..60 {
                let words = random_hashes(count as u64, count + 1);
                let planes = &Vec::from_iter(words[1..].iter().map(|word| word.to_le_bytes()))[..];
                let column = words[0] & !(u64::MAX << count);
                for slot in [0, 1, 31, 32, 61, 62] {
                    dispatch!(level, |kernel| check_row(kernel, planes, slot, column));
                }
            }
        }
    }

    #[test]
    fn every_level_drops_the_lowest_bits() {
        let random = random_hashes(1, 200);
        let sparse = random.windows(2).map(|pair| pair[0] & pair[1]);
        for word in sparse.chain(random.clone()).chain([0, 1, 1 << 63, !0]) {
            let mut expected = word;
            for count in 0..64 {
                for level in Level::supported() {
                    let rest = dispatch!(level, |kernel| kernel.without_lowest(word, count));
                    assert_eq!(rest, expected, "{word:x} less {count}");
                }
                expected &= expected.wrapping_sub(1);
            }
        }
    }
}
