//! The `.tamis` file format, which `docs/format.md` specifies.

pub(crate) mod codebook;
pub(crate) mod exceptions;
#[cfg(feature = "std")]
pub(crate) mod file;
mod header;
pub(crate) mod kind;
#[cfg(feature = "std")]
pub(crate) mod output;
pub(crate) mod owners;
pub(crate) mod ranges;
pub(crate) mod sections;

pub(crate) use header::{Extent, Header, header_bytes};

use crate::base::error::{Error, Result, error};

/// The error for a header that passes its checksum and still describes no filter.
pub(crate) fn inconsistent() -> Error {
    error!(
        InvalidFile,
        "the filter is damaged: its header contradicts itself"
    )
}

/// Fails as [`inconsistent`] unless `holds`.
pub(crate) fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(inconsistent()) }
}

fn malformed_section() -> Error {
    error!(InvalidFile, "the filter is damaged: a section is malformed")
}

pub(crate) fn newer(field: &str, value: impl core::fmt::Display) -> Error {
    error!(
        NewerFormat,
        "the filter needs a newer tamis: this one does not know {field} {value}"
    )
}
