//! The file that a command is going to write, and its lock.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::console;

/// A place where a file can be written. The library does the writing, by renaming a finished file.
pub struct Target {
    name: PathBuf,
    path: PathBuf,
}

/// Keeps other updates of a file waiting until it is dropped, or the process ends.
pub struct Lock {
    _file: File,
}

impl Target {
    /// Fails now, and not after an hour of input, if `name` cannot be written.
    pub fn new(name: &Path) -> Result<Self> {
        let path = resolve(name).with_context(|| format!("cannot write {}", name.display()))?;
        Ok(Self {
            name: name.into(),
            path,
        })
    }

    /// The name that the user gave.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Where to write: the file itself and not a link to it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds the name of the file to an error from writing it.
    pub fn failure(&self) -> String {
        format!("{} was not written", self.name.display())
    }

    /// Takes `FILE.lock`, which stays behind: removing it would let two processes lock two files.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.lock_path();
        let context = || format!("cannot lock {}", path.display());
        // Another user's lock file may be read-only to us, which is enough to lock it.
        let file = File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(&path)
            .or_else(|error| File::open(&path).map_err(|_| error))
            .with_context(context)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                console::note(format_args!(
                    "tamis: waiting for another update of {}",
                    self.name.display()
                ));
                file.lock()
            }
            result => result.map_err(io::Error::from),
        }
        .with_context(context)?;
        Ok(Lock { _file: file })
    }

    /// The lock for replacing the file outright. A new file needs none: nobody can have loaded it.
    pub fn lock_if_in_use(&self) -> Result<Option<Lock>> {
        (self.path.exists() || self.lock_path().exists())
            .then(|| self.lock())
            .transpose()
    }

    fn lock_path(&self) -> PathBuf {
        self.path.with_added_extension("lock")
    }
}

fn resolve(name: &Path) -> Result<PathBuf> {
    ensure!(
        name != Path::new("-"),
        "name a file; standard output cannot be replaced whole"
    );
    let path = match fs::metadata(name) {
        Ok(found) if found.is_file() => fs::canonicalize(name)?,
        Ok(found) if found.is_dir() => bail!("it is a directory"),
        // Renaming over a device or a pipe would remove it.
        Ok(_) => bail!("it is not a regular file"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(name) {
            // A link to a file that is still to be made.
            Ok(linked) => return resolve(&std::path::absolute(name)?.with_file_name(linked)),
            Err(_) => std::path::absolute(name)?,
        },
        Err(error) => return Err(error.into()),
    };
    ensure!(
        !name.to_string_lossy().ends_with(std::path::is_separator),
        "it names a directory"
    );
    let directory = path.parent().context("it has no directory")?;
    ensure!(
        directory.is_dir(),
        "there is no directory {}",
        directory.display()
    );
    // `tempfile` would put the name of its trial file in the message.
    tempfile::tempfile_in(directory)
        .map_err(|error| io::Error::from(error.kind()))
        .with_context(|| format!("in directory {}", directory.display()))?;
    Ok(path)
}
