//! A filter whose kind is known only at run time.

mod facts;
pub(crate) mod load;
#[cfg(feature = "serde")]
mod serde;
mod variants;

use alloc::vec::Vec;

use crate::base::error::{Error, error};
use crate::base::memory::Budget;
use crate::base::storage::{Buffer, Storage};
use crate::container::Header;
use crate::container::kind::Kind;
use crate::filters::bloom::BlockedBloomFilter;
use crate::filters::fuse::BinaryFuseFilter;
use crate::filters::growing::GrowingFilter;
use crate::filters::line::LineFilter;
use crate::filters::prefix::PrefixFilter;
use crate::filters::quotient::{QuotientFilter, WindowFilter};
use crate::filters::threshold::ThresholdFilter;
use crate::key::Key;
use crate::traits::batch::Hashes;
use crate::traits::common::Common;
use crate::traits::filter::{Core, Filter};
use crate::traits::insert::{Insert, InsertCore};
use crate::traits::remove::{Remove, RemoveCore};
use crate::traits::saving::bare_header;

/// Any kind of filter: what [`Builder`](crate::Builder) makes and what loading gives.
///
/// Each call branches once on the kind. To save that, or to reach what only one
/// kind offers, match on it or use `try_from`.
///
/// ```
/// use tamis::{AnyFilter, Builder, Filter, LineFilter};
///
/// let bytes = Builder::new().build(&["fir", "yew"])?.to_bytes();
/// let filter = LineFilter::try_from(AnyFilter::from_bytes(&bytes)?)?;
/// assert!(filter.contains("yew"));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AnyFilter<S: Storage = Buffer> {
    /// [`Kind::Bloom`]
    Bloom(BlockedBloomFilter<S>),
    /// [`Kind::Prefix`]
    Prefix(PrefixFilter<S>),
    /// [`Kind::Growing`]
    Growing(GrowingFilter<S>),
    /// [`Kind::Fuse`]
    Fuse(BinaryFuseFilter<S>),
    /// [`Kind::Threshold`]
    Threshold(ThresholdFilter<S>),
    /// [`Kind::Line`]
    Line(LineFilter<S>),
    /// [`Kind::Quotient`]
    Quotient(QuotientFilter<S>),
    /// [`Kind::Window`]. Loading gives one only if it is [allowed](crate::OpenOptions::allow_window).
    Window(WindowFilter),
}

/// Evaluates `$body` with `$inner` as the filter inside `$any`.
macro_rules! with_filter {
    ($any:expr, |$inner:ident| $body:expr) => {
        match $any {
            AnyFilter::Bloom($inner) => $body,
            AnyFilter::Prefix($inner) => $body,
            AnyFilter::Growing($inner) => $body,
            AnyFilter::Fuse($inner) => $body,
            AnyFilter::Threshold($inner) => $body,
            AnyFilter::Line($inner) => $body,
            AnyFilter::Quotient($inner) => $body,
            AnyFilter::Window($inner) => $body,
        }
    };
}

/// As `with_filter` for the kinds that take inserts. The others evaluate `$otherwise`.
macro_rules! with_incremental {
    ($any:expr, |$inner:ident| $body:expr, else $otherwise:expr) => {
        match $any {
            AnyFilter::Bloom($inner) => $body,
            AnyFilter::Prefix($inner) => $body,
            AnyFilter::Growing($inner) => $body,
            AnyFilter::Quotient($inner) => $body,
            AnyFilter::Window($inner) => $body,
            AnyFilter::Fuse(_) | AnyFilter::Threshold(_) | AnyFilter::Line(_) => $otherwise,
        }
    };
}

impl AnyFilter {
    /// Adds all the keys of `other`, and the lines of its note; see [`Kind::takes_unions`].
    ///
    /// # Errors
    ///
    /// If the kind has no union, if the kinds, seeds, key rules or sizes differ, or if the union
    /// would be overfull. Nothing changes then.
    pub fn union<S: Storage>(&mut self, other: &AnyFilter<S>) -> Result<(), Error> {
        match (self, other) {
            (Self::Bloom(ours), AnyFilter::Bloom(theirs)) => ours.union(theirs),
            (Self::Quotient(ours), AnyFilter::Quotient(theirs)) => ours.union(theirs),
            (ours, _) if !ours.kind().takes_unions() => Err(has_no_union(ours.kind())),
            (ours, theirs) => Err(kinds_differ(ours.kind(), theirs.kind())),
        }
    }
}

impl<S: Storage> AnyFilter<S> {
    /// Checks `header` against `payload`, which has the length that it states.
    pub(crate) fn from_parts(header: &Header, payload: S) -> Result<Self, Error> {
        match header.kind {
            Kind::Bloom => BlockedBloomFilter::from_parts(header, payload).map(Self::Bloom),
            Kind::Prefix => PrefixFilter::from_parts(header, payload).map(Self::Prefix),
            Kind::Growing => GrowingFilter::from_parts(header, payload).map(Self::Growing),
            Kind::Fuse => BinaryFuseFilter::from_parts(header, payload).map(Self::Fuse),
            Kind::Threshold => ThresholdFilter::from_parts(header, payload).map(Self::Threshold),
            Kind::Line => LineFilter::from_parts(header, payload).map(Self::Line),
            Kind::Quotient => QuotientFilter::from_parts(header, payload).map(Self::Quotient),
            Kind::Window => {
                WindowFilter::from_parts(header, payload.into_owned()?).map(Self::Window)
            }
        }
    }

    /// A copy in memory of its own. Where `clone` would panic for lack of memory, this fails.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn try_clone(&self) -> Result<AnyFilter, Error> {
        let mut payload = Buffer::zeroed(self.payload_bytes())?;
        let mut rest = payload.make_mut()?;
        for part in self.payload_parts() {
            let own;
            (own, rest) = rest.split_at_mut(part.len());
            own.copy_from_slice(part);
        }
        let mut copy = AnyFilter::from_parts(&bare_header(self), payload)?;
        *copy.common_mut() = self.common().clone();
        Ok(copy)
    }
}

impl<S: Storage> Filter for AnyFilter<S> {
    fn kind(&self) -> Kind {
        with_filter!(self, |filter| filter.kind())
    }

    fn key_count(&self) -> u64 {
        with_filter!(self, |filter| filter.key_count())
    }

    fn capacity(&self) -> Option<u64> {
        with_filter!(self, |filter| filter.capacity())
    }

    fn fpr(&self) -> f64 {
        with_filter!(self, |filter| filter.fpr())
    }

    // The default kind is inlined into the caller. A second one would slow it by a tenth.
    #[inline(always)]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        #[inline(never)]
        fn apart<K: Key + ?Sized>(filter: &impl Filter, key: &K) -> bool {
            filter.contains(key)
        }
        match self {
            Self::Line(filter) => filter.contains(key),
            _ => with_filter!(self, |filter| apart(filter, key)),
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn contains_hash(&self, hash: u64) -> bool {
        #[inline(never)]
        fn apart(filter: &impl Filter, hash: u64) -> bool {
            filter.contains_hash(hash)
        }
        match self {
            Self::Line(filter) => filter.contains_hash(hash),
            _ => with_filter!(self, |filter| apart(filter, hash)),
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn get_hash(&self, hash: u64) -> Option<u32> {
        match self {
            Self::Line(filter) => filter.get_hash(hash),
            _ => None,
        }
    }

    #[inline]
    fn prefetch_hash(&self, hash: u64) {
        with_filter!(self, |filter| filter.prefetch_hash(hash));
    }
}

impl<S: Storage> Core for AnyFilter<S> {
    #[inline]
    fn common(&self) -> &Common {
        with_filter!(self, |filter| filter.common())
    }

    #[inline]
    fn common_mut(&mut self) -> &mut Common {
        with_filter!(self, |filter| filter.common_mut())
    }

    fn payload_parts(&self) -> Vec<&[u8]> {
        with_filter!(self, |filter| filter.payload_parts())
    }

    fn contains_few(&self, hashes: &[u64], answers: &mut [bool]) {
        with_filter!(self, |filter| filter.contains_few(hashes, answers));
    }

    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        with_filter!(self, |filter| filter.contains_batch(hashes, answers));
    }

    fn get_batch(&self, hashes: Hashes<'_>, answers: &mut [Option<u32>]) {
        match self {
            Self::Line(filter) => filter.get_batch(hashes, answers),
            _ => answers.fill(None),
        }
    }

    fn geometry(&self) -> Vec<u64> {
        with_filter!(self, |filter| filter.geometry())
    }
}

impl Insert for AnyFilter {
    fn check_capacity(&self) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.check_capacity(), else Ok(()))
    }
}

impl InsertCore for AnyFilter {
    fn prepare_for_inserts(&mut self) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.prepare_for_inserts(), else Err(is_static(self.kind())))
    }

    fn set_budget(&mut self, budget: Budget) {
        with_incremental!(self, |filter| filter.set_budget(budget), else ());
    }

    #[inline]
    fn check_room(&self, count: u64) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.check_room(count), else Err(is_static(self.kind())))
    }

    fn keeps_copies(&self) -> bool {
        with_incremental!(self, |filter| filter.keeps_copies(), else false)
    }

    #[inline]
    fn insert_single(&mut self, hash: u64) -> Result<bool, Error> {
        with_incremental!(self, |filter| filter.insert_single(hash), else Err(is_static(self.kind())))
    }

    fn insert_batch(
        &mut self,
        hashes: Hashes<'_>,
        is_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.insert_batch(hashes, is_new), else Err(is_static(self.kind())))
    }
}

impl Remove for AnyFilter {}

impl RemoveCore for AnyFilter {
    #[inline]
    fn prepare_for_removals(&mut self) -> Result<(), Error> {
        match self {
            Self::Quotient(filter) => filter.prepare_for_removals(),
            other => Err(keeps_its_keys(other.kind())),
        }
    }

    #[inline]
    fn remove_single(&mut self, hash: u64) -> bool {
        match self {
            Self::Quotient(filter) => filter.remove_single(hash),
            _ => false,
        }
    }

    fn remove_batch(&mut self, hashes: Hashes<'_>, was_there: Option<&mut [bool]>) {
        if let Self::Quotient(filter) = self {
            filter.remove_batch(hashes, was_there);
        }
    }

    fn finish_removals(&mut self) {
        if let Self::Quotient(filter) = self {
            filter.finish_removals();
        }
    }
}

#[cold]
fn keeps_its_keys(kind: Kind) -> Error {
    if kind == Kind::Window {
        return error!(
            WrongKind,
            "no key can be removed from a window filter, which forgets its keys by itself"
        );
    }
    error!(
        WrongKind,
        "no key can be removed from a {kind} filter: rebuild it without the key, or use a {} filter",
        Kind::names_where(Kind::takes_removals)
    )
}

#[cold]
fn is_static(kind: Kind) -> Error {
    error!(
        WrongKind,
        "a {kind} filter takes no inserts: rebuild it from all its keys"
    )
}

fn has_no_union(kind: Kind) -> Error {
    let able = Kind::names_where(Kind::takes_unions);
    error!(
        WrongKind,
        "a {kind} filter has no union; a {able} filter does"
    )
}

fn kinds_differ(ours: Kind, theirs: Kind) -> Error {
    error!(WrongKind, "the kinds differ: {ours} and {theirs}")
}
