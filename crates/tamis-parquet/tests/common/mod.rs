//! Writes small Parquet files with the `parquet` crate, whose filters serve as an oracle.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::sync::Arc;

use parquet::data_type::{ByteArray, DataType};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tamis_parquet::{Error, ParquetFile};
use tempfile::NamedTempFile;

pub fn plain() -> WriterPropertiesBuilder {
    WriterProperties::builder()
}

pub fn with_filters() -> WriterPropertiesBuilder {
    plain()
        .set_bloom_filter_enabled(true)
        .set_bloom_filter_fpp(1e-6)
}

/// A file whose leaves are all of type `T` and hold the same values: a row group for each slice,
/// and one value or null a row.
pub fn write<T: DataType>(
    fields: &str,
    row_groups: &[&[Option<T::T>]],
    properties: WriterPropertiesBuilder,
) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let properties = Arc::new(properties.build());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    for rows in row_groups {
        let values: Vec<_> = rows.iter().flatten().cloned().collect();
        let mut group = writer.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            let typed = column.typed::<T>();
            let present = typed.get_descriptor().max_def_level();
            let levels: Vec<_> = rows
                .iter()
                .map(|row| present * i16::from(row.is_some()))
                .collect();
            typed
                .write_batch(&values, Some(&levels), Some(&vec![0; rows.len()]))
                .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

pub fn text(value: &str) -> Option<ByteArray> {
    Some(value.into())
}

pub fn saved(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

pub fn open(bytes: &[u8]) -> Result<ParquetFile, Error> {
    ParquetFile::from_file(saved(bytes).into_file())
}

pub fn footer_offset(file: &[u8]) -> usize {
    let (rest, tail) = file.split_at(file.len() - 8);
    rest.len() - u32::from_le_bytes(*tail.first_chunk().unwrap()) as usize
}

pub fn metadata(file: &[u8]) -> ParquetMetaData {
    ParquetMetaDataReader::decode_metadata(&file[footer_offset(file)..file.len() - 8]).unwrap()
}
