//! Where a file with added filters may be written, and writing it there.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tamis::binding::OutputFile;

use crate::add::AddedFilters;
use crate::column::Column;
use crate::column_type::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::file::ParquetFile;
use crate::filter::check_fpr;
use crate::managed::{self, Folders};

/// [`ParquetFile::add_filters`] for many files, or by force. Threads may share it.
///
/// ```
/// use tamis_parquet::{FilterAdder, ParquetFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let output = folder.path().join("indexed.parquet");
/// let adder = FilterAdder::new(&["id"], 0.01).force(true);
/// adder.add(&mut ParquetFile::open("tests/data/orders.parquet")?, output)?;
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
#[derive(Debug)]
pub struct FilterAdder<'a> {
    columns: Vec<&'a str>,
    fpr: f64,
    is_forced: bool,
    folders: Folders,
}

impl<'a> FilterAdder<'a> {
    /// Prepares to give `columns` filters whose false-positive rate is at most `fpr`.
    pub fn new(columns: &'a [impl AsRef<str>], fpr: f64) -> Self {
        Self {
            columns: columns.iter().map(AsRef::as_ref).collect(),
            fpr,
            is_forced: false,
            folders: Folders::default(),
        }
    }

    /// Whether to do what is otherwise refused with [`ErrorKind::NeedsForce`].
    #[must_use]
    pub fn force(mut self, is_forced: bool) -> Self {
        self.is_forced = is_forced;
        self
    }

    /// Writes one file, with its filters, to `output`.
    ///
    /// # Errors
    /// As [`ParquetFile::add_filters`].
    pub fn add(&self, file: &mut ParquetFile, output: impl AsRef<Path>) -> Result<AddedFilters> {
        check_fpr(self.fpr)?;
        let columns = file.filterable_columns(&self.columns)?;
        let mut target = OutputFile::new(&output)
            .map_err(|error| Error::from(error).within("cannot write the output"))?;
        if let Some((path, stamp)) = &file.origin {
            target = target.as_private_as(path).unless_changed(stamp);
        }
        let names = names_of(output.as_ref(), &target);
        if target.path().metadata().is_ok_and(|old| old.len() > 0) {
            self.check_replaceable(&names)?;
        }
        if !self.is_forced {
            columns.iter().try_for_each(check_readers)?;
        }
        target.replace(|output| {
            let added = file.write_with_filters(&columns, self.fpr, output)?;
            // Before the rename: Spark reads a file without checksums, but not one with stale ones.
            names.iter().try_for_each(|name| remove_checksums(name))?;
            Ok(added)
        })
    }

    fn check_replaceable(&self, names: &[PathBuf]) -> Result<()> {
        (names.iter()).try_for_each(|name| managed::check_known_table(name))?;
        if self.is_forced {
            return Ok(());
        }
        (names.iter()).try_for_each(|name| self.folders.check_unknown_table(name))?;
        match ParquetFile::open(&names[0]) {
            Ok(old) => managed::check_marks(&names[0], old.has_field_ids()),
            Err(error) => {
                let place = names[0].display();
                let message = format!("{place} would be written over: {error}");
                Err(Error::new(ErrorKind::NeedsForce, message))
            }
        }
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
    /// `output` may be this file's own path. It is replaced whole or not at all, a symbolic link is
    /// followed, and Hadoop's checksums of the old file are removed. The output is open to no more
    /// users than the one that [`open`](Self::open) was given.
    ///
    /// # Errors
    /// If a column is unknown, damaged or of a type without filters (such as boolean); if a chunk
    /// cannot reach `fpr`; if `output` cannot be written or is no regular file; or if it is this
    /// file, and another writer has changed it since `open`. See also [`ErrorKind::ManagedTable`]
    /// and [`ErrorKind::NeedsForce`].
    pub fn add_filters(
        &mut self,
        columns: &[impl AsRef<str>],
        fpr: f64,
        output: impl AsRef<Path>,
    ) -> Result<AddedFilters> {
        FilterAdder::new(columns, fpr).add(self, output)
    }

    /// Iceberg requires them, wherever a table keeps its data and its catalog.
    fn has_field_ids(&self) -> bool {
        let leaves = self.metadata.file_metadata().schema_descr().columns();
        let mut infos = leaves.iter().map(|leaf| leaf.get_basic_info());
        infos.any(|info| info.has_id() && info.id() >= 0)
    }
}

/// The file's own path and, if it was named by a link, that link's: a table may hold either.
fn names_of(given: &Path, target: &OutputFile) -> Vec<PathBuf> {
    let link = || {
        let given = std::path::absolute(given).ok()?;
        let link = given
            .parent()?
            .canonicalize()
            .ok()?
            .join(given.file_name()?);
        (link != target.path()).then_some(link)
    };
    [target.path().into()].into_iter().chain(link()).collect()
}

fn check_readers(column: &Column) -> Result<()> {
    let (name, column_type) = (&column.name, column.column_type);
    let reader = match column_type {
        // It reads these types as wider floats, and looks for the hash of those.
        ColumnType::Float { bits: 16 }
        | ColumnType::Decimal {
            precision: 39.., ..
        } => "DuckDB 2.0.1",
        ColumnType::Binary { .. } => "DuckDB 1.5.6, though not 2.0.1,",
        _ => return Ok(()),
    };
    let message = format!(
        "column {name:?}: {reader} misreads any filter on {column_type}, and then misses rows"
    );
    Err(Error::new(ErrorKind::NeedsForce, message))
}

/// Removes the hidden file that Hadoop, and so Spark, writes beside each file on a local disk.
fn remove_checksums(file: &Path) -> Result<()> {
    let mut name = std::ffi::OsString::from(".");
    name.extend([file.file_name().unwrap_or_default(), ".crc".as_ref()]);
    let checksums = file.with_file_name(name);
    let remove = || -> io::Result<()> {
        let mut head = Vec::new();
        File::open(&checksums)?.take(4).read_to_end(&mut head)?;
        match &head[..] {
            b"crc\0" => fs::remove_file(&checksums),
            _ => Ok(()),
        }
    };
    match checksums.is_file() {
        true => remove().map_err(|cause| Error::from(cause).within(checksums.display())),
        false => Ok(()),
    }
}
