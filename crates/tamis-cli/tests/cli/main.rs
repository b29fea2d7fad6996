//! The `tamis` binary, run as a user runs it.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod build;
mod check;
mod compare;
mod compressed;
mod costs;
mod covering;
mod dedup;
mod dedup_crashes;
mod deny_lists;
mod failures;
mod get;
mod inspect;
mod json_lines;
mod key_types;
mod lists;
mod manual;
mod parquet_filters;
mod parquet_input;
mod published;
mod recipes;
mod remove;
mod safety;
mod saving;
mod tables;
mod terminal;
mod update;
mod values;
mod warnings;
