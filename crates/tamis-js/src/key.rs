//! One key, as `js/key.js` writes it.
//!
//! A key is a series of records. Each has a byte for its form, 32 bits for the length of its
//! content, and that content. Numbers are little-endian.

use tamis::{CheckedHasher, KeyHasher, KeyRef};

use crate::host::Result;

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

    /// The hash of a string, bytes or a safe integer that can neither fail nor warn.
    #[inline(always)]
    pub fn hash_if_plain(self, hasher: &KeyHasher) -> Option<u64> {
        match self.only_part()? {
            (STRING | BYTES, text) => CheckedHasher::hash_if_plain(hasher, text),
            (INTEGER, number) => CheckedHasher::hash_if_plain(hasher, &(float(number) as i64)),
            _ => None,
        }
    }

    pub fn hash(self, hasher: &mut CheckedHasher) -> Result<u64> {
        if let Some(hash) = self.hash_if_plain(hasher.hasher()) {
            return Ok(hash);
        }
        if let Some(part) = self.only_part() {
            return hash_part(hasher, part);
        }
        let mut hashers = hasher.split(self.parts().count())?;
        let mut so_far = None;
        for (hasher, part) in hashers.iter_mut().zip(self.parts()) {
            let next = hash_part(hasher, part)?;
            so_far = Some(so_far.map_or(next, |so_far| KeyHasher::join(so_far, next)));
        }
        hasher.rejoin(hashers)?;
        Ok(so_far.expect("`split` refuses a key of no parts"))
    }

    /// The bytes of a key that has been accepted as a domain name.
    pub fn name(self) -> &'a [u8] {
        self.only_part().map_or(&[], |(_, name)| name)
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

fn hash_part(hasher: &mut CheckedHasher, (form, content): Part<'_>) -> Result<u64> {
    let key = match (form, content.len()) {
        (STRING, _) => KeyRef::Str(str::from_utf8(content).expect("JavaScript writes UTF-8")),
        (BYTES, _) => KeyRef::Bytes(content),
        (INTEGER, _) => KeyRef::Int((float(content) as i64).cast_unsigned()),
        (OTHER_NUMBER, _) => return Ok(hasher.hash_float(float(content), f64::MANTISSA_DIGITS)?),
        (SIGNED, 8) => KeyRef::Int(u64::from_le_bytes(whole(content))),
        (UNSIGNED, 8) => KeyRef::Uint(u64::from_le_bytes(whole(content))),
        (SIGNED, _) => KeyRef::Int128(i128::from_le_bytes(whole(content))),
        (UNSIGNED, _) => KeyRef::Uint128(u128::from_le_bytes(whole(content))),
        _ => unreachable!("JavaScript writes no other form"),
    };
    Ok(hasher.hash(&key)?)
}

#[inline(always)]
fn float(content: &[u8]) -> f64 {
    f64::from_le_bytes(whole(content))
}

#[inline(always)]
fn whole<const N: usize>(content: &[u8]) -> [u8; N] {
    *content.as_array().expect("the length of its form")
}
