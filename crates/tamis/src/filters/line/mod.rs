//! The line filter: a banded system of linear equations, of which a lookup reads 64 bytes.
//!
//! A *block* has 32 unknowns, and a 32-bit word of them for each bit of the fingerprint, or *plane*.
//! A key has a *window* of two neighbouring blocks and a row of 64 coefficients, and passes if each
//! plane's parity under that row is the matching bit of its fingerprint. Windows overlap by a block,
//! so a crowded one leans on the next, and no key needs a second place. The first eight words of a
//! block are its *head*. The rest, its *tail*, lie apart and are read only if the heads agree.
//!
//! The top of a hash picks a *bucket* of a few thousand keys, and a small table says where that
//! bucket's blocks are and how its keys are spread over them. A bucket that cannot be solved keeps
//! its hashes in a sorted *stash*. Buckets share nothing, so threads, spilling and clusters, which
//! each take a *shard* of them at a time, all write the same bytes.
//!
//! A value is more planes, after the fingerprint's: their parities spell its code.
//!
//! Rows of short blocks in a band are from Dietzfelbinger and Walzer, and a seed for each small
//! bucket is from Genuzio, Ottaviano and Vigna.

mod arrange;
mod batch;
mod build;
mod get_batch;
mod kernel;
mod keys;
mod old;
mod place;
mod plan;
mod query;
mod recipe;
mod shape;
mod solve;
#[cfg(feature = "std")]
mod writer;

use alloc::vec;
use alloc::vec::Vec;

#[cfg(feature = "std")]
pub(crate) use keys::Keys;
pub use plan::LinePlan;
use query::Windows;
use shape::Geometry;
#[cfg(feature = "std")]
pub(crate) use writer::ShardWriter;

use crate::base::cpu::{Inlined, Level, Portable};
use crate::base::error::Error;
use crate::base::storage::{Buffer, Storage};
use crate::container::kind::Kind;
use crate::container::{Header, require};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::common::{Common, common_accessors};
use crate::traits::filter::{Core, Filter};
use crate::traits::rate;

/// The smallest filter of a fixed set, and the default. It is fast singly and in batches.
///
/// Its rate is 2^-r for any r from 4 to 32, in about 1.03 r bits a key. An absent key costs a look
/// at a small table and one read of 64 bytes. A build can use all cores,
/// [bounded memory](crate::Builder::memory) or [many machines](LinePlan). It fails for its keys
/// only under a memory cap, if so many crowd into one shard that the shard does not fit.
///
/// It alone can also hold a small value for each key, in 1.03 bits for each bit: see [`Filter::get`].
///
/// ```
/// use tamis::{Filter, LineFilter};
///
/// let ids: Vec<u64> = (0..100_000).collect();
/// let filter = LineFilter::build(&ids, 1.0 / 256.0)?;
/// assert!(filter.contains(&99_999));
/// assert!(filter.bits_per_key() < 8.25);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone)]
pub struct LineFilter<S: Storage = Buffer> {
    common: Common,
    layout: Layout,
    key_count: u64,
    storage: S,
}

#[derive(Clone)]
enum Layout {
    /// With the kernel of single lookups, unless the level is the portable one.
    Windows(Windows, Option<Inlined>),
    Old(alloc::boxed::Box<old::Layers>),
}

impl Layout {
    fn new(geometry: Geometry, level: Level) -> Self {
        Self::Windows(Windows::new(geometry), level.inlined())
    }

    /// A single lookup that cannot be inlined.
    #[cold]
    #[inline(never)]
    fn holds(&self, level: &Level, payload: &[u8], hash: u64) -> bool {
        match self {
            Self::Windows(windows, _) => windows.over(payload).holds(Portable, level, hash),
            Self::Old(layers) => layers.holds(*level, payload, hash),
        }
    }

    fn contains_batch(&self, level: Level, payload: &[u8], hashes: Hashes, answers: &mut [bool]) {
        match self {
            Self::Windows(windows, _) => {
                batch::contains_batch(windows.over(payload), level, hashes, answers);
            }
            Self::Old(layers) => layers.contains_batch(level, payload, hashes, answers),
        }
    }
}

impl<S: Storage> LineFilter<S> {
    pub(crate) fn from_parts(header: &Header, storage: S) -> Result<Self, Error> {
        let common = Common::new(header.hasher);
        let layout = if header.is_old_line() {
            Layout::Old(old::Layers::new(header)?.into())
        } else {
            let geometry = Geometry::from_words(header.fixed_geometry()?)?;
            require(geometry.offsets().end == header.payload_bytes)?;
            Layout::new(geometry, common.level)
        };
        Ok(Self {
            common,
            layout,
            key_count: header.key_count,
            storage,
        })
    }

    /// From 4 to 32, or 0 at a rate of 1. An absent key passes with a chance of one in 2 to this power.
    pub fn fingerprint_bits(&self) -> u32 {
        match &self.layout {
            Layout::Windows(windows, _) => windows.geometry.shape.bits,
            Layout::Old(layers) => layers.bits(),
        }
    }

    /// The bits that each key's value takes, from 0 to 32.
    pub fn value_bits(&self) -> u32 {
        match &self.layout {
            Layout::Windows(windows, _) => windows.geometry.shape.value_bits,
            Layout::Old(_) => 0,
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
        rate::of_fingerprints(self.fingerprint_bits(), self.key_count)
    }

    #[inline(always)]
    fn contains_hash(&self, hash: u64) -> bool {
        self.common.except(
            hash,
            #[inline(always)]
            move || {
                let (level, payload) = (&self.common.level, self.storage.payload());
                match &self.layout {
                    Layout::Windows(windows, Some(isa)) => {
                        windows.over(payload).holds(*isa, level, hash)
                    }
                    other => other.holds(level, payload, hash),
                }
            },
        )
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn get_hash(&self, hash: u64) -> Option<u32> {
        let sections = &self.common.sections;
        let (Layout::Windows(windows, isa), Some(codebook)) = (&self.layout, &sections.codebook)
        else {
            return None;
        };
        let view = windows.over(self.storage.payload());
        let code = match isa {
            Some(isa) => view.code_of(*isa, hash),
            None => query::portable_code_of(windows, view.payload, hash),
        }?;
        let is_exception = sections.exceptions.count() > 0 && sections.exceptions.hold(hash);
        (!is_exception).then(|| codebook.value_of(code))
    }

    #[inline(always)]
    fn prefetch_hash(&self, hash: u64) {
        match &self.layout {
            Layout::Windows(windows, _) => windows.over(self.storage.payload()).prefetch(hash),
            Layout::Old(layers) => layers.prefetch(self.storage.payload(), hash),
        }
    }
}

impl<S: Storage> Core for LineFilter<S> {
    common_accessors!();

    fn geometry(&self) -> Vec<u64> {
        match &self.layout {
            Layout::Windows(windows, _) => windows.geometry.words().into(),
            Layout::Old(layers) => layers.geometry.clone(),
        }
    }

    fn payload_parts(&self) -> Vec<&[u8]> {
        vec![self.storage.payload()]
    }

    #[inline]
    fn is_far(&self) -> bool {
        is_far(self.storage.payload().len())
    }

    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        (self.layout).contains_batch(self.common.level, self.storage.payload(), hashes, answers);
    }

    fn get_batch(&self, hashes: Hashes<'_>, answers: &mut [Option<u32>]) {
        let Common {
            level, sections, ..
        } = &self.common;
        let (Layout::Windows(windows, _), Some(codebook)) = (&self.layout, &sections.codebook)
        else {
            return answers.fill(None);
        };
        let view = windows.over(self.storage.payload());
        get_batch::get_batch(
            view,
            *level,
            (codebook, &sections.exceptions),
            hashes,
            answers,
        );
    }
}
