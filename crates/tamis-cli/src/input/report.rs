//! What a pass tells the user about its inputs. Each thing is said once, and as soon as it is
//! known, because a stream may never end.

use anyhow::{Result, ensure};
use tamis::binding::{Warning, WarningKind};

use super::batch::Batch;
use super::source::Source;
use crate::console::{note, warn};
use crate::text::{self, Block, Header, Mark, Options, Purpose, excerpt};
use crate::units::{Count, counted};

/// After so many objects without the wanted field, and none with it, its name is in doubt.
const OBJECTS_WITHOUT_FIELD: u64 = 1000;

/// `message` as it may be shown: if keys are hidden, without the one that it quotes.
pub fn told(options: &Options, mut message: String) -> String {
    if let (true, Some(start), Some(end)) =
        (options.hides_keys, message.find('"'), message.rfind('"'))
    {
        let rest = message[end + 1..].trim_start_matches("...").len();
        message.replace_range(start..message.len() - rest, "the key");
    }
    message
}

/// The rows or inputs of one sort.
#[derive(Default)]
struct Tally {
    count: u64,
    /// What is said of the first.
    first: String,
}

impl Tally {
    fn add(&mut self, count: u64, describe_first: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe_first();
        }
        self.count += count;
    }
}

/// What has been seen of the input that is being read.
#[derive(Default)]
struct Seen {
    has_keys: bool,
    /// Whether it has more than white space.
    has_text: bool,
    is_field_doubted: bool,
    skipped: Tally,
    absent_fields: Tally,
    left_out: Tally,
}

pub struct Report<'a> {
    options: &'a Options,
    kinds_given: Vec<WarningKind>,
    pub key_count: u64,
    empty_sources: Tally,
    seen: Seen,
}

impl<'a> Report<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            kinds_given: Vec::new(),
            key_count: 0,
            empty_sources: Tally::default(),
            seen: Seen::default(),
        }
    }

    pub fn note_header(&mut self, source: &Source, header: &Header) {
        self.seen.has_text = true;
        if header.has_preamble {
            let line = header.line;
            warn(format_args!(
                "{source}: the header is on line {line}; what is above it is skipped"
            ));
        }
    }

    pub fn note_batch(&mut self, source: &Source, batch: &Batch, key_count: usize) {
        let is_first = !self.seen.has_keys;
        self.seen.has_keys |= key_count > 0;
        self.key_count += key_count as u64;
        match batch {
            Batch::Spelled(block) => self.note_text(source, block),
            Batch::Binary(block) if is_first && is_text(block) => warn(format_args!(
                "{source}: the column is binary, so its keys are hexadecimal, but it seems to hold \
                 text; for text keys, build with --keys text"
            )),
            Batch::Binary(_) | Batch::Signed(_) | Batch::Unsigned(_) | Batch::Values(_) => {}
        }
    }

    /// Gives the library's `warnings`, whose keys may be in `batch`.
    pub fn pass_on(&mut self, warnings: Vec<Warning>, source: &Source, batch: &Batch) {
        for warning in warnings {
            if !self.kinds_given.contains(&warning.kind()) {
                self.kinds_given.push(warning.kind());
                let key = warning.key().unwrap_or_default();
                let place = batch.place_of(key).map_or(String::new(), |it| it + ": ");
                let key = told(self.options, excerpt(key));
                warn(format_args!("{source}: {place}{key}: {warning}"));
            }
        }
    }

    fn note_text(&mut self, source: &Source, block: &Block) {
        let seen = &mut self.seen;
        seen.has_text |= !block.text().trim_ascii().is_empty();
        seen.has_keys |= !block.rules().is_empty();
        if let Some(skipped) = block.skipped() {
            let (unit, number, cause) = (block.unit(), skipped.first_number, &skipped.first_cause);
            (seen.skipped).add(skipped.count, || {
                format!("{source}: {unit} {number}: {cause}")
            });
        }
        if let Some((count, row)) = block.marked(Mark::LeftOut) {
            seen.left_out.add(count, || row.place());
        }
        if let Some((count, row)) = block.marked(Mark::AbsentField) {
            let names = || format!("{:?}", text::field_names(row.text()));
            seen.absent_fields.add(count, names);
        }
        self.doubt_field_name(source, OBJECTS_WITHOUT_FIELD);
    }

    fn doubt_field_name(&mut self, source: &Source, least_count: u64) {
        let Tally { count, first } = &self.seen.absent_fields;
        if *count >= least_count && !self.seen.has_keys && !self.seen.is_field_doubted {
            warn(format_args!(
                "{source}: no object has a value at the --column; the first has {first}"
            ));
            self.seen.is_field_doubted = true;
        }
    }

    pub fn end_source(&mut self, source: &Source) -> Result<()> {
        self.doubt_field_name(source, 1);
        let seen = std::mem::take(&mut self.seen);
        if let Tally { count: 1.., first } = &seen.skipped {
            let rows = counted(seen.skipped.count, "malformed row");
            warn(format_args!("skipped {rows}, the first at {first}"));
        }
        if let Tally { count: 1.., first } = &seen.left_out {
            let rules = counted(seen.left_out.count, "rule");
            note(format_args!(
                "{source}: left out {rules} of a kind that does not block a whole domain, first on {first}"
            ));
        }
        if !seen.has_keys && !seen.is_field_doubted && !source.is_null_device() {
            let is_blank = !seen.has_text && source.parquet_path().is_none();
            ensure!(
                !(is_blank && self.options.purpose == Purpose::Except),
                "--except: {source} is empty, as after a download that failed; \
                 if there are no exceptions, give /dev/null or a file of comments"
            );
            self.empty_sources.add(1, || source.to_string());
        }
        Ok(())
    }

    /// For the `names` that a zone allows all beneath, but not themselves.
    pub fn refuse_wildcards(&self, names: &[Vec<u8>]) -> Result<()> {
        let Some(name) = names.first().map(|name| excerpt(name)) else {
            return Ok(());
        };
        let cause = format!("an exception for all beneath {name} would let that name through too");
        ensure!(
            self.options.skips_bad,
            "{cause}; give it an `rpz-passthru.` record of its own, or leave the exception out with --skip-bad"
        );
        let count = counted(names.len() as u64, "exception");
        warn(format_args!("skipped {count}: {cause}"));
        Ok(())
    }

    /// After the last input. A download that failed often leaves few keys or none.
    pub fn conclude(&self, min_keys: Option<u64>) -> Result<()> {
        if let Some(min_keys) = min_keys {
            ensure!(
                self.key_count >= min_keys,
                "the input has {}, fewer than --min-keys {}",
                counted(self.key_count, "key"),
                Count(min_keys)
            );
        }
        match (&self.empty_sources, self.options.purpose, self.key_count) {
            (Tally { count: 0, .. }, ..)
            | (_, Purpose::Query | Purpose::Remove | Purpose::Dedup, _) => {}
            (_, _, 0) => {}
            (Tally { count: 1, first }, ..) => warn(format_args!("{first} has no keys")),
            (Tally { count, first }, ..) => {
                warn(format_args!("{count} inputs have no keys, such as {first}"))
            }
        }
        Ok(())
    }
}

/// Hive and Impala have stored strings as plain binary.
fn is_text(block: &Block) -> bool {
    let is_printable = |text: &str| !text.contains(char::is_control);
    block.keys().any(|value| !value.is_empty())
        && (block.keys()).all(|value| str::from_utf8(value).is_ok_and(is_printable))
}
