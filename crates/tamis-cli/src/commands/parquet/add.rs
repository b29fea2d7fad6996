use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tamis_parquet::{AddedFilters, ParquetFile};

use super::dataset::DatasetArgs;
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
}

pub fn run(args: Args) -> Result<Outcome> {
    match (&args.output, &args.dataset.paths[..]) {
        (None, _) => args.index_in_place()?,
        (Some(output), [input]) if !input.is_dir() => args.index_one(input, output)?,
        _ => bail!("-o takes one file; to index several, or a directory, use --in-place"),
    }
    Ok(Outcome::Success)
}

impl Args {
    fn index_one(&self, input: &Path, output: &Path) -> Result<()> {
        let target = Target::new(output)?;
        if target.path().exists() {
            ensure_unmanaged(target.path()).with_context(|| output.display().to_string())?;
        }
        let mut file = ParquetFile::open(input).with_context(|| input.display().to_string())?;
        let progress = Progress::working("indexing");
        let added = self.write(&mut file, &target);
        drop(progress);
        let added = added.with_context(|| target.failure())?;

        let mut totals = Totals::default();
        totals.add(&added);
        console::note(format_args!("{}: {}", output.display(), totals.filters()));
        added.notes().iter().for_each(console::warn);
        if let Some(checksums) = stale_checksums(output) {
            console::warn(format_args!(
                "{} holds the checksums of the old file; remove it, or Spark will refuse the new one",
                checksums.display()
            ));
        }
        Ok(())
    }

    fn index_in_place(&self) -> Result<()> {
        let (mut totals, mut skipped_count) = (Totals::default(), 0);
        let (mut warnings, mut has_named_checksums) = (HashSet::new(), false);
        let work = |path: &Path| self.replace(path);
        let failures = self.dataset.list().for_each("indexing", work, |path, added| {
            let Some(added) = added else {
                skipped_count += 1;
                return Ok(());
            };
            totals.add(&added);
            // At once, since the run may be killed, and the next would skip this file.
            for note in added.notes() {
                if warnings.insert(note.clone()) {
                    console::warn(note);
                }
            }
            if !has_named_checksums && let Some(checksums) = stale_checksums(path) {
                has_named_checksums = true;
                console::warn(format_args!(
                    "{} holds the checksums of the old file; remove the .crc file of every file \
                     that is indexed, or Spark will refuse the new ones",
                    checksums.display()
                ));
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
    fn replace(&self, path: &Path) -> Result<Option<AddedFilters>> {
        let mut file = ParquetFile::open(path)?;
        if file.has_filters(&self.columns, self.fpr)? {
            return Ok(None);
        }
        let target = Target::new(path)?;
        ensure_unmanaged(target.path())?;
        let added = self.write(&mut file, &target).context("not changed")?;
        Ok(Some(added))
    }

    /// No lock is taken: readers of a folder would take its file for a damaged part of the table.
    fn write(&self, file: &mut ParquetFile, target: &Target) -> Result<AddedFilters> {
        Ok(file.add_filters(&self.columns, self.fpr, target.path())?)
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

/// These tables record the size of each file, and look for its footer there.
fn ensure_unmanaged(file: &Path) -> Result<()> {
    let has_iceberg_metadata = |directory: &Path| {
        let mut entries = directory
            .join("metadata")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| (entry.file_name().as_encoded_bytes()).ends_with(b".metadata.json"))
    };
    for directory in file.ancestors().skip(1) {
        let format = if directory.join("_delta_log").is_dir() {
            "Delta Lake"
        } else if directory.join(".hoodie").is_dir() {
            "Hudi"
        } else if has_iceberg_metadata(directory) {
            "Iceberg"
        } else {
            continue;
        };
        bail!(
            "not changed: the {format} table in {} lists the size of each file, and could no longer be read",
            directory.display()
        );
    }
    Ok(())
}

/// The hidden file that Hadoop, and so Spark, writes beside each file on a local disk.
fn stale_checksums(path: &Path) -> Option<PathBuf> {
    let checksums = path.with_file_name(format!(".{}.crc", path.file_name()?.to_str()?));
    checksums.exists().then_some(checksums)
}
