//! Loading and saving filters, with the name of the file in every message.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tamis::{AnyFilter, ErrorKind, Filter, StreamBuilder};

use crate::console;
use crate::progress::Progress;
use crate::target::Target;
use crate::units::{self, Size, counted};

#[allow(unsafe_code)]
pub fn load(path: &Path) -> Result<AnyFilter> {
    let _progress = Progress::working("verifying");
    // SAFETY: tamis only ever replaces a filter's file, and the manual asks the same of others.
    named(path, unsafe { AnyFilter::open(path) })
}

#[allow(unsafe_code)]
pub fn load_unverified(path: &Path) -> Result<AnyFilter> {
    // SAFETY: as in `load`.
    named(path, unsafe { AnyFilter::open_unverified(path) })
}

fn named(path: &Path, loaded: Result<AnyFilter, tamis::Error>) -> Result<AnyFilter> {
    ensure!(
        !path.is_dir(),
        "{}: is a directory, not a filter",
        path.display()
    );
    loaded.with_context(|| path.display().to_string())
}

/// Finishes a build, saves it, prints its summary and returns the saved filter.
pub fn save(stream: StreamBuilder, target: &Target) -> Result<AnyFilter> {
    let progress = Progress::working("building");
    stream
        .save(target.path())
        .map_err(|error| match error.kind() {
            ErrorKind::Overfull => anyhow!("{error}; build with a larger --capacity"),
            _ => error.into(),
        })
        .with_context(|| target.failure())?;
    drop(progress);

    // Unverified, as reading all of a filter that is larger than the memory cap would pass the cap.
    let filter = load_unverified(target.path())?;
    let (key_count, size) = (filter.key_count(), Size(filter.size_in_bytes()));
    let figures = match key_count {
        0 => format!("no keys, {size}"),
        _ => format!(
            "{}, {size}, {:.2} bits a key, false-positive rate {}",
            counted(key_count, "key"),
            filter.bits_per_key(),
            units::rate(filter.fpr())
        ),
    };
    console::note(format_args!(
        "{}: {} filter, {figures}",
        target.name().display(),
        filter.kind()
    ));
    Ok(filter)
}
