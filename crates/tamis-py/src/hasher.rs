//! Handing keys to the library's checked hasher, in the forms that it knows.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use tamis::{CheckedHasher, ErrorKind, KeyHasher, KeyRef, KeyType};

use crate::error::{exception, in_part, with_advice};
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
        Key::Int(int) | Key::Uint(int) => CheckedHasher::hash_if_plain(hasher, &KeyRef::Int(int)),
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
        Key::PaddedBytes(item) if key_type == Some(KeyType::Uuid) => match item.len() {
            16 => hasher.hash(item),
            _ => hasher.hash_text(without_padding(item)),
        }
        .map(Some)
        .map_err(exception),
        Key::DecimalText(text) => hasher.hash_decimal(text).map(Some).map_err(exception),
        Key::Decimal256 { unscaled, scale } => {
            let scale = i32::from(scale);
            match unscaled.to_i128() {
                Some(unscaled) => hash_any(hasher, Key::Value(KeyRef::Decimal { unscaled, scale })),
                None => hash_any(hasher, Key::DecimalText(&format!("{unscaled}e{}", -scale))),
            }
        }
        Key::Parts(parts) => hash_parts(hasher, parts),
        _ => with_unpadded(key, |key| hasher.hash(&key))?
            .transpose()
            .map_err(exception),
    }
}

/// A null part makes the key null, as in SQL.
fn hash_parts(hasher: &mut CheckedHasher, parts: &[Key<'_>]) -> PyResult<Option<u64>> {
    let mut hashers = hasher.split(parts.len()).map_err(exception)?;
    let mut so_far = None;
    for (index, (hasher, &part)) in hashers.iter_mut().zip(parts).enumerate() {
        let next = hash(hasher, part).map_err(|error| in_part(error, index))?;
        so_far = match index {
            0 => next,
            _ => so_far
                .zip(next)
                .map(|(so_far, next)| KeyHasher::join(so_far, next)),
        };
    }
    hasher.rejoin(hashers).map_err(exception)?;
    Ok(so_far)
}

/// Calls `then` with `key` as the library takes it, unless it is a null or needs a call of its own.
#[inline]
pub fn with_unpadded<R>(key: Key<'_>, then: impl FnOnce(KeyRef<'_>) -> R) -> PyResult<Option<R>> {
    Ok(Some(match key {
        Key::Value(value) => then(value),
        Key::Int(int) => then(KeyRef::Int(int)),
        Key::Uint(int) => then(KeyRef::Uint(int)),
        Key::Str(text) => then(KeyRef::Str(text)),
        Key::Bytes(bytes) => then(KeyRef::Bytes(bytes)),
        Key::PaddedUtf32(item) => then(KeyRef::Str(&decode_utf32(item)?)),
        Key::PaddedBytes(item) => then(KeyRef::Bytes(padded_text(item)?)),
        _ => return Ok(None),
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
