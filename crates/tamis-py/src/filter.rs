//! The base class of every filter. Calls on one key are here, to cost no Python frame.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList};
use tamis::{
    AnyFilter, CheckedHasher, Filter as _, Insert, KeyHasher, Remove, StoredFilter, Window,
};

use crate::array::to_numpy;
use crate::changes::{self, of_adding};
use crate::column::Column;
use crate::error::{exception, file_exception, warn};
use crate::hasher::{hash, hash_if_plain};
use crate::key::{Key, quick_key, with_key};
use crate::load::Contents;
use crate::query::Query;
use crate::shared::SharedFilter;
use crate::value;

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
            self.0.readable(key.py()).ok()?.read(key.py(), |filter| {
                hash_if_plain(filter.hasher(), quick).map(|hash| filter.contains_hash(hash))
            })
        });
        answer.map_or_else(|| self.contains_any(key), Ok)
    }

    /// Add a key, and return whether it was new: whether the filter would have denied it.
    ///
    /// A null is skipped. Past its capacity a Bloom filter issues a
    /// RuntimeWarning, and a prefix or quotient filter raises OverflowError.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, writable) = (key.py(), self.0.writable(key.py())?);
        let mut doubts = Vec::new();
        let (is_new, overfull) = with_key(key, |key| {
            let mut locked = writable.lock(py);
            let filter = &mut locked.filter;
            let mut key_hash = hash_if_plain(filter.hasher(), key);
            if key_hash.is_none() {
                let mut hasher = CheckedHasher::for_inserts(*filter.hasher());
                key_hash = hash(&mut hasher, key)?;
                filter.adopt(hasher.hasher()).map_err(exception)?;
                doubts = of_adding(hasher);
            }
            let is_new = key_hash.map_or(Ok(false), |hash| filter.insert_hash(hash));
            let is_new = is_new.map_err(exception)?;
            Ok((is_new, locked.count_added(is_new.into())))
        })?;
        warn(py, doubts.into_iter().chain(overfull), 1).map(|()| is_new)
    }

    #[pyo3(signature = (keys, threads, subdomains=false))]
    fn _contains_many<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
        threads: usize,
        subdomains: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let filter = self.0.readable(py)?;
        let (answers, warnings) = Query {
            filter,
            subdomains,
            threads,
        }
        .ask(py, keys)?;
        warn(py, warnings, 2)?;
        to_numpy(py, answers)
    }

    /// Return whether the domain `name`, or a parent of it, may be in this filter of domain keys.
    ///
    /// A top-level name such as "com" is never asked as a parent.
    #[pyo3(signature = (name, /))]
    fn covers_domain(&self, name: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = name.py();
        let mut hasher = CheckedHasher::for_queries(self.hasher(py)?);
        let covers = with_key(name, |key| {
            let is_null = hash(&mut hasher, key)?.is_none();
            let text = match key {
                Key::Str(text) => text.as_bytes(),
                Key::Bytes(bytes) => bytes,
                _ => &[],
            };
            let covers = self.read(py, |filter| filter.covers_domain(text))?;
            Ok(covers.map_err(exception)? && !is_null)
        })?;
        warn(py, hasher.finish(), 1).map(|()| covers)
    }

    fn _add_many(&self, keys: Column<'_>, report: &Bound<'_, PyList>) -> PyResult<()> {
        changes::add_many(&self.0, keys, report)
    }

    fn _remove(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = key.py();
        let mut hasher = CheckedHasher::for_queries(self.hasher(py)?);
        let key_hash = with_key(key, |key| hash(&mut hasher, key))?;
        warn(py, hasher.take_warnings(), 2)?;
        let filter = &mut self.0.writable(py)?.lock(py).filter;
        key_hash.map_or(Ok(false), |hash| {
            filter.remove_hash(hash).map_err(exception)
        })
    }

    fn _remove_many(&self, keys: Column<'_>, report: &Bound<'_, PyList>) -> PyResult<()> {
        changes::remove_many(&self.0, keys, report)
    }

    fn _window(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let window = self.read(py, |filter| match filter {
            StoredFilter::Window(filter) => Some(filter.window()),
            _ => None,
        })?;
        match window {
            Some(Window::Keys(keys)) => keys.into_py_any(py),
            Some(Window::Time(length)) => length.into_py_any(py),
            _ => Err(PyTypeError::new_err("this filter has no window")),
        }
    }

    fn _union(&self, py: Python<'_>, other: &Self) -> PyResult<Contents> {
        let ours = self.scan(py, copy_to_unite)??;
        other
            .scan(py, |theirs| united(ours, theirs))?
            .map(Contents::new)
    }

    /// Works on a copy of `other`: one lock is held at a time, and a failure changes nothing.
    fn _update(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let writable = self.0.writable(py)?;
        let theirs = other.scan(py, copy_to_unite)??;
        py.detach(|| {
            let mut locked = writable.lock_detached();
            let union = match (locked.filter.note(), theirs.note()) {
                // Only the lines of two notes have an order, and keeping it takes a second copy.
                (Some(note), Some(other)) if note != other => {
                    united(copy_to_unite(&locked.filter)?, &theirs.into())
                }
                _ => united(theirs, &locked.filter),
            };
            union.map(|union| locked.replace(union))
        })
    }

    /// Write the filter to a file, which `tamis.open` and the command line read.
    ///
    /// The file is replaced whole or not at all.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.scan(py, |filter| filter.save(&path))?
            .map_err(|error| file_exception(error, &path))
    }

    /// Return the filter's file, which `tamis.from_bytes` loads.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        // Making a `bytes` object starts no garbage collection, so no Python code runs.
        self.0.readable(py)?.read(py, |filter| {
            PyBytes::new_with(py, filter.size_in_bytes() as usize, |bytes| {
                py.detach(|| filter.write_to(bytes)).map_err(exception)
            })
        })
    }

    /// Return the figures and key rules under the names that `tamis info --json` prints.
    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        // Making a container can start a garbage collection, which must not run under the lock.
        let owned = self.scan(py, |filter| {
            Vec::from_iter(
                filter
                    .facts()
                    .into_iter()
                    .map(|(name, value)| (name, value::Owned::from(value))),
            )
        })?;
        owned.into_py_dict(py)
    }

    /// The text that `tamis.build` was given as `note`, or None.
    #[getter]
    fn note(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.read(py, |filter| filter.note().map(String::from))
    }

    /// "bloom", "prefix", "growing", "fuse", "threshold", "line", "quotient" or "window".
    #[getter]
    fn kind(&self, py: Python<'_>) -> PyResult<&'static str> {
        self.read(py, StoredFilter::kind_name)
    }

    /// How many distinct keys it holds. A Bloom filter estimates; prefix and quotient filters count repeats too.
    #[getter]
    fn key_count(&self, py: Python<'_>) -> PyResult<u64> {
        self.scan(py, StoredFilter::key_count)
    }

    /// How many keys a Bloom, prefix, quotient or window filter has room for; None for other kinds.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.read(py, StoredFilter::capacity)
    }

    /// The chance that an absent key passes, at the current load.
    #[getter]
    fn fpr(&self, py: Python<'_>) -> PyResult<f64> {
        self.scan(py, StoredFilter::fpr)
    }

    /// The length of the filter's file.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> PyResult<u64> {
        self.read(py, StoredFilter::size_in_bytes)
    }

    /// The size, header aside, over `key_count`; 0 for an empty filter.
    #[getter]
    fn bits_per_key(&self, py: Python<'_>) -> PyResult<f64> {
        self.scan(py, StoredFilter::bits_per_key)
    }

    /// As the option `keys` has it, such as "text" or "date,int"; None until that or the first key sets it.
    #[getter]
    fn key_type(&self, py: Python<'_>) -> PyResult<Option<String>> {
        Ok(self.hasher(py)?.key_types().map(|types| types.to_string()))
    }

    /// The seed of the hash functions.
    #[getter]
    fn seed(&self, py: Python<'_>) -> PyResult<u64> {
        Ok(self.hasher(py)?.seed())
    }

    /// Whether ASCII white space around a text key is dropped.
    #[getter]
    fn trim(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.hasher(py)?.trims())
    }

    /// Whether the case of ASCII letters in a text key is ignored.
    #[getter]
    fn ignore_case(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.hasher(py)?.ignores_case())
    }
}

impl Filter {
    fn hasher(&self, py: Python<'_>) -> PyResult<KeyHasher> {
        self.read(py, |filter| *filter.hasher())
    }

    #[inline(never)]
    fn contains_any(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = key.py();
        let (answer, warnings) = with_key(key, |key| {
            self.0.readable(py)?.read(py, |filter| {
                let mut hasher = CheckedHasher::for_queries(*filter.hasher());
                let answer = hash(&mut hasher, key)?.is_some_and(|hash| filter.contains_hash(hash));
                Ok((answer, hasher.take_warnings()))
            })
        })?;
        warn(py, warnings, 1).map(|()| answer)
    }

    /// For a short look.
    fn read<R>(&self, py: Python<'_>, look: impl FnOnce(&StoredFilter) -> R) -> PyResult<R> {
        Ok(self.0.readable(py)?.read(py, look))
    }

    /// For what may read the whole filter.
    fn scan<R: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(&StoredFilter) -> R + Send,
    ) -> PyResult<R> {
        let readable = self.0.readable(py)?;
        Ok(py.detach(|| readable.read_detached(look)))
    }
}

fn uniting(filter: &StoredFilter) -> PyResult<&AnyFilter> {
    match filter {
        StoredFilter::Lasting(filter) => Ok(filter),
        _ => Err(PyTypeError::new_err("a window filter has no union")),
    }
}

fn copy_to_unite(filter: &StoredFilter) -> PyResult<AnyFilter> {
    uniting(filter)?.try_clone().map_err(exception)
}

fn united(mut union: AnyFilter, other: &StoredFilter) -> PyResult<StoredFilter> {
    union
        .union(uniting(other)?)
        .and_then(|()| union.check_capacity())
        .map_err(exception)?;
    Ok(union.into())
}
