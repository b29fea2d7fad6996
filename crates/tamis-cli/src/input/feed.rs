//! The inputs of a command, opened in turn and read as one stream of batches.

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use tamis::KeyTypes;

use super::batch::Batch;
use super::column::{Column, ColumnReader};
use super::source::Source;
use crate::text::{self, Format, Header, Options};

/// What came next from an input.
#[derive(Default)]
pub enum Event {
    /// It was opened, and has this header if it is a table.
    Start(Option<Header>),
    /// The batch was filled. What can be is left to [`Batch::split`], which runs on several threads.
    Rows,
    #[default]
    End,
    /// It could not be read. Nothing follows.
    Failure(anyhow::Error),
}

enum Reader {
    Text(Box<text::Reader>),
    Column(Box<ColumnReader>),
}

pub struct Feed<'a> {
    sources: &'a [Source],
    options: &'a Options,
    key_types: KeyTypes,
    progress: &'a ProgressBar,
    index: usize,
    reader: Option<Reader>,
}

impl<'a> Feed<'a> {
    /// For a filter of `key_types`.
    pub fn new(
        sources: &'a [Source],
        options: &'a Options,
        key_types: KeyTypes,
        progress: &'a ProgressBar,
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
        let (has_rows, byte_count) = match &mut self.reader {
            None => return self.open(source).map(Event::Start),
            Some(Reader::Column(reader)) => (reader.read(batch)?, batch.size_in_bytes() as u64),
            Some(Reader::Text(reader)) => {
                let mut block = batch.take_block();
                let has_rows = reader.read(&mut block)?;
                *batch = Batch::Spelled(block);
                (has_rows, reader.take_byte_count())
            }
        };
        self.progress.inc(byte_count);
        if has_rows {
            return Ok(Event::Rows);
        }
        (self.reader, self.index) = (None, self.index + 1);
        Ok(Event::End)
    }

    fn open(&mut self, source: &Source) -> Result<Option<Header>> {
        if let Some(column) = open_column(source, self.options)? {
            let reader = column.read_as(self.key_types, self.options)?;
            self.reader = Some(Reader::Column(Box::new(reader)));
            return Ok(None);
        }
        let mut reader = source.open(self.options)?;
        let header = reader.header.take();
        self.reader = Some(Reader::Text(Box::new(reader)));
        Ok(header)
    }
}

/// The column of keys, if `source` is a Parquet file.
pub fn open_column(source: &Source, options: &Options) -> Result<Option<Column>> {
    match (source.parquet_path(), &options.format) {
        (None, _) => Ok(None),
        (Some(path), Format::Column(names, _)) => {
            Column::open(path, names, options.value.as_ref()).map(Some)
        }
        (Some(_), _) => bail!("this is a Parquet file; pick its keys with --column NAME"),
    }
}
