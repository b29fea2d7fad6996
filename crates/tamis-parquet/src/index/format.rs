//! The bytes of an index, which `docs/format-index.md` specifies.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use xxhash_rust::xxh3::xxh3_64;

use super::version::Version;
use crate::column_type::{ColumnType, DecimalStorage, Unit};
use crate::error::{Error, Result};
use crate::lookup::Storage;

const MAGIC: [u8; 8] = *b"\x89TAMIDX\n";
const FORMAT_VERSION: u64 = 1;
/// So that the filters start at a cache line.
pub(super) const HEADER_BYTES: u64 = 64;
/// The length and the checksum of the directory.
const TRAILER_BYTES: u64 = 16;
/// They start the directory.
const UNUSED_WORDS: usize = 2;

const HAS_OLD_CALENDAR: u64 = 1;
const TAKES_ANY_CASE: u64 = 2;

/// One column of one file.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub version: Version,
    /// As the index's maker spelled it.
    pub name: String,
    /// Whether no other column has this name in another letter case.
    pub takes_any_case: bool,
    pub storage: Storage,
    pub fpr: f64,
    /// Of its first filter. It is not stored, as the filters are in the order of the directory.
    pub offset: u64,
    /// Each row group that has rows, with the size of its filter.
    pub groups: Vec<(usize, usize)>,
}

pub(super) struct Directory {
    /// By the file's path.
    pub entries: HashMap<Vec<u8>, Vec<Entry>>,
}

pub(super) fn header() -> Vec<u8> {
    let mut bytes = [MAGIC, FORMAT_VERSION.to_le_bytes()].concat();
    bytes.resize(HEADER_BYTES as usize, 0);
    bytes
}

/// The directory and the trailer, while they are being written.
pub(super) struct Tail(Vec<u8>);

impl Tail {
    pub fn new() -> Self {
        Self(vec![0; 8 * UNUSED_WORDS])
    }

    pub fn push(&mut self, path: &[u8], entry: &Entry) {
        for text in [path, entry.name.as_bytes()] {
            self.put_words([text.len() as u64]);
            self.0.extend(text);
        }
        let (version, (column_type, has_old_calendar)) = (entry.version, entry.storage);
        self.put_words([version.size, version.modified, version.status_changed]);
        self.put_words(words_of(column_type));
        let flags = u64::from(has_old_calendar) * HAS_OLD_CALENDAR
            + u64::from(entry.takes_any_case) * TAKES_ANY_CASE;
        self.put_words([flags, entry.fpr.to_bits(), entry.groups.len() as u64]);
        for &(row_group, size) in &entry.groups {
            self.put_words([row_group as u64, size as u64]);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.put_words([self.0.len() as u64, xxh3_64(&self.0)]);
        self.0
    }

    fn put_words<const N: usize>(&mut self, words: [u64; N]) {
        self.0.extend(words.map(u64::to_le_bytes).as_flattened());
    }
}

impl Directory {
    pub fn read(file: &File) -> Result<Self> {
        let size = file.metadata()?.len();
        let start = read_at(file, 0, size.min(HEADER_BYTES))?;
        let Some(mut after_magic) = start.strip_prefix(&MAGIC) else {
            return Err(Error::corrupt("not an index of Parquet files"));
        };
        if take_words(&mut after_magic).is_some_and(|[version]| version > FORMAT_VERSION) {
            return Err(Error::unsupported("the index needs a newer tamis"));
        }
        if start != header() {
            return Err(damaged());
        }
        let trailer = read_at(file, size - TRAILER_BYTES, TRAILER_BYTES)?;
        let [length, checksum] = take_words(&mut &trailer[..]).ok_or_else(damaged)?;
        let offset = (size - TRAILER_BYTES)
            .checked_sub(length)
            .ok_or_else(damaged)?;
        let bytes = read_at(file, offset, length)?;
        if xxh3_64(&bytes) != checksum {
            return Err(damaged());
        }
        Self::decode(&bytes, offset).ok_or_else(damaged)
    }

    fn decode(mut bytes: &[u8], end_of_filters: u64) -> Option<Self> {
        let rest = &mut bytes;
        take_words::<UNUSED_WORDS>(rest)?;
        let (mut entries, mut end) = (HashMap::<_, Vec<_>>::new(), HEADER_BYTES);
        while !rest.is_empty() {
            let (path, name) = (take_text(rest)?, take_text(rest)?);
            let [size, modified, status_changed] = take_words(rest)?;
            let column_type = type_of(take_words(rest)?)?;
            let [flags, fpr, group_count] = take_words(rest)?;
            let (offset, mut groups) = (end, Vec::new());
            for _ in 0..group_count {
                let [row_group, size] = take_words(rest)?;
                end = end.checked_add(size)?;
                groups.push((row_group.try_into().ok()?, size.try_into().ok()?));
            }
            let is_valid = flags <= HAS_OLD_CALENDAR + TAKES_ANY_CASE
                && groups.is_sorted_by(|(one, _), (next, _)| one < next);
            entries.entry(path.to_vec()).or_default().push(Entry {
                version: Version {
                    size,
                    modified,
                    status_changed,
                },
                name: str::from_utf8(name).ok()?.into(),
                takes_any_case: flags & TAKES_ANY_CASE != 0,
                storage: (column_type, flags & HAS_OLD_CALENDAR != 0),
                fpr: f64::from_bits(fpr),
                offset,
                groups: is_valid.then_some(groups)?,
            });
        }
        (end == end_of_filters).then_some(Self { entries })
    }
}

pub(super) fn damaged() -> Error {
    Error::corrupt("the index is damaged; delete it, and make it again")
}

/// The size has been checked against the file's.
pub(super) fn read_at(mut file: &File, offset: u64, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX))?;
    file.seek(SeekFrom::Start(offset))?;
    match file.take(size).read_to_end(&mut bytes)? as u64 == size {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn take_words<const N: usize>(rest: &mut &[u8]) -> Option<[u64; N]> {
    let words = rest.split_off(..8 * N)?.as_chunks().0;
    Some(std::array::from_fn(|index| {
        u64::from_le_bytes(words[index])
    }))
}

fn take_text<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let [length] = take_words(rest)?;
    rest.split_off(..usize::try_from(length).ok()?)
}

/// A code and its parameters.
fn words_of(column_type: ColumnType) -> [u64; 4] {
    match column_type {
        ColumnType::Integer { bits, signed } => [1, bits.into(), signed.into(), 0],
        ColumnType::Float { bits } => [2, bits.into(), 0, 0],
        ColumnType::String => [3, 0, 0, 0],
        ColumnType::Binary { fixed_bytes: None } => [4, 0, 0, 0],
        ColumnType::Binary {
            fixed_bytes: Some(bytes),
        } => [5, bytes as u64, 0, 0],
        ColumnType::Uuid => [6, 0, 0, 0],
        ColumnType::Decimal {
            precision,
            scale,
            storage,
        } => {
            let (code, bytes) = match storage {
                DecimalStorage::LittleEndian { bytes } => (7, bytes),
                DecimalStorage::BigEndian { bytes } => (8, bytes),
                DecimalStorage::Variable => (9, 0),
            };
            [code, precision as u64, scale as u64, bytes as u64]
        }
        ColumnType::Date => [10, 0, 0, 0],
        ColumnType::Time { unit, utc } => [11, unit.nanos() as u64, utc.into(), 0],
        ColumnType::Timestamp { unit, utc } => [12, unit.nanos() as u64, utc.into(), 0],
        ColumnType::Int96 => [13, 0, 0, 0],
        ColumnType::Other(_) => unreachable!("such a column is never indexed"),
    }
}

fn type_of(words: [u64; 4]) -> Option<ColumnType> {
    let unit = |nanos: u64| {
        let mut units = [Unit::Millis, Unit::Micros, Unit::Nanos].into_iter();
        units.find(|unit| unit.nanos() == nanos.into())
    };
    let column_type = match words {
        [1, bits @ (8 | 16 | 32 | 64), signed, _] => ColumnType::Integer {
            bits: bits as u32,
            signed: signed == 1,
        },
        [2, bits @ (16 | 32 | 64), ..] => ColumnType::Float { bits: bits as u32 },
        [3, ..] => ColumnType::String,
        [code @ (4 | 5), bytes, ..] => ColumnType::Binary {
            fixed_bytes: (code == 5).then_some(bytes as usize),
        },
        [6, ..] => ColumnType::Uuid,
        [
            code @ 7..=9,
            precision @ ..=1000,
            scale @ ..=1000,
            bytes @ ..=1000,
        ] => {
            let bytes = bytes as usize;
            ColumnType::Decimal {
                precision: precision as i32,
                scale: scale as i32,
                storage: match code {
                    7 => DecimalStorage::LittleEndian { bytes },
                    8 => DecimalStorage::BigEndian { bytes },
                    _ => DecimalStorage::Variable,
                },
            }
        }
        [10, ..] => ColumnType::Date,
        [11, nanos, utc, _] => ColumnType::Time {
            unit: unit(nanos)?,
            utc: utc == 1,
        },
        [12, nanos, utc, _] => ColumnType::Timestamp {
            unit: unit(nanos)?,
            utc: utc == 1,
        },
        [13, ..] => ColumnType::Int96,
        _ => return None,
    };
    (words_of(column_type) == words).then_some(column_type)
}
