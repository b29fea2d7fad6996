//! The base class of every filter. Calls on one key are here, to cost no Python frame.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tamis::{AnyFilter, BlockedBloomFilter, Filter as _, Insert, KeyHasher, KeyType};

use crate::array::to_numpy;
use crate::column::{Block, Column, reserve};
use crate::error::{exception, file_exception, warn};
use crate::hasher::{CheckedHasher, hash_if_plain};
use crate::key::{quick_key, with_key};
use crate::load::Contents;
use crate::shared::SharedFilter;

#[pyclass(frozen, subclass, module = "tamis._native")]
pub struct Filter(SharedFilter);

#[pymethods]
impl Filter {
    #[new]
    fn new(mut contents: PyRefMut<'_, Contents>) -> PyResult<Self> {
        contents.take().map(Self)
    }

    #[inline(always)]
    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        // The usual case goes first and alone, with no error to carry: a call is short enough to feel it.
        let answer = quick_key(key).and_then(|quick| {
            self.0.read(key.py(), |filter| {
                let hasher = filter.hasher();
                hash_if_plain(hasher, hasher.key_type(), quick)
                    .map(|hash| filter.contains_hash(hash))
            })
        });
        answer.map_or_else(|| self.contains_any(key), Ok)
    }

    /// Add a key, and return whether it was new: whether the filter would have denied it.
    ///
    /// A null is skipped. Past its capacity a Bloom filter issues a
    /// RuntimeWarning, and a prefix filter raises OverflowError.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, writable) = (key.py(), self.0.writable()?);
        let (is_new, warning) = with_key(key, |key| {
            let mut locked = writable.lock(py);
            let mut hasher = CheckedHasher::new(*locked.filter.hasher());
            let is_new = match (
                hasher.hash(key)?,
                hasher.first_key_for(locked.filter.hasher())?,
            ) {
                (None, _) => Ok(false),
                (Some(_), Some(first_key)) => locked.filter.insert(first_key),
                (Some(hash), None) => locked.filter.insert_hash(hash),
            };
            let is_new = is_new.map_err(exception)?;
            Ok((is_new, locked.count_added(is_new.into())))
        })?;
        warn(py, warning, 1).map(|()| is_new)
    }

    fn _contains_many<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut answers = Vec::new();
        reserve(&mut answers, keys.size_hint())?;
        keys.for_each_block(py, &mut CheckedHasher::new(self.hasher(py)), |_, block| {
            let start = answers.len();
            reserve(&mut answers, block.hashes.len())?;
            answers.resize(start + block.hashes.len(), false);
            let answers = &mut answers[start..];
            self.0
                .read_detached(|filter| filter.contains_hash_many(&block.hashes, answers));
            for (answer, is_present) in answers.iter_mut().zip(&block.is_present) {
                *answer &= is_present;
            }
            Ok(())
        })?;
        to_numpy(py, answers)
    }

    /// Hashes all the keys before it adds any. Were a bad key to stop it halfway,
    /// the keys before would count as seen, and nobody would have been told they were new.
    fn _add_many<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let writable = self.0.writable()?;
        let mut hasher = CheckedHasher::new(self.hasher(py));
        let mut block = keys.hash_all(py, &mut hasher)?;
        let (is_new, warning) = py.detach(|| {
            block.drop_nulls();
            let added = block.hashes.len();
            let mut locked = writable.lock_detached();
            let is_new = insert_all(&mut locked.filter, &hasher, block)?;
            PyResult::Ok((is_new, locked.count_added(added)))
        })?;
        warn(py, warning, 2)?;
        is_new.map(|is_new| to_numpy(py, is_new)).transpose()
    }

    fn _union(&self, py: Python<'_>, other: &Self) -> PyResult<Contents> {
        py.detach(|| {
            let theirs = other.0.read_detached(AnyFilter::clone);
            self.0
                .read_detached(|ours| united(ours, theirs))
                .map(Contents::new)
        })
    }

    /// Works on a copy of `other`: one lock is held at a time, and a failure changes nothing.
    fn _update(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let writable = self.0.writable()?;
        py.detach(|| {
            let theirs = other.0.read_detached(AnyFilter::clone);
            let mut locked = writable.lock_detached();
            united(&locked.filter, theirs).map(|union| locked.replace(union))
        })
    }

    /// Write the filter to a file, which `tamis.open` and the command line read.
    ///
    /// The file is replaced whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.scan(py, |filter| filter.save(&path))
            .map_err(|error| file_exception(error, &path))
    }

    /// Return the filter's file, which `tamis.from_bytes` loads.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        // Making a `bytes` object starts no garbage collection, so no Python code runs.
        self.0.read(py, |filter| {
            PyBytes::new_with(py, filter.size_in_bytes() as usize, |bytes| {
                py.detach(|| filter.write_to(bytes)).map_err(exception)
            })
        })
    }

    /// "bloom", "prefix", "growing", "fuse", "threshold" or "line".
    #[getter]
    fn kind(&self, py: Python<'_>) -> &'static str {
        self.0.read(py, |filter| filter.kind().name())
    }

    /// How many distinct keys it holds. A Bloom filter estimates; a prefix filter counts repeats too.
    #[getter]
    fn key_count(&self, py: Python<'_>) -> u64 {
        self.scan(py, AnyFilter::key_count)
    }

    /// How many keys a Bloom or prefix filter was sized for; None for other kinds.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> Option<u64> {
        self.0.read(py, AnyFilter::capacity)
    }

    /// The chance that an absent key passes, at the current load.
    #[getter]
    fn fpr(&self, py: Python<'_>) -> f64 {
        self.scan(py, AnyFilter::fpr)
    }

    /// The length of the filter's file.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> u64 {
        self.0.read(py, AnyFilter::size_in_bytes)
    }

    /// The size, header aside, over `key_count`; 0 for an empty filter.
    #[getter]
    fn bits_per_key(&self, py: Python<'_>) -> f64 {
        self.scan(py, AnyFilter::bits_per_key)
    }

    /// "text", "int", "hex" or "hash"; None until an option or the first key sets it.
    #[getter]
    fn key_type(&self, py: Python<'_>) -> Option<&'static str> {
        self.hasher(py).key_type().map(KeyType::name)
    }

    /// The seed of the hash functions.
    #[getter]
    fn seed(&self, py: Python<'_>) -> u64 {
        self.hasher(py).seed()
    }

    /// Whether ASCII white space around a text key is dropped.
    #[getter]
    fn trim(&self, py: Python<'_>) -> bool {
        self.hasher(py).trims()
    }

    /// Whether the case of ASCII letters in a text key is ignored.
    #[getter]
    fn ignore_case(&self, py: Python<'_>) -> bool {
        self.hasher(py).ignores_case()
    }
}

impl Filter {
    fn hasher(&self, py: Python<'_>) -> KeyHasher {
        self.0.read(py, |filter| *filter.hasher())
    }

    #[inline(never)]
    fn contains_any(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = key.py();
        with_key(key, |key| {
            self.0.read(py, |filter| {
                let hash = CheckedHasher::new(*filter.hasher()).hash(key)?;
                Ok(hash.is_some_and(|hash| filter.contains_hash(hash)))
            })
        })
    }

    /// For what may read the whole filter.
    fn scan<R: Send>(&self, py: Python<'_>, look: impl FnOnce(&AnyFilter) -> R + Send) -> R {
        py.detach(|| self.0.read_detached(look))
    }
}

/// Inserts a block whose nulls were dropped. A growing filter tells which rows were new.
fn insert_all(
    filter: &mut AnyFilter,
    hasher: &CheckedHasher,
    block: Block,
) -> PyResult<Option<Vec<bool>>> {
    let mut hashes = block.hashes.as_slice();
    // A prefix filter takes all of a batch or none, so it must not be given the first key alone.
    let is_refused =
        matches!(filter, AnyFilter::Prefix(_)) && filter.capacity() < Some(hashes.len() as u64);
    let mut is_new = Vec::new();
    if let Some(first_key) = hasher
        .first_key_for(filter.hasher())?
        .filter(|_| !is_refused)
    {
        is_new.push(filter.insert(first_key).map_err(exception)?);
        hashes = &hashes[1..];
    }
    let AnyFilter::Growing(growing) = filter else {
        return filter
            .insert_hash_many(hashes)
            .map(|()| None)
            .map_err(exception);
    };
    let start = is_new.len();
    reserve(&mut is_new, hashes.len())?;
    is_new.resize(block.hashes.len(), false);
    growing
        .insert_hash_many_reporting(hashes, &mut is_new[start..])
        .map_err(exception)?;

    let (mut rows, mut is_new) = (block.is_present, is_new.into_iter());
    for row in &mut rows {
        *row = *row && is_new.next() == Some(true);
    }
    Ok(Some(rows))
}

fn united(ours: &AnyFilter, theirs: AnyFilter) -> PyResult<AnyFilter> {
    let AnyFilter::Bloom(ours) = ours else {
        return Err(pyo3::exceptions::PyTypeError::new_err(
            "only Bloom filters have a union",
        ));
    };
    let mut union = BlockedBloomFilter::try_from(theirs).map_err(exception)?;
    union
        .union(ours)
        .and_then(|()| union.check_capacity())
        .map_err(exception)?;
    Ok(union.into())
}
