use std::path::PathBuf;

use anyhow::Result;
use tamis::Filter;

use crate::console::{self, ClosedPipe, RowPrinter};
use crate::input::{InputArgs, Purpose};
use crate::units::{Count, counted};
use crate::{Outcome, filter_file};

/// Check that a filter is undamaged and finds every key of a list
///
/// Lines whose keys are not found are printed. The exit status is 1 if there are any, and 2 if the
/// file is damaged. With no input and nothing piped in, only the checksums are checked.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis verify denied.tamis denied.txt
  tamis verify downloaded.tamis < /dev/null")]
pub struct Args {
    /// The filter
    file: PathBuf,

    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let filter = filter_file::load(&args.file)?;
    let inputs = args.input.resolve()?.printing()?;

    let (mut printer, mut answers) = (RowPrinter::default(), Vec::new());
    let (mut asked, mut missing) = (0, 0);
    if !inputs.is_keyboard() {
        let result = inputs.read_hashes(*filter.hasher(), Purpose::Query, |keys| {
            answers.resize(keys.hashes.len(), false);
            filter.contains_hash_many(keys.hashes, &mut answers);
            asked += answers.len() as u64;
            if answers.contains(&false) {
                for (row, _) in keys
                    .answered(&answers)
                    .filter(|(_, found)| *found == Some(false))
                {
                    missing += 1;
                    printer.push(row);
                }
            }
            printer.flush()
        });
        result.or_else(ClosedPipe::forgive)?;
    }

    let keys = match (asked, missing) {
        (0, _) => "no keys were given".into(),
        (_, 0) => format!("{} given, all found", counted(asked, "key")),
        _ => format!("{} of {} NOT found", Count(missing), counted(asked, "key")),
    };
    console::note(format_args!(
        "{}: checksums match; {keys}",
        args.file.display()
    ));
    Ok(if missing == 0 {
        Outcome::Success
    } else {
        Outcome::NoMatch
    })
}
