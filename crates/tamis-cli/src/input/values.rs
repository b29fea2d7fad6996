//! The options that give each key a value, and the values that they cannot take.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tamis::{Builder, Merge};

use super::source::Source;
use crate::parse;
use crate::text::{Format, Options, ValueAt, excerpt};

#[derive(clap::Args)]
#[command(next_help_heading = "Values, which `get` prints")]
#[command(group = clap::ArgGroup::new("values").args(["value", "label_inputs"]))]
pub struct ValueArgs {
    /// Take each key's value from this column or, with --field, from the Nth field
    ///
    /// The values are integers if each spells one from 0 to 4294967295, and otherwise texts.
    #[arg(long, value_name = "COLUMN|N", requires = "part")]
    value: Option<String>,

    /// Give each key the name of its file, up to the first dot; implies --merge join
    #[arg(long)]
    label_inputs: bool,

    /// Round each value down to one of these numbers, such as 1,10,100; below the first is an error
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = band)]
    #[arg(requires = "value", conflicts_with = "label_inputs")]
    bands: Option<Vec<u32>>,

    /// What a key with several values gets; join sorts them, with commas between [default: an error]
    #[arg(long, value_name = "RULE", ignore_case = true, requires = "values")]
    #[arg(value_parser = parse::one_of::<Merge>(Merge::ALL.iter().map(|it| it.name())))]
    merge: Option<Merge>,
}

fn band(text: &str) -> Result<u32, &'static str> {
    // `000` is the rest of `1,000`.
    let band = text.trim().parse().ok().filter(|_| !text.starts_with("00"));
    band.ok_or("a band is a whole number from 0 to 4294967295, written as 1000")
}

impl ValueArgs {
    pub fn are_given(&self) -> bool {
        self.value.is_some() || self.label_inputs
    }

    pub fn merge(&self) -> Option<Merge> {
        self.merge.or(self.label_inputs.then_some(Merge::Join))
    }

    /// `builder` with the bands.
    pub fn rounding(&self, builder: Builder) -> Builder {
        (self.bands.iter()).fold(builder, |builder, bands| builder.bands(bands))
    }

    pub(super) fn apply(&self, options: &mut Options, sources: &mut [Source]) -> Result<()> {
        options.has_bands = self.bands.is_some();
        options.weighs_values = options.has_bands || self.merge == Some(Merge::Max);
        options.value = match (&self.value, &options.format) {
            (None, _) => None,
            (Some(number), Format::Field(..)) => Some(ValueAt::Field(
                parse::field_index(number).map_err(|cause| anyhow!("--value: {cause}"))?,
            )),
            (Some(name), _) => Some(ValueAt::Column(name.clone())),
        };
        match self.label_inputs {
            true => label(sources).context("--label-inputs"),
            false => Ok(()),
        }
    }
}

fn label(sources: &mut [Source]) -> Result<()> {
    let mut taken = HashMap::new();
    for source in sources {
        let Some(label) = source.name().map(|name| name.trim_ascii().to_owned()) else {
            bail!("{source} has no name to label its keys with; save it as a file");
        };
        ensure!(
            !label.is_empty() && !label.contains(','),
            "{source} would have the label {label:?}, and commas must part the labels of a key; rename it"
        );
        if let Some(other) = taken.insert(label.clone(), source.to_string()) {
            bail!(
                "{other} and {source} would both have the label {label:?}; rename one, or link to it"
            );
        }
        source.label = Some(label);
    }
    Ok(())
}

/// What is wrong with `value`. A build would end at it, so it is found here, where its row can be skipped.
pub(super) fn fault_of(value: &[u8], options: &Options) -> Option<String> {
    let fault = match str::from_utf8(value) {
        Ok("") => return Some("the key has no value".into()),
        Err(_) => "is not UTF-8; say what it is in, as with --encoding windows-1252",
        Ok(text) if options.has_bands && !text.parse().is_ok_and(f64::is_finite) => {
            "is not a number such as 1234 or 0.5, which --bands needs"
        }
        Ok(_) => return None,
    };
    Some(format!("the value {} {fault}", excerpt(value)))
}
