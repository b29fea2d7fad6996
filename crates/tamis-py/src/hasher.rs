//! Handing keys to the library's checked hasher, in the forms that it knows.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use tamis::{CheckedHasher, Error, ErrorKind, KeyHasher, KeyRef, KeyType};

use crate::error::{exception, in_part, with_advice};
use crate::key::Key;

/// The hash of `key`, or `None` for a null.
#[inline(always)]
pub fn hash(hasher: &mut CheckedHasher, key: Key<'_>) -> PyResult<Option<u64>> {
    match as_it_is(key) {
        Some(key) => hasher.hash(&key).map(Some).map_err(exception),
        None => hash_any(hasher, key),
    }
}

/// An int or a str, which need no conversion.
#[inline(always)]
pub fn as_it_is(key: Key<'_>) -> Option<KeyRef<'_>> {
    match key {
        Key::Int(int) => Some(KeyRef::Int(int)),
        Key::Uint(int) => Some(KeyRef::Uint(int)),
        Key::Str(text) => Some(KeyRef::Str(text)),
        _ => None,
    }
}

fn hash_any(hasher: &mut CheckedHasher, key: Key<'_>) -> PyResult<Option<u64>> {
    let Key::Parts(parts) = key else {
        let key_type = hasher.hasher().key_type();
        return with_key_ref(key, key_type, |key| hasher.hash(&key).map_err(refusal(key)))?
            .transpose();
    };
    // A part at a time, so that the others are checked even if one is null, and with it the key.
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

fn refusal(key: KeyRef<'_>) -> impl FnOnce(Error) -> PyErr {
    move |error| match (key, error.kind()) {
        (KeyRef::Float { .. }, ErrorKind::MalformedKey) => with_advice(
            error,
            "keep the column as integers, such as pandas' \"Int64\"",
        ),
        _ => exception(error),
    }
}

/// Calls `then` with `key` as a filter of `key_type` takes it, unless it is a null or has parts.
pub fn with_key_ref<R>(
    key: Key<'_>,
    key_type: Option<KeyType>,
    then: impl FnOnce(KeyRef<'_>) -> R,
) -> PyResult<Option<R>> {
    let text;
    let key = match (key, key_type) {
        (Key::Null | Key::Parts(_), _) => return Ok(None),
        (Key::Float { value, .. }, _) if value.is_nan() => return Ok(None),
        (Key::Float { value, digits }, _) => KeyRef::Float {
            bits: value.to_bits(),
            mantissa_digits: digits,
        },
        (Key::Value(value), _) => value,
        (Key::Int(int), _) => KeyRef::Int(int),
        (Key::Uint(int), _) => KeyRef::Uint(int),
        (Key::Str(text), _) => KeyRef::Str(text),
        (Key::Bytes(bytes), _) => KeyRef::Bytes(bytes),
        (Key::PaddedUtf32(item), _) => {
            text = decode_utf32(item)?;
            KeyRef::Str(&text)
        }
        (Key::PaddedBytes(_), Some(KeyType::Hex)) => {
            return Err(PyTypeError::new_err(
                "a NumPy 'S' array may hold hexadecimal, or digests that have lost their \
                 trailing zero bytes; pass array.astype('U') for the first, \
                 and array.view(f'V{array.itemsize}') for the second",
            ));
        }
        (Key::PaddedBytes(item), Some(KeyType::Uuid)) if item.len() == 16 => KeyRef::Bytes(item),
        (Key::PaddedBytes(item), Some(KeyType::Uuid)) => KeyRef::Spelled(without_padding(item)),
        (Key::PaddedBytes(item), _) => KeyRef::Bytes(padded_text(item)?),
        (Key::DecimalText(text), _) => KeyRef::DecimalText(text),
        (Key::Decimal256 { unscaled, scale }, _) => match (unscaled.to_i128(), i32::from(scale)) {
            (Some(unscaled), scale) => KeyRef::Decimal { unscaled, scale },
            (None, scale) => {
                text = format!("{unscaled}e{}", -scale);
                KeyRef::DecimalText(&text)
            }
        },
    };
    Ok(Some(then(key)))
}

fn without_padding<T: Default + PartialEq>(item: &[T]) -> &[T] {
    let last = item.iter().rposition(|unit| *unit != T::default());
    &item[..last.map_or(0, |last| last + 1)]
}

/// Zeros after plain text are padding. After other bytes, they may as well end a digest or an address.
fn padded_text(item: &[u8]) -> PyResult<&[u8]> {
    let key = without_padding(item);
    let is_plain = |text: &str| !text.contains(|it: char| it.is_control() && it != '\t');
    if key.len() < item.len() && !str::from_utf8(key).is_ok_and(is_plain) {
        return Err(PyValueError::new_err(
            "a NumPy 'S' array cannot tell whether the zeros after these bytes are part of them; \
             pass array.view(f'V{array.itemsize}') to keep them, as digests need, \
             or array.astype(object) to drop them",
        ));
    }
    Ok(key)
}

pub fn decode_utf32(item: &[u8]) -> PyResult<String> {
    let units = without_padding(item.as_chunks::<4>().0);
    let mut text = String::with_capacity(units.len());
    for &unit in units {
        let character = char::from_u32(u32::from_ne_bytes(unit));
        text.push(character.ok_or_else(|| PyValueError::new_err("a string is not valid Unicode"))?);
    }
    Ok(text)
}
