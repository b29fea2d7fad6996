//! The library's errors as Python's own exceptions.

use std::ffi::CString;
use std::path::Path;

use pyo3::exceptions::{
    PyKeyError, PyMemoryError, PyOSError, PyOverflowError, PyRuntimeWarning, PyTypeError,
    PyValueError,
};
use pyo3::prelude::*;
use tamis::binding::Warning;
use tamis::{Error, ErrorKind};

#[cold]
pub fn exception(error: Error) -> PyErr {
    worded(&error, error.to_string())
}

/// As [`exception`], with what a Python user can do about it.
#[cold]
pub fn with_advice(error: Error, advice: &str) -> PyErr {
    worded(&error, format!("{error}; {advice}"))
}

fn worded(error: &Error, message: String) -> PyErr {
    match error.kind() {
        ErrorKind::KeyMismatch | ErrorKind::WrongKind | ErrorKind::NoSuchOption => {
            PyTypeError::new_err(message)
        }
        ErrorKind::NotFound => PyKeyError::new_err(message),
        ErrorKind::Overfull => PyOverflowError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Io => {
            let kind = error
                .io_error()
                .map_or(std::io::ErrorKind::Other, |cause| cause.kind());
            std::io::Error::new(kind, message).into()
        }
        _ => PyValueError::new_err(message),
    }
}

/// As [`exception`], and names the file that `error` is about.
pub fn file_exception(error: Error, path: &Path) -> PyErr {
    match (
        error.kind(),
        error.io_error().and_then(|cause| cause.raw_os_error()),
    ) {
        // Given an errno, `OSError` picks its own subclass and words the message as `open` does.
        (_, Some(errno)) if cfg!(unix) => {
            PyOSError::new_err((errno, error.to_string(), path.as_os_str().to_owned()))
        }
        (ErrorKind::InvalidFile | ErrorKind::NewerFormat, _) => {
            PyValueError::new_err(format!("{}: {error}", path.display()))
        }
        _ => with_note(exception(error), format!("The file is {}.", path.display())),
    }
}

/// Says which row of a column `error` is about.
#[cold]
pub fn at_row(error: PyErr, row: usize) -> PyErr {
    with_note(error, format!("The key is in row {row}, counting from 0."))
}

/// Says which row of a column of values `error` is about.
#[cold]
pub fn at_value(error: PyErr, row: usize) -> PyErr {
    with_note(
        error,
        format!("The value is in row {row}, counting from 0."),
    )
}

/// Says which part of a key `error` is about.
#[cold]
pub fn in_part(error: PyErr, index: usize) -> PyErr {
    with_note(
        error,
        format!("This is about part {index} of the key, counting from 0."),
    )
}

fn with_note(error: PyErr, note: String) -> PyErr {
    Python::attach(|py| error.add_note(py, note).err().unwrap_or(error))
}

/// Issues each as a `RuntimeWarning` against the caller `stack_level` Python frames up.
#[inline]
pub fn warn(
    py: Python<'_>,
    warnings: impl IntoIterator<Item = Warning>,
    stack_level: i32,
) -> PyResult<()> {
    warnings.into_iter().try_for_each(|warning| {
        let category = py.get_type::<PyRuntimeWarning>();
        PyErr::warn(
            py,
            &category,
            &CString::new(warning.to_string())?,
            stack_level,
        )
    })
}
