//! A column as a stream of keys.

use std::fmt;

use parquet::data_type::ByteArray;

use crate::chunk::{ChunkDecoder, Stored};
use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, Result};
use crate::file::ParquetFile;

/// A batch of strings ends with the one that brings it to this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// Streams the keys of one column in row order, holding a few pages at a time.
///
/// Nulls are skipped, and each element of a list is a key.
///
/// ```
/// use tamis_parquet::{Keys, ParquetFile};
///
/// let mut reader = ParquetFile::open("tests/data/orders.parquet")?.into_keys("id")?;
/// let mut ids = Vec::new();
/// while let Some(Keys::Signed(batch)) = reader.next_batch()? {
///     ids.extend(batch);
/// }
/// assert_eq!(ids, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
pub struct KeyReader {
    file: ParquetFile,
    column: Column,
    next_row_group: usize,
    decoder: Option<ChunkDecoder>,
    /// Owns the bytes that batches lend out.
    decoded: Vec<ByteArray>,
    lent_count: usize,
}

/// A batch of keys, never empty. All batches of a column are of one variant.
///
/// ```
/// use tamis_parquet::{Keys, ParquetFile};
///
/// let mut reader = ParquetFile::open("tests/data/orders.parquet")?.into_keys("city")?;
/// assert_eq!(reader.next_batch()?, Some(Keys::Bytes(vec![b"Lyon", b"Oslo"])));
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keys<'a> {
    /// Signed integers of any width.
    Signed(Vec<i64>),
    /// Unsigned integers of any width.
    Unsigned(Vec<u64>),
    /// Strings as UTF-8, or binary values.
    Bytes(Vec<&'a [u8]>),
}

impl ParquetFile {
    /// Streams a string, binary or integer column.
    ///
    /// `column` may differ from the stored name in letter case. A field of a struct is written
    /// `address.city`.
    ///
    /// # Errors
    /// If there is no such column, or it has another type.
    pub fn into_keys(self, column: &str) -> Result<KeyReader> {
        let column = self.column(column)?;
        match column.column_type {
            ColumnType::Integer { .. } | ColumnType::String | ColumnType::Binary { .. } => {
                Ok(KeyReader {
                    file: self,
                    column,
                    next_row_group: 0,
                    decoder: None,
                    decoded: Vec::new(),
                    lent_count: 0,
                })
            }
            other => Err(Error::unsupported(format!(
                "column {:?} is of type {other}; keys come from string, binary and integer columns",
                column.name
            ))),
        }
    }
}

impl KeyReader {
    /// Whether the keys are integers, as opposed to bytes.
    pub fn is_integer(&self) -> bool {
        matches!(self.column.column_type, ColumnType::Integer { .. })
    }

    /// Whether the keys are bytes that the file does not declare to be strings.
    pub fn is_binary(&self) -> bool {
        matches!(self.column.column_type, ColumnType::Binary { .. })
    }

    /// The keys of the next few thousand rows, fewer if they are long, or `None` after the last.
    ///
    /// # Errors
    /// If a page cannot be read, is damaged, or is compressed with LZO.
    pub fn next_batch(&mut self) -> Result<Option<Keys<'_>>> {
        while self.lent_count == self.decoded.len() {
            let Some(stored) = self.next_stored()? else {
                return Ok(None);
            };
            let keys = match (stored, self.column.column_type) {
                (Stored::Int32(values), ColumnType::Integer { bits, signed }) => {
                    widen(values, bits, signed)
                }
                (Stored::Int64(values), ColumnType::Integer { bits, signed }) => {
                    widen(values, bits, signed)
                }
                (Stored::Bytes(values), _) => {
                    (self.decoded, self.lent_count) = (values, 0);
                    None
                }
                _ => {
                    return Err(Error::corrupt(
                        "the column's type does not match its values",
                    ));
                }
            };
            if keys.is_some() {
                return Ok(keys);
            }
        }
        let mut bytes = 0;
        let keys: Vec<_> = (self.decoded[self.lent_count..].iter())
            .map(ByteArray::data)
            .take_while(|key| {
                let has_room = bytes < BATCH_BYTES;
                bytes += key.len() + 1;
                has_room
            })
            .collect();
        self.lent_count += keys.len();
        Ok(Some(Keys::Bytes(keys)))
    }

    fn next_stored(&mut self) -> Result<Option<Stored>> {
        loop {
            if let Some(decoder) = &mut self.decoder
                && let Some(stored) = decoder.next_batch()?
            {
                return Ok(Some(stored));
            }
            if self.next_row_group == self.file.row_group_count() {
                return Ok(None);
            }
            self.decoder = Some(ChunkDecoder::new(
                &self.file,
                self.next_row_group,
                &self.column,
            )?);
            self.next_row_group += 1;
        }
    }
}

/// Parquet stores every integer as a signed one, so only the low `bits` bits carry the value.
fn widen<T: Into<i64>>(values: Vec<T>, bits: u32, signed: bool) -> Option<Keys<'static>> {
    if values.is_empty() {
        return None;
    }
    let spare = 64 - bits;
    let raised = values.into_iter().map(|value| value.into() << spare);
    Some(if signed {
        Keys::Signed(raised.map(|value| value >> spare).collect())
    } else {
        Keys::Unsigned(raised.map(|value| value as u64 >> spare).collect())
    })
}

impl fmt::Debug for KeyReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyReader")
            .field("column", &self.column.name)
            .finish_non_exhaustive()
    }
}
