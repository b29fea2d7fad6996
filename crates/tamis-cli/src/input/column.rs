//! The key columns of a Parquet file, as batches of keys.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use tamis::{KeyRef, KeyType, KeyTypes};
use tamis_parquet::{KeyReader, Keys, ParquetFile};

use super::batch::Batch;
use super::spelling::{spell, spellable};
use crate::text::{Options, ValueAt};

/// A column for each part of a key, not yet read.
pub struct Column(KeyReader);

impl Column {
    pub fn open(path: &Path, names: &[String], value: Option<&ValueAt>) -> Result<Self> {
        let keys = ParquetFile::open(path)?.into_keys_of(names)?;
        Ok(Self(match value {
            Some(ValueAt::Column(name)) => keys.with_values(name)?,
            _ => keys,
        }))
    }

    /// The types of a filter built from these columns.
    pub fn key_types(&self) -> KeyTypes {
        self.0.key_types()
    }

    /// Starts to read the values for a filter of `wanted` keys.
    pub fn read_as(self, wanted: KeyTypes, options: &Options) -> Result<ColumnReader> {
        let stored = self.key_types();
        let parts = stored.parts().zip(wanted.parts());
        let parts = Vec::from_iter(parts.map(|(stored, wanted)| Part { stored, wanted }));
        let held = match stored.part_count() {
            1 if self.0.is_integer() => "the column holds integers".into(),
            1 => format!("the column holds {stored} values"),
            _ => format!("the columns hold {stored} values"),
        };
        ensure!(
            parts.iter().all(Part::fits),
            "{held} and the filter {wanted} keys; build it with --keys {stored}"
        );
        Ok(ColumnReader {
            keys: self.0,
            parts,
            next_number: 1,
            skips_bad: options.skips_bad,
            has_values: options.value.is_some(),
        })
    }
}

/// The type of a column, and that of the filter's keys.
struct Part {
    stored: KeyType,
    wanted: KeyType,
}

impl Part {
    /// Whether equal values would be one key. Strings and bytes are read as lines would be.
    fn fits(&self) -> bool {
        match (self.stored, self.wanted) {
            (KeyType::Text | KeyType::Hex, _) => true,
            (KeyType::Int, KeyType::Int128 | KeyType::Decimal) => true,
            // An empty filter takes either, and any other refuses the first key.
            (KeyType::TimestampTz, KeyType::Timestamp) => true,
            (stored, wanted) => stored == wanted,
        }
    }

    /// Whether a value of these `bytes` is a key as it stands, and not the text of one.
    fn is_binary(&self, bytes: &[u8]) -> bool {
        self.stored == KeyType::Hex
            && (self.wanted == KeyType::Hex || self.wanted == KeyType::Uuid && bytes.len() == 16)
    }

    /// Appends the text of a value, and says whether it is a key.
    fn spell(&self, value: KeyRef<'_>, text: &mut Vec<u8>) -> Result<bool> {
        match value {
            KeyRef::Bytes(bytes) => Ok(self.spell_bytes(bytes, text)),
            _ => spell(value, text).map(|()| true),
        }
    }

    /// Appends the text of a string or binary value, and says whether it is a key.
    fn spell_bytes(&self, bytes: &[u8], text: &mut Vec<u8>) -> bool {
        match bytes {
            _ if !self.is_binary(bytes) => text.extend(bytes),
            [] => text.extend(b"0x"),
            _ => text.extend(const_hex::encode(bytes).as_bytes()),
        }
        self.wanted == KeyType::Text || self.is_binary(bytes) || !bytes.trim_ascii().is_empty()
    }
}

/// The values of a single column of the filter's own type, which need no text unless they are printed.
///
/// Any others go through their text, which gives each row a number for the messages about it.
fn unspelled(parts: &[Part], values: &[KeyRef<'_>]) -> Option<Vec<KeyRef<'static>>> {
    match parts {
        [part] if part.stored == part.wanted => values.iter().copied().map(spellable).collect(),
        _ => None,
    }
}

pub struct ColumnReader {
    keys: KeyReader,
    parts: Vec<Part>,
    next_number: u64,
    skips_bad: bool,
    has_values: bool,
}

impl ColumnReader {
    /// Fills `batch` with the next rows, and says whether there were any.
    pub fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let (parts, number) = (&self.parts, self.next_number);
        let mut block = batch.take_block();
        *batch = match self.keys.next_batch()? {
            None => return Ok(false),
            Some(Keys::Signed(values)) => Batch::Signed(values),
            Some(Keys::Unsigned(values)) => Batch::Unsigned(values),
            Some(Keys::Bytes(values)) => {
                let is_binary = parts[0].stored == KeyType::Hex && parts[0].wanted == KeyType::Hex;
                block.load_values(&values, (1, false), number, false, |_, &bytes, text| {
                    if is_binary {
                        text.extend(bytes);
                    }
                    anyhow::Ok(is_binary || parts[0].spell_bytes(bytes, text))
                })?;
                self.next_number += values.len() as u64;
                match is_binary {
                    true => Batch::Binary(block),
                    false => Batch::Spelled(block),
                }
            }
            Some(Keys::Values(values)) => {
                self.next_number +=
                    (values.len() / (parts.len() + usize::from(self.has_values))) as u64;
                match (!self.has_values)
                    .then(|| unspelled(parts, &values))
                    .flatten()
                {
                    Some(values) => Batch::Values(values),
                    None => {
                        block.load_values(
                            &values,
                            (parts.len(), self.has_values),
                            number,
                            self.skips_bad,
                            |part, &value, text| match parts.get(part) {
                                Some(part) => part.spell(value, text),
                                None => spell(value, text).map(|()| true),
                            },
                        )?;
                        Batch::Spelled(block)
                    }
                }
            }
            Some(_) => bail!("the column's keys are of an unknown type"),
        };
        Ok(true)
    }
}
