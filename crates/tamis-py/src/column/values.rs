//! A column of values, read in step with the blocks of its keys.

use std::collections::VecDeque;
use std::ops::Range;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyIterator};
use tamis::{KeyRef, ValueRef};

use super::{Block, Chunk, Column};
use crate::error::at_value;
use crate::hasher::decode_utf32;
use crate::key::{Key, with_key};

pub struct ValueColumn {
    source: Source,
    read: ReadValues,
}

enum Source {
    /// The chunks that are left, and how many rows of the first have been read.
    Arrays(VecDeque<Chunk>, usize),
    Objects(Py<PyIterator>),
}

/// The values of one block. They are copied, since objects cannot be borrowed without the GIL.
#[derive(Default)]
struct ReadValues {
    /// Whether bands will round them down, so that a fraction does no harm.
    has_bands: bool,
    rows: Range<usize>,
    items: Vec<Item>,
    texts: String,
}

enum Item {
    Int(i128),
    Text(Range<usize>),
}

impl ValueColumn {
    /// `column` is what `tamis._keys.plain_column` returns.
    pub fn new(column: &Bound<'_, PyAny>, has_bands: bool) -> PyResult<Self> {
        let source = match column.extract() {
            Ok(Column::Objects(objects)) => Source::Objects(objects.unbind()),
            Ok(Column::Arrays(chunks)) if chunks.iter().all(|it| it.part_count() == 1) => {
                Source::Arrays(chunks.into(), 0)
            }
            Ok(_) => return Err(PyTypeError::new_err("values come in one column")),
            Err(error) if error.is_instance_of::<PyTypeError>(column.py()) => {
                return Err(wrong_type());
            }
            Err(error) => return Err(error),
        };
        let read = ReadValues {
            has_bands,
            ..Default::default()
        };
        Ok(Self { source, read })
    }

    /// The values of the next `block` of keys, without those of its nulls. It needs no GIL.
    pub fn next_block(&mut self, block: &Block) -> PyResult<Vec<ValueRef<'_>>> {
        let read = &mut self.read;
        read.rows.start = read.rows.end;
        read.items.clear();
        read.texts.clear();
        match &mut self.source {
            Source::Arrays(chunks, start) => read.arrays(chunks, start, &block.is_present),
            Source::Objects(objects) => {
                Python::attach(|py| read.objects(objects.bind(py).clone(), &block.is_present))
            }
        }?;
        let values = read.items.iter().map(|item| match item {
            &Item::Int(int) => ValueRef::Int(int),
            Item::Text(range) => ValueRef::Text(&read.texts[range.clone()]),
        });
        Ok(values.collect())
    }

    /// Gives the row of the value that has this `index` among those of the latest `block`.
    pub fn locate(&self, error: PyErr, block: &Block, index: Option<usize>) -> PyErr {
        let mut rows = self
            .read
            .rows
            .clone()
            .zip(&block.is_present)
            .filter(|it| *it.1);
        match index.and_then(|index| rows.nth(index)) {
            Some((row, _)) => at_value(error, row),
            None => error,
        }
    }

    /// Fails if any values are left.
    pub fn finish(self, py: Python<'_>) -> PyResult<()> {
        let has_more = match self.source {
            Source::Arrays(chunks, start) => {
                chunks.iter().map(Chunk::row_count).sum::<usize>() > start
            }
            Source::Objects(objects) => objects.into_bound(py).next().transpose()?.is_some(),
        };
        match has_more {
            true => Err(unequal_lengths("keys", "values", self.read.rows.end)),
            false => Ok(()),
        }
    }
}

impl ReadValues {
    fn arrays(
        &mut self,
        chunks: &mut VecDeque<Chunk>,
        start: &mut usize,
        mut has_key: &[bool],
    ) -> PyResult<()> {
        while !has_key.is_empty() {
            let chunk = chunks.front().ok_or_else(|| self.too_few())?;
            let (own, rest) = has_key.split_at(has_key.len().min(chunk.row_count() - *start));
            let value_in = chunk.readers().remove(0);
            for (row, &has_key) in (*start..).zip(own) {
                self.next_row(has_key, |read| read.push(value_in(row)))?;
            }
            drop(value_in);
            (*start, has_key) = (*start + own.len(), rest);
            if *start == chunk.row_count() {
                chunks.pop_front();
                *start = 0;
            }
        }
        Ok(())
    }

    fn objects(&mut self, mut objects: Bound<'_, PyIterator>, has_key: &[bool]) -> PyResult<()> {
        for &has_key in has_key {
            let object = objects.next().ok_or_else(|| self.too_few())??;
            self.next_row(has_key, |read| {
                with_key(&object, |value| Ok(read.push(value))).map_err(|error| match error
                    .is_instance_of::<PyTypeError>(
                    object.py(),
                ) {
                    true => wrong_type(),
                    false if object.is_instance_of::<PyInt>() => too_large(),
                    false => error,
                })?
            })?;
        }
        Ok(())
    }

    /// What stands beside a null key is not looked at.
    fn next_row(
        &mut self,
        has_key: bool,
        push: impl FnOnce(&mut Self) -> PyResult<()>,
    ) -> PyResult<()> {
        if has_key {
            push(self).map_err(|error| at_value(error, self.rows.end))?;
        }
        self.rows.end += 1;
        Ok(())
    }

    fn push(&mut self, value: Key<'_>) -> PyResult<()> {
        let item = match value {
            Key::Int(int) => Item::Int(int.cast_signed().into()),
            Key::Uint(int) => Item::Int(int.into()),
            Key::Value(KeyRef::Int128(int)) => Item::Int(int),
            Key::Value(KeyRef::Uint128(int)) => Item::Int(int.try_into().map_err(|_| too_large())?),
            Key::Float { value, digits } if !value.is_nan() => self.float(value, digits)?,
            Key::Str(text) => self.text(text),
            Key::PaddedUtf32(item) => self.text(&decode_utf32(item)?),
            Key::Null | Key::Float { .. } => {
                return Err(PyValueError::new_err(
                    "a key's value is missing; fill the nulls, or drop their rows",
                ));
            }
            _ => return Err(wrong_type()),
        };
        self.items.push(item);
        Ok(())
    }

    fn text(&mut self, text: &str) -> Item {
        self.texts.push_str(text);
        Item::Text(self.texts.len() - text.len()..self.texts.len())
    }

    /// One null, even beside a null key, turns a pandas column of integers into floats.
    fn float(&self, value: f64, digits: u32) -> PyResult<Item> {
        let is_exact = value.fract() == 0.0 && value.abs() < (1u64 << digits) as f64;
        if is_exact || self.has_bands && value.is_finite() {
            return Ok(Item::Int(value.floor() as i128));
        }
        Err(PyValueError::new_err(format!(
            "the float {value:?} is no exact integer; round the values and cast them, or give `bands`"
        )))
    }

    fn too_few(&self) -> PyErr {
        unequal_lengths("values", "keys", self.rows.end)
    }
}

fn unequal_lengths(shorter: &str, longer: &str, row_count: usize) -> PyErr {
    PyValueError::new_err(format!(
        "there are more {longer} than {shorter}, of which there are {row_count}"
    ))
}

fn wrong_type() -> PyErr {
    PyTypeError::new_err(
        "a value is an integer or a str; cast bools, bytes, decimals and all else to one of those",
    )
}

fn too_large() -> PyErr {
    PyValueError::new_err("a value is far too large an integer")
}
