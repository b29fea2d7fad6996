//! How a build spends its bytes. None of this is part of the format.

use super::format::{Band, Layer, MAX_PLANES};

/// Up to this many keys a filter is one band, which wastes less than lines do.
pub(super) const MAX_BAND_KEYS: u64 = 500;
/// Lines are faster to build and to ask, so after a layer the band is left at most this many.
const MAX_BUMPED_TO_BAND: u64 = 200;
/// Each layer bumps a tenth of its keys, so only keys chosen to collide outlast this many.
pub(super) const MAX_LAYERS: usize = 16;
/// The keys that a line keeps when it is offered plenty.
const KEYS_A_FULL_LINE: u64 = 62;
/// Offering more fills lines better, and bumps more keys: here 9%.
const KEYS_A_LINE: u64 = 67;
/// The unknowns of a line.
pub(super) const LINE_COLUMNS: u64 = 64;
/// The keys that the last layer leaves at least, so that the band can use what is too little for a line.
const KEYS_FOR_THE_BAND: u64 = 56;

/// The columns of a band of `keys` keys, if one can hold them.
///
/// A spare column halves the seeds that fail, and costs most where keys are fewest.
pub(super) fn band_columns(keys: u64) -> Option<u32> {
    let spare = match keys {
        1..=16 => 1,
        17..=64 => 2,
        65..=MAX_BAND_KEYS => 3,
        _ => return None,
    };
    Some(keys as u32 + spare)
}

/// The planes to solve lines for, before it is known how many of them will fit.
pub(super) fn planes_at_most(keys: u64, bytes: u64) -> u32 {
    bytes
        .saturating_mul(8)
        .div_ceil(keys + keys / 32)
        .clamp(1, MAX_PLANES.into()) as u32
}

/// The bytes of a filter. Records first claim one plane each, and then share the rest evenly.
pub(super) struct Budget {
    /// The bytes that no record has claimed.
    spare_bytes: u64,
    /// The columns of the records that have yet to take their share.
    columns: u64,
}

impl Budget {
    pub(super) fn new(bytes: u64) -> Self {
        Self {
            spare_bytes: bytes,
            columns: 0,
        }
    }

    /// The lines of a layer for `keys` keys; 0 if they are for the band, or no line fits.
    ///
    /// Under about a bit a key there are too few lines for all, and the keys they bump always pass.
    pub(super) fn claim_lines(&mut self, keys: u64) -> u32 {
        const LINE_BYTES: u64 = 1 + LINE_COLUMNS / 8;
        if keys <= MAX_BUMPED_TO_BAND {
            return 0;
        }
        let wanted = ((keys + KEYS_A_LINE / 2) / KEYS_A_LINE)
            .min((keys - KEYS_FOR_THE_BAND) / KEYS_A_FULL_LINE);
        let fitting = self.spare_bytes.saturating_sub(Layer::HEADER_BYTES as u64) / LINE_BYTES;
        let lines = wanted.min(fitting).min(u32::MAX.into());
        if lines > 0 {
            self.spare_bytes -= Layer::HEADER_BYTES as u64 + lines * LINE_BYTES;
            self.columns += lines * LINE_COLUMNS;
        }
        lines as u32
    }

    pub(super) fn claim_band(&mut self, keys: u64) {
        let columns = band_columns(keys).map_or(0, u64::from);
        let bytes = Band::HEADER_BYTES as u64 + columns.div_ceil(8);
        self.spare_bytes = self.spare_bytes.saturating_sub(bytes);
        self.columns += columns;
    }

    /// The layer of `lines` claimed lines, with its share of the spare bytes but at most `most_planes`.
    pub(super) fn share(&mut self, lines: u32, most_planes: u32) -> Layer {
        let one = u64::from(Layer::ONE_PLANE);
        let extra = self.spare_bytes.saturating_mul(8 * one) / self.columns;
        let extra = extra.min(one * u64::from(most_planes - 1));
        self.spare_bytes -= 8 * (u64::from(lines) * extra / one);
        self.columns -= u64::from(lines) * LINE_COLUMNS;
        Layer {
            lines,
            planes: (one + extra) as u16,
        }
    }
}
