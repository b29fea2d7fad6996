//! One key, as `js/key.js` writes it.
//!
//! A key is a series of records. Each has a byte for its form, 32 bits for the length of its
//! content, and that content. Numbers are little-endian.

use alloc::vec::Vec;

use tamis::{KeyHasher, KeyRef, KeyType};

const HEADER_BYTES: usize = 5;

const STRING: u8 = 0;
const BYTES: u8 = 1;
/// A safe integer, as a float.
const INTEGER: u8 = 2;
const OTHER_NUMBER: u8 = 3;
/// A `BigInt`, in 8 or 16 bytes.
const SIGNED: u8 = 4;
const UNSIGNED: u8 = 5;

/// The records of a key's parts.
#[derive(Clone, Copy)]
pub struct Key<'a>(&'a [u8]);

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn new(records: &'a [u8]) -> Self {
        Self(records)
    }

    /// Calls `then` with the key as the library takes it, for a filter with this `hasher`.
    #[inline(always)]
    pub fn with_ref<R>(self, hasher: KeyHasher, then: impl FnOnce(KeyRef<'_>) -> R) -> R {
        let parts;
        then(match self.only_part() {
            // Among texts a string is its bytes, which spares them the check of their UTF-8.
            Some((STRING, text)) if hasher.key_type() == Some(KeyType::Text) => KeyRef::Bytes(text),
            Some((INTEGER, content)) => integer(content),
            Some(part) => key_of(part),
            None => {
                parts = Vec::from_iter(self.parts().map(key_of));
                KeyRef::Parts(&parts)
            }
        })
    }

    #[inline(always)]
    fn only_part(mut self) -> Option<Part<'a>> {
        self.take_part().filter(|_| self.0.is_empty())
    }

    fn parts(mut self) -> impl Iterator<Item = Part<'a>> {
        core::iter::from_fn(move || self.take_part())
    }

    #[inline(always)]
    fn take_part(&mut self) -> Option<Part<'a>> {
        let (&[form, length @ ..], rest) = self.0.split_first_chunk::<HEADER_BYTES>()?;
        let content;
        (content, self.0) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
        Some((form, content))
    }
}

/// A form and its content.
type Part<'a> = (u8, &'a [u8]);

fn key_of((form, content): Part<'_>) -> KeyRef<'_> {
    match (form, content.len()) {
        (STRING, _) => KeyRef::Str(str::from_utf8(content).expect("JavaScript writes UTF-8")),
        (BYTES, _) => KeyRef::Bytes(content),
        (INTEGER, _) => integer(content),
        (OTHER_NUMBER, _) => KeyRef::Float {
            bits: float(content).to_bits(),
            mantissa_digits: f64::MANTISSA_DIGITS,
        },
        (SIGNED, 8) => KeyRef::Int(u64::from_le_bytes(whole(content))),
        (UNSIGNED, 8) => KeyRef::Uint(u64::from_le_bytes(whole(content))),
        (SIGNED, _) => KeyRef::Int128(i128::from_le_bytes(whole(content))),
        (UNSIGNED, _) => KeyRef::Uint128(u128::from_le_bytes(whole(content))),
        _ => unreachable!("JavaScript writes no other form"),
    }
}

#[inline(always)]
fn integer(content: &[u8]) -> KeyRef<'static> {
    KeyRef::Int((float(content) as i64).cast_unsigned())
}

#[inline(always)]
fn float(content: &[u8]) -> f64 {
    f64::from_le_bytes(whole(content))
}

#[inline(always)]
fn whole<const N: usize>(content: &[u8]) -> [u8; N] {
    *content.as_array().expect("the length of its form")
}
