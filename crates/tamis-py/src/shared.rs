//! A filter that several Python threads may use at once.
//!
//! Two rules keep the lock and the GIL from deadlocking: no thread waits for
//! the lock while it holds the GIL, and no Python code runs under the lock.

use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;
use tamis::{AnyFilter, Filter, Insert};

pub enum SharedFilter {
    /// It never changes, so queries take no lock.
    Static(AnyFilter),
    Incremental(RwLock<Incremental>),
}

pub struct Incremental {
    pub filter: AnyFilter,
    /// How many more keys it can take before it is worth asking whether it is overfull.
    unchecked_room: u64,
}

impl SharedFilter {
    /// `most_keys` bounds how many keys `filter` holds.
    pub fn new(filter: AnyFilter, most_keys: u64) -> Self {
        if !filter.kind().takes_inserts() {
            return Self::Static(filter);
        }
        let unchecked_room = filter
            .capacity()
            .unwrap_or(u64::MAX)
            .saturating_sub(most_keys);
        Self::Incremental(RwLock::new(Incremental {
            filter,
            unchecked_room,
        }))
    }

    /// For a short look, with the GIL.
    #[inline(always)]
    pub fn read<R>(&self, py: Python<'_>, look: impl FnOnce(&AnyFilter) -> R) -> R {
        let guard;
        look(match self {
            Self::Static(filter) => filter,
            Self::Incremental(lock) => {
                // An insert that panicked has lost no earlier key, so poison is ignored.
                guard = lock
                    .read_py_attached(py)
                    .unwrap_or_else(PoisonError::into_inner);
                &guard.filter
            }
        })
    }

    /// For a thread that has released the GIL.
    pub fn read_detached<R>(&self, look: impl FnOnce(&AnyFilter) -> R) -> R {
        match self {
            Self::Static(filter) => look(filter),
            Self::Incremental(lock) => {
                look(&lock.read().unwrap_or_else(PoisonError::into_inner).filter)
            }
        }
    }

    /// Fails if the filter takes no inserts.
    #[inline]
    pub fn writable(&self) -> PyResult<Writable<'_>> {
        match self {
            Self::Incremental(lock) => Ok(Writable(lock)),
            Self::Static(filter) => Err(PyTypeError::new_err(format!(
                "a {} filter takes no more keys: build it again from all of them, \
                 or use a BlockedBloomFilter or a GrowingFilter",
                filter.kind()
            ))),
        }
    }
}

pub struct Writable<'a>(&'a RwLock<Incremental>);

impl<'a> Writable<'a> {
    /// For a short change, with the GIL.
    #[inline]
    pub fn lock(self, py: Python<'_>) -> RwLockWriteGuard<'a, Incremental> {
        self.0
            .write_py_attached(py)
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// For a thread that has released the GIL.
    pub fn lock_detached(self) -> RwLockWriteGuard<'a, Incremental> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Incremental {
    pub fn replace(&mut self, filter: AnyFilter) {
        *self = Self {
            filter,
            unchecked_room: 0,
        };
    }

    /// Counts up to `added` new keys, and returns a warning if they overfilled a Bloom filter.
    #[inline]
    pub fn count_added(&mut self, added: usize) -> Option<String> {
        match self.unchecked_room.checked_sub(added as u64) {
            Some(room) => self.unchecked_room = room,
            None => return self.check(),
        }
        None
    }

    /// A check reads every bit. So the next comes no sooner than after 2% of
    /// the capacity and, once the filter is overfull, when its keys have doubled.
    #[cold]
    fn check(&mut self) -> Option<String> {
        let (keys, capacity) = (
            self.filter.key_count(),
            self.filter.capacity().unwrap_or(u64::MAX),
        );
        let overfull = self.filter.check_capacity().err();
        self.unchecked_room = match overfull {
            Some(_) => keys,
            None => capacity.saturating_sub(keys).max(capacity / 50),
        };
        overfull.map(|error| error.to_string())
    }
}
