//! The inputs of a command, as batches of rows with the hashes of their keys.

mod column;
mod doubts;
mod pass;
mod source;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use tamis::{KeyHasher, KeyType};

use crate::parse;
use crate::progress::Progress;
use crate::text::{Batch, Format};
use column::ColumnReader;
use doubts::{Doubt, Doubts};
use pass::Pass;
use source::Source;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("part").args(["field", "column"]))]
pub struct InputArgs {
    /// Lists with a key a line, or tables; none or `-` is standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Take the key from the Nth field of each line, counted from 1
    #[arg(long, value_name = "N", value_parser = parse::field_index, help_heading = "Input")]
    field: Option<usize>,

    /// Take the key from this column of a CSV or Parquet file
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// What separates fields [default: a tab for --field; found from the header for --column]
    #[arg(long, value_name = "C", value_parser = parse::delimiter, requires = "part", help_heading = "Input")]
    delimiter: Option<u8>,
}

impl InputArgs {
    /// Checks every input, and reads none.
    pub fn check(mut self) -> Result<Inputs> {
        if self.inputs.is_empty() {
            self.inputs.push("-".into());
        }
        let format = match (self.field, self.column) {
            (Some(index), _) => Format::Field {
                index,
                delimiter: self.delimiter.unwrap_or(b'\t'),
            },
            (None, Some(name)) => Format::Column {
                name,
                delimiter: self.delimiter,
            },
            (None, None) => Format::Lines,
        };
        let sources = self
            .inputs
            .iter()
            .map(|path| Source::new(path))
            .collect::<Result<_>>()?;
        let inputs = Inputs {
            sources,
            format,
            prints_rows: false,
        };
        inputs
            .sources
            .iter()
            .try_for_each(|source| inputs.open_column(source).map(drop))?;
        Ok(inputs)
    }
}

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
            doubts: Doubts::new(self.doubts(hasher, purpose)),
            purpose,
            progress: self.progress(),
            visit: &mut visit,
        };
        for source in &self.sources {
            let flow = match self.open_column(source)? {
                Some(column) => pass.read_column(source, column)?,
                None => pass.read_text(source, &self.format)?,
            };
            if flow.is_break() {
                break;
            }
        }
        drop(pass.progress);
        pass.doubts.warn();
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

    fn doubts(&self, hasher: KeyHasher, purpose: Purpose) -> impl Iterator<Item = Doubt> {
        let is_text = matches!(hasher.key_type(), None | Some(KeyType::Text));
        let is_compared = purpose != Purpose::Dedup;
        [
            (Doubt::Spaces, is_compared && !hasher.trims()),
            (
                Doubt::OtherLetters,
                purpose == Purpose::Insert && hasher.ignores_case(),
            ),
            (
                Doubt::Quotes,
                is_compared && matches!(self.format, Format::Field { .. }),
            ),
            (
                Doubt::RewrittenNumber,
                is_compared || matches!(self.format, Format::Column { .. }),
            ),
        ]
        .into_iter()
        .filter_map(move |(doubt, applies)| (is_text && applies).then_some(doubt))
    }

    /// A bar would run into the rows, or into what is being typed.
    fn progress(&self) -> Progress {
        if self.sources.iter().any(Source::is_keyboard)
            || self.prints_rows && io::stdout().is_terminal()
        {
            return Progress::hidden();
        }
        let text_size = |source: &Source| source.size().filter(|_| source.parquet_path().is_none());
        Progress::reading(self.sources.iter().map(text_size).sum())
    }
}
