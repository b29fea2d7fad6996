//! Columns as a stream of keys.

use std::fmt;

use parquet::data_type::ByteArray;
use tamis::{KeyRef, KeyType, KeyTypes};

use crate::chunk::{ChunkDecoder, Stored};
use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, Result};
use crate::file::ParquetFile;
use crate::rows::Rows;

/// A batch of strings ends with the one that brings it to this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// Streams the keys of one or more columns in row order, holding a few pages at a time.
///
/// A row with a null in it is skipped, and each element of a list is a key.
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
    /// One for each part of a key, and then any of values.
    columns: Vec<Column>,
    key_types: KeyTypes,
    /// For all but a single column of integers or bytes, which needs no value made of each entry.
    rows: Option<Rows>,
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
    /// UUIDs, decimals, dates or timestamps, or the values of several columns, row after row.
    ///
    /// They are keys for a filter of the reader's [types](KeyReader::key_types). An integer is a
    /// [`KeyRef::Int128`], which keeps its sign. A decimal of more than 128 bits is a string.
    Values(Vec<KeyRef<'a>>),
}

impl ParquetFile {
    /// [`into_keys_of`](Self::into_keys_of) one column.
    ///
    /// # Errors
    /// As `into_keys_of`.
    pub fn into_keys(self, column: &str) -> Result<KeyReader> {
        self.into_keys_of(&[column])
    }

    /// Streams keys that have a part from each of `columns`, which may be just one.
    ///
    /// A column may hold strings, bytes, integers, UUIDs, decimals, dates or timestamps. All but one
    /// column of the first three gives [`Keys::Values`]. A name may differ from the stored one in
    /// letter case, and a field of a struct is written `address.city`.
    ///
    /// ```
    /// use tamis::{Builder, Filter, KeyRef};
    /// use tamis_parquet::{Keys, ParquetFile};
    ///
    /// let file = ParquetFile::open("tests/data/orders.parquet")?;
    /// let mut reader = file.into_keys_of(&["id", "city"])?;
    /// let mut stream = Builder::new().key_types(reader.key_types()).stream()?;
    /// while let Some(Keys::Values(parts)) = reader.next_batch()? {
    ///     let rows = parts.chunks(2).map(|row| KeyRef::Parts(row.into()));
    ///     stream.insert_many(&Vec::from_iter(rows))?;
    /// }
    /// assert!(stream.finish()?.contains(&(1, "Lyon")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a column is unknown or has another type; if there are none or more than 16; or if one of
    /// several is a list.
    pub fn into_keys_of(self, columns: &[impl AsRef<str>]) -> Result<KeyReader> {
        let columns = self.columns_named(columns)?;
        if let Some(list) = columns
            .iter()
            .find(|it| it.is_repeated && columns.len() > 1)
        {
            return Err(Error::unsupported(format!(
                "column {:?} has several values in a row, so it cannot be a part of a key",
                list.name
            )));
        }
        let parts = columns
            .iter()
            .map(key_type_of)
            .collect::<Result<Vec<_>>>()?;
        let is_plain = matches!(parts[..], [KeyType::Int | KeyType::Text | KeyType::Hex]);
        Ok(KeyReader {
            file: self,
            columns,
            key_types: KeyTypes::new(&parts).map_err(|error| Error::invalid(error.to_string()))?,
            rows: (!is_plain).then(Rows::default),
            next_row_group: 0,
            decoder: None,
            decoded: Vec::new(),
            lent_count: 0,
        })
    }
}

fn key_type_of(column: &Column) -> Result<KeyType> {
    Ok(match column.column_type {
        ColumnType::Integer { .. } => KeyType::Int,
        ColumnType::String => KeyType::Text,
        ColumnType::Binary { .. } => KeyType::Hex,
        ColumnType::Uuid => KeyType::Uuid,
        ColumnType::Decimal { .. } => KeyType::Decimal,
        ColumnType::Date => KeyType::Date,
        ColumnType::Timestamp { utc: false, .. } => KeyType::Timestamp,
        ColumnType::Timestamp { utc: true, .. } | ColumnType::Int96 => KeyType::TimestampTz,
        other => {
            return Err(Error::unsupported(format!(
                "column {:?} is of type {other}; keys come from string, binary, integer, UUID, \
                 decimal, date and timestamp columns",
                column.name
            )));
        }
    })
}

impl KeyReader {
    /// Starts again, and gives [`Keys::Values`] in which each key is followed by its row's `column`.
    ///
    /// That may also hold floats, which become their digits. A null or a NaN in it is an empty string.
    ///
    /// # Errors
    /// If the column is unknown or has another type, or if any column is a list.
    pub fn with_values(mut self, column: &str) -> Result<Self> {
        let value = self.file.columns_named(&[column])?.remove(0);
        if !matches!(value.column_type, ColumnType::Float { bits: 32 | 64 })
            && key_type_of(&value).is_err()
        {
            return Err(Error::unsupported(format!(
                "column {:?} is of type {}; values come from numbers, strings and dates",
                value.name, value.column_type
            )));
        }
        self.columns.push(value);
        if let Some(list) = self.columns.iter().find(|it| it.is_repeated) {
            return Err(Error::unsupported(format!(
                "column {:?} has several entries in a row, so keys and values do not pair up",
                list.name
            )));
        }
        self.rows = Some(Rows::ending_in_values());
        Ok(self)
    }

    /// The types of a filter of these keys. That of a binary column is [`KeyType::Hex`].
    pub fn key_types(&self) -> KeyTypes {
        self.key_types
    }

    /// Whether the keys are integers.
    pub fn is_integer(&self) -> bool {
        self.key_types == KeyType::Int.into()
    }

    /// Whether the keys are bytes that the file does not declare to be strings.
    pub fn is_binary(&self) -> bool {
        self.key_types == KeyType::Hex.into()
    }

    /// The keys of the next few thousand rows, fewer if they are long, or `None` after the last.
    ///
    /// # Errors
    /// If a page cannot be read, is damaged, or is compressed with LZO.
    pub fn next_batch(&mut self) -> Result<Option<Keys<'_>>> {
        let Some(ref mut rows) = self.rows else {
            return self.next_plain_batch();
        };
        let values = rows.next_batch(&self.file, &self.columns, BATCH_BYTES)?;
        Ok((!values.is_empty()).then_some(Keys::Values(values)))
    }

    fn next_plain_batch(&mut self) -> Result<Option<Keys<'_>>> {
        while self.lent_count == self.decoded.len() {
            let Some(stored) = self.next_stored()? else {
                return Ok(None);
            };
            let keys = match (stored, self.columns[0].column_type) {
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
                &self.columns[0],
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
        let names = Vec::from_iter(self.columns.iter().map(|column| &column.name));
        f.debug_struct("KeyReader")
            .field("columns", &names)
            .finish_non_exhaustive()
    }
}
