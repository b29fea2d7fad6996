//! Every format of text gives the same rows however its bytes arrive, packed or not, and loses none.

#![no_main]

#[allow(unused, reason = "only the command reports sizes and columns")]
#[path = "../../crates/tamis-cli/src/text/mod.rs"]
mod text;

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use text::{
    Block, Delimiter, Error, Format, Kind, Options, Purpose, Reader, Rules, Settled, Wanted,
};

fuzz_target!(|input: &[u8]| {
    let [format, flags, filter, step, bytes @ ..] = input else {
        return;
    };
    let options = options(*format, *flags, *filter);
    let step = usize::from(*step) + 1;
    // Of two faults, either may be met first, so errors are not compared.
    let rows = read(bytes, &options, usize::MAX).ok();
    let trickled = read(bytes, &options, step).ok();
    // A live input is judged by what is at hand.
    if options.is_live {
        return;
    }
    assert_eq!(rows, trickled);

    // The rest is about input that is neither unpacked nor decoded.
    if matches!(
        bytes,
        [0x1f | 0x28 | b'B' | 0x50..=0x5f | 0xef | 0xfd..=0xff, ..]
    ) {
        return;
    }
    if let Some(packed) = pack(bytes, *flags) {
        assert_eq!(rows, read(&packed, &options, step).ok());
    }
    let Some((rows, _)) = rows else { return };
    if let Format::Column(names, delimiter) = &options.format {
        let is_json = bytes.starts_with(br#"{"k":"#) && delimiter.is_none() && names[0] == "k";
        if is_json && options.comment.is_none() && options.purpose != Purpose::Except {
            rows.iter().for_each(|row| compare_with_a_tree(row, "k"));
        }
    } else if !matches!(options.format, Format::Auto)
        && options.comment.is_none()
        && !options.skips_bad
        && options.purpose != Purpose::Except
        && !bytes.contains(&b'\r')
    {
        let text: Vec<u8> = rows.into_iter().flat_map(|row| row.text).collect();
        assert_eq!(text, bytes);
    }
});

fn options(format: u8, flags: u8, filter: u8) -> Options {
    let delimiter = match b",;\t| ".get(usize::from(format >> 4 & 7)) {
        Some(&byte) => Delimiter::Byte(byte),
        None => Delimiter::Blank,
    };
    let column = |name: &str, delimiter| Format::Column(vec![name.into()], delimiter);
    let comment = [None, Some("#"), Some(";"), Some("//")][usize::from(flags & 3)];
    Options {
        format: match format & 15 {
            0 => Format::Lines,
            1 => Format::Hosts,
            2 => Format::Field(vec![usize::from(format >> 7)], delimiter),
            3 => Format::Field(vec![2, 0], delimiter),
            4 => column("k", Some(delimiter)),
            5 => column("k.k", None),
            6 => column("k.1", None),
            7 => column("k", None),
            _ => Format::Auto,
        },
        comment: comment.map(|prefix| prefix.parse().unwrap()),
        ignores_quotes: flags & 4 != 0,
        skips_bad: flags & 8 != 0,
        wanted: match filter & 7 {
            0 => Wanted::Text,
            1 => Wanted::Other,
            kind @ 2..=4 => Wanted::Kind(Kind::ALL[usize::from(kind) - 2]),
            _ => Wanted::Any,
        },
        purpose: [
            Purpose::Insert,
            Purpose::Except,
            Purpose::Query,
            Purpose::Dedup,
        ][usize::from(filter >> 3 & 3)],
        is_live: filter >> 5 == 7,
        ..Options::default()
    }
}

/// The two halves of `bytes` as members of gzip or frames of zstd, for a few values of `flags`.
fn pack(bytes: &[u8], flags: u8) -> Option<Vec<u8>> {
    let pack_half: fn(&[u8]) -> Vec<u8> = match flags >> 4 {
        1 => |half| zstd::bulk::compress(half, 1).unwrap(),
        2 => |half| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(half).unwrap();
            encoder.finish().unwrap()
        },
        _ => return None,
    };
    let (first, second) = bytes.split_at(bytes.len() / 2);
    Some([first, second].map(pack_half).concat())
}

/// A string is the one that a parser of whole objects finds.
fn compare_with_a_tree(row: &Row, name: &str) {
    if let Ok(Value::Object(object)) = serde_json::from_slice(&row.text)
        && let Some(Value::String(string)) = object.get(name)
        && !string.trim_ascii().is_empty()
    {
        assert_eq!(row.keys, [string.as_bytes()]);
    }
}

#[derive(Debug, PartialEq)]
struct Row {
    text: Vec<u8>,
    keys: Vec<Vec<u8>>,
    line: u64,
}

/// The rows, and the entries that their rules come to.
fn read(bytes: &[u8], options: &Options, step: usize) -> Result<(Vec<Row>, Settled), Error> {
    let bytes = io::Cursor::new(bytes.into());
    let mut reader = Reader::new(Pipe { bytes, step }, options)?;
    let (mut rows, mut rules, mut block) = (Vec::new(), Rules::default(), Block::default());
    while reader.read(&mut block)? {
        block.split()?;
        rules.extend(block.rules());
        rows.extend(block.rows().map(|row| Row {
            text: row.text().into(),
            keys: row.keys().map(Vec::from).collect(),
            line: row.number(),
        }));
    }
    Ok((rows, Rules::settle(vec![rules])))
}

/// Yields at most `step` bytes a read.
struct Pipe {
    bytes: io::Cursor<Vec<u8>>,
    step: usize,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.bytes).take(self.step as u64).read(buffer)
    }
}
