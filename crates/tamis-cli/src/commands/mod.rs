//! The subcommands. Each has its `Args` and a `run`.

pub mod add;
pub mod build;
pub mod check;
pub mod compare;
pub mod completions;
pub mod dedup;
pub mod info;
pub mod merge;
pub mod parquet;
pub mod remove;
pub mod verify;
