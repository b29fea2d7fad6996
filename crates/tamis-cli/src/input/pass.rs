//! One pass over the inputs: reads batches, hashes their keys and hands them on.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::{Context, Result, anyhow};
use tamis::KeyHasher;

use super::column::ColumnReader;
use super::doubts::{Doubt, why_malformed};
use super::source::Source;
use super::{Keys, Piece, Purpose};
use crate::console;
use crate::progress::Progress;
use crate::text::{self, Batch, Format};
use crate::units::excerpt;

pub struct Pass<'a> {
    pub format: &'a Format,
    pub hasher: KeyHasher,
    pub purpose: Purpose,
    pub hashes: Vec<u64>,
    /// The doubts that have had their one warning.
    pub raised: Vec<Doubt>,
    pub progress: Progress,
    pub visit: &'a mut dyn FnMut(Piece) -> Result<ControlFlow<()>>,
}

impl Pass<'_> {
    pub fn read_text(&mut self, source: &Source) -> Result<ControlFlow<()>> {
        let name = || source.to_string();
        let bytes = source.open().with_context(name)?;
        let bytes = self.progress.bar().wrap_read(bytes);
        let mut reader = text::Reader::new(bytes, self.format).with_context(name)?;
        if let Some(header) = reader.header() {
            if header.has_preamble {
                console::warn(format_args!(
                    "{source}: the header is on line {}; what is above it is skipped",
                    header.line
                ));
            }
            if (self.visit)(Piece::Header(&header.text))?.is_break() {
                return Ok(Break(()));
            }
        }
        while let Some(batch) = reader.next_batch().with_context(name)? {
            if self.hand_on(batch, source)?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    pub fn read_column(
        &mut self,
        source: &Source,
        mut column: ColumnReader,
    ) -> Result<ControlFlow<()>> {
        let (key_type, name) = (self.hasher.key_type(), || source.to_string());
        while let Some(batch) = column.next_batch(key_type).with_context(name)? {
            self.progress.bar().inc(batch.text().len() as u64);
            if self.hand_on(batch, source)?.is_break() {
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }

    /// Rows before a malformed key are handed on, so that results do not depend on where reads end.
    fn hand_on(&mut self, mut batch: Batch, source: &Source) -> Result<ControlFlow<()>> {
        self.hashes.clear();
        let mut malformed = None;
        for (index, row) in batch.rows().enumerate() {
            let Some(key) = row.key else { continue };
            match self.hasher.hash_text(key) {
                Ok(hash) => self.hashes.push(hash),
                Err(error) => {
                    let advice = why_malformed(key, self.format, row.line);
                    malformed = Some(anyhow!("{}: {error}{advice}", source.place(row.line)));
                    batch = batch.before(index);
                    break;
                }
            }
        }
        self.raise_doubts(batch, source);
        let hashes = &self.hashes;
        match (
            (self.visit)(Piece::Keys(Keys { batch, hashes }))?,
            malformed,
        ) {
            (Continue(()), Some(error)) => Err(error),
            (flow, _) => Ok(flow),
        }
    }

    /// At once, because a stream may never end.
    fn raise_doubts(&mut self, batch: Batch, source: &Source) {
        for doubt in Doubt::all_for(source, self.format, self.hasher, self.purpose) {
            if !self.raised.contains(&doubt)
                && let Some(row) = doubt.find_in(batch)
            {
                console::warn(format_args!(
                    "{}: {} {} (others like it are not listed)",
                    source.place(row.line),
                    excerpt(row.key.unwrap_or_default()),
                    doubt.explanation()
                ));
                self.raised.push(doubt);
            }
        }
    }
}
