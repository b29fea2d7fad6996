//! Reading keys out of Arrow arrays.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal256Type, Float16Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, ArrowPrimitiveType, PrimitiveArray, downcast_integer_array,
};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use tamis::{AnyFilter, CheckedHasher, KeyRef};

use super::Block;
use super::typed::{as_typed, check_first};
use super::uuids;
use crate::answer::Answer;
use crate::error::exception;
use crate::key::{FLOAT16_DIGITS, Key};

/// One array of values. Its type has passed [`check_type`].
#[derive(Clone)]
pub struct Values {
    pub array: ArrayRef,
    pub items: Items,
}

/// What the items of an array are, where its Arrow type does not tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Items {
    AsTyped,
    /// NumPy pads its strings, and Arrow does not.
    PaddedBytes,
    PaddedUtf32,
    Uuids,
    /// NumPy's dates, which are wider than Arrow's.
    Days,
}

/// Gives the key in a row.
pub type Reader<'a> = Box<dyn Fn(usize) -> Key<'a> + 'a>;

/// Fails unless values of `data_type` can be keys.
pub fn check_type(data_type: &DataType) -> PyResult<()> {
    match data_type {
        DataType::Dictionary(_, values) => check_type(values),
        DataType::Struct(_) => Err(PyTypeError::new_err(
            "a part of a key cannot have parts; unnest the struct",
        )),
        DataType::Null | DataType::FixedSizeBinary(_) => Ok(()),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Ok(()),
        DataType::Date32 | DataType::Date64 | DataType::Timestamp(..) => Ok(()),
        _ if data_type.is_numeric() || data_type.is_string() => Ok(()),
        _ => Err(unsupported(data_type)),
    }
}

pub fn unsupported(type_name: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!(
        "a column of type {type_name} holds no keys; cast it to integers, strings, bytes, decimals, dates or timestamps"
    ))
}

impl Values {
    /// Fills `block` with the hashes of `rows`. An error comes with its row.
    pub fn hash(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        block: &mut Block,
    ) -> Result<(), (PyErr, usize)> {
        let array = self.array.as_ref();
        if let Some(typed) = as_typed(array, self.items == Items::Days) {
            return typed.hash(rows, hasher, block);
        }
        let is_quick = array.nulls().is_none_or(|nulls| nulls.null_count() == 0);
        downcast_integer_array!(
            array => return hash_ints(array, rows, hasher, block),
            DataType::Utf8 if is_quick => return hash_texts(array.as_string::<i32>(), rows, hasher, block),
            DataType::LargeUtf8 if is_quick => return hash_texts(array.as_string::<i64>(), rows, hasher, block),
            DataType::Utf8View if is_quick => return hash_texts(array.as_string_view(), rows, hasher, block),
            _ => {}
        );
        let key_in = self.reader(array);
        if hasher.hasher().key_type().is_none() {
            uuids::settle_type(rows.clone().map(&key_in), hasher)
                .map_err(|error| (error, rows.start))?;
        }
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
    pub fn ask_in_place<A: Answer>(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        filter: &AnyFilter,
        answers: &mut [A],
    ) -> Result<bool, (PyErr, usize)> {
        let array = self.array.as_ref();
        if self.items != Items::AsTyped {
            return Ok(false);
        }
        downcast_integer_array!(
            array => {
                check_first(array, |int| int, rows.clone(), hasher)?;
                A::ask(filter, &array.values()[rows.clone()], answers);
            },
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                let checked = uuids::check_spelling(rows.clone().map(&self.reader(array)), filter);
                return checked.map(|()| false).map_err(|error| (error, rows.start));
            }
            _ => return Ok(false)
        );
        if let Some(nulls) = array.nulls() {
            let is_null = !&nulls.inner().slice(rows.start, rows.len());
            is_null.set_indices().for_each(|row| answers[row] = A::NO);
        }
        Ok(true)
    }

    pub fn reader<'a>(&self, array: &'a dyn Array) -> Reader<'a> {
        if let Some(typed) = as_typed(array, self.items == Items::Days) {
            return Box::new(move |row| typed.key_in(row));
        }
        let float = |value, digits| Key::Float { value, digits };
        downcast_integer_array!(
            array => reader(array, int_key),
            DataType::Null => Box::new(|_| Key::Null),
            DataType::Float16 => reader(array.as_primitive::<Float16Type>(), move |value| {
                float(value.into(), FLOAT16_DIGITS)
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
            &DataType::Decimal256(_, scale) => reader(array.as_primitive::<Decimal256Type>(), move |unscaled| {
                Key::Decimal256 { unscaled, scale }
            }),
            DataType::FixedSizeBinary(_) => {
                let items = self.items;
                reader(array.as_fixed_size_binary(), move |item| match (items, item.try_into()) {
                    (Items::PaddedBytes, _) => Key::PaddedBytes(item),
                    (Items::PaddedUtf32, _) => Key::PaddedUtf32(item),
                    (Items::Uuids, Ok(bytes)) => Key::Value(KeyRef::Uuid(bytes)),
                    _ => Key::Bytes(item),
                })
            }
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let index_in = self.reader(dictionary.keys());
                let value_at = self.reader(dictionary.values());
                Box::new(move |row| match index_in(row) {
                    Key::Int(index) | Key::Uint(index) => value_at(index as usize),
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
    int.with_key_ref(|key| match key {
        KeyRef::Int(widened) => Key::Int(widened),
        KeyRef::Uint(int) => Key::Uint(int),
        _ => unreachable!("an integer is an integer key"),
    })
}

/// Hashes the values under nulls too, so that the loop has no branch.
fn hash_ints<T: ArrowPrimitiveType<Native: tamis::Key>>(
    array: &PrimitiveArray<T>,
    rows: Range<usize>,
    hasher: &mut CheckedHasher,
    block: &mut Block,
) -> Result<(), (PyErr, usize)> {
    block.reset(array.nulls(), rows.clone());
    check_first(array, |int| int, rows.clone(), hasher)?;
    hasher
        .hasher()
        .hash_many(&array.values()[rows], &mut block.hashes);
    Ok(())
}

/// For strings with no nulls among them, which the library hashes many at a time.
fn hash_texts<'a>(
    array: impl ArrayAccessor<Item = &'a str>,
    rows: Range<usize>,
    hasher: &mut CheckedHasher,
    block: &mut Block,
) -> Result<(), (PyErr, usize)> {
    const AT_ONCE: usize = 512;
    block.reset(None, rows.clone());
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
