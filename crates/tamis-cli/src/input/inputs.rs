//! The inputs of a command, and what can be asked of them.

use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use tamis::{CheckedHasher, KeyType, KeyTypes};

use super::feed::open_column;
use super::hashing::{key_type_of, wanted_by};
use super::keys::Keys;
use super::pass::{Pass, Piece};
use super::report::Report;
use super::source::{Source, is_regular_file};
use super::values::ValueArgs;
use crate::console::{self, note};
use crate::progress::Progress;
use crate::text::{Format, Options, Purpose, Reader, Wanted, excerpt};
use crate::units::counted;

pub const ONLY_HASHES: &str =
    "the filter holds hashes that a program made, so only that program can ask for a key";

pub struct Inputs {
    sources: Vec<Source>,
    options: Options,
    /// Those of the first Parquet file.
    stored_types: Option<KeyTypes>,
    min_keys: Option<u64>,
    prints_rows: bool,
    /// `None` for one a core.
    max_threads: Option<NonZeroUsize>,
}

impl Inputs {
    /// Checks every input, and reads none.
    pub fn new(paths: &[PathBuf], options: Options, min_keys: Option<u64>) -> Result<Self> {
        let (sources, mut stored_types) = (Source::all(paths)?, None);
        for source in &sources {
            let column = open_column(source, &options).with_context(|| source.to_string())?;
            stored_types = stored_types.or(column.map(|column| column.key_types()));
        }
        Ok(Self {
            sources,
            options,
            stored_types,
            min_keys,
            prints_rows: false,
            max_threads: Some(NonZeroUsize::MIN),
        })
    }

    /// Has each key read with the value that `args` give it.
    pub fn with_values(mut self, args: &ValueArgs) -> Result<Self> {
        args.apply(&mut self.options, &mut self.sources)?;
        Ok(self)
    }

    /// For a command that adds a value to each row that it prints.
    pub fn appending_values(mut self, appends: bool, allows_formulas: bool) -> Self {
        self.options.appends_values = appends;
        self.options.allows_formulas = allows_formulas;
        self
    }

    /// A line for each value that the key with this `hash` has, in the inputs that can be read again.
    pub fn places_of(&self, hasher: CheckedHasher, hash: u64) -> Result<Vec<String>> {
        const MOST_PLACES: usize = 10;
        let paths = Vec::from_iter(
            self.sources
                .iter()
                .filter_map(|it| Some(it.file_path()?.into())),
        );
        let files = Self::new(&paths, self.options.clone(), None)?.with_threads(self.max_threads);
        let (mut values, mut places) = (Vec::new(), Vec::new());
        let look = |keys: Keys| {
            for (index, value) in keys.spelled_values().enumerate() {
                if keys.hashes[index] == hash
                    && values.len() < MOST_PLACES
                    && values.iter().all(|known| known != value)
                {
                    values.push(value.to_vec());
                    let (place, key) = (keys.place_of(index), keys.shown(index));
                    places.push(format!("{place}: {key} has {}", excerpt(value)));
                }
            }
            Ok(())
        };
        console::silently(|| files.read_hashes(hasher, Purpose::Insert, look))?;
        Ok(places)
    }

    /// Further inputs, with the same options but no values.
    pub fn alongside(&self, paths: &[PathBuf]) -> Result<Self> {
        let options = Options {
            value: None,
            ..self.options.clone()
        };
        let others = Self::new(paths, options, None)?;
        let reads_stdin = |it: &Self| it.sources.iter().any(Source::is_standard_input);
        ensure!(
            !(reads_stdin(&others) && reads_stdin(self)),
            "standard input can give only one of the lists; name a file for the other"
        );
        Ok(others)
    }

    /// Has long files split and hashed on up to `most` threads, by default one a core.
    pub fn with_threads(self, most: Option<NonZeroUsize>) -> Self {
        Self {
            max_threads: most,
            ..self
        }
    }

    /// If `hides`, a message gives the place of a key and never the key, as for any hex filter.
    pub fn hiding_keys(mut self, hides: bool) -> Self {
        self.options.hides_keys = hides;
        self
    }

    /// Refuses to replace an input with `path`.
    pub fn spare(&self, path: &Path) -> Result<()> {
        match path.is_file() {
            true => self.refuse_output(Handle::from_path(path)),
            // Opening a named pipe would wait for its writer.
            false => Ok(()),
        }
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

    /// Whether `--min-keys` says how many keys are enough.
    pub fn has_min_keys(&self) -> bool {
        self.min_keys.is_some()
    }

    /// Whether the input is empty on purpose, as `/dev/null` is.
    pub fn is_null(&self) -> bool {
        self.sources.iter().all(Source::is_null_device)
    }

    /// Whether the only input is a person typing.
    pub fn is_keyboard(&self) -> bool {
        self.sources.iter().all(Source::is_keyboard)
    }

    /// The types of the first Parquet file's columns, domain for a hosts file, or else text.
    pub fn key_types(&self) -> Result<KeyTypes> {
        match (self.stored_types, &self.options.format) {
            (Some(stored), _) => Ok(stored),
            (None, Format::Hosts) => Ok(KeyType::Domain.into()),
            (None, _) => self.text_types(),
        }
    }

    /// As [`Self::key_types`], unless the first keys are addresses, digests or domain names.
    pub fn infer_key_types(&self) -> Result<KeyTypes> {
        let options = Options {
            wanted: Wanted::Any,
            ..self.options.clone()
        };
        for (index, source) in self
            .sources
            .iter()
            .enumerate()
            .take_while(|_| self.stored_types.is_none())
        {
            let reader = source.open(&options).with_context(|| source.to_string())?;
            let (kind, choice, is_empty) = (reader.kind, reader.choice.clone(), reader.is_empty());
            source.put_back(reader);
            if let Some(kind) = kind {
                // What the inputs before this one have turns out to be comments.
                for earlier in &self.sources[..index] {
                    earlier.put_back(Reader::new(io::empty(), &options)?);
                }
                let key_type = key_type_of(kind);
                let (keys, choice) = (
                    kind.plural(),
                    choice.map_or(String::new(), |it| format!(" {it}")),
                );
                note(format_args!(
                    "{source}: read as {keys}, as with --keys {key_type}{choice}"
                ));
                return Ok(key_type.into());
            } else if !is_empty {
                break;
            }
        }
        self.key_types()
    }

    /// Text, for each part of a key.
    fn text_types(&self) -> Result<KeyTypes> {
        let part_count = self.options.format.part_count().unwrap_or(1);
        Ok(KeyTypes::new(&vec![KeyType::Text; part_count])?)
    }

    /// Calls `visit` with the hashes of each batch, and returns how many keys there were.
    pub fn read_hashes(
        &self,
        hasher: CheckedHasher,
        purpose: Purpose,
        mut visit: impl FnMut(Keys) -> Result<()>,
    ) -> Result<u64> {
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
        hasher: CheckedHasher,
        purpose: Purpose,
        mut visit: impl FnMut(Piece) -> Result<ControlFlow<()>>,
    ) -> Result<u64> {
        self.read_prepared(hasher, purpose, |_, ()| {}, |piece, ()| visit(piece))
    }

    /// As [`Self::read`], but the thread that hashes a batch also calls `prepare`, and `visit` gets
    /// what that made of it.
    pub fn read_prepared<T: Default + Send>(
        &self,
        hasher: CheckedHasher,
        purpose: Purpose,
        prepare: impl Fn(Keys, &mut T) + Sync,
        mut visit: impl FnMut(Piece, &T) -> Result<ControlFlow<()>>,
    ) -> Result<u64> {
        ensure!(
            hasher.hasher().key_type() != Some(KeyType::Hash),
            ONLY_HASHES
        );
        let key_types = match (
            hasher.hasher().key_types(),
            self.options.format.part_count(),
        ) {
            (Some(types), Some(count)) if types.part_count() != count => bail!(
                "the filter holds {types} keys, so give --column or --field for {}, not {count}",
                counted(types.part_count() as u64, "part")
            ),
            (types, _) => types.unwrap_or(self.text_types()?),
        };
        let mut options = self.options.clone();
        options.hides_keys |= key_types.parts().any(|part| part == KeyType::Hex);
        (options.purpose, options.wanted) = (purpose, wanted_by(key_types));
        options.lacks_covering = hasher.hasher().has_ascii_rules();
        // Lines of any shape are as likely meant to be compared whole.
        if purpose == Purpose::Dedup && matches!(options.format, Format::Auto) {
            options.format = Format::Lines;
        }
        let (progress, mut report) = (self.progress(), Report::new(&options));
        let pass = Pass {
            options: &options,
            start: hasher,
            key_types,
            thread_count: self.thread_count(),
            progress: progress.bar(),
            prepare: &prepare,
            raised: Default::default(),
        };
        if pass
            .run(&self.sources, &mut report, &mut visit)?
            .is_continue()
        {
            report.conclude(self.min_keys)?;
        }
        Ok(report.key_count)
    }

    /// A thread that waits on a pipe could not be called back when the command is done.
    fn thread_count(&self) -> usize {
        let most = self.max_threads;
        if most == Some(NonZeroUsize::MIN) || !self.sources.iter().all(Source::is_file) {
            return 1;
        }
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        most.map_or(cores, |most| most.min(cores)).get()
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
