//! A filter whose kind is known only at run time.

mod facts;
mod load;
#[cfg(feature = "mmap")]
pub(crate) mod open;
#[cfg(feature = "serde")]
mod serde;
pub(crate) mod stored;

use alloc::vec::Vec;
use core::fmt;

use crate::base::error::{Error, error};
use crate::base::memory::Budget;
use crate::base::storage::{Buffer, Storage};
use crate::container::Header;
use crate::container::kind::{Kind, kind_table};
use crate::traits::batch::Hashes;
use crate::traits::common::Common;
use crate::traits::filter::{Core, Filter, describe};
use crate::traits::forward::{forward_core, forward_filter};
use crate::traits::insert::{Insert, InsertCore};
use crate::traits::remove::{Remove, RemoveCore};
use crate::{
    BinaryFuseFilter, BlockedBloomFilter, GrowingFilter, LineFilter, PrefixFilter, QuotientFilter,
    ThresholdFilter,
};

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
}

// A new kind must not take these from programs that ask a borrowed filter inside `catch_unwind`.
const _: () = {
    const fn is_unwind_safe<T: core::panic::UnwindSafe + core::panic::RefUnwindSafe>() {}
    is_unwind_safe::<AnyFilter<&[u8]>>();
};

/// The first expression for `true` and the second for `false`. The other is not compiled.
macro_rules! if_able {
    (true, $able:expr, $unable:expr) => {
        $able
    };
    (false, $able:expr, $unable:expr) => {
        $unable
    };
}

/// Writes what is the same for every variant.
macro_rules! variants {
    ($($kind:ident $name:literal $filter:ident { inserts: $inserts:tt, unites: $unites:tt, removes: $removes:tt })+) => {
        /// Evaluates `$body` with `$inner` as the filter inside `$any`.
        macro_rules! with_filter {
            ($any:expr, |$inner:ident| $body:expr) => {
                match $any { $(AnyFilter::$kind($inner) => $body),+ }
            };
        }

        /// As `with_filter` for the kinds that take inserts. The others evaluate `$otherwise`.
        macro_rules! with_incremental {
            ($any:expr, |$inner:ident| $body:expr, else $otherwise:expr) => {
                match $any {
                    $(AnyFilter::$kind($inner) => {
                        if_able!($inserts, $body, { let _ = $inner; $otherwise })
                    })+
                }
            };
        }

        /// As `with_incremental`, for the kinds that take removals.
        macro_rules! with_removing {
            ($any:expr, |$inner:ident| $body:expr, else $otherwise:expr) => {
                match $any {
                    $(AnyFilter::$kind($inner) => {
                        if_able!($removes, $body, { let _ = $inner; $otherwise })
                    })+
                }
            };
        }

        impl<S: Storage> AnyFilter<S> {
            /// Checks `header` against `payload`, which has the length that it states.
            pub(crate) fn from_parts(header: &Header, payload: S) -> Result<Self, Error> {
                match header.kind {
                    $(Kind::$kind => $filter::from_parts(header, payload).map(Self::$kind)),+
                }
            }
        }

        fn unite<S: Storage>(ours: &mut AnyFilter, theirs: &AnyFilter<S>) -> Result<(), Error> {
            match ours {
                $(AnyFilter::$kind(ours) => if_able!(
                    $unites,
                    match theirs {
                        AnyFilter::$kind(theirs) => ours.union(theirs),
                        _ => Err(kinds_differ(ours.kind(), theirs.kind())),
                    },
                    Err(has_no_union(ours.kind()))
                ),)+
            }
        }

        $(
            impl<S: Storage> From<$filter<S>> for AnyFilter<S> {
                fn from(filter: $filter<S>) -> Self {
                    Self::$kind(filter)
                }
            }

            impl<S: Storage> TryFrom<AnyFilter<S>> for $filter<S> {
                type Error = Error;

                fn try_from(any: AnyFilter<S>) -> Result<Self, Error> {
                    match any {
                        AnyFilter::$kind(filter) => Ok(filter),
                        other => Err(error!(
                            WrongKind,
                            "this is a {} filter, not a {} filter",
                            other.kind(),
                            Kind::$kind
                        )),
                    }
                }
            }

            impl<S: Storage> fmt::Debug for $filter<S> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    describe(stringify!($filter), self, f)
                }
            }
        )+
    };
}
kind_table!(variants);

impl AnyFilter {
    /// Adds all the keys of `other`, and the lines of its note; see [`Kind::takes_unions`].
    ///
    /// The union may be overfull; see [`Insert::check_capacity`].
    ///
    /// # Errors
    ///
    /// If the kind has no union, or the kinds, seeds, key rules or sizes differ. Nothing changes then.
    pub fn union<S: Storage>(&mut self, other: &AnyFilter<S>) -> Result<(), Error> {
        unite(self, other)
    }
}

impl<S: Storage> AnyFilter<S> {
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
        let header = Header {
            kind: self.kind(),
            is_window: false,
            hasher: *self.hasher(),
            key_count: self.key_count(),
            payload_bytes: self.payload_bytes(),
            payload_checksum: 0,
            sections: None,
            geometry: self.geometry(),
        };
        let mut copy = AnyFilter::from_parts(&header, payload)?;
        *copy.common_mut() = self.common().clone();
        Ok(copy)
    }
}

impl<S: Storage> Filter for AnyFilter<S> {
    forward_filter!(with_filter);
}

impl<S: Storage> Core for AnyFilter<S> {
    forward_core!(with_filter);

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
        with_removing!(self, |filter| filter.prepare_for_removals(), else Err(keeps_its_keys(self.kind())))
    }

    #[inline]
    fn remove_single(&mut self, hash: u64) -> bool {
        with_removing!(self, |filter| filter.remove_single(hash), else false)
    }

    fn remove_batch(&mut self, hashes: Hashes<'_>, was_there: Option<&mut [bool]>) {
        with_removing!(self, |filter| filter.remove_batch(hashes, was_there), else ());
    }
}

#[cold]
fn keeps_its_keys(kind: Kind) -> Error {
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
