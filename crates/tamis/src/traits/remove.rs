//! What the filters that can let go of keys can do.

use crate::base::error::Error;
#[cfg(doc)]
use crate::base::error::ErrorKind;
use crate::key::Key;
use crate::traits::batch::Hashes;
use crate::traits::insert::Insert;

/// Removals, for the quotient filter. Sealed.
///
/// **Remove only keys that were added.** A filter cannot tell an absent key that passes by chance
/// from the member that it resembles, so removing a key that was never added can remove another
/// key. That is the one way to make a filter deny a key that it was given.
///
/// A key that was inserted twice is there until it has been removed twice.
///
/// # Errors
///
/// | Kind | When |
/// |---|---|
/// | [`ErrorKind::KeyMismatch`] | a key is not of the filter's type |
/// | [`ErrorKind::MalformedKey`] | a `_text` call cannot read its text |
/// | [`ErrorKind::OutOfMemory`] | there is no memory to copy shared or mapped bytes |
/// | [`ErrorKind::InvalidFile`] | the filter was loaded from a damaged file |
/// | [`ErrorKind::WrongKind`] | the filter is of another kind, or ignores repeats |
///
/// A call that fails removes nothing.
///
/// ```
/// use tamis::{Builder, Filter, Kind, Remove};
///
/// let mut filter = Builder::new().kind(Kind::Quotient).build(&["ash", "elm", "oak"])?;
/// assert!(filter.remove("ash")?);
/// assert_eq!(filter.remove_many(&["ash", "elm"])?, 1);
/// assert!(filter.contains("oak") && !filter.contains("elm"));
/// # Ok::<(), tamis::Error>(())
/// ```
#[expect(
    private_bounds,
    reason = "it seals the trait, and hides its own methods"
)]
pub trait Remove: Insert + RemoveCore {
    /// Takes away one copy of `key`, and tells whether there was one.
    ///
    /// If `key` was never added, this can remove another key.
    #[inline]
    fn remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool, Error> {
        if !self.hasher().is_typed_for(key.as_key()) {
            self.hasher().admitting(key.as_key())?;
        }
        self.remove_hash(self.hasher().hash(key))
    }

    /// [`Self::remove`] for each key in turn. It tells how many were there.
    fn remove_many<K: Key>(&mut self, keys: &[K]) -> Result<u64, Error> {
        remove_keys(self, keys, None)
    }

    /// As [`Self::remove_many`], and sets `was_there` to what [`Self::remove`] would have told.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn remove_many_reporting<K: Key>(
        &mut self,
        keys: &[K],
        was_there: &mut [bool],
    ) -> Result<(), Error> {
        remove_keys(self, keys, Some(was_there)).map(drop)
    }

    /// [`Self::remove`] for the key with this hash; see [`Filter::contains_hash`](crate::Filter::contains_hash).
    #[inline]
    fn remove_hash(&mut self, hash: u64) -> Result<bool, Error> {
        self.prepare_for_removals()?;
        Ok(self.remove_single(hash))
    }

    /// [`Self::remove_many`] for hashes.
    fn remove_hash_many(&mut self, hashes: &[u64]) -> Result<u64, Error> {
        remove_all(self, Hashes::Given(hashes), None)
    }

    /// [`Self::remove_many_reporting`] for hashes.
    fn remove_hash_many_reporting(
        &mut self,
        hashes: &[u64],
        was_there: &mut [bool],
    ) -> Result<(), Error> {
        remove_all(self, Hashes::Given(hashes), Some(was_there)).map(drop)
    }

    /// [`Self::remove`] for the key that `text` spells; see [`KeyHasher::hash_text`](crate::KeyHasher::hash_text).
    fn remove_text(&mut self, text: impl AsRef<[u8]>) -> Result<bool, Error> {
        self.remove_hash(self.hasher().hash_text(text)?)
    }

    /// [`Self::remove_many`] for texts.
    fn remove_text_many<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<u64, Error> {
        self.remove_hash_many(&self.hasher().hash_texts(texts)?)
    }
}

/// The private side of [`Remove`], which also seals it.
pub(crate) trait RemoveCore {
    /// Does all that can fail. It comes before each of the other calls.
    fn prepare_for_removals(&mut self) -> Result<(), Error>;

    fn remove_single(&mut self, hash: u64) -> bool;

    /// `was_there` is as long as `hashes`.
    fn remove_batch(&mut self, hashes: Hashes<'_>, was_there: Option<&mut [bool]>);
}

fn remove_keys<F: Remove + ?Sized, K: Key>(
    filter: &mut F,
    keys: &[K],
    was_there: Option<&mut [bool]>,
) -> Result<u64, Error> {
    let hashing = filter.common().hashing();
    hashing.hasher.admitting_all(keys)?;
    hashing.with_hashes(keys, |hashes| remove_all(filter, hashes, was_there))
}

fn remove_all<F: Remove + ?Sized>(
    filter: &mut F,
    hashes: Hashes<'_>,
    was_there: Option<&mut [bool]>,
) -> Result<u64, Error> {
    if let Some(flags) = &was_there {
        assert_eq!(hashes.count(), flags.len(), "one flag for each key");
    }
    filter.prepare_for_removals()?;
    let before = filter.key_count();
    filter.remove_batch(hashes, was_there);
    Ok(before - filter.key_count())
}
