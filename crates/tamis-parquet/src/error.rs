use std::{fmt, io};

use parquet::errors::ParquetError;

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. Its message names the cause, but not the input's path.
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

    /// Says where the error happened.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }

    /// Not a `From` impl, which would make the `parquet` crate part of our API.
    pub(crate) fn from_parquet(error: ParquetError) -> Self {
        match error {
            ParquetError::NYI(what) => Self::unsupported(what),
            // Decompressors report bad data as I/O errors too, but never with an OS code.
            ParquetError::External(cause) => match cause.downcast::<io::Error>() {
                Ok(cause) if cause.raw_os_error().is_some() => Self::from(*cause),
                Ok(cause) => Self::corrupt(format!("damaged data ({cause})")),
                Err(cause) => Self::corrupt(format!("damaged data ({cause})")),
            },
            other => Self::corrupt(format!("damaged data ({other})")),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Calls into the `parquet` crate, whose decoders panic on some damaged input.
pub(crate) fn decoding<T>(call: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(call))
        .map_err(|_| Error::corrupt("damaged data"))?
        .map_err(Error::from_parquet)
}
