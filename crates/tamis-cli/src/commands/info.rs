use std::path::PathBuf;

use anyhow::Result;
use tamis::binding::Value;
use tamis::{Filter, Kind};

use crate::filter_file::Access;
use crate::text::without_controls;
use crate::units::{self, Count, Size};
use crate::{Outcome, console};

/// Describe a filter: its kind, keys, size, rate, key rules, values and note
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

const NAME_WIDTH: usize = 16;

pub fn run(args: Args) -> Result<Outcome> {
    // Its figures are soon had, and it may be larger than memory.
    let filter = Access::verifying(true).load_any_kind(&args.file)?;
    let facts = filter.facts().into_iter();
    console::print(if args.json {
        let fields = facts.map(|(name, value)| (name, for_programs(value)));
        format!(
            "{}\n",
            without_controls(&serde_json::Value::from_iter(fields).to_string())
        )
    } else {
        let line = |(name, value): (&str, Value)| {
            let text = for_people(name, value, filter.kind());
            format!("{:<NAME_WIDTH$}{text}\n", name.replace('_', " "))
        };
        facts
            .filter(|(_, value)| *value != Value::None)
            .map(line)
            .collect()
    })?;
    Ok(Outcome::Success)
}

fn for_programs(value: Value) -> serde_json::Value {
    match value {
        Value::None => serde_json::Value::Null,
        Value::Bool(flag) => flag.into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Ints(numbers) => numbers.into(),
        text => text.to_string().into(),
    }
}

fn for_people(name: &str, value: Value, kind: Kind) -> String {
    match (name, value) {
        ("keys", Value::Int(count)) => {
            let qualifier = match kind {
                Kind::Bloom | Kind::Growing => " (estimated)",
                Kind::Prefix => " (repeats included)",
                _ => "",
            };
            format!("{}{qualifier}", Count(count))
        }
        ("capacity" | "exceptions" | "labels" | "window_keys", Value::Int(count)) => {
            Count(count).to_string()
        }
        ("bytes", Value::Int(bytes)) => format!("{} ({})", Count(bytes), Size(bytes)),
        ("bits_per_key", Value::Float(bits)) => format!("{bits:.2}"),
        ("fpr", Value::Float(rate)) => units::rate(rate),
        ("key_lengths", lengths) => format!("{lengths} bytes"),
        // Later lines are indented, so that a note cannot pass for other facts.
        (_, Value::Text(text)) => {
            let lines = Vec::from_iter(text.lines().map(without_controls));
            lines.join(&format!("\n{:NAME_WIDTH$}", ""))
        }
        (_, other) => other.to_string(),
    }
}
