//! The options of every command that reads keys.

use std::path::PathBuf;

use anyhow::Result;

use super::Inputs;
use super::source::Source;
use crate::parse;
use crate::text::Format;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("part").args(["field", "column"]))]
pub struct InputArgs {
    /// Lists with a key a line, or tables; none or `-` is standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Take the key from the Nth field of each line, counted from 1
    #[arg(long, value_name = "N", value_parser = parse::field_index, help_heading = "Input")]
    field: Option<usize>,

    /// Take the key from this column of a CSV or Parquet file
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    column: Option<String>,

    /// What separates fields [default: a tab for --field; found from the header for --column]
    #[arg(long, value_name = "C", value_parser = parse::delimiter, requires = "part", help_heading = "Input")]
    delimiter: Option<u8>,
}

impl InputArgs {
    /// Checks every input, and reads none.
    pub fn resolve(mut self) -> Result<Inputs> {
        if self.inputs.is_empty() {
            self.inputs.push("-".into());
        }
        let format = match (self.field, self.column) {
            (Some(index), _) => Format::Field {
                index,
                delimiter: self.delimiter.unwrap_or(b'\t'),
            },
            (None, Some(name)) => Format::Column {
                name,
                delimiter: self.delimiter,
            },
            (None, None) => Format::Lines,
        };
        let sources = self
            .inputs
            .iter()
            .map(|path| Source::new(path))
            .collect::<Result<_>>()?;
        let inputs = Inputs {
            sources,
            format,
            prints_rows: false,
        };
        inputs
            .sources
            .iter()
            .try_for_each(|source| inputs.open_column(source).map(drop))?;
        Ok(inputs)
    }
}
