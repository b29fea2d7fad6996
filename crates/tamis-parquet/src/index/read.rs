//! Asking an index.

use std::fmt;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tamis::{AnyFilter, Filter};

use super::format::{self, Directory, Entry};
use super::version::Version;
use crate::error::{Error, Result};
use crate::lookup::{Probe, folded};
use crate::prober::Prober;

/// An open index, which [`Indexer`](crate::Indexer) or `tamis parquet index` has made. Threads may
/// share it.
///
/// It knows each file by its path from the index's own directory, so the two can move together.
/// A copy of a file counts as a changed one, until it is indexed again.
pub struct ParquetIndex {
    file: Mutex<File>,
    /// Of `file`, before its directory was read.
    version: Version,
    folder: PathBuf,
    directory: Directory,
}

impl ParquetIndex {
    /// Opens the index at `path`, and reads its list of files. Filters are read as they are asked.
    ///
    /// # Errors
    /// If the file cannot be read, is no index, is damaged or needs a later release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(&path)?;
        let status = file.metadata()?;
        let directory = Directory::read(&file)?;
        let mut folder = path.as_ref().canonicalize()?;
        folder.pop();
        Ok(Self {
            version: Version::of(&status),
            file: Mutex::new(file),
            folder,
            directory,
        })
    }

    /// Whether the index has any filters of the file at `path`, as that is now.
    pub fn knows(&self, path: &Path) -> bool {
        !self.entries_of(path).is_empty()
    }

    /// Answers for the file at `path` as [`Prober::probe`] would, without opening it.
    ///
    /// `None` means that the index cannot tell: the file is new or has changed, or this column of
    /// it was not indexed.
    ///
    /// # Errors
    /// If a value is not written as the column's type asks, or the index is damaged or has been
    /// written over since it was opened.
    pub fn probe(&self, prober: &Prober, path: &Path) -> Result<Option<Probe>> {
        let name = prober.column();
        let is_wanted = |entry: &&Entry| {
            entry.name == name || entry.takes_any_case && folded(&entry.name) == folded(name)
        };
        let Some(entry) = self.entries_of(path).into_iter().find(is_wanted) else {
            return Ok(None);
        };
        let lookup = prober.lookup(name, entry.storage)?;
        let (mut offset, mut passed) = (entry.offset, Vec::new());
        let groups = entry.groups.iter().map(|&(row_group, size)| {
            let bytes = self.read(offset, size)?;
            offset += size as u64;
            let filter = AnyFilter::from_bytes(&bytes[..]).map_err(|error| match error.kind() {
                tamis::ErrorKind::NewerFormat => error.into(),
                _ => format::damaged(),
            })?;
            passed.clear();
            filter.contains_many_indices(lookup.hashes(), &mut passed);
            Ok((row_group, Ok(lookup.values_of(passed.iter().copied()))))
        });
        lookup.probe(name, groups).map(Some)
    }

    /// Those that hold for the file as it is now.
    pub(super) fn entries_of(&self, path: &Path) -> Vec<&Entry> {
        let find = || {
            let entries = (self.directory.entries).get(&stored_path(&self.folder, path).ok()?)?;
            let now = Version::of(&path.metadata().ok()?);
            Some(entries.iter().filter(|it| it.version == now).collect())
        };
        find().unwrap_or_default()
    }

    pub(super) fn read(&self, offset: u64, size: usize) -> Result<Vec<u8>> {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = format::read_at(&file, offset, size as u64);
        // After `cp` over the index, another row group's filter may lie here, whole and valid.
        if !self.version.is_like(Version::of(&file.metadata()?)) {
            return Err(Error::corrupt("the index was written over; open it again"));
        }
        Ok(bytes?)
    }
}

impl fmt::Debug for ParquetIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetIndex")
            .field("file_count", &self.directory.entries.len())
            .finish_non_exhaustive()
    }
}

/// The way from `folder`, which has no link in it, to the file that `path` leads to.
pub(super) fn stored_path(folder: &Path, path: &Path) -> Result<Vec<u8>> {
    let path = path.canonicalize()?;
    let pairs = folder.components().zip(path.components());
    let shared_count = pairs.take_while(|(one, other)| one == other).count();
    let up = (folder.components().skip(shared_count)).map(|_| Component::ParentDir);
    let steps = up.chain(path.components().skip(shared_count));
    Ok(Vec::from_iter(steps.map(|step| step.as_os_str().as_encoded_bytes())).join(&b'/'))
}
