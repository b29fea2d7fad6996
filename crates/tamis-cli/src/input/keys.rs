//! What a command gets of each batch.

use anyhow::anyhow;
use tamis::{CheckedHasher, ValueRef};

use super::batch::{Batch, Row};
use super::report::told;
use super::source::Source;
use crate::text::{Appender, Block, Options, Value, excerpt};

/// A batch of rows, and a hash for each of their keys.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub(super) batch: &'a Batch,
    pub(super) source: &'a Source,
    pub(super) options: &'a Options,
    pub hashes: &'a [u64],
    /// What the hashes do not tell, for a filter that takes them to adopt: the type and the lengths
    /// of the keys.
    pub hasher: &'a CheckedHasher,
    /// Whether the list says that they must not match, as Adblock's `@@` does.
    pub are_exceptions: bool,
}

impl<'a> Keys<'a> {
    /// The keys as they are spelled, if they have one part. Those of a text or domain filter always are.
    pub fn texts(self) -> Vec<&'a [u8]> {
        let block = self.batch.spelled();
        block.map_or(Vec::new(), |block| block.keys().collect())
    }

    /// Pairs each row with the answer for its hash. A blank row has none; for a row of several
    /// keys, it is whether any of theirs is yes.
    #[inline]
    pub fn answered(self, answers: &'a [bool]) -> impl Iterator<Item = (Row<'a>, Option<bool>)> {
        self.batch.rows().map(|(row, keys)| match answers[keys] {
            [] => (row, None),
            [answer] => (row, Some(answer)),
            ref several => (row, Some(several.contains(&true))),
        })
    }

    /// Appends each row that has an answer, with its first one, and returns how many there were.
    pub fn write_with_values(
        self,
        answers: &[Option<u32>],
        labels: &[String],
        output: &mut Vec<u8>,
    ) -> usize {
        let mut appender = (self.batch.spelled()).map_or_else(Appender::default, Block::appender);
        let rows = (self.batch.rows())
            .filter_map(|(row, keys)| Some((row, *answers[keys].iter().flatten().next()?)));
        let mut line = Vec::new();
        let write = |(row, value): (Row, u32)| {
            line.clear();
            row.write_to(&mut line);
            let label = labels.get(value as usize);
            appender.write(
                &line,
                label.map_or(Value::Int(value), |it| Value::Text(it)),
                output,
            );
        };
        rows.map(write).count()
    }

    /// Where their input stands among all.
    pub fn input_index(self) -> usize {
        self.source.index
    }

    /// The value of each key, if the input is read with values.
    pub fn values(self) -> Vec<ValueRef<'a>> {
        match &self.source.label {
            Some(label) => vec![ValueRef::Spelled(label.as_bytes()); self.hashes.len()],
            None => self.spelled_values().map(ValueRef::Spelled).collect(),
        }
    }

    pub(super) fn spelled_values(self) -> impl Iterator<Item = &'a [u8]> {
        self.batch.spelled().into_iter().flat_map(Block::values)
    }

    /// `error` with the place of the key that it is about.
    pub fn locate(self, error: tamis::Error) -> anyhow::Error {
        match error.key_index() {
            Some(index) => anyhow!(error).context(self.place_of(index)),
            None => error.into(),
        }
    }

    /// The input and the line of the key at `index`.
    pub(super) fn place_of(self, index: usize) -> String {
        match self.batch.spelled() {
            Some(block) => {
                let row = block.row_of(index * block.part_count());
                format!("{}: {}", self.source, row.place())
            }
            None => self.source.to_string(),
        }
    }

    /// The key at `index`, as a message may show it.
    pub(super) fn shown(self, index: usize) -> String {
        let parts = self.batch.spelled().into_iter().flat_map(|block| {
            let count = block.part_count();
            block.keys().skip(index * count).take(count)
        });
        told(self.options, excerpt(&Vec::from_iter(parts).join(&b'\t')))
    }
}
