//! The `tamis` command: approximate-membership filters for lists, tables and streams.

mod commands;
mod console;
mod filter_file;
mod input;
mod interrupt;
mod memory;
mod parallel;
mod parse;
mod progress;
mod target;
mod text;
mod units;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use commands::{
    add, build, check, compare, completions, dedup, info, merge, parquet, remove, verify,
};

/// Filters that tell whether a key may be in a set, in a few bits a key.
///
/// A key that was put in is always found. Any other key passes by chance, at a rate you choose.
#[derive(Parser)]
#[command(
    name = "tamis",
    version,
    after_help = "\
Examples:
  tamis build denied.txt -o denied.tamis
  tamis check denied.tamis visitors.txt

Exit status: 0 for success or a match, 1 for no match, 2 for an error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Args),
    Check(check::Args),
    Get(check::GetArgs),
    Add(add::Args),
    Remove(remove::Args),
    Merge(merge::Args),
    Dedup(dedup::Args),
    Info(info::Args),
    Verify(verify::Args),
    Compare(compare::Args),
    Parquet(parquet::Args),
    Completions(completions::Args),
}

/// How a command that met no error ended; the value is its exit status.
#[derive(Clone, Copy)]
enum Outcome {
    Success = 0,
    NoMatch = 1,
}

const ERROR_STATUS: u8 = 2;

fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Build(args) => build::run(args),
        Command::Check(args) => check::run(args),
        Command::Get(args) => check::get(args),
        Command::Add(args) => add::run(args),
        Command::Remove(args) => remove::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Dedup(args) => dedup::run(args),
        Command::Info(args) => info::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Parquet(args) => parquet::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

/// The Parquet decoder panics on some damaged pages, which is then reported as an error.
fn silence_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tamis_parquet::catches_panics_now() {
            report(panic);
        }
    }));
}

fn main() -> ExitCode {
    silence_caught_panics();
    match run(Cli::parse().command) {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) if error.is::<console::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            console::report(&error);
            ExitCode::from(ERROR_STATUS)
        }
    }
}
