//! Every way to get a filter back from bytes.

use xxhash_rust::xxh3::xxh3_64;

use super::AnyFilter;
use super::stored::StoredFilter;
use crate::base::error::{Error, error};
use crate::base::storage::{Buffer, Storage};
use crate::container::Header;
#[cfg(feature = "std")]
use crate::container::file;
use crate::container::sections::Sections;
use crate::filters::quotient::WindowFilter;
use crate::traits::filter::Filter;

/// Whether to read the whole payload to check it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Checksums {
    #[default]
    Both,
    /// The sections are checked too, as they are read anyway.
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
        parse(bytes, Checksums::Both)
    }

    /// As [`Self::from_bytes`], but reads only the header.
    ///
    /// A damaged payload then goes unnoticed and gives wrong answers, false
    /// negatives included; it never causes a panic or a read out of bounds.
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, Error> {
        parse(bytes, Checksums::HeaderOnly)
    }
}

impl AnyFilter {
    /// As [`AnyFilter::from_bytes`], but keeps `bytes` alive: a `Vec<u8>`, an `Arc<[u8]>` or the like.
    ///
    /// They must be one filter and no more.
    pub fn from_shared(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        parse_whole(Buffer::sharing(bytes), Checksums::Both)
    }

    /// As [`Self::from_shared`], but reads only the header; see [`AnyFilter::from_bytes_unverified`].
    pub fn from_shared_unverified(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        parse_whole(Buffer::sharing(bytes), Checksums::HeaderOnly)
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
        read(&mut reader)
    }

    /// Reads the file at `path` into memory of its own, and verifies it.
    ///
    /// # Errors
    ///
    /// As [`Self::read_from`], and if the file goes on after its filter.
    #[cfg(feature = "std")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        read_whole(std::fs::File::open(path)?)
    }
}

impl WindowFilter {
    /// A copy of the window filter whose file is `bytes`.
    ///
    /// # Errors
    ///
    /// As [`AnyFilter::from_shared`], and [`WrongKind`](crate::ErrorKind::WrongKind) for another filter.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        parse_whole(Buffer::copy_of(bytes)?, Checksums::Both)
    }

    /// As [`AnyFilter::read_from`], for a window filter.
    #[cfg(feature = "std")]
    pub fn read_from(mut reader: impl std::io::Read) -> Result<Self, Error> {
        read(&mut reader)
    }

    /// As [`AnyFilter::load`], for a window filter. Its time is as it was when it was saved.
    #[cfg(feature = "std")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        read_whole(std::fs::File::open(path)?)
    }
}

impl StoredFilter {
    /// A copy of the filter whose file is `bytes`, which must be one filter and no more.
    ///
    /// # Errors
    ///
    /// As [`AnyFilter::from_shared`], and if memory runs out.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        parse_whole(Buffer::copy_of(bytes)?, Checksums::Both)
    }

    /// As [`AnyFilter::from_shared`], but it takes a window filter too.
    pub fn from_shared(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, Error> {
        parse_whole(Buffer::sharing(bytes), Checksums::Both)
    }

    /// As [`AnyFilter::read_from`], but it takes a window filter too.
    #[cfg(feature = "std")]
    pub fn read_from(mut reader: impl std::io::Read) -> Result<Self, Error> {
        read(&mut reader)
    }

    /// As [`AnyFilter::load`], but it takes a window filter too.
    #[cfg(feature = "std")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        read_whole(std::fs::File::open(path)?)
    }
}

/// What a file opens as.
pub(super) trait Stored<S>: Filter + Sized {
    fn of(header: &Header, payload: S) -> Result<Self, Error>;
}

impl<S: Storage> Stored<S> for AnyFilter<S> {
    fn of(header: &Header, payload: S) -> Result<Self, Error> {
        Self::from_parts(header, payload)
    }
}

impl Stored<Buffer> for WindowFilter {
    fn of(header: &Header, payload: Buffer) -> Result<Self, Error> {
        Self::from_parts(header, payload)
    }
}

impl Stored<Buffer> for StoredFilter {
    fn of(header: &Header, payload: Buffer) -> Result<Self, Error> {
        match header.is_window {
            true => WindowFilter::from_parts(header, payload).map(Self::Window),
            false => AnyFilter::from_parts(header, payload).map(Self::Lasting),
        }
    }
}

#[cfg(feature = "std")]
fn read<F: Stored<Buffer>>(reader: &mut dyn std::io::Read) -> Result<F, Error> {
    let header = file::read_header(reader)?;
    let (body, length) = file::read_up_to(reader, header.body_bytes())?;
    if length as u64 != header.body_bytes() {
        return Err(truncated(&header, length));
    }
    assemble(&header, Buffer::owning(body), Checksums::Both)
}

#[cfg(feature = "std")]
pub(super) fn read_whole<F: Stored<Buffer>>(mut reader: impl std::io::Read) -> Result<F, Error> {
    let filter = read(&mut reader)?;
    match reader.read(&mut [0])? {
        0 => Ok(filter),
        _ => Err(goes_on()),
    }
}

pub(super) fn parse_whole<F: Stored<Buffer>>(
    bytes: Buffer,
    checksums: Checksums,
) -> Result<F, Error> {
    let length = bytes.as_slice().len() as u64;
    let filter: F = parse(bytes, checksums)?;
    if filter.size_in_bytes() < length {
        return Err(goes_on());
    }
    Ok(filter)
}

/// `cat a.tamis b.tamis` is no union, and answering for `a` alone would deny the keys of `b`.
fn goes_on() -> Error {
    error!(InvalidFile, "the file goes on after the end of its filter")
}

fn parse<S: Storage, F: Stored<S>>(bytes: S, checksums: Checksums) -> Result<F, Error> {
    let header = Header::decode(bytes.payload())?;
    let start = header.bytes();
    let present = bytes.payload().len() - start;
    if header.body_bytes() > present as u64 {
        return Err(truncated(&header, present));
    }
    assemble(
        &header,
        bytes.narrow(start..start + header.body_bytes() as usize),
        checksums,
    )
}

/// `body` is the payload and then the sections, at the lengths that `header` states.
fn assemble<S: Storage, F: Stored<S>>(
    header: &Header,
    body: S,
    checksums: Checksums,
) -> Result<F, Error> {
    let (payload, sections) = body.payload().split_at(header.payload_bytes as usize);
    let fails = |bytes, checksum| xxh3_64(bytes) != checksum;
    if checksums == Checksums::Both && fails(payload, header.payload_checksum)
        || header
            .sections
            .is_some_and(|extent| fails(sections, extent.checksum))
    {
        return Err(error!(
            InvalidFile,
            "the filter is damaged: its contents fail their checksum"
        ));
    }
    let ((sections, hasher), payload) = (Sections::decode(sections, header)?, 0..payload.len());
    let mut filter = F::of(header, body.narrow(payload))?;
    filter.common_mut().sections = sections;
    filter.common_mut().hasher = hasher;
    Ok(filter)
}

fn truncated(header: &Header, present: usize) -> Error {
    let missing = header.body_bytes() - present as u64;
    error!(
        InvalidFile,
        "the filter is truncated: {missing} bytes are missing"
    )
}
