//! Handing keys to the library's checked hasher, in the forms that it knows.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use tamis::{CheckedHasher, ErrorKind, KeyHasher, KeyRef, KeyType};

use crate::error::{exception, with_advice};
use crate::key::Key;

/// The hash of `key`, or `None` for a null.
#[inline(always)]
pub fn hash(hasher: &mut CheckedHasher, key: Key<'_>) -> PyResult<Option<u64>> {
    match hash_if_plain(hasher.hasher(), key) {
        Some(hash) => Ok(Some(hash)),
        None => hash_any(hasher, key),
    }
}

/// The hash of an int or a str that needs no conversion, and leaves nothing to remember.
#[inline(always)]
pub fn hash_if_plain(hasher: &KeyHasher, key: Key<'_>) -> Option<u64> {
    match key {
        Key::Int(int) => CheckedHasher::hash_if_plain(hasher, &int),
        Key::Str(text) => CheckedHasher::hash_if_plain(hasher, text),
        _ => None,
    }
}

fn hash_any(hasher: &mut CheckedHasher, key: Key<'_>) -> PyResult<Option<u64>> {
    let key_type = hasher.hasher().key_type();
    match key {
        Key::Float { value, digits } if !value.is_nan() => {
            let hash = hasher
                .hash_float(value, digits)
                .map_err(|error| match error.kind() {
                    ErrorKind::MalformedKey => with_advice(
                        error,
                        "keep the column as integers, such as pandas' \"Int64\"",
                    ),
                    _ => exception(error),
                });
            hash.map(Some)
        }
        Key::PaddedBytes(_) if key_type == Some(KeyType::Hex) => Err(PyTypeError::new_err(
            "a NumPy 'S' array may hold hexadecimal, or digests that have lost their \
             trailing zero bytes; pass array.astype('U') for the first, \
             and array.view(f'V{array.itemsize}') for the second",
        )),
        _ => with_unpadded(key, |key| hasher.hash(&key))?
            .transpose()
            .map_err(exception),
    }
}

/// Calls `then` with `key` as the library takes it, unless it is a null or a float.
#[inline]
pub fn with_unpadded<R>(key: Key<'_>, then: impl FnOnce(KeyRef<'_>) -> R) -> PyResult<Option<R>> {
    Ok(Some(match key {
        Key::Null | Key::Float { .. } => return Ok(None),
        Key::Int(int) => then(KeyRef::Int(int)),
        Key::Str(text) => then(KeyRef::Str(text)),
        Key::Bytes(bytes) => then(KeyRef::Bytes(bytes)),
        Key::PaddedUtf32(item) => then(KeyRef::Str(&decode_utf32(item)?)),
        Key::PaddedBytes(item) => then(KeyRef::Bytes(padded_text(item)?)),
    }))
}

fn without_padding<T: Default + PartialEq>(item: &[T]) -> &[T] {
    let last = item.iter().rposition(|unit| *unit != T::default());
    &item[..last.map_or(0, |last| last + 1)]
}

/// Zeros after text are padding. After other bytes, they may as well be the end of a digest.
fn padded_text(item: &[u8]) -> PyResult<&[u8]> {
    let key = without_padding(item);
    if key.len() < item.len() && str::from_utf8(key).is_err() {
        return Err(PyValueError::new_err(
            "a NumPy 'S' array cannot tell whether the zeros after these bytes are part of them; \
             pass array.view(f'V{array.itemsize}') to keep them, as digests need, \
             or array.astype(object) to drop them",
        ));
    }
    Ok(key)
}

fn decode_utf32(item: &[u8]) -> PyResult<String> {
    let units = without_padding(item.as_chunks::<4>().0);
    let mut text = String::with_capacity(units.len());
    for &unit in units {
        let character = char::from_u32(u32::from_ne_bytes(unit));
        text.push(character.ok_or_else(|| PyValueError::new_err("a string is not valid Unicode"))?);
    }
    Ok(text)
}
