//! A file with no name, which the system frees however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::base::error::{Error, Result, error};

pub(crate) struct TempFile {
    file: File,
    /// What was appended with success. A failed append may have left more.
    length: u64,
}

/// Says where the trouble is, as the user may never have thought of that disk.
fn explained(cause: io::Error) -> Error {
    let directory = std::env::temp_dir();
    Error::from(cause).while_doing(format_args!(
        "cannot use a temporary file in {} (TMPDIR)",
        directory.display()
    ))
}

impl TempFile {
    pub(crate) fn new() -> Result<Self> {
        // On bare WebAssembly even asking for the temporary directory panics.
        if cfg!(target_os = "unknown") {
            return Err(error!(
                OutOfMemory,
                "the build would pass its memory cap, and this target has no files to spill to"
            ));
        }
        Ok(Self {
            file: tempfile::tempfile().map_err(explained)?,
            length: 0,
        })
    }

    pub(crate) fn len(&self) -> u64 {
        self.length
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file
            .seek(SeekFrom::Start(self.length))
            .and_then(|_| self.file.write_all(bytes))
            .map_err(explained)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file
            .seek(SeekFrom::Start(offset))
            .and_then(|_| self.file.read_exact(bytes))
            .map_err(explained)
    }

    pub(crate) fn into_reader(mut self) -> Result<impl Read> {
        self.file.rewind().map_err(explained)?;
        Ok(self.file.take(self.length))
    }
}
