use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;
use tamis::{AnyFilter, Filter, KeyType};

use crate::units::{self, Count, Size};
use crate::{Outcome, console, filter_file};

/// Describe a filter: its kind, keys, size, rate and key rules
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis info denied.tamis
  tamis info denied.tamis --json | jq .fpr")]
pub struct Args {
    /// The filter
    file: PathBuf,

    /// Print one JSON object, for programs
    #[arg(long)]
    json: bool,
}

/// One line of the description, for programs and for people.
struct Fact {
    field: &'static str,
    value: Value,
    text: String,
}

impl Fact {
    fn new(field: &'static str, value: impl Into<Value>, text: impl ToString) -> Self {
        Self {
            field,
            value: value.into(),
            text: text.to_string(),
        }
    }

    fn plain(field: &'static str, value: impl Into<Value> + ToString + Copy) -> Self {
        Self::new(field, value, value)
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    let facts = facts(&filter_file::load(&args.file)?).into_iter();
    console::print(if args.json {
        format!(
            "{}\n",
            Value::from_iter(facts.map(|fact| (fact.field, fact.value)))
        )
    } else {
        let known = facts.filter(|fact| !fact.value.is_null());
        known
            .map(|fact| format!("{:<15} {}\n", fact.field.replace('_', " "), fact.text))
            .collect()
    })?;
    Ok(Outcome::Success)
}

fn facts(filter: &AnyFilter) -> Vec<Fact> {
    let (key_count, capacity, bytes) = (
        filter.key_count(),
        filter.capacity(),
        filter.size_in_bytes(),
    );
    let (bits_per_key, rate, hasher) = (filter.bits_per_key(), filter.fpr(), filter.hasher());
    let key_type = hasher.key_type().map(KeyType::name);
    let qualifier = match filter {
        AnyFilter::Bloom(_) | AnyFilter::Growing(_) => " (estimated)",
        AnyFilter::Prefix(_) => " (repeats included)",
        _ => "",
    };
    let mut facts = vec![
        Fact::plain("kind", filter.kind().name()),
        Fact::new(
            "keys",
            key_count,
            format!("{}{qualifier}", Count(key_count)),
        ),
        Fact::new("capacity", capacity, Count(capacity.unwrap_or_default())),
        Fact::new(
            "bytes",
            bytes,
            format!("{} ({})", Count(bytes), Size(bytes)),
        ),
        Fact::new("bits_per_key", bits_per_key, format!("{bits_per_key:.2}")),
        Fact::new("fpr", rate, units::rate(rate)),
        Fact::new("key_type", key_type, key_type.unwrap_or_default()),
        Fact::plain("trim", hasher.trims()),
        Fact::plain("ignore_case", hasher.ignores_case()),
        Fact::plain("seed", hasher.seed()),
    ];
    if let AnyFilter::Threshold(filter) = filter {
        facts.extend([
            Fact::plain("layout", filter.layout().name()),
            Fact::plain("block_bits", filter.block_bits()),
            Fact::plain("threshold_bits", filter.threshold_bits()),
            Fact::plain("block_capacity", filter.block_capacity()),
            Fact::plain("probes", filter.probes()),
        ]);
    }
    facts
}
