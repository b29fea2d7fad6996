//! Splits one CSV row into cells, keeping their positions so that the row can be printed unchanged.

use std::borrow::Cow;
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::{memchr_iter, memchr2};

use super::{Error, check_length, mark_length};

/// Four times the widest spreadsheet.
const MAX_CELLS: usize = 1 << 16;

pub struct Splitter {
    parser: csv_core::Reader,
    /// Whether spaces after a delimiter belong to it, as in `a, b, "c, d"`.
    skips_spaces: bool,
    /// The cells of the current row, with their quotes.
    cells: Vec<Range<usize>>,
    /// Where to carry on when more of the row arrives, so that a long row is parsed once.
    position: usize,
    cell_start: usize,
    /// The last cell has ended; a `\n` may still follow its `\r`.
    cells_ended: bool,
    /// `csv_core` wants to copy each cell somewhere.
    scratch: [u8; 512],
}

impl Splitter {
    pub fn new(delimiter: u8, skips_spaces: bool) -> Self {
        Self {
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            skips_spaces,
            cells: Vec::new(),
            position: 0,
            cell_start: 0,
            cells_ended: false,
            scratch: [0; 512],
        }
    }

    /// Splits the row at the start of `text` and returns it with its line end. After `None`, call
    /// again with more of the same text. `line` is for errors.
    pub fn split<'t>(
        &mut self,
        text: &'t [u8],
        at_end: bool,
        line: u64,
    ) -> Result<Option<&'t [u8]>, Error> {
        if text.is_empty() {
            return Ok(None);
        }
        if self.position == 0 {
            // Part of a byte order mark is not yet a cell.
            if !at_end && text.len() < 3 && "\u{feff}".as_bytes().starts_with(text) {
                return Ok(None);
            }
            self.parser.reset();
            self.cells.clear();
            self.position = mark_length(text);
            self.cell_start = self.position;
        }
        while !self.cells_ended && self.position < text.len() {
            self.advance(text, line)?;
        }
        if !self.cells_ended && at_end {
            self.end_last_row(text, line)?;
        }
        let awaits_line_feed = self.cells_ended && text[self.position - 1] == b'\r';
        match text.get(self.position) {
            Some(b'\n') if awaits_line_feed => self.position += 1,
            None if !at_end && (awaits_line_feed || !self.cells_ended) => {
                return match check_length(text, line) {
                    Err(_) if self.is_inside_quotes(text) => Err(Error::UnclosedQuote { line }),
                    result => result.map(|()| None),
                };
            }
            _ => {}
        }
        let row = &text[..self.position];
        (self.position, self.cells_ended) = (0, false);
        check_length(row, line)?;
        Ok(Some(row))
    }

    /// Moves over a space, a cell, or as much of a cell as there is.
    fn advance(&mut self, text: &[u8], line: u64) -> Result<(), Error> {
        if self.position == self.cell_start {
            match text[self.position] {
                b' ' if self.skips_spaces => {
                    self.position += 1;
                    self.cell_start += 1;
                    return Ok(());
                }
                // `csv_core` would pass over an empty row, which we have to print.
                b'\r' | b'\n' if self.cells.is_empty() => {
                    self.position += 1;
                    self.cells_ended = true;
                    return Ok(());
                }
                _ => {}
            }
        }
        // One byte to start a row with, or `csv_core` would drop a second byte order mark unseen.
        let starts_row = self.cells.is_empty() && self.position == self.cell_start;
        let end = if starts_row {
            self.position + 1
        } else {
            text.len()
        };
        let (result, used, _) = self
            .parser
            .read_field(&text[self.position..end], &mut self.scratch);
        self.position += used;
        if let ReadFieldResult::Field { record_end } = result {
            self.end_cell(text, self.position - 1, line)?;
            self.cells_ended = record_end;
        }
        Ok(())
    }

    /// Supplies the line end that the input lacks.
    fn end_last_row(&mut self, text: &[u8], line: u64) -> Result<(), Error> {
        if self.cell_start < text.len() && self.is_inside_quotes(text) {
            return Err(Error::UnclosedQuote { line });
        }
        self.cells_ended = true;
        self.end_cell(text, text.len(), line)
    }

    /// Spends the parser: only for a row that goes no further.
    fn is_inside_quotes(&mut self, text: &[u8]) -> bool {
        text.get(self.cell_start) == Some(&b'"')
            && self.parser.read_field(b"\n", &mut self.scratch).0 == ReadFieldResult::InputEmpty
    }

    fn end_cell(&mut self, text: &[u8], end: usize, line: u64) -> Result<(), Error> {
        let cell = &text[self.cell_start..end];
        // A stray quote runs on to the next one, and would swallow the rows between them.
        if cell.starts_with(b"\"")
            && inside_quotes(cell).is_none()
            && memchr2(b'\n', b'\r', cell).is_some()
        {
            return Err(Error::UnclosedQuote { line });
        }
        if self.cells.len() == MAX_CELLS {
            return Err(Error::TooManyCells {
                line,
                limit: MAX_CELLS,
            });
        }
        self.cells.push(self.cell_start..end);
        self.cell_start = self.position;
        Ok(())
    }

    /// The number of cells in the row last split.
    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The values of the cells of `row`, the row last split, from the one at `first` on.
    pub fn values<'t>(&self, row: &'t [u8], first: usize) -> impl Iterator<Item = Cow<'t, [u8]>> {
        self.cells
            .iter()
            .skip(first)
            .map(|cell| unquote(&row[cell.clone()]))
    }
}

/// How many lines a row spans.
pub fn line_count(row: &[u8]) -> u64 {
    memchr_iter(b'\n', row).count().max(1) as u64
}

fn inside_quotes(cell: &[u8]) -> Option<&[u8]> {
    cell.strip_prefix(b"\"")?
        .trim_ascii_end()
        .strip_suffix(b"\"")
}

/// A cell that merely starts with a quote, such as `"Al" Jones`, was not quoted by its writer.
fn unquote(cell: &[u8]) -> Cow<'_, [u8]> {
    let Some(inside) = inside_quotes(cell) else {
        return Cow::Borrowed(cell);
    };
    if !inside.contains(&b'"') {
        return Cow::Borrowed(inside);
    }
    let mut value = Vec::with_capacity(inside.len());
    let mut bytes = inside.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte == b'"' && bytes.next() != Some(b'"') {
            return Cow::Borrowed(cell);
        }
        value.push(byte);
    }
    Cow::Owned(value)
}
