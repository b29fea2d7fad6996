//! A block of rows, and their keys as positions in its text.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use super::buffer::Buffer;
use super::{Error, Fault, Parser, count_lines, is_blank, offset_in};

/// Something that a parser noticed about a row.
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
    OtherRule,
}

const MARK_COUNT: usize = Mark::OtherRule as usize + 1;

/// One line or table row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    block: &'a Block,
    index: usize,
}

impl<'a> Row<'a> {
    /// The row as it was read, with its line end if it had one.
    #[inline]
    pub fn text(self) -> &'a [u8] {
        &self.block.text()[self.block.rows.spans[self.index].text.range()]
    }

    /// Where its keys are among those of the block. A blank row has none, and a line of a hosts
    /// file may have several. Each [part](Block::part_count) of a key counts as one here.
    #[inline]
    pub fn key_indices(self) -> Range<usize> {
        let spans = &self.block.rows.spans;
        let previous = self.index.checked_sub(1);
        previous.map_or(0, |index| spans[index].keys_end as usize)..spans[self.index].keys_end as _
    }

    pub fn keys(self) -> impl Iterator<Item = &'a [u8]> {
        self.key_indices().map(|index| self.block.key(index))
    }

    pub fn part_count(self) -> usize {
        self.block.part_count()
    }

    /// The line on which it starts or, of values, its position; from 1. Lines are counted now.
    pub fn number(self) -> u64 {
        let before = &self.block.text()[..self.block.rows.spans[self.index].text.range().start];
        match &self.block.parser {
            Some(parser) => self.block.first_number + count_lines(before, parser.line_end()),
            None => self.block.first_number + self.index as u64,
        }
    }
}

/// Half the size of a range, which keeps a block of short lines in cache.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// A block holds a read or two and at most one long row or value, far below 4 GiB.
    #[inline]
    fn new(start: usize, length: usize) -> Self {
        Self {
            start: start as u32,
            end: (start + length) as u32,
        }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
struct RowSpan {
    text: Span,
    keys_end: u32,
}

/// The malformed rows that were left out of a block.
pub struct Skipped {
    pub count: u64,
    pub first_number: u64,
    pub first_cause: String,
}

#[derive(Default)]
struct Rows {
    spans: Vec<RowSpan>,
    /// Positions in the text followed by `copies`.
    keys: Vec<Span>,
    /// Keys that the text spells otherwise, as it does those with escapes.
    copies: Vec<u8>,
    /// For each mark, how many rows have it and where the text of the first starts.
    marks: [(u64, u32); MARK_COUNT],
    skipped: Option<Skipped>,
}

impl Rows {
    fn clear(&mut self) {
        self.spans.clear();
        self.keys.clear();
        self.copies.clear();
        self.marks = Default::default();
        self.skipped = None;
    }

    #[inline]
    fn end_row(&mut self, text: Span) {
        let keys_end = self.keys.len() as u32;
        self.spans.push(RowSpan { text, keys_end });
    }

    /// Counts a skipped row. Only the first is described, as that takes counting lines.
    fn skip(&mut self, number: impl FnOnce() -> u64, cause: impl Display) {
        let skipped = self.skipped.get_or_insert_with(|| Skipped {
            count: 0,
            first_number: number(),
            first_cause: cause.to_string(),
        });
        skipped.count += 1;
    }
}

/// Consecutive rows of one input. Its storage is reused from one filling to the next.
#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    text: Range<usize>,
    first_number: u64,
    /// `None` for values, which come already split.
    parser: Option<Arc<Parser>>,
    /// How many parts a key has besides its first.
    later_parts: usize,
    rows: Rows,
}

impl Block {
    pub(super) fn load(
        &mut self,
        buffer: &mut Buffer,
        length: usize,
        parser: &Arc<Parser>,
        first_line: u64,
    ) {
        self.text = buffer.hand_over(length, &mut self.bytes);
        self.parser = Some(Arc::clone(parser));
        self.first_number = first_line;
        self.later_parts = parser.part_count() - 1;
        self.rows.clear();
    }

    /// Fills the block with `values` that no text spelled, a line for each `part_count` of them.
    /// `spell` appends the value of a part, and says whether it counts: if not, its row has no key.
    pub fn load_values<T, E>(
        &mut self,
        values: &[T],
        part_count: usize,
        first_number: u64,
        spell: impl Fn(usize, &T, &mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<(), E> {
        self.bytes.clear();
        self.rows.clear();
        for row in values.chunks(part_count) {
            let (row_start, key_count, mut has_key) =
                (self.bytes.len(), self.rows.keys.len(), true);
            for (part, value) in row.iter().enumerate() {
                let start = self.bytes.len();
                has_key &= spell(part, value, &mut self.bytes)?;
                self.rows
                    .keys
                    .push(Span::new(start, self.bytes.len() - start));
                self.bytes
                    .push(if part + 1 < part_count { b'\t' } else { b'\n' });
            }
            if !has_key {
                self.rows.keys.truncate(key_count);
            }
            self.rows
                .end_row(Span::new(row_start, self.bytes.len() - row_start));
        }
        (self.text, self.parser) = (0..self.bytes.len(), None);
        (self.first_number, self.later_parts) = (first_number, part_count - 1);
        Ok(())
    }

    /// How many of [`Self::keys`] in turn are the parts of one key.
    #[inline]
    pub fn part_count(&self) -> usize {
        self.later_parts + 1
    }

    /// The row of the first key, or text part of one, that passes `test`.
    pub fn find_text(&self, test: impl Fn(&[u8]) -> bool) -> Option<Row<'_>> {
        let is_text = |index| {
            let parser = self.parser.as_ref();
            parser.is_none_or(|it| it.options.is_text_part(index % self.part_count()))
        };
        let mut keys = self.keys().enumerate();
        let (index, _) = keys.find(|&(index, key)| test(key) && is_text(index))?;
        Some(self.row_of(index))
    }

    /// Finds the rows and their keys. After an error, the block has the rows before the bad one.
    pub fn split(&mut self) -> Result<(), Error> {
        let Some(parser) = &self.parser else {
            return Ok(());
        };
        parser.split(&mut Sink {
            text: &self.bytes[self.text.clone()],
            first_line: self.first_number,
            parser,
            rows: &mut self.rows,
            row_start: 0,
        })
    }

    /// The text that the rows lie in.
    #[inline]
    pub fn text(&self) -> &[u8] {
        &self.bytes[self.text.clone()]
    }

    /// The keys that are no slices of the text, one after the other.
    pub fn decoded_keys(&self) -> &[u8] {
        &self.rows.copies
    }

    /// Whether the text was converted from UTF-16.
    pub fn is_from_utf16(&self) -> bool {
        self.parser.as_ref().is_some_and(|parser| parser.is_utf16)
    }

    #[inline]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator {
        (0..self.rows.spans.len()).map(|index| self.row(index))
    }

    /// The text and the key indices of each row, quicker than through [`Self::rows`].
    #[inline]
    pub fn row_spans(&self) -> impl Iterator<Item = (&[u8], Range<usize>)> {
        let (text, mut keys) = (self.text(), 0..0);
        self.rows.spans.iter().map(move |span| {
            keys = keys.end..span.keys_end as usize;
            (&text[span.text.range()], keys.clone())
        })
    }

    #[inline]
    fn row(&self, index: usize) -> Row<'_> {
        Row { block: self, index }
    }

    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let (text, copies) = (self.text(), &self.rows.copies[..]);
        (self.rows.keys.iter()).map(move |span| key_at(span.range(), text, copies))
    }

    pub fn key(&self, index: usize) -> &[u8] {
        key_at(
            self.rows.keys[index].range(),
            self.text(),
            &self.rows.copies,
        )
    }

    /// The row that has the key at `key_index`.
    pub fn row_of(&self, key_index: usize) -> Row<'_> {
        let spans = &self.rows.spans;
        self.row(spans.partition_point(|span| span.keys_end as usize <= key_index))
    }

    /// How many rows have `mark`, and the first of them.
    pub fn marked(&self, mark: Mark) -> Option<(u64, Row<'_>)> {
        let (count, start) = self.rows.marks[mark as usize];
        let spans = &self.rows.spans;
        let index = spans.binary_search_by_key(&start, |span| span.text.start);
        Some((count, self.row(index.ok().filter(|_| count > 0)?)))
    }

    pub fn skipped(&self) -> Option<&Skipped> {
        self.rows.skipped.as_ref()
    }

    /// Drops the row that has the key at `key_index`, and all after it.
    pub fn truncate_at(&mut self, key_index: usize) {
        let row = self.row_of(key_index);
        let (row_count, key_count) = (row.index, row.key_indices().start);
        self.rows.spans.truncate(row_count);
        self.rows.keys.truncate(key_count);
    }

    /// Skips the rows that have a key at one of `key_indices`, which ascend.
    pub fn skip_rows_of(&mut self, key_indices: &[usize], first_cause: impl Display) {
        let Some(&first) = key_indices.first() else {
            return;
        };
        let number = self.row_of(first).number();
        let rows = &mut self.rows;
        if let Some(earlier) = rows.skipped.as_mut().filter(|it| it.first_number > number) {
            (earlier.first_number, earlier.first_cause) = (number, first_cause.to_string());
        }
        let (spans, keys) = (
            std::mem::take(&mut rows.spans),
            std::mem::take(&mut rows.keys),
        );
        let mut start = 0;
        for span in spans {
            let end = span.keys_end as usize;
            let next_bad = key_indices.get(key_indices.partition_point(|&bad| bad < start));
            if next_bad.is_some_and(|&bad| bad < end) {
                rows.skip(|| number, &first_cause);
            } else {
                rows.keys.extend(&keys[start..end]);
                rows.end_row(span.text);
            }
            start = end;
        }
    }
}

#[inline]
fn key_at<'a>(range: Range<usize>, text: &'a [u8], copies: &'a [u8]) -> &'a [u8] {
    match text.get(range.clone()) {
        Some(key) => key,
        None => &copies[range.start - text.len()..range.end - text.len()],
    }
}

/// Where a parser puts what it finds, a row at a time: first its keys and marks, then its end.
pub(super) struct Sink<'a> {
    text: &'a [u8],
    first_line: u64,
    parser: &'a Parser,
    rows: &'a mut Rows,
    row_start: usize,
}

impl<'a> Sink<'a> {
    /// The text from the start of the current row on.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.row_start..]
    }

    /// Whether the current row is the first of its input.
    pub fn is_first_line(&self) -> bool {
        self.first_line == 1 && self.row_start == 0
    }

    /// Adds a key, which is copied only if it is no slice of the text.
    #[inline]
    pub fn key(&mut self, key: &[u8]) {
        let start = offset_in(self.text, key).unwrap_or_else(|| {
            self.rows.copies.extend_from_slice(key);
            self.text.len() + self.rows.copies.len() - key.len()
        });
        self.rows.keys.push(Span::new(start, key.len()));
    }

    #[inline]
    pub fn key_unless_blank(&mut self, key: &[u8]) {
        if !is_blank(key) {
            self.key(key);
        }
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

    pub fn mark(&mut self, mark: Mark) {
        let (count, first) = &mut self.rows.marks[mark as usize];
        if *count == 0 {
            *first = self.row_start as u32;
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

    /// Ends a malformed row, which has added no key: it is skipped, or else an error.
    #[cold]
    pub fn reject_row(&mut self, length: usize, fault: Fault) -> Result<(), Error> {
        if !self.parser.options.skips_bad {
            return Err(self.error(fault));
        }
        let (before, line_end) = (&self.text[..self.row_start], self.parser.line_end());
        let line = || self.first_line + count_lines(before, line_end);
        self.rows.skip(line, fault);
        self.row_start += length;
        Ok(())
    }

    /// The error of the current row.
    #[cold]
    pub fn error(&self, fault: Fault) -> Error {
        let before = count_lines(&self.text[..self.row_start], self.parser.line_end());
        fault.at(self.first_line + before, self.rest())
    }
}
