//! A block of rows, and their keys as positions in its text.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use super::append::Appender;
use super::bytes::Buffer;
use super::error::Error;
use super::parser::Parser;
use super::rows::{Mark, Numbering, Rows, Skipped, Span};
use super::rules::Rules;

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

    /// Where it is, for a message.
    pub fn place(self) -> String {
        format!("{} {}", self.block.unit(), self.number())
    }

    /// The line on which it starts or, of values, its position; from 1. Lines are counted now.
    pub fn number(self) -> u64 {
        let before = &self.block.text()[..self.block.rows.spans[self.index].text.range().start];
        match &self.block.parser {
            Some(_) => self.block.numbering.after(before),
            None => self.block.numbering.first + self.index as u64,
        }
    }
}

/// Consecutive rows of one input. Its storage is reused from one filling to the next.
#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    text: Range<usize>,
    numbering: Numbering,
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
        numbering: Numbering,
    ) {
        self.text = buffer.hand_over(length, &mut self.bytes);
        self.parser = Some(Arc::clone(parser));
        self.numbering = numbering;
        self.later_parts = parser.part_count() - 1;
        self.rows.clear();
    }

    /// Fills the block with `values` that no text spelled, a line for each `part_count` of them.
    /// `spell` appends the value of a part, and says whether it counts: if not, its row has no key.
    /// With `has_values`, the key's own value follows its parts, and is no part of the line.
    pub fn load_values<T, E: Display>(
        &mut self,
        values: &[T],
        (part_count, has_values): (usize, bool),
        first_number: u64,
        skips_bad: bool,
        spell: impl Fn(usize, &T, &mut Vec<u8>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (bytes, rows) = (&mut self.bytes, &mut self.rows);
        bytes.clear();
        rows.clear();
        let width = part_count + usize::from(has_values);
        'rows: for (number, row) in (first_number..).zip(values.chunks(width)) {
            let (row_start, key_count, mut has_key) = (bytes.len(), rows.keys.len(), true);
            for (part, value) in row.iter().enumerate() {
                let start = bytes.len();
                match spell(part, value, bytes) {
                    Ok(counts) => has_key &= counts,
                    Err(error) if skips_bad => {
                        rows.skip(|| number, error);
                        rows.keys.truncate(key_count);
                        continue 'rows;
                    }
                    Err(error) => return Err(error),
                }
                rows.keys.push(Span::new(start, bytes.len() - start));
                bytes.push(if part + 1 < part_count { b'\t' } else { b'\n' });
            }
            let value = rows.keys.pop_if(|_| has_values);
            match has_key {
                true => rows.values.extend(value),
                false => rows.keys.truncate(key_count),
            }
            let end = value.map_or(bytes.len(), |value| value.range().start);
            rows.end_row(Span::new(row_start, end - row_start));
        }
        (self.text, self.parser) = (0..self.bytes.len(), None);
        let unit = if has_values { "key" } else { "value" };
        (self.numbering.unit, self.numbering.first) = (unit, first_number);
        self.later_parts = part_count - 1;
        Ok(())
    }

    /// How many of [`Self::keys`] in turn are the parts of one key.
    #[inline]
    pub fn part_count(&self) -> usize {
        self.later_parts + 1
    }

    /// Finds the rows and their keys. After an error, the block has the rows before the bad one.
    pub fn split(&mut self) -> Result<(), Error> {
        let Some(parser) = &self.parser else {
            return Ok(());
        };
        parser.split(
            &self.bytes[self.text.clone()],
            self.numbering,
            &mut self.rows,
        )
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

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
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
        self.rows.keys(self.text())
    }

    /// That of each whole key, if the options ask for values.
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        (self.rows.values.iter()).map(|&span| self.rows.key(span, self.text()).trim_ascii())
    }

    pub fn appender(&self) -> Appender {
        (self.parser.as_deref()).map_or_else(Appender::default, Appender::new)
    }

    pub fn key(&self, index: usize) -> &[u8] {
        self.rows.key(self.rows.keys[index], self.text())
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
        let index = spans.binary_search_by_key(&start, |span| span.text.range().start);
        Some((count, self.row(index.ok().filter(|_| count > 0)?)))
    }

    /// What its rows are called, such as "line".
    pub fn unit(&self) -> &'static str {
        self.numbering.unit
    }

    pub fn rules(&self) -> &Rules {
        &self.rows.rules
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
        self.rows.values.truncate(key_count / self.part_count());
    }

    /// Skips the rows that have a key at one of `key_indices`, which ascend.
    pub fn skip_rows_of(&mut self, key_indices: &[usize], first_cause: impl Display) {
        let Some(&first) = key_indices.first() else {
            return;
        };
        let number = self.row_of(first).number();
        let (part_count, rows) = (self.part_count(), &mut self.rows);
        if let Some(earlier) = rows.skipped.as_mut().filter(|it| it.first_number > number) {
            (earlier.first_number, earlier.first_cause) = (number, first_cause.to_string());
        }
        let (spans, keys) = (
            std::mem::take(&mut rows.spans),
            std::mem::take(&mut rows.keys),
        );
        let (values, mut start) = (std::mem::take(&mut rows.values), 0);
        for span in spans {
            let end = span.keys_end as usize;
            let next_bad = key_indices.get(key_indices.partition_point(|&bad| bad < start));
            if next_bad.is_some_and(|&bad| bad < end) {
                rows.skip(|| number, &first_cause);
            } else {
                rows.keys.extend(&keys[start..end]);
                let own = values.get(start / part_count..end / part_count);
                rows.values.extend(own.unwrap_or_default());
                rows.end_row(span.text);
            }
            start = end;
        }
    }
}
