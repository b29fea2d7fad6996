//! Adding filters to a file: its bytes up to the footer, the filters, then the footer patched.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use crate::chunk::{ChunkDecoder, page_range};
use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, Result};
use crate::file::{MAGIC, ParquetFile};
use crate::fill::{Filled, Filling};
use crate::filter::check_fpr;
use crate::footer::{self, Placements};
use crate::hash::hash;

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
}

impl ParquetFile {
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
                let lacks_a_zero = zero_hashes(column).is_some_and(|[one, other]| {
                    found.contains_hash(one) != found.contains_hash(other)
                });
                if lacks_a_zero || found.measured_fpr() > fpr {
                    let built = self.build_filter(row_group, column, fpr)?;
                    if built.filter.bitset() != found.bitset() {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    pub(crate) fn write_with_filters(
        &self,
        columns: &[Column],
        fpr: f64,
        output: &mut File,
    ) -> Result<AddedFilters> {
        let kept_bytes = self.end_of_kept_bytes(columns);
        copy_start(&self.file, kept_bytes, output)?;

        let mut placements = Placements::new();
        let (mut offset, mut max_fpr) = (kept_bytes, 0.0f64);
        for row_group in 0..self.row_group_count() {
            for column in columns {
                let Filled { filter, fpr } = self.build_filter(row_group, column, fpr)?;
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
        })
    }

    /// Each named column once, in the schema's order.
    pub(crate) fn filterable_columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<Column>> {
        let mut columns = self.columns_named(names)?;
        for column in &columns {
            if let ColumnType::Other(type_name) = column.column_type {
                return Err(Error::unsupported(format!(
                    "column {:?} is of type {type_name}, which takes no Bloom filter",
                    column.name
                )));
            }
        }
        columns.sort_by_key(|column| column.index);
        columns.dedup_by_key(|column| column.index);
        Ok(columns)
    }

    fn build_filter(&self, row_group: usize, column: &Column, fpr: f64) -> Result<Filled> {
        let chunk = self.metadata.row_group(row_group).column(column.index);
        let placed = |error: Error| error.within(column.place(row_group));
        let mut filling = Filling::new(chunk.num_values().max(0) as u64, fpr);
        let mut decoder = ChunkDecoder::new(self, row_group, column)?;
        let (mut hashes, zeros) = (Vec::new(), zero_hashes(column));
        while let Some(values) = decoder.next_batch()? {
            hashes.clear();
            values.hash_into(&mut hashes);
            if let Some(zeros) = zeros
                && hashes.iter().any(|hash| zeros.contains(hash))
            {
                hashes.extend(zeros);
            }
            filling.insert(&hashes).map_err(placed)?;
        }
        drop(decoder);
        filling.finish().map_err(placed)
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
                if columns.binary_search_by_key(&index, |it| it.index).is_ok() {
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

/// 0.0 equals -0.0, but most readers ask a filter only for the one in the query. So it gets both.
fn zero_hashes(column: &Column) -> Option<[u64; 2]> {
    let ColumnType::Float { bits } = column.column_type else {
        return None;
    };
    Some([0, 1 << (bits - 1)].map(|zero: u64| hash(&zero.to_le_bytes()[..bits as usize / 8])))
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
