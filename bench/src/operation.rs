//! What is timed.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tamis_bench_contest::Call;

/// Queries are of absent keys and gets of present ones, unless the name says otherwise.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Allocate and fill, with one call
    Build,
    /// Allocate and fill, with a call for each key
    BuildSingle,
    /// Allocate and fill, on two threads
    BuildTwoThreads,
    /// Get the values of present keys, with one call
    GetBatch,
    /// Get the values of present keys, with a call for each
    GetSingle,
    /// Get the values of absent keys, with one call
    GetBatchAbsent,
    /// Get the values of absent keys, with a call for each
    GetSingleAbsent,
    /// Ask with one call
    Batch,
    /// Ask for present keys, with one call
    BatchPresent,
    /// Ask for 128 keys a call
    Batch128,
    /// Ask for 16 keys a call
    Batch16,
    /// Ask with a call for each key
    Single,
    /// Ask for present keys, with a call for each
    SinglePresent,
    /// Ask with one call, through `AnyFilter`
    AnyBatch,
    /// Ask with a call for each key, through `AnyFilter`
    AnySingle,
    /// Ask from two threads, in batches if there is such a call
    QueryTwoThreads,
    /// Remove a few keys from a full filter, with one call
    Remove,
    /// Remove a few keys from a full filter, with a call for each
    RemoveSingle,
    /// Put back a few removed keys, with one call
    Refill,
    /// Put back a few removed keys, with a call for each
    RefillSingle,
    /// Like for like: allocate and fill, with a call for each ready-made hash
    HashInsert,
    /// Like for like: ask with a call for each ready-made hash
    Hash,
    /// Like for like: as `hash`, but each waits for the last
    Chain,
}

impl Operation {
    /// The heading of its column, and its call.
    fn details(self) -> (&'static str, Call) {
        match self {
            Self::Build => ("Build", Call::Batch),
            Self::BuildSingle => ("Build, singly", Call::Single),
            Self::BuildTwoThreads => ("Build, 2 threads", Call::TwoThreads),
            Self::GetBatch => ("Get, batch", Call::Batch),
            Self::GetSingle => ("Get, single", Call::Single),
            Self::GetBatchAbsent => ("Get absent, batch", Call::Batch),
            Self::GetSingleAbsent => ("Get absent, single", Call::Single),
            Self::Batch => ("Batch", Call::Batch),
            Self::BatchPresent => ("Batch, present", Call::Batch),
            Self::Batch128 => ("Batches of 128", Call::Batches(128)),
            Self::Batch16 => ("Batches of 16", Call::Batches(16)),
            Self::Single => ("Single", Call::Single),
            Self::SinglePresent => ("Single, present", Call::Single),
            Self::AnyBatch => ("Any, batch", Call::AnyBatch),
            Self::AnySingle => ("Any, single", Call::AnySingle),
            Self::QueryTwoThreads => ("Query, 2 threads", Call::TwoThreads),
            Self::Remove => ("Remove", Call::Batch),
            Self::RemoveSingle => ("Remove, singly", Call::Single),
            Self::Refill => ("Refill", Call::Batch),
            Self::RefillSingle => ("Refill, singly", Call::Single),
            Self::HashInsert => ("Insert a hash", Call::Single),
            Self::Hash => ("Ask a hash", Call::Single),
            Self::Chain => ("Chain", Call::Chain),
        }
    }

    pub fn heading(self) -> &'static str {
        self.details().0
    }

    pub fn call(self) -> Call {
        self.details().1
    }

    pub fn is_build(self) -> bool {
        matches!(
            self,
            Self::Build | Self::BuildSingle | Self::BuildTwoThreads | Self::HashInsert
        )
    }

    pub fn is_get(self) -> bool {
        matches!(
            self,
            Self::GetBatch | Self::GetSingle | Self::GetBatchAbsent | Self::GetSingleAbsent
        )
    }

    /// Whether it changes a filled filter, which is then made whole again.
    pub fn is_change(self) -> bool {
        matches!(
            self,
            Self::Remove | Self::RemoveSingle | Self::Refill | Self::RefillSingle
        )
    }

    /// Whether everyone gets the same hashes, and is compiled with each set of flags in turn.
    pub fn is_like_for_like(self) -> bool {
        matches!(self, Self::HashInsert | Self::Hash | Self::Chain)
    }

    pub fn asks_for_members(self) -> bool {
        matches!(
            self,
            Self::BatchPresent | Self::SinglePresent | Self::GetBatch | Self::GetSingle
        )
    }
}
