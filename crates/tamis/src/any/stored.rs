//! Whatever a filter's file may hold.

use alloc::vec::Vec;

use super::AnyFilter;
use crate::base::error::{Error, error};
use crate::container::kind::Kind;
use crate::filters::quotient::WindowFilter;
use crate::traits::batch::Hashes;
use crate::traits::common::Common;
use crate::traits::filter::{Core, Filter};
use crate::traits::forward::{forward_core, forward_filter};
use crate::traits::insert::{Insert, InsertCore};
use crate::traits::remove::{Remove, RemoveCore};

/// A filter of any kind, or a window filter: for a program that opens whatever file it is given.
///
/// [`AnyFilter`] refuses a window filter, so that no program meets one that forgets without having
/// asked for it. One that takes this type must call [`WindowFilter::advance_to`].
///
/// ```
/// use tamis::{Filter, StoredFilter, Window, WindowFilter};
///
/// let bytes = WindowFilter::new(Window::Keys(1000), 1e-3)?.to_bytes();
/// assert!(matches!(StoredFilter::from_bytes(&bytes)?, StoredFilter::Window(_)));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StoredFilter {
    /// A filter of any [`Kind`]. It keeps each key until that key is removed.
    Lasting(AnyFilter),
    /// A window filter, which forgets its keys as they grow old.
    Window(WindowFilter),
}

macro_rules! with_either {
    ($stored:expr, |$inner:ident| $body:expr) => {
        match $stored {
            StoredFilter::Lasting($inner) => $body,
            StoredFilter::Window($inner) => $body,
        }
    };
}

impl From<AnyFilter> for StoredFilter {
    fn from(filter: AnyFilter) -> Self {
        Self::Lasting(filter)
    }
}

impl From<WindowFilter> for StoredFilter {
    fn from(filter: WindowFilter) -> Self {
        Self::Window(filter)
    }
}

impl StoredFilter {
    /// The name of its [`Kind`], or `window`. [`Filter::kind`] calls a window filter a quotient filter.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Lasting(filter) => filter.kind().name(),
            Self::Window(_) => "window",
        }
    }
}

impl Filter for StoredFilter {
    forward_filter!(with_either);
}

impl Core for StoredFilter {
    forward_core!(with_either);

    fn is_window(&self) -> bool {
        matches!(self, Self::Window(_))
    }

    fn geometry(&self) -> Vec<u64> {
        with_either!(self, |filter| filter.geometry())
    }
}

impl Insert for StoredFilter {
    fn check_capacity(&self) -> Result<(), Error> {
        with_either!(self, |filter| filter.check_capacity())
    }
}

impl InsertCore for StoredFilter {
    fn prepare_for_inserts(&mut self) -> Result<(), Error> {
        with_either!(self, |filter| filter.prepare_for_inserts())
    }

    #[inline]
    fn check_room(&self, count: u64) -> Result<(), Error> {
        with_either!(self, |filter| filter.check_room(count))
    }

    #[inline]
    fn insert_single(&mut self, hash: u64) -> Result<bool, Error> {
        with_either!(self, |filter| filter.insert_single(hash))
    }

    fn insert_batch(
        &mut self,
        hashes: Hashes<'_>,
        is_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        with_either!(self, |filter| filter.insert_batch(hashes, is_new))
    }
}

impl Remove for StoredFilter {}

impl RemoveCore for StoredFilter {
    #[inline]
    fn prepare_for_removals(&mut self) -> Result<(), Error> {
        match self {
            Self::Lasting(filter) => filter.prepare_for_removals(),
            Self::Window(_) => Err(error!(
                WrongKind,
                "no key can be removed from a window filter, which forgets its keys by itself"
            )),
        }
    }

    #[inline]
    fn remove_single(&mut self, hash: u64) -> bool {
        match self {
            Self::Lasting(filter) => filter.remove_single(hash),
            Self::Window(_) => false,
        }
    }

    fn remove_batch(&mut self, hashes: Hashes<'_>, was_there: Option<&mut [bool]>) {
        if let Self::Lasting(filter) = self {
            filter.remove_batch(hashes, was_there);
        }
    }
}
