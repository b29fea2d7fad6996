//! Where filters come from.

use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tamis::{AnyFilter, OpenOptions, StoredFilter};

use crate::error::{exception, file_exception};
use crate::shared::SharedFilter;

/// A filter on its way into the Python class of its kind.
#[pyclass(module = "tamis._native")]
pub struct Contents {
    #[pyo3(get)]
    kind: &'static str,
    filter: Option<SharedFilter>,
}

impl Contents {
    pub fn new(filter: impl Into<StoredFilter>) -> Self {
        Self::of_at_most(u64::MAX, filter)
    }

    /// Knowing how many keys there can be spares a Bloom filter an early count of its bits.
    pub fn of_at_most(key_count: u64, filter: impl Into<StoredFilter>) -> Self {
        let filter = filter.into();
        Self {
            kind: filter.kind_name(),
            filter: Some(SharedFilter::new(filter, key_count)),
        }
    }

    pub fn take(&mut self) -> PyResult<SharedFilter> {
        self.filter
            .take()
            .ok_or_else(|| PyValueError::new_err("these contents belong to another filter"))
    }
}

#[allow(unsafe_code)]
pub fn open_file(path: &Path, options: OpenOptions) -> Result<AnyFilter, tamis::Error> {
    // SAFETY: tamis only ever replaces a filter's file, and `tamis.open` asks the same of others.
    unsafe { options.open(path) }
}

#[pyfunction]
#[allow(unsafe_code)]
pub fn open(py: Python<'_>, path: PathBuf, verify: bool, mmap: Option<bool>) -> PyResult<Contents> {
    let options = OpenOptions::new().verify(verify);
    let options = mmap.map_or(options, |mmap| options.mmap(mmap));
    // SAFETY: as in `open_file`.
    py.detach(|| unsafe { options.open_stored(&path) })
        .map(Contents::new)
        .map_err(|error| file_exception(error, &path))
}

/// Copies, because the data of a `bytes` object is not aligned to cache lines.
#[pyfunction]
pub fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Contents> {
    py.detach(|| StoredFilter::from_bytes(data))
        .map(Contents::new)
        .map_err(exception)
}
