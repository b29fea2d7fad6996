//! Loading and saving filters, with the name of the file in every message.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tamis::binding::{CheckedBuild, CheckedFilter, Warning};
use tamis::{AnyFilter, ErrorKind, Filter, OpenOptions};

use crate::console;
use crate::input::Keys;
use crate::progress::Progress;
use crate::target::Target;
use crate::text::excerpt;
use crate::units::{self, Size, counted};

/// How a command that only asks a filter gets it.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Access {
    /// Map the filter instead of reading it into memory; nothing may then write into its file, as cp does
    #[arg(long)]
    mmap: bool,

    /// Skip the checksum; a damaged filter may then miss keys
    #[arg(long)]
    no_verify: bool,
}

impl Access {
    pub fn verifying(mmap: bool) -> Self {
        let no_verify = false;
        Self { mmap, no_verify }
    }

    /// For a first look at the header.
    pub const FOR_KIND: Self = Self {
        mmap: true,
        no_verify: true,
    };

    pub fn load(self, path: &Path) -> Result<AnyFilter> {
        match self.load_any_kind(path)? {
            AnyFilter::Window(_) => bail!(
                "{} is a window filter, which forgets its keys; only `dedup --state` and `info` take one",
                path.display()
            ),
            filter => Ok(filter),
        }
    }

    pub fn load_to_ask(self, path: &Path) -> Result<CheckedFilter> {
        self.load(path).map(CheckedFilter::new)
    }

    pub fn load_with_values(self, path: &Path) -> Result<CheckedFilter> {
        let filter = self.load_to_ask(path)?;
        ensure!(
            filter.has_values(),
            "{} has no values; build it with --value or --label-inputs",
            path.display()
        );
        Ok(filter)
    }

    /// For the commands that also take a window filter.
    #[allow(unsafe_code)]
    pub fn load_any_kind(self, path: &Path) -> Result<AnyFilter> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name}: is a directory, not a filter");
        let _progress = (!self.no_verify).then(|| Progress::working("verifying"));
        let options = OpenOptions::new()
            .allow_window(true)
            .verify(!self.no_verify);
        let loaded = match self.mmap {
            // SAFETY: tamis only ever replaces a filter's file, and --mmap asks the same of others.
            true => unsafe { options.open(path) },
            false => options.load(path),
        };
        loaded.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => anyhow!("{name}: {error}; `check --mmap` needs none"),
            _ => anyhow!(error).context(name.to_string()),
        })
    }
}

pub fn load(path: &Path) -> Result<AnyFilter> {
    Access::default().load(path)
}

/// Gives a build a batch of members, or of the exceptions that a list has among them.
pub fn insert(build: &mut CheckedBuild, keys: Keys) -> Result<()> {
    match keys.are_exceptions {
        true => build
            .exclude_texts(&keys.texts())
            .context("the list has exceptions"),
        false => Ok(build.insert_hashed(keys.hasher.clone(), keys.hashes)?),
    }
}

pub fn exclude(build: &mut CheckedBuild, keys: Keys) -> Result<()> {
    Ok(build.exclude_hashed(keys.hasher, keys.hashes)?)
}

/// Finishes a build, saves it, prints its summary and returns how many keys the filter has.
pub fn save(build: CheckedBuild, target: &Target) -> Result<u64> {
    let (progress, mut warnings) = (Progress::working("building"), Vec::new());
    let look = |filter: &AnyFilter| {
        let stray = stray_text(filter.labels()).map(|text| excerpt(text.as_bytes()));
        Ok((filter.key_count(), summary(filter), stray))
    };
    let (key_count, summary, stray) = build
        .save_unlocked(&target.output(), look, |warning| warnings.push(warning))
        .map_err(|error| match error.kind() {
            ErrorKind::Overfull => anyhow!("{error}; build with a larger --capacity"),
            _ => error.into(),
        })
        .with_context(|| target.failure())?;
    drop(progress);
    console::note(format_args!("{}: {summary}", target.name().display()));
    // The input has told of those about a key, with its place.
    let is_new = |warning: &&Warning| warning.key().is_none();
    warnings.iter().filter(is_new).for_each(console::warn);
    if let Some(stray) = stray {
        console::warn(format_args!(
            "the value {stray} is no plain integer, so all the others are texts too"
        ));
    }
    Ok(key_count)
}

/// One `NA` or header among many integers makes texts of them all.
fn stray_text(labels: &[String]) -> Option<&String> {
    let is_int = |label: &str| label.parse().is_ok_and(|int: u32| int.to_string() == label);
    let mut texts = labels.iter().filter(|label| !is_int(label));
    let stray = texts.next().filter(|text| !text.contains(','));
    stray.filter(|_| labels.len() > 10 && texts.nth(1).is_none())
}

fn summary(filter: &AnyFilter) -> String {
    let (kind, size) = (filter.kind(), Size(filter.size_in_bytes()));
    let values = match filter.labels().len() as u64 {
        _ if !filter.has_values() => String::new(),
        0 => " with integer values".into(),
        count => format!(" with {}", counted(count, "text value")),
    };
    match filter.key_count() {
        0 => format!("{kind} filter, no keys, {size}"),
        key_count => format!(
            "{kind} filter, {}{values}, {size}, {:.2} bits a key, false-positive rate {}",
            counted(key_count, "key"),
            filter.bits_per_key(),
            units::rate(filter.fpr())
        ),
    }
}
