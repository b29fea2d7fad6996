//! The `.tamis` file format, which `docs/format.md` specifies.

#[cfg(feature = "std")]
pub(crate) mod file;
mod header;
mod load;
#[cfg(feature = "serde")]
mod serde;

pub(crate) use header::{Header, header_bytes};
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{Error, Result, error};
use crate::filter::Filter;

/// The header that goes before `filter`'s sections.
pub(crate) fn header_of(filter: &(impl Filter + ?Sized)) -> Header {
    let mut checksum = Xxh3Default::new();
    filter
        .sections()
        .iter()
        .for_each(|section| checksum.update(section));
    Header {
        kind: filter.kind(),
        hasher: *filter.hasher(),
        key_count: filter.key_count(),
        payload_bytes: payload_bytes(filter),
        payload_checksum: checksum.digest(),
        geometry: filter.geometry(),
    }
}

pub(crate) fn payload_bytes(filter: &(impl Filter + ?Sized)) -> u64 {
    filter
        .sections()
        .iter()
        .map(|section| section.len() as u64)
        .sum()
}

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
