//! Where the lines go, and how far it can be known that they have arrived.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use same_file::{Handle, is_same_file};
use tamis::binding::OutputFile;

use super::earlier::Earlier;
use super::pipe;
use crate::console;
use crate::target::Target;
use crate::text::Header;

/// No call waits until a pipe is empty, so it is looked at this often.
const POLL: Duration = Duration::from_millis(5);
/// A longer wait at the end of a run looks like a hang, unless it is explained.
const SILENT_WAIT: Duration = Duration::from_secs(5);
const STDOUT_FAILURE: &str = "cannot write to standard output";

#[derive(Default)]
pub struct Output {
    /// `None` for standard output.
    file: Option<(PathBuf, File)>,
    /// Until the first line is written after it.
    earlier: Mutex<Option<Earlier>>,
    written: AtomicU64,
    announces_waits: AtomicBool,
}

impl Output {
    pub fn standard(has_state: bool) -> Result<Self> {
        let earlier = earlier_in_stdout(has_state).context(STDOUT_FAILURE)?;
        Ok(Self {
            earlier: earlier.into(),
            ..Self::default()
        })
    }

    pub fn append_to(path: PathBuf, state: Option<&Target>) -> Result<Self> {
        ensure!(
            !state.is_some_and(|state| is_state(&path, state)),
            "{} is both the state and the output",
            path.display()
        );
        let file = open(&path).with_context(|| failure(&path))?;
        let earlier = Earlier::read(&file).with_context(|| failure(&path))?;
        Ok(Self {
            file: Some((path, file)),
            earlier: earlier.into(),
            ..Self::default()
        })
    }

    pub fn write(&self, lines: &[u8]) -> Result<()> {
        // Otherwise the first new line would be lost in the old one. Cutting that off could destroy
        // a whole line of somebody else's.
        let earlier = self.earlier().take_if(|_| !lines.is_empty());
        if earlier.is_some_and(|earlier| earlier.is_cut_short()) {
            self.append(b"\n")?;
            console::warn(
                "the last line of the output had no line end, and now has one; a crash may have cut it short",
            );
        }
        self.append(lines)
    }

    fn earlier(&self) -> MutexGuard<'_, Option<Earlier>> {
        self.earlier.lock().expect("a panic ends the process")
    }

    fn append(&self, lines: &[u8]) -> Result<()> {
        match &self.file {
            Some((path, file)) => (&*file).write_all(lines).with_context(|| failure(path))?,
            None => console::print(lines)?,
        }
        self.written.fetch_add(lines.len() as u64, SeqCst);
        Ok(())
    }

    /// A table that an earlier run began is carried on under the header that it has.
    pub fn write_header(&self, header: &Header) -> Result<()> {
        let mut line = header.text.clone();
        line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
        let mut slot = self.earlier();
        let Some(earlier) = &*slot else {
            return self.append(&line);
        };
        if let Some(rest) = earlier.rest_of(&line) {
            *slot = None;
            return self.append(rest);
        }
        earlier
            .check_table(header)
            .with_context(|| match &self.file {
                Some((path, _)) => failure(path),
                None => STDOUT_FAILURE.into(),
            })
    }

    /// How many bytes this run has written.
    pub fn written(&self) -> u64 {
        self.written.load(SeqCst)
    }

    /// From now on, a long wait in [`Self::deliver`] is explained.
    pub fn announce_waits(&self) {
        self.announces_waits.store(true, SeqCst);
    }

    /// Returns once the first `length` bytes are on the disk, or have been read from the pipe.
    pub fn deliver(&self, length: u64) -> Result<()> {
        if let Some((path, file)) = &self.file {
            return sync(file).with_context(|| failure(path));
        }
        let context = STDOUT_FAILURE;
        let stdout = Handle::stdout().context(context)?;
        match stdout.as_file() {
            file if file.metadata().is_ok_and(|it| it.is_file()) => sync(file).context(context),
            other => self.await_reader(other, length),
        }
    }

    fn await_reader(&self, stdout: &File, length: u64) -> Result<()> {
        let started = Instant::now();
        loop {
            // Counted first: a write that comes between then only makes the reader seem further back.
            let written_since = self.written() - length;
            let backlog = pipe::backlog(stdout).context("cannot ask the pipe")?;
            if length == 0 || backlog.bytes <= written_since {
                return Ok(());
            }
            ensure!(
                backlog.has_reader,
                "standard output was closed with lines still unread"
            );
            if started.elapsed() > SILENT_WAIT && self.announces_waits.swap(false, SeqCst) {
                console::note("tamis: waiting for the output to be read before saving the state");
            }
            thread::sleep(POLL);
        }
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Neither file need exist yet.
fn is_state(path: &Path, state: &Target) -> bool {
    is_same_file(path, state.path()).unwrap_or(false)
        || OutputFile::new(path).is_ok_and(|output| output.path() == state.path())
}

fn open(path: &Path) -> Result<File> {
    ensure!(
        fs::metadata(path).map_or(true, |found| found.is_file()),
        "it is not a regular file; for a stream, leave out -o"
    );
    let extension = path.extension().unwrap_or_default();
    ensure!(
        !["gz", "zst", "xz", "bz2", "zip", "xlsx", "parquet"]
            .iter()
            .any(|it| extension == *it),
        "it is named as a compressed or binary file, and dedup appends plain text"
    );
    let mut options = File::options();
    let file = options.read(true).append(true).create(true).open(path)?;
    // Syncing a new file does not sync its name. Not every system can open a directory.
    let directory = fs::canonicalize(path)?.with_file_name("");
    _ = File::open(directory).and_then(|directory| directory.sync_all());
    Ok(file)
}

/// What the file of `>> FILE` holds.
fn earlier_in_stdout(has_state: bool) -> Result<Option<Earlier>> {
    let Ok(stdout) = Handle::stdout() else {
        return Ok(None);
    };
    let mut file = stdout.as_file();
    let has_text = file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    // What was written through this very descriptor is a script's own, such as a heading.
    if !has_text || !has_state && file.stream_position()? > 0 {
        return Ok(None);
    }
    // Standard output is open for writing only. On Linux this opens its file anew.
    match File::open("/proc/self/fd/1") {
        Ok(file) => Earlier::read(&file),
        // A line that ran on from an unfinished one would be lost, with its key saved.
        Err(_) if has_state => {
            bail!("cannot see whether its file ends in a whole line; name that file with -o")
        }
        Err(_) => Ok(None),
    }
}

/// A file system that has no sync has no disk to wait for.
fn sync(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}
