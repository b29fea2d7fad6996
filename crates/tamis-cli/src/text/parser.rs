//! All that it takes to split any block of one input.

use super::error::Error;
use super::formats::list::List;
use super::formats::table::Table;
use super::formats::{fields, json, lines};
use super::options::{Delimiter, Options, ValueAt};
use super::rows::{Numbering, Rows, Sink};

/// What the rows of an input turned out to be.
pub enum Layout {
    Lines,
    List(List),
    Field(Vec<usize>, Delimiter),
    /// The paths of the parts of a key. The empty path is the whole value.
    Json(Vec<String>),
    Table(Table),
}

pub struct Parser {
    pub layout: Layout,
    pub options: Options,
}

impl Parser {
    /// Adds the rows of `text` to `rows`. After an error, it has those before the bad one.
    pub fn split(&self, text: &[u8], numbering: Numbering, rows: &mut Rows) -> Result<(), Error> {
        let (options, comment) = (&self.options, self.options.comment.as_ref());
        let sink = &mut Sink::new(text, numbering, options.skips_bad, rows);
        match &self.layout {
            Layout::Lines => lines::split_whole(sink, comment),
            Layout::List(list) => list.split(options, sink),
            Layout::Field(indices, delimiter) => lines::split(sink, comment, |line, sink| {
                sink.parts(indices, |_, &index, sink| {
                    fields::pick(line, index, *delimiter, options, sink)
                })?;
                let Some(ValueAt::Field(index)) = options.value else {
                    return Ok(());
                };
                sink.value(|sink| fields::pick_value(line, index, *delimiter, options, sink))
            }),
            Layout::Json(paths) => lines::split(sink, comment, |line, sink| {
                sink.parts(paths, |_, path, sink| json::pick(line, path, comment, sink))?;
                let Some(ValueAt::Column(path)) = &options.value else {
                    return Ok(());
                };
                sink.value(|sink| json::pick(line, path, comment, sink))
            }),
            Layout::Table(table) => table.split(options, sink),
        }
    }

    pub fn part_count(&self) -> usize {
        match self.layout {
            Layout::Lines | Layout::List(_) => 1,
            _ => self.options.format.part_count().unwrap_or(1),
        }
    }
}
