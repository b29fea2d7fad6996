//! The base class of every filter. Calls on one key are here, to cost no Python frame.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList};
use tamis::binding::{CheckedFilter, FileStamp};
use tamis::{AnyFilter, CheckedHasher, Filter as _, KeyHasher, Window};

use crate::answer::Answer;
use crate::array::to_numpy;
use crate::column::Column;
use crate::error::{exception, file_exception, warn};
use crate::hasher::{as_it_is, hash};
use crate::key::{quick_key, with_key};
use crate::load::Contents;
use crate::query::Query;
use crate::shared::SharedFilter;
use crate::{changes, value};

type HasherFor = fn(&CheckedFilter) -> Result<CheckedHasher, tamis::Error>;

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
        let answer = quick_key(key).and_then(as_it_is).and_then(|quick| {
            let readable = self.0.readable(key.py()).ok()?;
            readable.read(key.py(), |filter| filter.contains_if_plain(quick))
        });
        answer.map_or_else(|| self.contains_any(key), Ok)
    }

    /// Add a key, and return whether it was new: whether the filter would have denied it.
    ///
    /// A null is skipped. Past its capacity a filter raises OverflowError,
    /// though a Bloom filter keeps the key.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, writable) = (key.py(), self.0.writable(key.py())?);
        let mut warnings = Vec::new();
        let is_new = with_key(key, |key| {
            let (mut filter, keep) = (writable.lock(py), |it| warnings.push(it));
            if let Some(key) = as_it_is(key) {
                return filter.insert(key, keep).map_err(exception);
            }
            let (mut hasher, mut is_new) =
                (filter.hasher_for_inserts().map_err(exception)?, [false]);
            if let Some(hash) = hash(&mut hasher, key)? {
                (filter.insert_hashed(hasher, &[hash], Some(&mut is_new), keep))
                    .map_err(exception)?;
            }
            Ok(is_new[0])
        })?;
        warn(py, warnings, 1).map(|()| is_new)
    }

    #[pyo3(signature = (keys, threads, subdomains=false))]
    fn _contains_many<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
        threads: usize,
        subdomains: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.ask_many::<bool>(py, keys, threads, subdomains)
    }

    /// Each integer or index of a label, or -1.
    fn _get_many<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
        threads: usize,
        subdomains: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.ask_many::<i64>(py, keys, threads, subdomains)
    }

    /// Return the value of `key`, an int or a str, or None if `key not in self`.
    ///
    /// A member always gets its own value. An absent key gets None, except at the filter's rate, and
    /// then a valid value: a stored str, or an int from the least to the greatest given, which is
    /// one of those given if they are at most 256.
    ///
    /// A domain name gets the value of its nearest entry, and of an exact entry before a covering
    /// one. An address gets that of its own entry, or else of the smallest block over it.
    /// A key that is only covered may get a wrong value, at the filter's rate.
    ///
    /// Raises TypeError if the filter was built without values.
    #[pyo3(signature = (key, /))]
    fn get<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = match quick_key(key).and_then(as_it_is) {
            Some(quick) => (self.read(key.py(), |filter| filter.get(quick))?).map_err(exception)?,
            None => self.ask_value(key, |filter| Ok(filter.hasher_for_queries()))?,
        };
        self.to_object(key.py(), value)
    }

    /// As `get`, for the domain `name` or else its nearest parent, as `covers_domain` finds them.
    #[pyo3(signature = (name, /))]
    fn get_covering<'py>(&self, name: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = self.ask_value(name, CheckedFilter::hasher_for_subdomains)?;
        self.to_object(name.py(), value)
    }

    /// Whether it was built with values, which `get` returns.
    #[getter]
    fn has_values(&self, py: Python<'_>) -> PyResult<bool> {
        self.read(py, |filter| filter.has_values())
    }

    fn _labels(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.read(py, |filter| filter.labels().to_vec())
    }

    /// Return whether the domain `name`, or a parent of it, may be in this filter of domain keys.
    ///
    /// A top-level name covers only if it says so, as ".com" does.
    #[pyo3(signature = (name, /))]
    fn covers_domain(&self, name: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.ask(name, CheckedFilter::hasher_for_subdomains)
    }

    fn _add_many(&self, keys: Column<'_>, report: &Bound<'_, PyList>) -> PyResult<()> {
        changes::add_many(&self.0, keys, report)
    }

    fn _remove(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, writable) = (key.py(), self.0.writable(key.py())?);
        let mut was_there = [false];
        with_key(key, |key| {
            let mut filter = writable.lock(py);
            let mut hasher = filter.hasher_for_queries();
            let Some(hash) = hash(&mut hasher, key)? else {
                return Ok(());
            };
            (filter.remove_hashed(&[hash], Some(&mut was_there), true)).map_err(exception)
        })?;
        Ok(was_there[0])
    }

    fn _remove_many(
        &self,
        keys: Column<'_>,
        report: &Bound<'_, PyList>,
        force: bool,
    ) -> PyResult<()> {
        changes::remove_many(&self.0, keys, force, report)
    }

    fn _window(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let window = self.read(py, |filter| match &**filter {
            AnyFilter::Window(filter) => Some(filter.window()),
            _ => None,
        })?;
        match window {
            Some(Window::Keys(keys)) => keys.into_py_any(py),
            Some(Window::Time(length)) => length.into_py_any(py),
            _ => Err(PyTypeError::new_err("this filter has no window")),
        }
    }

    fn _union(&self, py: Python<'_>, other: &Self) -> PyResult<Contents> {
        let stamps = [self.stamps(py)?, other.stamps(py)?];
        let mut union = self.copy(py)?;
        (other.scan(py, |theirs| union.union(theirs))?).map_err(exception)?;
        let union = CheckedFilter::new(union);
        union.inherit(stamps.into_iter().flatten());
        Ok(Contents::of(union))
    }

    /// Works on a copy of `other`, so that one lock is held at a time.
    fn _update(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let writable = self.0.writable(py)?;
        let (stamps, theirs) = (other.stamps(py)?, other.copy(py)?);
        py.detach(|| {
            let mut ours = writable.lock_detached();
            ours.union(&theirs).map(|()| ours.inherit(stamps))
        })
        .map_err(exception)
    }

    /// What a pickle has besides the filter: the files that `save` guards.
    fn _stamps(&self, py: Python<'_>) -> PyResult<Vec<(OsString, OsString, [u64; 4])>> {
        let parts = self.stamps(py)?.into_iter().map(FileStamp::into_parts);
        Ok(Vec::from_iter(parts.map(|(name, path, version)| {
            (name.into(), path.into(), version)
        })))
    }

    fn __setstate__(
        &self,
        py: Python<'_>,
        stamps: Vec<(PathBuf, PathBuf, [u64; 4])>,
    ) -> PyResult<()> {
        let stamps = stamps.into_iter().map(FileStamp::from_parts);
        self.scan(py, |filter| filter.inherit(stamps))
    }

    /// Write the filter to a file, which `tamis.open` and the command line read.
    ///
    /// The file is replaced whole or not at all. So that no other writer's keys are lost, it raises
    /// FileExistsError if the filter came from this file or was saved to it, and the file has changed
    /// since; and BlockingIOError if the command line is updating it for over five more seconds.
    /// A union, a copy and a pickle come from the files that their sources came from, so after such an
    /// error `filter |= tamis.open(path)` lets it be saved. A file that is no filter is never replaced,
    /// and a fixed set of no keys replaces no filter that has some: remove the file first.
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
        self.read(py, |filter| filter.kind().name())
    }

    /// How many distinct keys it holds. A Bloom filter estimates; prefix and quotient filters count repeats too.
    #[getter]
    fn key_count(&self, py: Python<'_>) -> PyResult<u64> {
        self.scan(py, |filter| filter.key_count())
    }

    /// How many keys a Bloom, prefix, quotient or window filter has room for; None for other kinds.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.read(py, |filter| filter.capacity())
    }

    /// The chance that an absent key passes, at the current load.
    #[getter]
    fn fpr(&self, py: Python<'_>) -> PyResult<f64> {
        self.scan(py, |filter| filter.fpr())
    }

    /// The length of the filter's file.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> PyResult<u64> {
        self.read(py, |filter| filter.size_in_bytes())
    }

    /// The size, header aside, over `key_count`; 0 for an empty filter.
    #[getter]
    fn bits_per_key(&self, py: Python<'_>) -> PyResult<f64> {
        self.scan(py, |filter| filter.bits_per_key())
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

    /// Whether the case of a text key is ignored.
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
        // A name or an address on its own needs no batch.
        match quick_key(key).and_then(as_it_is) {
            Some(quick) => self
                .read(key.py(), |filter| filter.contains(quick))?
                .map_err(exception),
            None => self.ask(key, |filter| Ok(filter.hasher_for_queries())),
        }
    }

    /// A null is in no filter, but the filter and the other parts must still be of the right types.
    fn ask<A: Answer>(&self, key: &Bound<'_, PyAny>, hasher_for: HasherFor) -> PyResult<A> {
        let py = key.py();
        with_key(key, |key| {
            self.read(py, |filter| {
                let hasher = A::check(filter).and_then(|()| hasher_for(filter));
                let (mut hasher, mut answer) = (hasher.map_err(exception)?, [A::NO]);
                if let Some(hash) = hash(&mut hasher, key)? {
                    A::ask_hashed(filter, &hasher, &[hash], &mut answer);
                }
                Ok(answer[0])
            })?
        })
    }

    fn ask_value(&self, key: &Bound<'_, PyAny>, hasher_for: HasherFor) -> PyResult<Option<u32>> {
        Ok(self.ask::<i64>(key, hasher_for)?.try_into().ok())
    }

    fn ask_many<'py, A: Answer>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
        threads: usize,
        subdomains: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let query = Query {
            filter: self.0.readable(py)?,
            subdomains,
            threads,
        };
        to_numpy(py, query.ask::<A>(py, keys)?)
    }

    /// The int, or the str that it stands for.
    fn to_object<'py>(
        &self,
        py: Python<'py>,
        value: Option<u32>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let convert = |value: u32| {
            self.read(py, |filter| match filter.labels().get(value as usize) {
                Some(label) => label.into_bound_py_any(py),
                None => value.into_bound_py_any(py),
            })?
        };
        value.map(convert).transpose()
    }

    /// Taken before the keys are, so that a save in between counts as another writer's.
    fn stamps(&self, py: Python<'_>) -> PyResult<Vec<FileStamp>> {
        self.scan(py, CheckedFilter::stamps)
    }

    fn copy(&self, py: Python<'_>) -> PyResult<AnyFilter> {
        self.scan(py, |filter| filter.try_clone())?
            .map_err(exception)
    }

    /// For a short look.
    fn read<R>(&self, py: Python<'_>, look: impl FnOnce(&CheckedFilter) -> R) -> PyResult<R> {
        Ok(self.0.readable(py)?.read(py, look))
    }

    /// For what may read the whole filter.
    fn scan<R: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(&CheckedFilter) -> R + Send,
    ) -> PyResult<R> {
        let readable = self.0.readable(py)?;
        Ok(py.detach(|| readable.read_detached(look)))
    }
}
