//! Rows of one or more columns as typed values, which no physical type would compare truly.

use std::collections::VecDeque;

use num_bigint::BigInt;
use parquet::data_type::ByteArray;
use tamis::KeyRef;

use crate::calendar::{self, SHIFTED};
use crate::chunk::{ChunkDecoder, Stored};
use crate::column::Column;
use crate::column_type::{ColumnType, JULIAN_DAY_OF_1970, NANOS_PER_DAY};
use crate::error::{Error, Result};
use crate::file::ParquetFile;

enum Cell {
    Value(KeyRef<'static>),
    Bytes(ByteArray),
    /// A float, or a decimal of more than 128 bits.
    Digits(String),
}

impl Cell {
    fn as_key(&self) -> KeyRef<'_> {
        match self {
            Self::Value(key) => *key,
            Self::Bytes(bytes) => KeyRef::Bytes(bytes.data()),
            Self::Digits(digits) => KeyRef::Str(digits),
        }
    }

    fn size_in_bytes(&self) -> usize {
        match self {
            Self::Value(_) => size_of::<Self>(),
            Self::Bytes(bytes) => size_of::<Self>() + bytes.len(),
            Self::Digits(digits) => size_of::<Self>() + digits.len(),
        }
    }
}

/// One column of a row group, with the entries that are decoded and not yet in a row.
struct Cursor {
    decoder: ChunkDecoder,
    column: Column,
    entries: VecDeque<Option<Cell>>,
}

impl Cursor {
    /// Whether there is another entry.
    fn fill(&mut self) -> Result<bool> {
        while self.entries.is_empty() {
            let Some(stored) = self.decoder.next_batch()? else {
                return Ok(false);
            };
            let cells = cells_of(stored, self.column.column_type)?;
            if self.column.has_old_calendar
                && cells.iter().any(|it| calendar::is_shifted(it.as_key()))
            {
                return Err(Error::unsupported(format!(
                    "column {:?}: {SHIFTED}; have Spark write the file in its CORRECTED rebase mode",
                    self.column.name
                )));
            }
            let mut cells = cells.into_iter();
            let presence = self.decoder.presence();
            self.entries
                .extend(presence.map(|is_value| is_value.then(|| cells.next())?));
        }
        Ok(true)
    }
}

/// Reads columns side by side. Their pages end at different rows, so each has its own cursor.
#[derive(Default)]
pub(crate) struct Rows {
    next_row_group: usize,
    cursors: Vec<Cursor>,
    /// Owns the bytes that a batch lends out.
    lent: Vec<Cell>,
    /// Whether the last column holds values, where a null must not hide the row's key.
    ends_in_values: bool,
}

impl Rows {
    pub fn ending_in_values() -> Self {
        Self {
            ends_in_values: true,
            ..Self::default()
        }
    }

    /// The cells of the next rows that have no null, up to about `most_bytes`. None are left if it is empty.
    pub fn next_batch(
        &mut self,
        file: &ParquetFile,
        columns: &[Column],
        most_bytes: usize,
    ) -> Result<Vec<KeyRef<'_>>> {
        self.lent.clear();
        let mut bytes = 0;
        // A batch ends where a column needs its next page, so that it holds on to no old ones.
        while self.lent.is_empty() && self.fill(file, columns)? {
            let row_count = self.cursors.iter().map(|it| it.entries.len()).min();
            for _ in 0..row_count.unwrap_or(0) {
                let start = self.lent.len();
                if self.ends_in_values
                    && let Some(values) = self.cursors.last_mut()
                {
                    values.entries[0].get_or_insert(Cell::Value(KeyRef::Str("")));
                }
                let cursors = self.cursors.iter_mut();
                self.lent
                    .extend(cursors.filter_map(|it| it.entries.pop_front()?));
                if self.lent.len() - start < columns.len() {
                    self.lent.truncate(start);
                }
                bytes += self.lent[start..]
                    .iter()
                    .map(Cell::size_in_bytes)
                    .sum::<usize>();
                if bytes >= most_bytes {
                    break;
                }
            }
        }
        Ok(self.lent.iter().map(Cell::as_key).collect())
    }

    /// Gives every cursor an entry, and tells whether there was another row.
    fn fill(&mut self, file: &ParquetFile, columns: &[Column]) -> Result<bool> {
        loop {
            let mut filled_count = 0;
            for cursor in &mut self.cursors {
                filled_count += usize::from(cursor.fill()?);
            }
            if filled_count == columns.len() {
                return Ok(true);
            }
            if filled_count > 0 {
                return Err(Error::corrupt(
                    "the columns of a row group differ in length",
                ));
            }
            if self.next_row_group == file.row_group_count() {
                return Ok(false);
            }
            let open = |column: &Column| {
                Ok(Cursor {
                    decoder: ChunkDecoder::new(file, self.next_row_group, column)?,
                    column: column.clone(),
                    entries: VecDeque::new(),
                })
            };
            self.cursors = columns.iter().map(open).collect::<Result<_>>()?;
            self.next_row_group += 1;
        }
    }
}

fn cells_of(stored: Stored, column_type: ColumnType) -> Result<Vec<Cell>> {
    let of_int = |int| of_integer(int, column_type).map(Cell::Value);
    let cells: Option<_> = match stored {
        Stored::Int32(values) => values.into_iter().map(i64::from).map(of_int).collect(),
        Stored::Int64(values) => values.into_iter().map(of_int).collect(),
        Stored::Int96(values) => (values.iter().map(|value| of_int96(value.data()))).collect(),
        Stored::Bytes(values) => (values.into_iter().map(|it| of_bytes(it, column_type))).collect(),
        Stored::Float(values) => Some(values.into_iter().map(of_float).collect()),
        Stored::Double(values) => Some(values.into_iter().map(of_float).collect()),
    };
    cells.ok_or_else(|| Error::corrupt("the column's type does not match its values"))
}

fn of_float(float: impl Into<f64> + ToString + Copy) -> Cell {
    Cell::Digits(match float.into().is_nan() {
        true => String::new(),
        false => float.to_string(),
    })
}

fn of_integer(int: i64, column_type: ColumnType) -> Option<KeyRef<'static>> {
    Some(match column_type {
        // Parquet stores every integer as a signed one, so only the low bits carry the value.
        ColumnType::Integer { bits, signed } => {
            let (raised, spare) = (int << (64 - bits), 64 - bits);
            KeyRef::Int128(match signed {
                true => (raised >> spare).into(),
                false => (raised.cast_unsigned() >> spare).into(),
            })
        }
        ColumnType::Decimal { scale, .. } => KeyRef::Decimal {
            unscaled: int.into(),
            scale,
        },
        ColumnType::Date => KeyRef::Date { days: int },
        ColumnType::Timestamp { unit, utc } => {
            let nanos = i128::from(int) * unit.nanos();
            match utc {
                true => KeyRef::TimestampTz { nanos },
                false => KeyRef::Timestamp { nanos },
            }
        }
        _ => return None,
    })
}

/// INT96 states no zone. Spark, which still writes it by default, stores instants in it.
fn of_int96(words: &[u32]) -> Option<Cell> {
    let &[low, high, julian_day] = words else {
        return None;
    };
    let time = (u64::from(high) << 32 | u64::from(low)).cast_signed();
    let days = i128::from(julian_day.cast_signed()) - JULIAN_DAY_OF_1970;
    let nanos = days * NANOS_PER_DAY + i128::from(time);
    Some(Cell::Value(KeyRef::TimestampTz { nanos }))
}

fn of_bytes(bytes: ByteArray, column_type: ColumnType) -> Option<Cell> {
    match column_type {
        ColumnType::String | ColumnType::Binary { .. } => Some(Cell::Bytes(bytes)),
        ColumnType::Uuid => Some(Cell::Value(KeyRef::Uuid(bytes.data().try_into().ok()?))),
        ColumnType::Decimal { scale, .. } => of_decimal(bytes.data(), scale),
        _ => None,
    }
}

/// `bytes` are in two's complement, the highest first.
fn of_decimal(bytes: &[u8], scale: i32) -> Option<Cell> {
    /// Above what any declared precision needs. Turning bytes into digits is not linear.
    const MOST_BYTES: usize = 1000;
    match bytes.len() {
        1..=16 => {
            let sign = i128::from(bytes[0].cast_signed() >> 7);
            let unscaled = bytes
                .iter()
                .fold(sign, |sum, &byte| sum << 8 | i128::from(byte));
            Some(Cell::Value(KeyRef::Decimal { unscaled, scale }))
        }
        17..=MOST_BYTES => {
            let unscaled = BigInt::from_signed_bytes_be(bytes);
            Some(match i128::try_from(&unscaled) {
                Ok(unscaled) => Cell::Value(KeyRef::Decimal { unscaled, scale }),
                Err(_) => Cell::Digits(format!("{unscaled}e{}", -i64::from(scale))),
            })
        }
        _ => None,
    }
}
