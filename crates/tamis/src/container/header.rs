//! The header: fixed fields, the kind's geometry words, and a checksum of both.

use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;

use super::{inconsistent, newer, require};
use crate::base::error::{Error, Result, error};
use crate::base::storage::{LINE_BYTES, padded};
use crate::container::kind::Kind;
use crate::key::{KeyHasher, KeyType};

// The file format depends on every constant here.
const MAGIC: [u8; 8] = *b"\x89TAMIS\r\n";
/// The latest version, which a file has only if it has sections.
const SECTIONS_VERSION: u16 = 2;
/// XXH3-64 for bytes and the SplitMix64 finaliser for integers.
const HASH_FUNCTION: u8 = 1;
/// In place of the kind's number, for a line filter that is not of the old layout.
const LINE_CODE: u8 = 9;
const TRIM_FLAG: u8 = 1;
const IGNORE_CASE_FLAG: u8 = 2;
const UNICODE_RULES_FLAG: u8 = 4;
const FIXED_WORDS: usize = 7;
/// Above what an old line filter of the most keys needs.
const MAX_GEOMETRY_WORDS: u64 = 1 << 23;

/// All that a file says of its filter, but the payload.
#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) kind: Kind,
    pub(crate) hasher: KeyHasher,
    pub(crate) key_count: u64,
    pub(crate) payload_bytes: u64,
    pub(crate) payload_checksum: u64,
    pub(crate) sections: Option<Extent>,
    pub(crate) geometry: Vec<u64>,
}

/// The length and the checksum of the sections.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) bytes: u64,
    pub(crate) checksum: u64,
}

impl Extent {
    const WORDS: usize = 2;

    /// `None` if there are no sections, so that the file keeps version 1.
    pub(crate) fn of(encoded: &[u8]) -> Option<Self> {
        (!encoded.is_empty()).then(|| Self {
            bytes: encoded.len() as u64,
            checksum: xxh3_64(encoded),
        })
    }
}

/// Whether a filter's file can start with `bytes`, as far as its magic number tells.
pub(super) fn may_start_with(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic)
}

/// The index of the first geometry word.
fn geometry_start(has_sections: bool) -> usize {
    FIXED_WORDS + Extent::WORDS * usize::from(has_sections)
}

/// The length of a header with `geometry_words`.
pub(crate) fn header_bytes(geometry_words: usize, has_sections: bool) -> usize {
    padded(8 * (geometry_start(has_sections) + geometry_words + 1) as u64) as usize
}

impl Header {
    /// The length of [`Self::encode`].
    pub(crate) fn bytes(&self) -> usize {
        header_bytes(self.geometry.len(), self.sections.is_some())
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let flags = TRIM_FLAG * u8::from(self.hasher.trims())
            + IGNORE_CASE_FLAG * u8::from(self.hasher.ignores_case())
            + UNICODE_RULES_FLAG * u8::from(self.hasher.has_unicode_rules());
        let key_type = KeyType::code(self.hasher.key_type());
        let words = [
            self.hasher.seed(),
            self.key_count,
            self.payload_bytes,
            self.payload_checksum,
            self.geometry.len() as u64,
        ];
        let extent = self.sections.map(|extent| [extent.bytes, extent.checksum]);
        let mut bytes = Vec::from(MAGIC);
        bytes.extend(self.sections.map_or(1, |_| SECTIONS_VERSION).to_le_bytes());
        let kind = if self.kind == Kind::Line && !self.is_old_line() {
            LINE_CODE
        } else {
            self.kind as u8
        };
        bytes.extend([kind, HASH_FUNCTION, key_type, flags, 0, 0]);
        bytes.extend(
            words
                .iter()
                .chain(extent.iter().flatten())
                .chain(&self.geometry)
                .flat_map(|word| word.to_le_bytes()),
        );
        bytes.resize(self.bytes() - 8, 0);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The length of the header that `bytes` begin, from its first 64 bytes.
    pub(super) fn length(bytes: &[u8]) -> Result<usize> {
        if bytes.is_empty() {
            return Err(error!(InvalidFile, "not a tamis filter: it is empty"));
        }
        if !may_start_with(bytes) {
            return Err(error!(InvalidFile, "not a tamis filter"));
        }
        let start = bytes
            .first_chunk::<LINE_BYTES>()
            .ok_or_else(truncated_header)?;
        let version = u16::from_le_bytes([start[8], start[9]]);
        if version > SECTIONS_VERSION {
            return Err(newer("format version", version));
        }
        let geometry_words = word(start, FIXED_WORDS - 1);
        require(version > 0 && geometry_words <= MAX_GEOMETRY_WORDS)?;
        Ok(header_bytes(
            geometry_words as usize,
            version == SECTIONS_VERSION,
        ))
    }

    /// Reads the header that `bytes` begin.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes
            .get(..Self::length(bytes)?)
            .ok_or_else(truncated_header)?;
        let (covered, checksum) = bytes.split_at(bytes.len() - 8);
        if xxh3_64(covered) != word(checksum, 0) {
            return Err(error!(
                InvalidFile,
                "the filter is damaged: its header fails its checksum"
            ));
        }

        let [version, _, kind, hash_function, key_type, flags @ ..] = word(bytes, 1).to_le_bytes();
        let is_old_line = kind == Kind::Line as u8;
        let kind = Kind::from_code(kind)
            .or((kind == LINE_CODE).then_some(Kind::Line))
            .ok_or_else(|| newer("kind", kind))?;
        if hash_function != HASH_FUNCTION {
            return Err(newer("hash function", hash_function));
        }
        let known_type = KeyType::from_stored(key_type);
        if key_type != 0 && known_type.is_none() {
            return Err(newer("key type", key_type));
        }
        let flags = u32::from_le_bytes([flags[0], flags[1], flags[2], 0]);
        if flags & !u32::from(TRIM_FLAG | IGNORE_CASE_FLAG | UNICODE_RULES_FLAG) != 0 {
            return Err(newer("flags", flags));
        }

        let has = |flag: u8| flags & u32::from(flag) != 0;
        let sections = (u16::from(version) == SECTIONS_VERSION).then(|| Extent {
            bytes: word(bytes, FIXED_WORDS),
            checksum: word(bytes, FIXED_WORDS + 1),
        });
        let start = geometry_start(sections.is_some());
        let geometry_words = start..start + word(bytes, FIXED_WORDS - 1) as usize;
        let header = Self {
            kind,
            hasher: KeyHasher::with_rules(
                word(bytes, 2),
                known_type.map(Into::into),
                has(TRIM_FLAG),
                has(IGNORE_CASE_FLAG),
                !has(UNICODE_RULES_FLAG),
            ),
            key_count: word(bytes, 3),
            payload_bytes: word(bytes, 4),
            payload_checksum: word(bytes, 5),
            sections,
            geometry: geometry_words.map(|index| word(bytes, index)).collect(),
        };
        require(header.payload_bytes.is_multiple_of(LINE_BYTES as u64))?;
        require(sections.is_none_or(|extent| extent.bytes > 0))?;
        require(header.is_old_line() == is_old_line)?;
        Ok(header)
    }

    /// Whether this is a line filter of the old layout, which alone has 3 + 4n geometry words.
    pub(crate) fn is_old_line(&self) -> bool {
        self.kind == Kind::Line && self.geometry.len() % 4 == 3
    }

    /// The planes that a line filter has for its values. `None` for a filter that can have none.
    pub(crate) fn value_bits(&self) -> Option<u64> {
        let can_have_values = self.kind == Kind::Line && !self.is_old_line();
        self.geometry.get(1).copied().filter(|_| can_have_values)
    }

    /// The length of all that follows the header. It saturates, so that a forged one matches no file.
    pub(crate) fn body_bytes(&self) -> u64 {
        let sections_bytes = self.sections.map_or(0, |extent| extent.bytes);
        self.payload_bytes.saturating_add(sections_bytes)
    }

    /// The geometry of a kind that always has `N` words.
    pub(crate) fn fixed_geometry<const N: usize>(&self) -> Result<[u64; N]> {
        self.geometry
            .as_slice()
            .try_into()
            .map_err(|_| inconsistent())
    }
}

fn word(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

fn truncated_header() -> Error {
    error!(InvalidFile, "the filter is truncated within its header")
}
