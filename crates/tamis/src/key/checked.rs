//! Hashing keys whose type is known only at run time, so that a wrong one is never a silent miss.

use alloc::vec::Vec;

use super::domain::Scope;
use super::doubts::Doubts;
use super::form::KeyRef;
use super::hasher::KeyHasher;
use super::lengths::Lengths;
use super::questions::Questions;
use super::schema::{Schema, each};
use super::text::parse_int;
use super::types::{KeyType, KeyTypes};
use super::values::Key;
use crate::base::error::Error;
use crate::base::warning::Warning;

/// A [`KeyHasher`] that refuses keys of another type than the filter's, and warns of doubtful ones.
///
/// It is for programs that hash their keys apart from the filter, such as on other threads or a
/// column at a time. If the filter has no key type yet, the first key settles it.
///
/// A hash cannot carry a block of addresses, or a name with those beneath it. So only the hashers
/// that [`binding`](crate::binding) gives, which keep the rest of such a key, take one.
///
/// ```
/// use tamis::{Builder, CheckedHasher, Filter};
///
/// let filter = Builder::new().build(&[7, 8])?;
/// let mut hasher = CheckedHasher::for_queries(*filter.hasher());
/// assert!(filter.contains_hash(hasher.hash(&7)?));
/// assert!(hasher.hash("7").is_err());
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckedHasher {
    schema: Schema,
    role: Role,
    doubts: Doubts,
    kept: Questions,
}

/// What a hasher's keys are for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// Only their hashes go on, so they must cover no others.
    Hashes {
        are_inserted: bool,
    },
    Inserts {
        keeps_blocks: bool,
    },
    /// Queries, removals and exceptions. What their hashes do not tell is kept.
    Questions(Scope),
}

impl CheckedHasher {
    /// For keys that go into an empty filter with this `hasher`.
    pub fn for_inserts(hasher: KeyHasher) -> Self {
        Self::new(Schema::new(hasher), Role::Hashes { are_inserted: true })
    }

    /// For keys that are asked of a filter with this `hasher`.
    pub fn for_queries(hasher: KeyHasher) -> Self {
        let mut schema = Schema::new(hasher);
        if let Some(types) = hasher.part_types() {
            schema.settle(types);
        }
        Self::new(
            schema.with_lengths(Lengths::UNKNOWN),
            Role::Hashes {
                are_inserted: false,
            },
        )
    }

    #[inline]
    pub(crate) fn new(schema: Schema, role: Role) -> Self {
        let kept = match role {
            Role::Questions(scope) => Questions::new(scope),
            _ => Questions::default(),
        };
        let doubts = Doubts::default();
        Self {
            schema,
            role,
            doubts,
            kept,
        }
    }

    /// A clone for the next keys, of a filter that has come to have `schema`.
    pub(crate) fn continued(&self, schema: Schema) -> Self {
        let doubts = self.doubts.clone();
        Self {
            doubts,
            ..Self::new(schema, self.role)
        }
    }

    /// What it has kept of this batch: of inserts, only the blocks.
    pub(crate) fn kept(&self) -> &Questions {
        &self.kept
    }

    /// What it has kept of this batch, whose keys must be just those that have `hashes`.
    pub(crate) fn questions(&self, hashes: &[u64]) -> &Questions {
        let kept_count = self.kept.lineages().len() + self.kept.spans().len();
        assert!(
            !self.keeps_keys() || kept_count == hashes.len(),
            "the hashes are those of the hasher's batch"
        );
        &self.kept
    }

    /// Whether a batch is more than its hashes, as one of names or addresses is. It must then be
    /// handed on whole, in order and with no other hash among its own.
    #[doc(hidden)]
    pub fn keeps_keys(&self) -> bool {
        self.hasher().key_type().is_some_and(KeyType::can_cover)
    }

    /// Forgets the keys so far, once they have been handed on. What they have settled stays.
    #[doc(hidden)]
    pub fn end_batch(&mut self) {
        self.kept.clear();
    }

    /// With what the keys so far have settled.
    pub(crate) fn schema(&self) -> Schema {
        self.schema
    }

    /// The seed and the key rules, with the key type that the keys so far have settled.
    #[inline]
    pub fn hasher(&self) -> &KeyHasher {
        &self.schema.hasher
    }

    /// The lengths in bytes of the hex keys, if there is a record of them. 64 stands for 64 or more.
    pub fn key_lengths(&self) -> Option<Vec<u64>> {
        self.schema.lengths().in_bytes()
    }

    /// Whether `key` can raise no error, settles nothing, and needs nothing but its hash.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_plain(&self, key: KeyRef<'_>) -> bool {
        let is_measured = matches!(key, KeyRef::Bytes(_)) && !self.hasher().takes_any_text();
        self.schema.fits(&key) && !is_measured
    }

    /// The hash of `key`.
    ///
    /// # Errors
    ///
    /// If the key is not of the filter's type, or is a text that spells no key of that type.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn hash<K: Key + ?Sized>(&mut self, key: &K) -> Result<u64, Error> {
        key.with_key_ref(
            #[inline(always)]
            |key| match self.is_plain(key) {
                true => Ok(self.schema.hasher.hash(&key)),
                false => self.hash_any(key),
            },
        )
    }

    /// [`Self::hash`] for each key; [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn hash_many<K: Key>(&mut self, keys: &[K], hashes: &mut [u64]) -> Result<(), Error> {
        assert_eq!(keys.len(), hashes.len(), "one hash for each key");
        for (index, key) in keys.iter().enumerate() {
            // The first key may settle what makes the others plain.
            let rest = &keys[index..];
            if index < 2 && (rest.iter()).all(|key| key.with_key_ref(|key| self.is_plain(key))) {
                self.schema.hasher.hash_many(rest, &mut hashes[index..]);
                break;
            }
            hashes[index] = self.hash(key).map_err(|error| error.at_key(index))?;
        }
        Ok(())
    }

    pub(crate) fn hash_each(
        &mut self,
        keys: impl ExactSizeIterator<Item: Key>,
    ) -> Result<Vec<u64>, Error> {
        each(keys, |key| self.hash(key))
    }

    /// The hash of the key that `text` spells; see [`KeyHasher::hash_text`].
    #[inline]
    pub fn hash_text(&mut self, text: impl AsRef<[u8]>) -> Result<u64, Error> {
        self.hash(&KeyRef::Spelled(text.as_ref()))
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
        // An integer settles nothing, so it is spared the way that other texts take.
        if self.hasher().key_type() == Some(KeyType::Int) {
            for (index, (text, hash)) in texts.iter().zip(hashes).enumerate() {
                let int = parse_int(text.as_ref()).map_err(|error| error.at_key(index))?;
                *hash = self.hasher().hash_int(int);
            }
            return Ok(());
        }
        let is_text = matches!(self.hasher().key_type(), None | Some(KeyType::Text));
        if !is_text || !self.hasher().folds_any_text() {
            for (index, (text, hash)) in texts.iter().zip(hashes).enumerate() {
                *hash = self.hash_text(text).map_err(|error| error.at_key(index))?;
            }
            return Ok(());
        }
        // Text keys are their own bytes, which are hashed faster together than one by one.
        let mut keys: [&[u8]; AT_ONCE] = [&[]; AT_ONCE];
        for (texts, hashes) in texts.chunks(AT_ONCE).zip(hashes.chunks_mut(AT_ONCE)) {
            (keys.iter_mut().zip(texts)).for_each(|(key, text)| *key = text.as_ref());
            self.hash_many(&keys[..texts.len()], hashes)?;
        }
        Ok(())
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
        self.hasher()
            .check_part_count(count, self.schema.is_open())?;
        let are_inserted = self.is_for_inserts();
        let part = |index| match count {
            1 => Self::new(self.schema, self.role),
            _ => Self::new(self.schema.part(index), Role::Hashes { are_inserted }),
        };
        Ok((0..count).map(part).collect())
    }

    /// Takes back all the `parts` that [`Self::split`] gave, in the same order, with the key types
    /// that they have settled.
    ///
    /// # Errors
    ///
    /// If a part was itself given keys of several parts.
    pub fn rejoin(&mut self, mut parts: Vec<Self>) -> Result<(), Error> {
        if parts.len() == 1 {
            self.kept.append(&parts[0].kept);
            return self.merge(parts.remove(0));
        }
        // A part that has had only nulls means that there has been no key.
        if self.schema.is_open() && parts.iter().all(|part| !part.schema.is_open()) {
            let types = Vec::from_iter(parts.iter().filter_map(|part| part.hasher().key_type()));
            self.schema.settle(KeyTypes::new(&types)?);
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
        let merged = self.schema.united(later.schema)?;
        self.doubts.merge(later.doubts, self.schema.lengths());
        self.schema = merged;
        Ok(())
    }

    /// A hasher with what this one has settled, for keys whose warnings start afresh.
    #[doc(hidden)]
    pub fn for_next_input(&self) -> Self {
        Self::new(self.schema, self.role)
    }

    /// The warnings since the last call. Each kind is given only once, for its first key.
    #[inline]
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        Vec::from_iter(self.doubts.take())
    }

    /// As [`Self::take_warnings`], with those that only the end of the keys can raise.
    pub fn finish(mut self) -> Vec<Warning> {
        self.doubts.at_end();
        self.take_warnings()
    }

    fn is_for_inserts(&self) -> bool {
        matches!(
            self.role,
            Role::Inserts { .. } | Role::Hashes { are_inserted: true }
        )
    }

    fn hash_any(&mut self, key: KeyRef<'_>) -> Result<u64, Error> {
        let earlier_lengths = self.schema.lengths();
        let reading = match self.role {
            Role::Questions(_) => {
                if self.schema.is_open() {
                    self.schema.settle(self.schema.read(key)?.key_types);
                }
                return match self.keeps_keys() {
                    true => self.kept.push(&self.schema, key),
                    false => Ok(self.schema.read(key)?.hash),
                };
            }
            Role::Hashes {
                are_inserted: false,
            } => {
                let reading = self.schema.read(key)?.alone()?;
                self.schema.settle(reading.key_types);
                return Ok(reading.hash);
            }
            Role::Hashes { are_inserted: true } => {
                let reading = self.hasher().read(key, self.schema.is_open())?.alone()?;
                self.schema.note(reading)
            }
            Role::Inserts { keeps_blocks } => {
                (self.schema).admit_keeping(key, keeps_blocks.then_some(&mut self.kept))?
            }
        };
        if let (Some(bytes), Some(spelling)) = (reading.hex_bytes, key.as_bytes()) {
            self.doubts.of_length(bytes, earlier_lengths, spelling);
        }
        Ok(reading.hash)
    }
}
