use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use tamis_parquet::{AddedFilters, ErrorKind, FilterAdder, ParquetFile};

use super::dataset::{DatasetArgs, SharedCause};
use crate::progress::Progress;
use crate::target::Target;
use crate::units::{self, Size, counted};
use crate::{Outcome, console, parse};

/// Give Parquet files Bloom filters, without encoding their pages again
///
/// Each row group gets a filter for each column, sized for the distinct values it holds. Filters
/// that those columns had are replaced; everything else is kept.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true).args(["output", "in_place"]))]
#[command(after_help = "\
Examples:
  tamis parquet add orders.parquet --column customer -o indexed.parquet
  tamis parquet add orders/ --column customer address.zip --fpr 1e-4 --in-place")]
pub struct Args {
    #[command(flatten)]
    dataset: DatasetArgs,

    /// The columns to index; a field of a struct is written address.zip
    #[arg(long = "column", value_name = "NAME", required = true, num_args = 1..)]
    columns: Vec<String>,

    /// Where to write the result of one file; it may be that file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Replace each file, and skip those that have such filters already
    #[arg(long)]
    in_place: bool,

    /// The highest false-positive rate of each filter: 0.01, 1e-6, 1% or 1/256
    #[arg(long, value_name = "P", default_value = "1/256", value_parser = parse::rate)]
    fpr: f64,

    /// Add filters that some reader is known to misread, and replace files that only look managed
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let adder = FilterAdder::new(&args.columns, args.fpr).force(args.force);
    match (&args.output, &args.dataset.paths[..]) {
        (None, _) => args.index_in_place(&adder)?,
        (Some(output), [input]) if !input.is_dir() => index_one(&adder, input, output)?,
        _ => bail!("-o takes one file; to index several, or a directory, use --in-place"),
    }
    Ok(Outcome::Success)
}

fn index_one(adder: &FilterAdder, input: &Path, output: &Path) -> Result<()> {
    let target = Target::new(output)?;
    let mut file = ParquetFile::open(input).with_context(|| input.display().to_string())?;
    let progress = Progress::working("indexing");
    let added = add(adder, &mut file, &target);
    drop(progress);
    let added = added.with_context(|| target.failure())?;

    let mut totals = Totals::default();
    totals.add(&added);
    console::note(format_args!("{}: {}", output.display(), totals.filters()));
    Ok(())
}

/// No lock is taken: readers of a folder would take its file for a damaged part of the table.
fn add(adder: &FilterAdder, file: &mut ParquetFile, target: &Target) -> Result<AddedFilters> {
    const INSTEAD: &str = "`tamis parquet index` makes an index and leaves the files as they are";
    adder
        .add(file, target.name())
        .map_err(|error| match error.kind() {
            ErrorKind::ManagedTable => anyhow!(SharedCause(format!("{error}; {INSTEAD}"))),
            ErrorKind::NeedsForce => anyhow!(SharedCause(format!(
                "{error}; --force does it anyway, and {INSTEAD}"
            ))),
            _ => error.into(),
        })
}

impl Args {
    fn index_in_place(&self, adder: &FilterAdder) -> Result<()> {
        let (mut totals, mut skipped_count) = (Totals::default(), 0);
        let work = |path: &Path| self.replace(adder, path);
        let failures = self
            .dataset
            .list(None)
            .for_each("indexing", work, |_, added| {
                match added {
                    Some(added) => totals.add(&added),
                    None => skipped_count += 1,
                }
                Ok(())
            })?;

        let mut summary = format!("{} indexed", counted(totals.file_count, "file"));
        if totals.file_count > 0 {
            summary += &format!(": {}", totals.filters());
        }
        if skipped_count > 0 {
            summary += &format!("; {} had filters already", counted(skipped_count, "file"));
        }
        console::note(summary);
        failures.check("indexed")
    }

    /// `None` if there was nothing to do.
    fn replace(&self, adder: &FilterAdder, path: &Path) -> Result<Option<AddedFilters>> {
        let mut file = ParquetFile::open(path)?;
        if file.has_filters(&self.columns, self.fpr)? {
            return Ok(None);
        }
        let added = add(adder, &mut file, &Target::new(path)?).context("not changed")?;
        Ok(Some(added))
    }
}

#[derive(Default)]
struct Totals {
    file_count: u64,
    filter_count: u64,
    size_in_bytes: u64,
    max_fpr: f64,
}

impl Totals {
    fn add(&mut self, added: &AddedFilters) {
        self.file_count += 1;
        self.filter_count += added.filter_count() as u64;
        self.size_in_bytes += added.size_in_bytes();
        self.max_fpr = self.max_fpr.max(added.max_fpr());
    }

    fn filters(&self) -> String {
        format!(
            "{}, {}, false-positive rate at most {}",
            counted(self.filter_count, "Bloom filter"),
            Size(self.size_in_bytes),
            units::rate(self.max_fpr)
        )
    }
}
