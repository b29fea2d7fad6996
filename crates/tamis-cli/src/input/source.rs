//! One input: a file or standard input.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use crate::text::{Options, Purpose, Reader};

#[derive(Default)]
pub struct Source {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// Of a regular file; a pipe has none.
    size: Option<u64>,
    is_parquet: bool,
    opened: Mutex<Option<Reader>>,
    /// Where it stands among the inputs.
    pub index: usize,
    /// The value of all its keys.
    pub label: Option<String>,
}

impl Source {
    /// Checks that each input can be read, so that a slip in the last name costs no time.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let new = |(index, path): (_, &PathBuf)| {
            Ok(Self {
                index,
                ..Self::new(path)?
            })
        };
        paths.iter().enumerate().map(new).collect()
    }

    fn new(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::default());
        }
        let name = path.display().to_string();
        let metadata = fs::metadata(path).with_context(|| match name.contains("://") {
            true => format!("{name}: tamis fetches no URL; download it, or pipe in `curl -fsSL`"),
            false => name.clone(),
        })?;
        ensure!(
            !metadata.is_dir(),
            "{name}: is a directory; name the files in it"
        );
        Ok(Self {
            path: Some(path.into()),
            size: metadata.is_file().then_some(metadata.len()),
            // A pipe is left closed until its turn: its writer would take our closing it for the end.
            is_parquet: metadata.is_file() && is_parquet(path).context(name)?,
            ..Self::default()
        })
    }

    /// An input of `text`, which stands in for this one.
    pub fn with_text(&self, text: Vec<u8>, options: &Options) -> Result<Self> {
        Ok(Self {
            path: Some("the Adblock rules".into()),
            opened: Some(Reader::new(io::Cursor::new(text), options)?).into(),
            index: self.index,
            label: self.label.clone(),
            ..Self::default()
        })
    }

    /// The path, if the input can be read from it again.
    pub fn file_path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| self.size.is_some())
    }

    /// The name of its file without extensions. `/dev/fd/63`, which a shell makes up, is none.
    pub fn name(&self) -> Option<&str> {
        let path = self.path.as_deref()?;
        if ["/dev", "/dev/fd", "/proc/self/fd"].contains(&path.parent()?.to_str().unwrap_or("")) {
            return None;
        }
        path.file_prefix()?.to_str()
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The path, if this is a Parquet file.
    pub fn parquet_path(&self) -> Option<&Path> {
        self.path.as_deref().filter(|_| self.is_parquet)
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

    /// Starts to read it as text, or goes on with the reader that was put back.
    pub fn open(&self, options: &Options) -> Result<Reader> {
        if let Some(reader) = self.opened.lock().ok().and_then(|mut it| it.take()) {
            return Ok(reader);
        }
        let options = &Options {
            is_live: matches!(options.purpose, Purpose::Query | Purpose::Dedup) && !self.is_file(),
            ..options.clone()
        };
        Ok(match &self.path {
            None => Reader::new(io::stdin(), options)?,
            Some(path) => Reader::new(File::open(path)?, options)?,
        })
    }

    /// Keeps a reader that has given no rows yet, since a pipe can be opened only once.
    pub fn put_back(&self, reader: Reader) {
        *self.opened.lock().unwrap_or_else(PoisonError::into_inner) = Some(reader);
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
