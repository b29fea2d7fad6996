//! Reading keys out of Arrow arrays.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, ArrowPrimitiveType, PrimitiveArray, downcast_integer_array,
};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use tamis::{CheckedHasher, Filter, KeyRef, StoredFilter};

use super::Block;
use crate::error::exception;
use crate::key::Key;

/// One array of a column. Its type has passed [`check_type`].
pub struct Chunk {
    pub array: ArrayRef,
    /// What an item of fixed size is: NumPy pads its strings, and Arrow does not.
    pub fixed_size_key: fn(&[u8]) -> Key<'_>,
}

/// Gives the key in a row.
type Reader<'a> = Box<dyn Fn(usize) -> Key<'a> + 'a>;

/// Fails unless values of `data_type` can be keys.
pub fn check_type(data_type: &DataType) -> PyResult<()> {
    match data_type {
        DataType::Dictionary(_, values) => check_type(values),
        DataType::Struct(_) => Err(PyTypeError::new_err(
            "keys come in one column, not in a table or a struct; pass table[\"name\"]",
        )),
        DataType::Null | DataType::FixedSizeBinary(_) => Ok(()),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Ok(()),
        _ if data_type.is_integer() || data_type.is_floating() || data_type.is_string() => Ok(()),
        _ => Err(unsupported(data_type)),
    }
}

pub fn unsupported(type_name: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!(
        "a column of type {type_name} holds no keys; cast it to integers of up to 64 bits, strings or bytes"
    ))
}

impl Chunk {
    pub fn new(array: ArrayRef) -> Self {
        Self {
            array,
            fixed_size_key: |item| Key::Bytes(item),
        }
    }

    pub fn row_count(&self) -> usize {
        self.array.len()
    }

    /// Fills `block` with the hashes of `rows`. An error comes with its row.
    pub fn hash(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        block: &mut Block,
    ) -> Result<(), (PyErr, usize)> {
        let array = self.array.as_ref();
        let is_quick =
            array.nulls().is_none_or(|nulls| nulls.null_count() == 0) && !block.keeps_names();
        downcast_integer_array!(
            array => if !block.keeps_names() { return hash_ints(array, rows, hasher, block) },
            DataType::Utf8 if is_quick => return hash_texts(array.as_string::<i32>(), rows, hasher, block),
            DataType::LargeUtf8 if is_quick => return hash_texts(array.as_string::<i64>(), rows, hasher, block),
            DataType::Utf8View if is_quick => return hash_texts(array.as_string_view(), rows, hasher, block),
            _ => {}
        );
        let key_in = self.reader(array);
        block.clear();
        rows.into_iter().try_for_each(|row| {
            block
                .push(hasher, key_in(row))
                .map_err(|error| (error, row))
        })
    }

    /// Answers for `rows` if they are integers, and tells whether they were.
    ///
    /// The library reads them where they lie, and hashes some while it waits for the memory of others.
    pub fn ask_in_place(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        filter: &StoredFilter,
        answers: &mut [bool],
    ) -> Result<bool, (PyErr, usize)> {
        let array = self.array.as_ref();
        downcast_integer_array!(
            array => {
                check_ints(array, rows.clone(), hasher)?;
                filter.contains_many(&array.values()[rows.clone()], answers);
            },
            _ => return Ok(false)
        );
        if let Some(nulls) = array.nulls() {
            let is_null = !&nulls.inner().slice(rows.start, rows.len());
            is_null.set_indices().for_each(|row| answers[row] = false);
        }
        Ok(true)
    }

    fn reader<'a>(&self, array: &'a dyn Array) -> Reader<'a> {
        let float = |value, digits| Key::Float { value, digits };
        downcast_integer_array!(
            array => reader(array, int_key),
            DataType::Null => Box::new(|_| Key::Null),
            DataType::Float16 => reader(array.as_primitive::<Float16Type>(), move |value| {
                float(value.into(), <Float16Type as ArrowPrimitiveType>::Native::MANTISSA_DIGITS)
            }),
            DataType::Float32 => reader(array.as_primitive::<Float32Type>(), move |value| {
                float(value.into(), f32::MANTISSA_DIGITS)
            }),
            DataType::Float64 => reader(array.as_primitive::<Float64Type>(), move |value| {
                float(value, f64::MANTISSA_DIGITS)
            }),
            DataType::Utf8 => reader(array.as_string::<i32>(), Key::Str),
            DataType::LargeUtf8 => reader(array.as_string::<i64>(), Key::Str),
            DataType::Utf8View => reader(array.as_string_view(), Key::Str),
            DataType::Binary => reader(array.as_binary::<i32>(), Key::Bytes),
            DataType::LargeBinary => reader(array.as_binary::<i64>(), Key::Bytes),
            DataType::BinaryView => reader(array.as_binary_view(), Key::Bytes),
            DataType::FixedSizeBinary(_) => reader(array.as_fixed_size_binary(), self.fixed_size_key),
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let index_in = self.reader(dictionary.keys());
                let value_at = self.reader(dictionary.values());
                Box::new(move |row| match index_in(row) {
                    Key::Int(index) => value_at(index as usize),
                    _ => Key::Null,
                })
            }
            other => unreachable!("{other} passed the check of types"),
        )
    }
}

fn reader<'a, A: ArrayAccessor + 'a>(
    array: A,
    key: impl Fn(A::Item) -> Key<'a> + 'a,
) -> Reader<'a> {
    Box::new(move |row| {
        if array.is_null(row) {
            Key::Null
        } else {
            key(array.value(row))
        }
    })
}

fn int_key<'a>(int: impl tamis::Key) -> Key<'a> {
    match int.as_key() {
        KeyRef::Int(widened) => Key::Int(widened),
        _ => unreachable!("an integer is an integer key"),
    }
}

/// Hashes the values under nulls too, so that the loop has no branch.
fn hash_ints<T: ArrowPrimitiveType<Native: tamis::Key>>(
    array: &PrimitiveArray<T>,
    rows: Range<usize>,
    hasher: &mut CheckedHasher,
    block: &mut Block,
) -> Result<(), (PyErr, usize)> {
    block.is_present.clear();
    match array.nulls() {
        Some(nulls) => block
            .is_present
            .extend(&nulls.inner().slice(rows.start, rows.len())),
        None => block.is_present.resize(rows.len(), true),
    }
    block.hashes.resize(rows.len(), 0);
    check_ints(array, rows.clone(), hasher)?;
    hasher
        .hasher()
        .hash_many(&array.values()[rows], &mut block.hashes);
    Ok(())
}

/// All have one type, so the first that is no null stands for the rest.
fn check_ints<T: ArrowPrimitiveType<Native: tamis::Key>>(
    array: &PrimitiveArray<T>,
    mut rows: Range<usize>,
    hasher: &mut CheckedHasher,
) -> Result<(), (PyErr, usize)> {
    let Some(row) = rows.find(|&row| array.is_valid(row)) else {
        return Ok(());
    };
    let checked = hasher.hash(&array.value(row));
    checked.map(drop).map_err(|error| (exception(error), row))
}

/// For strings with no nulls among them, which the library hashes many at a time.
fn hash_texts<'a>(
    array: impl ArrayAccessor<Item = &'a str>,
    rows: Range<usize>,
    hasher: &mut CheckedHasher,
    block: &mut Block,
) -> Result<(), (PyErr, usize)> {
    const AT_ONCE: usize = 512;
    block.is_present.clear();
    block.is_present.resize(rows.len(), true);
    block.hashes.resize(rows.len(), 0);
    let mut texts = [""; AT_ONCE];
    for (first, hashes) in rows.step_by(AT_ONCE).zip(block.hashes.chunks_mut(AT_ONCE)) {
        let texts = &mut texts[..hashes.len()];
        (first..)
            .zip(&mut *texts)
            .for_each(|(row, text)| *text = array.value(row));
        hasher.hash_many(texts, hashes).map_err(|error| {
            let row = first + error.key_index().unwrap_or(0);
            (exception(error), row)
        })?;
    }
    Ok(())
}
