//! Picking a place in an array by a hash, with one check of the bounds for any number of picks.

#![allow(unsafe_code)]

use crate::base::hash::{Buckets, pick_by_high_half, reduce_in_lanes};

/// `N` bytes of a filter. A batch keeps these, and so need not index the filter again.
#[derive(Clone, Copy)]
pub(crate) struct At<'a, const N: usize>(pub(crate) &'a [u8; N]);

impl<const N: usize> Default for At<'_, N> {
    #[inline(always)]
    fn default() -> Self {
        Self(&const { [0; N] })
    }
}

/// The first `count` items of an array. There is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a, const N: usize> {
    items: &'a [[u8; N]],
    count: u32,
}

impl<'a, const N: usize> Row<'a, N> {
    #[inline(always)]
    pub(crate) fn new(items: &'a [[u8; N]], count: u32) -> Option<Self> {
        ((count as usize).wrapping_sub(1) < items.len()).then_some(Self { items, count })
    }

    /// The item that [`pick_by_high_half`] picks.
    #[inline(always)]
    pub(crate) fn by_high_half(self, hash: u64) -> &'a [u8; N] {
        // SAFETY: the pick is a fraction below 1 of `count`, which `new` found to be from 1 to the length.
        unsafe {
            self.items
                .get_unchecked(pick_by_high_half(hash, self.count))
        }
    }

    /// The item that [`reduce_in_lanes`] picks.
    #[inline(always)]
    pub(crate) fn by_whole(self, hash: u64) -> &'a [u8; N] {
        // SAFETY: as in `by_high_half`.
        unsafe {
            self.items
                .get_unchecked(reduce_in_lanes(hash, self.count) as usize)
        }
    }
}

/// Sets each of `places` to the one of `buckets`, which are the first `items`, that its hash picks.
#[inline(always)]
pub(crate) fn pick_places<'a, const N: usize>(
    buckets: Buckets,
    items: &'a [[u8; N]],
    hashes: &[u64],
    places: &mut [At<'a, N>],
) {
    let pairs = places.iter_mut().zip(hashes);
    if let Some(row) = buckets
        .narrow_count()
        .and_then(|count| Row::new(items, count))
    {
        for (place, &hash) in pairs {
            *place = At(row.by_high_half(hash));
        }
    } else {
        for (place, &hash) in pairs {
            *place = At(&items[buckets.pick(hash)]);
        }
    }
}

/// Where 2^`row_bits` rows of `count` items lie in an array, each `stride` items after the last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// Leaves a hash's row in the high half, and its position within the row in the low.
    shift: u32,
    stride: u32,
    count: u32,
    least_length: usize,
}

impl Grid {
    pub(crate) fn new(row_bits: u32, stride: u32, count: u32) -> Option<Self> {
        let last_row = (1_u64 << row_bits.min(32)) - 1;
        Some(Self {
            shift: 32_u32.checked_sub(row_bits)?,
            stride,
            count,
            least_length: (last_row * u64::from(stride) + u64::from(count.max(1)))
                .try_into()
                .ok()?,
        })
    }

    #[inline(always)]
    pub(crate) fn over<const N: usize>(self, items: &[[u8; N]]) -> Option<Rows<'_, N>> {
        (self.least_length <= items.len()).then_some(Rows { items, grid: self })
    }
}

/// An array that holds all of its [`Grid`].
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, const N: usize> {
    items: &'a [[u8; N]],
    grid: Grid,
}

impl<'a, const N: usize> Rows<'a, N> {
    /// The hash's top bits pick the row, and the next 32 are a position in it. Gives the item
    /// at that position, and how far through the item it is, in 2^-32.
    #[inline(always)]
    pub(crate) fn pick(self, hash: u64) -> (&'a [u8; N], u32) {
        let top = hash >> self.grid.shift;
        let product = (top & 0xffff_ffff) * u64::from(self.grid.count);
        let index = (top >> 32) * u64::from(self.grid.stride) + (product >> 32);
        // SAFETY: the row is at most the last, and the offset in it is below `count` or is 0.
        // So the index is below `least_length`, which `over` found to be at most the length.
        (
            unsafe { self.items.get_unchecked(index as usize) },
            product as u32,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extreme_hashes_pick_the_first_and_last_items_and_a_short_array_is_refused() {
        let items: [[u8; 1]; 17] = core::array::from_fn(|index| [index as u8]);
        let row = Row::new(&items, 17).unwrap();
        assert_eq!([row.by_high_half(0), row.by_whole(0)], [&[0]; 2]);
        assert_eq!(
            [row.by_high_half(u64::MAX), row.by_whole(u64::MAX)],
            [&[16]; 2]
        );
        assert!(Row::new(&items, 18).is_none() && Row::new(&items, 0).is_none());

        let grid = Grid::new(2, 5, 2).unwrap();
        let rows = grid.over(&items).unwrap();
        assert_eq!(
            [0, 1 << 62, u64::MAX].map(|hash| rows.pick(hash).0),
            [&[0], &[5], &[16]]
        );
        assert!(grid.over(&items[..16]).is_none());
    }
}
