use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tamis::{AnyFilter, Builder, Filter, GrowingFilter, Insert, Kind};

use crate::console::{self, RowPrinter};
use crate::input::{InputArgs, Inputs, Piece, Purpose};
use crate::target::Target;
use crate::units::{self, Count, counted};
use crate::{ERROR_STATUS, Outcome, filter_file, interrupt, parse, progress};

const DEFAULT_FPR: f64 = 1e-6;

/// Print each line the first time its key is seen
///
/// No key is ever printed twice. A new line is dropped by chance, at the false-positive rate or
/// less. Blank lines pass through.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis dedup urls.txt > distinct.txt
  tamis dedup orders.csv --column order_id
  tail -f events.log | tamis dedup --field 3 --state seen.tamis")]
pub struct Args {
    /// The highest chance of dropping a new line [default: 1e-6]
    #[arg(long, value_name = "P", value_parser = parse::rate)]
    fpr: Option<f64>,

    /// Remember the keys in this file from one run to the next
    ///
    /// It is saved at the end of the input, and on SIGINT or SIGTERM; never after an error.
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    #[command(flatten)]
    input: InputArgs,
}

/// Between batches, every key in the filter has been printed and flushed, so it is safe to save.
struct Seen {
    filter: GrowingFilter,
    state: Option<Target>,
    printer: RowPrinter,
    is_new: Vec<bool>,
    read_count: u64,
    kept_count: u64,
}

/// Shared with the signal handler. Whoever takes it finishes the run; a failed batch discards it.
static SEEN: Mutex<Option<Seen>> = Mutex::new(None);

fn seen() -> MutexGuard<'static, Option<Seen>> {
    // A mutex alone is unfair: the main thread could take it batch after batch, as a signal waits.
    static QUEUE: Mutex<()> = Mutex::new(());
    let _next_in_line = QUEUE.lock();
    SEEN.lock().expect("a panic ends the process")
}

pub fn run(args: Args) -> Result<Outcome> {
    let inputs = args.input.resolve()?.printing()?;
    let state = args.state.as_deref().map(Target::new).transpose()?;
    if let Some(state) = state.as_ref().filter(|state| state.path().exists()) {
        // A first look, so that a mistaken name gets no lock file.
        as_state(
            filter_file::load_unverified(state.name())?,
            state.name(),
            args.fpr,
        )?;
    }
    let _lock = state.as_ref().map(Target::lock).transpose()?;
    let filter = match &state {
        Some(state) if state.path().exists() => {
            as_state(filter_file::load(state.name())?, state.name(), args.fpr)?
        }
        _ => create(&inputs, args.fpr)?,
    };

    let (hasher, failure) = (*filter.hasher(), state.as_ref().map(Target::failure));
    *seen() = Some(Seen {
        filter,
        state,
        printer: RowPrinter::default(),
        is_new: Vec::new(),
        read_count: 0,
        kept_count: 0,
    });
    if failure.is_some() {
        interrupt::before_dying(finish_early)?;
    }
    let result = inputs.read(hasher, Purpose::Dedup, |piece| {
        let mut slot = seen();
        let mut seen = slot
            .take()
            .expect("the signal handler never gives up the lock");
        seen.print_new(piece)?;
        *slot = Some(seen);
        Ok(ControlFlow::Continue(()))
    });
    match (result, failure) {
        (Ok(()), _) => seen()
            .take()
            .map_or(Ok(()), Seen::finish)
            .map(|()| Outcome::Success),
        // A fresh error, because a closed pipe is no quiet matter when it costs the state.
        (Err(error), Some(failure)) => Err(anyhow!("{failure}: {error:#}")),
        (Err(error), None) => Err(error),
    }
}

fn finish_early() -> MutexGuard<'static, Option<Seen>> {
    let mut slot = seen();
    progress::erase();
    if let Some(Err(error)) = slot.take().map(Seen::finish) {
        console::report(&error);
        std::process::exit(ERROR_STATUS.into());
    }
    slot
}

fn create(inputs: &Inputs, fpr: Option<f64>) -> Result<GrowingFilter> {
    let builder = Builder::new()
        .kind(Kind::Growing)
        .fpr(fpr.unwrap_or(DEFAULT_FPR));
    Ok(builder
        .key_type(inputs.key_type()?)
        .stream()?
        .finish()?
        .try_into()?)
}

fn as_state(filter: AnyFilter, path: &Path, fpr: Option<f64>) -> Result<GrowingFilter> {
    let AnyFilter::Growing(filter) = filter else {
        bail!(
            "{} is a {} filter; --state takes a new file, or one built with --kind growing",
            path.display(),
            filter.kind()
        );
    };
    ensure!(
        fpr.is_none_or(|fpr| fpr == filter.max_fpr()),
        "{} was started with a rate of {}, which cannot change; leave out --fpr",
        path.display(),
        units::rate(filter.max_fpr())
    );
    Ok(filter)
}

impl Seen {
    fn print_new(&mut self, piece: Piece) -> Result<()> {
        match piece {
            Piece::Header(header) => self.printer.push_header(header),
            Piece::Keys(keys) => {
                self.is_new.resize(keys.hashes.len(), false);
                self.filter.adopt(keys.hasher)?;
                self.filter
                    .insert_hash_many_reporting(keys.hashes, &mut self.is_new)?;
                for (row, is_new) in keys.answered(&self.is_new) {
                    if is_new.unwrap_or(true) {
                        self.printer.push(row);
                    }
                }
                self.read_count += self.is_new.len() as u64;
                self.kept_count += self.is_new.iter().filter(|&&is_new| is_new).count() as u64;
            }
        }
        self.printer.flush()
    }

    fn finish(self) -> Result<()> {
        if let Some(state) = &self.state {
            self.filter
                .save(state.path())
                .with_context(|| state.failure())?;
        }
        // The rate only rises, so no new key faced a higher one than the last.
        let rate = self.filter.fpr();
        let dropped = self.kept_count as f64 * rate / (1.0 - rate);
        let loss = if dropped < 0.5 {
            let chance = units::rate(dropped);
            format!("the chance that any new one was dropped is at most {chance}")
        } else {
            let count = counted(dropped.ceil() as u64, "new one");
            format!("expect at most {count} to have been dropped")
        };
        console::note(format_args!(
            "kept {} of {}; {loss}",
            Count(self.kept_count),
            counted(self.read_count, "key"),
        ));
        Ok(())
    }
}
