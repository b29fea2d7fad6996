//! Which row groups may hold a value. Any doubt about a filter keeps its row group.

use std::collections::BTreeMap;
use std::ops::Range;

use parquet::file::metadata::ColumnChunkMetaData;

use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::file::{MAGIC, ParquetFile, read_at};
use crate::filter::{self, ParquetFilter};
use crate::value::{self, Forms};

/// A header has 15 to 19 bytes. The rest is room for fields that the format may gain.
const MAX_HEADER_BYTES: u64 = 256;
/// How many row groups or values a note names.
const MAX_LISTED: usize = 8;

/// The answer of [`ParquetFile::probe`].
///
/// ```
/// let mut file = tamis_parquet::ParquetFile::open("tests/data/orders.parquet")?;
///
/// let probe = file.probe("city", &["Oslo"])?;
/// assert_eq!(probe.row_groups(), [0, 2]);
/// assert!(probe.notes().is_empty());
///
/// // This column has no filters, so nothing can be ruled out.
/// let probe = file.probe("day", &["1999-12-31"])?;
/// assert_eq!(probe.row_groups(), [0, 1, 2]);
/// assert!(probe.notes()[0].contains("no Bloom filter"));
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Probe {
    row_groups: Vec<usize>,
    notes: Vec<String>,
}

impl Probe {
    /// The row groups that may hold one of the values, in order, counted from 0. The others hold none.
    pub fn row_groups(&self) -> &[usize] {
        &self.row_groups
    }

    /// What to tell a user: which row groups were kept for want of a usable filter, and which
    /// values the column's type cannot hold. The wording may change.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl ParquetFile {
    /// Finds the row groups whose `column` may hold one of `values`. Only filters are read.
    ///
    /// Values are text, and are read by the column's type:
    ///
    /// | Type | Written as |
    /// |---|---|
    /// | integer | `-42` |
    /// | float | `1.5`, `2e-3`, `inf`; `0` finds both zeros, and `nan` excludes nothing |
    /// | decimal | `19.9`, `19.90`, `1.99e1` |
    /// | string | its exact bytes |
    /// | binary | its bytes, hexadecimal, or with `\xff` escapes; every reading is probed |
    /// | UUID | 32 hexadecimal digits, with or without hyphens |
    /// | date | `2024-03-01` |
    /// | time, timestamp | `12:30:00.25`, `2024-03-01 12:30:00.25`; then `Z` or `+01:00` if and only if the column is in UTC |
    ///
    /// A value that the type cannot hold, such as 300 for `int8`, matches nothing and gets a note.
    /// A row group without a usable filter is kept, and gets one too.
    ///
    /// # Errors
    /// If there is no such column, a value is not written as above, or reading fails.
    pub fn probe(&mut self, column: &str, values: &[impl AsRef<[u8]>]) -> Result<Probe> {
        let column = self.column(column)?;
        let mut notes = Vec::new();
        let hashes = hash_values(&column, values, &mut notes)?;

        let mut row_groups = Vec::new();
        let mut unfiltered = BTreeMap::<String, Vec<usize>>::new();
        for (index, group) in self.metadata.row_groups().iter().enumerate() {
            let chunk = group.column(column.index);
            if group.num_rows() == 0 && chunk.num_values() == 0 {
                continue;
            }
            let verdict = match &hashes {
                Ok(hashes) => self.may_hold(chunk, hashes),
                Err(reason) => Err(Error::unsupported(reason)),
            };
            match verdict {
                Ok(false) => continue,
                Ok(true) => {}
                Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => {
                    return Err(error.within(column.place(index)));
                }
                Err(reason) => unfiltered
                    .entry(reason.to_string())
                    .or_default()
                    .push(index),
            }
            row_groups.push(index);
        }
        notes.extend(unfiltered.iter().map(|(reason, groups)| {
            let plural = if groups.len() == 1 { "" } else { "s" };
            format!(
                "column {:?}: cannot rule out row group{plural} {}: {reason}",
                column.name,
                listed(groups)
            )
        }));
        Ok(Probe { row_groups, notes })
    }

    fn may_hold(&self, chunk: &ColumnChunkMetaData, hashes: &[u64]) -> Result<bool> {
        let range = self.filter_range(chunk)?;
        let filter =
            ParquetFilter::from_bytes(&read_at(&self.file, range.start, range.end - range.start)?)?;
        let null_count = chunk
            .statistics()
            .and_then(|statistics| statistics.null_count_opt());
        if filter.is_all_zero() && null_count != Some(chunk.num_values() as u64) {
            return Err(Error::corrupt(
                "the filter is all zeros, and the chunk may have values",
            ));
        }
        Ok(filter.contains_any_hash(hashes))
    }

    /// Where a chunk's filter lies, provided that the footer, its header and the file's size agree.
    pub(crate) fn filter_range(&self, chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
        let offset = chunk
            .bloom_filter_offset()
            .ok_or_else(|| Error::unsupported("no Bloom filter"))?;
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            return Err(Error::unsupported("the filter is in another file"));
        }
        let outside = || Error::corrupt("the filter lies outside the file");
        let start = u64::try_from(offset)
            .ok()
            .filter(|start| (MAGIC.len() as u64..self.footer_offset).contains(start))
            .ok_or_else(outside)?;

        let head = read_at(
            &self.file,
            start,
            MAX_HEADER_BYTES.min(self.footer_offset - start),
        )?;
        let mut after_header = &head[..];
        let size =
            filter::read_header(&mut after_header)? + (head.len() - after_header.len()) as u64;
        // Older footers state no length.
        if chunk
            .bloom_filter_length()
            .is_some_and(|stated| i64::from(stated) != size as i64)
        {
            return Err(Error::corrupt(
                "the filter and the footer disagree on its size",
            ));
        }
        if size > self.footer_offset - start {
            return Err(outside());
        }
        Ok(start..start + size)
    }
}

/// The hashes to look for, or why no filter can tell.
type Lookup = std::result::Result<Vec<u64>, String>;

fn hash_values(
    column: &Column,
    values: &[impl AsRef<[u8]>],
    notes: &mut Vec<String>,
) -> Result<Lookup> {
    let Column {
        name, column_type, ..
    } = column;
    if let ColumnType::Other(type_name) = column_type {
        return Ok(Err(format!("filters on the {type_name} type are not used")));
    }
    let (mut hashes, mut impossible, mut has_nan) = (Vec::new(), Vec::new(), false);
    for text in values.iter().map(AsRef::as_ref) {
        let quoted = || format!("{:?}", String::from_utf8_lossy(text));
        match value::stored_forms(*column_type, text) {
            Ok(Forms::Known(forms)) if forms.is_empty() => impossible.push(quoted()),
            Ok(Forms::Known(forms)) => hashes.extend(forms.iter().map(|form| filter::hash(form))),
            Ok(Forms::AnyNan) => has_nan = true,
            Err(advice) => {
                return Err(Error::invalid(format!(
                    "cannot read {} as {column_type}, the type of column {name:?}: {advice}",
                    quoted()
                )));
            }
        }
    }
    if !impossible.is_empty() {
        notes.push(format!(
            "column {name:?}: its type, {column_type}, cannot hold {}",
            listed(&impossible)
        ));
    }
    Ok(if has_nan {
        Err("NaN has too many bit patterns to probe".into())
    } else {
        Ok(hashes)
    })
}

fn listed(items: &[impl ToString]) -> String {
    let shown: Vec<_> = items
        .iter()
        .take(MAX_LISTED)
        .map(ToString::to_string)
        .collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
