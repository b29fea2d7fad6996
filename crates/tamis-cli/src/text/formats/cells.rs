//! Splits one CSV row into cells, keeping their positions so that the row can be printed unchanged.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::{memchr, memchr2, memrchr, memrchr2};

use crate::text::error::Fault;
use crate::text::options::{Comment, Delimiter, Options};
use crate::text::scan::{is_too_long, offset_in, without_mark, words};

/// Four times the widest spreadsheet.
const MAX_CELLS: usize = 1 << 16;

/// The delimiter of a table of one column, whose cells may hold any of the usual ones.
pub const NO_DELIMITER: Delimiter = Delimiter::Byte(0);

/// How a table is written.
#[derive(Clone)]
pub struct Dialect {
    pub delimiter: Delimiter,
    /// Whether spaces after a delimiter belong to it, as in `a, b, "c, d"`.
    pub skips_spaces: bool,
    pub has_quotes: bool,
    pub comment: Option<Comment>,
}

impl Dialect {
    /// The dialect to look for a header in.
    pub fn to_search(delimiter: Delimiter, options: &Options) -> Self {
        Self {
            delimiter,
            skips_spaces: delimiter != Delimiter::Byte(b' '),
            has_quotes: !options.ignores_quotes && delimiter != Delimiter::Blank,
            comment: options.comment.clone(),
        }
    }

    /// What keeps the last row of `table` from ending. Only a reading from the start can tell.
    pub fn fault_at_end(&self, mut table: impl Read) -> io::Result<Option<Fault>> {
        let (mut splitter, mut text) = (Splitter::new(self.clone()), Vec::new());
        loop {
            let at_end = table.by_ref().take(128 << 10).read_to_end(&mut text)? == 0;
            let length = match at_end {
                true => (splitter.split(&text, true)).map(|row| row.map_or(0, <[u8]>::len)),
                false => splitter.find_last_row_end(&text),
            };
            match length {
                Ok(0) if at_end => return Ok(None),
                Ok(length) => drop(text.drain(..length)),
                Err(fault) => return Ok(Some(fault)),
            }
        }
    }

    /// Where `csv_core` ends a cell. It knows no runs of blanks, so it finds only the end of such
    /// a row.
    fn cell_end(&self) -> u8 {
        match self.delimiter {
            Delimiter::Byte(byte) => byte,
            Delimiter::Blank => 0,
        }
    }
}

pub struct Splitter {
    parser: csv_core::Reader,
    dialect: Dialect,
    /// The cells of the current row, with their quotes.
    cells: Vec<Range<usize>>,
    /// Where to carry on when more of the row arrives, so that a long row is parsed once.
    position: usize,
    cell_start: usize,
    /// The last cell has ended; a `\n` may still follow its `\r`.
    cells_ended: bool,
    /// The rest of the row is a comment.
    in_comment: bool,
    /// `csv_core` wants to copy each cell somewhere.
    scratch: [u8; 512],
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        let mut parser = ReaderBuilder::new();
        parser
            .delimiter(dialect.cell_end())
            .quoting(dialect.has_quotes);
        Self {
            parser: parser.build(),
            dialect,
            cells: Vec::new(),
            position: 0,
            cell_start: 0,
            cells_ended: false,
            in_comment: false,
            scratch: [0; 512],
        }
    }

    /// How much of `text`, which starts with a row, is whole rows. After 0, call again with more
    /// of the same text; otherwise with what follows those rows. With a fault it is all of `text`,
    /// and whoever splits that meets the fault again.
    pub fn whole_rows_length(&mut self, text: &[u8]) -> usize {
        self.find_last_row_end(text).unwrap_or_else(|_| {
            (self.position, self.cells_ended) = (0, false);
            text.len()
        })
    }

    fn find_last_row_end(&mut self, text: &[u8]) -> Result<usize, Fault> {
        let Some(first) = self.split(text, false)? else {
            return Ok(0);
        };
        let mut length = first.len() + self.surely_whole(&text[first.len()..]);
        while let Some(row) = self.split(&text[length..], false)? {
            length += row.len();
        }
        Ok(length)
    }

    /// The end of a late line that cannot lie within quotes, found from the back, so that the rows
    /// before it need not be split here as well as in their block.
    ///
    /// An even run of quotes changes nothing. After an odd run that cannot start a cell, the text
    /// is outside quotes whether it was inside them or not.
    fn surely_whole(&self, text: &[u8]) -> usize {
        let line_end_in = |text| memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1);
        // A line feed may yet follow a final carriage return.
        let mut end = line_end_in(text.strip_suffix(b"\r").unwrap_or(text));
        let mut unseen = if self.dialect.has_quotes { end } else { 0 };
        // The last byte of a byte order mark is among them.
        let before_cells = [self.dialect.cell_end(), b' ', b'\r', b'\n', 0xbf];
        while let Some(last_quote) = memrchr(b'"', &text[..unseen]) {
            let before = text[..last_quote].iter().rposition(|&byte| byte != b'"');
            unseen = before.map_or(0, |at| at + 1);
            if (last_quote + 1 - unseen).is_multiple_of(2) {
                continue;
            }
            if before.is_some_and(|at| !before_cells.contains(&text[at])) {
                break;
            }
            end = line_end_in(&text[..unseen]);
            unseen = end;
        }
        end
    }

    /// Splits the row at the start of `text` and returns it with its line end. After `None`, call
    /// again with more of the same text.
    pub fn split<'t>(&mut self, text: &'t [u8], at_end: bool) -> Result<Option<&'t [u8]>, Fault> {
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
            self.in_comment = false;
            self.position = text.len() - without_mark(text).len();
            self.cell_start = self.position;
        }
        while !self.cells_ended && self.position < text.len() {
            self.advance(text)?;
        }
        if !self.cells_ended && at_end {
            self.end_last_row(text)?;
        }
        let awaits_line_feed = self.cells_ended && text[self.position - 1] == b'\r';
        match text.get(self.position) {
            Some(b'\n') if awaits_line_feed => self.position += 1,
            None if !at_end && (awaits_line_feed || !self.cells_ended) => {
                return match is_too_long(text) {
                    true if self.is_inside_quotes(text) => Err(Fault::UnclosedQuote),
                    true => Err(Fault::TooLong),
                    false => Ok(None),
                };
            }
            _ => {}
        }
        let row = &text[..self.position];
        (self.position, self.cells_ended) = (0, false);
        (!is_too_long(row))
            .then_some(Some(row))
            .ok_or(Fault::TooLong)
    }

    /// Moves over a space, or over as much of a cell or a comment as there is.
    fn advance(&mut self, text: &[u8]) -> Result<(), Fault> {
        if self.in_comment {
            let line_end = memchr2(b'\n', b'\r', &text[self.position..]);
            self.position = line_end.map_or(text.len(), |offset| self.position + offset + 1);
            self.cells_ended = line_end.is_some();
            return Ok(());
        }
        if self.position == self.cell_start {
            match text[self.position] {
                b' ' if self.dialect.skips_spaces => {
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
            self.end_cell(text, self.position - 1)?;
            self.cells_ended = record_end;
        }
        Ok(())
    }

    /// Supplies the line end that the input lacks.
    fn end_last_row(&mut self, text: &[u8]) -> Result<(), Fault> {
        if self.cell_start < text.len() && self.is_inside_quotes(text) {
            return Err(Fault::UnclosedQuote);
        }
        self.cells_ended = true;
        match self.in_comment {
            true => Ok(()),
            false => self.end_cell(text, text.len()),
        }
    }

    /// Spends the parser: only for a row that goes no further.
    fn is_inside_quotes(&mut self, text: &[u8]) -> bool {
        self.dialect.has_quotes
            && !self.in_comment
            && text.get(self.cell_start) == Some(&b'"')
            && self.parser.read_field(b"\n", &mut self.scratch).0 == ReadFieldResult::InputEmpty
    }

    fn end_cell(&mut self, text: &[u8], end: usize) -> Result<(), Fault> {
        let mut cell = &text[self.cell_start..end];
        let is_quoted = self.dialect.has_quotes && cell.starts_with(b"\"");
        if let Some(comment) = &self.dialect.comment {
            let row = without_mark(&text[..self.position]);
            let start = self.cell_start - (self.position - row.len());
            let quoted_length = if is_quoted { quoted_length(cell) } else { 0 };
            if let Some(at) = comment.find(row, start + quoted_length) {
                cell = row[start..at].trim_ascii_end();
                self.in_comment = true;
            }
        }
        // A stray quote runs on to the next one, and would swallow the rows between them.
        if is_quoted && inside_quotes(cell).is_none() && memchr2(b'\n', b'\r', cell).is_some() {
            return Err(Fault::UnclosedQuote);
        }
        if self.dialect.delimiter == Delimiter::Blank {
            let spans = words(cell)
                .filter_map(|word| offset_in(text, word).map(|start| start..start + word.len()));
            self.cells.extend(spans.take(MAX_CELLS + 1));
        } else {
            self.cells
                .push(self.cell_start..self.cell_start + cell.len());
        }
        if self.cells.len() > MAX_CELLS {
            return Err(Fault::TooManyCells { limit: MAX_CELLS });
        }
        self.cell_start = self.position;
        Ok(())
    }

    /// The text of the comment, if `row`, the row last split, has nothing else.
    pub fn comment_in<'t>(&self, row: &'t [u8]) -> Option<&'t [u8]> {
        let comment = self.dialect.comment.as_ref().filter(|_| self.in_comment)?;
        comment.text_of(without_mark(row))
    }

    /// The number of cells in the row last split.
    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// Where the first `count` cells of the row last split end, or all if it has fewer.
    pub fn end_of_cells(&self, count: usize) -> Option<usize> {
        self.cells.iter().take(count).next_back().map(|it| it.end)
    }

    /// The values of the cells of `row`, the row last split, from the one at `first` on.
    pub fn values<'t>(&self, row: &'t [u8], first: usize) -> impl Iterator<Item = Cow<'t, [u8]>> {
        let cells = self.cells.iter().skip(first).map(|cell| &row[cell.clone()]);
        cells.map(|cell| match self.dialect.has_quotes {
            true => unquote(cell),
            false => Cow::Borrowed(cell),
        })
    }
}

/// How far the quotes that `cell` starts with reach.
fn quoted_length(cell: &[u8]) -> usize {
    let mut end = 0;
    while cell.get(end) == Some(&b'"') {
        match memchr(b'"', &cell[end + 1..]) {
            Some(offset) => end += offset + 2,
            None => return cell.len(),
        }
    }
    end
}

fn inside_quotes(cell: &[u8]) -> Option<&[u8]> {
    cell.strip_prefix(b"\"")?
        .trim_ascii_end()
        .strip_suffix(b"\"")
}

/// A cell that merely starts with a quote, such as `"Al" Jones`, was not quoted by its writer.
pub fn unquote(cell: &[u8]) -> Cow<'_, [u8]> {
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
