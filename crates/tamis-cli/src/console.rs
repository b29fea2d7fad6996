//! Results go to standard output, and everything else to standard error.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;

use crate::progress;

thread_local!(static IS_SILENT: Cell<bool> = const { Cell::new(false) });

/// Writes a line to standard error. Unlike `eprintln!`, it survives that being closed or full.
pub fn note(message: impl Display) {
    if IS_SILENT.get() {
        return;
    }
    // One write, so that the lines of processes that share a log stay apart.
    let line = format!("{message}\n");
    progress::suspend(|| drop(io::stderr().write_all(line.as_bytes())));
}

/// Runs `work` without this thread's notes, for input that has had them once.
pub fn silently<T>(work: impl FnOnce() -> T) -> T {
    IS_SILENT.set(true);
    let outcome = work();
    IS_SILENT.set(false);
    outcome
}

pub fn warn(message: impl Display) {
    note(format_args!("tamis: warning: {message}"));
}

pub fn report(error: &anyhow::Error) {
    note(format_args!("tamis: {error:#}"));
}

/// The reader of standard output has gone, as `head` does. That ends a command quietly.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ClosedPipe;

impl ClosedPipe {
    /// For a command whose exit status does not depend on anyone reading its output.
    pub fn forgive(error: anyhow::Error) -> Result<()> {
        error.downcast::<Self>().map(drop)
    }
}

/// Writes and flushes results.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
    {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        Err(error) => Err(anyhow::Error::new(error).context("cannot write to standard output")),
    }
}

/// A row that can be printed as a line.
pub trait Printable {
    fn append_to(self, output: &mut Vec<u8>);
}

/// Prints rows of the input, a batch at a time.
#[derive(Default)]
pub struct RowPrinter {
    pending: Vec<u8>,
    last_header: Option<Vec<u8>>,
}

impl RowPrinter {
    pub fn push(&mut self, row: impl Printable) {
        row.append_to(&mut self.pending);
    }

    /// Tables with one header join into one. Rows never stand under a header that is not theirs.
    pub fn push_header(&mut self, header: &[u8]) {
        let names = header.trim_ascii_end();
        match &self.last_header {
            Some(last) if last == names => return,
            Some(_) => warn("the inputs have different headers, so the output has more than one"),
            None => {}
        }
        self.last_header = Some(names.to_vec());
        self.pending.extend(header);
        self.pending
            .extend((!header.ends_with(b"\n")).then_some(b'\n'));
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flush_to(|rows| print(rows))
    }

    /// Hands the rows to `write`. They are gone even if that fails.
    pub fn flush_to(&mut self, write: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        let outcome = write(&self.pending);
        self.pending.clear();
        outcome
    }
}
