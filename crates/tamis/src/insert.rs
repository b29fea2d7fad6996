//! What the filters that take keys as they come can do.

use crate::batch::{Hashes, SMALLEST_BATCH};
use crate::error::Error;
#[cfg(doc)]
use crate::error::ErrorKind;
use crate::filter::Filter;
use crate::key::{Key, KeyHasher, KeyType};

/// Inserts, for the Bloom, prefix and growing filters. Sealed.
///
/// An empty filter takes its [`KeyType`] from its first key. No error loses a
/// key that was accepted before.
///
/// # Errors
///
/// | Kind | When |
/// |---|---|
/// | [`ErrorKind::KeyMismatch`] | a key is not of the filter's type |
/// | [`ErrorKind::MalformedKey`] | a `_text` call cannot read its text |
/// | [`ErrorKind::Overfull`] | a prefix filter is at its capacity, or a growing one at its limit |
/// | [`ErrorKind::OutOfMemory`] | there is no memory to grow, or to copy shared or mapped bytes |
/// | [`ErrorKind::WrongKind`] | an [`AnyFilter`](crate::AnyFilter) holds a static filter |
///
/// A batch that fails inserts nothing, unless a growing filter fails to grow in the middle of it.
///
/// ```
/// use tamis::{BlockedBloomFilter, Filter, Insert};
///
/// let mut filter = BlockedBloomFilter::new(1000, 0.01)?;
/// assert!(filter.insert("ash")?);
/// assert!(!filter.insert("ash")?);
/// filter.insert_many(&["elm", "oak"])?;
/// assert!(filter.contains("oak"));
/// assert!(filter.insert(&7).is_err());
/// # Ok::<(), tamis::Error>(())
/// ```
pub trait Insert: Filter + InsertCore {
    /// Adds `key`, and tells whether it was new: whether the filter would have denied it.
    #[inline]
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        let hasher = self.hasher().admitting(key.as_key())?;
        insert_one(self, hasher, hasher.hash(key))
    }

    /// Adds each key.
    fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        let mut common = *self.common();
        common.hasher = common.hasher.admitting_all(keys)?;
        common.with_hashes(keys, |hashes| insert_all(self, common.hasher, hashes))
    }

    /// Adds the key with this hash; see [`Filter::contains_hash`].
    ///
    /// A filter with no key type or text rules yet gets [`KeyType::Hash`], and then takes only hashes.
    #[inline]
    fn insert_hash(&mut self, hash: u64) -> Result<bool, Error> {
        insert_one(self, self.hasher().admitting_hashes(), hash)
    }

    /// [`Self::insert_hash`] for each hash.
    fn insert_hash_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        insert_all(
            self,
            self.hasher().admitting_hashes(),
            Hashes::Given(hashes),
        )
    }

    /// Adds the key that `text` spells; see [`KeyHasher::hash_text`].
    fn insert_text(&mut self, text: impl AsRef<[u8]>) -> Result<bool, Error> {
        let hasher = self.hasher().or_typed(KeyType::Text);
        insert_one(self, hasher, hasher.hash_text(text)?)
    }

    /// [`Self::insert_text`] for each text.
    fn insert_text_many<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<(), Error> {
        let hasher = self.hasher().or_typed(KeyType::Text);
        insert_all(self, hasher, Hashes::Given(&hasher.hash_texts(texts)?))
    }

    /// Fails with [`ErrorKind::Overfull`], and states the rate now, if a Bloom filter is overfull.
    ///
    /// A Bloom filter takes any number of keys, at an ever higher rate. It is
    /// overfull when its estimate of their number passes the capacity by 2% and
    /// by five standard errors, so filling it exactly raises no alarm. This reads
    /// all its bits. The other kinds refuse the insert itself, and always pass.
    fn check_capacity(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// The private side of [`Insert`], which also seals it.
pub trait InsertCore {
    #[doc(hidden)]
    fn hasher_mut(&mut self) -> Result<&mut KeyHasher, Error>;

    /// Fails if `count` more keys cannot all be taken.
    #[doc(hidden)]
    #[inline]
    fn check_room(&self, _count: usize) -> Result<(), Error> {
        Ok(())
    }

    /// Follows a [`Self::check_room`].
    #[doc(hidden)]
    fn insert_single(&mut self, hash: u64) -> Result<bool, Error>;

    /// Follows a [`Self::check_room`].
    #[doc(hidden)]
    fn insert_batch(&mut self, hashes: Hashes<'_>) -> Result<(), Error>;
}

/// Readies `filter` for `count` keys that were hashed by `hasher`.
#[inline]
pub(crate) fn prepare<F: Insert + ?Sized>(
    filter: &mut F,
    hasher: KeyHasher,
    count: usize,
) -> Result<(), Error> {
    filter.check_room(count)?;
    let stored = filter.hasher_mut()?;
    if stored.key_type().is_none() && count > 0 {
        *stored = hasher;
    }
    Ok(())
}

#[inline]
fn insert_one<F: Insert + ?Sized>(
    filter: &mut F,
    hasher: KeyHasher,
    hash: u64,
) -> Result<bool, Error> {
    prepare(filter, hasher, 1)?;
    filter.insert_single(hash)
}

pub(crate) fn insert_all<F: Insert + ?Sized>(
    filter: &mut F,
    hasher: KeyHasher,
    hashes: Hashes<'_>,
) -> Result<(), Error> {
    prepare(filter, hasher, hashes.count())?;
    if hashes.count() >= SMALLEST_BATCH {
        return filter.insert_batch(hashes);
    }
    let mut few = [0; SMALLEST_BATCH];
    hashes
        .chunk(0, &mut few)
        .iter()
        .try_for_each(|&hash| filter.insert_single(hash).map(drop))
}
