//! The options of every command that reads keys.

use std::path::PathBuf;

use anyhow::Result;

use super::Inputs;
use super::source::Source;
use crate::parse;
use crate::text::{Comment, Delimiter, Format, Options};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("part").args(["field", "column"]))]
pub struct InputArgs {
    /// Lists with a key a line, or tables; gzip and zstd are unpacked; none or `-` is standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Take the key from the Nth field of each line, counted from 1; 1,3 is a key of two parts
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse::field_index, help_heading = "Input")]
    field: Option<Vec<usize>>,

    /// Take the key from this column of CSV, Parquet or JSON lines, where a.b is a path; repeat it
    /// for a key of several parts
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<Vec<String>>,

    /// Take the keys as this kind of list has them
    #[arg(
        long,
        ignore_case = true,
        conflicts_with = "part",
        help_heading = "Input"
    )]
    format: Option<NamedFormat>,

    /// What separates fields: a character, or `blank` for runs of spaces and tabs [default: a tab
    /// for --field; found from the header for --column]
    #[arg(long, value_name = "C", requires = "part", help_heading = "Input")]
    delimiter: Option<Delimiter>,

    /// Take the quotes in a table as ordinary characters
    #[arg(long, requires = "part", help_heading = "Input")]
    no_quotes: bool,

    /// Skip lines that start with this, and drop it and the rest where it follows white space
    #[arg(
        long,
        value_name = "PREFIX",
        allow_hyphen_values = true,
        help_heading = "Input"
    )]
    comment: Option<Comment>,

    /// Skip malformed rows, and say how many
    #[arg(long, help_heading = "Input")]
    skip_bad: bool,

    /// Fail, and change no file, if the input has fewer keys than this, repeats included
    #[arg(long, value_name = "N", value_parser = parse::count, help_heading = "Input")]
    min_keys: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NamedFormat {
    /// The names in a hosts file, a plain list of domains, or Adblock's ||name^ rules; implies --keys domain
    Hosts,
}

impl InputArgs {
    /// Checks every input, and reads none.
    pub fn resolve(mut self) -> Result<Inputs> {
        if self.inputs.is_empty() {
            self.inputs.push("-".into());
        }
        let format = match (self.format, self.field, self.column) {
            (Some(NamedFormat::Hosts), ..) => Format::Hosts,
            (None, Some(indices), _) => Format::Field {
                indices,
                delimiter: self.delimiter.unwrap_or(Delimiter::Byte(b'\t')),
            },
            (None, None, Some(names)) => Format::Column {
                names,
                delimiter: self.delimiter,
            },
            (None, None, None) => Format::Lines,
        };
        let options = Options {
            format,
            comment: self.comment,
            ignores_quotes: self.no_quotes,
            skips_bad: self.skip_bad,
            ..Options::default()
        };
        Inputs::new(Source::all(&self.inputs)?, options, self.min_keys)
    }
}
