//! The crate's one error type.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

pub(crate) type Result<T> = core::result::Result<T, Error>;

/// Makes an [`Error`] from the name of an [`ErrorKind`] and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::ErrorKind::$kind, alloc::format!($($message)+))
    };
}
pub(crate) use error;

/// Why a call failed. The message is for people; programs match on [`Error::kind`].
///
/// ```
/// use tamis::{Builder, ErrorKind};
///
/// let error = Builder::new().fpr(5.0).build(&[1, 2, 3]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidOption);
/// ```
// Boxed, so that the `Result` of an insert comes back in registers.
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    key_index: Option<usize>,
    #[cfg(feature = "std")]
    key_hash: Option<u64>,
    #[cfg(feature = "std")]
    io: Option<std::io::Error>,
}

/// The class of an [`Error`].
///
/// ```
/// use tamis::{AnyFilter, ErrorKind};
///
/// let error = AnyFilter::from_bytes(b"<html>").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidFile);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is out of range, or does not suit the kind of filter.
    InvalidOption,
    /// A key's type is not the filter's.
    KeyMismatch,
    /// A text does not spell a key of the filter's type, or a value is out of its range.
    MalformedKey,
    /// There are more keys than the filter has room for. A Bloom filter has kept them all the same.
    Overfull,
    /// A key that was to be removed is not in the filter.
    NotFound,
    /// This kind of filter does not offer the operation.
    WrongKind,
    /// Filters or pieces were made with different options, and cannot be combined.
    Incompatible,
    /// The bytes are no filter, or are truncated or damaged.
    InvalidFile,
    /// The file needs a later release.
    NewerFormat,
    /// An allocation failed, or would pass the memory cap.
    OutOfMemory,
    /// Reading or writing failed.
    Io,
    /// No [option](crate::Builder::option) has this name and takes a value of this type.
    NoSuchOption,
    /// The build was [told to stop](crate::Builder::stop_when).
    Stopped,
    /// A key's value is missing or cannot be stored, or a key has two values and no rule to merge them.
    InvalidValue,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            key_index: None,
            #[cfg(feature = "std")]
            key_hash: None,
            #[cfg(feature = "std")]
            io: None,
        }))
    }

    pub(crate) fn at_key(mut self, index: usize) -> Self {
        self.0.key_index = Some(index);
        self
    }

    /// For an error in a batch that followed `count` keys.
    pub(crate) fn after_keys(mut self, count: usize) -> Self {
        self.0.key_index = self.0.key_index.map(|index| count + index);
        self
    }

    pub(crate) fn while_doing(mut self, action: fmt::Arguments<'_>) -> Self {
        self.0.message = alloc::format!("{action}: {}", self.0.message);
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Which key of a batch was refused, if one was.
    pub fn key_index(&self) -> Option<usize> {
        self.0.key_index
    }

    /// The hash of the key that was given two values, if that is the error. A build that takes its
    /// keys in batches knows no more of it.
    #[cfg(feature = "std")]
    pub fn key_hash(&self) -> Option<u64> {
        self.0.key_hash
    }

    #[cfg(feature = "std")]
    pub(crate) fn at_hash(mut self, hash: u64) -> Self {
        self.0.key_hash = Some(hash);
        self
    }

    #[cfg(feature = "std")]
    pub(crate) fn replacing(mut self, words: &str, by: &str) -> Self {
        self.0.message = self.0.message.replacen(words, by, 1);
        self
    }

    /// The system's error behind an [`ErrorKind::Io`]. The message already includes it.
    #[cfg(feature = "std")]
    pub fn io_error(&self) -> Option<&std::io::Error> {
        self.0.io.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl core::error::Error for Error {}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        let mut error = error!(Io, "{cause}");
        error.0.io = Some(cause);
        error
    }
}
