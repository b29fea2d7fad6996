//! A filter whose kind is known only at run time.

use alloc::vec::Vec;
use core::fmt;

use crate::batch::Hashes;
use crate::error::{Error, error};
use crate::filter::{Common, Core, Filter, describe};
use crate::format::Header;
use crate::insert::{Insert, InsertCore};
use crate::storage::{Buffer, Storage};
use crate::{
    BinaryFuseFilter, BlockedBloomFilter, GrowingFilter, KeyHasher, Kind, LineFilter, PrefixFilter,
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
}

/// Writes what is the same for every variant.
macro_rules! variants {
    ($($kind:ident($filter:ident)),+) => {
        macro_rules! with_filter {
            ($any:expr, |$inner:ident| $body:expr) => {
                match $any { $(AnyFilter::$kind($inner) => $body),+ }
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

variants! {
    Bloom(BlockedBloomFilter),
    Prefix(PrefixFilter),
    Growing(GrowingFilter),
    Fuse(BinaryFuseFilter),
    Threshold(ThresholdFilter),
    Line(LineFilter)
}

/// As `with_filter`, for the kinds that take inserts; the others give an error.
macro_rules! with_incremental {
    ($any:expr, |$inner:ident| $body:expr) => {
        match $any {
            AnyFilter::Bloom($inner) => $body,
            AnyFilter::Prefix($inner) => $body,
            AnyFilter::Growing($inner) => $body,
            other => Err(error!(
                WrongKind,
                "a {} filter takes no inserts: rebuild it from all its keys",
                other.kind()
            )),
        }
    };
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

    #[inline]
    fn contains_hash(&self, hash: u64) -> bool {
        with_filter!(self, |filter| filter.contains_hash(hash))
    }
}

impl<S: Storage> Core for AnyFilter<S> {
    #[inline]
    fn common(&self) -> &Common {
        with_filter!(self, |filter| filter.common())
    }

    fn geometry(&self) -> Vec<u64> {
        with_filter!(self, |filter| filter.geometry())
    }

    fn sections(&self) -> Vec<&[u8]> {
        with_filter!(self, |filter| filter.sections())
    }

    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        with_filter!(self, |filter| filter.contains_batch(hashes, answers));
    }
}

impl Insert for AnyFilter {
    fn check_capacity(&self) -> Result<(), Error> {
        match self {
            Self::Bloom(filter) => filter.check_capacity(),
            _ => Ok(()),
        }
    }
}

impl InsertCore for AnyFilter {
    fn hasher_mut(&mut self) -> Result<&mut KeyHasher, Error> {
        with_incremental!(self, |filter| filter.hasher_mut())
    }

    fn check_room(&self, count: usize) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.check_room(count))
    }

    fn insert_single(&mut self, hash: u64) -> Result<bool, Error> {
        with_incremental!(self, |filter| filter.insert_single(hash))
    }

    fn insert_batch(&mut self, hashes: Hashes<'_>) -> Result<(), Error> {
        with_incremental!(self, |filter| filter.insert_batch(hashes))
    }
}
