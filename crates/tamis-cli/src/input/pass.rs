//! One pass over the inputs: reads batches, hashes their keys and hands them on.

use std::ops::ControlFlow;

use anyhow::{Context, Result, anyhow};
use tamis::KeyHasher;

use super::column::ColumnReader;
use super::doubts::{Doubts, is_rewritten_number};
use super::source::Source;
use super::{Keys, Piece, Purpose};
use crate::console;
use crate::progress::Progress;
use crate::text::{self, Batch, Format};

pub struct Pass<'a> {
    pub hasher: KeyHasher,
    pub purpose: Purpose,
    pub hashes: Vec<u64>,
    pub doubts: Doubts,
    pub progress: Progress,
    pub visit: &'a mut dyn FnMut(Piece) -> Result<ControlFlow<()>>,
}

impl Pass<'_> {
    pub fn read_text(&mut self, source: &Source, format: &Format) -> Result<ControlFlow<()>> {
        let name = || source.to_string();
        let bytes = self
            .progress
            .bar()
            .wrap_read(source.open().with_context(name)?);
        let mut reader = text::Reader::new(bytes, format).with_context(name)?;
        if let Some(header) = reader.header() {
            if header.has_preamble {
                let line = header.line;
                self.warn(format!(
                    "{source}: the header is on line {line}; what is above it is skipped"
                ));
            }
            if (self.visit)(Piece::Header(&header.text))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let may_lack_header = reader.header().is_none();
        let mut may_be_unsplit_table =
            may_lack_header && source.is_named_as_table() && self.purpose != Purpose::Dedup;
        while let Some(batch) = reader.next_batch().with_context(name)? {
            if std::mem::take(&mut may_be_unsplit_table) && has_delimiters(batch) {
                self.warn(format!(
                    "{source} looks like a table, but its rows are taken whole; see --column"
                ));
            }
            if self
                .hand_on(batch, source, "line", may_lack_header)?
                .is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn read_column(
        &mut self,
        source: &Source,
        mut column: ColumnReader,
    ) -> Result<ControlFlow<()>> {
        let key_type = self.hasher.key_type();
        while let Some(batch) = column
            .next_batch(key_type)
            .with_context(|| source.to_string())?
        {
            self.progress.bar().inc(batch.size_in_bytes() as u64);
            if self.hand_on(batch, source, "value", false)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `unit` is what the rows of `source` are counted in.
    fn hand_on(
        &mut self,
        batch: Batch,
        source: &Source,
        unit: &str,
        may_lack_header: bool,
    ) -> Result<ControlFlow<()>> {
        self.hashes.clear();
        for row in batch.rows() {
            let Some(key) = row.key else { continue };
            let place = || format!("{source}: {unit} {}", row.line);
            match self.hasher.hash_text(key) {
                Ok(hash) => self.hashes.push(hash),
                Err(error) => {
                    let advice = advice(key, may_lack_header && row.line == 1);
                    return Err(anyhow!("{}: {error}{advice}", place()));
                }
            }
            self.doubts.inspect(key, place);
        }
        (self.visit)(Piece::Keys(Keys {
            batch,
            hashes: &self.hashes,
        }))
    }

    fn warn(&self, message: String) {
        self.progress.bar().suspend(|| console::warn(message));
    }
}

/// Whether the last key is several cells; the first may be a title.
fn has_delimiters(batch: Batch) -> bool {
    let last = batch.rows().filter_map(|row| row.key).last();
    last.is_some_and(|key| key.iter().any(|byte| b",;\t|".contains(byte)))
}

/// The likely reason why `key` is no integer or hexadecimal.
fn advice(key: &[u8], is_first_line: bool) -> &'static str {
    if is_rewritten_number(key.trim_ascii()) {
        "; a spreadsheet or a data frame wrote it as a float, which can lose digits: export the ids as text"
    } else if key.trim_ascii().iter().any(|byte| b":,;\t|".contains(byte)) {
        "; to take one part of each line, use --field and --delimiter, or --column"
    } else if is_first_line {
        "; if this line is a header, name it with --column"
    } else {
        ""
    }
}
