//! The command line.

use std::{fmt, num::NonZeroUsize, path::PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::contender::OUR_PREFIX;
use crate::results::Operation;

/// Times tamis against other filter libraries and against the memory floor.
///
/// Counts take the suffixes k and M, and lists are separated by commas.
#[derive(Parser)]
#[command(after_help = "To time one filter in a second or two:\n  \
    tamis-bench filters --only tamis-line --sizes 100k --keys integers --levels best")]
pub struct Options {
    #[arg(value_enum, default_value_t = Mode::All)]
    pub mode: Mode,

    /// Keys in a filter [default: 100k,100M; for scaling, 1k to 100M]
    #[arg(long, value_delimiter = ',', value_parser = parse_count)]
    sizes: Vec<usize>,

    /// Contenders (tamis-line, xorf) or families (bloom, prefix, growing, fuse, threshold, line)
    #[arg(long, value_delimiter = ',')]
    pub only: Vec<String>,

    /// What to time [default: everything]
    #[arg(long, value_enum, value_delimiter = ',', hide_default_value = true)]
    #[arg(default_values_t = Operation::value_variants().to_vec())]
    pub operations: Vec<Operation>,

    /// Kinds of key
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "integers,words"
    )]
    pub keys: Vec<KeyKind>,

    /// SIMD levels of tamis, or `best`; targets are judged at the first [default: all this CPU has]
    #[arg(long, value_delimiter = ',')]
    levels: Vec<String>,

    /// A UTF-8 list with one word a line [default: /usr/share/dict/words]
    #[arg(long, value_name = "FILE")]
    pub words: Option<PathBuf>,

    /// Include sux, which takes minutes to compile
    #[arg(long)]
    pub sux: bool,

    /// Timed passes of each query, over a million fresh keys each [default: 40 up to 100k keys, then 10]
    #[arg(long)]
    pub query_passes: Option<NonZeroUsize>,

    /// Timed passes of each build [default: from 100 at 100k keys down to 2 at 100M]
    #[arg(long)]
    pub build_passes: Option<NonZeroUsize>,

    /// Lines of input in the whole jobs
    #[arg(long, default_value = "5M", value_parser = parse_count)]
    pub lines: usize,

    /// The tamis program for the whole jobs [default: a release build of this checkout]
    #[arg(long, value_name = "FILE")]
    pub tamis: Option<PathBuf>,

    /// Where results and plots are saved
    #[arg(long, value_name = "DIR")]
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/target/results"))]
    pub out: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Filters, scaling and cli
    All,
    /// Our filters against the peers and the floors
    Filters,
    /// Time and peak memory a key, from 1k to 100M keys
    Scaling,
    /// Whole jobs of the command line, against DCSO bloom and awk
    Cli,
    /// Redraw tables and plots from saved results
    Report,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyKind {
    Integers,
    Words,
}

impl fmt::Display for KeyKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Integers => "integers",
            Self::Words => "words",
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

    /// False when only our filters are named, so that the peers need not even be compiled.
    pub fn wants_peers(&self) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| !name.starts_with(OUR_PREFIX))
    }

    /// The levels to time. There is at least one.
    pub fn simd_levels(&self) -> Result<Vec<&'static str>> {
        let available = crate::ours::simd_levels();
        if self.levels.is_empty() {
            return Ok(available);
        }
        let mut levels = Vec::new();
        for name in &self.levels {
            let level = available
                .iter()
                .find(|&level| level == name || name == "best");
            ensure!(
                level.is_some(),
                "--levels: this CPU has {}",
                available.join(", ")
            );
            levels.extend(level);
        }
        Ok(levels)
    }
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
