//! A window on the input that grows to hold the longest row.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Error;

const READ_BYTES: usize = 128 << 10;

/// A NUL byte this early marks the input as binary. Later ones are part of their keys.
const HEAD_BYTES: usize = 8 << 10;

/// Files that get mistaken for lists, and what to say about each.
const SIGNATURES: [(&[u8], &str); 8] = [
    (
        b"\x1f\x8b",
        "gzip data, not text; pipe it through `gzip -dc`",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "zstd data, not text; pipe it through `zstd -dc`",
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
        "Parquet, not text; name it as a file, not a pipe, and pick a --column",
    ),
    (b"\x89TAMIS", "a tamis filter, not a list of keys"),
];

pub struct Buffer<'a> {
    source: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    at_end: bool,
    head: Vec<u8>,
}

impl<'a> Buffer<'a> {
    /// UTF-16 with a byte order mark becomes UTF-8; any other bytes stay as they are.
    pub fn new(source: impl Read + 'a) -> io::Result<Self> {
        let mut source = BufReader::new(source);
        // The decoder waits for three bytes, which would hold back the answer to a first line of
        // one character. So it sees only input that can start with a mark.
        let source: Box<dyn Read> = match source.fill_buf()? {
            [0xef | 0xfe | 0xff, ..] => Box::new(
                DecodeReaderBytesBuilder::new()
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(source),
            ),
            // A terminal reports its end once only.
            [] => Box::new(io::empty()),
            _ => Box::new(source),
        };
        Ok(Self {
            source,
            bytes: Vec::new(),
            start: 0,
            end: 0,
            at_end: false,
            head: Vec::new(),
        })
    }

    /// What has been read and not yet taken.
    pub fn pending(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// Whether `pending` is all that is left.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    pub fn take(&mut self, length: usize) -> &[u8] {
        self.start += length;
        &self.bytes[self.start - length..self.start]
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
        let length = loop {
            match self.source.read(&mut self.bytes[room.clone()]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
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
