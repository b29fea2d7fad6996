//! Looking up one key.

use super::kernel::Kernel;
use super::place::{Entry, row_of};
use super::shape::{Geometry, HEAD_PLANES, Shape};
use crate::base::cpu::{Level, Portable, dispatch, prefetch};
use crate::base::storage::{Indexed, Indexing};

/// A filter's geometry, and what lookups need of it, worked out beforehand.
#[derive(Clone, Copy)]
pub(super) struct Windows {
    pub(super) geometry: Geometry,
    indexing: Indexing,
    /// The fingerprint's bits in a head.
    pub(super) head_mask: u8,
    /// 1 if the fingerprint goes on in the tails, and otherwise 0.
    pub(super) tails: u8,
    pub(super) tails_start: usize,
}

/// A filter's bytes, whatever their storage.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) windows: &'a Windows,
    pub(super) payload: &'a [u8],
    pub(super) indexed: Indexed<'a>,
}

impl Windows {
    /// `geometry` is that of a payload in memory.
    pub(super) fn new(geometry: Geometry) -> Self {
        let Geometry { shape, blocks, .. } = geometry;
        let table = geometry.offsets().table as usize;
        Self {
            geometry,
            indexing: Indexing::new(table, shape.buckets, shape.head_bytes(), blocks as usize),
            head_mask: !u8::MAX.unbounded_shl(shape.bits),
            tails: u8::from(shape.bits as usize > HEAD_PLANES),
            tails_start: geometry.offsets().tails as usize,
        }
    }

    #[inline(always)]
    pub(super) fn over<'a>(&'a self, payload: &'a [u8]) -> View<'a> {
        View {
            windows: self,
            payload,
            indexed: self.indexing.over(payload),
        }
    }
}

impl<'a> View<'a> {
    /// The first block of the key's window. If there is no such window, its bucket is stashed.
    #[inline(always)]
    fn block_of(self, hash: u64) -> u64 {
        Entry(self.indexed.word_for(hash)).block_of(hash, self.indexed.word_count())
    }

    /// Only the heads are read in line. In a loop, the fewer instructions a lookup has, the more
    /// cache misses overlap. `level` serves the tails.
    #[inline(always)]
    pub(super) fn holds(self, isa: impl Kernel, level: &Level, hash: u64) -> bool {
        let block = self.block_of(hash);
        let Some(heads) = self.indexed.pair(block) else {
            return stashed_code(self.windows, self.payload, hash).is_some();
        };
        let wrong = (isa.read(heads, &row_of(hash)) ^ hash as u8) & self.windows.head_mask;
        // As two tests, the compiler may branch on the answer first, which no CPU could predict.
        if wrong < self.windows.tails {
            return tails_match_at(self.windows, self.payload, level, block, hash);
        }
        wrong == 0
    }

    /// The code of the key's value, if it passes.
    #[inline(always)]
    pub(super) fn code_of(self, isa: impl Kernel, hash: u64) -> Option<u32> {
        let (block, shape) = (self.block_of(hash), self.windows.geometry.shape);
        let Some(heads) = self.indexed.pair(block) else {
            return stashed_code(self.windows, self.payload, hash);
        };
        let of_heads = isa.read(heads, &row_of(hash));
        if (of_heads ^ hash as u8) & self.windows.head_mask != 0 {
            return None;
        }
        let tails = tails_from(self.windows, self.payload, block);
        let planes = u64::from(of_heads) | read_tails(isa, shape, tails, hash, shape.planes());
        ((planes ^ hash) & shape.fingerprint_mask() == 0).then_some(shape.code_in(planes))
    }

    #[inline(always)]
    pub(super) fn prefetch(self, hash: u64) {
        self.prefetch_window(self.block_of(hash));
    }

    /// Narrow heads may straddle cache lines, but a window never touches more than two.
    #[inline(always)]
    pub(super) fn prefetch_window(self, block: u64) {
        let stride = self.indexed.stride();
        let near = (self.payload.as_ptr()).wrapping_add((block as usize).wrapping_mul(stride));
        prefetch(near);
        prefetch(near.wrapping_add(stride + 31));
    }
}

/// The tails of `block` and the next, and all that follows them in the payload.
#[inline(always)]
pub(super) fn tails_from<'a>(windows: &Windows, payload: &'a [u8], block: u64) -> &'a [u8] {
    &payload[windows.tails_start + block as usize * windows.geometry.shape.tail_bytes()..]
}

/// The parities of the planes from the head's end to `end`, each at its own bit, and of up to seven more.
#[inline(always)]
fn read_tails(isa: impl Kernel, shape: Shape, tails: &[u8], hash: u64, end: usize) -> u64 {
    let words = |offset: usize| tails[offset..].first_chunk().expect("the table follows");
    let (row, mut parities, mut plane) = (row_of(hash), 0, HEAD_PLANES);
    while plane < end {
        let near = 4 * (plane - HEAD_PLANES);
        parities |=
            u64::from(isa.read([words(near), words(near + shape.tail_bytes())], &row)) << plane;
        plane += 8;
    }
    parities
}

/// Whether the planes past the head give the rest of the fingerprint.
#[inline(always)]
pub(super) fn tails_match(isa: impl Kernel, windows: &Windows, tails: &[u8], hash: u64) -> bool {
    let shape = windows.geometry.shape;
    let wrong = read_tails(isa, shape, tails, hash, shape.bits as usize) ^ hash;
    (wrong & shape.fingerprint_mask()) >> HEAD_PLANES == 0
}

#[cold]
#[inline(never)]
fn tails_match_at(windows: &Windows, payload: &[u8], level: &Level, block: u64, hash: u64) -> bool {
    let tails = tails_from(windows, payload, block);
    dispatch!(*level, |isa, tails, hash| tails_match(
        isa, windows, tails, hash
    ))
}

#[cold]
#[inline(never)]
pub(super) fn portable_code_of(windows: &Windows, payload: &[u8], hash: u64) -> Option<u32> {
    windows.over(payload).code_of(Portable, hash)
}

/// The code that the stash has for `hash`, which without values is 0.
#[cold]
#[inline(never)]
pub(super) fn stashed_code(windows: &Windows, payload: &[u8], hash: u64) -> Option<u32> {
    fn find<const N: usize>(words: &[[u8; 8]], count: u64, hash: u64) -> Option<&[[u8; 8]; N]> {
        let keys = &words.as_chunks::<N>().0[..count as usize];
        let found = keys.binary_search_by_key(&hash, |key| u64::from_le_bytes(key[0]));
        Some(&keys[found.ok()?])
    }
    let geometry = windows.geometry;
    let words = payload[geometry.offsets().stash as usize..].as_chunks().0;
    match geometry.shape.value_bits {
        0 => find::<1>(words, geometry.stashed, hash).map(|_| 0),
        _ => find(words, geometry.stashed, hash).map(|&[_, code]| u64::from_le_bytes(code) as u32),
    }
}
