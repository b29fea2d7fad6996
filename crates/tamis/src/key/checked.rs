//! Hashing keys whose type is known only at run time, so that a wrong one is never a silent miss.

use alloc::vec::Vec;

use super::doubts::Doubts;
use super::reading::Reading;
use super::{Key, KeyHasher, KeyRef, KeyType, KeyTypes, Lengths, text};
use crate::base::error::{Error, error};
use crate::base::warning::Warning;

/// A [`KeyHasher`] that refuses keys of another type than the filter's, and warns of doubtful ones.
///
/// It is for bindings and for readers of files, where no compiler checks the types. If the filter
/// has no key type yet, the first key settles it. A filter of hex, UUID, decimal, date or
/// timestamp keys reads a string as one, but a string is never an integer;
/// [`Self::hash_text`] reads any type from text.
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

    /// The seed and the key rules, with the key type that the keys so far have settled.
    ///
    /// Give it to [`Insert::adopt`](crate::Insert::adopt) before inserting the hashes.
    #[inline]
    pub fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    /// The hash of `key` if it is plainly of `hasher`'s key type, so that it can raise no error and
    /// no warning. Otherwise `None`, and the caller must use [`Self::hash`].
    ///
    /// A binding that asks for one key tries this first, as it is quicker than making a `CheckedHasher`.
    #[inline(always)]
    pub fn hash_if_plain<K: Key + ?Sized>(hasher: &KeyHasher, key: &K) -> Option<u64> {
        is_plain(hasher, key.as_key()).then(|| hasher.hash(key))
    }

    /// Checks that a caller's own hashes can be given to a filter with this `hasher`.
    ///
    /// It is for a binding whose users cannot call the filter's hasher. In a filter of keys,
    /// their hashes could only miss.
    ///
    /// # Errors
    ///
    /// If the filter holds keys, or has no key type yet but has rules for texts.
    #[inline]
    pub fn check_hashes(hasher: &KeyHasher) -> Result<(), Error> {
        match hasher.admitting_hashes().key_types() {
            Some(types) if types.whole() != KeyType::Hash => Err(error!(
                KeyMismatch,
                "the filter takes {types} keys, not hashes"
            )),
            _ => Ok(()),
        }
    }

    /// The hash of `key`.
    ///
    /// # Errors
    ///
    /// If the key is not of the filter's type, or is a string that spells no key of that type.
    #[inline(always)]
    pub fn hash<K: Key + ?Sized>(&mut self, key: &K) -> Result<u64, Error> {
        match Self::hash_if_plain(&self.hasher, key) {
            Some(hash) => Ok(hash),
            None => self.hash_any(key.as_exact_key()),
        }
    }

    /// [`Self::hash`] for each key; [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_many<K: Key>(&mut self, keys: &[K], hashes: &mut [u64]) -> Result<(), Error> {
        assert_eq!(keys.len(), hashes.len(), "one hash for each key");
        if let Some(first) = keys.first().filter(|_| self.hasher.is_open()) {
            let admitting = self.hasher.admitting(first.as_key());
            self.hasher = admitting.map_err(|error| error.at_key(0))?;
        }
        if keys.iter().all(|key| is_plain(&self.hasher, key.as_key())) {
            self.hasher.hash_many(keys, hashes);
            return Ok(());
        }
        each(keys, hashes, |key| self.hash_any(key.as_exact_key()))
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
            Some(_) => self.hasher.read_text(text).map(|read| self.settle(read)),
        }
    }

    /// [`Self::hash_text`] for each text; [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_text_many<T: AsRef<[u8]>>(
        &mut self,
        texts: &[T],
        hashes: &mut [u64],
    ) -> Result<(), Error> {
        const AT_ONCE: usize = 64;
        assert_eq!(texts.len(), hashes.len(), "one hash for each text");
        if !matches!(self.hasher.key_type(), None | Some(KeyType::Text)) {
            return each(texts, hashes, |text| self.hash_text(text));
        }
        // Text keys are their own bytes, which are hashed faster together than one by one.
        let mut keys: [&[u8]; AT_ONCE] = [&[]; AT_ONCE];
        for (texts, hashes) in texts.chunks(AT_ONCE).zip(hashes.chunks_mut(AT_ONCE)) {
            (keys.iter_mut().zip(texts)).for_each(|(key, text)| *key = text.as_ref());
            self.hash_many(&keys[..texts.len()], hashes)?;
        }
        Ok(())
    }

    /// The hash of the integer that became `value`, a float of `mantissa_digits` binary digits.
    ///
    /// Integers arrive as floats from JavaScript, and from a data frame's column with a null in it.
    ///
    /// # Errors
    ///
    /// If the keys are not integers, or `value` is not whole, or so large that it may be rounded.
    pub fn hash_float(&mut self, value: f64, mantissa_digits: u32) -> Result<u64, Error> {
        if !matches!(
            self.hasher.key_type(),
            None | Some(KeyType::Int | KeyType::Int128)
        ) {
            return Err(self.hasher.refusal_of("a float"));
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

    /// The hash of a decimal of any precision, from its text.
    ///
    /// # Errors
    ///
    /// If the keys are not decimals, or `text` spells no finite number.
    pub fn hash_decimal(&mut self, text: &str) -> Result<u64, Error> {
        if !matches!(self.hasher.key_type(), None | Some(KeyType::Decimal)) {
            return Err(self.hasher.refusal_of("a decimal"));
        }
        let hash = self.hasher.hash_decimal(text.as_bytes())?;
        Ok(self.settle((hash, KeyType::Decimal.into())))
    }

    /// A hasher for each part of keys that have `count` parts, so that a table can be hashed a
    /// column at a time. A row with a null in it has no key.
    ///
    /// ```
    /// use tamis::{CheckedHasher, KeyHasher};
    ///
    /// let mut hasher = CheckedHasher::for_inserts(KeyHasher::default());
    /// let mut parts = hasher.split(2)?;
    /// let hash = KeyHasher::join(parts[0].hash(&7)?, parts[1].hash("ash")?);
    /// hasher.rejoin(parts)?;
    /// assert_eq!(hash, hasher.hash(&(7, "ash"))?);
    /// assert!(hasher.hash(&("ash", 7)).is_err());
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the filter's keys have another number of parts, or `count` is not from 1 to 16.
    pub fn split(&self, count: usize) -> Result<Vec<Self>, Error> {
        self.hasher.check_part_count(count)?;
        let part = |index| Self {
            hasher: if count == 1 {
                self.hasher
            } else {
                self.hasher.part(index)
            },
            doubts: Doubts::new(self.doubts.are_of_inserts()),
        };
        Ok((0..count).map(part).collect())
    }

    /// Takes back all the `parts` that [`Self::split`] gave, in the same order, with the key types
    /// that they have settled and the warnings that they have raised.
    ///
    /// # Errors
    ///
    /// If a part was itself given keys of several parts.
    pub fn rejoin(&mut self, mut parts: Vec<Self>) -> Result<(), Error> {
        if parts.len() == 1 {
            return self.merge(parts.remove(0));
        }
        // A part that has had only nulls means that there has been no key.
        if self.hasher.is_open() && parts.iter().all(|part| !part.hasher.is_open()) {
            let types = Vec::from_iter(parts.iter().filter_map(|part| part.hasher.key_type()));
            self.hasher = self.hasher.typed(KeyTypes::new(&types)?)?.settled();
        }
        for part in parts {
            self.doubts.merge(part.doubts, Lengths::UNKNOWN);
        }
        Ok(())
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
        if self.hasher.key_type().is_none() {
            self.hasher = self.hasher.admitting(key)?;
        }
        let bytes = match key {
            KeyRef::Str(text) => text.as_bytes(),
            KeyRef::Bytes(bytes) => bytes,
            _ => return self.hasher.read(key).map(|read| self.settle(read)),
        };
        match self.hasher.key_type() {
            Some(KeyType::Text) if self.hasher.ignores_case() => self.doubts.of_caseless(bytes),
            Some(KeyType::Text) => {}
            Some(KeyType::Domain) => self.doubts.of_domain(bytes),
            Some(KeyType::Hex) if matches!(key, KeyRef::Str(_)) => return self.hash_hex(bytes),
            Some(KeyType::Hex) => self.measure(bytes.len(), bytes),
            _ => return self.hasher.read(key).map(|read| self.settle(read)),
        }
        Ok(self.hasher.hash(bytes))
    }

    #[inline]
    fn settle(&mut self, (hash, key_types): Reading) -> u64 {
        if self.hasher.is_open() {
            self.hasher = self.hasher.or_typed(key_types).settled();
        }
        hash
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
        _ => hasher.is_typed_for(key),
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
