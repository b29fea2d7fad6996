//! A filter's seed and key rules, and the hash that they give a key.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::form::KeyRef;
use super::ip::Span;
use super::types::{KeyType, KeyTypes};
use super::values::Key;
use super::{text, unicode};
use crate::base::cpu::Level;
use crate::base::error::Error;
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyHasher {
    seed: u64,
    /// The seed, mixed, so that neighbouring seeds do not merely shift integer keys.
    int_offset: u64,
    key_types: Option<KeyTypes>,
    /// That of a whole key, which is what a query tests.
    key_type: Option<KeyType>,
    trim: bool,
    ignore_case: bool,
    /// As in the files of release 0.2: only A to Z lose their case, and a domain is any text.
    has_ascii_rules: bool,
    /// Whether the keys are texts, and no text can be refused.
    takes_any_text: bool,
    /// Whether the keys are texts, and no rule changes them.
    takes_text_as_it_is: bool,
    /// Whether a rule changes bytes, and strings, before they are hashed. Each spares a query several tests.
    rewrites_bytes: bool,
    rewrites_strings: bool,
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
        Self::with_rules(seed, key_types, trim, ignore_case, false)
    }

    #[inline]
    pub(crate) fn with_rules(
        seed: u64,
        key_types: Option<KeyTypes>,
        trim: bool,
        ignore_case: bool,
        has_ascii_rules: bool,
    ) -> Self {
        let key_type = key_types.map(KeyTypes::whole);
        let is_text = matches!(key_type, None | Some(KeyType::Text));
        let may_have_text = is_text || key_type == Some(KeyType::Tuple);
        let rewrites_bytes = is_text && (trim || ignore_case) || key_type == Some(KeyType::Domain);
        let mut hasher = Self {
            seed,
            int_offset: remix(seed, 1),
            key_types,
            key_type,
            trim: trim && may_have_text,
            ignore_case: ignore_case && may_have_text,
            has_ascii_rules: false,
            takes_any_text: false,
            takes_text_as_it_is: key_type == Some(KeyType::Text) && !rewrites_bytes,
            rewrites_bytes,
            rewrites_strings: rewrites_bytes || key_type.is_some_and(KeyType::parses_strings),
        };
        hasher.has_ascii_rules = has_ascii_rules && hasher.has_unicode_rules();
        hasher.takes_any_text = key_type == Some(KeyType::Text) && hasher.folds_any_text();
        hasher
    }

    /// Whether it has a rule that differs from release 0.2's, or may have once its parts are known.
    #[inline]
    pub(crate) fn has_unicode_rules(&self) -> bool {
        let mut parts = self.key_types.into_iter().flat_map(KeyTypes::parts);
        !self.has_ascii_rules
            && (self.ignore_case || parts.any(|it| matches!(it, KeyType::Domain | KeyType::Tuple)))
    }

    /// Whether the filter keeps the rules of release 0.2 for case or for domains. Only A to Z then
    /// lose their case, a name is asked as it is written, and no entry covers by itself.
    #[doc(hidden)]
    #[inline(always)]
    pub fn has_ascii_rules(&self) -> bool {
        self.has_ascii_rules
    }

    /// Whether no text is refused for lack of Unicode's tables.
    #[inline(always)]
    pub(crate) fn folds_any_text(&self) -> bool {
        cfg!(feature = "unicode") || !self.ignore_case || self.has_ascii_rules
    }

    #[inline(always)]
    pub(super) fn takes_any_text(&self) -> bool {
        self.takes_any_text
    }

    #[inline(always)]
    pub(super) fn takes_text_as_it_is(&self) -> bool {
        self.takes_text_as_it_is
    }

    #[inline(always)]
    pub(super) fn takes_ints(&self) -> bool {
        self.key_types == Some(KeyType::Int.into())
    }

    /// The same seed and rules, for keys of `key_types`.
    #[inline]
    pub(crate) fn with_types(&self, key_types: KeyTypes) -> Self {
        self.retyped(Some(key_types))
    }

    #[inline]
    fn retyped(&self, key_types: Option<KeyTypes>) -> Self {
        Self::with_rules(
            self.seed,
            key_types,
            self.trim,
            self.ignore_case,
            self.has_ascii_rules,
        )
    }

    /// The hasher of the part at `index` of a key.
    #[inline]
    pub(super) fn part(&self, index: usize) -> Self {
        let part = self.part_types().and_then(|types| types.get(index));
        self.retyped(part.map(Into::into))
    }

    /// The types that the parts of a key must have, if they are known.
    #[inline]
    pub(super) fn part_types(&self) -> Option<KeyTypes> {
        (self.key_types).filter(|&types| types != KeyType::Tuple.into())
    }

    /// Whether a negative integer and its two's complement are different keys.
    #[inline(always)]
    pub(super) fn keeps_signs(&self) -> bool {
        self.key_types == Some(KeyType::Int128.into())
            || self.key_types == Some(KeyType::Decimal.into())
    }

    /// The seed of the hash functions.
    #[inline]
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The type of the keys; `None` until a builder or the first key sets it.
    #[inline]
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// The type of each part of a key; `None` until a builder or the first key sets them.
    #[inline]
    pub fn key_types(&self) -> Option<KeyTypes> {
        self.key_types
    }

    /// Whether ASCII white space around a text key is dropped.
    #[inline]
    pub fn trims(&self) -> bool {
        self.trim
    }

    /// Whether the case of a text key is ignored.
    #[inline]
    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    /// The hash of `key`, of whatever type it is: `42` and `"42"` differ.
    ///
    /// For hex, UUID, decimal, date, timestamp and IP keys, a string is the key that it spells. Nothing
    /// is checked, so a key that the filter could not hold gets a hash that it does not have.
    /// [`CheckedHasher`](crate::CheckedHasher) reports such keys.
    ///
    /// A hash tells nothing of the names above a domain or the blocks around an address, so the
    /// `_hash` calls neither make nor find an entry that covers other keys.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> u64 {
        #[inline(never)]
        fn by_rules<K: Key + ?Sized>(hasher: &KeyHasher, key: &K) -> u64 {
            key.with_key_ref(|key| hasher.hash_apart(key))
        }
        key.with_key_ref(
            #[inline(always)]
            |whole| match whole {
                KeyRef::Parts(_) => {
                    (self.hash_plain_parts(key)).unwrap_or_else(|| by_rules(self, key))
                }
                _ => self.hash_ref(whole),
            },
        )
    }

    // Trimming and case apply here, and not only in `hash_text`, so that an
    // insert and a query of one key agree whichever calls they came through.
    #[inline(always)]
    fn hash_ref(&self, key: KeyRef<'_>) -> u64 {
        match key {
            KeyRef::Uint(int) if self.keeps_signs() => self.hash_wide(false, int.into()),
            KeyRef::Bytes(bytes) => self.hash_bytes(bytes),
            KeyRef::Str(_) if self.rewrites_strings => self.hash_by_reading(key),
            KeyRef::Spelled(text) if self.key_type == Some(KeyType::Text) => self.hash_bytes(text),
            KeyRef::Spelled(_) => self.hash_by_reading(key),
            KeyRef::Parts(parts) => self.hash_parts_by_rules(parts),
            _ => self.hash_without_rules(key),
        }
    }

    /// Out of line, so that [`Self::hash_ref`] does not contain itself.
    #[inline(never)]
    pub(super) fn hash_apart(&self, key: KeyRef<'_>) -> u64 {
        self.hash_ref(key)
    }

    /// The hash that `key` has in a filter of its own type, with no rule for texts.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn hash_without_rules(&self, key: KeyRef<'_>) -> u64 {
        match key {
            KeyRef::Int(int) | KeyRef::Uint(int) | KeyRef::Hashed(int) => self.hash_int(int),
            KeyRef::Bytes(bytes) | KeyRef::Spelled(bytes) => xxh3_64_with_seed(bytes, self.seed),
            KeyRef::Str(text) => xxh3_64_with_seed(text.as_bytes(), self.seed),
            KeyRef::Uuid(bytes) => xxh3_64_with_seed(&bytes, self.seed),
            KeyRef::Date { days } => self.hash_int(days.cast_unsigned()),
            KeyRef::Decimal { unscaled, scale } => self.hash_scaled(unscaled, scale),
            KeyRef::Timestamp { nanos } | KeyRef::TimestampTz { nanos } => {
                self.hash_scaled(nanos, 0)
            }
            KeyRef::Int128(int) => self.hash_wide(int < 0, int.unsigned_abs()),
            KeyRef::Uint128(int) => self.hash_wide(false, int),
            KeyRef::Ip(address) => self.hash_span(Span::of_address(address)),
            KeyRef::Hash(hash) => hash,
            KeyRef::Float { .. }
            | KeyRef::DecimalText(_)
            | KeyRef::IpBlock { .. }
            | KeyRef::Parts(_) => self.hash_by_reading(key),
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
    /// If `text` spells no such key or one that covers others, or the key type is [`KeyType::Hash`].
    #[inline]
    pub fn hash_text(&self, text: impl AsRef<[u8]>) -> Result<u64, Error> {
        Ok(self
            .read(KeyRef::Spelled(text.as_ref()), false)?
            .alone()?
            .hash)
    }

    #[inline]
    pub(super) fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        if self.rewrites_bytes {
            return self.hash_normalised(bytes);
        }
        xxh3_64_with_seed(bytes, self.seed)
    }

    /// A text that spells no key is hashed as its bytes.
    #[inline(never)]
    fn hash_by_reading(&self, key: KeyRef<'_>) -> u64 {
        let bytes = key.as_bytes().unwrap_or_default();
        match key {
            KeyRef::Str(_) if self.rewrites_bytes => self.hash_normalised(bytes),
            _ => (self.read(key, false)).map_or_else(|_| self.hash_bytes(bytes), |it| it.hash),
        }
    }

    #[inline(never)]
    fn hash_normalised(&self, bytes: &[u8]) -> u64 {
        let hash = match self.key_type {
            Some(KeyType::Domain) => self.with_name(bytes, |name| name.entry_hash()),
            _ => self.hash_by_text_rules(bytes),
        };
        hash.unwrap_or_else(|_| self.hash_exactly(bytes))
    }

    /// Bytes that are not UTF-8 have no letters but A to Z.
    #[inline]
    pub(super) fn hash_by_text_rules(&self, bytes: &[u8]) -> Result<u64, Error> {
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        if !self.ignore_case {
            return Ok(self.hash_exactly(bytes));
        }
        if !self.has_ascii_rules
            && !text::all_bytes(bytes, |byte| byte.is_ascii())
            && let Ok(text) = str::from_utf8(bytes)
        {
            return Ok(self.hash_exactly(unicode::fold(text)?.as_bytes()));
        }
        Ok(text::with_lower_case(bytes, |lower| {
            self.hash_exactly(lower)
        }))
    }

    #[inline]
    pub(super) fn hash_exactly(&self, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.seed)
    }
}

impl core::fmt::Debug for KeyHasher {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("KeyHasher")
            .field("seed", &self.seed)
            .field("key_types", &self.key_types)
            .field("trim", &self.trim)
            .field("ignore_case", &self.ignore_case)
            .field("has_ascii_rules", &self.has_ascii_rules)
            .finish()
    }
}
