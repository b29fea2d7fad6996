//! Lines, and fields of lines. Keys are positions in the buffer: nothing is copied.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::{Error, Rows, check_length, mark_length, without_line_end};

pub struct Lines {
    /// The index and the delimiter of the field that is the key.
    field: Option<(usize, u8)>,
    next_line: u64,
    /// How much of an unfinished line is known to hold no line end, so that it is searched once.
    searched: usize,
}

impl Lines {
    pub fn new(field: Option<(usize, u8)>) -> Self {
        Self {
            field,
            next_line: 1,
            searched: 0,
        }
    }

    /// Adds the whole lines at the start of `text` to `rows`.
    pub fn parse(&mut self, text: &[u8], at_end: bool, rows: &mut Rows) -> Result<(), Error> {
        let searched = std::mem::take(&mut self.searched);
        let mut start = 0;
        for newline in memchr_iter(b'\n', &text[searched..]) {
            let end = searched + newline + 1;
            self.push(text, start..end, rows)?;
            start = end;
            if rows.is_full() {
                return Ok(());
            }
        }
        if at_end && start < text.len() {
            return self.push(text, start..text.len(), rows);
        }
        let unfinished = &text[start..];
        if let Err(too_long) = check_length(unfinished, self.next_line) {
            return self.check_line_ends(unfinished).and(Err(too_long));
        }
        self.searched = unfinished.len();
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, text: &[u8], span: Range<usize>, rows: &mut Rows) -> Result<(), Error> {
        let row = &text[span.clone()];
        self.check_line_ends(row)?;
        check_length(row, self.next_line)?;
        let mut key = mark_length(row)..without_line_end(row).len();
        if let Some((index, delimiter)) = self.field {
            let field = self.find_field(&row[key.clone()], index, delimiter)?;
            key = key.start + field.start..key.start + field.end;
        }
        rows.push(
            span.clone(),
            span.start + key.start..span.start + key.end,
            self.next_line,
        );
        self.next_line += 1;
        Ok(())
    }

    /// A file with the line ends of classic Mac OS would otherwise be one long key.
    #[inline]
    fn check_line_ends(&self, row: &[u8]) -> Result<(), Error> {
        if self.next_line == 1 && row.trim_ascii_end().contains(&b'\r') {
            return Err(Error::CarriageReturns);
        }
        Ok(())
    }

    fn find_field(&self, line: &[u8], index: usize, delimiter: u8) -> Result<Range<usize>, Error> {
        let mut start = 0;
        for passed in 0..index {
            match memchr(delimiter, &line[start..]) {
                Some(offset) => start += offset + 1,
                None if line.trim_ascii().is_empty() => return Ok(0..0),
                None => {
                    return Err(Error::MissingField {
                        line: self.next_line,
                        wanted: index + 1,
                        found: passed + 1,
                        delimiter: delimiter.into(),
                    });
                }
            }
        }
        Ok(start..memchr(delimiter, &line[start..]).map_or(line.len(), |offset| start + offset))
    }
}
