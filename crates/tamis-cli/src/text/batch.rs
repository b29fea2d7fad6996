//! A batch of rows, as positions in the text that was read.

use std::ops::Range;

/// Few enough that the text, the hashes and the answers of a batch stay in cache.
const BATCH_ROWS: usize = 4096;

/// One line or table row.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The row as it was read, with its line end if it had one.
    pub text: &'a [u8],
    /// `None` if the line or cell is blank.
    pub key: Option<&'a [u8]>,
    /// Where the row starts, counted from 1.
    pub line: u64,
}

struct Span {
    text: Range<usize>,
    key: Range<usize>,
    line: u64,
}

/// The storage of a batch, reused from one to the next.
#[derive(Default)]
pub struct Rows {
    spans: Vec<Span>,
    copied_keys: Vec<u8>,
    first_uneven: Option<usize>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.copied_keys.clear();
        self.first_uneven = None;
    }

    /// How much of the text the rows cover.
    pub fn text_length(&self) -> usize {
        self.spans.last().map_or(0, |span| span.text.end)
    }

    /// Notes that the next row has more or fewer cells than the header.
    pub fn mark_uneven(&mut self) {
        self.first_uneven.get_or_insert(self.spans.len());
    }

    pub fn is_full(&self) -> bool {
        self.spans.len() >= BATCH_ROWS
    }

    /// Adds a row whose key lies within the text.
    pub fn push(&mut self, text: Range<usize>, key: Range<usize>, line: u64) {
        self.spans.push(Span { text, key, line });
    }

    /// Adds a row whose key differs from its text, as a quoted cell does.
    pub fn push_copy(&mut self, text: Range<usize>, key: &[u8], line: u64) {
        let start = self.copied_keys.len();
        self.copied_keys.extend_from_slice(key);
        self.push(text, start..self.copied_keys.len(), line);
    }

    /// The rows added by `push`.
    pub fn with_keys_in<'a>(&'a self, text: &'a [u8]) -> Batch<'a> {
        Batch {
            spans: &self.spans,
            text,
            keys: text,
            first_uneven: self.first_uneven,
            blanks_are_keys: false,
        }
    }

    /// The rows added by `push_copy`.
    pub fn with_copied_keys<'a>(&'a self, text: &'a [u8]) -> Batch<'a> {
        Batch {
            keys: &self.copied_keys,
            ..self.with_keys_in(text)
        }
    }
}

/// Consecutive rows of one input.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    spans: &'a [Span],
    text: &'a [u8],
    keys: &'a [u8],
    first_uneven: Option<usize>,
    blanks_are_keys: bool,
}

impl<'a> Batch<'a> {
    /// The text that the rows lie in.
    pub fn text(self) -> &'a [u8] {
        self.text
    }

    /// For a source with nulls of its own, in which an empty text is a value like any other.
    pub fn with_blanks_as_keys(self) -> Self {
        Self {
            blanks_are_keys: true,
            ..self
        }
    }

    /// The rows before the one at `index`.
    pub fn before(self, index: usize) -> Self {
        let spans = &self.spans[..index];
        Self { spans, ..self }
    }

    /// The first row of a table that has more or fewer cells than the header.
    pub fn first_uneven(self) -> Option<Row<'a>> {
        self.rows().nth(self.first_uneven?)
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        self.spans.iter().map(move |span| {
            let key = &self.keys[span.key.clone()];
            Row {
                text: &self.text[span.text.clone()],
                key: (!key.trim_ascii_start().is_empty() || self.blanks_are_keys).then_some(key),
                line: span.line,
            }
        })
    }
}
