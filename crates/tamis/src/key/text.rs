//! Reading keys from text.

use alloc::string::String;

use super::form::KeyRef;
use crate::base::error::{Error, Result, error};
use crate::base::shown::shown;

/// The integer that `text` spells in decimal, sign-extended.
#[inline]
pub(super) fn parse_int(text: &[u8]) -> Result<u64> {
    let digits = core::str::from_utf8(text.trim_ascii()).unwrap_or_default();
    digits
        .parse::<u64>()
        .or_else(|_| digits.parse::<i64>().map(i64::cast_unsigned))
        .or_else(|_| whole_float(text, "an integer from -2^63 to 2^64 - 1"))
}

/// Reads `1001.0`, as a column with a null in it is written. From 2^53 on it may have been rounded.
#[cold]
fn whole_float(text: &[u8], expected: &str) -> Result<u64> {
    let spelling = core::str::from_utf8(text.trim_ascii()).unwrap_or_default();
    // More zeros could be thousands, as in `1.000`.
    match spelling.strip_suffix(".0").map(str::parse::<i64>) {
        Some(Ok(int)) if int.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => Ok(int.cast_unsigned()),
        Some(Ok(_)) => Err(malformed(
            text,
            "below 2^53 in size, so it may be a rounded key",
        )),
        _ => Err(malformed(text, expected)),
    }
}

pub(super) fn parse_wide_int(text: &[u8]) -> Result<KeyRef<'static>> {
    let digits = core::str::from_utf8(text.trim_ascii()).unwrap_or_default();
    (digits.parse().map(KeyRef::Uint128))
        .or_else(|_| digits.parse().map(KeyRef::Int128))
        .or_else(|_| whole_float(text, "an integer from -2^127 to 2^128 - 1").map(KeyRef::Int))
}

/// Reads 32 digits in either case, with or without the hyphens, in braces or after `urn:uuid:`.
pub(super) fn parse_uuid(text: &[u8]) -> Result<[u8; 16]> {
    let bare = match text.trim_ascii() {
        [b'{', inside @ .., b'}'] => inside,
        urn if urn.len() > 9 && urn[..9].eq_ignore_ascii_case(b"urn:uuid:") => &urn[9..],
        other => other,
    };
    let (mut digits, mut bytes) = ([0; 32], [0; 16]);
    let is_grouped = bare.len() == 36 && [8, 13, 18, 23].iter().all(|&at| bare[at] == b'-');
    if is_grouped {
        for (hyphens, group) in [0..8, 8..12, 12..16, 16..20, 20..32]
            .into_iter()
            .enumerate()
        {
            digits[group.clone()].copy_from_slice(&bare[hyphens..][group]);
        }
    }
    match const_hex::decode_to_slice(if is_grouped { &digits } else { bare }, &mut bytes) {
        Ok(()) => Ok(bytes),
        Err(_) => Err(malformed(text, "a UUID")),
    }
}

/// Calls `then` with the bytes that `text` spells in hexadecimal. `0x` spells no bytes.
#[inline]
pub(super) fn with_hex_decoded<R>(text: &[u8], then: impl FnOnce(&[u8]) -> R) -> Result<R> {
    let digits = hex_digits(text);
    with_scratch(digits.len() / 2, |bytes| {
        match const_hex::decode_to_slice(digits, bytes) {
            Ok(()) if !text.trim_ascii().is_empty() => Ok(then(bytes)),
            // What is given for a digest by mistake is often a password.
            _ => Err(error!(
                MalformedKey,
                "the key is not hexadecimal, two digits a byte"
            )),
        }
    })
}

/// `text` without the white space around it and a leading `0x`.
#[inline]
pub(super) fn hex_digits(text: &[u8]) -> &[u8] {
    let spelling = text.trim_ascii();
    spelling
        .strip_prefix(b"0x")
        .or(spelling.strip_prefix(b"0X"))
        .unwrap_or(spelling)
}

/// Calls `then` with `text`, its ASCII letters in lower case.
pub(super) fn with_lower_case<R>(text: &[u8], then: impl FnOnce(&[u8]) -> R) -> R {
    // Most names are in lower case already, and a fresh copy is slow to read back.
    if all_bytes(text, |byte| !byte.is_ascii_uppercase()) {
        return then(text);
    }
    with_scratch(text.len(), |lower| {
        lower.copy_from_slice(text);
        lower.make_ascii_lowercase();
        then(lower)
    })
}

/// Whether every byte passes `test`, which must have no branch.
///
/// The bytes go in fours of words that may overlap. So a name of 8 to 32 bytes takes a few vector
/// instructions, and no loop whose length the CPU would have to guess.
#[inline(always)]
pub(super) fn all_bytes(text: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let all = |bytes: &[u8]| bytes.iter().fold(true, |all, &byte| all & test(byte));
    let Some(last_word) = text.len().checked_sub(8) else {
        return all(text);
    };
    let (mut passes, mut start) = (true, 0);
    while start < text.len() {
        for offset in [0, 8, 16, 24] {
            passes &= all(&text[last_word.min(start + offset)..][..8]);
        }
        start += 32;
    }
    passes
}

/// Lends `length` bytes, from the stack for keys of usual length.
#[inline(always)]
fn with_scratch<R>(length: usize, body: impl FnOnce(&mut [u8]) -> R) -> R {
    match [0; 128].get_mut(..length) {
        Some(scratch) => body(scratch),
        None => body(&mut alloc::vec![0; length]),
    }
}

#[cold]
pub(super) fn malformed(text: &[u8], expected: &str) -> Error {
    error!(MalformedKey, "{} is not {expected}", Quoted(text))
}

/// A user's text in a message: quoted, escaped and cut short.
pub(crate) struct Quoted<'a>(pub(crate) &'a [u8]);

impl core::fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        const SHOWN: usize = 80;
        let start = String::from_utf8_lossy(&self.0[..self.0.len().min(SHOWN)]);
        let ellipsis = if self.0.len() > SHOWN { "..." } else { "" };
        write!(f, "{:?}{ellipsis}", shown(&*start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_is_lowered_at_any_place_in_a_text_of_any_length() {
        for length in 0..=140 {
            let lower = alloc::vec![b'a'; length];
            assert!(with_lower_case(&lower, |text| text == lower));
            for place in 0..length {
                let mut mixed = lower.clone();
                mixed[place] = b'A';
                assert!(with_lower_case(&mixed, |text| text == lower), "{place}");
            }
        }
    }
}
