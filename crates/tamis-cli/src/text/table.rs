//! The rows of a CSV table, each with the cell of one column as its key.

use super::buffer::Buffer;
use super::cells::{Splitter, line_count};
use super::header::{self, Header, NO_DELIMITER};
use super::{Error, Rows, USUAL_DELIMITERS};

pub struct Table {
    header: Header,
    splitter: Splitter,
    next_line: u64,
}

impl Table {
    /// Reads as far as the header. An empty input has no table.
    pub fn new(
        buffer: &mut Buffer,
        name: &str,
        delimiter: Option<u8>,
    ) -> Result<Option<Self>, Error> {
        Ok(header::read(buffer, name, delimiter)?.map(|header| Self {
            splitter: Splitter::new(header.delimiter, header.is_spaced),
            next_line: header.line + line_count(&header.text),
            header,
        }))
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Adds the whole rows at the start of `text` to `rows`.
    pub fn parse(&mut self, text: &[u8], at_end: bool, rows: &mut Rows) -> Result<(), Error> {
        let mut start = 0;
        while !rows.is_full()
            && let Some(row) = self
                .splitter
                .split(&text[start..], at_end, self.next_line)?
        {
            self.check_width(row)?;
            let key = self
                .splitter
                .values(row, self.header.key_index)
                .next()
                .unwrap_or_default();
            self.check_for_header(row, &key)?;
            if self.is_uneven(row) {
                rows.mark_uneven();
            }
            rows.push_copy(start..start + row.len(), &key, self.next_line);
            start += row.len();
            self.next_line += line_count(row);
        }
        Ok(())
    }

    /// Whether the row has more or fewer cells than the header or, under one name, seems to.
    fn is_uneven(&self, row: &[u8]) -> bool {
        if self.header.delimiter == NO_DELIMITER {
            let unquoted = row.rsplit(|&byte| byte == b'"').next().unwrap_or(row);
            return unquoted.iter().any(|byte| USUAL_DELIMITERS.contains(byte));
        }
        self.splitter.cell_count() != self.header.sorted_names.len() && self.is_filled(row, 0)
    }

    /// Whether any cell from the one at `first` on has text.
    fn is_filled(&self, row: &[u8], first: usize) -> bool {
        let mut cells = self.splitter.values(row, first);
        cells.any(|cell| !cell.trim_ascii().is_empty())
    }

    /// Refuses the header of a second table, joined on by `cat`, that has the key elsewhere.
    fn check_for_header(&self, row: &[u8], key: &[u8]) -> Result<(), Error> {
        let cells = || self.splitter.values(row, 0);
        let is_key_name = |cell: &[u8]| cell.trim_ascii() == self.header.key_name.as_bytes();
        let is_name = |cell: &[u8]| {
            let names = &self.header.sorted_names;
            let found = names.binary_search_by_key(&cell.trim_ascii(), String::as_bytes);
            found.is_ok()
        };
        if is_name(key)
            && !is_key_name(key)
            && cells().all(|cell| is_name(&cell))
            && cells().any(|cell| is_key_name(&cell))
        {
            let line = self.next_line;
            return Err(Error::ReorderedHeader { line });
        }
        Ok(())
    }

    /// Refuses a row whose key may have slid into another column.
    ///
    /// Writers add and drop empty cells at the end, so those are let through; a row that has no
    /// delimiter at all was probably written with another.
    fn check_width(&self, row: &[u8]) -> Result<(), Error> {
        let (found, expected) = (self.splitter.cell_count(), self.header.sorted_names.len());
        let fits = if found >= expected {
            !self.is_filled(row, expected)
        } else {
            found > self.header.key_index.max(1) || !self.is_filled(row, 0)
        };
        if !fits {
            let delimiter = self.header.delimiter.into();
            return Err(Error::RaggedRow {
                line: self.next_line,
                expected,
                found,
                delimiter,
            });
        }
        Ok(())
    }
}
