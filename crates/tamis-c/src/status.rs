//! How a call ends: its status, and the error and the warnings that it leaves for its thread.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use tamis::binding::Warning;
use tamis::{Error, ErrorKind};
use tamis_status::*;

/// How a call ended. Anything but TAMIS_OK is a failure, and later releases may add more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum tamis_status {
    TAMIS_OK = 0,
    /// A null pointer, an unknown flag, or a call that is out of turn.
    TAMIS_INVALID_ARGUMENT = 1,
    /// An option is unknown or out of range, or does not suit the kind of filter.
    TAMIS_INVALID_OPTION = 2,
    /// A key's type is not the filter's.
    TAMIS_KEY_MISMATCH = 3,
    /// A text does not spell a key of the filter's type.
    TAMIS_MALFORMED_KEY = 4,
    /// There are more keys than the filter has room for.
    TAMIS_OVERFULL = 5,
    /// This kind of filter does not offer the call.
    TAMIS_WRONG_KIND = 6,
    /// The bytes are no filter, or are truncated or damaged.
    TAMIS_INVALID_FILE = 7,
    /// The file needs a later release.
    TAMIS_NEWER_FORMAT = 8,
    /// There is no memory for a filter or its hashes, or the build would pass its cap.
    TAMIS_OUT_OF_MEMORY = 9,
    /// Reading or writing failed.
    TAMIS_IO_ERROR = 10,
    /// The filter has no fact of this name and type.
    TAMIS_NO_SUCH_FACT = 11,
    /// The result does not fit in the buffer.
    TAMIS_BUFFER_TOO_SMALL = 12,
    /// A bug in tamis. Free the handle that the call was given, and do not use it again.
    TAMIS_INTERNAL_ERROR = 13,
    /// A key that was to be removed is not in the filter.
    TAMIS_NOT_FOUND = 14,
    /// A value cannot be stored, or a key has two values and the option "merge" is not set.
    TAMIS_INVALID_VALUE = 15,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Boxed, so that a `Result` comes back in registers.
pub(crate) struct Failure(Box<(tamis_status, String)>);

impl Failure {
    #[cold]
    pub(crate) fn new(status: tamis_status, message: impl Display) -> Self {
        Self(Box::new((status, message.to_string())))
    }

    /// Names the file or the key that failed.
    #[cold]
    pub(crate) fn about(self, subject: impl Display) -> Self {
        let (status, message) = *self.0;
        Self::new(status, format_args!("{subject}: {message}"))
    }

    #[cold]
    fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let formatted = payload.downcast_ref().map(String::as_str);
        let message = formatted.or(payload.downcast_ref().copied());
        Self::new(TAMIS_INTERNAL_ERROR, message.unwrap_or("a panic")).about("a bug in tamis")
    }

    #[cold]
    #[inline(never)]
    fn report(self) -> tamis_status {
        let (status, message) = *self.0;
        with_messages(|messages| messages.error = c_string(&message));
        status
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidOption | ErrorKind::NoSuchOption => TAMIS_INVALID_OPTION,
            ErrorKind::KeyMismatch | ErrorKind::Incompatible => TAMIS_KEY_MISMATCH,
            ErrorKind::MalformedKey => TAMIS_MALFORMED_KEY,
            ErrorKind::Overfull => TAMIS_OVERFULL,
            ErrorKind::NotFound => TAMIS_NOT_FOUND,
            ErrorKind::InvalidValue => TAMIS_INVALID_VALUE,
            ErrorKind::WrongKind => TAMIS_WRONG_KIND,
            ErrorKind::InvalidFile => TAMIS_INVALID_FILE,
            ErrorKind::NewerFormat => TAMIS_NEWER_FORMAT,
            ErrorKind::OutOfMemory => TAMIS_OUT_OF_MEMORY,
            ErrorKind::Io => TAMIS_IO_ERROR,
            _ => TAMIS_INTERNAL_ERROR,
        };
        Self::new(status, error)
    }
}

/// Runs the body of a call. Every call that can fail or panic goes through here.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> tamis_status {
    // The header forbids using a handle that a panic may have left half changed.
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => TAMIS_OK,
        Ok(Err(failure)) => failure.report(),
        Err(payload) => Failure::of_panic(payload).report(),
    }
}

#[derive(Default)]
struct Messages {
    error: CString,
    /// At most one of each kind, so that a program that never asks holds no more.
    warnings: Vec<Warning>,
    taken_warning: CString,
}

/// `None` in a thread that is ending, and has already dropped its messages.
fn with_messages<R>(visit: impl FnOnce(&mut Messages) -> R) -> Option<R> {
    thread_local!(static MESSAGES: RefCell<Messages> = RefCell::default());
    MESSAGES.try_with(|own| visit(&mut own.borrow_mut())).ok()
}

fn c_string(message: &str) -> CString {
    CString::new(message.replace('\0', "\\0")).unwrap_or_default()
}

/// Keeps `warning` for [`tamis_next_warning`].
#[cold]
pub(crate) fn warn(warning: Warning) {
    with_messages(|messages| {
        messages.warnings.retain(|old| old.kind() != warning.kind());
        messages.warnings.push(warning);
    });
}

/// The release of the library that is running, such as "0.3.0".
#[unsafe(no_mangle)]
pub extern "C" fn tamis_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's latest failure happened, or "" if it has had none. The text is for people,
/// and is valid until the thread's next failure or its end.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_last_error() -> *const c_char {
    with_messages(|messages| messages.error.as_ptr()).unwrap_or(c"".as_ptr())
}

/// Takes one of this thread's warnings, or returns NULL if there is none. The text is valid until
/// the thread calls this again or ends.
///
/// A warning tells of a call that succeeded and yet is probably a mistake, such as a digest that
/// looks cut short. A filter or a build gives each kind once, and the latest of each is kept.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_next_warning() -> *const c_char {
    let next = with_messages(|messages| {
        (!messages.warnings.is_empty()).then(|| {
            messages.taken_warning = c_string(&messages.warnings.remove(0).to_string());
            messages.taken_warning.as_ptr()
        })
    });
    next.flatten().unwrap_or(ptr::null())
}
