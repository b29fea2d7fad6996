//! Letting Ctrl-C through while the GIL is released.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Taking the GIL can mean waiting for another thread, so it is done no more often than this.
const PERIOD: Duration = Duration::from_millis(100);

/// Runs Python's signal handlers now and then, for a thread that has released the GIL.
pub struct Signals {
    checked: Instant,
}

impl Signals {
    pub fn new() -> Self {
        Self {
            checked: Instant::now(),
        }
    }

    /// Fails with what a handler raised. It runs Python code, so no filter may be locked.
    pub fn check(&mut self) -> PyResult<()> {
        if self.checked.elapsed() >= PERIOD {
            Python::attach(|py| py.check_signals())?;
            self.checked = Instant::now();
        }
        Ok(())
    }
}

/// Runs `job` on a thread of its own, while this one watches for signals.
///
/// If a handler raises, `stop` is set. A job that is in the middle of a long step is not waited
/// for: it ends by itself, and its result is dropped.
pub fn watching<T: Send + 'static>(
    py: Python<'_>,
    stop: &AtomicBool,
    job: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().spawn(move || drop(sender.send(job())))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(PERIOD) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(
                    worker.join().expect_err("only a panic sends nothing"),
                ),
            }
            if let Err(raised) = Python::attach(|py| py.check_signals()) {
                stop.store(true, Ordering::Relaxed);
                // The process may be about to exit, so the job gets a moment to remove its file.
                _ = receiver.recv_timeout(3 * PERIOD);
                return Err(raised);
            }
        }
    })
}
