use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tamis_parquet::{ParquetFile, Probe};

use crate::units::counted;
use crate::{Outcome, console};

/// Print the row groups that may hold one of the values
///
/// Each line is a file, a tab and a row group, counted from 0. Only footers and Bloom filters are
/// read. A row group without a usable filter is printed, with a note on standard error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis parquet probe orders/*.parquet --column customer --value 1042 2077
  tamis parquet probe orders.parquet --column paid_at --value 2024-03-01T12:30:00+01:00

Exit status: 0 if a row group may hold a value, 1 if none can, 2 for an error.")]
pub struct Args {
    /// The Parquet files to ask
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The column; a field of a struct is written address.zip
    #[arg(long, value_name = "NAME")]
    column: String,

    /// The values, read by the column's type: 42, 19.90, 2024-03-01, text, hexadecimal or a UUID
    ///
    /// Join one that looks like an option with an equals sign: --value=-inf.
    #[arg(long = "value", value_name = "V", required = true, num_args = 1.., allow_negative_numbers = true)]
    values: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Outcome> {
    if let Some(stray) = args
        .values
        .iter()
        .map(Path::new)
        .find(|value| is_parquet_file(value))
    {
        console::warn(format_args!(
            "{} is taken as a value; to probe that file, name it before --value",
            stray.display()
        ));
    }
    let values: Vec<_> = args
        .values
        .iter()
        .map(|value| value.as_encoded_bytes())
        .collect();
    let (mut outcome, mut failure_count) = (Outcome::NoMatch, 0);
    for path in &args.files {
        match probe(path, &args.column, &values).with_context(|| path.display().to_string()) {
            Ok(probe) => {
                print(path, &probe)?;
                if !probe.row_groups().is_empty() {
                    outcome = Outcome::Success;
                }
            }
            Err(error) if args.files.len() == 1 => return Err(error),
            // As with grep, one bad file does not hide the answers of the others.
            Err(error) => {
                console::report(&error);
                failure_count += 1;
            }
        }
    }
    ensure!(
        failure_count == 0,
        "{} could not be probed",
        counted(failure_count, "file")
    );
    Ok(outcome)
}

fn is_parquet_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "parquet")
        && path.is_file()
}

fn probe(path: &Path, column: &str, values: &[&[u8]]) -> Result<Probe> {
    ensure!(
        !path.to_string_lossy().contains(['\t', '\n']),
        "a tab or line break in the name would garble the output"
    );
    Ok(ParquetFile::open(path)?.probe(column, values)?)
}

fn print(path: &Path, probe: &Probe) -> Result<()> {
    for note in probe.notes() {
        console::note(format_args!("tamis: {}: {note}", path.display()));
    }
    let mut lines = Vec::new();
    for row_group in probe.row_groups() {
        lines.extend(path.as_os_str().as_encoded_bytes());
        lines.extend(format!("\t{row_group}\n").bytes());
    }
    console::print(lines)
}
