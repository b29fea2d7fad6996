//! Every way to get a filter back from bytes.

use xxhash_rust::xxh3::xxh3_64;

use super::{Header, header_bytes};
use crate::any::AnyFilter;
use crate::error::{Error, error};
use crate::storage::{Buffer, Storage};

/// Whether to read the whole payload to check it.
#[derive(Clone, Copy, PartialEq)]
enum Checksums {
    Both,
    HeaderOnly,
}

impl<'a> AnyFilter<&'a [u8]> {
    /// Borrows the filter that `bytes` begin with, and verifies it. Nothing is copied.
    ///
    /// Any alignment works; 64 bytes is fastest. What follows the filter is
    /// ignored, and [`size_in_bytes`](crate::Filter::size_in_bytes) tells where it starts.
    ///
    /// # Errors
    ///
    /// If the bytes are no filter, are truncated or damaged, or need a later release.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        load(bytes, Checksums::Both)
    }

    /// As [`Self::from_bytes`], but reads only the header.
    ///
    /// A damaged payload then goes unnoticed and gives wrong answers, false
    /// negatives included; it never causes a panic or a read out of bounds.
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, Error> {
        load(bytes, Checksums::HeaderOnly)
    }
}

impl AnyFilter {
    /// As [`AnyFilter::from_bytes`], but keeps `bytes` alive: a `Vec<u8>`, an `Arc<[u8]>` or the like.
    pub fn from_shared(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        load(Buffer::sharing(bytes), Checksums::Both)
    }

    /// As [`AnyFilter::from_bytes_unverified`], but keeps `bytes` alive.
    pub fn from_shared_unverified(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        load(Buffer::sharing(bytes), Checksums::HeaderOnly)
    }

    /// Reads one filter, and not a byte more, into memory of its own, and verifies it.
    ///
    /// Memory grows with the bytes that arrive, whatever size the header claims.
    ///
    /// # Errors
    ///
    /// As [`AnyFilter::from_bytes`], and if reading or allocation fails.
    #[cfg(feature = "std")]
    pub fn read_from(mut reader: impl std::io::Read) -> Result<Self, Error> {
        let header = super::file::read_header(&mut reader)?;
        let (payload, length) = super::file::read_up_to(&mut reader, header.payload_bytes)?;
        if length as u64 != header.payload_bytes {
            return Err(truncated(&header, length));
        }
        assemble(&header, Buffer::owning(payload), Checksums::Both)
    }

    /// Maps the file at `path`, and verifies it. A pipe is read instead.
    ///
    /// The file may be renamed, replaced or deleted while the filter lives, as
    /// [`save`](crate::Filter::save) does, but nobody may write into it or shorten it:
    /// that can crash the process. If they might, use [`Self::read_from`].
    ///
    /// # Errors
    ///
    /// As [`AnyFilter::from_bytes`], and if the file cannot be read or holds more than one filter.
    #[cfg(feature = "mmap")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        open(path.as_ref(), Checksums::Both)
    }

    /// As [`Self::open`], but reads only the header; see [`AnyFilter::from_bytes_unverified`].
    #[cfg(feature = "mmap")]
    pub fn open_unverified(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        open(path.as_ref(), Checksums::HeaderOnly)
    }
}

#[cfg(feature = "mmap")]
fn open(path: &std::path::Path, checksums: Checksums) -> Result<AnyFilter, Error> {
    use std::io::Read;

    use crate::Filter;

    let mut file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    let (filter, goes_on) = if metadata.is_file() {
        let filter = load(Buffer::mapping(&file)?, checksums)?;
        let goes_on = filter.size_in_bytes() < metadata.len();
        (filter, goes_on)
    } else {
        (AnyFilter::read_from(&mut file)?, file.read(&mut [0])? > 0)
    };
    // `cat a.tamis b.tamis` is no union, and answering for `a` alone would deny the keys of `b`.
    if goes_on {
        return Err(error!(
            InvalidFile,
            "the file goes on after the end of its filter"
        ));
    }
    Ok(filter)
}

fn load<S: Storage>(bytes: S, checksums: Checksums) -> Result<AnyFilter<S>, Error> {
    let header = Header::decode(bytes.payload())?;
    let start = header_bytes(header.geometry.len());
    let present = bytes.payload().len() - start;
    if header.payload_bytes > present as u64 {
        return Err(truncated(&header, present));
    }
    assemble(
        &header,
        bytes.narrow(start..start + header.payload_bytes as usize),
        checksums,
    )
}

fn assemble<S: Storage>(
    header: &Header,
    payload: S,
    checksums: Checksums,
) -> Result<AnyFilter<S>, Error> {
    if checksums == Checksums::Both && xxh3_64(payload.payload()) != header.payload_checksum {
        return Err(error!(
            InvalidFile,
            "the filter is damaged: its contents fail their checksum"
        ));
    }
    AnyFilter::from_parts(header, payload)
}

fn truncated(header: &Header, present: usize) -> Error {
    let missing = header.payload_bytes - present as u64;
    error!(
        InvalidFile,
        "the filter is truncated: {missing} bytes are missing"
    )
}
