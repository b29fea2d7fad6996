//! The rows of a CSV table, each with the cell of one column as its key.

use super::buffer::Buffer;
use super::cells::{Splitter, line_count};
use super::header::{self, Header};
use super::{Error, Rows};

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

    /// Adds the whole rows at the start of `text` to `rows`, and returns their length.
    pub fn parse(&mut self, text: &[u8], at_end: bool, rows: &mut Rows) -> Result<usize, Error> {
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
            rows.push_copy(start..start + row.len(), &key, self.next_line);
            start += row.len();
            self.next_line += line_count(row);
        }
        Ok(start)
    }

    /// Refuses a row whose key may have slid into another column.
    ///
    /// Writers add and drop empty cells at the end, so those are let through; a row that has no
    /// delimiter at all was probably written with another.
    fn check_width(&self, row: &[u8]) -> Result<(), Error> {
        let (found, expected) = (self.splitter.cell_count(), self.header.cell_count);
        let is_blank_from = |first| {
            self.splitter
                .values(row, first)
                .all(|cell| cell.trim_ascii().is_empty())
        };
        let fits = if found >= expected {
            is_blank_from(expected)
        } else {
            found > self.header.key_index.max(1) || is_blank_from(0)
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
