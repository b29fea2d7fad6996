use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tamis_parquet::ParquetFile;

use crate::progress::Progress;
use crate::target::Target;
use crate::units::{self, Size, counted};
use crate::{Outcome, console, parse};

/// Give a Parquet file Bloom filters, without encoding its pages again
///
/// Each row group gets a filter for each column, sized for the distinct values it holds. Filters
/// that those columns had are replaced; everything else is kept.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis parquet add orders.parquet --column customer -o indexed.parquet
  tamis parquet add orders.parquet --column customer address.zip --fpr 1e-4 -o orders.parquet")]
pub struct Args {
    /// The Parquet file to read
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The columns to index; a field of a struct is written address.zip
    #[arg(long = "column", value_name = "NAME", required = true, num_args = 1..)]
    columns: Vec<String>,

    /// Where to write the result; it may be the input
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// The highest false-positive rate of each filter: 0.01, 1e-6, 1% or 1/256
    #[arg(long, value_name = "P", default_value = "1/256", value_parser = parse::rate)]
    fpr: f64,
}

pub fn run(args: Args) -> Result<Outcome> {
    // No lock is taken: readers of a folder would take its file for a damaged part of the table.
    let target = Target::new(&args.output)?;
    let mut file =
        ParquetFile::open(&args.input).with_context(|| args.input.display().to_string())?;
    let progress = Progress::working("indexing");
    let added = file
        .add_filters(&args.columns, args.fpr, target.path())
        .with_context(|| target.failure())?;
    drop(progress);

    console::note(format_args!(
        "{}: {}, {}, false-positive rate at most {}",
        target.name().display(),
        counted(added.filter_count() as u64, "Bloom filter"),
        Size(added.size_in_bytes()),
        units::rate(added.max_fpr())
    ));
    added.notes().iter().for_each(console::warn);
    if let Some(checksums) = hadoop_checksums(target.name()).filter(|path| path.exists()) {
        console::warn(format_args!(
            "{} holds the checksums of the old file; remove it, or Spark will refuse the new one",
            checksums.display()
        ));
    }
    Ok(Outcome::Success)
}

/// The hidden file that Hadoop, and so Spark, writes beside each file on a local disk.
fn hadoop_checksums(path: &Path) -> Option<PathBuf> {
    Some(path.with_file_name(format!(".{}.crc", path.file_name()?.to_str()?)))
}
