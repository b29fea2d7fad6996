//! The `tamis` binary, run as a user runs it.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod build;
mod check;
mod compare;
mod dedup;
mod failures;
mod inspect;
mod lists;
mod manual;
mod parquet_filters;
mod parquet_input;
mod tables;
mod terminal;
mod update;
mod warnings;
