//! A filter's seed and key rules, and the hash that they give a key.

mod settling;

use alloc::vec::Vec;

use settling::mismatch;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Key, KeyRef, KeyType, KeyTypes, Lengths, domain, text};
use crate::base::cpu::Level;
use crate::base::error::{Error, Result};
use crate::base::hash::{mix, remix};

/// Turns keys into 64-bit hashes, by the seed and the key rules that a filter stores.
///
/// Bytes go through XXH3 and integers through the SplitMix64 finaliser.
/// Neither is cryptographic. Someone who knows the seed, or has the file, can
/// make absent keys that pass, and keys that raise the rate or the size; they
/// can make a filter deny a key only by giving it the hash of an
/// [exception](crate::StreamBuilder::exclude_many). Against them, choose a random seed and
/// keep the file private, or give the `_hash` calls the output of a keyed hash.
///
/// Filters with equal hashers can share one hash of a key:
///
/// ```
/// use tamis::{Builder, Filter};
///
/// let runs = [Builder::new().build(&["a", "b"])?, Builder::new().build(&["b", "c"])?];
/// assert_eq!(runs[0].hasher(), runs[1].hasher());
/// let hash = runs[0].hasher().hash("b");
/// assert!(runs.iter().all(|run| run.contains_hash(hash)));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Eq)]
pub struct KeyHasher {
    seed: u64,
    /// The seed, mixed, so that neighbouring seeds do not merely shift integer keys.
    int_offset: u64,
    key_types: Option<KeyTypes>,
    /// That of a whole key, which is what a query tests.
    key_type: Option<KeyType>,
    /// Whether the next key may still change the types.
    is_open: bool,
    trim: bool,
    ignore_case: bool,
    /// Whether a rule changes bytes, and strings, before they are hashed. Each spares a query several tests.
    rewrites_bytes: bool,
    rewrites_strings: bool,
    /// Whether a negative integer and its two's complement are different keys.
    pub(super) keeps_signs: bool,
    /// Those of a hex filter's keys so far.
    lengths: Lengths,
}

impl PartialEq for KeyHasher {
    /// Whether the two give every key the same hash. The lengths of past keys do not matter.
    fn eq(&self, other: &Self) -> bool {
        let rules = |hasher: &Self| {
            (
                hasher.seed,
                hasher.key_types,
                hasher.trim,
                hasher.ignore_case,
            )
        };
        rules(self) == rules(other)
    }
}

impl Default for KeyHasher {
    /// Seed 0, no key type yet, and texts compared exactly.
    fn default() -> Self {
        Self::new(0, None, false, false)
    }
}

impl KeyHasher {
    #[inline]
    pub(crate) fn new(
        seed: u64,
        key_types: Option<KeyTypes>,
        trim: bool,
        ignore_case: bool,
    ) -> Self {
        let key_type = key_types.map(KeyTypes::whole);
        let is_text = matches!(key_type, None | Some(KeyType::Text));
        let may_have_text = is_text || key_type == Some(KeyType::Tuple);
        let rewrites_bytes = is_text && (trim || ignore_case) || key_type == Some(KeyType::Domain);
        Self {
            seed,
            int_offset: remix(seed, 1),
            key_types,
            key_type,
            is_open: key_types.is_none_or(KeyTypes::are_vague),
            trim: trim && may_have_text,
            ignore_case: ignore_case && may_have_text,
            rewrites_bytes,
            rewrites_strings: rewrites_bytes || key_type.is_some_and(KeyType::parses_strings),
            keeps_signs: matches!(key_type, Some(KeyType::Int128 | KeyType::Decimal)),
            lengths: Lengths::NONE,
        }
    }

    /// The hasher of the part at `index` of a key. No record is kept of the lengths of a hex part.
    #[inline]
    pub(super) fn part(&self, index: usize) -> Self {
        let part = self.part_types().and_then(|types| types.get(index));
        let mut hasher = Self::new(self.seed, part.map(Into::into), self.trim, self.ignore_case);
        hasher.is_open &= self.is_open;
        hasher.with_unknown_lengths()
    }

    /// The seed of the hash functions.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The type of the keys; `None` until a builder or the first key sets it.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// The type of each part of a key; `None` until a builder or the first key sets them.
    pub fn key_types(&self) -> Option<KeyTypes> {
        self.key_types
    }

    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Whether ASCII white space around a text key is dropped.
    pub fn trims(&self) -> bool {
        self.trim
    }

    /// Whether the case of ASCII letters in a text key is ignored.
    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    /// The lengths in bytes of a hex filter's keys, if it has a record of them. 64 stands for 64 or more.
    ///
    /// Keys that were inserted as hashes count only if their hasher was [adopted](crate::Insert::adopt).
    pub fn key_lengths(&self) -> Option<Vec<u64>> {
        Some(self.lengths.known()?.in_bytes().collect())
    }

    /// The hash of `key`, of whatever type it is: `42` and `"42"` differ.
    ///
    /// For hex, UUID, decimal, date and timestamp keys, a string is the key that it spells.
    // Trimming and case apply here, and not only in `hash_text`, so that an
    // insert and a query of one key agree whichever calls they came through.
    #[inline(always)]
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> u64 {
        match key.as_exact_key() {
            KeyRef::Uint(int) if self.keeps_signs => self.hash_wide(false, int.into()),
            KeyRef::Int(int) | KeyRef::Uint(int) => self.hash_int(int),
            KeyRef::Bytes(bytes) => self.hash_bytes(bytes),
            KeyRef::Str(text) if self.rewrites_strings => self.hash_rewritten(text.as_bytes()),
            KeyRef::Str(text) => xxh3_64_with_seed(text.as_bytes(), self.seed),
            KeyRef::Uuid(bytes) => xxh3_64_with_seed(&bytes, self.seed),
            KeyRef::Date { days } => self.hash_int(days.cast_unsigned()),
            KeyRef::Decimal { unscaled, scale } => self.hash_scaled(unscaled, scale),
            KeyRef::Timestamp { nanos } | KeyRef::TimestampTz { nanos } => {
                self.hash_scaled(nanos, 0)
            }
            KeyRef::Int128(int) => self.hash_wide(int < 0, int.unsigned_abs()),
            KeyRef::Uint128(int) => self.hash_wide(false, int),
            KeyRef::Parts(parts) => self.hash_parts(parts),
        }
    }

    #[inline(always)]
    pub(super) fn hash_int(&self, int: u64) -> u64 {
        mix(int.wrapping_add(self.int_offset))
    }

    /// [`Self::hash`] for each key, with vector instructions where they help.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_many<K: Key>(&self, keys: &[K], hashes: &mut [u64]) {
        self.hash_many_at(Level::detect(), keys, hashes);
    }

    /// The hash of the key that `text` spells, by the key type.
    ///
    /// Integers are decimal, with an optional sign. Hexadecimal is in either
    /// case, with an optional `0x`. Dates and timestamps are in ISO 8601. All but text keys may have
    /// white space around them. Tabs separate the parts of a key.
    ///
    /// # Errors
    ///
    /// If `text` spells no such key, or the key type is [`KeyType::Hash`].
    #[inline]
    pub fn hash_text(&self, text: impl AsRef<[u8]>) -> core::result::Result<u64, Error> {
        let text = text.as_ref();
        match self.key_type {
            None | Some(KeyType::Text | KeyType::Domain) => Ok(self.hash_bytes(text)),
            Some(KeyType::Int) => text::parse_int(text).map(|int| self.hash(&int)),
            Some(KeyType::Hex) => text::with_hex_decoded(text, |bytes| self.hash_bytes(bytes)),
            Some(KeyType::Hash) => Err(mismatch(KeyType::Hash.into(), KeyType::Text.into())),
            Some(_) => self.read_text(text).map(|(hash, _)| hash),
        }
    }

    #[inline]
    fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        if self.rewrites_bytes {
            return self.hash_normalised(bytes);
        }
        xxh3_64_with_seed(bytes, self.seed)
    }

    #[inline(never)]
    fn hash_rewritten(&self, text: &[u8]) -> u64 {
        let hash = |bytes: &[u8]| self.hash_bytes(bytes);
        match self.key_type {
            Some(KeyType::Hex) => text::with_hex_decoded(text, hash).unwrap_or_else(|_| hash(text)),
            Some(other) if other.parses_strings() => {
                self.hash_text(text).unwrap_or_else(|_| hash(text))
            }
            _ => hash(text),
        }
    }

    #[inline(never)]
    fn hash_normalised(&self, bytes: &[u8]) -> u64 {
        if self.key_type == Some(KeyType::Domain) {
            return self.hash_lower_case(domain::bare(bytes));
        }
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        if self.ignore_case {
            self.hash_lower_case(bytes)
        } else {
            xxh3_64_with_seed(bytes, self.seed)
        }
    }

    pub(super) fn hash_lower_case(&self, bytes: &[u8]) -> u64 {
        text::with_lower_case(bytes, |lower| xxh3_64_with_seed(lower, self.seed))
    }

    /// The hashes of all of `texts`, or the first failure with its index.
    pub(crate) fn hash_texts<T: AsRef<[u8]>>(&self, texts: &[T]) -> Result<Vec<u64>> {
        let mut hashes = crate::base::storage::try_with_capacity(texts.len())?;
        for (index, text) in texts.iter().enumerate() {
            hashes.push(self.hash_text(text).map_err(|error| error.at_key(index))?);
        }
        Ok(hashes)
    }
}

impl core::fmt::Debug for KeyHasher {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("KeyHasher")
            .field("seed", &self.seed)
            .field("key_types", &self.key_types)
            .field("trim", &self.trim)
            .field("ignore_case", &self.ignore_case)
            .finish()
    }
}
