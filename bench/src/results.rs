//! What a run records, and the CSV files that keep it.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::abi::Call;
use crate::contender::OUR_PREFIX;
use crate::options::KeyKind;

pub const MACHINE_FILE: &str = "machine.md";
pub const FILTERS_FILE: &str = "filters.csv";
pub const SCALING_FILE: &str = "scaling.csv";
pub const JOBS_FILE: &str = "jobs.csv";

/// The name of each family's floor.
pub const FLOOR: &str = "floor";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Allocate and fill, with one call
    Build,
    /// Allocate and fill, with a call for each key
    BuildSingle,
    /// Allocate and fill, on two threads
    BuildTwoThreads,
    /// Ask for absent keys, with one call
    Batch,
    /// Ask for present keys, with one call
    BatchPresent,
    /// Ask for absent keys, with a call for each
    Single,
    /// Ask for present keys, with a call for each
    SinglePresent,
    /// Ask for absent keys from two threads, in batches if there is such a call
    QueryTwoThreads,
}

impl Operation {
    pub fn is_build(self) -> bool {
        matches!(
            self,
            Self::Build | Self::BuildSingle | Self::BuildTwoThreads
        )
    }

    pub fn asks_for_members(self) -> bool {
        matches!(self, Self::BatchPresent | Self::SinglePresent)
    }

    pub fn call(self) -> Call {
        match self {
            Self::Build | Self::Batch | Self::BatchPresent => Call::Batch,
            Self::BuildSingle | Self::Single | Self::SinglePresent => Call::Single,
            Self::BuildTwoThreads | Self::QueryTwoThreads => Call::TwoThreads,
        }
    }
}

/// One operation of one contender at one size. Times are nanoseconds a key.
#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub keys: KeyKind,
    pub key_count: usize,
    pub family: String,
    pub name: String,
    pub variant: String,
    pub operation: Operation,
    pub passes: usize,
    pub best_ns: f64,
    pub median_ns: f64,
    pub bits_per_key: f64,
    /// Measured over all the absent keys that the contender was asked for. A floor has none.
    pub fpr: Option<f64>,
    /// The most that a build held at once: the filter and its working memory, but not the keys.
    pub peak_bytes_per_key: Option<f64>,
}

impl Timing {
    pub fn is_ours(&self) -> bool {
        self.name.starts_with(OUR_PREFIX)
    }

    pub fn is_on_integers(&self, key_count: usize) -> bool {
        self.keys == KeyKind::Integers && self.key_count == key_count
    }
}

/// The fastest pass of one program over one whole job.
#[derive(Serialize, Deserialize)]
pub struct JobTiming {
    pub job: String,
    pub program: String,
    pub line_count: usize,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

pub fn save(path: &Path, rows: &[impl Serialize]) -> Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    for row in rows {
        writer.serialize(row)?;
    }
    Ok(writer.flush()?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let rows = csv::Reader::from_path(path).and_then(|reader| reader.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}
