//! A window on the input that grows to hold the longest row.

use std::io::{self, Read};
use std::ops::Range;

use super::Error;
use super::unpack::Stream;

/// Little enough that the text, the hashes and the answers of a block stay in cache.
pub const READ_BYTES: usize = 128 << 10;

/// A NUL byte this early marks the input as binary. Later ones are part of their keys.
const HEAD_BYTES: usize = 8 << 10;

/// Files that get mistaken for lists, and what to say about each.
const SIGNATURES: [(&[u8], &str); 8] = [
    (
        b"\x1f\x8b",
        "gzip data once more, not text; unpack the outer layer first",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "zstd data once more, not text; unpack the outer layer first",
    ),
    (b"\xfd7zXZ", "xz data, not text; pipe it through `xz -dc`"),
    (
        b"BZh91AY&SY",
        "bzip2 data, not text; pipe it through `bzip2 -dc`",
    ),
    (b"7z\xbc\xaf", "a 7z archive, not text; unpack it first"),
    (
        b"PK\x03\x04",
        "a zip archive or a workbook, not text; unpack it, or save it as CSV",
    ),
    (
        b"PAR1\x15",
        "Parquet, not text; name it as a file, not a pipe or a compressed file, and pick a --column",
    ),
    (b"\x89TAMIS", "a tamis filter, not a list of keys"),
];

pub struct Buffer<'a> {
    source: Stream<'a>,
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    at_end: bool,
    head: Vec<u8>,
}

impl<'a> Buffer<'a> {
    pub fn new(source: Stream<'a>) -> Self {
        Self {
            source,
            bytes: Vec::new(),
            start: 0,
            end: 0,
            at_end: false,
            head: Vec::new(),
        }
    }

    /// What has been read and not yet taken.
    pub fn pending(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// Whether `pending` is all that is left.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    pub fn discard(&mut self, length: usize) {
        self.start += length;
    }

    /// Gives away the first `length` pending bytes by trading storage with `other`, and says where
    /// they are in it. Only what remains is copied.
    pub fn hand_over(&mut self, length: usize, other: &mut Vec<u8>) -> Range<usize> {
        let given = self.start..self.start + length;
        let remainder = &self.bytes[given.end..self.end];
        // Or every block would come to keep the room of the longest row.
        if other.len() > 4 * READ_BYTES {
            *other = Vec::new();
        }
        if other.len() < remainder.len() {
            other.resize(remainder.len(), 0);
        }
        other[..remainder.len()].copy_from_slice(remainder);
        (self.start, self.end) = (0, remainder.len());
        std::mem::swap(&mut self.bytes, other);
        given
    }

    /// Reads once, so that a slow pipe is answered as its lines come.
    pub fn fill(&mut self) -> Result<(), Error> {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let room = self.end..self.end + READ_BYTES;
        if self.bytes.len() < room.end {
            self.bytes.resize(room.end, 0);
        }
        let length = read_once(&mut self.source, &mut self.bytes[room.clone()])?;
        self.end += length;
        self.at_end = length == 0;
        if self.head.len() < HEAD_BYTES {
            let wanted = length.min(HEAD_BYTES - self.head.len());
            self.head.extend_from_slice(&self.bytes[room][..wanted]);
            refuse_binary(&self.head)?;
        }
        Ok(())
    }
}

pub fn read_once(source: &mut impl Read, room: &mut [u8]) -> io::Result<usize> {
    loop {
        match source.read(room) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn refuse_binary(head: &[u8]) -> Result<(), Error> {
    if let Some((_, what)) = SIGNATURES.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(Error::Binary(what));
    }
    if head.contains(&0) {
        return Err(Error::Binary(
            "not text: it has NUL bytes, as binary files and UTF-16 without a byte order mark do",
        ));
    }
    Ok(())
}
