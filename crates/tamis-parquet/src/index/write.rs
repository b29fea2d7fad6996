//! Making an index, and bringing one up to date.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tamis::binding::OutputFile;
use tamis::{AnyFilter, Builder, Filter, KeyType};

use super::format::{self, Entry, Tail};
use super::read::{ParquetIndex, stored_path};
use super::version::Version;
use crate::chunk::ChunkDecoder;
use crate::column::Column;
use crate::error::{Error, Result};
use crate::file::ParquetFile;
use crate::lookup::folded;

/// Past this, the hashes of a row group spill to a temporary file.
const BUILD_BYTES: u64 = 256 << 20;

/// Writes a [`ParquetIndex`], and takes from the old one what still holds. Threads may share it.
///
/// ```
/// use std::path::Path;
/// use tamis_parquet::{Indexer, ParquetIndex, Prober};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("orders.index");
/// let orders = Path::new("tests/data/orders.parquet");
/// let indexer = Indexer::new(&path, &["price"], 1e-6, [orders])?;
/// indexer.write(|index| index.push(&indexer.read(orders)?))?;
///
/// let probe = ParquetIndex::open(&path)?.probe(&Prober::new("price", &["19.9"]), orders)?;
/// assert_eq!(probe.unwrap().row_groups(), [0, 2]);
/// # Ok::<(), tamis_parquet::Error>(())
/// ```
#[derive(Debug)]
pub struct Indexer<'a> {
    output: OutputFile,
    old: Option<ParquetIndex>,
    columns: Vec<&'a str>,
    fpr: f64,
    builder: Builder,
}

/// The filters of one file, from [`Indexer::read`].
#[derive(Debug)]
pub struct IndexedFile {
    path: Vec<u8>,
    columns: Vec<(Entry, Vec<u8>)>,
    was_read: bool,
    error: Option<Error>,
}

impl IndexedFile {
    /// Whether any filters were made, and not just taken from the old index.
    pub fn was_read(&self) -> bool {
        self.was_read
    }

    /// Why a column could not be indexed. The other columns were.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

impl<'a> Indexer<'a> {
    /// Prepares to write an index of `columns` at `path`, with a false-positive rate of at most
    /// `fpr` for each value in each row group. The index is open to no more users than `sources`.
    ///
    /// # Errors
    /// If `fpr` is out of range, or `path` cannot be written or holds anything but a whole index.
    pub fn new<'p>(
        path: impl AsRef<Path>,
        columns: &'a [impl AsRef<str>],
        fpr: f64,
        sources: impl IntoIterator<Item = &'p Path>,
    ) -> Result<Self> {
        let builder = (Builder::new().fpr(fpr).key_type(KeyType::Int))
            .threads(1)
            .memory(BUILD_BYTES);
        builder.stream()?;
        let present = sources.into_iter().filter(|source| source.exists());
        let output = present.fold(OutputFile::new(path)?, OutputFile::as_private_as);
        let old = match output.path().metadata() {
            Ok(status) if status.len() > 0 => Some(ParquetIndex::open(output.path())?),
            _ => None,
        };
        let mut columns: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
        columns.sort_unstable();
        columns.dedup();
        Ok(Self {
            output,
            old,
            columns,
            fpr,
            builder,
        })
    }

    /// Whether the old index has any filters of the file at `path`, as that is now.
    pub fn knows(&self, path: &Path) -> bool {
        self.old.as_ref().is_some_and(|old| old.knows(path))
    }

    /// Makes the filters of the Parquet file at `path`, which is opened only if the old index lacks some.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn read(&self, path: &Path) -> Result<IndexedFile> {
        // Taken first, so that a change while the file is read leaves its filters stale.
        let version = Version::of(&path.metadata()?);
        let folder = self.output.path().parent().expect("it is a resolved file");
        let mut indexed = IndexedFile {
            path: stored_path(folder, path)?,
            columns: Vec::new(),
            was_read: false,
            error: None,
        };
        let mut missing = Vec::new();
        let old_entries = (self.old.as_ref()).map_or(Vec::new(), |old| old.entries_of(path));
        for name in &self.columns {
            let found = (old_entries.iter())
                .find(|it| it.name == *name && it.fpr == self.fpr && it.version == version);
            match found.and_then(|entry| self.reuse(entry)) {
                Some(column) => indexed.columns.push(column),
                None => missing.push(*name),
            }
        }
        if missing.is_empty() {
            return Ok(indexed);
        }
        version.settle();
        let file = ParquetFile::open(path)?;
        for name in missing {
            match self.build(&file, name, version) {
                Ok(column) => {
                    indexed.columns.push(column);
                    indexed.was_read = true;
                }
                Err(error) => indexed.error = indexed.error.or(Some(error)),
            }
        }
        Ok(indexed)
    }

    /// Replaces the index, whole or not at all, by one of the files that `fill` pushes.
    ///
    /// # Errors
    /// If `fill` or writing fails, or no column of any file was indexed.
    pub fn write<T, E: From<Error> + From<io::Error>>(
        &self,
        fill: impl FnOnce(&mut IndexWriter) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.output.replace(|file| {
            let mut writer = IndexWriter {
                tail: Tail::new(),
                output: BufWriter::new(file),
                is_empty: true,
            };
            writer.output.write_all(&format::header())?;
            let outcome = fill(&mut writer)?;
            // A mistyped column, or a disk that is not mounted, must not cost the old index.
            if writer.is_empty {
                return Err(Error::invalid("no file could be indexed").into());
            }
            writer.output.write_all(&writer.tail.finish())?;
            writer.output.flush()?;
            Ok(outcome)
        })
    }

    /// `None` if the old filters are damaged, so that they are made again.
    fn reuse(&self, entry: &Entry) -> Option<(Entry, Vec<u8>)> {
        let sizes = || entry.groups.iter().map(|&(_, size)| size);
        let bytes = self.old.as_ref()?.read(entry.offset, sizes().sum()).ok()?;
        let mut rest = &bytes[..];
        for size in sizes() {
            AnyFilter::from_bytes(rest.split_off(..size)?).ok()?;
        }
        Some((entry.clone(), bytes))
    }

    fn build(&self, file: &ParquetFile, name: &str, version: Version) -> Result<(Entry, Vec<u8>)> {
        let column = file.filterable_columns(&[name])?.remove(0);
        let (mut groups, mut bytes) = (Vec::new(), Vec::new());
        for (row_group, _) in file.chunks_with_rows(&column) {
            let start = bytes.len();
            self.filter_of(file, row_group, &column)?
                .write_to(&mut bytes)?;
            groups.push((row_group, bytes.len() - start));
        }
        let entry = Entry {
            version,
            name: name.into(),
            takes_any_case: file.count_columns_like(&folded(name)) == 1,
            storage: column.storage(),
            fpr: self.fpr,
            offset: 0,
            groups,
        };
        Ok((entry, bytes))
    }

    /// Its keys are the hashes that a Bloom filter inside the file would get.
    fn filter_of(
        &self,
        file: &ParquetFile,
        row_group: usize,
        column: &Column,
    ) -> Result<AnyFilter> {
        let mut stream = self.builder.stream()?;
        let mut decoder = ChunkDecoder::new(file, row_group, column)?;
        let mut hashes = Vec::new();
        while let Some(values) = decoder.next_batch()? {
            hashes.clear();
            values.hash_into(&mut hashes);
            stream.insert_many(&hashes)?;
        }
        Ok(stream.finish()?)
    }
}

/// An index that is being written, inside [`Indexer::write`].
pub struct IndexWriter<'a> {
    output: BufWriter<&'a mut File>,
    tail: Tail,
    is_empty: bool,
}

impl IndexWriter<'_> {
    /// Adds a file's filters.
    ///
    /// # Errors
    /// If writing fails.
    pub fn push(&mut self, file: &IndexedFile) -> Result<()> {
        for (entry, filters) in &file.columns {
            self.output.write_all(filters)?;
            self.tail.push(&file.path, entry);
            self.is_empty = false;
        }
        Ok(())
    }
}
