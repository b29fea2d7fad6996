//! The pages of a chunk, one at a time, checked and with their lists flattened.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::delta;
use crate::decoding::decoding;
use crate::error::{Error, Result};
use crate::file::{ParquetFile, read_at};
use crate::thrift;

// Of `PageHeader` and `PageType` in parquet.thrift.
const PAGE_TYPE: i16 = 1;
const UNPACKED_SIZE: i16 = 2;
const STORED_SIZE: i16 = 3;
const INDEX_PAGE: i64 = 1;
const DICTIONARY_PAGE: i64 = 2;

/// A header is read in ever larger tries, as its statistics may hold two values of any size.
const FIRST_TRY_BYTES: u64 = 256;
/// Writers get a chunk's unpacked size wrong, so only a larger page than this is held against it.
const UNQUESTIONED_PAGE_BYTES: i64 = 64 << 20;

/// Where a chunk's pages are, unless the footer's numbers are negative.
pub(crate) fn page_range(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = dictionary_offset(chunk).unwrap_or(chunk.data_page_offset());
    let start = u64::try_from(start).ok()?;
    Some(start..start + u64::try_from(chunk.compressed_size()).ok()?)
}

/// Some writers say "no dictionary" with an offset of zero.
fn dictionary_offset(chunk: &ColumnChunkMetaData) -> Option<i64> {
    chunk.dictionary_page_offset().filter(|&offset| offset != 0)
}

/// The `parquet` crate unpacks the pages. We read each header ahead of it, to know where the chunk
/// ends and to keep a damaged size from being allocated.
pub(super) struct Pages {
    file: Arc<File>,
    reader: SerializedPageReader<File>,
    unread: Range<u64>,
    footer_offset: u64,
    /// How far the last page may reach past the chunk's stated end. parquet-mr before 1.2.9 left
    /// the header of the dictionary out of the length (PARQUET-816).
    allowance: u64,
    max_page_bytes: i64,
    max_repetition: i16,
    max_definition: i16,
}

struct Header {
    page_type: i64,
    own_bytes: u64,
    stored_bytes: u64,
    unpacked_bytes: i64,
}

impl Pages {
    pub fn new(file: &ParquetFile, chunk: &ColumnChunkMetaData, row_count: i64) -> Result<Self> {
        if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
            return Err(Error::unsupported(format!(
                "the data is in another file, {path:?}"
            )));
        }
        let unread = page_range(chunk)
            .filter(|pages| pages.end <= file.footer_offset)
            .ok_or_else(|| Error::corrupt("the pages lie outside the file"))?;
        let reader = decoding(|| {
            let endless = (chunk.clone().into_builder())
                .set_dictionary_page_offset(dictionary_offset(chunk))
                .set_total_compressed_size((file.footer_offset - unread.start) as i64)
                .build()?;
            let file = Arc::clone(&file.file);
            SerializedPageReader::new(file, &endless, row_count.try_into()?, None)
        })?;
        Ok(Self {
            file: Arc::clone(&file.file),
            reader,
            unread,
            footer_offset: file.footer_offset,
            allowance: 0,
            max_page_bytes: chunk.uncompressed_size().max(UNQUESTIONED_PAGE_BYTES),
            max_repetition: chunk.column_descr().max_rep_level(),
            max_definition: chunk.column_descr().max_def_level(),
        })
    }

    /// The next page, fit for a reader that expects no repetition levels. Without `wants_more`,
    /// only one that starts within the chunk's stated length.
    pub fn next_page(&mut self, wants_more: bool) -> Result<Option<Page>> {
        loop {
            let end = self.unread.end + self.allowance;
            if self.unread.start >= if wants_more { end } else { self.unread.end } {
                return Ok(None);
            }
            let header = match self.read_header(end.min(self.footer_offset))? {
                Some(header) => header,
                None if self.unread.start >= self.unread.end => return Ok(None),
                None => return Err(Error::corrupt("damaged data (a page has no header)")),
            };
            if header.page_type == DICTIONARY_PAGE {
                self.allowance = header.own_bytes;
            }
            self.unread.start += header.own_bytes + header.stored_bytes;
            if self.unread.start > self.unread.end + self.allowance {
                return Err(Error::corrupt("a page runs past the end of its chunk"));
            }
            if header.unpacked_bytes > self.max_page_bytes {
                return Err(Error::corrupt("a page claims more bytes than its chunk"));
            }
            // The reader skips such a page by itself.
            if header.page_type != INDEX_PAGE {
                let page = decoding(|| self.reader.get_next_page())?;
                return page.map(|page| self.prepare(page)).transpose();
            }
        }
    }

    fn read_header(&self, end: u64) -> Result<Option<Header>> {
        let room = end.saturating_sub(self.unread.start);
        let mut size = FIRST_TRY_BYTES;
        loop {
            let bytes = read_at(&self.file, self.unread.start, size.min(room))?;
            match parse_header(&bytes) {
                None if size < room.min(self.max_page_bytes as u64) => size *= 4,
                header => return Ok(header),
            }
        }
    }

    /// The crate reads whole rows, and one list may hold billions of values in a few bytes. Without
    /// their repetition levels, values can be read in any number.
    fn prepare(&self, mut page: Page) -> Result<Page> {
        let damaged = || Error::corrupt("damaged data (a page is shorter than its contents)");
        let count = page.num_values();
        let level_bytes = match &mut page {
            // The crate makes room for a dictionary before it reads any of it.
            Page::DictionaryPage { buf, .. } if count as usize > buf.len().max(1) => None,
            Page::DictionaryPage { .. } => return Ok(page),
            Page::DataPage {
                buf,
                rep_level_encoding,
                def_level_encoding,
                ..
            } => {
                let repetitions = levels_size(buf, *rep_level_encoding, self.max_repetition, count);
                *buf = buf.slice(repetitions.ok_or_else(damaged)?..);
                levels_size(buf, *def_level_encoding, self.max_definition, count)
            }
            Page::DataPageV2 {
                rep_levels_byte_len,
                def_levels_byte_len,
                ..
            } => Some(*rep_levels_byte_len as usize + *def_levels_byte_len as usize),
        };
        let values = level_bytes.and_then(|start| page.buffer().get(start..));
        if !delta::has_at_most(count, page.encoding(), values.ok_or_else(damaged)?) {
            return Err(Error::corrupt(
                "damaged data (a page and its header disagree on the number of values)",
            ));
        }
        Ok(page)
    }
}

fn parse_header(bytes: &[u8]) -> Option<Header> {
    let mut rest = bytes;
    let fields = thrift::read_struct(&mut rest).ok()?;
    let integer = |id| {
        let mut value = fields.iter().rfind(|field| field.id == id)?.value;
        i32::try_from(thrift::read_int(&mut value).ok()?).ok()
    };
    Some(Header {
        page_type: integer(PAGE_TYPE)?.into(),
        own_bytes: (bytes.len() - rest.len()) as u64,
        stored_bytes: integer(STORED_SIZE)?.try_into().ok()?,
        unpacked_bytes: integer(UNPACKED_SIZE)?.into(),
    })
}

/// The size of the `count` levels at the start of a version 1 page, if they fit in it.
fn levels_size(page: &[u8], encoding: Encoding, max_level: i16, count: u32) -> Option<usize> {
    let size = match encoding {
        _ if max_level == 0 => 0,
        Encoding::RLE => 4 + u64::from(u32::from_le_bytes(*page.first_chunk()?)),
        #[expect(deprecated, reason = "old files have it")]
        Encoding::BIT_PACKED => (u64::from(count) * u64::from(max_level.ilog2() + 1)).div_ceil(8),
        _ => return None,
    };
    (size <= page.len() as u64).then_some(size as usize)
}
