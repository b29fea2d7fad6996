//! Decoding one column chunk, a batch at a time.

use std::ops::Range;
use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use crate::column::Column;
use crate::decoding::decoding;
use crate::error::{Error, Result};
use crate::file::ParquetFile;
use crate::filter::hash;

const BATCH_ROWS: usize = 4096;

/// The values of some rows as they are stored: no nulls, and lists flattened.
pub(crate) enum Stored {
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
}

impl Stored {
    /// Appends the hash that a Parquet filter takes of each value.
    pub fn hash_into(&self, hashes: &mut Vec<u64>) {
        match self {
            Self::Int32(values) => hashes.extend(values.iter().map(|v| hash(&v.to_le_bytes()))),
            Self::Int64(values) => hashes.extend(values.iter().map(|v| hash(&v.to_le_bytes()))),
            Self::Float(values) => hashes.extend(values.iter().map(|v| hash(&v.to_le_bytes()))),
            Self::Double(values) => hashes.extend(values.iter().map(|v| hash(&v.to_le_bytes()))),
            Self::Bytes(values) => hashes.extend(values.iter().map(|v| hash(v.data()))),
            Self::Int96(values) => hashes.extend(
                values
                    .iter()
                    .map(|v| hash([0, 1, 2].map(|i| v.data()[i].to_le_bytes()).as_flattened())),
            ),
        }
    }
}

pub(crate) struct ChunkDecoder {
    /// `None` for a chunk without rows, whose offsets some writers leave at zero.
    reader: Option<ColumnReader>,
    /// Values and nulls that the footer promises and the pages have yet to deliver.
    entries_left: i64,
    place: String,
}

impl ChunkDecoder {
    pub fn new(file: &ParquetFile, row_group: usize, column: &Column) -> Result<Self> {
        let place = column.place(row_group);
        let group = file.metadata.row_group(row_group);
        let chunk = group.column(column.index);
        let reader = (group.num_rows() != 0 || chunk.num_values() != 0)
            .then(|| open_reader(file, chunk, group.num_rows()))
            .transpose()
            .map_err(|e| e.within(&place))?;
        Ok(Self {
            reader,
            entries_left: chunk.num_values(),
            place,
        })
    }

    /// The next batch, which is empty if its rows are all null.
    pub fn next_batch(&mut self) -> Result<Option<Stored>> {
        self.decode().map_err(|e| e.within(&self.place))
    }

    fn decode(&mut self) -> Result<Option<Stored>> {
        let Some(reader) = &mut self.reader else {
            return Ok(None);
        };
        let (entry_count, values) = match reader {
            ColumnReader::Int32ColumnReader(reader) => read(reader, Stored::Int32),
            ColumnReader::Int64ColumnReader(reader) => read(reader, Stored::Int64),
            ColumnReader::Int96ColumnReader(reader) => read(reader, Stored::Int96),
            ColumnReader::FloatColumnReader(reader) => read(reader, Stored::Float),
            ColumnReader::DoubleColumnReader(reader) => read(reader, Stored::Double),
            ColumnReader::ByteArrayColumnReader(reader) => read(reader, Stored::Bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => read(reader, |values| {
                Stored::Bytes(values.into_iter().map(ByteArray::from).collect())
            }),
            ColumnReader::BoolColumnReader(_) => Err(Error::unsupported("booleans are not read")),
        }?;
        self.entries_left = self.entries_left.saturating_sub(entry_count as i64);
        // A chunk that ended early would otherwise become a filter with false negatives.
        if self.entries_left < 0 || (entry_count == 0 && self.entries_left > 0) {
            return Err(Error::corrupt(
                "the pages and the footer disagree on the number of values",
            ));
        }
        Ok((entry_count > 0).then_some(values))
    }
}

/// Where a chunk's pages are, unless the footer's numbers are negative.
pub(crate) fn page_range(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = dictionary_offset(chunk).unwrap_or(chunk.data_page_offset());
    let start = u64::try_from(start).ok()?;
    Some(start..start + u64::try_from(chunk.compressed_size()).ok()?)
}

/// Some writers say "no dictionary" with an offset of zero.
fn dictionary_offset(chunk: &ColumnChunkMetaData) -> Option<i64> {
    chunk.dictionary_page_offset().filter(|&offset| offset != 0)
}

fn open_reader(file: &ParquetFile, chunk: &ColumnChunkMetaData, rows: i64) -> Result<ColumnReader> {
    if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
        return Err(Error::unsupported(format!(
            "the data is in another file, {path:?}"
        )));
    }
    if page_range(chunk).is_none_or(|pages| pages.end > file.footer_offset) {
        return Err(Error::corrupt("the pages lie outside the file"));
    }
    decoding(|| {
        let chunk = (chunk.clone().into_builder())
            .set_dictionary_page_offset(dictionary_offset(chunk))
            .build()?;
        let pages =
            SerializedPageReader::new(Arc::clone(&file.file), &chunk, rows.try_into()?, None)?;
        Ok(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)))
    })
}

/// Returns the number of values and nulls read, and the values.
fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    wrap: impl FnOnce(Vec<T::T>) -> Stored,
) -> Result<(usize, Stored)> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, entry_count) = decoding(|| {
        reader.read_records(
            BATCH_ROWS,
            Some(&mut definitions),
            Some(&mut repetitions),
            &mut values,
        )
    })?;
    Ok((entry_count, wrap(values)))
}
