//! A filter's seed and key rules.

use alloc::vec::Vec;
use core::mem::discriminant;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Key, KeyRef, KeyType, text};
use crate::base::cpu::Level;
use crate::base::error::{Error, Result, error};
use crate::base::hash::{mix, remix};

/// Turns keys into 64-bit hashes, by the seed and the key rules that a filter stores.
///
/// Bytes go through XXH3 and integers through the SplitMix64 finaliser.
/// Neither is cryptographic. Someone who knows the seed, or has the file, can
/// make absent keys that pass, and keys that raise the rate or the size; they
/// can never make a filter deny a key. Against them, choose a random seed and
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
    key_type: Option<KeyType>,
    trim: bool,
    ignore_case: bool,
}

impl Default for KeyHasher {
    /// Seed 0, no key type yet, and texts compared exactly.
    fn default() -> Self {
        Self::new(0, None, false, false)
    }
}

impl KeyHasher {
    pub(crate) fn new(seed: u64, key_type: Option<KeyType>, trim: bool, ignore_case: bool) -> Self {
        let is_text = matches!(key_type, None | Some(KeyType::Text));
        Self {
            seed,
            int_offset: remix(seed, 1),
            key_type,
            trim: trim && is_text,
            ignore_case: ignore_case && is_text,
        }
    }

    /// The seed of the hash functions.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The type of the keys; `None` until a builder or the first key sets it.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// Whether ASCII white space around a text key is dropped.
    pub fn trims(&self) -> bool {
        self.trim
    }

    /// Whether the case of ASCII letters in a text key is ignored.
    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    /// The hash of `key`, of whatever type it is: `42` and `"42"` differ.
    // Trimming and case apply here, and not only in `hash_text`, so that an
    // insert and a query of one key agree whichever calls they came through.
    #[inline(always)]
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> u64 {
        match key.as_key() {
            KeyRef::Int(int) => mix(int.wrapping_add(self.int_offset)),
            KeyRef::Bytes(bytes) => self.hash_bytes(bytes),
            KeyRef::Str(text) => self.hash_bytes(text.as_bytes()),
        }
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
    /// case, with an optional `0x`. Both may have white space around them.
    ///
    /// # Errors
    ///
    /// If `text` spells no such key, or the key type is [`KeyType::Hash`].
    #[inline]
    pub fn hash_text(&self, text: impl AsRef<[u8]>) -> core::result::Result<u64, Error> {
        let text = text.as_ref();
        match self.key_type {
            None | Some(KeyType::Text) => Ok(self.hash_bytes(text)),
            Some(KeyType::Int) => text::parse_int(text).map(|int| self.hash(&int)),
            Some(KeyType::Hex) => text::with_hex_decoded(text, |bytes| self.hash_bytes(bytes)),
            Some(KeyType::Hash) => Err(mismatch(KeyType::Hash, KeyType::Text)),
        }
    }

    #[inline]
    fn hash_bytes(&self, bytes: &[u8]) -> u64 {
        if self.trim | self.ignore_case {
            return self.hash_normalised(bytes);
        }
        xxh3_64_with_seed(bytes, self.seed)
    }

    #[inline(never)]
    fn hash_normalised(&self, bytes: &[u8]) -> u64 {
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        let hash = |bytes: &[u8]| xxh3_64_with_seed(bytes, self.seed);
        if self.ignore_case {
            text::with_lower_case(bytes, hash)
        } else {
            hash(bytes)
        }
    }

    /// The hashes of all of `texts`, or the first failure with its index.
    pub(crate) fn hash_texts<T: AsRef<[u8]>>(&self, texts: &[T]) -> Result<Vec<u64>> {
        let mut hashes = crate::base::storage::try_with_capacity(texts.len())?;
        for (index, text) in texts.iter().enumerate() {
            hashes.push(self.hash_text(text).map_err(|error| error.at_key(index))?);
        }
        Ok(hashes)
    }

    /// This hasher, with `key_type` if it had none.
    #[inline]
    pub(crate) fn or_typed(self, key_type: KeyType) -> Self {
        match self.key_type {
            Some(_) => self,
            None => Self::new(self.seed, Some(key_type), self.trim, self.ignore_case),
        }
    }

    /// This hasher with `key_type`, unless it has another.
    pub(crate) fn typed(self, key_type: KeyType) -> Result<Self> {
        match self.key_type {
            Some(stored) if stored != key_type => Err(mismatch(stored, key_type)),
            _ => Ok(self.or_typed(key_type)),
        }
    }

    /// Whether [`Self::admitting`] would leave this hasher as it is. For a known type of key it is one comparison.
    #[inline(always)]
    pub(crate) fn is_typed_for(&self, key: KeyRef<'_>) -> bool {
        self.key_type == Some(self.type_of(key))
    }

    #[inline(always)]
    fn type_of(&self, key: KeyRef<'_>) -> KeyType {
        match key {
            KeyRef::Int(_) => KeyType::Int,
            KeyRef::Bytes(_) if self.key_type == Some(KeyType::Hex) => KeyType::Hex,
            KeyRef::Bytes(_) | KeyRef::Str(_) => KeyType::Text,
        }
    }

    /// This hasher as it is once a caller's hash is in the filter.
    ///
    /// Only texts have rules, and dropping them would change the hashes made so far.
    #[inline]
    pub(crate) fn admitting_hashes(self) -> Self {
        self.or_typed(if self.trim | self.ignore_case {
            KeyType::Text
        } else {
            KeyType::Hash
        })
    }

    /// This hasher as it is once `key` is in the filter.
    ///
    /// Types do not mix: a reader who goes by the stored type would miss the odd ones out.
    #[inline]
    pub(crate) fn admitting(self, key: KeyRef<'_>) -> Result<Self> {
        self.typed(self.type_of(key))
    }

    /// [`Self::admitting`] for a batch. For one concrete key type the loop folds away.
    pub(crate) fn admitting_all<K: Key>(self, keys: &[K]) -> Result<Self> {
        let Some(first) = keys.first().map(K::as_key) else {
            return Ok(self);
        };
        let typed = self.admitting(first).map_err(|error| error.at_key(0))?;
        for (index, key) in keys.iter().map(K::as_key).enumerate() {
            if discriminant(&key) != discriminant(&first) {
                typed.admitting(key).map_err(|error| error.at_key(index))?;
            }
        }
        Ok(typed)
    }

    /// The hasher of the union of two filters.
    pub(crate) fn united(self, other: Self) -> Result<Self> {
        let typed = |hasher: Self, by: Self| by.key_type.map_or(hasher, |by| hasher.or_typed(by));
        let (ours, theirs) = (typed(self, other), typed(other, self));
        if ours == theirs {
            return Ok(ours);
        }
        if ours.seed != theirs.seed {
            return Err(error!(
                Incompatible,
                "the seeds differ: {} and {}", ours.seed, theirs.seed
            ));
        }
        let rules = |hasher: Self| {
            let key_type = hasher.key_type.map_or("any", KeyType::name);
            let trim = if hasher.trim { ", trim" } else { "" };
            let case = if hasher.ignore_case {
                ", ignore-case"
            } else {
                ""
            };
            alloc::format!("({key_type}{trim}{case})")
        };
        Err(error!(
            Incompatible,
            "the key rules differ: {} and {}",
            rules(ours),
            rules(theirs)
        ))
    }
}

impl core::fmt::Debug for KeyHasher {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("KeyHasher")
            .field("seed", &self.seed)
            .field("key_type", &self.key_type)
            .field("trim", &self.trim)
            .field("ignore_case", &self.ignore_case)
            .finish()
    }
}

#[cold]
fn mismatch(stored: KeyType, given: KeyType) -> Error {
    let advice = match (stored, given) {
        (KeyType::Hex, KeyType::Text) => "; the `_text` calls read hexadecimal",
        (KeyType::Hash, _) => "; only the `_hash` calls take them",
        _ => "",
    };
    error!(
        KeyMismatch,
        "the filter holds {stored} keys, not {given} keys{advice}"
    )
}
