use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use tamis::binding::{CheckedBuild, Value};
use tamis::{Builder, CheckedHasher, KeyTypes, Kind, Merge, ThresholdLayout};

use crate::input::{InputArgs, Inputs, Keys, Purpose, ValueArgs};
use crate::target::Target;
use crate::{Outcome, console, filter_file, memory, parse};

/// Build a filter from lists or tables of keys
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis build denied.txt -o denied.tamis
  tamis build hosts.gz --format hosts --except allowed.txt --min-keys 1000 -o denied.tamis
  tamis build users.csv --column email --ignore-case --fpr 1e-6 -o users.tamis
  tamis build hashes.txt --keys hex --field 1 --delimiter : --memory 512M -o breached.tamis
  tamis build ads.txt malware.txt --label-inputs -o lists.tamis
  tamis build words.csv --column word --value count --bands 1,10,100 -o words.tamis
  seq 1000000 | tamis build --keys int --capacity 5M -o ids.tamis")]
pub struct Args {
    /// Where to write the filter
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// Write over a file that is no filter
    #[arg(long)]
    force: bool,

    /// The kind of filter; auto is line, or bloom with --capacity
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = kind_names())]
    kind: String,

    /// The highest false-positive rate, such as 1e-6, 1% or 2^-16 [default: 1/256; 1e-9 for domains, addresses and growing filters]
    #[arg(long, value_name = "P", value_parser = parse::rate, allow_negative_numbers = true)]
    fpr: Option<f64>,

    /// The size, in place of a rate
    #[arg(long, value_name = "B", conflicts_with = "fpr")]
    bits_per_key: Option<f64>,

    /// Make room for this many keys in all, such as 5M, for `add` and `merge`
    #[arg(long, value_name = "N", value_parser = parse::count)]
    capacity: Option<u64>,

    /// Let a Bloom filter take keys past its capacity, now and in `add`, at an ever higher rate
    #[arg(long, requires = "capacity")]
    allow_overfill: bool,

    /// The seed of the hash functions
    #[arg(long, value_name = "S", value_parser = parse::seed, default_value_t = 0)]
    seed: u64,

    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The most memory to use, such as 512M; a line filter spills to TMPDIR [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse::size)]
    memory: Option<u64>,

    /// A text to store with the filter, such as where its keys came from; `info` shows it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Keys that must never match, even if the input has them: a plain list, or a file like the input
    #[arg(long, value_name = "FILE")]
    except: Vec<PathBuf>,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    values: ValueArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    threshold: ThresholdArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Key rules, which the filter remembers")]
pub struct RuleArgs {
    /// What the keys are: text, int, int128, hex, domain, ip, uuid, decimal, date, timestamp, timestamptz,
    /// or a list such as int,text [default: text, or the types of Parquet columns; build also recognises
    /// domain names, addresses and digests]
    #[arg(long, value_name = "TYPE")]
    pub keys: Option<KeyTypes>,

    /// Drop spaces and tabs around each key
    #[arg(long)]
    pub trim: bool,

    /// Ignore the case of letters, in any script
    #[arg(long)]
    pub ignore_case: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Threshold filter; each of these implies --kind threshold")]
struct ThresholdArgs {
    /// Where the thresholds are kept [default: inline]
    #[arg(long, hide_short_help = true, value_name = "L", ignore_case = true)]
    #[arg(value_parser = parse::one_of::<ThresholdLayout>(ThresholdLayout::ALL.iter().map(|l| l.name())))]
    layout: Option<ThresholdLayout>,

    /// The width of a block: 64, 128, 256 or 512 [default: 512]
    #[arg(long, hide_short_help = true, value_name = "N")]
    block_bits: Option<u32>,

    /// The width of a threshold [default: 4]
    #[arg(long, hide_short_help = true, value_name = "N")]
    threshold_bits: Option<u32>,

    /// How many keys a block accepts before it closes [default: the best for the rate]
    #[arg(long, hide_short_help = true, value_name = "N")]
    block_capacity: Option<u32>,

    /// How many bits a key sets [default: the best for the rate]
    #[arg(long, hide_short_help = true, value_name = "N")]
    probes: Option<u32>,
}

fn kind_names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        ["auto"]
            .into_iter()
            .chain(Kind::ALL.iter().map(|kind| kind.name())),
    )
}

pub fn run(args: Args) -> Result<Outcome> {
    let builder = args.builder()?;
    let mut inputs = args.input.resolve()?.with_values(&args.values)?;
    // The room that a cap leaves for input is that of one thread.
    if args.memory.is_none() {
        inputs = inputs.with_threads(args.threads);
    }
    let exceptions = inputs.alongside(&args.except)?;
    inputs.spare(&args.output)?;
    exceptions.spare(&args.output)?;
    let target = Target::for_filter(&args.output, args.force)?;
    let key_types = args.rules.keys.map_or_else(|| inputs.key_types(), Ok)?;
    let start = |key_types| match args.values.are_given() {
        true => CheckedBuild::with_values(builder.clone().key_types(key_types)),
        false => CheckedBuild::new(builder.clone().key_types(key_types)),
    };
    let mut build = start(key_types)?;
    if !args.except.is_empty() {
        // Before any input is read, as not every kind takes exceptions.
        build.hasher_for_exceptions().context("--except")?;
    }
    if args.rules.keys.is_none() {
        // Only now, as it waits for input and a slip in the options should not.
        drop(build);
        build = start(inputs.infer_key_types()?)?;
    }

    let hasher = build.hasher_for_inserts();
    let explain = |error| with_places(error, &inputs, &hasher);
    let mut input_index = 0;
    let mut insert = |keys: Keys| {
        if keys.are_exceptions || !args.values.are_given() {
            return filter_file::insert(&mut build, keys);
        }
        ensure!(
            keys.input_index() >= input_index || args.values.merge() != Some(Merge::First),
            "Adblock rules count only after all other lists, so with --merge first name them last"
        );
        if !keys.hashes.is_empty() {
            input_index = keys.input_index();
        }
        (build.insert_hashed_with_values(keys.hasher.clone(), keys.hashes, &keys.values()))
            .map_err(|error| keys.locate(error))
    };
    let insert = |keys: Keys| insert(keys).with_context(|| target.failure());
    let key_count =
        (inputs.read_hashes(hasher.clone(), Purpose::Insert, insert)).map_err(explain)?;
    // A download that failed leaves none.
    let may_start_empty = build.takes_inserts() && (!target.path().exists() || inputs.is_null());
    ensure!(
        key_count > 0 || may_start_empty || inputs.has_min_keys(),
        "{}: the input has no keys; --min-keys 0 builds an empty filter",
        target.failure()
    );
    // They follow the inserts, so that a digest of another length than theirs is noticed.
    if !args.except.is_empty() {
        let hasher = build.hasher_for_exceptions()?;
        let count = exceptions.read_hashes(hasher, Purpose::Except, |keys| {
            filter_file::exclude(&mut build, keys).with_context(|| target.failure())
        })?;
        if count == 0 {
            console::warn("--except gave no keys");
        }
    }
    let _lock = target.lock_if_in_use()?;
    filter_file::save(build, &target).map_err(explain)?;
    Ok(Outcome::Success)
}

/// If `error` is that a key has two values, adds the lines that give them. The build knows only its hash.
fn with_places(error: anyhow::Error, inputs: &Inputs, hasher: &CheckedHasher) -> anyhow::Error {
    let Some(hash) = error.downcast_ref().and_then(tamis::Error::key_hash) else {
        return error;
    };
    let mut places = inputs.places_of(hasher.clone(), hash).unwrap_or_default();
    if places.len() < 2 {
        places
            .push("only a file that is named as an input can be read again to find the key".into());
    }
    anyhow!("{error:#} (--merge)\n  {}", places.join("\n  "))
}

impl Args {
    fn builder(&self) -> Result<Builder> {
        let (rules, shape) = (&self.rules, &self.threshold);
        let options: [(&str, Value); _] = [
            ("kind", self.kind.as_str().into()),
            ("fpr", self.fpr.into()),
            ("bits_per_key", self.bits_per_key.into()),
            ("capacity", self.capacity.into()),
            ("allow_overfill", self.allow_overfill.into()),
            ("seed", self.seed.into()),
            ("threads", self.threads.map(|n| n.get() as u64).into()),
            ("memory", self.memory.or_else(memory::default_cap).into()),
            ("note", self.note.as_deref().into()),
            ("trim", rules.trim.into()),
            ("ignore_case", rules.ignore_case.into()),
            ("merge", self.values.merge().map(Merge::name).into()),
            ("layout", shape.layout.map(ThresholdLayout::name).into()),
            ("block_bits", shape.block_bits.into()),
            ("threshold_bits", shape.threshold_bits.into()),
            ("block_capacity", shape.block_capacity.into()),
            ("probes", shape.probes.into()),
        ];
        let set = |builder: Builder, (name, value)| builder.option(name, value);
        Ok(options
            .into_iter()
            .try_fold(self.values.rounding(Builder::new()), set)?)
    }
}
