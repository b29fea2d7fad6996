//! The options of a build, and building a filter from a column.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tamis::binding::{CheckedBuild, CheckedFilter, Warning, filter_output};
use tamis::{Error, ErrorKind, Window};

use crate::cluster::{self, Entries, Hashed, Merged, Plan, Sample};
use crate::column::{Column, ValueColumn};
use crate::conflict::KeyFinder;
use crate::error::{exception, file_exception, warn};
use crate::load::{Contents, open_file};
use crate::{interrupt, value};

/// A build of fewer keys ends too soon for anyone to interrupt it, and is spared a thread.
const KEYS_WORTH_WATCHING: u64 = 1 << 18;

/// The options of a build. One that is None is left to the library.
#[pyclass(frozen, module = "tamis._native")]
pub struct Builder {
    options: tamis::Builder,
    has_bands: bool,
}

#[pymethods]
impl Builder {
    #[new]
    #[pyo3(signature = (**options))]
    fn new(options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let (mut builder, mut has_bands) = (tamis::Builder::new(), false);
        for (name, object) in options.into_iter().flatten() {
            let value = value::from_python(&object).map_err(|error| {
                let py = object.py();
                PyErr::from_type(
                    error.get_type(py),
                    format!("{name}={object:?}: {}", error.value(py)),
                )
            })?;
            let name = name.extract()?;
            has_bands |= name == "bands" && !object.is_none();
            builder = builder.option(name, value).map_err(exception)?;
        }
        Ok(Self {
            options: builder,
            has_bands,
        })
    }

    /// Its warnings go to the caller of the Python function that calls it. `keys_again` returns
    /// the column anew, to name a key that has two values.
    #[pyo3(signature = (keys, output=None, exclude=None, memory=None, values=None, keys_again=None))]
    fn build(
        &self,
        keys: &Bound<'_, PyAny>,
        output: Option<PathBuf>,
        exclude: Option<Column<'_>>,
        memory: Option<u64>,
        values: Option<&Bound<'_, PyAny>>,
        keys_again: Option<Py<PyAny>>,
    ) -> PyResult<Contents> {
        let (py, keys, values) = (keys.py(), keys.extract()?, self.value_column(values)?);
        let stop = Arc::new(AtomicBool::new(false));
        let options = self.options.clone().stop_when(stop.clone());
        let build = match values {
            Some(_) => CheckedBuild::with_values(options),
            None => CheckedBuild::new(options),
        };
        let mut build = build.map_err(exception)?;
        // An iterator can be read only once, so whatever can fail without it fails first.
        if let Some(path) = &output {
            filter_output(path).map_err(|error| file_exception(error, path))?;
        }
        if exclude.is_some() {
            build.hasher_for_exceptions().map_err(exception)?;
        }

        let finder = KeyFinder {
            read_again: keys_again,
            hasher: build.hasher_for_inserts(),
        };
        let mut row_count = insert_column(py, &mut build, keys, values, &finder)?;
        if let Some(keys) = exclude {
            row_count += exclude_column(py, &mut build, keys)?;
        }
        py.check_signals()?;
        let path = output.clone();
        let job = move || finish(build, output, memory);
        let finished = match row_count {
            ..KEYS_WORTH_WATCHING => py.detach(job),
            _ => interrupt::watching(py, &stop, job)?,
        };
        let (filter, warnings) = finished.map_err(|error| match path {
            Some(path) if error.kind() != ErrorKind::InvalidValue => file_exception(error, &path),
            _ => finder.exception(error),
        })?;
        warn(py, warnings, 2)?;
        Ok(Contents::of(filter))
    }

    #[pyo3(signature = (keys, values=None))]
    fn hash<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
        values: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Hashed<'py>> {
        cluster::hash(py, &self.options, keys, self.value_column(values)?)
    }

    fn merge_values<'py>(&self, py: Python<'py>, entries: Entries) -> PyResult<Merged<'py>> {
        cluster::merge(py, &self.options, entries)
    }

    /// An empty window filter, of a whole number of keys or of a `timedelta`.
    fn window(&self, length: &Bound<'_, PyAny>) -> PyResult<Contents> {
        let keys = length.extract().map(Window::Keys);
        let window = keys.or_else(|_| length.extract().map(Window::Time))?;
        self.options
            .window(window)
            .map(Contents::new)
            .map_err(exception)
    }

    /// `samples` has those of all the merged values, if there are to be values.
    #[pyo3(signature = (distinct_keys, samples=None))]
    fn plan(&self, distinct_keys: u64, samples: Option<Vec<Sample>>) -> PyResult<Plan> {
        Plan::new(self.options.clone(), distinct_keys, samples)
    }
}

impl Builder {
    fn value_column(&self, values: Option<&Bound<'_, PyAny>>) -> PyResult<Option<ValueColumn>> {
        let column = values.map(|values| ValueColumn::new(values, self.has_bands));
        column.transpose()
    }
}

/// Returns how many keys there were.
fn insert_column(
    py: Python<'_>,
    build: &mut CheckedBuild,
    keys: Column<'_>,
    mut values: Option<ValueColumn>,
    finder: &KeyFinder,
) -> PyResult<u64> {
    let (mut hasher, mut key_count) = (build.hasher_for_inserts(), 0);
    keys.for_each_block(py, &mut hasher, |hasher, block| {
        block.drop_nulls();
        key_count += block.hashes.len() as u64;
        let Some(values) = &mut values else {
            return (build.insert_hashed(hasher.clone(), &block.hashes)).map_err(exception);
        };
        let own = values.next_block(block)?;
        let inserted = build.insert_hashed_with_values(hasher.clone(), &block.hashes, &own);
        inserted.map_err(|error| {
            let index = error.key_index();
            values.locate(finder.exception(error), block, index)
        })
    })?;
    values.map_or(Ok(()), |values| values.finish(py))?;
    Ok(key_count)
}

/// As [`insert_column`], for the keys that must never match.
fn exclude_column(py: Python<'_>, build: &mut CheckedBuild, keys: Column<'_>) -> PyResult<u64> {
    let (mut hasher, mut key_count) = (build.hasher_for_exceptions().map_err(exception)?, 0);
    keys.for_each_block(py, &mut hasher, |hasher, block| {
        block.drop_nulls();
        key_count += block.hashes.len() as u64;
        build
            .exclude_hashed(hasher, &block.hashes)
            .map_err(exception)
    })?;
    Ok(key_count)
}

/// A filter that is saved is read back, or mapped if it would take most of the `memory` that was allowed.
fn finish(
    build: CheckedBuild,
    output: Option<PathBuf>,
    memory: Option<u64>,
) -> Result<(CheckedFilter, Vec<Warning>), Error> {
    let mut warnings = Vec::new();
    let keep = |warning| warnings.push(warning);
    let filter = match output {
        None => CheckedFilter::new(build.finish(keep)?),
        Some(path) => {
            build.save(&path, keep)?;
            let bytes = path.metadata()?.len();
            open_file(
                &path,
                false,
                memory.is_some_and(|memory| bytes > memory / 2),
            )?
        }
    };
    Ok((filter, warnings))
}
