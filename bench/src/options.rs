//! The command line.

use std::{fmt, num::NonZeroUsize, path::PathBuf};

use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::operation::Operation;
use crate::results::Flags;

/// Times tamis against its last release, other filter libraries and the memory floor.
///
/// Counts take the suffixes k and M, and lists are separated by commas.
#[derive(Parser)]
#[command(after_help = "To time one filter in a second or two:\n  \
    tamis-bench filters --only line --sizes 100k --workloads integers --operations batch,single")]
pub struct Options {
    #[arg(value_enum, default_value_t = Mode::All)]
    pub mode: Mode,

    /// Keys in a filter [default: 100k,100M; for scaling, 1k to 100M; for instructions, 100k]
    #[arg(long, value_delimiter = ',', value_parser = parse_count)]
    sizes: Vec<usize>,

    /// Families, named after our filters (bloom, line and so on), or values [default: all]
    #[arg(long, value_delimiter = ',')]
    pub only: Vec<String>,

    /// Whom to race: released, peers, floor, the name of a peer, or nobody
    #[arg(long, value_delimiter = ',', default_value = "released,peers,floor")]
    against: Vec<String>,

    /// What to time [default: all, less what is slow and tells little]
    #[arg(long, value_enum, value_delimiter = ',')]
    operations: Vec<Operation>,

    /// Leave out half of the operations
    #[arg(long, value_enum)]
    skip: Option<Half>,

    /// Kinds of key, and rates
    #[arg(long, value_enum, value_delimiter = ',')]
    #[arg(default_value = "integers,low-rate,strings")]
    pub workloads: Vec<Workload>,

    /// SIMD levels of tamis, or `best` [default: all that this CPU has]
    #[arg(long, value_delimiter = ',')]
    pub levels: Vec<String>,

    /// Compiler flags of the like-for-like operations
    #[arg(long, value_enum, value_delimiter = ',')]
    #[arg(default_value = "default,native")]
    pub flags: Vec<Flags>,

    /// More peers, which take minutes to compile
    #[arg(long, value_delimiter = ',', value_parser = ["parquet", "sux"])]
    pub with: Vec<String>,

    /// Leave the peers the pages that `malloc` gives by default, instead of huge ones
    #[arg(long)]
    pub small_pages: bool,

    /// Timed passes of each query [default: 100 at 100k keys, 50 at 100M]
    #[arg(long)]
    pub query_passes: Option<NonZeroUsize>,

    /// Timed passes of each build [default: from 50 at 100k keys down to 2 at 100M]
    #[arg(long)]
    pub build_passes: Option<NonZeroUsize>,

    /// Lines of input in the whole jobs
    #[arg(long, default_value = "5M", value_parser = parse_count)]
    pub lines: usize,

    /// The tamis program for the whole jobs [default: a release build of this checkout]
    #[arg(long, value_name = "FILE")]
    pub tamis: Option<PathBuf>,

    /// Compile what this run needs, and stop
    #[arg(long, conflicts_with = "no_compile")]
    pub compile_only: bool,

    /// Use what was last compiled
    #[arg(long)]
    pub no_compile: bool,

    /// Where results are saved [default: target/results]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    #[arg(long, hide = true)]
    pub restarted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Filters, scaling and cli
    All,
    /// Our filters against the last release, the peers and the floors
    Filters,
    /// As filters, but counts instructions under Valgrind, which is free of noise
    Instructions,
    /// Time and peak memory a key, from 1k to 100M keys
    Scaling,
    /// Whole jobs of the command line, against DCSO bloom, awk and huniq
    Cli,
    /// Writes the saved results to results.md, and draws the plots of the manual
    Report,
}

impl Mode {
    pub fn file_name(self) -> String {
        format!("{}.csv", name_of(&self))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Half {
    Builds,
    Queries,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// Integers at a rate of 1/256
    Integers,
    /// Integers at a rate of 1e-6
    LowRate,
    /// Strings of 8 to 24 letters at a rate of 1/256
    Strings,
}

impl Workload {
    pub fn fpr(self) -> f64 {
        match self {
            Self::LowRate => 1e-6,
            Self::Integers | Self::Strings => crate::FPR,
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Integers => "integers",
            Self::LowRate => "integers at 1e-6",
            Self::Strings => "strings",
        })
    }
}

impl Options {
    pub fn sizes_or<'a>(&'a self, default: &'a [usize]) -> &'a [usize] {
        if self.sizes.is_empty() {
            default
        } else {
            &self.sizes
        }
    }

    pub fn wants(&self, opponent: &str) -> bool {
        self.against.iter().any(|name| name == opponent)
    }

    pub fn named_peers(&self) -> impl Iterator<Item = &String> {
        let groups = ["released", "peers", "floor", "nobody"];
        let names = self.against.iter();
        names.filter(move |name| !groups.contains(&name.as_str()))
    }

    pub fn names_operations(&self) -> bool {
        !self.operations.is_empty()
    }

    pub fn operations(&self) -> Vec<Operation> {
        let mut operations = match self.mode {
            _ if self.names_operations() => self.operations.clone(),
            Mode::Scaling => vec![Operation::Build, Operation::Batch, Operation::Single],
            _ => Operation::value_variants().to_vec(),
        };
        let half = |o: &Operation| {
            if o.is_build() {
                Half::Builds
            } else {
                Half::Queries
            }
        };
        operations.retain(|operation| Some(half(operation)) != self.skip);
        operations
    }
}

/// As on the command line.
pub fn name_of(value: &impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

fn parse_count(text: &str) -> Result<usize, String> {
    const LIMITS: std::ops::RangeInclusive<usize> = 1_000..=1_000_000_000;

    let digits = text
        .replace(['k', 'K'], "000")
        .replace(['m', 'M'], "000000");
    let count = digits.parse().ok().filter(|count| LIMITS.contains(count));
    count.ok_or_else(|| "expected a count from 1k to 1000M".to_owned())
}

/// The inverse of `parse_count`.
pub fn format_count(count: usize) -> String {
    if count.is_multiple_of(1_000_000) {
        format!("{}M", count / 1_000_000)
    } else if count.is_multiple_of(1_000) {
        format!("{}k", count / 1_000)
    } else {
        count.to_string()
    }
}
