//! Hashing keys whose type is known only at run time, so that a wrong one is never a silent miss.

use alloc::vec::Vec;

use super::doubts::Doubts;
use super::{Key, KeyHasher, KeyRef, KeyType, Lengths, text};
use crate::base::error::{Error, error};
use crate::base::warning::Warning;

/// A [`KeyHasher`] that refuses keys of another type than the filter's, and warns of doubtful ones.
///
/// It is for bindings and for readers of files, where no compiler checks the types. If the filter
/// has no key type yet, the first key settles it. A string is read as hexadecimal by a hex filter,
/// but is never an integer; [`Self::hash_text`] reads any type from text.
///
/// ```
/// use tamis::{Builder, CheckedHasher, Filter, KeyType};
///
/// let mut stream = Builder::new().stream()?;
/// let mut hasher = CheckedHasher::for_inserts(*stream.hasher());
/// let hashes = [hasher.hash(&7)?, hasher.hash(&8)?];
/// assert!(hasher.hash("9").is_err());
///
/// stream.adopt(hasher.hasher())?;
/// stream.insert_hash_many(&hashes)?;
/// assert_eq!(stream.finish()?.hasher().key_type(), Some(KeyType::Int));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckedHasher {
    hasher: KeyHasher,
    doubts: Doubts,
}

impl CheckedHasher {
    /// For keys that go into a filter with this `hasher`.
    #[inline]
    pub fn for_inserts(hasher: KeyHasher) -> Self {
        let doubts = Doubts::new(true);
        Self { hasher, doubts }
    }

    /// For keys that are asked of a filter with this `hasher`, removed or excluded from it.
    #[inline]
    pub fn for_queries(hasher: KeyHasher) -> Self {
        let doubts = Doubts::new(false);
        Self { hasher, doubts }
    }

    /// The rules, with what the keys so far have settled: what a filter [adopts](crate::Insert::adopt).
    #[inline]
    pub fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    /// The hash of a key that could neither fail nor warn under `hasher`, and otherwise `None`.
    ///
    /// It spares a call on one key the making of a `CheckedHasher`.
    #[inline(always)]
    pub fn hash_if_plain<K: Key + ?Sized>(hasher: &KeyHasher, key: &K) -> Option<u64> {
        is_plain(hasher, key.as_key()).then(|| hasher.hash(key))
    }

    /// The hash of `key`.
    ///
    /// # Errors
    ///
    /// If the key is not of the filter's type, or a string for a hex filter is not hexadecimal.
    #[inline(always)]
    pub fn hash<K: Key + ?Sized>(&mut self, key: &K) -> Result<u64, Error> {
        match Self::hash_if_plain(&self.hasher, key) {
            Some(hash) => Ok(hash),
            None => self.hash_any(key.as_key()),
        }
    }

    /// [`Self::hash`] for each key; [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_many<K: Key>(&mut self, keys: &[K], hashes: &mut [u64]) -> Result<(), Error> {
        assert_eq!(keys.len(), hashes.len(), "one hash for each key");
        if let Some(first) = keys.first().filter(|_| self.hasher.key_type().is_none()) {
            self.hasher = self.hasher.admitting(first.as_key())?;
        }
        if keys.iter().all(|key| is_plain(&self.hasher, key.as_key())) {
            self.hasher.hash_many(keys, hashes);
            return Ok(());
        }
        each(keys, hashes, |key| self.hash_any(key.as_key()))
    }

    /// The hash of the key that `text` spells.
    ///
    /// # Errors
    ///
    /// As [`KeyHasher::hash_text`].
    #[inline]
    pub fn hash_text(&mut self, text: impl AsRef<[u8]>) -> Result<u64, Error> {
        let text = text.as_ref();
        match self.hasher.key_type() {
            None | Some(KeyType::Text | KeyType::Domain) => self.hash(text),
            Some(KeyType::Hex) => self.hash_hex(text),
            Some(KeyType::Int | KeyType::Hash) => self.hasher.hash_text(text),
        }
    }

    /// [`Self::hash_text`] for each text; [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_text_many(&mut self, texts: &[&[u8]], hashes: &mut [u64]) -> Result<(), Error> {
        assert_eq!(texts.len(), hashes.len(), "one hash for each text");
        match self.hasher.key_type() {
            None | Some(KeyType::Text) => self.hash_many(texts, hashes),
            Some(_) => each(texts, hashes, |text| self.hash_text(text)),
        }
    }

    /// The hash of the integer that became `value`, a float of `mantissa_digits` binary digits.
    ///
    /// Integers arrive as floats from JavaScript, and from a data frame's column with a null in it.
    ///
    /// # Errors
    ///
    /// If the keys are not integers, or `value` is not whole, or so large that it may be rounded.
    pub fn hash_float(&mut self, value: f64, mantissa_digits: u32) -> Result<u64, Error> {
        if let Some(stored) = self.hasher.key_type().filter(|&t| t != KeyType::Int) {
            return Err(mismatch(stored, "a float"));
        }
        let int = value as i64;
        // 2^digits itself is out: the next integer rounds to it.
        if int.unsigned_abs() >> mantissa_digits.min(f64::MANTISSA_DIGITS) != 0 {
            return Err(error!(
                MalformedKey,
                "the float {value:?} is not below 2^{mantissa_digits} in size, so it may be a rounded key"
            ));
        }
        if int as f64 != value {
            return Err(error!(
                MalformedKey,
                "a float is a key only if it is a whole number, and {value:?} is not"
            ));
        }
        self.hash(&int)
    }

    /// Takes over what `later` has learned: a clone of this hasher that has hashed the next keys.
    ///
    /// Threads can thus hash batches apart, and give the warnings that one hasher would have.
    ///
    /// # Errors
    ///
    /// If the two have settled on different key types, or are for different filters.
    pub fn merge(&mut self, later: Self) -> Result<(), Error> {
        let merged = self.hasher.adopting(&later.hasher)?;
        self.doubts.merge(later.doubts, self.hasher.lengths());
        self.hasher = merged;
        Ok(())
    }

    /// The warnings since the last call. Each kind is given only once, for its first key.
    #[inline]
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.doubts.take()
    }

    /// As [`Self::take_warnings`], with those that only the end of the keys can raise.
    pub fn finish(mut self) -> Vec<Warning> {
        self.doubts.at_end();
        self.take_warnings()
    }

    fn hash_any(&mut self, key: KeyRef<'_>) -> Result<u64, Error> {
        let Some(stored) = self.hasher.key_type() else {
            self.hasher = self.hasher.admitting(key)?;
            return self.hash_any(key);
        };
        let (bytes, given) = match key {
            KeyRef::Int(_) if stored == KeyType::Int => return Ok(self.hasher.hash(&key)),
            KeyRef::Int(_) => return Err(mismatch(stored, "an integer")),
            KeyRef::Str(text) if stored == KeyType::Hex => return self.hash_hex(text.as_bytes()),
            KeyRef::Str(text) => (text.as_bytes(), "a string"),
            KeyRef::Bytes(bytes) => (bytes, "bytes"),
        };
        match stored {
            KeyType::Text if self.hasher.ignores_case() => self.doubts.of_caseless(bytes),
            KeyType::Text => {}
            KeyType::Domain => self.doubts.of_domain(bytes),
            KeyType::Hex => self.measure(bytes.len(), bytes),
            KeyType::Int | KeyType::Hash => return Err(mismatch(stored, given)),
        }
        Ok(self.hasher.hash(bytes))
    }

    #[inline]
    fn hash_hex(&mut self, text: &[u8]) -> Result<u64, Error> {
        text::with_hex_decoded(text, |bytes| {
            self.measure(bytes.len(), text);
            self.hasher.hash(bytes)
        })
    }

    #[inline]
    fn measure(&mut self, bytes: usize, spelling: &[u8]) {
        self.doubts
            .of_length(bytes, self.hasher.lengths(), spelling);
        if self.doubts.are_of_inserts() {
            self.hasher = self.hasher.with_lengths(Lengths::of(bytes));
        }
    }
}

#[inline(always)]
fn is_plain(hasher: &KeyHasher, key: KeyRef<'_>) -> bool {
    match key {
        KeyRef::Int(_) => hasher.key_type() == Some(KeyType::Int),
        KeyRef::Bytes(_) | KeyRef::Str(_) => {
            hasher.key_type() == Some(KeyType::Text) && !hasher.ignores_case()
        }
    }
}

#[inline(always)]
fn each<T>(
    items: &[T],
    hashes: &mut [u64],
    mut hash_of: impl FnMut(&T) -> Result<u64, Error>,
) -> Result<(), Error> {
    for (index, (item, hash)) in items.iter().zip(hashes).enumerate() {
        *hash = hash_of(item).map_err(|error| error.at_key(index))?;
    }
    Ok(())
}

#[cold]
fn mismatch(stored: KeyType, given: &str) -> Error {
    let taken = match stored {
        KeyType::Int => "integers",
        KeyType::Text | KeyType::Domain => "strings or bytes",
        KeyType::Hex => "strings of hexadecimal digits, or the bytes that they spell",
        KeyType::Hash => {
            return error!(
                KeyMismatch,
                "the filter holds hashes that its maker computed, so no key can be looked up in it"
            );
        }
    };
    error!(
        KeyMismatch,
        "the filter holds {stored} keys: it takes {taken}, not {given}"
    )
}
