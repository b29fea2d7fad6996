//! Rows and their keys as positions in a text, and how a format fills them in.

use std::fmt::Display;
use std::ops::Range;

use super::error::{Error, Fault};
use super::rules::{Rule, Rules};
use super::scan::{count_lines, is_blank, offset_in};

/// Something that a format noticed about a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// It has more or fewer cells than the header.
    Uneven,
    /// A quoted cell spans lines that each look like a row.
    SpansRows,
    /// It has text, but not in the wanted field.
    BlankField,
    /// It is a JSON object that lacks the wanted field.
    AbsentField,
    /// It is a rule that does not simply name a domain.
    LeftOut,
}

/// How the rows of a text are counted in messages.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub unit: &'static str,
    pub first: u64,
    pub line_end: u8,
}

impl Default for Numbering {
    fn default() -> Self {
        Self {
            unit: "line",
            first: 1,
            line_end: b'\n',
        }
    }
}

impl Numbering {
    /// The number of the row that follows `before`.
    pub fn after(self, before: &[u8]) -> u64 {
        self.first + count_lines(before, self.line_end)
    }
}

/// Half the size of a range, which keeps a block of short lines in cache.
#[derive(Clone, Copy)]
pub struct Span(u32, u32);

impl Span {
    /// A block holds a few reads and at most one long row or value, far below 4 GiB.
    #[inline]
    pub fn new(start: usize, length: usize) -> Self {
        Self(start as u32, (start + length) as u32)
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Clone, Copy)]
pub struct RowSpan {
    pub text: Span,
    pub keys_end: u32,
}

/// The malformed rows that were left out of a block.
pub struct Skipped {
    pub count: u64,
    pub first_number: u64,
    pub first_cause: String,
}

#[derive(Default)]
pub struct Rows {
    pub spans: Vec<RowSpan>,
    /// Positions in the text followed by `copies`.
    pub keys: Vec<Span>,
    /// One for each whole key, or none at all. A missing value is empty.
    pub values: Vec<Span>,
    /// Keys that the text spells otherwise, as it does those with escapes.
    pub copies: Vec<u8>,
    /// For each mark, how many rows have it and where the text of the first starts.
    pub marks: [(u64, usize); Mark::LeftOut as usize + 1],
    pub skipped: Option<Skipped>,
    pub rules: Rules,
}

impl Rows {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.keys.clear();
        self.values.clear();
        self.copies.clear();
        (self.marks, self.skipped, self.rules) = Default::default();
    }

    #[inline]
    pub fn keys<'a>(&'a self, text: &'a [u8]) -> impl ExactSizeIterator<Item = &'a [u8]> {
        self.keys.iter().map(move |&span| self.key(span, text))
    }

    #[inline]
    pub fn key<'a>(&'a self, span: Span, text: &'a [u8]) -> &'a [u8] {
        let Range { start, end } = span.range();
        (text.get(start..end)).unwrap_or_else(|| &self.copies[start - text.len()..end - text.len()])
    }

    #[inline]
    pub fn end_row(&mut self, text: Span) {
        let keys_end = self.keys.len() as u32;
        self.spans.push(RowSpan { text, keys_end });
    }

    /// Counts a skipped row. Only the first is described, as that takes counting lines.
    pub fn skip(&mut self, number: impl FnOnce() -> u64, cause: impl Display) {
        let skipped = self.skipped.get_or_insert_with(|| Skipped {
            count: 0,
            first_number: number(),
            first_cause: cause.to_string(),
        });
        skipped.count += 1;
    }

    /// How many keys the rows that have ended have.
    fn ended_key_count(&self) -> usize {
        self.spans.last().map_or(0, |span| span.keys_end as usize)
    }
}

/// Where a format puts what it finds, a row at a time: first its keys and marks, then its end.
pub struct Sink<'a> {
    text: &'a [u8],
    numbering: Numbering,
    skips_bad: bool,
    rows: &'a mut Rows,
    row_start: usize,
}

impl<'a> Sink<'a> {
    pub fn new(text: &'a [u8], numbering: Numbering, skips_bad: bool, rows: &'a mut Rows) -> Self {
        Self {
            text,
            numbering,
            skips_bad,
            rows,
            row_start: 0,
        }
    }

    /// The text from the start of the current row on.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.row_start..]
    }

    /// Adds a key, which is copied only if it is no slice of the text.
    #[inline]
    pub fn key(&mut self, key: &[u8]) {
        match offset_in(self.text, key) {
            Some(start) => self.rows.keys.push(Span::new(start, key.len())),
            None => self.copied_key(b"", key),
        }
    }

    /// Adds the key that is `start` and then `rest`.
    pub fn copied_key(&mut self, start: &[u8], rest: &[u8]) {
        let at = self.text.len() + self.rows.copies.len();
        self.rows.keys.push(Span::new(at, start.len() + rest.len()));
        self.rows.copies.extend_from_slice(start);
        self.rows.copies.extend_from_slice(rest);
    }

    #[inline]
    pub fn key_unless_blank(&mut self, key: &[u8]) {
        if !is_blank(key) {
            self.key(key);
        }
    }

    pub fn row_has_key(&self) -> bool {
        self.rows.keys.len() > self.rows.ended_key_count()
    }

    #[inline]
    pub fn rule(&mut self, rule: Rule<&[u8]>) {
        self.rows.rules.add(rule);
    }

    /// Has `add` add each of the `parts` of a key. If it adds nothing for one, the row has no key.
    #[inline]
    pub fn parts<T, E>(
        &mut self,
        parts: &[T],
        mut add: impl FnMut(usize, &T, &mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let start = self.rows.keys.len();
        for (index, part) in parts.iter().enumerate() {
            let outcome = add(index, part, self);
            if self.rows.keys.len() == start + index {
                self.rows.keys.truncate(start);
                return outcome;
            }
        }
        Ok(())
    }

    /// If the row has a key, has `add` add its value as it would a key.
    pub fn value<E>(&mut self, add: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        if self.row_has_key() {
            let key_count = self.rows.keys.len();
            add(self)?;
            let value = self.rows.keys.drain(key_count..).next();
            self.rows.values.push(value.unwrap_or(Span::new(0, 0)));
        }
        Ok(())
    }

    pub fn mark(&mut self, mark: Mark) {
        let (count, first) = &mut self.rows.marks[mark as usize];
        if *count == 0 {
            *first = self.row_start;
        }
        *count += 1;
    }

    /// Ends the current row, which has `length` bytes.
    #[inline]
    pub fn end_row(&mut self, length: usize) {
        self.rows.end_row(Span::new(self.row_start, length));
        self.row_start += length;
    }

    /// Moves over a comment.
    pub fn pass_over(&mut self, length: usize) {
        self.row_start += length;
    }

    /// Ends a malformed row: it is skipped, or else an error.
    #[cold]
    pub fn reject_row(&mut self, length: usize, fault: Fault) -> Result<(), Error> {
        self.rows.keys.truncate(self.rows.ended_key_count());
        if !self.skips_bad {
            return Err(self.error(fault));
        }
        (self.rows).skip(|| self.numbering.after(&self.text[..self.row_start]), fault);
        self.row_start += length;
        Ok(())
    }

    /// The error of the current row.
    #[cold]
    pub fn error(&self, fault: Fault) -> Error {
        let number = self.numbering.after(&self.text[..self.row_start]);
        fault.at(self.numbering.unit, number, self.rest())
    }
}
