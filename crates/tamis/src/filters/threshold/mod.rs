//! A blocked Bloom filter whose blocks can turn keys away.
//!
//! A key has two blocks and an order value, and each block has a threshold.
//! The invariant: a key is in its first block if its order value is at most
//! that block's threshold, and in its second block otherwise. Thresholds are
//! set so that no block takes much more than its share, which is where a
//! blocked filter's extra false positives come from.
//!
//! The design is from the essays "A block the lookup can work out" and "A code
//! that has to fit its worst line". `docs/format-threshold.md` gives the bits,
//! and `crates/tamis-study/README.md` the measurements. A filter has at most 2^43 blocks.

mod bits;
mod block;
mod build;
mod choices;
mod geometry;
mod huffman;
mod kernel;
mod layout;
mod model;
mod options;
mod placement;
mod query;
mod recipe;
mod tuning;
#[cfg(feature = "unstable")]
pub mod unstable;

use alloc::vec::Vec;

use geometry::Geometry;
pub use options::{ThresholdLayout, ThresholdOptions};
use query::Shortcut;
pub(crate) use recipe::Recipe;

use crate::base::error::Result;
use crate::base::storage::{Buffer, Storage};
use crate::container::kind::Kind;
use crate::container::{Header, inconsistent, require};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::common::{Common, common_accessors};
use crate::traits::filter::{Core, Filter};
use crate::traits::rate::with_hash_collisions;

/// A blocked Bloom filter of a fixed set, with fewer false positives for its size.
///
/// A full block sends further keys to a second block, and a small threshold in
/// each tells a lookup which of the two to test. At 16 bits a key the rate is
/// 0.059%, against 0.084% without thresholds, and a lookup reads 1.1 cache lines.
/// Rates go down to 1e-9. A [`LineFilter`](crate::LineFilter) is smaller still.
///
/// The filter knows its exact rate, so one built for a rate never exceeds it,
/// whole-hash collisions aside. Building takes linear time, and 16 bytes a key
/// besides the filter.
///
/// ```
/// use tamis::{Filter, ThresholdFilter};
///
/// let ids: Vec<u64> = (0..10_000).collect();
/// let filter = ThresholdFilter::build(&ids, 0.001)?;
/// assert!(filter.contains(&42));
/// assert!(filter.fpr() <= 0.001 && filter.bits_per_key() < 15.2);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone)]
pub struct ThresholdFilter<S: Storage = Buffer> {
    common: Common,
    key_count: u64,
    geometry: Geometry,
    shortcut: Option<Shortcut>,
    storage: S,
}

impl<S: Storage> ThresholdFilter<S> {
    pub(crate) fn from_parts(header: &Header, storage: S) -> Result<Self> {
        let geometry = Geometry::from_words(header.fixed_geometry()?).ok_or_else(inconsistent)?;
        require(geometry.payload_bytes() == header.payload_bytes)?;
        let (common, key_count) = (Common::new(header.hasher), header.key_count);
        Ok(Self {
            shortcut: Shortcut::new(&geometry, common.level),
            common,
            key_count,
            geometry,
            storage,
        })
    }

    /// Where the thresholds are kept.
    pub fn layout(&self) -> ThresholdLayout {
        self.geometry.layout
    }

    /// The number of blocks.
    pub fn block_count(&self) -> u64 {
        self.geometry.block_count as u64
    }

    /// The width of a block, in bits.
    pub fn block_bits(&self) -> u32 {
        self.geometry.block_bits
    }

    /// The width of a threshold, in bits.
    pub fn threshold_bits(&self) -> u32 {
        self.geometry.threshold_bits
    }

    /// The load at which a block closed. Keys that other blocks refused can take it higher.
    pub fn block_capacity(&self) -> u32 {
        self.geometry.block_capacity.into()
    }

    /// How many bits a key sets.
    pub fn probes(&self) -> u32 {
        self.geometry.probes
    }

    #[inline(always)]
    fn payload(&self) -> &[u8] {
        self.storage.payload()
    }
}

impl<S: Storage> Filter for ThresholdFilter<S> {
    fn kind(&self) -> Kind {
        Kind::Threshold
    }

    fn key_count(&self) -> u64 {
        self.key_count
    }

    fn fpr(&self) -> f64 {
        with_hash_collisions(self.geometry.rate, self.key_count)
    }

    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.common.except(
            hash,
            #[inline(always)]
            move || match self.shortcut {
                Some(shortcut) => shortcut.contains(self.payload(), hash),
                None => query::single(self.common.level, &self.geometry, self.payload(), hash),
            },
        )
    }

    #[inline]
    fn prefetch_hash(&self, hash: u64) {
        query::prefetch_first_block(&self.geometry, self.payload(), hash);
    }
}

impl<S: Storage> Core for ThresholdFilter<S> {
    common_accessors!();

    fn geometry(&self) -> Vec<u64> {
        self.geometry.to_words()
    }

    fn payload_parts(&self) -> Vec<&[u8]> {
        Vec::from([self.payload()])
    }

    #[inline]
    fn is_far(&self) -> bool {
        is_far(self.storage.payload().len())
    }

    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        query::batch(
            self.common.level,
            &self.geometry,
            self.payload(),
            hashes,
            answers,
        );
    }
}
