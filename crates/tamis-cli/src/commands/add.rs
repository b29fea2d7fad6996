use std::path::PathBuf;

use anyhow::{Context, Result};
use tamis::StreamBuilder;

use crate::input::{InputArgs, Purpose};
use crate::target::Target;
use crate::{Outcome, filter_file};

/// Insert keys into a Bloom, prefix, growing or quotient filter
///
/// If they would overfill it, or anything else fails, the file stays as it was. A quotient filter
/// gets one more copy of each key, however often the input repeats it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis build monday.txt -o week.tamis --capacity 10M
  tamis add week.tamis tuesday.txt")]
pub struct Args {
    /// The filter to update
    file: PathBuf,

    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let resume =
        |filter| StreamBuilder::resume(filter).with_context(|| args.file.display().to_string());
    // A first look, so that a mistaken name gets no lock file.
    resume(filter_file::load_unverified(&args.file)?)?;
    let inputs = args.input.resolve()?;
    let target = Target::new(&args.file)?;

    let _lock = target.lock()?;
    let mut stream = resume(filter_file::load(target.name())?)?;
    inputs.read_hashes(*stream.hasher(), Purpose::Insert, |keys| {
        filter_file::insert(&mut stream, keys).with_context(|| target.failure())
    })?;
    filter_file::save(stream, &target)?;
    Ok(Outcome::Success)
}
