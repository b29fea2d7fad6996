//! One input: a file or standard input.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

pub struct Source {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// Of a regular file; a pipe has none.
    size: Option<u64>,
    is_parquet: bool,
}

impl Source {
    /// Checks that the input can be read, so that a slip in the last name costs no time.
    pub fn new(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self {
                path: None,
                size: None,
                is_parquet: false,
            });
        }
        let name = || path.display().to_string();
        let metadata = fs::metadata(path).with_context(name)?;
        ensure!(
            !metadata.is_dir(),
            "{}: is a directory; name the files in it",
            name()
        );
        // A pipe is left closed until its turn: its writer would take our closing it for the end.
        let mut head = Vec::new();
        if metadata.is_file() {
            File::open(path)
                .and_then(|file| file.take(5).read_to_end(&mut head))
                .with_context(name)?;
        }
        Ok(Self {
            path: Some(path.into()),
            size: metadata.is_file().then_some(metadata.len()),
            // Thrift follows the magic number; text that starts with these letters is text.
            is_parquet: head == b"PAR1\x15",
        })
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The path, if this is a Parquet file.
    pub fn parquet_path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| self.is_parquet)
    }

    pub fn is_named_as_table(&self) -> bool {
        let extension = self
            .path
            .as_deref()
            .and_then(Path::extension)
            .unwrap_or_default();
        extension.eq_ignore_ascii_case("csv") || extension.eq_ignore_ascii_case("tsv")
    }

    pub fn is_keyboard(&self) -> bool {
        self.path.is_none() && io::stdin().is_terminal()
    }

    /// Whether this is the regular file `other`, under any name.
    pub fn is(&self, other: &Handle) -> bool {
        let handle = match &self.path {
            None => Handle::stdin(),
            Some(path) if self.size.is_some() => Handle::from_path(path),
            Some(_) => return false,
        };
        handle.is_ok_and(|handle| handle == *other && is_regular_file(other))
    }

    /// Where a row is, for a message.
    pub fn place(&self, row: u64) -> String {
        let unit = if self.is_parquet { "value" } else { "line" };
        format!("{self}: {unit} {row}")
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match &self.path {
            None => Box::new(io::stdin()),
            Some(path) => Box::new(File::open(path)?),
        })
    }
}

pub fn is_regular_file(handle: &Handle) -> bool {
    let metadata = handle.as_file().metadata();
    metadata.is_ok_and(|metadata| metadata.is_file())
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            None => f.write_str("standard input"),
            Some(path) => path.display().fmt(f),
        }
    }
}
