//! Which values and texts each type of key takes.

use alloc::format;

use super::domain::Reach;
use super::form::KeyRef;
use super::hasher::KeyHasher;
use super::ip::Span;
use super::number::narrowed;
use super::types::{KeyType, KeyTypes};
use super::{text, time};
use crate::base::error::{Error, Result, error};
use crate::base::shown::shown;

/// A key that has been found to be of its filter's types.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) hash: u64,
    /// Those that the filter has once the key is in it.
    pub(super) key_types: KeyTypes,
    /// The length of a hex key.
    pub(super) hex_bytes: Option<usize>,
    /// The names that a domain covers.
    pub(super) reach: Reach,
    /// Whether it is more than one IP address.
    pub(super) is_block: bool,
}

impl Reading {
    #[inline(always)]
    fn new(hash: u64, key_type: KeyType) -> Self {
        Self {
            hash,
            key_types: key_type.into(),
            hex_bytes: None,
            reach: Reach::Itself,
            is_block: false,
        }
    }

    /// Fails for a key that covers others, where only its hash would go on.
    #[inline]
    pub(super) fn alone(self) -> Result<Self> {
        match self.is_block || self.reach > Reach::Itself {
            true => Err(covers_others()),
            false => Ok(self),
        }
    }
}

// `is_open` tells that the filter has no key yet, so that a first one may give it a zone or parts.
impl KeyHasher {
    /// Hashes `key`, unless it is not of the filter's types.
    #[inline]
    pub(super) fn read(&self, key: KeyRef<'_>, is_open: bool) -> Result<Reading> {
        match key {
            KeyRef::Spelled(text) => self.read_text(text, is_open),
            KeyRef::Parts(parts) => self.read_parts(parts.len(), parts.iter().copied(), is_open),
            _ => self.read_value(key, is_open),
        }
    }

    fn read_value(&self, key: KeyRef<'_>, is_open: bool) -> Result<Reading> {
        use KeyType::{
            Decimal, Domain, Hash, Hex, Int, Int128, Ip, Text, Timestamp, TimestampTz, Uuid,
        };
        let own = key.own_type();
        let stored = self.key_type().unwrap_or(own);
        let settled = match (stored, key) {
            (Ip, _) => return self.span_of(key).map(|span| self.read_span(span)),
            (_, KeyRef::Str(text))
                if matches!(stored, Text | Domain) || stored.parses_strings() =>
            {
                return self.read_text(text.as_bytes(), is_open);
            }
            (Text | Domain, KeyRef::Bytes(text)) => return self.read_text(text, is_open),
            (Hex, KeyRef::Bytes(bytes)) => return Ok(self.read_hex(bytes)),
            (Decimal, KeyRef::DecimalText(text)) => {
                return Ok(Reading::new(self.hash_decimal(text.as_bytes())?, Decimal));
            }
            (
                Int | Int128,
                KeyRef::Float {
                    bits,
                    mantissa_digits,
                },
            ) => {
                let int = whole(f64::from_bits(bits), mantissa_digits)?;
                return Ok(Reading::new(self.hash_int(int.cast_unsigned()), stored));
            }
            (_, KeyRef::Float { .. }) => return Err(self.refusal_of(key.described())),
            (Hash, KeyRef::Hash(_)) if self.trims() || self.ignores_case() => {
                return Err(self.refusal_of(key.described()));
            }
            (Uuid, KeyRef::Bytes(bytes)) if bytes.len() != 16 => {
                let count = bytes.len();
                return Err(error!(MalformedKey, "a UUID has 16 bytes, not {count}"));
            }
            (Int, KeyRef::Int128(wide)) if narrowed(wide).is_some() => Int,
            (Int, KeyRef::Uint128(wide)) if wide <= u64::MAX.into() => Int,
            (Int, _) if own == Int128 => return Err(too_wide()),
            (Timestamp, _) if own == TimestampTz && is_open => own,
            (Uuid, _) if own == Text => stored,
            (Int128 | Decimal, _) if matches!(own, Int | Int128) => stored,
            _ if own == stored => stored,
            _ => return Err(self.refusal_of(key.described())),
        };
        Ok(Reading::new(self.hash_apart(key), settled))
    }

    /// Hashes the key that `text` spells. Tabs separate the parts of one.
    fn read_text(&self, text: &[u8], is_open: bool) -> Result<Reading> {
        let stored = self.key_type().unwrap_or(KeyType::Text);
        let key = match stored {
            KeyType::Text => return Ok(Reading::new(self.hash_by_text_rules(text)?, stored)),
            KeyType::Domain => {
                return self.with_name(text, |name| Reading {
                    reach: name.reach,
                    ..Reading::new(name.entry_hash(), stored)
                });
            }
            KeyType::Ip => return Ok(self.read_span(Span::parse(text)?)),
            KeyType::Int => return Ok(Reading::new(self.hash_int(text::parse_int(text)?), stored)),
            KeyType::Hex => return text::with_hex_decoded(text, |bytes| self.read_hex(bytes)),
            KeyType::Decimal => return Ok(Reading::new(self.hash_decimal(text)?, stored)),
            KeyType::Uuid => KeyRef::Uuid(text::parse_uuid(text)?),
            KeyType::Int128 => text::parse_wide_int(text)?,
            KeyType::Date => time::parse_date(text)?,
            KeyType::Timestamp | KeyType::TimestampTz => time::parse_timestamp(text)?,
            KeyType::Hash | KeyType::Hashed => return Err(self.refusal_of("a string")),
            KeyType::Tuple => {
                let parts = text.split(|&byte| byte == b'\t').map(KeyRef::Spelled);
                let count = parts.clone().count();
                if self.check_part_count(count, is_open).is_err() {
                    let types = self.key_types().unwrap_or(stored.into());
                    let expected = format!("a key of {types} with a tab between its parts");
                    return Err(text::malformed(text, &expected));
                }
                return self.read_parts(count, parts, is_open);
            }
        };
        self.read_value(key, is_open)
    }

    /// The addresses that `key` stands for in a filter of them. Bytes are a text.
    #[inline]
    pub(super) fn span_of(&self, key: KeyRef<'_>) -> Result<Span> {
        match key.whole() {
            KeyRef::Ip(address) => Ok(Span::of_address(address)),
            KeyRef::IpBlock {
                address,
                prefix_length,
            } => Span::of_block(address, prefix_length),
            other => Span::parse(
                other
                    .as_bytes()
                    .ok_or_else(|| self.refusal_of(other.described()))?,
            ),
        }
    }

    #[inline]
    fn read_span(&self, span: Span) -> Reading {
        Reading {
            is_block: !span.is_address(),
            ..Reading::new(self.hash_span(span), KeyType::Ip)
        }
    }

    #[inline]
    fn read_hex(&self, bytes: &[u8]) -> Reading {
        Reading {
            hex_bytes: Some(bytes.len()),
            ..Reading::new(self.hash_bytes(bytes), KeyType::Hex)
        }
    }

    fn read_parts<'a>(
        &self,
        count: usize,
        parts: impl Iterator<Item = KeyRef<'a>>,
        is_open: bool,
    ) -> Result<Reading> {
        self.check_part_count(count, is_open)?;
        let mut so_far = None::<Reading>;
        for (index, part) in parts.enumerate() {
            let next = match part {
                KeyRef::Parts(_) => Err(error!(KeyMismatch, "a part of a key cannot have parts")),
                KeyRef::Hash(_) => Err(error!(KeyMismatch, "a hash cannot be a part of a key")),
                _ if count == 1 => self.part(index).read(part, is_open),
                _ => self
                    .part(index)
                    .read(part, is_open)
                    .and_then(Reading::alone),
            };
            let next =
                next.map_err(|error| error.while_doing(format_args!("part {}", index + 1)))?;
            so_far = Some(so_far.map_or(next, |earlier| Reading {
                key_types: earlier.key_types.with(index, next.key_types.whole()),
                ..Reading::new(Self::join(earlier.hash, next.hash), KeyType::Tuple)
            }));
        }
        Ok(so_far.expect("a key of no parts has been refused"))
    }

    pub(super) fn check_part_count(&self, count: usize, is_open: bool) -> Result<()> {
        let is_right = match (self.key_type(), self.part_types()) {
            (_, Some(types)) => types.part_count() == count,
            (Some(_), None) => is_open && count > 1,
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
    fn refusal_of(&self, given: &str) -> Error {
        let stored = self.key_types().unwrap_or(KeyType::Text.into());
        let taken = match stored.whole() {
            KeyType::Int | KeyType::Int128 => "integers",
            KeyType::Text | KeyType::Domain => "strings or bytes",
            KeyType::Hex => "strings of hexadecimal digits, or the bytes that they spell",
            KeyType::Uuid => "UUIDs, their text or their 16 bytes",
            KeyType::Decimal => "decimals, their text or integers",
            KeyType::Ip => "IP addresses or their text",
            KeyType::Date => "dates or their text",
            KeyType::Timestamp => "timestamps without a zone",
            KeyType::TimestampTz => "timestamps with a zone",
            KeyType::Hashed => "values in `Hashed`",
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

/// The integer that became `value`, a float of `mantissa_digits` binary digits.
fn whole(value: f64, mantissa_digits: u32) -> Result<i64> {
    let int = value as i64;
    // 2^digits itself is out: the next integer rounds to it.
    if int.unsigned_abs() >> mantissa_digits.min(f64::MANTISSA_DIGITS) != 0 {
        return Err(error!(
            MalformedKey,
            "the float {:?} is not below 2^{mantissa_digits} in size, so it may be a rounded key",
            shown(value)
        ));
    }
    if int as f64 != value {
        return Err(error!(
            MalformedKey,
            "a float is a key only if it is a whole number, and {:?} is not",
            shown(value)
        ));
    }
    Ok(int)
}

#[cold]
fn covers_others() -> Error {
    error!(
        MalformedKey,
        "a block of addresses, or a name with those beneath it, cannot be one part of a key, nor be handed on as a hash, as on a cluster"
    )
}

#[cold]
fn too_wide() -> Error {
    error!(
        MalformedKey,
        "an int key is from -2**63 to 2**64 - 1; wider ones need a filter of int128 keys"
    )
}
