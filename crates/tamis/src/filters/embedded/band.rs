//! Building a band: the last record of a filter, and the only one of a small filter.
//!
//! It is a ribbon (Dillinger and Walzer) with hardly more columns than keys, so
//! about one seed in two solves it. Rows are taken in the order of their starts,
//! and each is subtracted from all later ones at once, in a loop that vectorises.

use super::format::{Band, EMPTY_TAG, low_bits};
use super::sizing::band_columns;
use crate::base::cpu::{Level, dispatch};

/// Rows are reduced this many at a time.
const LANES: usize = 8;
/// The columns that are added, one by one, when every seed fails. Random keys need one
/// in about 100,000 builds, and only keys chosen to collide exhaust them.
const EXTRA_COLUMNS: u32 = 8;

/// Writes the record of the distinct `hashes` to `out`, which is zeroed. If there is
/// none that fits, the zeros stay, and pass every key.
pub(super) fn build(level: Level, hashes: &[u64], scratch: &mut [u64], out: &mut [u8]) {
    if let ([], [tag, ..]) = (hashes, &mut *out) {
        *tag = EMPTY_TAG;
        return;
    }
    let Some(least) = band_columns(hashes.len() as u64).filter(|_| out.len() > Band::HEADER_BYTES)
    else {
        return;
    };
    for columns in least..=least + EXTRA_COLUMNS {
        for seed in 0..Band::SEEDS {
            let band = Band::new(seed, columns, out.len() as u64);
            let (mut system, out) = (System::new(band, hashes.len(), scratch), &mut *out);
            if dispatch!(level, |_isa| system.solve(hashes, out)) {
                return;
            }
        }
    }
}

/// The words of scratch that any band of up to `keys` keys needs.
pub(super) fn scratch_words(keys: usize) -> usize {
    let columns = band_columns(keys as u64).map_or(0, |least| least + EXTRA_COLUMNS);
    3 * (columns as usize + keys.next_multiple_of(LANES))
}

struct System<'a> {
    band: Band,
    /// For each position, how many keys lie at it or before.
    ends: &'a mut [u64],
    // For each key, by position. Column c is bit c mod 64 of a row, so rows combine without shifts.
    rows: &'a mut [[u64; LANES]],
    starts: &'a mut [[u64; LANES]],
    fingerprints: &'a mut [[u64; LANES]],
    /// For each column, the reduced row that begins there and its fingerprint, or zeros.
    pivots: &'a mut [[u64; 2]],
}

impl<'a> System<'a> {
    fn new(band: Band, keys: usize, scratch: &'a mut [u64]) -> Self {
        let (columns, keys) = (band.columns as usize, keys.next_multiple_of(LANES));
        let mut rest = &mut scratch[..3 * (columns + keys)];
        rest.fill(0);
        let mut take = |words| rest.split_off_mut(..words).expect("room was made");
        Self {
            band,
            ends: take(columns),
            rows: take(keys).as_chunks_mut().0,
            starts: take(keys).as_chunks_mut().0,
            fingerprints: take(keys).as_chunks_mut().0,
            pivots: take(2 * columns).as_chunks_mut().0,
        }
    }

    /// Writes the record if this seed has a solution.
    #[inline(always)]
    fn solve(&mut self, hashes: &[u64], out: &mut [u8]) -> bool {
        self.arrange(hashes);
        let solvable = self.eliminate(hashes.len());
        if solvable {
            out[..Band::HEADER_BYTES].copy_from_slice(&self.band.header());
            self.substitute(&mut out[Band::HEADER_BYTES..]);
        }
        solvable
    }

    /// A counting sort by position.
    #[inline(always)]
    fn arrange(&mut self, hashes: &[u64]) {
        for &hash in hashes {
            self.ends[self.band.equation(hash).position as usize] += 1;
        }
        let mut before = 0;
        for count in &mut *self.ends {
            before += core::mem::replace(count, before);
        }
        for &hash in hashes {
            let key = self.band.equation(hash);
            let next = &mut self.ends[key.position as usize];
            let index = core::mem::replace(next, *next + 1) as usize;
            self.rows.as_flattened_mut()[index] = key.row.rotate_left(key.start);
            self.starts.as_flattened_mut()[index] = key.start.into();
            self.fingerprints.as_flattened_mut()[index] = key.fingerprint.into();
        }
    }

    /// Whether the equations agree. The keys that have the partial plane come first, so only
    /// each other's rows reduce theirs, and that plane can be solved from the same pivots.
    #[inline(always)]
    fn eliminate(&mut self, keys: usize) -> bool {
        let band = self.band;
        let favoured = band
            .favoured_positions()
            .checked_sub(1)
            .map_or(0, |last| self.ends[last as usize]);
        let (whole_planes, partial_plane) = (low_bits(band.planes), 1 << band.planes);
        let last_start = band.columns.saturating_sub(Band::WIDTH);
        for index in 0..keys {
            let row = self.rows.as_flattened()[index];
            let start = self.starts.as_flattened()[index] as u32;
            let fingerprint = self.fingerprints.as_flattened()[index];
            let pivot = start + row.rotate_right(start).trailing_zeros();
            let has_partial = pivot < band.spare_columns && row != 0;
            if (index as u64) < favoured && !has_partial && fingerprint & partial_plane != 0 {
                return false;
            }
            if row == 0 {
                if fingerprint & whole_planes != 0 {
                    return false;
                }
                continue;
            }
            let planes = whole_planes | if has_partial { partial_plane } else { 0 };
            self.pivots[pivot as usize] = [row.rotate_right(pivot), fingerprint & planes];

            // Only rows that start by the pivot can have it.
            let end = if pivot < last_start {
                self.ends[(pivot + Band::WIDTH / 2) as usize] as usize
            } else {
                keys
            };
            let (bit, groups) = (1 << (pivot % 64), index / LANES..end.div_ceil(LANES));
            let later = self.rows[groups.clone()]
                .iter_mut()
                .zip(&mut self.fingerprints[groups.clone()]);
            for ((rows, fingerprints), starts) in later.zip(&self.starts[groups]) {
                let hits: [u64; LANES] = core::array::from_fn(|lane| {
                    let has_pivot =
                        (rows[lane] & bit != 0) & (starts[lane] as i64 <= i64::from(pivot));
                    u64::from(has_pivot).wrapping_neg()
                });
                let (old_rows, old_fingerprints) = (*rows, *fingerprints);
                *rows = core::array::from_fn(|lane| old_rows[lane] ^ hits[lane] & row);
                *fingerprints =
                    core::array::from_fn(|lane| old_fingerprints[lane] ^ hits[lane] & fingerprint);
            }
        }
        true
    }

    /// Solves the planes from the last column back, a few at a time. Free unknowns are zero.
    #[inline(always)]
    fn substitute(&self, out: &mut [u8]) {
        const PLANES: usize = 12;
        const WIDTH: usize = Band::WIDTH as usize;

        let planes = self.band.planes as usize + usize::from(self.band.spare_columns > 0);
        for first in (0..planes).step_by(PLANES) {
            // The unknowns from the current column on, the current one lowest.
            let mut solved = [0_u64; PLANES];
            for (stretch, pivots) in self.pivots.chunks(WIDTH).enumerate().rev() {
                for &[row, fingerprint] in pivots.iter().rev() {
                    for (plane, bits) in solved.iter_mut().enumerate() {
                        let wanted = u64::from(fingerprint >> first & 1 << plane != 0);
                        *bits <<= 1;
                        *bits |= u64::from((*bits & row).count_ones()) & 1 ^ wanted;
                    }
                }
                for (plane, bits) in (first..planes).zip(solved) {
                    set_bits(out, plane * self.pivots.len() + stretch * WIDTH, bits);
                }
            }
        }
    }
}

/// Sets the low [`Band::WIDTH`] of `bits` in `bytes`, from bit `offset` on. Any past their end are zero.
#[inline(always)]
fn set_bits(bytes: &mut [u8], offset: usize, bits: u64) {
    let bits = (bits << (offset % 8)).to_le_bytes();
    for (byte, bits) in bytes.iter_mut().skip(offset / 8).zip(bits) {
        *byte |= bits;
    }
}
