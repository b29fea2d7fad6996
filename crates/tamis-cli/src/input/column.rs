//! A Parquet column, as batches of keys.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use tamis::KeyType;
use tamis_parquet::{KeyReader, Keys, ParquetFile};

use super::batch::Batch;
use super::feed::BatchReader;

/// One column of a file, not yet read.
pub struct Column(KeyReader);

impl Column {
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        Ok(Self(ParquetFile::open(path)?.into_keys(name)?))
    }

    /// The type of a filter built from this column.
    pub fn key_type(&self) -> KeyType {
        if self.0.is_integer() {
            KeyType::Int
        } else if self.0.is_binary() {
            KeyType::Hex
        } else {
            KeyType::Text
        }
    }

    /// Starts to read the values for a filter of `wanted` keys.
    pub fn read_as(self, wanted: KeyType, progress: ProgressBar) -> Result<ColumnReader> {
        let stored = self.key_type();
        ensure!(
            stored != KeyType::Int || wanted == KeyType::Int,
            "the column holds integers and the filter {wanted} keys; build it with --keys int"
        );
        Ok(ColumnReader {
            keys: self.0,
            is_binary: stored == KeyType::Hex && wanted == KeyType::Hex,
            keeps_blanks: wanted == KeyType::Text,
            next_number: 1,
            progress,
        })
    }
}

pub struct ColumnReader {
    keys: KeyReader,
    /// Whether bytes are keys as they stand. Otherwise they are read as lines would be.
    is_binary: bool,
    keeps_blanks: bool,
    next_number: u64,
    progress: ProgressBar,
}

impl BatchReader for ColumnReader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        *batch = match self.keys.next_batch()? {
            None => return Ok(false),
            Some(Keys::Signed(values)) => Batch::Signed(values),
            Some(Keys::Unsigned(values)) => Batch::Unsigned(values),
            Some(Keys::Bytes(values)) => {
                let mut block = batch.take_block();
                block.load_values(
                    &values,
                    self.next_number,
                    self.is_binary || self.keeps_blanks,
                );
                self.next_number += values.len() as u64;
                match self.is_binary {
                    true => Batch::Binary(block),
                    false => Batch::Spelled(block),
                }
            }
            Some(_) => bail!("the column's keys are of an unknown type"),
        };
        self.progress.inc(batch.size_in_bytes() as u64);
        Ok(true)
    }
}
