//! Bytes in, keys out: lists of lines, delimited fields and CSV tables.
//!
//! This directory uses nothing else in the crate, so that a fuzz target can include it by path.

mod batch;
mod buffer;
mod cells;
mod error;
mod header;
mod lines;
mod table;
#[cfg(test)]
mod tests;

use std::io::Read;

pub use batch::{Batch, Row, Rows};
pub use error::Error;

use buffer::Buffer;
use lines::Lines;
use table::Table;

/// The longest line or CSV row, its line end aside.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// The delimiters that a CSV header is tried with.
pub const USUAL_DELIMITERS: [u8; 4] = *b",;\t|";

/// Which part of the text holds the keys.
#[derive(Clone, Debug)]
pub enum Format {
    /// Each line is a key.
    Lines,
    /// One field of each line, counted from 0. Quotes mean nothing, as in `cut`.
    Field { index: usize, delimiter: u8 },
    /// One column of a CSV table. Without a delimiter, the header decides it.
    Column { name: String, delimiter: Option<u8> },
}

enum Parser {
    Lines(Lines),
    Table(Box<Table>),
}

/// Reads rows and their keys in batches, in memory bounded by the longest row.
pub struct Reader<'a> {
    buffer: Buffer<'a>,
    parser: Parser,
    rows: Rows,
    /// Held back until the rows before it have been returned.
    fault: Option<Error>,
}

impl<'a> Reader<'a> {
    /// Starts on `source`. Of a table, it reads as far as the header.
    pub fn new(source: impl Read + 'a, format: &Format) -> Result<Self, Error> {
        let mut buffer = Buffer::new(source)?;
        let parser = match *format {
            Format::Lines => Parser::Lines(Lines::new(None)),
            Format::Field { index, delimiter } => {
                Parser::Lines(Lines::new(Some((index, delimiter))))
            }
            Format::Column {
                ref name,
                delimiter,
            } => match Table::new(&mut buffer, name, delimiter)? {
                Some(table) => Parser::Table(Box::new(table)),
                None => Parser::Lines(Lines::new(None)),
            },
        };
        Ok(Self {
            buffer,
            parser,
            rows: Rows::default(),
            fault: None,
        })
    }

    /// The header of a table; `None` for lines and for an empty input.
    pub fn header(&self) -> Option<&header::Header> {
        match &self.parser {
            Parser::Lines(_) => None,
            Parser::Table(table) => Some(table.header()),
        }
    }

    /// The next rows, or `None` at the end. It waits for input only when no whole row is at hand.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>, Error> {
        self.fault.take().map_or(Ok(()), Err)?;
        self.rows.clear();
        loop {
            let (text, at_end) = (self.buffer.pending(), self.buffer.at_end());
            self.fault = match &mut self.parser {
                Parser::Lines(lines) => lines.parse(text, at_end, &mut self.rows).err(),
                Parser::Table(table) => table.parse(text, at_end, &mut self.rows).err(),
            };
            let used = self.rows.text_length();
            if used > 0 {
                let text = self.buffer.take(used);
                return Ok(Some(match self.parser {
                    Parser::Lines(_) => self.rows.with_keys_in(text),
                    Parser::Table(_) => self.rows.with_copied_keys(text),
                }));
            }
            self.fault.take().map_or(Ok(()), Err)?;
            if at_end {
                return Ok(None);
            }
            self.buffer.fill()?;
        }
    }
}

/// `cat` leaves the byte order mark of each file that it joins at the start of a line.
fn mark_length(row: &[u8]) -> usize {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if row.starts_with(MARK) { MARK.len() } else { 0 }
}

/// Refuses a row, whole or not, that is past the limit.
fn check_length(row: &[u8], line: u64) -> Result<(), Error> {
    if row.len() > MAX_ROW_BYTES && without_line_end(row).len() > MAX_ROW_BYTES {
        return Err(Error::TooLong { line });
    }
    Ok(())
}

/// A program on Windows that writes CRLF in text mode ends its lines in CR CR LF.
fn without_line_end(row: &[u8]) -> &[u8] {
    match row.strip_suffix(b"\n").unwrap_or(row) {
        [row @ .., b'\r', b'\r'] | [row @ .., b'\r'] | row => row,
    }
}
