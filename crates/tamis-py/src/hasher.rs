//! Hashing keys under a filter's rules, so that a key of the wrong type is never a silent miss.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use tamis::{KeyHasher, KeyRef, KeyType};

use crate::error::exception;
use crate::key::Key;

/// A [`KeyHasher`] that refuses keys of another type than the filter's, or than its first key's.
pub struct CheckedHasher {
    hasher: KeyHasher,
    key_type: Option<KeyType>,
    first_key: Option<FirstKey>,
    has_met_other_letters: bool,
}

/// The key that settled the type. An empty filter must be given it as a key, to learn the same.
pub enum FirstKey {
    Int(u64),
    Bytes(Vec<u8>),
}

impl tamis::Key for FirstKey {
    fn as_key(&self) -> KeyRef<'_> {
        match self {
            Self::Int(int) => KeyRef::Int(*int),
            Self::Bytes(bytes) => KeyRef::Bytes(bytes),
        }
    }
}

impl CheckedHasher {
    #[inline(always)]
    pub fn new(hasher: KeyHasher) -> Self {
        Self {
            hasher,
            key_type: hasher.key_type(),
            first_key: None,
            has_met_other_letters: false,
        }
    }

    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// The first key that was hashed, if `target` has no key type yet.
    ///
    /// Fails if `target` has since taken another type, as it can from another thread.
    #[inline]
    pub fn first_key_for(&self, target: &KeyHasher) -> PyResult<Option<&FirstKey>> {
        match (target.key_type(), self.key_type) {
            (None, _) => Ok(self.first_key.as_ref()),
            (Some(stored), Some(given)) if stored != given => Err(mismatch(stored, given.name())),
            _ => Ok(None),
        }
    }

    /// Whether a key had a letter whose case `ignore_case` leaves alone.
    pub fn has_met_other_letters(&self) -> bool {
        self.has_met_other_letters
    }

    /// The hash of `key`, or `None` for a null.
    #[inline(always)]
    pub fn hash(&mut self, key: Key<'_>) -> PyResult<Option<u64>> {
        match hash_if_plain(&self.hasher, self.key_type, key) {
            Some(hash) => Ok(Some(hash)),
            None => self.hash_any(key),
        }
    }

    /// The hashes of `ints`, with vector instructions. One of them must have passed [`Self::hash`].
    pub fn hash_ints<T: tamis::Key>(&self, ints: &[T], hashes: &mut [u64]) {
        self.hasher.hash_many(ints, hashes);
    }

    fn hash_any(&mut self, key: Key<'_>) -> PyResult<Option<u64>> {
        match key {
            Key::Null => return Ok(None),
            Key::Float { value, .. } if value.is_nan() => return Ok(None),
            Key::Int(int) => self.hash_int(int),
            Key::Float { value, digits } => match self.key_type {
                None | Some(KeyType::Int) => self.hash_int(exact_int(value, digits)?),
                Some(stored) => Err(mismatch(stored, "float")),
            },
            Key::Str(text) => self.hash_str(text),
            Key::Bytes(bytes) => self.hash_bytes(bytes, "bytes"),
            Key::PaddedUtf32(item) => self.hash_str(decode_utf32(item)?.as_bytes()),
            Key::PaddedBytes(_) if self.key_type == Some(KeyType::Hex) => {
                Err(PyTypeError::new_err(
                    "a NumPy 'S' array may hold hexadecimal, or digests that have lost their \
                     trailing zero bytes; pass array.astype('U') for the first, \
                     and array.view(f'V{array.itemsize}') for the second",
                ))
            }
            Key::PaddedBytes(item) => self.hash_bytes(padded_text(item)?, "bytes"),
        }
        .map(Some)
    }

    fn hash_int(&mut self, int: u64) -> PyResult<u64> {
        match self.key_type {
            Some(KeyType::Int) => {}
            Some(stored) => return Err(mismatch(stored, "int")),
            None => {
                (self.key_type, self.first_key) = (Some(KeyType::Int), Some(FirstKey::Int(int)))
            }
        }
        Ok(self.hasher.hash(&int))
    }

    fn hash_str(&mut self, text: &[u8]) -> PyResult<u64> {
        if self.key_type == Some(KeyType::Hex) {
            return self.hasher.hash_text(text).map_err(exception);
        }
        self.hash_bytes(text, "str")
    }

    fn hash_bytes(&mut self, bytes: &[u8], given: &str) -> PyResult<u64> {
        match self.key_type {
            Some(KeyType::Text | KeyType::Hex) => {}
            Some(stored) => return Err(mismatch(stored, given)),
            None => {
                self.key_type = Some(KeyType::Text);
                self.first_key = Some(FirstKey::Bytes(bytes.into()));
            }
        }
        if self.hasher.ignores_case() && !self.has_met_other_letters {
            self.has_met_other_letters = has_other_letters(bytes);
        }
        Ok(self.hasher.hash(bytes))
    }
}

/// The hash of an int or a str that needs no conversion, and leaves nothing to remember.
#[inline(always)]
pub fn hash_if_plain(hasher: &KeyHasher, key_type: Option<KeyType>, key: Key<'_>) -> Option<u64> {
    match (key, key_type?) {
        (Key::Int(int), KeyType::Int) => Some(hasher.hash(&int)),
        (Key::Str(text), KeyType::Text) if !hasher.ignores_case() => Some(hasher.hash(text)),
        _ => None,
    }
}

/// The integer that became `value`, if no other could have.
fn exact_int(value: f64, digits: u32) -> PyResult<u64> {
    let int = value as i64;
    // 2^digits itself is out: the next integer rounds to it.
    if int.unsigned_abs() >= 1 << digits {
        return Err(PyValueError::new_err(format!(
            "the float {value:?} is not below 2**{digits} in size, so it may be a rounded key; \
             keep the column as integers, such as pandas' \"Int64\""
        )));
    }
    if int as f64 != value {
        return Err(PyValueError::new_err(format!(
            "a float is a key only if it is a whole number, and {value:?} is not"
        )));
    }
    Ok(int.cast_unsigned())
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

fn has_other_letters(bytes: &[u8]) -> bool {
    let is_other =
        |letter: char| !letter.is_ascii() && (letter.is_lowercase() || letter.is_uppercase());
    !bytes.is_ascii()
        && bytes
            .utf8_chunks()
            .any(|chunk| chunk.valid().chars().any(is_other))
}

#[cold]
fn mismatch(stored: KeyType, given: &str) -> PyErr {
    let taken = match stored {
        KeyType::Int => "int",
        KeyType::Text => "str or bytes",
        KeyType::Hex => "a str of hexadecimal digits, or the bytes that it spells",
        _ => {
            return PyTypeError::new_err(
                "the filter holds hashes that its maker computed, so no key can be looked up in it",
            );
        }
    };
    PyTypeError::new_err(format!(
        "the filter holds {stored} keys: it takes {taken}, not {given}"
    ))
}
