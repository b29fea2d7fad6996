//! What a run records, and the CSV files that keep it.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::operation::Operation;
use crate::options::Workload;

pub const MACHINE_FILE: &str = "machine.md";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Ours,
    Released,
    Peer,
    Floor,
}

impl Side {
    /// Its flags outside the like-for-like operations: the harsher race for us.
    pub fn usual_flags(self) -> Flags {
        match self {
            Self::Peer => Flags::Native,
            Self::Ours | Self::Released | Self::Floor => Flags::Default,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flags {
    /// Cargo's release profile
    Default,
    /// For this CPU, with link-time optimisation and one codegen unit
    Native,
}

/// Tells contenders apart; the fields are those of [`Timing`].
#[derive(Clone)]
pub struct Label {
    pub side: Side,
    pub name: String,
    pub family: String,
    pub level: String,
    pub flags: Flags,
}

/// One operation of one contender at one size.
#[derive(Clone, Serialize, Deserialize)]
pub struct Timing {
    pub workload: Workload,
    pub key_count: usize,
    /// Which of our filters it is, or is shown beside.
    pub family: String,
    pub side: Side,
    pub name: String,
    /// The SIMD level of tamis, or a floor's prefetching. Empty for a peer.
    pub level: String,
    pub flags: Flags,
    pub operation: Operation,
    pub passes: usize,
    /// Nanoseconds a key, or instructions a key.
    pub best: f64,
    pub median: f64,
    pub bits_per_key: f64,
    /// If not, it gives every key some value.
    pub tells_absent_keys: bool,
    /// Measured over all the absent keys that the contender was asked for. A floor has none.
    pub fpr: Option<f64>,
    /// The most that a build held at once: the filter and its working memory, but not the keys.
    pub peak_bytes_per_key: Option<f64>,
    /// The date and the command of the run that measured it.
    pub run: String,
}

impl Timing {
    pub fn is_ours(&self) -> bool {
        self.side == Side::Ours
    }

    /// Timings that agree in this may be compared, so they must come from one run.
    fn contest(&self) -> (Workload, usize, &str, bool) {
        let is_build = self.operation.is_build();
        (self.workload, self.key_count, &self.family, is_build)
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
    /// As in [`Timing::run`].
    pub run: String,
}

pub fn save(path: &Path, rows: &[impl Serialize]) -> Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    for row in rows {
        writer.serialize(row)?;
    }
    Ok(writer.flush()?)
}

/// Adds `timings` to those saved, in place of any of the same contests.
pub fn add(path: &Path, timings: &[Timing]) -> Result<()> {
    let mut saved: Vec<Timing> = load(path)?;
    saved.retain(|old| timings.iter().all(|new| new.contest() != old.contest()));
    saved.extend_from_slice(timings);
    save(path, &saved)
}

/// Empty if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let rows = csv::Reader::from_path(path).and_then(|reader| reader.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}
