use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Its message names the cause, but not the file that was opened.
///
/// ```
/// use tamis_parquet::{ErrorKind, ParquetFile};
///
/// let error = ParquetFile::open("Cargo.toml").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Corrupt);
/// assert_eq!(error.to_string(), "not a Parquet file");
/// ```
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`].
///
/// ```
/// use tamis_parquet::{ErrorKind, ParquetFile};
///
/// let error = ParquetFile::open("absent.parquet").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io(io::ErrorKind),
    /// The bytes are not Parquet, or are truncated or damaged.
    Corrupt,
    /// The file is valid but uses something this crate does not handle, such as encryption.
    Unsupported,
    /// No column has the given name, or several have.
    UnknownColumn,
    /// A value cannot be read as the column's type, or a rate or size is out of range.
    InvalidArgument,
    /// The file to replace is in a Delta Lake, Iceberg or other table that records its size.
    ManagedTable,
    /// The file to replace may be in such a table, is read-only or is not Parquet; or a known
    /// reader misreads filters on the column. [`FilterAdder::force`](crate::FilterAdder::force)
    /// does it anyway.
    NeedsForce,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub(crate) fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn encrypted() -> Self {
        Self::unsupported("encrypted Parquet files are not supported")
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Says where the error happened.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}

impl From<tamis::Error> for Error {
    fn from(error: tamis::Error) -> Self {
        let kind = match error.kind() {
            tamis::ErrorKind::InvalidFile => ErrorKind::Corrupt,
            tamis::ErrorKind::NewerFormat => ErrorKind::Unsupported,
            tamis::ErrorKind::OutOfMemory => ErrorKind::Io(io::ErrorKind::OutOfMemory),
            _ => {
                (error.io_error()).map_or(ErrorKind::InvalidArgument, |it| ErrorKind::Io(it.kind()))
            }
        };
        Self::new(kind, error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
