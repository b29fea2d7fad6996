//! A Parquet column, as rows that spell its values.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tamis::KeyType;
use tamis_parquet::{KeyReader, Keys, ParquetFile};

use crate::console;
use crate::text::{Batch, Rows};

pub struct ColumnReader {
    path: PathBuf,
    reader: KeyReader,
    text: Vec<u8>,
    rows: Rows,
    value_count: u64,
}

impl ColumnReader {
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        let reader = ParquetFile::open(path)?.into_keys(name)?;
        Ok(Self {
            path: path.into(),
            reader,
            text: Vec::new(),
            rows: Rows::default(),
            value_count: 0,
        })
    }

    /// The type of a filter built from this column.
    pub fn key_type(&self) -> KeyType {
        if self.reader.is_integer() {
            KeyType::Int
        } else if self.reader.is_binary() {
            KeyType::Hex
        } else {
            KeyType::Text
        }
    }

    /// The next values, spelled for a filter of `wanted` keys, so that the library's key rules
    /// apply to them as they do to lines.
    pub fn next_batch(&mut self, wanted: Option<KeyType>) -> Result<Option<Batch<'_>>> {
        let (stored, wanted) = (self.key_type(), wanted.unwrap_or(KeyType::Text));
        ensure!(
            stored != KeyType::Int || wanted == KeyType::Int,
            "the column holds integers and the filter {wanted} keys; build it with --keys int"
        );
        self.text.clear();
        self.rows.clear();
        let is_first_batch = self.value_count == 0;
        let mut push = |value: &[u8]| {
            let start = self.text.len();
            self.text.extend_from_slice(value);
            self.text.push(b'\n');
            self.value_count += 1;
            self.rows.push(
                start..self.text.len(),
                start..self.text.len() - 1,
                self.value_count,
            );
        };
        let mut digits = itoa::Buffer::new();
        match self.reader.next_batch()? {
            None => return Ok(None),
            Some(Keys::Signed(values)) => values
                .into_iter()
                .for_each(|value| push(digits.format(value).as_bytes())),
            Some(Keys::Unsigned(values)) => values
                .into_iter()
                .for_each(|value| push(digits.format(value).as_bytes())),
            Some(Keys::Bytes(values)) if stored == KeyType::Hex && wanted == KeyType::Hex => {
                if is_first_batch && is_text(&values) {
                    console::warn(format_args!(
                        "{}: the column is binary, so its keys are hexadecimal, but it seems to hold text; \
                         for text keys, build with --keys text",
                        self.path.display()
                    ));
                }
                for value in values {
                    match value {
                        [] => push(b"0x"),
                        _ => push(const_hex::encode(value).as_bytes()),
                    }
                }
            }
            Some(Keys::Bytes(values)) => values.into_iter().for_each(push),
            Some(_) => bail!("the column's keys are of an unknown type"),
        }
        let batch = self.rows.with_keys_in(&self.text);
        Ok(Some(match wanted {
            KeyType::Text => batch.with_blanks_as_keys(),
            _ => batch,
        }))
    }
}

/// Hive and Impala have stored strings as plain binary.
fn is_text(values: &[&[u8]]) -> bool {
    let is_printable = |text: &str| !text.contains(char::is_control);
    values.iter().any(|value| !value.is_empty())
        && values
            .iter()
            .all(|value| str::from_utf8(value).is_ok_and(is_printable))
}
