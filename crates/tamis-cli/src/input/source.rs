//! One input: a file or standard input.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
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
    /// Checks that each input can be read, so that a slip in the last name costs no time.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        paths.iter().map(|path| Self::new(path)).collect()
    }

    fn new(path: &Path) -> Result<Self> {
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
        let is_parquet = metadata.is_file() && is_parquet(path).with_context(name)?;
        Ok(Self {
            path: Some(path.into()),
            size: metadata.is_file().then_some(metadata.len()),
            is_parquet,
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
        let name = self.path.as_deref().and_then(Path::file_name);
        let name = name.unwrap_or_default().to_string_lossy().to_lowercase();
        let unpacked = name.trim_end_matches(".gz").trim_end_matches(".zst");
        unpacked.ends_with(".csv") || unpacked.ends_with(".tsv")
    }

    /// Whether a read never waits for a writer.
    pub fn is_file(&self) -> bool {
        match self.path {
            None => Handle::stdin().is_ok_and(|stdin| is_regular_file(&stdin)),
            Some(_) => self.size.is_some(),
        }
    }

    /// Whether this is `/dev/null`, which is how one asks for no keys.
    pub fn is_null_device(&self) -> bool {
        let null = Path::new("/dev/null");
        match &self.path {
            None => matches!((Handle::stdin(), Handle::from_path(null)), (Ok(a), Ok(b)) if a == b),
            Some(path) => path == null,
        }
    }

    pub fn is_standard_input(&self) -> bool {
        self.path.is_none()
    }

    pub fn is_keyboard(&self) -> bool {
        self.is_standard_input() && io::stdin().is_terminal()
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

    pub fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.path {
            None => Box::new(io::stdin()),
            Some(path) => Box::new(File::open(path)?),
        })
    }
}

/// Text may start with the letters of either magic number, so each needs a second sign.
fn is_parquet(path: &Path) -> io::Result<bool> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    file.by_ref().take(5).read_to_end(&mut head)?;
    let magic = match &head[..] {
        // The first byte of a page's header, unless the page is encrypted.
        b"PAR1\x15" => return Ok(true),
        [magic @ .., _] if magic == b"PAR1" || magic == b"PARE" => magic,
        _ => return Ok(false),
    };
    // The length of a footer, whose high byte is zero, comes before the number at the end.
    let mut tail = Vec::new();
    file.seek(SeekFrom::End(-(head.len() as i64)))?;
    file.read_to_end(&mut tail)?;
    Ok(tail.strip_prefix(b"\0") == Some(magic))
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
