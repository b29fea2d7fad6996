use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use tamis::Filter;

use crate::console::{self, ClosedPipe, RowPrinter};
use crate::input::{InputArgs, Piece, Purpose};
use crate::{Outcome, filter_file};

/// Print the lines whose keys may be in a filter
///
/// Keys are read by the rules that the filter was built with. The exit status is 0 if a line was
/// selected and 1 if none was.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis check denied.tamis visitors.txt
  tamis check -v seen.tamis orders.csv --column order_id > new-orders.csv
  echo free-prizes.example | tamis check -q denied.tamis && echo denied")]
pub struct Args {
    /// The filter
    file: PathBuf,

    /// Select the other lines: those certainly not in the filter, and blank ones
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only the number of selected lines
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    quiet: bool,

    /// Skip the checksum, which reads the whole filter; a damaged filter may then miss keys
    #[arg(long)]
    no_verify: bool,

    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let prints_rows = !args.count && !args.quiet;
    let filter = if args.no_verify {
        filter_file::load_unverified(&args.file)?
    } else {
        filter_file::load(&args.file)?
    };
    let inputs = if prints_rows {
        args.input.resolve()?.printing()?
    } else {
        args.input.resolve()?
    };

    let (mut printer, mut answers, mut selected) = (RowPrinter::default(), Vec::new(), 0u64);
    inputs.read(*filter.hasher(), Purpose::Query, |piece| {
        match piece {
            Piece::Header(header) if prints_rows => printer.push_header(header),
            Piece::Header(_) => {}
            Piece::Keys(keys) => {
                answers.resize(keys.hashes.len(), false);
                filter.contains_hash_many(keys.hashes, &mut answers);
                for (row, answer) in keys.answered(&answers) {
                    if answer.unwrap_or(false) != args.invert_match {
                        selected += 1;
                        if prints_rows {
                            printer.push(row);
                        }
                    }
                }
            }
        }
        printer.flush()?;
        Ok(if args.quiet && selected > 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;

    if args.count && !args.quiet {
        console::print(format!("{selected}\n")).or_else(ClosedPipe::forgive)?;
    }
    Ok(if selected > 0 {
        Outcome::Success
    } else {
        Outcome::NoMatch
    })
}
