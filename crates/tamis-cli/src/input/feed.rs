//! The inputs of a command, opened in turn and read as one stream of batches.

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use tamis::KeyTypes;

use super::batch::Batch;
use super::column::Column;
use super::source::Source;
use crate::text::{self, Format, Header, Options};

/// What every format of input comes down to.
pub trait BatchReader: Send {
    /// Fills `batch` with the next rows, and says whether there were any. What can be left to
    /// [`Batch::split`] should be, as only that runs on several threads.
    fn read(&mut self, batch: &mut Batch) -> Result<bool>;
}

impl BatchReader for text::Reader<'_> {
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let mut block = batch.take_block();
        let has_rows = text::Reader::read(self, &mut block)?;
        *batch = Batch::Spelled(block);
        Ok(has_rows)
    }
}

/// What came next from an input.
#[derive(Default)]
pub enum Event {
    /// It was opened, and has this header if it is a CSV table.
    Start(Option<Box<Header>>),
    /// The batch was filled.
    Rows,
    #[default]
    End,
    /// It could not be read. Nothing follows.
    Failure(anyhow::Error),
}

pub struct Feed<'a> {
    sources: &'a [Source],
    options: &'a Options,
    key_types: KeyTypes,
    progress: ProgressBar,
    index: usize,
    reader: Option<Box<dyn BatchReader>>,
}

impl<'a> Feed<'a> {
    /// For a filter of `key_types`.
    pub fn new(
        sources: &'a [Source],
        options: &'a Options,
        key_types: KeyTypes,
        progress: ProgressBar,
    ) -> Self {
        Self {
            sources,
            options,
            key_types,
            progress,
            index: 0,
            reader: None,
        }
    }

    /// The next event, with the index of its input.
    pub fn next(&mut self, batch: &mut Batch) -> Option<(usize, Event)> {
        let (index, source) = (self.index, self.sources.get(self.index)?);
        let event = self.advance(source, batch).unwrap_or_else(|error| {
            self.index = self.sources.len();
            Event::Failure(error.context(source.to_string()))
        });
        Some((index, event))
    }

    fn advance(&mut self, source: &Source, batch: &mut Batch) -> Result<Event> {
        let Some(reader) = &mut self.reader else {
            return self.open(source).map(Event::Start);
        };
        if reader.read(batch)? {
            return Ok(Event::Rows);
        }
        (self.reader, self.index) = (None, self.index + 1);
        Ok(Event::End)
    }

    fn open(&mut self, source: &Source) -> Result<Option<Box<Header>>> {
        if let Some(column) = open_column(source, &self.options.format)? {
            let reader = column.read_as(self.key_types, self.progress.clone())?;
            self.reader = Some(Box::new(reader));
            return Ok(None);
        }
        let reader = text::Reader::new(self.progress.wrap_read(source.open()?), self.options)?;
        let header = reader.header().cloned().map(Box::new);
        self.reader = Some(Box::new(reader));
        Ok(header)
    }
}

/// The column of keys, if `source` is a Parquet file.
pub fn open_column(source: &Source, format: &Format) -> Result<Option<Column>> {
    match (source.parquet_path(), format) {
        (None, _) => Ok(None),
        (Some(path), Format::Column { names, .. }) => Column::open(path, names).map(Some),
        (Some(_), _) => bail!("this is a Parquet file; pick its keys with --column NAME"),
    }
}

/// The type that each of `sources` stores its keys in, if it does. It reads no rows.
pub fn stored_key_types(sources: &[Source], format: &Format) -> Result<Vec<KeyTypes>> {
    let open = |source: &Source| open_column(source, format).with_context(|| source.to_string());
    let columns = sources.iter().filter_map(|source| open(source).transpose());
    columns.map(|column| Ok(column?.key_types())).collect()
}
