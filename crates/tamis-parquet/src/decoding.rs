//! Calls into the `parquet` crate, whose errors and panics become our errors.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::ParquetError;

use crate::error::{Error, Result};

/// The crate's decoders panic on some damaged input.
pub(crate) fn decoding<T>(call: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|_| Error::corrupt("damaged data"))?
        .map_err(translate)
}

/// Not a `From` impl, which would make the `parquet` crate part of our API.
fn translate(error: ParquetError) -> Error {
    match error {
        ParquetError::NYI(what) => Error::unsupported(what),
        // Decompressors report bad data as I/O errors too, but never with an OS code.
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(cause) if cause.raw_os_error().is_some() => Error::from(*cause),
            Ok(cause) => Error::corrupt(format!("damaged data ({cause})")),
            Err(cause) => Error::corrupt(format!("damaged data ({cause})")),
        },
        other => Error::corrupt(format!("damaged data ({other})")),
    }
}
