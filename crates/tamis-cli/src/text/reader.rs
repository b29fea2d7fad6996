//! Cuts an input into blocks of whole rows, in memory bounded by the longest row.

use std::io::Read;
use std::sync::Arc;

use memchr::memrchr;

use super::append::Appender;
use super::block::Block;
use super::bytes::Buffer;
use super::entry::Kind;
use super::error::Error;
use super::formats::cells::Splitter;
use super::formats::header::Header;
use super::options::Options;
use super::parser::{Layout, Parser};
use super::rows::Numbering;
use super::scan::{count_lines, is_too_long};
use super::shape;

pub struct Reader {
    buffer: Buffer,
    parser: Arc<Parser>,
    /// Of a table, in which a line end may lie within a cell.
    splitter: Option<Box<Splitter>>,
    /// How much of an unfinished line is known to hold no line end, so that it is searched once.
    searched: usize,
    next: Numbering,
    /// That of a table or of a list, if it has one.
    pub header: Option<Header>,
    /// Which field holds the keys, if it was chosen here.
    pub choice: Option<String>,
    /// What the keys are, if any kind was wanted and they are of one.
    pub kind: Option<Kind>,
}

impl Reader {
    /// Starts on `source`, which may be compressed, and reads enough of it to decide its shape.
    pub fn new(source: impl Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        let mut buffer = Buffer::open(Box::new(source), options)?;
        let mut shape = shape::decide(&mut buffer, options)?;
        if let Some(header) = shape.header.as_mut().filter(|_| options.appends_values) {
            header.text = Appender::new(&shape.parser).widened(&header.text);
        }
        Ok(Self {
            buffer,
            splitter: match &shape.parser.layout {
                Layout::Table(table) => Some(Box::new(table.splitter())),
                _ => None,
            },
            parser: Arc::new(shape.parser),
            searched: 0,
            next: shape.numbering,
            header: shape.header,
            choice: shape.choice,
            kind: shape.kind,
        })
    }

    /// Whether the input is known to have nothing but comments, and so says nothing of the keys.
    pub fn is_empty(&self) -> bool {
        let is_noise = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#'] | [b'#', b' ', ..]);
        self.buffer.at_end() && self.buffer.pending().split(|&it| it == b'\n').all(is_noise)
    }

    /// How many bytes have been read since the last call, before any unpacking.
    pub fn take_byte_count(&mut self) -> u64 {
        self.buffer.take_byte_count()
    }

    /// Fills `block` with the next rows, for it to [split](Block::split), and says whether there
    /// were any. It waits for input only when no whole row is at hand.
    pub fn read(&mut self, block: &mut Block) -> Result<bool, Error> {
        loop {
            let length = self.whole_rows_length();
            if length > 0 {
                block.load(&mut self.buffer, length, &self.parser, self.next);
                self.next.first += count_lines(block.text(), self.next.line_end);
                self.searched = 0;
                return Ok(true);
            }
            if self.buffer.at_end() {
                return Ok(false);
            }
            self.buffer.fill()?;
        }
    }

    /// A row that cannot end well counts as whole, and its block then reports the fault.
    fn whole_rows_length(&mut self) -> usize {
        let text = self.buffer.pending();
        if self.buffer.at_end() {
            return text.len();
        }
        if let Some(splitter) = &mut self.splitter {
            return splitter.whole_rows_length(text);
        }
        let searched = std::mem::replace(&mut self.searched, text.len());
        match memrchr(b'\n', &text[searched..]) {
            Some(newline) => searched + newline + 1,
            None if is_too_long(text) => text.len(),
            None => 0,
        }
    }
}
