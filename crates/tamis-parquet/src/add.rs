//! Adding filters to a file: its bytes up to the footer, the filters, then the footer patched.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use tamis::OutputFile;

use crate::chunk::{ChunkDecoder, page_range};
use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::file::{MAGIC, ParquetFile};
use crate::fill::{Filled, Filling};
use crate::filter::check_fpr;
use crate::footer::{self, Placements};

/// What [`ParquetFile::add_filters`] wrote.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let output = folder.path().join("indexed.parquet");
/// let mut file = tamis_parquet::ParquetFile::open("tests/data/orders.parquet")?;
/// let added = file.add_filters(&["id", "day"], 0.01, output)?;
/// assert_eq!(added.filter_count(), 6);
/// assert!(added.max_fpr() <= 0.01);
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AddedFilters {
    filter_count: usize,
    size_in_bytes: u64,
    max_fpr: f64,
    notes: Vec<String>,
}

impl AddedFilters {
    /// The number of filters: one for each column in each row group.
    pub fn filter_count(&self) -> usize {
        self.filter_count
    }

    /// The size of all the filters, with their headers.
    pub fn size_in_bytes(&self) -> u64 {
        self.size_in_bytes
    }

    /// The highest expected false-positive rate of any of the filters.
    pub fn max_fpr(&self) -> f64 {
        self.max_fpr
    }

    /// What to tell a user: which of the filters another reader is known to misuse. The wording
    /// may change.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl ParquetFile {
    /// Writes this file to `output` with a Bloom filter on `columns` in every row group, in place
    /// of any they had. Pages, page indexes and all other metadata are copied as they are.
    ///
    /// Each filter is sized by [`ParquetFilter::new`](crate::ParquetFilter::new) for the distinct
    /// values of its chunk. The columns are decoded once, a page at a time. Besides that page and
    /// the dictionary, memory stays near 32 MiB, or 256 MiB for a chunk of millions of values.
    ///
    /// `output` may be this file's own path. It is replaced whole or not at all; a symbolic link
    /// is followed.
    ///
    /// # Errors
    /// If a column is unknown, damaged or of a type without filters (such as boolean); if a chunk
    /// cannot reach `fpr`; or if `output` cannot be written or is no regular file.
    pub fn add_filters(
        &mut self,
        columns: &[impl AsRef<str>],
        fpr: f64,
        output: impl AsRef<Path>,
    ) -> Result<AddedFilters> {
        check_fpr(fpr)?;
        let columns = self.filterable_columns(columns)?;
        let output = OutputFile::new(output).map_err(|error| {
            let kind = error
                .io_error()
                .map_or(io::ErrorKind::Other, io::Error::kind);
            Error::new(
                ErrorKind::Io(kind),
                format!("cannot write the output: {error}"),
            )
        })?;
        output.replace(|output| self.write_with_filters(&columns, fpr, output))
    }

    /// Whether [`add_filters`](Self::add_filters) has nothing left to do: in every row group, each
    /// of `columns` has a usable filter that reaches `fpr`, or the very one that it would get.
    ///
    /// Pages are read only for a filter that passes more than `fpr`, as one of ours may by chance.
    ///
    /// ```
    /// let mut file = tamis_parquet::ParquetFile::open("tests/data/orders.parquet")?;
    /// assert!(file.has_filters(&["city"], 0.01)?);
    /// assert!(!file.has_filters(&["city", "day"], 0.01)?);
    /// # Ok::<(), tamis_parquet::Error>(())
    /// ```
    ///
    /// # Errors
    /// As `add_filters`, save that nothing is written.
    pub fn has_filters(&mut self, columns: &[impl AsRef<str>], fpr: f64) -> Result<bool> {
        check_fpr(fpr)?;
        for column in &self.filterable_columns(columns)? {
            for (row_group, chunk) in self.chunks_with_rows(column) {
                let Ok(found) = self.usable_filter(row_group, column, chunk)? else {
                    return Ok(false);
                };
                if found.measured_fpr() > fpr {
                    let (built, _) = self.build_filter(row_group, column, fpr)?;
                    if built.filter.bitset() != found.bitset() {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    fn write_with_filters(
        &self,
        columns: &[Column],
        fpr: f64,
        output: &mut File,
    ) -> Result<AddedFilters> {
        let kept_bytes = self.end_of_kept_bytes(columns);
        copy_start(&self.file, kept_bytes, output)?;

        let mut placements = Placements::new();
        let (mut offset, mut max_fpr) = (kept_bytes, 0.0f64);
        let mut has_negative_zero = vec![false; columns.len()];
        for row_group in 0..self.row_group_count() {
            for (column, has_negative_zero) in columns.iter().zip(&mut has_negative_zero) {
                let (Filled { filter, fpr }, found) = self.build_filter(row_group, column, fpr)?;
                *has_negative_zero |= found;
                let bytes = filter.to_bytes();
                output.write_all(&bytes)?;
                let end = offset + bytes.len() as u64;
                placements.insert((row_group, column.index), offset..end);
                (offset, max_fpr) = (end, max_fpr.max(fpr));
            }
        }

        let mut footer = footer::with_filters(&self.footer, &placements)?;
        let footer_size = i32::try_from(footer.len())
            .map_err(|_| Error::unsupported("the footer would reach 2 GiB"))?;
        footer.extend(footer_size.to_le_bytes());
        footer.extend(MAGIC);
        output.write_all(&footer)?;
        Ok(AddedFilters {
            filter_count: placements.len(),
            size_in_bytes: offset - kept_bytes,
            max_fpr,
            notes: (columns.iter().zip(has_negative_zero))
                .filter_map(|(column, has_negative_zero)| known_misuse(column, has_negative_zero))
                .collect(),
        })
    }

    /// Each named column once, in the schema's order.
    fn filterable_columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        for name in names {
            let column = self.column(name.as_ref())?;
            if let ColumnType::Other(type_name) = column.column_type {
                return Err(Error::unsupported(format!(
                    "column {:?} is of type {type_name}, which takes no Bloom filter",
                    column.name
                )));
            }
            columns.push(column);
        }
        columns.sort_by_key(|column| column.index);
        columns.dedup_by_key(|column| column.index);
        Ok(columns)
    }

    /// Returns a chunk's filter, and whether the chunk holds -0.0.
    fn build_filter(&self, row_group: usize, column: &Column, fpr: f64) -> Result<(Filled, bool)> {
        let chunk = self.metadata.row_group(row_group).column(column.index);
        let placed = |error: Error| error.within(column.place(row_group));
        let mut filling = Filling::new(chunk.num_values().max(0) as u64, fpr);
        let mut decoder = ChunkDecoder::new(self, row_group, column)?;
        let (mut hashes, mut has_negative_zero) = (Vec::new(), false);
        while let Some(values) = decoder.next_batch()? {
            has_negative_zero |= values.has_negative_zero();
            hashes.clear();
            values.hash_into(&mut hashes);
            filling.insert(&hashes).map_err(placed)?;
        }
        drop(decoder);
        Ok((filling.finish().map_err(placed)?, has_negative_zero))
    }

    /// The footer's offset, less the filters right before it that are about to be replaced.
    /// Without this, a file would grow each time that it was indexed.
    fn end_of_kept_bytes(&self, columns: &[Column]) -> u64 {
        let end = |offset: Option<i64>, length: Option<i32>| {
            offset.map_or(0, |offset| {
                offset.saturating_add(length.unwrap_or(1).into()) as u64
            })
        };
        let mut replaced = Vec::new();
        let mut end_of_the_rest = 0;
        for group in self.metadata.row_groups() {
            for (index, chunk) in group.columns().iter().enumerate() {
                if columns.iter().any(|column| column.index == index) {
                    replaced.extend(self.filter_range(chunk).ok());
                } else {
                    let filter_end = end(chunk.bloom_filter_offset(), chunk.bloom_filter_length());
                    end_of_the_rest = end_of_the_rest.max(filter_end);
                }
                end_of_the_rest = end_of_the_rest
                    .max(page_range(chunk).map_or(u64::MAX, |pages| pages.end))
                    .max(end(
                        chunk.column_index_offset(),
                        chunk.column_index_length(),
                    ))
                    .max(end(
                        chunk.offset_index_offset(),
                        chunk.offset_index_length(),
                    ));
            }
        }
        replaced.sort_by_key(|filter| filter.start);
        replaced
            .iter()
            .rev()
            .fold(self.footer_offset, |kept, filter| {
                if filter.end == kept && filter.start >= end_of_the_rest {
                    filter.start
                } else {
                    kept
                }
            })
    }
}

/// The rows that other readers lose, by a fault of their own, once this column has any filter.
fn known_misuse(column: &Column, has_negative_zero: bool) -> Option<String> {
    let column_type = column.column_type;
    let fault = match column_type {
        // DuckDB reads these as wider floats, and looks for the hash of those.
        ColumnType::Float { bits: 16 }
        | ColumnType::Decimal {
            precision: 39.., ..
        } => format!("DuckDB 2.0.1 misreads any filter on {column_type}, and then misses rows"),
        ColumnType::Binary { .. } => {
            "DuckDB 1.5.6 misreads any filter on a binary column, and then misses rows; \
             2.0.1 does not"
                .into()
        }
        _ if has_negative_zero => {
            "it holds -0.0; with any filter, DuckDB 1.4.5 and 1.5.6 and Spark 4.3.0 miss those \
             rows when asked for 0.0"
                .into()
        }
        _ => return None,
    };
    Some(format!("column {:?}: {fault}", column.name))
}

fn copy_start(mut input: &File, size: u64, output: &mut File) -> io::Result<()> {
    input.rewind()?;
    if io::copy(&mut input.take(size), output)? < size {
        return Err(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "the input shrank while it was read",
        ));
    }
    Ok(())
}
