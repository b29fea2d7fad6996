//! The native parts of the steps in `tamis._cluster`.

use std::collections::HashMap;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use tamis::binding::Warning;
use tamis::{Builder, CheckedHasher, LinePlan, ValueRef};

use crate::array::to_numpy;
use crate::column::{Column, ValueColumn, reserve};
use crate::error::exception;
use crate::load::Contents;

/// Hashes, a number for each or for none, and the labels that those numbers stand for, if any.
#[derive(FromPyObject)]
pub struct Entries(PyBuffer<u64>, PyBuffer<i64>, Vec<PyBackedStr>);

/// As [`Entries`], on their way to Python.
type NewEntries<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Vec<String>);

/// What a worker makes of a column.
#[derive(IntoPyObject)]
pub struct Hashed<'py>(
    NewEntries<'py>,
    /// The key type, if there was a key to settle it.
    Option<String>,
    /// The lengths of hex keys.
    Vec<u64>,
    /// The warnings.
    Vec<String>,
);

/// Entries with one value for each hash, and what a plan must know of those values.
pub type Merged<'py> = (NewEntries<'py>, Vec<Sample>);

#[derive(FromPyObject, IntoPyObject)]
pub enum Sample {
    Text(String),
    Int(i128),
}

impl Entries {
    /// Calls `then`, without the GIL, with the hashes and their values.
    fn read<R: Send>(
        self,
        py: Python<'_>,
        then: impl FnOnce(&[u64], &[ValueRef<'_>]) -> Result<R, tamis::Error> + Send,
    ) -> PyResult<R> {
        let (hashes, numbers, labels) = (self.0.to_vec(py)?, self.1.to_vec(py)?, &self.2);
        py.detach(|| {
            let mut values = Vec::new();
            reserve(&mut values, numbers.len())?;
            for number in numbers {
                values.push(match labels.get(number as usize) {
                    Some(label) => ValueRef::Text(label),
                    None if labels.is_empty() => ValueRef::Int(number.into()),
                    None => return Err(PyValueError::new_err("a value has no label")),
                });
            }
            then(&hashes, &values).map_err(exception)
        })
    }
}

/// Values as they were given, with each text stored once.
#[derive(Default)]
struct RawValues {
    numbers: Vec<i64>,
    labels: HashMap<String, i64>,
}

impl RawValues {
    fn push(&mut self, value: ValueRef<'_>) -> PyResult<()> {
        let (has_texts, has_any) = (!self.labels.is_empty(), !self.numbers.is_empty());
        self.numbers.push(match value {
            // Past 32 bits all are refused alike, or fall in one band.
            ValueRef::Int(int) if !has_texts => int.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
            ValueRef::Text(text) if has_texts || !has_any => match self.labels.get(text) {
                Some(&number) => number,
                None => {
                    let number = self.labels.len() as i64;
                    self.labels.insert(text.into(), number);
                    number
                }
            },
            _ => return Err(PyValueError::new_err("the values mix integers and texts")),
        });
        Ok(())
    }

    fn into_entries(self, py: Python<'_>, hashes: Vec<u64>) -> PyResult<NewEntries<'_>> {
        let mut labels = Vec::from_iter(self.labels);
        labels.sort_unstable_by_key(|&(_, number)| number);
        let labels = Vec::from_iter(labels.into_iter().map(|(label, _)| label));
        Ok((to_numpy(py, hashes)?, to_numpy(py, self.numbers)?, labels))
    }
}

pub fn hash<'py>(
    py: Python<'py>,
    options: &Builder,
    keys: Column<'py>,
    values: Option<ValueColumn>,
) -> PyResult<Hashed<'py>> {
    let mut hasher = CheckedHasher::for_inserts(options.hasher());
    let (mut block, mut raw) = (keys.hash_all(py, &mut hasher)?, RawValues::default());
    block.drop_nulls();
    if let Some(mut values) = values {
        reserve(&mut raw.numbers, block.hashes.len())?;
        py.detach(|| (values.next_block(&block)?.into_iter()).try_for_each(|it| raw.push(it)))?;
        values.finish(py)?;
    }
    let key_types = (hasher.hasher().key_types()).filter(|_| !block.hashes.is_empty());
    Ok(Hashed(
        raw.into_entries(py, block.hashes)?,
        key_types.map(|types| types.to_string()),
        hasher.key_lengths().unwrap_or_default(),
        Vec::from_iter(hasher.take_warnings().iter().map(Warning::to_string)),
    ))
}

pub fn merge<'py>(py: Python<'py>, options: &Builder, entries: Entries) -> PyResult<Merged<'py>> {
    let merged = entries.read(py, |hashes, values| options.merge_values(hashes, values))?;
    let sample = Vec::from_iter(merged.sample().into_iter().map(|value| match value {
        ValueRef::Int(int) => Sample::Int(int),
        ValueRef::Text(text) => Sample::Text(text.into()),
        _ => unreachable!("a merged value is an integer or a text"),
    }));
    let numbers = Vec::from_iter(merged.values.into_iter().map(i64::from));
    let (hashes, numbers) = (to_numpy(py, merged.hashes)?, to_numpy(py, numbers)?);
    Ok(((hashes, numbers, merged.labels), sample))
}

/// How a line filter of a known number of keys splits into pieces.
#[pyclass(frozen, module = "tamis._native")]
pub struct Plan {
    plan: LinePlan,
    options: Builder,
    has_values: bool,
}

impl Plan {
    pub fn new(options: Builder, key_count: u64, samples: Option<Vec<Sample>>) -> PyResult<Self> {
        let plan = match &samples {
            None => options.line_plan(key_count),
            Some(samples) => {
                let samples = Vec::from_iter(samples.iter().map(|sample| match sample {
                    Sample::Text(text) => ValueRef::Text(text),
                    &Sample::Int(int) => ValueRef::Int(int),
                }));
                options.line_plan_with_values(key_count, &samples)
            }
        };
        Ok(Self {
            plan: plan.map_err(exception)?,
            options,
            has_values: samples.is_some(),
        })
    }
}

#[pymethods]
impl Plan {
    #[getter]
    fn shard_count(&self) -> usize {
        self.plan.shard_count()
    }

    fn build_piece(&self, py: Python<'_>, shard: usize, entries: Entries) -> PyResult<Vec<u8>> {
        entries.read(py, |hashes, values| match self.has_values {
            true => self.plan.build_piece_with_values(shard, hashes, values),
            false => self.plan.build_piece(shard, hashes),
        })
    }

    /// Takes one piece at a time, so that only the filter needs room. Returns it with its warnings.
    fn join(&self, pieces: &Bound<'_, PyAny>) -> PyResult<(Contents, Vec<String>)> {
        let mut failure = None;
        let pieces = pieces
            .try_iter()?
            .map(|piece| Ok(piece?.extract::<PyBackedBytes>()?));
        let joined = self
            .plan
            .join(pieces.map_while(|piece| piece.map_err(|error| failure = Some(error)).ok()));
        let joined = failure.map_or_else(|| joined.map_err(exception), Err)?;
        let warnings = self
            .options
            .warnings(&joined)
            .iter()
            .map(Warning::to_string)
            .collect();
        Ok((Contents::new(joined), warnings))
    }
}
