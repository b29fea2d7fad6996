//! A filter with all the checks that its calls need.

use core::ops::Deref;

use crate::any::AnyFilter;
use crate::base::error::{Error, error};
use crate::base::warning::Warning;
use crate::filters::quotient::WindowFilter;
use crate::key::{CheckedHasher, Key, KeyRef, Role};
use crate::traits::batch::Hashes;
use crate::traits::filter::{Core, Filter, ask_one, get_one};
#[cfg(doc)]
use crate::traits::insert::Insert;
use crate::traits::insert::{InsertCore, insert_all, insert_keys};
use crate::traits::remove::{Remove, flags, remove_all};

/// Owns a filter of any kind, for a caller whose keys have their types only at run time.
///
/// A key that the filter cannot judge is an error. A doubtful insert gives `warn` a warning, once
/// for each filter, since a server would otherwise log one for each request. For what needs no
/// key, it dereferences to its [`AnyFilter`].
///
/// ```
/// use tamis::binding::CheckedFilter;
/// use tamis::{Builder, KeyRef};
///
/// let mut filter = CheckedFilter::new(Builder::new().capacity(100).build(&[7])?);
/// assert!(filter.insert(KeyRef::Spelled(b"8"), drop)?);
/// assert!(filter.contains(KeyRef::Int(8))?);
/// assert!(filter.contains(KeyRef::Str("8")).is_err());
///
/// // A column is hashed first, on any thread and with no lock held.
/// let mut hasher = filter.hasher_for_inserts()?;
/// let hashes = [hasher.hash(&9)?, hasher.hash(&10)?];
/// filter.insert_hashed(hasher, &hashes, None, drop)?;
/// assert!(filter.contains(KeyRef::Int(10))?);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Debug)]
pub struct CheckedFilter {
    filter: AnyFilter,
    has_warned: bool,
    #[cfg(feature = "std")]
    pub(super) origin: super::file::Origin,
}

impl Deref for CheckedFilter {
    type Target = AnyFilter;

    #[inline(always)]
    fn deref(&self) -> &AnyFilter {
        &self.filter
    }
}

impl CheckedFilter {
    /// Takes over `filter`.
    pub fn new(filter: impl Into<AnyFilter>) -> Self {
        Self {
            filter: filter.into(),
            has_warned: false,
            #[cfg(feature = "std")]
            origin: Default::default(),
        }
    }

    /// The filter, for a caller that has no more keys for it.
    pub fn into_inner(self) -> AnyFilter {
        self.filter
    }

    /// The window filter, to tell it the time. It fails for another kind.
    pub fn window_mut(&mut self) -> Result<&mut WindowFilter, Error> {
        match &mut self.filter {
            AnyFilter::Window(window) => Ok(window),
            other => Err(error!(WrongKind, "a {} filter has no window", other.kind())),
        }
    }

    /// Whether it is a window of time, which must be told the time before each use.
    pub fn keeps_time(&self) -> bool {
        use crate::filters::quotient::Window::Time;
        matches!(&self.filter, AnyFilter::Window(it) if matches!(it.window(), Time(_)))
    }

    /// The answer for a [plain](CheckedHasher::is_plain) key, or else `None`.
    #[inline(always)]
    pub fn contains_if_plain(&self, key: KeyRef<'_>) -> Option<bool> {
        let hash = self.filter.common().schema.hash_if_fits(&key)?;
        Some(self.filter.contains_hash(hash))
    }

    /// As [`Filter::try_contains`].
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn contains(&self, key: KeyRef<'_>) -> Result<bool, Error> {
        self.filter.try_contains(&key)
    }

    /// As [`Filter::covers_domain`].
    pub fn covers_domain(&self, name: KeyRef<'_>) -> Result<bool, Error> {
        ask_one(&self.filter, self.filter.common().asking_parents()?, name)
    }

    /// Answers for the batch that a [hasher for queries](Self::hasher_for_queries) made `hashes` of.
    ///
    /// # Panics
    ///
    /// If the slices differ in length, or the hasher [keeps](CheckedHasher::keeps_keys) other keys.
    pub fn contains_hashed(&self, hasher: &CheckedHasher, hashes: &[u64], answers: &mut [bool]) {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        let ask = |hashes: &[u64], answers: &mut [bool]| self.contains_hash_many(hashes, answers);
        (self.filter.common().asking()).answer(hasher.questions(hashes), hashes, answers, &ask);
    }

    /// Fails for a filter without values, as every call that gets one does.
    #[inline]
    pub fn check_has_values(&self) -> Result<(), Error> {
        self.filter.common().sections.check_has_values()
    }

    /// As [`Filter::try_get`].
    #[inline]
    pub fn get(&self, key: KeyRef<'_>) -> Result<Option<u32>, Error> {
        self.filter.try_get(&key)
    }

    /// As [`Filter::get_covering`].
    pub fn get_covering(&self, name: KeyRef<'_>) -> Result<Option<u32>, Error> {
        self.check_has_values()?;
        get_one(&self.filter, self.filter.common().asking_parents()?, name)
    }

    /// As [`Self::contains_hashed`], for values.
    pub fn get_hashed(
        &self,
        hasher: &CheckedHasher,
        hashes: &[u64],
        answers: &mut [Option<u32>],
    ) -> Result<(), Error> {
        assert_eq!(hashes.len(), answers.len(), "one answer for each hash");
        self.check_has_values()?;
        let ask = |hashes: &[u64], answers: &mut [_]| self.get_hash_many(hashes, answers);
        (self.filter.common().asking()).answer(hasher.questions(hashes), hashes, answers, &ask);
        Ok(())
    }

    /// As [`Insert::insert`].
    #[inline(always)]
    pub fn insert(&mut self, key: KeyRef<'_>, warn: impl FnMut(Warning)) -> Result<bool, Error> {
        match self.filter.common().schema.hash_if_fits(&key) {
            Some(hash) => self.filter.insert_single(hash),
            None => self.insert_any(key, warn),
        }
    }

    #[inline(never)]
    fn insert_any(&mut self, key: KeyRef<'_>, warn: impl FnMut(Warning)) -> Result<bool, Error> {
        let (mut hasher, mut is_new) = (self.hasher_for_inserts()?, [false]);
        let hash = hasher.hash(&key)?;
        self.insert_hashed(hasher, &[hash], Some(&mut is_new), warn)?;
        Ok(is_new[0])
    }

    /// As [`Remove::remove`].
    pub fn remove(&mut self, key: KeyRef<'_>) -> Result<bool, Error> {
        self.filter.remove(&key)
    }

    /// For keys to ask for or to remove.
    pub fn hasher_for_queries(&self) -> CheckedHasher {
        let schema = self.filter.common().schema;
        CheckedHasher::new(schema, Role::Questions(schema.scope()))
    }

    /// For names to ask for as [`Filter::covers_domain`] does. It fails for a filter of other keys.
    pub fn hasher_for_subdomains(&self) -> Result<CheckedHasher, Error> {
        let schema = self.filter.common().schema;
        Ok(CheckedHasher::new(
            schema,
            Role::Questions(schema.scope_of_parents()?),
        ))
    }

    /// For keys to insert. It fails for a kind that takes none, before an iterator is used up.
    pub fn hasher_for_inserts(&self) -> Result<CheckedHasher, Error> {
        self.filter.check_room(0)?;
        let role = Role::Inserts {
            keeps_blocks: false,
        };
        Ok(CheckedHasher::new(self.filter.common().schema, role))
    }

    /// Inserts the keys that `hasher` made `hashes` of; see [`Insert::insert_many_reporting`].
    pub fn insert_hashed(
        &mut self,
        hasher: CheckedHasher,
        hashes: &[u64],
        is_new: Option<&mut [bool]>,
        warn: impl FnMut(Warning),
    ) -> Result<(), Error> {
        let schema = self.filter.common().schema.united(hasher.schema())?;
        insert_all(&mut self.filter, schema, Hashes::Given(hashes), is_new)?;
        if !self.has_warned {
            let warnings = hasher.finish();
            self.has_warned = !warnings.is_empty();
            warnings.into_iter().for_each(warn);
        }
        Ok(())
    }

    /// Inserts keys that are all [plain](CheckedHasher::is_plain), and hashes them while it waits for memory.
    pub fn insert_plain<K: Key>(
        &mut self,
        keys: &[K],
        is_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        insert_keys(&mut self.filter, keys, is_new)
    }

    /// Removes the keys that a [hasher](Self::hasher_for_queries) made `hashes` of: all or none as [`Remove::remove_many`]
    /// does, or with `force` those that are there. Even after an error, `was_there` tells which were.
    pub fn remove_hashed(
        &mut self,
        hashes: &[u64],
        was_there: Option<&mut [bool]>,
        force: bool,
    ) -> Result<(), Error> {
        let was_there = match was_there {
            Some(was_there) => was_there,
            None => &mut flags(hashes.len())?,
        };
        remove_all(&mut self.filter, Hashes::Given(hashes), was_there, force)
    }

    /// Adds all the keys of `other`, as [`AnyFilter::union`] does.
    pub fn union(&mut self, other: &AnyFilter) -> Result<(), Error> {
        self.filter.union(other)
    }
}
