//! Noticing that another writer has changed a file since it was read.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::base::error::Error;

/// A file as it was at one moment. Take it before you read the file, and give it to
/// [`OutputFile::unless_changed`](super::OutputFile::unless_changed) when you write the file back.
///
/// ```
/// use tamis::binding::{FileStamp, OutputFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ids");
/// std::fs::write(&path, "ours")?;
/// let stamp = FileStamp::of(&path)?;
/// std::fs::write(&path, "another's")?;
///
/// let output = OutputFile::new(&path)?.unless_changed(&stamp);
/// assert!(output.replace(|_| std::io::Result::Ok(())).is_err());
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileStamp {
    /// As given, but absolute. A link in it may lead elsewhere by now.
    name: PathBuf,
    path: PathBuf,
    pub(super) version: Version,
}

impl FileStamp {
    /// The file at `path`, as it is now.
    ///
    /// # Errors
    ///
    /// If there is no such file, or it has no name, like a pipe.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = std::path::absolute(path)?;
        let path = fs::canonicalize(&name)?;
        let version = Version::of(&fs::metadata(&path)?);
        Ok(Self {
            name,
            path,
            version,
        })
    }

    /// The file's name, its path without links and its version, to hand to another process.
    pub fn into_parts(self) -> (PathBuf, PathBuf, [u64; 4]) {
        (self.name, self.path, self.version.0)
    }

    /// Undoes [`Self::into_parts`].
    pub fn from_parts((name, path, version): (PathBuf, PathBuf, [u64; 4])) -> Self {
        let version = Version(version);
        Self {
            name,
            path,
            version,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file is still as it was.
    pub(crate) fn holds(&self) -> bool {
        self.version.check(&self.path).is_ok()
    }

    /// Whether writing to `path`, which has no link in it, writes this file back.
    pub(crate) fn is_of(&self, path: &Path) -> bool {
        self.path == path || fs::canonicalize(&self.name).is_ok_and(|now| now == path)
    }
}

/// The length, the time of modification, the device and the inode. It leaves out the time of the
/// last change of status, which a backup's hard link moves too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version([u64; 4]);

impl Version {
    fn of(status: &Metadata) -> Self {
        #[cfg(unix)]
        let (device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (status.dev(), status.ino())
        };
        #[cfg(not(unix))]
        let (device, inode) = (0, 0);
        let modified = (status.modified().unwrap_or(UNIX_EPOCH)).duration_since(UNIX_EPOCH);
        let modified = modified.unwrap_or_else(|before| before.duration());
        Self([status.len(), modified.as_nanos() as u64, device, inode])
    }

    pub(super) fn check(self, path: &Path) -> io::Result<()> {
        let (kind, verb) = match fs::metadata(path) {
            Ok(status) if Self::of(&status) == self => return Ok(()),
            Ok(_) => (ErrorKind::AlreadyExists, "changed"),
            Err(error) if error.kind() == ErrorKind::NotFound => (ErrorKind::NotFound, "deleted"),
            Err(error) => return Err(error),
        };
        let reason = alloc::format!("another writer has {verb} the file since it was read");
        Err(io::Error::new(kind, reason))
    }
}
