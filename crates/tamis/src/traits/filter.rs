//! What every filter can do.

use alloc::string::String;
use alloc::vec::Vec;

use crate::base::error::Error;
use crate::container::header_bytes;
use crate::container::kind::Kind;
use crate::key::{Key, KeyHasher, KeyRef};
use crate::traits::answers;
use crate::traits::asking::Asking;
use crate::traits::batch::{Hashes, SMALLEST_BATCH, skips_pipeline};
use crate::traits::common::Common;
use crate::traits::saving::with_file_parts;

/// Queries, figures and saving, for every kind of filter. Sealed.
///
/// `true` means "maybe" and `false` "certainly not". The `_many` calls give the
/// same answers as the single ones, several times faster on large filters.
///
/// ```
/// use tamis::{Builder, Filter};
///
/// let ids: Vec<u64> = (0..1000).collect();
/// let filter = Builder::new().build(&ids)?;
///
/// let mut answers = vec![false; ids.len()];
/// filter.contains_many(&ids, &mut answers);
/// assert!(answers.iter().all(|&maybe| maybe));
/// assert!(filter.fpr() < 0.004 && filter.bits_per_key() < 9.3);
/// # Ok::<(), tamis::Error>(())
/// ```
#[expect(
    private_bounds,
    reason = "it seals the trait, and hides its own methods"
)]
pub trait Filter: Core {
    /// Which family of filter this is.
    fn kind(&self) -> Kind;

    /// The seed and the key rules.
    #[inline]
    fn hasher(&self) -> &KeyHasher {
        &self.common().schema.hasher
    }

    /// The text that the filter was given by [`Builder::note`](crate::Builder::note).
    fn note(&self) -> Option<&str> {
        self.common().sections.note()
    }

    /// How many distinct keys the filter holds.
    ///
    /// A Bloom filter estimates it, by reading all its bits. Prefix and quotient
    /// filters count every insert, repeats included.
    fn key_count(&self) -> u64;

    /// How many keys a Bloom, prefix or quotient filter was sized for. Other kinds have no such number.
    fn capacity(&self) -> Option<u64> {
        None
    }

    /// The chance that an absent key passes, at the current load.
    ///
    /// It includes keys that share a whole hash with a member. Filters built on
    /// Bloom blocks work it out by reading all their bits. Prefix and quotient
    /// filters take their inserts to be distinct, so repeats make this too high.
    fn fpr(&self) -> f64;

    /// The length of the filter's file.
    fn size_in_bytes(&self) -> u64 {
        let sections_bytes = self.common().sections_bytes();
        let header_bytes = header_bytes(self.geometry().len(), sections_bytes > 0);
        header_bytes as u64 + self.payload_bytes() + sections_bytes
    }

    /// The size, header and sections aside, over [`Self::key_count`]; 0 for an empty filter.
    fn bits_per_key(&self) -> f64 {
        match self.key_count() {
            0 => 0.0,
            keys => 8.0 * self.payload_bytes() as f64 / keys as f64,
        }
    }

    /// Whether `key` may be in the filter, or be covered by a domain or a block of addresses in it.
    ///
    /// A key that the filter cannot judge, such as `"42"` in a filter of integers, is a "maybe".
    /// [`Self::try_contains`] reports it, and [`Self::contains_text`] goes by the filter's key type.
    #[inline(always)]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        match self.common().schema.hash_if_fits(key) {
            Some(hash) => self.contains_hash(hash),
            None => key.with_key_ref(|key| contains_by_reading(self, key)),
        }
    }

    /// As [`Self::contains`], but a key that the filter cannot judge is an error.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let ids = Builder::new().build(&[42])?;
    /// assert!(ids.contains("7") && ids.try_contains("7").is_err());
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the key is not of the filter's type, or is a string that spells no key of that type, or
    /// is a digest of another length than the filter's.
    #[inline(always)]
    fn try_contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool, Error> {
        match self.common().schema.hash_if_fits(key) {
            Some(hash) => Ok(self.contains_hash(hash)),
            None => key.with_key_ref(|key| ask_one(self, self.common().asking(), key)),
        }
    }

    /// [`Self::try_contains`] for each key. [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn try_contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<(), Error> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        match self.common().schema.fits_all(keys) {
            true => self.contains_many(keys, answers),
            false => ask_many(self, self.common().asking(), |index| &keys[index], answers)?,
        }
        Ok(())
    }

    /// [`Self::contains`] for each key.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        if !self.common().schema.fits_all(keys) {
            _ = ask_many(self, self.common().asking(), |index| &keys[index], answers);
            return;
        }
        if keys.len() < SMALLEST_BATCH {
            return self
                .common()
                .hashing()
                .with_few(keys, |hashes| self.contains_few(hashes, answers));
        }
        self.common()
            .hashing()
            .with_hashes(keys, |hashes| self.contains_batch(hashes, answers));
        let hash_at = |index: usize| self.hasher().hash(&keys[index]);
        self.common().except_batch(&hash_at, answers);
    }

    /// Whether the key with this hash may be in the filter. It finds no entry that only covers the key.
    ///
    /// The hash is from [`Self::hasher`], or from a function of the caller's
    /// whose 64 bits all look random. A weak one, such as one of 32 bits or with
    /// bits that partitioning has fixed, raises the rate far above [`Self::fpr`].
    /// Give such hashes to [`Self::contains`] and its like as integer keys, which are mixed first.
    fn contains_hash(&self, hash: u64) -> bool;

    /// Starts to load what [`Self::contains_hash`] will read for this hash, and returns at once.
    ///
    /// To ask one key of many filters, call it on each of them, and then ask each. Their
    /// waits for memory then overlap.
    fn prefetch_hash(&self, hash: u64);

    /// [`Self::contains_hash`] for each hash.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_hash_many(&self, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        if skips_pipeline(hashes.len()) {
            return self.contains_few(hashes, answers);
        }
        self.contains_batch(Hashes::Given(hashes), answers);
        self.common().except_batch(&|index| hashes[index], answers);
    }

    /// [`Self::contains_many`] with a bit for each answer, in Arrow's order: that
    /// of key `i` is bit `i % 8` of byte `i / 8`. The last byte's spare bits are 0.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let filter = Builder::new().fpr(1e-9).build(&[10, 12])?;
    /// let (mut bitmap, mut indices) = ([0], Vec::new());
    /// filter.contains_many_bitmap(&[10, 11, 12], &mut bitmap);
    /// filter.contains_many_indices(&[10, 11, 12], &mut indices);
    /// assert_eq!((bitmap, indices), ([0b101], vec![0, 2]));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the length of `bitmap` is not `keys.len().div_ceil(8)`.
    fn contains_many_bitmap<K: Key>(&self, keys: &[K], bitmap: &mut [u8]) {
        answers::as_bitmap(keys, bitmap, |keys, flags| self.contains_many(keys, flags));
    }

    /// [`Self::contains_many_bitmap`] for hashes.
    fn contains_hash_many_bitmap(&self, hashes: &[u64], bitmap: &mut [u8]) {
        answers::as_bitmap(hashes, bitmap, |hashes, flags| {
            self.contains_hash_many(hashes, flags)
        });
    }

    /// Clears `indices`, and fills it with the index of each key that may be in the filter, in ascending order.
    fn contains_many_indices<K: Key>(&self, keys: &[K], indices: &mut Vec<usize>) {
        answers::as_indices(keys, indices, |keys, flags| self.contains_many(keys, flags));
    }

    /// [`Self::contains_many_indices`] for hashes.
    fn contains_hash_many_indices(&self, hashes: &[u64], indices: &mut Vec<usize>) {
        answers::as_indices(hashes, indices, |hashes, flags| {
            self.contains_hash_many(hashes, flags)
        });
    }

    /// [`Self::contains_many`] on at most `threads` threads, or on all cores if that is 0.
    ///
    /// A batch that is too short to gain from threads stays on the calling one.
    #[cfg(feature = "rayon")]
    fn par_contains_many<K: Key + Sync>(&self, keys: &[K], answers: &mut [bool], threads: usize) {
        answers::in_parallel(keys, answers, threads, |keys, flags| {
            self.contains_many(keys, flags)
        });
    }

    /// [`Self::par_contains_many`] for hashes.
    #[cfg(feature = "rayon")]
    fn par_contains_hash_many(&self, hashes: &[u64], answers: &mut [bool], threads: usize) {
        answers::in_parallel(hashes, answers, threads, |hashes, flags| {
            self.contains_hash_many(hashes, flags)
        });
    }

    /// Whether the key that `text` spells may be in the filter.
    ///
    /// # Errors
    ///
    /// As [`KeyHasher::hash_text`].
    fn contains_text(&self, text: impl AsRef<[u8]>) -> Result<bool, Error> {
        self.try_contains(&KeyRef::Spelled(text.as_ref()))
    }

    /// [`Self::contains_text`] for each text.
    ///
    /// # Errors
    ///
    /// As [`KeyHasher::hash_text`]; [`Error::key_index`] tells which text failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_text_many<T: AsRef<[u8]>>(
        &self,
        texts: &[T],
        answers: &mut [bool],
    ) -> Result<(), Error> {
        ask_texts(self, self.common().asking(), texts, answers)
    }

    /// As [`Self::try_contains`], but every entry and exception covers the names beneath it.
    ///
    /// A top-level name covers only if it says so, as `.com` does. Where the filter has
    /// [exceptions](crate::StreamBuilder::exclude_many), the nearest listed name decides: an
    /// exception also clears the names beneath it, unless one of those is in the filter itself.
    ///
    /// ```
    /// use tamis::{Builder, Filter, KeyType};
    ///
    /// let denied = Builder::new().key_type(KeyType::Domain).build(&["Ads.Example."])?;
    /// assert!(denied.covers_domain("cdn.ads.example")? && !denied.contains("cdn.ads.example"));
    /// assert!(!denied.covers_domain("badads.example")?);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the key type is not [`KeyType::Domain`](crate::KeyType::Domain), or `name` is no name.
    fn covers_domain(&self, name: impl AsRef<[u8]>) -> Result<bool, Error> {
        ask_one(
            self,
            self.common().asking_parents()?,
            KeyRef::Spelled(name.as_ref()),
        )
    }

    /// [`Self::covers_domain`] for each name. It fails in the same way, even with no names.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn covers_domain_many<T: AsRef<[u8]>>(
        &self,
        names: &[T],
        answers: &mut [bool],
    ) -> Result<(), Error> {
        ask_texts(self, self.common().asking_parents()?, names, answers)
    }

    /// Whether it was built with a value for each key, as by `Builder::build_with_values`.
    fn has_values(&self) -> bool {
        self.common().sections.codebook.is_some()
    }

    /// The texts that values stand for, in the order of their bytes. Integer values have none.
    fn labels(&self) -> &[String] {
        let codebook = self.common().sections.codebook.as_ref();
        codebook.map_or(&[], |codebook| &codebook.labels)
    }

    /// The value of `key`: an integer, or an index into [`Self::labels`].
    ///
    /// A member always gets its own value. An absent key gets none, except at the filter's
    /// [rate](Self::fpr), and then one that is valid: a label, or an integer from the least to the
    /// greatest that is stored. If at most 256 integers are, it is one of them.
    ///
    /// There is a value when [`Self::contains`] says "maybe", but for a key that the filter cannot
    /// judge and in a filter without values. [`Self::try_get`] reports both.
    ///
    /// Among domain names the nearest entry gives the value, and among addresses the address's own
    /// or else the smallest block over it. For a key that is only covered, a false positive on a
    /// nearer entry may give a wrong value. A block that is no entry gets the value of the smallest
    /// block over its first address.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let trees = Builder::new().fpr(1e-9).build_with_values(&["ash", "fir"], &["leaves", "needles"])?;
    /// assert_eq!(trees.get("fir").map(|index| &*trees.labels()[index as usize]), Some("needles"));
    /// assert_eq!(trees.get("fern"), None);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    #[inline(always)]
    fn get<K: Key + ?Sized>(&self, key: &K) -> Option<u32> {
        match self.common().schema.hash_if_fits(key) {
            Some(hash) => self.get_hash(hash),
            None => key.with_key_ref(|key| get_by_reading(self, key)),
        }
    }

    /// As [`Self::get`], but it fails if the filter has no values, or as [`Self::try_contains`] does.
    #[inline(always)]
    fn try_get<K: Key + ?Sized>(&self, key: &K) -> Result<Option<u32>, Error> {
        self.common().sections.check_has_values()?;
        match self.common().schema.hash_if_fits(key) {
            Some(hash) => Ok(self.get_hash(hash)),
            None => key.with_key_ref(|key| get_one(self, self.common().asking(), key)),
        }
    }

    /// As [`Self::try_get`], but every entry covers the names beneath it, as in [`Self::covers_domain`].
    fn get_covering(&self, name: impl AsRef<[u8]>) -> Result<Option<u32>, Error> {
        self.common().sections.check_has_values()?;
        get_one(
            self,
            self.common().asking_parents()?,
            KeyRef::Spelled(name.as_ref()),
        )
    }

    /// [`Self::get`] for each key.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn get_many<K: Key>(&self, keys: &[K], answers: &mut [Option<u32>]) {
        _ = self.try_get_many(keys, answers);
    }

    /// [`Self::try_get`] for each key. [`Error::key_index`] tells which failed.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn try_get_many<K: Key>(&self, keys: &[K], answers: &mut [Option<u32>]) -> Result<(), Error> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let (common, hashing) = (self.common(), self.common().hashing());
        (common.sections.check_has_values()).inspect_err(|_| answers.fill(None))?;
        if !common.schema.fits_all(keys) {
            let ask = |hashes: &[u64], answers: &mut [_]| self.get_hash_many(hashes, answers);
            return common.asking().many(|index| &keys[index], answers, &ask);
        }
        match keys.len() {
            ..SMALLEST_BATCH => {
                hashing.with_few(keys, |hashes| self.get_hash_many(hashes, answers))
            }
            _ => hashing.with_hashes(keys, |hashes| self.get_batch(hashes, answers)),
        }
        Ok(())
    }

    /// [`Self::get`] for the key with this hash; see [`Self::contains_hash`].
    #[inline]
    fn get_hash(&self, hash: u64) -> Option<u32> {
        _ = hash;
        None
    }

    /// [`Self::get_hash`] for each hash.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn get_hash_many(&self, hashes: &[u64], answers: &mut [Option<u32>]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        if !skips_pipeline(hashes.len()) {
            return self.get_batch(Hashes::Given(hashes), answers);
        }
        if cfg!(not(target_family = "wasm")) {
            hashes.iter().for_each(|&hash| self.prefetch_hash(hash));
        }
        for (answer, &hash) in answers.iter_mut().zip(hashes) {
            *answer = self.get_hash(hash);
        }
    }

    /// The filter's file, which [`AnyFilter::from_bytes`](crate::AnyFilter::from_bytes) loads.
    ///
    /// # Panics
    ///
    /// If its keys are [`Hashed`](crate::Hashed), which no file may hold.
    fn to_bytes(&self) -> Vec<u8> {
        with_file_parts(self, |parts| parts.concat()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Writes the filter's file, without making a copy of it.
    ///
    /// # Errors
    ///
    /// If writing fails, or the keys are [`Hashed`](crate::Hashed).
    #[cfg(feature = "std")]
    fn write_to(&self, mut writer: impl std::io::Write) -> Result<(), Error> {
        with_file_parts(self, |parts| {
            parts.iter().try_for_each(|part| writer.write_all(part))
        })??;
        Ok(writer.flush()?)
    }

    /// Writes the filter to a temporary file, syncs it, and renames it to `path`.
    ///
    /// # Errors
    ///
    /// If that fails. The old file is then whole, as it is if the process is killed.
    #[cfg(feature = "std")]
    fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        crate::container::output::OutputFile::new(path)?.replace(|file| self.write_to(file))
    }
}

/// The private side of [`Filter`], which also seals it.
pub(crate) trait Core: Sync {
    fn common(&self) -> &Common;

    fn common_mut(&mut self) -> &mut Common;

    /// The words of the header that belong to this kind.
    fn geometry(&self) -> Vec<u64>;

    /// The payload, in parts that are each whole cache lines.
    fn payload_parts(&self) -> Vec<&[u8]>;

    fn payload_bytes(&self) -> u64 {
        self.payload_parts()
            .iter()
            .map(|part| part.len() as u64)
            .sum()
    }

    /// Whether the filter is too large for the cache, so that prefetching pays.
    fn is_far(&self) -> bool {
        true
    }

    /// [`Self::contains_batch`] for a batch that [skips the pipeline](skips_pipeline).
    #[inline]
    fn contains_few(&self, hashes: &[u64], answers: &mut [bool])
    where
        Self: Filter,
    {
        if self.is_far() {
            hashes.iter().for_each(|&hash| self.prefetch_hash(hash));
        }
        for (answer, &hash) in answers.iter_mut().zip(hashes) {
            *answer = self.contains_hash(hash);
        }
    }

    /// The answers of the structure, before any exceptions. `answers` is as long as `hashes`.
    fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]);

    /// [`Filter::get_hash`] for each hash. `answers` is as long.
    fn get_batch(&self, _: Hashes<'_>, answers: &mut [Option<u32>]) {
        answers.fill(None);
    }
}

/// [`Filter::get`] for a key that must be read first.
#[cold]
#[inline(never)]
fn get_by_reading<F: Filter + ?Sized>(filter: &F, key: KeyRef<'_>) -> Option<u32> {
    get_one(filter, filter.common().asking(), key).unwrap_or(None)
}

#[inline(never)]
pub(crate) fn get_one<F: Filter + ?Sized>(
    filter: &F,
    asking: Asking<'_>,
    key: KeyRef<'_>,
) -> Result<Option<u32>, Error> {
    asking.one(key, &|hash| filter.get_hash(hash))
}

/// [`Filter::contains`] for a key that must be read first, which stays out of the caller's loop.
#[cold]
#[inline(never)]
fn contains_by_reading<F: Filter + ?Sized>(filter: &F, key: KeyRef<'_>) -> bool {
    ask_one(filter, filter.common().asking(), key).unwrap_or(true)
}

#[inline(never)]
pub(crate) fn ask_one<F: Filter + ?Sized>(
    filter: &F,
    asking: Asking<'_>,
    key: KeyRef<'_>,
) -> Result<bool, Error> {
    asking.one(key, &|hash| filter.contains_hash(hash))
}

fn ask_many<F: Filter + ?Sized, K: Key>(
    filter: &F,
    asking: Asking<'_>,
    key_at: impl Fn(usize) -> K,
    answers: &mut [bool],
) -> Result<(), Error> {
    asking.many(key_at, answers, &|hashes, answers| {
        filter.contains_hash_many(hashes, answers)
    })
}

fn ask_texts<F: Filter + ?Sized>(
    filter: &F,
    asking: Asking<'_>,
    texts: &[impl AsRef<[u8]>],
    answers: &mut [bool],
) -> Result<(), Error> {
    assert_eq!(texts.len(), answers.len(), "one answer for each text");
    ask_many(
        filter,
        asking,
        |index| KeyRef::Spelled(texts[index].as_ref()),
        answers,
    )
}
