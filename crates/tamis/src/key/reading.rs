//! Which values and texts each type of key takes, and what they settle.

use alloc::format;

use super::number::narrowed;
use super::{KeyHasher, KeyRef, KeyType, KeyTypes, text, time};
use crate::base::error::{Error, Result, error};

/// The hash of a key, and the types that a filter has once the key is in it.
pub(super) type Reading = (u64, KeyTypes);

impl KeyHasher {
    /// Hashes `key`, unless it is not of the filter's types.
    pub(super) fn read(&self, key: KeyRef<'_>) -> Result<Reading> {
        match key {
            KeyRef::Parts(parts) => {
                self.read_parts(parts.iter().count(), parts.iter(), Self::read_single)
            }
            _ => self.read_single(key),
        }
    }

    fn read_single(&self, key: KeyRef<'_>) -> Result<Reading> {
        use KeyType::{Decimal, Domain, Hex, Int, Int128, Text, Timestamp, TimestampTz, Uuid};
        let own = key.own_type();
        let stored = self.key_type().unwrap_or(own);
        let settled = match (stored, key) {
            (_, KeyRef::Parts(_)) => {
                return Err(error!(KeyMismatch, "a part of a key cannot have parts"));
            }
            (_, KeyRef::Str(text)) if stored.parses_strings() => {
                return self.read_text(text.as_bytes());
            }
            (Uuid, KeyRef::Bytes(bytes)) if bytes.len() != 16 => {
                let count = bytes.len();
                return Err(error!(MalformedKey, "a UUID has 16 bytes, not {count}"));
            }
            (Int, KeyRef::Int128(wide)) if narrowed(wide).is_some() => Int,
            (Int, KeyRef::Uint128(wide)) if wide <= u64::MAX.into() => Int,
            (Int, _) if own == Int128 => return Err(too_wide()),
            (Timestamp, _) if own == TimestampTz && self.is_open() => own,
            (Hex | Domain | Uuid, _) if own == Text => stored,
            (Int128 | Decimal, _) if matches!(own, Int | Int128) => stored,
            _ if own == stored => stored,
            _ => return Err(self.refusal_of(described(key))),
        };
        Ok((self.hash(&key), settled.into()))
    }

    /// Hashes the key that `text` spells. Tabs separate the parts of one.
    pub(super) fn read_text(&self, text: &[u8]) -> Result<Reading> {
        let stored = self.key_type().unwrap_or(KeyType::Text);
        let key = match stored {
            KeyType::Uuid => KeyRef::Uuid(text::parse_uuid(text)?),
            KeyType::Int128 => text::parse_wide_int(text)?,
            KeyType::Date => time::parse_date(text)?,
            KeyType::Timestamp | KeyType::TimestampTz => time::parse_timestamp(text)?,
            KeyType::Decimal => return Ok((self.hash_decimal(text)?, stored.into())),
            KeyType::Tuple => {
                let parts = text.split(|&byte| byte == b'\t');
                let count = parts.clone().count();
                if self.check_part_count(count).is_err() {
                    let types = self.key_types().unwrap_or(stored.into());
                    let expected = format!("a key of {types} with a tab between its parts");
                    return Err(text::malformed(text, &expected));
                }
                return self.read_parts(count, parts, Self::read_text);
            }
            _ => return Ok((self.hash_text(text)?, stored.into())),
        };
        self.read_single(key)
    }

    fn read_parts<T>(
        &self,
        count: usize,
        parts: impl Iterator<Item = T>,
        read: impl Fn(&Self, T) -> Result<Reading>,
    ) -> Result<Reading> {
        self.check_part_count(count)?;
        let mut so_far = None;
        for (index, part) in parts.take(count).enumerate() {
            let (hash, own) = read(&self.part(index), part)
                .map_err(|error| error.while_doing(format_args!("part {}", index + 1)))?;
            so_far = Some(so_far.map_or((hash, own), |(earlier, types): Reading| {
                (Self::join(earlier, hash), types.with(index, own.whole()))
            }));
        }
        so_far.ok_or_else(|| self.refusal_of("a key of no parts"))
    }

    pub(super) fn check_part_count(&self, count: usize) -> Result<()> {
        let is_right = match (self.key_type(), self.part_types()) {
            (_, Some(types)) => types.part_count() == count,
            (Some(_), None) => self.is_open() && count > 1,
            (None, None) => true,
        };
        match count {
            _ if is_right => KeyTypes::check_count(count),
            1 => Err(self.refusal_of("a key of one part")),
            _ => Err(self.refusal_of(&format!("a key of {count} parts"))),
        }
    }

    /// The error for a key of another type than the filter's, which is `given`.
    #[cold]
    pub(super) fn refusal_of(&self, given: &str) -> Error {
        let stored = self.key_types().unwrap_or(KeyType::Text.into());
        let taken = match stored.whole() {
            KeyType::Int | KeyType::Int128 => "integers",
            KeyType::Text | KeyType::Domain => "strings or bytes",
            KeyType::Hex => "strings of hexadecimal digits, or the bytes that they spell",
            KeyType::Uuid => "UUIDs, their text or their 16 bytes",
            KeyType::Decimal => "decimals, their text or integers",
            KeyType::Date => "dates or their text",
            KeyType::Timestamp => "timestamps without a zone",
            KeyType::TimestampTz => "timestamps with a zone",
            KeyType::Tuple if stored.part_count() == 1 => "keys of several parts",
            KeyType::Tuple => &format!("keys of {} parts", stored.part_count()),
            KeyType::Hash => {
                return error!(
                    KeyMismatch,
                    "the filter holds hashes that its maker computed, so no key can be looked up in it"
                );
            }
        };
        error!(
            KeyMismatch,
            "the filter holds {stored} keys: it takes {taken}, not {given}"
        )
    }
}

fn described(key: KeyRef<'_>) -> &'static str {
    match key {
        KeyRef::Int(_) | KeyRef::Uint(_) | KeyRef::Int128(_) | KeyRef::Uint128(_) => "an integer",
        KeyRef::Bytes(_) => "bytes",
        KeyRef::Str(_) => "a string",
        KeyRef::Uuid(_) => "a UUID",
        KeyRef::Decimal { .. } => "a decimal",
        KeyRef::Date { .. } => "a date",
        KeyRef::Timestamp { .. } => "a timestamp without a zone",
        KeyRef::TimestampTz { .. } => "a timestamp with a zone",
        KeyRef::Parts(_) => "a key of several parts",
    }
}

#[cold]
fn too_wide() -> Error {
    error!(
        MalformedKey,
        "an int key is from -2**63 to 2**64 - 1; wider ones need a filter of int128 keys"
    )
}
