//! The inputs of a command, as batches of rows with the hashes of their keys.

mod args;
mod column;
mod doubts;
mod pass;
mod source;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use tamis::{KeyHasher, KeyType};

use crate::progress::Progress;
use crate::text::{Batch, Format};
pub use args::InputArgs;
use column::ColumnReader;
use pass::Pass;
use source::{Source, is_regular_file};

/// What the keys are read for, which decides what is worth a warning.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Insert,
    Query,
    /// Keys are compared with each other only, so any spelling will do.
    Dedup,
}

pub enum Piece<'a> {
    /// The header row of a CSV table.
    Header(&'a [u8]),
    Keys(Keys<'a>),
}

/// A batch of rows, and a hash for each that is not blank.
pub struct Keys<'a> {
    batch: Batch<'a>,
    pub hashes: &'a [u64],
}

impl<'a> Keys<'a> {
    pub fn texts(&self) -> Vec<&'a [u8]> {
        self.batch.rows().filter_map(|row| row.key).collect()
    }

    /// Pairs each row with the answer for its hash; a blank row has none.
    pub fn answered(&self, answers: &'a [bool]) -> impl Iterator<Item = (&'a [u8], Option<bool>)> {
        let mut answers = answers.iter().copied();
        self.batch
            .rows()
            .map(move |row| (row.text, row.key.and_then(|_| answers.next())))
    }
}

pub struct Inputs {
    sources: Vec<Source>,
    format: Format,
    prints_rows: bool,
}

impl Inputs {
    /// Refuses to replace an input with `path`.
    pub fn spare(&self, path: &Path) -> Result<()> {
        self.refuse_output(Handle::from_path(path))
    }

    /// For a command that prints rows as it reads: it must not read what it prints.
    pub fn printing(mut self) -> Result<Self> {
        self.refuse_output(Handle::stdout())?;
        self.prints_rows = true;
        Ok(self)
    }

    fn refuse_output(&self, output: io::Result<Handle>) -> Result<()> {
        if let Ok(output) = output
            && let Some(source) = self.sources.iter().find(|source| source.is(&output))
        {
            bail!("{source} is both an input and the output");
        }
        Ok(())
    }

    /// Whether the only input is a person typing.
    pub fn is_keyboard(&self) -> bool {
        self.sources.iter().all(Source::is_keyboard)
    }

    /// The type of the first Parquet column, or else text.
    pub fn key_type(&self) -> Result<KeyType> {
        let first = self
            .sources
            .iter()
            .find_map(|source| self.open_column(source).transpose());
        Ok(first
            .transpose()?
            .map_or(KeyType::Text, |column| column.key_type()))
    }

    /// Calls `visit` with the hashes of each batch.
    pub fn read_hashes(
        &self,
        hasher: KeyHasher,
        purpose: Purpose,
        mut visit: impl FnMut(Keys) -> Result<()>,
    ) -> Result<()> {
        self.read(hasher, purpose, |piece| {
            if let Piece::Keys(keys) = piece {
                visit(keys)?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Calls `visit` with each header and batch, until it breaks.
    pub fn read(
        &self,
        hasher: KeyHasher,
        purpose: Purpose,
        mut visit: impl FnMut(Piece) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        ensure!(
            hasher.key_type() != Some(KeyType::Hash),
            "the filter holds hashes that a program made, so only that program can ask for a key"
        );
        let mut pass = Pass {
            hasher,
            hashes: Vec::new(),
            format: &self.format,
            raised: Vec::new(),
            purpose,
            progress: self.progress(),
            visit: &mut visit,
        };
        for source in &self.sources {
            let flow = match self.open_column(source)? {
                Some(column) => pass.read_column(source, column)?,
                None => pass.read_text(source)?,
            };
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn open_column(&self, source: &Source) -> Result<Option<ColumnReader>> {
        let Some(path) = source.parquet_path() else {
            return Ok(None);
        };
        let Format::Column { name, .. } = &self.format else {
            bail!("{source}: this is a Parquet file; pick its keys with --column NAME");
        };
        ColumnReader::open(path, name)
            .map(Some)
            .with_context(|| source.to_string())
    }

    /// A bar would run into what is being typed, or into rows that reach the terminal, as those
    /// in a pipe may.
    fn progress(&self) -> Progress {
        let prints_to_file = || Handle::stdout().is_ok_and(|stdout| is_regular_file(&stdout));
        if self.sources.iter().any(Source::is_keyboard) || self.prints_rows && !prints_to_file() {
            return Progress::hidden();
        }
        let text_size = |source: &Source| source.size().filter(|_| source.parquet_path().is_none());
        Progress::reading(self.sources.iter().map(text_size).sum())
    }
}
