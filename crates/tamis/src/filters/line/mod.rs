//! The line filter: a small linear system in each cache line.
//!
//! A line has one 64-bit word for each bit of the fingerprint. A key has a row
//! of 63 coefficients, and is in the line if the parity of each word under that
//! row is the matching bit of its fingerprint. The top bits of the first eight
//! words, the head, form a threshold. Keys are added in increasing order value
//! until one contradicts those before; its order becomes the threshold, and the
//! keys from there up are bumped to a further, ten times smaller layer. Words
//! past the eighth, the tail, lie apart and are read only if the head agrees.
//!
//! The top bits of a hash pick a shard of at most about a million keys. Shards
//! share nothing, so threads, spilling and clusters all write the same bytes.
//!
//! Bumping by a threshold is from bumped ribbon retrieval (Dillinger,
//! Hübschle-Schneider, Sanders and Walzer), which is smaller.

mod batch;
mod build;
mod directory;
#[cfg(kernels = "x86")]
mod inlined;
pub(super) mod kernel;
#[cfg(kernels = "neon")]
mod neon;
mod plan;
mod query;
mod recipe;
mod shape;
#[cfg(kernels = "simd128")]
mod simd128;
mod single;
pub(super) mod solve;
#[cfg(feature = "std")]
mod writer;
#[cfg(kernels = "x86")]
mod x86;

use alloc::vec;
use alloc::vec::Vec;

use directory::Shard;
pub use plan::LinePlan;
use query::View;
use shape::Shape;
use single::Shortcut;
#[cfg(feature = "std")]
pub(crate) use writer::ShardWriter;

use crate::base::error::Error;
use crate::base::storage::{Buffer, Storage};
use crate::container::Header;
use crate::container::kind::Kind;
use crate::traits::batch::{Hashes, is_far};
use crate::traits::common::Common;
use crate::traits::filter::{Core, Filter};
use crate::traits::forward::common_accessors;
use crate::traits::rate;

/// The smallest filter of a fixed set and the fastest to build. When large, it is fast in batches.
///
/// Its rate is 2^-r for any r from 4 to 32, in about 1.07 r bits a key. Nine
/// absent keys in ten cost one cache line. A build is never retried, and can use
/// all cores, [bounded memory](crate::Builder::memory) or [many machines](LinePlan).
/// For one lookup at a time, [`BinaryFuseFilter`](crate::BinaryFuseFilter) is faster.
///
/// ```
/// use tamis::{Filter, LineFilter};
///
/// let ids: Vec<u64> = (0..100_000).collect();
/// let filter = LineFilter::build(&ids, 1.0 / 256.0)?;
/// assert!(filter.contains(&99_999));
/// assert!(filter.bits_per_key() < 8.6);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone)]
pub struct LineFilter<S: Storage = Buffer> {
    common: Common,
    shape: Shape,
    shortcut: Option<Shortcut>,
    shards: Vec<Shard>,
    key_count: u64,
    storage: S,
}

impl<S: Storage> LineFilter<S> {
    pub(crate) fn from_parts(header: &Header, storage: S) -> Result<Self, Error> {
        let (shape, shards) = directory::from_words(&header.geometry, header.payload_bytes)?;
        let common = Common::new(header.hasher);
        Ok(Self {
            shortcut: Shortcut::new(shape, common.level),
            common,
            shape,
            shards,
            key_count: header.key_count,
            storage,
        })
    }

    /// From 4 to 32. An absent key passes with a chance of one in 2 to this power.
    pub fn fingerprint_bits(&self) -> u32 {
        self.shape.bits
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        View {
            shape: self.shape,
            shards: &self.shards,
            payload: self.storage.payload(),
        }
    }
}

impl<S: Storage> Filter for LineFilter<S> {
    fn kind(&self) -> Kind {
        Kind::Line
    }

    fn key_count(&self) -> u64 {
        self.key_count
    }

    fn fpr(&self) -> f64 {
        rate::of_fingerprints(self.shape.bits, self.key_count)
    }

    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.common.except(
            hash,
            #[inline(always)]
            || self.holds(hash),
        )
    }

    #[inline(always)]
    fn prefetch_hash(&self, hash: u64) {
        self.prefetch_heads(hash);
    }
}

impl<S: Storage> Core for LineFilter<S> {
    common_accessors!();

    fn geometry(&self) -> Vec<u64> {
        directory::to_words(self.shape, self.shards.iter().map(Shard::overflow))
    }

    fn payload_parts(&self) -> Vec<&[u8]> {
        vec![self.storage.payload()]
    }

    #[inline]
    fn is_far(&self) -> bool {
        is_far(self.storage.payload().len())
    }

    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        self.view()
            .contains_batch(self.common.level, hashes, answers);
    }
}
