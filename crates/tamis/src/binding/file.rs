//! Loading and saving a filter so that no other writer's keys are lost.

use alloc::vec::Vec;
use core::time::Duration;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::filter::CheckedFilter;
use crate::any::AnyFilter;
use crate::base::error::{Error, error};
use crate::container::output::{FileStamp, OutputFile};
use crate::traits::filter::Filter;

/// Enough for `tamis add` to end. `tamis dedup` holds its lock for as long as it runs.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// The files that a filter came from or was saved to, each as it was when last read or written.
#[derive(Debug, Default)]
pub(super) struct Origin(Mutex<Vec<FileStamp>>);

impl Origin {
    fn lock(&self) -> MutexGuard<'_, Vec<FileStamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A service that saves under ever new names keeps the stamps of its first file and the latest others.
const MOST_STAMPS: usize = 16;

/// A longer file is not read to see whether it has keys.
const MOST_BYTES_OF_NO_KEYS: u64 = 1 << 20;

/// Where a filter is to be saved. It fails if that cannot be written, or holds something else.
pub fn filter_output(path: &Path) -> Result<OutputFile, Error> {
    let output = OutputFile::new(path)?;
    if output.holds_no_filter() {
        let reason = "the file is no filter, and would be lost; if that is meant, remove it first";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, reason).into());
    }
    Ok(output)
}

/// A fixed set of no keys, as a download that failed gives, replaces only a file that has none either.
pub(super) fn check_not_emptying(filter: &AnyFilter, output: &OutputFile) -> Result<(), Error> {
    let has_no_keys = |length| {
        let load = || AnyFilter::load(output.path());
        length == 0 || length < MOST_BYTES_OF_NO_KEYS && load().is_ok_and(|it| it.key_count() == 0)
    };
    if filter.kind().takes_inserts()
        || filter.key_count() > 0
        || (output.path().metadata().ok()).is_none_or(|old| has_no_keys(old.len()))
    {
        return Ok(());
    }
    Err(error!(
        InvalidOption,
        "no keys were given, and an empty filter would replace this file; if that is meant, remove the file first"
    ))
}

/// The lock for replacing `output`. A new file needs none: nobody can have loaded it.
pub(super) fn lock(output: &OutputFile) -> Result<Option<File>, Error> {
    match output.is_in_use() {
        true => output.lock_within(LOCK_PATIENCE),
        false => Ok(None),
    }
}

impl CheckedFilter {
    /// The filter that `load` gets from `path`. [`Self::save`] will know that it came from there.
    pub fn from_file(
        path: &Path,
        load: impl FnOnce(&Path) -> Result<AnyFilter, Error>,
    ) -> Result<Self, Error> {
        // Taken first, so that a change during the read counts as one. A pipe has none.
        let stamp = FileStamp::of(path).ok();
        let mut filter = Self::new(load(path)?);
        filter.origin = Origin(Mutex::new(Vec::from_iter(stamp)));
        Ok(filter)
    }

    /// The files that it came from or was saved to, for a copy or a union to [inherit](Self::inherit).
    pub fn stamps(&self) -> Vec<FileStamp> {
        self.origin.lock().clone()
    }

    /// Makes [`Self::save`] guard the files of a filter whose keys this one has taken on.
    ///
    /// If both know a file, it is enough that either has seen it as it is now.
    pub fn inherit(&self, theirs: impl IntoIterator<Item = FileStamp>) {
        let mut stamps = self.origin.lock();
        for stamp in theirs {
            match stamps.iter().position(|it| it.is_of(stamp.path())) {
                Some(index) if stamp.holds() => stamps[index] = stamp,
                Some(_) => {}
                None => remember(&mut stamps, stamp),
            }
        }
    }

    /// As [`Filter::save`], under the lock that the command line holds while it updates a file.
    ///
    /// # Errors
    ///
    /// Also if the file is no filter, if the lock stays held for five seconds, or if the filter came from this file or was
    /// saved to it, and another writer has changed it since. Their keys would be lost. And if a fixed set
    /// of no keys would replace a filter that has some.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let mut stamps = self.origin.lock();
        let mut output = filter_output(path)?;
        let _lock = lock(&output)?;
        check_not_emptying(self, &output)?;
        let known = stamps.iter().position(|it| it.is_of(output.path()));
        if let Some(index) = known.filter(|_| output.path().exists()) {
            output = output.unless_changed(&stamps[index]);
        }
        output.replace(|file| self.write_to(file))?;
        match (known, FileStamp::of(path)) {
            (Some(index), Ok(stamp)) => stamps[index] = stamp,
            (None, Ok(stamp)) => remember(&mut stamps, stamp),
            (_, Err(_)) => {}
        }
        Ok(())
    }
}

fn remember(stamps: &mut Vec<FileStamp>, stamp: FileStamp) {
    stamps.push(stamp);
    if stamps.len() > MOST_STAMPS {
        stamps.remove(1);
    }
}
