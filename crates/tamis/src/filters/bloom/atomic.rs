//! The blocked Bloom filter that threads share.

use core::fmt;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::kernel::{BLOCK_BYTES, pattern};
use super::{BlockedBloomFilter, Sizing};
use crate::base::cpu::prefetch;
use crate::base::error::Error;
use crate::base::storage::{AtomicWords, Storage};
use crate::key::{Key, KeyHasher, KeyRef, KeyTypes};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::common::{Common, Hashing};
use crate::traits::insert::InsertCore;
use crate::traits::pipeline;
use crate::traits::rate::Target;

/// A [`BlockedBloomFilter`] that many threads insert into and query at once, without locks.
///
/// A key is found by every query that happens after its insert, in the sense of
/// the memory model: on the same thread, or after a join, a channel or a lock.
///
/// Atomic writes make an insert several times slower than a plain one. A batch of
/// at least four keys for each block of 32 bytes avoids most of them: it fills a
/// private filter, which takes no more memory than its hashes would, and adds that.
///
/// To save, unite or measure the filter, convert it to the plain one.
///
/// ```
/// use tamis::{AtomicBlockedBloomFilter, BlockedBloomFilter, Filter};
///
/// let shared = AtomicBlockedBloomFilter::new(1000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| shared.insert("left"));
///     scope.spawn(|| shared.insert("right"));
/// });
/// let plain = BlockedBloomFilter::try_from(&shared)?;
/// assert!(plain.contains("left") && plain.contains("right"));
/// # Ok::<(), tamis::Error>(())
/// ```
pub struct AtomicBlockedBloomFilter {
    /// Its hasher's types may be behind `settled_types`.
    common: Common,
    /// The [`KeyTypes`] that a first key has settled since the filter was made, or 0.
    settled_types: AtomicU64,
    sizing: Sizing,
    words: AtomicWords,
}

/// A block as four little-endian words, which halves the locked operations that lanes would take.
#[derive(Clone, Copy)]
struct AtomicBlock<'a>(&'a [AtomicU64; 4]);

impl AtomicBlock<'_> {
    /// Each word with the key's bits in it.
    #[inline]
    fn masks(&self, key: u32) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let bits = pattern(key);
        let masks =
            [0, 2, 4, 6].map(|lane| u64::from(bits[lane]) | u64::from(bits[lane + 1]) << 32);
        self.0.iter().zip(masks)
    }

    #[inline]
    fn test(&self, key: u32) -> bool {
        self.masks(key)
            .fold(0, |clear, (word, mask)| clear | mask & !word.load(Relaxed))
            == 0
    }

    /// Tells whether any bit was clear. Reading first leaves a repeated key's line shared between cores.
    #[inline]
    fn set(&self, key: u32) -> bool {
        let is_new = !self.test(key);
        if is_new {
            self.masks(key)
                .for_each(|(word, mask)| _ = word.fetch_or(mask, Relaxed));
        }
        is_new
    }
}

impl AtomicBlockedBloomFilter {
    /// As [`BlockedBloomFilter::new`].
    pub fn new(capacity: u64, fpr: f64) -> Result<Self, Error> {
        let sizing = Sizing::new(capacity, Target::Fpr(fpr))?;
        Self::empty(Common::new(KeyHasher::default()), sizing)
    }

    fn empty(mut common: Common, sizing: Sizing) -> Result<Self, Error> {
        // Threads that insert at once keep no record of the lengths of hex keys.
        common.hasher = common.hasher.with_unknown_lengths();
        Ok(Self {
            settled_types: AtomicU64::new(0),
            common,
            sizing,
            words: AtomicWords::zeroed(sizing.shape.bytes() / 8)?,
        })
    }

    /// The seed and the key rules.
    #[inline]
    pub fn hasher(&self) -> KeyHasher {
        let hasher = self.common.hasher;
        if !hasher.is_open() {
            return hasher;
        }
        let settled = KeyTypes::from_word(self.settled_types.load(Relaxed));
        settled.map_or(hasher, |types| hasher.or_typed(types).settled())
    }

    /// As [`Insert::insert`](crate::Insert::insert). Threads that race on one key may each find it new.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Error> {
        if !self.has_type_of(key) {
            self.settle_key_type(|hasher| hasher.admitting(key.as_key()))?;
        }
        Ok(self.set(self.hash(key)))
    }

    /// As [`Insert::insert_many`](crate::Insert::insert_many).
    pub fn insert_many<K: Key>(&self, keys: &[K]) -> Result<(), Error> {
        self.settle_key_type(|hasher| hasher.admitting_all(keys))?;
        self.hashing()
            .with_hashes(keys, |hashes| self.set_all(hashes));
        Ok(())
    }

    /// As [`Insert::insert_hash`](crate::Insert::insert_hash).
    #[inline]
    pub fn insert_hash(&self, hash: u64) -> Result<bool, Error> {
        self.settle_key_type(|hasher| Ok(hasher.admitting_hashes()))?;
        Ok(self.set(hash))
    }

    /// As [`Insert::insert_hash_many`](crate::Insert::insert_hash_many).
    pub fn insert_hash_many(&self, hashes: &[u64]) -> Result<(), Error> {
        if !hashes.is_empty() {
            self.settle_key_type(|hasher| Ok(hasher.admitting_hashes()))?;
        }
        self.set_all(Hashes::Given(hashes));
        Ok(())
    }

    /// As [`Filter::contains`](crate::Filter::contains).
    #[inline]
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.contains_hash(self.hash(key))
    }

    /// As [`Filter::contains_many`](crate::Filter::contains_many).
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        self.hashing()
            .with_hashes(keys, |hashes| self.answer(hashes, answers));
    }

    /// As [`Filter::contains_hash`](crate::Filter::contains_hash).
    #[inline]
    pub fn contains_hash(&self, hash: u64) -> bool {
        self.places(hash).all(|(block, key)| block.test(key))
    }

    /// As [`Filter::contains_hash_many`](crate::Filter::contains_hash_many).
    pub fn contains_hash_many(&self, hashes: &[u64], answers: &mut [bool]) {
        self.answer(Hashes::Given(hashes), answers);
    }

    fn answer(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
        assert_eq!(hashes.count(), answers.len(), "one answer for each key");
        self.for_each(hashes, |index, hash| {
            answers[index] = self.contains_hash(hash)
        });
    }

    #[inline]
    fn places(&self, hash: u64) -> impl Iterator<Item = (AtomicBlock<'_>, u32)> {
        let shape = self.sizing.shape;
        let places = (0..shape.regions).map(move |region| shape.locate(region, hash));
        places.map(|(block, key)| (AtomicBlock(&self.words.as_chunks().0[block]), key))
    }

    #[inline]
    fn set(&self, hash: u64) -> bool {
        self.places(hash)
            .fold(false, |is_new, (block, key)| block.set(key) | is_new)
    }

    fn set_all(&self, hashes: Hashes<'_>) {
        // Without the memory for a private filter, the slow way still works.
        if hashes.count() < self.words.len() || self.set_through_private_filter(hashes).is_err() {
            self.for_each(hashes, |_, hash| _ = self.set(hash));
        }
    }

    /// Takes an atomic write for each word, in place of four for each key.
    fn set_through_private_filter(&self, hashes: Hashes<'_>) -> Result<(), Error> {
        let mut private = BlockedBloomFilter::empty(self.common.clone(), self.sizing)?;
        private.insert_batch(hashes, None)?;
        for (word, &bytes) in self.words.iter().zip(private.bitset().as_chunks().0) {
            word.fetch_or(u64::from_le_bytes(bytes), Relaxed);
        }
        Ok(())
    }

    fn for_each(&self, hashes: Hashes<'_>, visit: impl FnMut(usize, u64)) {
        let fetch = |hash| self.places(hash).for_each(|(block, _)| prefetch(block.0));
        pipeline::for_each(hashes, is_far(size_of_val(&*self.words)), fetch, visit);
    }

    /// How a string is hashed can depend on the types that a first key has settled.
    #[inline(always)]
    fn hash<K: Key + ?Sized>(&self, key: &K) -> u64 {
        if matches!(key.as_exact_key(), KeyRef::Int(_)) || self.has_type_of(key) {
            return self.common.hasher.hash(key);
        }
        self.hasher().hash(key)
    }

    fn hashing(&self) -> Hashing {
        let mut hashing = self.common.hashing();
        hashing.hasher = self.hasher();
        hashing
    }

    /// Whether `key` is plainly of the filter's type, which spares an insert the making of a hasher.
    #[inline(always)]
    fn has_type_of<K: Key + ?Sized>(&self, key: &K) -> bool {
        let own = key.as_key().own_types();
        self.common.hasher.is_typed_for(key.as_key())
            || own.is_some() && KeyTypes::from_word(self.settled_types.load(Relaxed)) == own
    }

    /// Gives the filter the key type that `admit` finds, unless another thread gave it one first.
    #[inline]
    fn settle_key_type(
        &self,
        admit: impl Fn(KeyHasher) -> Result<KeyHasher, Error>,
    ) -> Result<(), Error> {
        let before = self.hasher();
        let after = admit(before)?;
        if before.is_open()
            && !after.is_open()
            && (self.settled_types)
                .compare_exchange(0, KeyTypes::to_word(after.key_types()), Relaxed, Relaxed)
                .is_err()
        {
            admit(self.hasher())?;
        }
        Ok(())
    }
}

/// A copy of the plain filter. It fails only if memory runs out.
impl<S: Storage> TryFrom<&BlockedBloomFilter<S>> for AtomicBlockedBloomFilter {
    type Error = Error;

    fn try_from(plain: &BlockedBloomFilter<S>) -> Result<Self, Error> {
        let shared = Self::empty(plain.common.clone(), plain.sizing)?;
        for (word, &bytes) in shared.words.iter().zip(plain.bitset().as_chunks().0) {
            word.store(u64::from_le_bytes(bytes), Relaxed);
        }
        Ok(shared)
    }
}

/// A copy with every key whose insert happened before. It fails only if memory runs out.
impl TryFrom<&AtomicBlockedBloomFilter> for BlockedBloomFilter {
    type Error = Error;

    fn try_from(shared: &AtomicBlockedBloomFilter) -> Result<Self, Error> {
        let mut plain = Self::empty(shared.common.clone(), shared.sizing)?;
        let words = shared.words.iter();
        for (bytes, word) in plain
            .storage
            .make_mut()?
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(words)
        {
            *bytes = word.load(Relaxed).to_le_bytes();
        }
        plain.common.hasher = shared.hasher();
        Ok(plain)
    }
}

impl fmt::Debug for AtomicBlockedBloomFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AtomicBlockedBloomFilter")
            .field("block_count", &(size_of_val(&*self.words) / BLOCK_BYTES))
            .field("hasher", &self.hasher())
            .finish_non_exhaustive()
    }
}
