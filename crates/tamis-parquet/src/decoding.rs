//! Calls into the `parquet` crate, whose errors and panics become our errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::{io, thread};

use parquet::errors::ParquetError;

use crate::error::{Error, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// The crate's decoders panic on some damaged input.
pub(crate) fn decoding<T>(call: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    silence_caught_panics();
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_DECODING.set(false);
    outcome
        .map_err(|_| Error::corrupt("damaged data"))?
        .map_err(translate)
}

/// A panic is printed before it is caught. All others still reach the program's own hook.
fn silence_caught_panics() {
    static HOOKED: Once = Once::new();
    // A panic that aborts must be heard, and a thread that is unwinding cannot change the hook.
    if cfg!(panic = "unwind") && !thread::panicking() {
        HOOKED.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !IS_DECODING.get() {
                    report(panic);
                }
            }));
        });
    }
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
