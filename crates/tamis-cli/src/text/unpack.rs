//! From the bytes of a file to text: unpacks gzip and zstd, and converts UTF-16.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::buffer::{READ_BYTES, read_once};

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
/// `pzstd` starts with a frame that decoders skip.
const PARALLEL_ZSTD: &[u8] = b"\x50\x2a\x4d\x18";

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const UTF16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// The text in `source`, and whether it was UTF-16. Only a byte order mark says that it is; any
/// other bytes stay as they are.
pub fn as_text<'a>(source: impl Read + Send + 'a) -> io::Result<(Stream<'a>, bool)> {
    let buffered = |source| BufReader::with_capacity(READ_BYTES, source);
    let unpacked: Stream = match sniff(Box::new(source), &[GZIP, ZSTD, PARALLEL_ZSTD])? {
        (None, source) => source,
        (Some(GZIP), source) => Box::new(Unpacker {
            decoder: MultiGzDecoder::new(buffered(source)),
            format: "gzip",
        }),
        (Some(_), source) => Box::new(Unpacker {
            decoder: zstd::Decoder::with_buffer(buffered(source))?,
            format: "zstd",
        }),
    };
    match sniff(unpacked, &[UTF8_MARK, UTF16_MARKS[0], UTF16_MARKS[1]])? {
        (None, text) => Ok((text, false)),
        (Some(mark), text) => {
            let mut decoding = DecodeReaderBytesBuilder::new();
            let decoder = decoding.utf8_passthru(true).strip_bom(true).build(text);
            Ok((Box::new(decoder), mark != UTF8_MARK))
        }
    }
}

/// The one of `signatures` that `source` starts with, and `source` whole again. It reads on only
/// while that is open, so that a first line of one character is answered at once.
fn sniff<'a>(
    mut source: Stream<'a>,
    signatures: &[&'static [u8]],
) -> io::Result<(Option<&'static [u8]>, Stream<'a>)> {
    let (mut head, mut length) = (vec![0; READ_BYTES], 0);
    let is_open = |head: &[u8]| {
        (signatures.iter()).any(|signature| signature.starts_with(head) && *signature != head)
    };
    while is_open(&head[..length]) {
        match read_once(&mut source, &mut head[length..])? {
            0 => {
                // A terminal reports its end once only.
                source = Box::new(io::empty());
                break;
            }
            read => length += read,
        }
    }
    head.truncate(length);
    let found = signatures.iter().find(|start| head.starts_with(start));
    Ok((found.copied(), Box::new(Cursor::new(head).chain(source))))
}

/// Words the errors of a decoder for someone who may not know that the input is compressed.
struct Unpacker<D> {
    decoder: D,
    format: &'static str,
}

impl<D: Read> Read for Unpacker<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let format = self.format;
            match error.kind() {
                _ if error.raw_os_error().is_some() => error,
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other(format!("the {format} data is truncated"))
                }
                // The zstd crate gives no error codes.
                _ if error.to_string().contains("too much memory") => io::Error::other(
                    "the zstd data needs a window past the limit of 128 MiB; \
                     pipe it through `zstd -dc --long=31`",
                ),
                _ => io::Error::other(format!("the {format} data is damaged ({error})")),
            }
        })
    }
}
