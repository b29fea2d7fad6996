//! Lines, fields and tables give the same rows however their bytes arrive, and lose none.

#![no_main]

#[allow(unused, reason = "only the command reports sizes and columns")]
#[path = "../../crates/tamis-cli/src/text/mod.rs"]
mod text;

use std::io::{self, Read};

use libfuzzer_sys::fuzz_target;
use text::{Error, Format, Reader};

fuzz_target!(|input: &[u8]| {
    let [choice, step, bytes @ ..] = input else {
        return;
    };
    let format = format(*choice);
    let at_once = read(bytes, &format, usize::MAX);
    let in_pieces = read(bytes, &format, usize::from(*step) + 1);
    // Of two faults, either may be met first.
    assert_eq!(at_once.as_ref().ok(), in_pieces.as_ref().ok());

    // Without a byte order mark, nothing is decoded or dropped.
    let marked = matches!(bytes, [0xef | 0xfe | 0xff, ..]);
    if let (Ok(rows), Format::Lines | Format::Field { .. }, false) = (at_once, format, marked) {
        let text: Vec<u8> = rows.into_iter().flat_map(|row| row.text).collect();
        assert_eq!(text, bytes);
    }
});

fn format(choice: u8) -> Format {
    let delimiter = b",;\t|"[usize::from(choice >> 2 & 3)];
    match choice & 3 {
        0 => Format::Lines,
        1 => Format::Field {
            index: usize::from(choice >> 6),
            delimiter,
        },
        kind => Format::Column {
            name: "k".into(),
            delimiter: (kind == 2).then_some(delimiter),
        },
    }
}

#[derive(Debug, PartialEq)]
struct Row {
    text: Vec<u8>,
    key: Option<Vec<u8>>,
    line: u64,
}

fn read(bytes: &[u8], format: &Format, step: usize) -> Result<Vec<Row>, Error> {
    let mut reader = Reader::new(Pipe { bytes, step }, format)?;
    let mut rows = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        rows.extend(batch.rows().map(|row| Row {
            text: row.text.into(),
            key: row.key.map(Vec::from),
            line: row.line,
        }));
    }
    Ok(rows)
}

/// Yields at most `step` bytes a read.
struct Pipe<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.bytes).take(self.step as u64).read(buffer)
    }
}
