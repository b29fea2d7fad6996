use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use tamis::{AnyFilter, Builder, Filter, KeyType, Kind, ThresholdLayout, ThresholdOptions};

use crate::input::{InputArgs, Purpose};
use crate::target::Target;
use crate::units::{self, counted};
use crate::{Outcome, console, filter_file, memory, parse};

/// Build a filter from lists or tables of keys
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis build denied.txt -o denied.tamis
  tamis build users.csv --column email --ignore-case --fpr 1e-6 -o users.tamis
  tamis build hashes.txt --keys hex --field 1 --delimiter : --memory 512M -o breached.tamis
  seq 1000000 | tamis build --keys int --capacity 5M -o ids.tamis")]
pub struct Args {
    /// Where to write the filter
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The kind of filter; auto is line, or bloom with --capacity
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = kind_names())]
    kind: String,

    /// The highest false-positive rate, such as 1e-6, 1% or 2^-16 [default: 1/256]
    #[arg(long, value_name = "P", value_parser = parse::rate, allow_negative_numbers = true)]
    fpr: Option<f64>,

    /// The size, in place of a rate
    #[arg(long, value_name = "B", conflicts_with = "fpr")]
    bits_per_key: Option<f64>,

    /// Make room for this many keys in all, such as 5M, for `add` and `merge`
    #[arg(long, value_name = "N", value_parser = parse::count)]
    capacity: Option<u64>,

    /// The seed of the hash functions
    #[arg(long, value_name = "S", value_parser = parse::seed, default_value_t = 0)]
    seed: u64,

    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The most memory to use, such as 512M; a line filter spills to TMPDIR [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse::size)]
    memory: Option<u64>,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    threshold: Option<ThresholdArgs>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Key rules, which the filter remembers")]
struct RuleArgs {
    /// What the keys are [default: text, or the type of a Parquet column]
    #[arg(long, value_name = "TYPE", ignore_case = true, value_parser = parse::one_of::<KeyType>(["text", "int", "hex"]))]
    keys: Option<KeyType>,

    /// Drop spaces and tabs around each key
    #[arg(long)]
    trim: bool,

    /// Take A to Z and a to z as the same letters
    #[arg(long)]
    ignore_case: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Threshold filter; each of these implies --kind threshold")]
struct ThresholdArgs {
    /// Where the thresholds are kept [default: inline]
    #[arg(long, value_name = "L", ignore_case = true)]
    #[arg(value_parser = parse::one_of::<ThresholdLayout>(ThresholdLayout::ALL.iter().map(|l| l.name())))]
    layout: Option<ThresholdLayout>,

    /// The width of a block: 64, 128, 256 or 512 [default: 512]
    #[arg(long, value_name = "N")]
    block_bits: Option<u32>,

    /// The width of a threshold [default: 4]
    #[arg(long, value_name = "N")]
    threshold_bits: Option<u32>,

    /// How many keys a block accepts before it closes [default: the best for the rate]
    #[arg(long, value_name = "N")]
    block_capacity: Option<u32>,

    /// How many bits a key sets [default: the best for the rate]
    #[arg(long, value_name = "N")]
    probes: Option<u32>,
}

impl ThresholdArgs {
    fn options(&self) -> ThresholdOptions {
        let mut options = given(
            ThresholdOptions::new(),
            ThresholdOptions::layout,
            self.layout,
        );
        options = given(options, ThresholdOptions::block_bits, self.block_bits);
        options = given(
            options,
            ThresholdOptions::threshold_bits,
            self.threshold_bits,
        );
        options = given(
            options,
            ThresholdOptions::block_capacity,
            self.block_capacity,
        );
        given(options, ThresholdOptions::probes, self.probes)
    }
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
    let inputs = args.input.resolve()?;
    let target = Target::new(&args.output)?;
    inputs.spare(target.path())?;
    let key_type = args.rules.keys.map_or_else(|| inputs.key_type(), Ok)?;
    let mut stream = builder.key_type(key_type).stream()?;

    inputs.read_hashes(*stream.hasher(), Purpose::Insert, |keys| {
        stream
            .insert_hash_many(keys.hashes)
            .with_context(|| target.failure())
    })?;
    let _lock = target.lock_if_in_use()?;
    let filter = filter_file::save(stream, &target)?;
    if let Some(asked) = args.fpr {
        warn_of_collisions(&filter, asked);
    }
    Ok(Outcome::Success)
}

impl Args {
    fn builder(&self) -> Result<Builder> {
        let kind = (!self.kind.eq_ignore_ascii_case("auto"))
            .then(|| self.kind.parse())
            .transpose()?;
        let mut builder = Builder::new()
            .seed(self.seed)
            .trim(self.rules.trim)
            .ignore_case(self.rules.ignore_case);
        builder = given(builder, Builder::kind, kind);
        builder = given(builder, Builder::fpr, self.fpr);
        builder = given(builder, Builder::bits_per_key, self.bits_per_key);
        builder = given(builder, Builder::capacity, self.capacity);
        builder = given(
            builder,
            Builder::threads,
            self.threads.map(NonZeroUsize::get),
        );
        builder = given(
            builder,
            Builder::memory,
            self.memory.or_else(memory::default_cap),
        );
        let threshold = self.threshold.as_ref().map(ThresholdArgs::options);
        Ok(given(builder, Builder::threshold, threshold))
    }
}

/// Sets an option if the user gave it, and otherwise leaves it to the library.
fn given<O, V>(options: O, set: fn(O, V) -> O, value: Option<V>) -> O {
    match value {
        Some(value) => set(options, value),
        None => options,
    }
}

/// No filter can turn away an absent key whose whole hash is that of a member.
fn warn_of_collisions(filter: &AnyFilter, asked: f64) {
    let collision_rate = filter.key_count() as f64 / 2f64.powi(64);
    if collision_rate > 0.01 * asked && filter.fpr() > asked {
        console::warn(format_args!(
            "with {}, 64-bit hashes that collide raise the rate from {} to {}",
            counted(filter.key_count(), "key"),
            units::rate(asked),
            units::rate(filter.fpr())
        ));
    }
}
