//! Building a filter from a column, or from the pieces that a cluster's workers make.

use std::path::PathBuf;
use std::str::FromStr;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use tamis::{KeyType, LinePlan, ThresholdOptions};

use crate::array::to_numpy;
use crate::column::Column;
use crate::error::{exception, file_exception};
use crate::hasher::CheckedHasher;
use crate::load::Contents;

/// The options of a build. One that is None is left to the library.
#[pyclass(frozen, module = "tamis._native")]
pub struct Builder(tamis::Builder);

#[pymethods]
impl Builder {
    #[new]
    #[pyo3(signature = (**options))]
    fn new(options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let (mut builder, mut threshold) = (tamis::Builder::new(), ThresholdOptions::new());
        for (name, value) in options
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_none())
        {
            builder =
                with_option(builder, &mut threshold, name.extract()?, &value).map_err(|error| {
                    let message = format!("{name}={value:?}: {}", error.value(value.py()));
                    if error.is_instance_of::<PyTypeError>(value.py()) {
                        PyTypeError::new_err(message)
                    } else {
                        PyValueError::new_err(message)
                    }
                })?;
        }
        Ok(Self(builder))
    }

    /// Returns the filter, and whether a key had a letter that `ignore_case` leaves alone.
    #[pyo3(signature = (keys, output=None))]
    fn build(
        &self,
        py: Python<'_>,
        keys: Column<'_>,
        output: Option<PathBuf>,
    ) -> PyResult<(Contents, bool)> {
        let mut stream = self.0.stream().map_err(exception)?;
        let (mut hasher, mut key_count) = (CheckedHasher::new(*stream.hasher()), 0);
        keys.for_each_block(py, &mut hasher, |hasher, block| {
            block.drop_nulls();
            key_count += block.hashes.len() as u64;
            let mut hashes = block.hashes.as_slice();
            if let Some(first_key) = hasher.first_key_for(stream.hasher())? {
                stream.insert_many(&[first_key]).map_err(exception)?;
                hashes = &hashes[1..];
            }
            stream.insert_hash_many(hashes).map_err(exception)
        })?;
        let filter = py.detach(|| match &output {
            None => stream.finish().map_err(exception),
            Some(path) => {
                let saved = stream
                    .save(path)
                    .and_then(|()| crate::load::map(path, false));
                saved.map_err(|error| file_exception(error, path))
            }
        })?;
        Ok((
            Contents::of_at_most(key_count, filter),
            hasher.has_met_other_letters(),
        ))
    }

    /// Returns the hashes of the keys, their type, and the same flag as `build`.
    fn hash<'py>(
        &self,
        py: Python<'py>,
        keys: Column<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Option<&'static str>, bool)> {
        let mut hasher = CheckedHasher::new(self.0.hasher());
        let mut block = keys.hash_all(py, &mut hasher)?;
        block.drop_nulls();
        let key_type = hasher.key_type().map(KeyType::name);
        Ok((
            to_numpy(py, block.hashes)?,
            key_type,
            hasher.has_met_other_letters(),
        ))
    }

    fn plan(&self, distinct_keys: u64) -> PyResult<Plan> {
        self.0.line_plan(distinct_keys).map(Plan).map_err(exception)
    }
}

/// `threshold` gathers the options of a threshold filter, which the library takes together.
fn with_option(
    builder: tamis::Builder,
    threshold: &mut ThresholdOptions,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> PyResult<tamis::Builder> {
    Ok(match name {
        "kind" if value.extract::<&str>()?.eq_ignore_ascii_case("auto") => builder,
        "kind" => builder.kind(parse(value)?),
        "fpr" => builder.fpr(value.extract()?),
        "bits_per_key" => builder.bits_per_key(value.extract()?),
        "capacity" => builder.capacity(value.extract()?),
        "seed" => builder.seed(value.extract()?),
        "keys" => match parse(value) {
            Ok(key_type @ (KeyType::Text | KeyType::Int | KeyType::Hex)) => {
                builder.key_type(key_type)
            }
            _ => return Err(PyValueError::new_err("choose among text, int, hex")),
        },
        "trim" => builder.trim(value.extract()?),
        "ignore_case" => builder.ignore_case(value.extract()?),
        "threads" => builder.threads(value.extract()?),
        "memory" => builder.memory(value.extract()?),
        _ => {
            *threshold = match name {
                "layout" => threshold.layout(parse(value)?),
                "block_bits" => threshold.block_bits(value.extract()?),
                "threshold_bits" => threshold.threshold_bits(value.extract()?),
                "block_capacity" => threshold.block_capacity(value.extract()?),
                "probes" => threshold.probes(value.extract()?),
                _ => return Err(PyTypeError::new_err("there is no such option")),
            };
            builder.threshold(*threshold)
        }
    })
}

fn parse<T: FromStr<Err = tamis::Error>>(name: &Bound<'_, PyAny>) -> PyResult<T> {
    name.extract::<&str>()?.parse().map_err(exception)
}

/// How a line filter of a known number of keys splits into pieces.
#[pyclass(frozen, module = "tamis._native")]
pub struct Plan(LinePlan);

#[pymethods]
impl Plan {
    #[getter]
    fn shard_count(&self) -> usize {
        self.0.shard_count()
    }

    fn build_piece(
        &self,
        py: Python<'_>,
        shard: usize,
        hashes: PyBuffer<u64>,
    ) -> PyResult<Vec<u8>> {
        let hashes = hashes.to_vec(py)?;
        py.detach(|| self.0.build_piece(shard, &hashes))
            .map_err(exception)
    }

    /// Takes one piece at a time, so that only the filter needs room.
    fn join(&self, pieces: &Bound<'_, PyAny>) -> PyResult<Contents> {
        let mut failure = None;
        let pieces = pieces
            .try_iter()?
            .map(|piece| Ok(piece?.extract::<PyBackedBytes>()?));
        let joined = self
            .0
            .join(pieces.map_while(|piece| piece.map_err(|error| failure = Some(error)).ok()));
        match failure {
            Some(error) => Err(error),
            None => Ok(Contents::new(joined.map_err(exception)?.into())),
        }
    }
}
