//! The records of an embedded filter, and where a key falls in each.
//!
//! The stored bytes depend on everything here; `docs/format-embedded.md` specifies them.

use crate::base::hash::{GAMMA, reduce, remix};

/// The most bits of a fingerprint. Each is one *plane* of the solution.
pub(super) const MAX_PLANES: u32 = 32;

// A record's first byte has the version in its two low bits. Neither zeroed nor erased
// memory has version 1, so both answer "maybe".
const BAND_TAG: u8 = 0b001;
const BAND_TAG_BITS: u32 = 3;
const LAYER_TAG: u8 = 0b0101;
/// The one byte of a record that holds no keys.
pub(super) const EMPTY_TAG: u8 = 0b1101;

/// A key's hash in the first record from the caller's, and in each later one from that before.
///
/// It is what makes weak hashes as good as strong ones, and it keeps distinct hashes distinct.
#[inline(always)]
pub(super) fn next_hash(hash: u64) -> u64 {
    remix(hash, 1)
}

/// A key's coefficients: the two halves of one product, which a lookup gets in four instructions.
///
/// Either half alone would not do. The low one repeats the fingerprint's first
/// bit, and the top of the high one is alike for all the keys of a line.
#[inline(always)]
pub(super) fn row_of(hash: u64) -> u64 {
    let product = u128::from(hash) * 0xd6e8_feb8_6659_fd93;
    (product >> 64) as u64 ^ product as u64
}

/// A number whose `count` low bits are set. `count` is below 64.
#[inline(always)]
pub(super) fn low_bits(count: u32) -> u64 {
    !(u64::MAX << count)
}

/// A record of lines, each a threshold byte and then a word for each of its planes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub(super) lines: u32,
    /// The mean planes of a line, in units of 1 / [`Self::ONE_PLANE`].
    pub(super) planes: u16,
}

impl Layer {
    pub(super) const HEADER_BYTES: usize = 7;
    pub(super) const ONE_PLANE: u16 = 256;

    #[inline(always)]
    pub(super) fn read(record: &[u8]) -> Option<Self> {
        let &[LAYER_TAG, p0, p1, l0, l1, l2, l3] = record.first_chunk()? else {
            return None;
        };
        let layer = Self {
            planes: u16::from_le_bytes([p0, p1]),
            lines: u32::from_le_bytes([l0, l1, l2, l3]),
        };
        (layer.planes <= Self::ONE_PLANE * MAX_PLANES as u16).then_some(layer)
    }

    pub(super) fn header(self) -> [u8; Self::HEADER_BYTES] {
        let ([p0, p1], [l0, l1, l2, l3]) = (self.planes.to_le_bytes(), self.lines.to_le_bytes());
        [LAYER_TAG, p0, p1, l0, l1, l2, l3]
    }

    /// A key's line and its order there: the whole part and the fraction of one product.
    #[inline(always)]
    pub(super) fn place(self, hash: u64) -> (u64, u8) {
        let product = u128::from(hash) * u128::from(self.lines);
        ((product >> 64) as u64, (product >> 56) as u8)
    }

    #[inline(always)]
    pub(super) fn planes_of(self, line: u64) -> u32 {
        let (planes, one) = (u64::from(self.planes), u64::from(Self::ONE_PLANE));
        ((line * planes % one + planes) / one) as u32
    }

    /// The offset of `line` in the record. One beyond the address space is beyond any slice too.
    #[inline(always)]
    pub(super) fn start_of(self, line: u64) -> usize {
        let words = line * u64::from(self.planes) / u64::from(Self::ONE_PLANE);
        usize::try_from(Self::HEADER_BYTES as u64 + line + 8 * words).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub(super) fn size_in_bytes(self) -> usize {
        self.start_of(self.lines.into())
    }

    /// What follows this layer, which `record` begins with.
    #[inline(always)]
    pub(super) fn later_records(self, record: &[u8]) -> &[u8] {
        record.get(self.size_in_bytes()..).unwrap_or_default()
    }
}

/// The last record: one system with a banded matrix, whose planes are packed bit by bit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Band {
    pub(super) seed: u32,
    /// The unknowns of the system, which are the bits of a whole plane.
    pub(super) columns: u32,
    /// How many planes are whole.
    pub(super) planes: u32,
    /// The bits left over for one more plane, which only some keys have.
    pub(super) spare_columns: u32,
}

/// A key in a band.
#[derive(Clone, Copy)]
pub(super) struct Equation {
    /// The column at the middle of its row.
    pub(super) position: u32,
    /// The column of the row's lowest bit.
    pub(super) start: u32,
    pub(super) row: u64,
    pub(super) fingerprint: u32,
}

impl Band {
    pub(super) const HEADER_BYTES: usize = 2;
    /// The most columns that a row spans: what one word holds at any bit offset.
    pub(super) const WIDTH: u32 = 56;
    const SEED_BITS: u32 = 4;
    pub(super) const SEEDS: u32 = 1 << Self::SEED_BITS;

    /// The band that fills a record of `bytes`. `columns` is from 1 to 511.
    #[inline(always)]
    pub(super) fn new(seed: u32, columns: u32, bytes: u64) -> Self {
        let bits = bytes
            .saturating_sub(Self::HEADER_BYTES as u64)
            .saturating_mul(8);
        let bits = bits.min((MAX_PLANES * columns).into()) as u32;
        Self {
            seed,
            columns,
            planes: bits / columns,
            spare_columns: bits % columns,
        }
    }

    #[inline(always)]
    pub(super) fn read(record: &[u8]) -> Option<Self> {
        let header = u32::from(u16::from_le_bytes(*record.first_chunk()?));
        let (tag, fields) = (header % (1 << BAND_TAG_BITS), header >> BAND_TAG_BITS);
        let (seed, columns) = (fields % Self::SEEDS, fields / Self::SEEDS);
        (tag == BAND_TAG.into() && columns > 0)
            .then(|| Self::new(seed, columns, record.len() as u64))
    }

    pub(super) fn header(self) -> [u8; Self::HEADER_BYTES] {
        let fields = (self.columns * Self::SEEDS + self.seed) as u16;
        (fields << BAND_TAG_BITS | u16::from(BAND_TAG)).to_le_bytes()
    }

    /// Keys at positions below this have the partial plane. The margin makes it likely that they fit.
    #[inline(always)]
    pub(super) fn favoured_positions(self) -> u32 {
        (self.spare_columns - self.spare_columns / 8).saturating_sub(2)
    }

    #[inline(always)]
    pub(super) fn planes_at(self, position: u32) -> u32 {
        self.planes + u32::from(position < self.favoured_positions())
    }

    /// Rows are centred on the diagonal, so a few hundred keys fit nearly as well as in a full matrix.
    #[inline(always)]
    pub(super) fn equation(self, hash: u64) -> Equation {
        let hash = (hash ^ GAMMA.wrapping_mul(self.seed.into())).wrapping_mul(GAMMA);
        let position = reduce(hash, self.columns.into()) as u32;
        let width = self.columns.min(Self::WIDTH);
        Equation {
            position,
            start: position
                .saturating_sub(Self::WIDTH / 2)
                .min(self.columns - width),
            row: row_of(hash) & low_bits(width),
            fingerprint: hash as u32,
        }
    }
}
