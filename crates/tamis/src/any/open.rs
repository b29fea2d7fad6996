//! Opening a file by mapping it or, if it is small, by reading it.

#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

use super::AnyFilter;
use super::load::{Checksums, Stored, parse_whole, read_whole};
use super::stored::StoredFilter;
use crate::base::error::Error;
use crate::base::storage::Buffer;
use crate::container::file::read_up_to;

/// Reading so much takes milliseconds, and then nothing that happens to the file can crash us.
const LARGEST_READ: u64 = 32 << 20;

/// How to open a filter's file. By default it is verified, and mapped only if it is over 32 MiB.
///
/// A file that was read can be overwritten, as `cp` does, while its filter is in use. A mapped one
/// cannot, but it opens sooner and processes share its pages.
///
/// ```
/// use tamis::{Builder, Filter, OpenOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ids.tamis");
/// Builder::new().build(&[7])?.save(&path)?;
/// // SAFETY: nothing writes into the file.
/// let filter = unsafe { OpenOptions::new().open(&path)? };
/// assert!(filter.contains(&7));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    checksums: Checksums,
    mmap: Option<bool>,
}

impl OpenOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to check the payload's checksum; see [`AnyFilter::from_bytes_unverified`].
    pub fn verify(mut self, verify: bool) -> Self {
        self.checksums = if verify {
            Checksums::Both
        } else {
            Checksums::HeaderOnly
        };
        self
    }

    /// Whether to map the file, whatever its size. A pipe is always read, and verified.
    pub fn mmap(mut self, mmap: bool) -> Self {
        self.mmap = Some(mmap);
        self
    }

    /// Opens the filter at `path`.
    ///
    /// # Errors
    ///
    /// As [`AnyFilter::load`].
    ///
    /// # Safety
    ///
    /// If the file is mapped, as [`AnyFilter::open`].
    pub unsafe fn open(self, path: impl AsRef<Path>) -> Result<AnyFilter, Error> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.open_as(path.as_ref()) }
    }

    /// As [`Self::open`], but it takes a window filter too.
    ///
    /// # Safety
    ///
    /// As [`Self::open`].
    pub unsafe fn open_stored(self, path: impl AsRef<Path>) -> Result<StoredFilter, Error> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.open_as(path.as_ref()) }
    }

    unsafe fn open_as<F: Stored<Buffer>>(self, path: &Path) -> Result<F, Error> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return read_whole(file);
        }
        if !self.mmap.unwrap_or(metadata.len() > LARGEST_READ) {
            let (memory, length) = read_up_to(&mut file, metadata.len())?;
            let bytes = crate::base::storage::Bytes::narrow(Buffer::owning(memory), 0..length);
            return parse_whole(bytes, self.checksums);
        }
        // SAFETY: the caller promises that the file stays as it is.
        let mapping = unsafe { memmap2::Mmap::map(&file)? };
        // The checksum reads it all anyway. If that is from disk, Linux can cache it in huge pages.
        #[cfg(target_os = "linux")]
        if self.checksums == Checksums::Both {
            let _ = mapping.advise(memmap2::Advice::HugePage);
        }
        parse_whole(Buffer::sharing(mapping), self.checksums)
    }
}

impl AnyFilter {
    /// As [`Self::load`], but maps the file, so that processes share its pages. A pipe is read instead.
    ///
    /// [`OpenOptions`] maps only the files that are large enough to gain by it.
    ///
    /// # Safety
    ///
    /// While the filter or a clone of it lives, nobody may write into the file or shorten it.
    /// It may be renamed, deleted or replaced, as [`save`](crate::Filter::save) does.
    pub unsafe fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller keeps the same contract.
        unsafe { OpenOptions::new().mmap(true).open(path) }
    }

    /// As [`Self::open`], but reads only the header; see [`AnyFilter::from_bytes_unverified`].
    ///
    /// # Safety
    ///
    /// As [`Self::open`].
    pub unsafe fn open_unverified(path: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller keeps the same contract.
        unsafe { OpenOptions::new().mmap(true).verify(false).open(path) }
    }
}
