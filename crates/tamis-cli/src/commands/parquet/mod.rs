mod add;
mod probe;

use anyhow::Result;

use crate::Outcome;

/// Add Bloom filters to Parquet files, and ask them which row groups to read
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis parquet add orders.parquet --column customer -o orders.parquet
  tamis parquet probe orders.parquet --column customer --value 1042")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(add::Args),
    Probe(probe::Args),
}

pub fn run(args: Args) -> Result<Outcome> {
    match args.command {
        Command::Add(args) => add::run(args),
        Command::Probe(args) => probe::run(args),
    }
}
