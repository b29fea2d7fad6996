//! A build with all the checks that its keys need.

#[cfg(feature = "std")]
use std::path::Path;

use crate::any::AnyFilter;
use crate::base::error::{Error, ErrorKind};
use crate::base::warning::Warning;
use crate::builder::{Builder, StreamBuilder, hasher_for_exceptions};
#[cfg(feature = "std")]
use crate::container::output::OutputFile;
use crate::key::{CheckedHasher, Key, KeyHasher, Role};
#[cfg(feature = "std")]
use crate::{base::error::error, builder::AsValue};

/// A build in progress, for a caller whose keys have their types only at run time.
///
/// Each batch is hashed by a hasher of its own, on any thread, and handed in with that.
///
/// ```
/// use tamis::binding::CheckedBuild;
/// use tamis::{Builder, Filter};
///
/// let mut build = CheckedBuild::new(Builder::new())?;
/// let mut hasher = build.hasher_for_inserts();
/// let hashes = [hasher.hash(&7)?, hasher.hash(&8)?];
/// assert!(hasher.hash("9").is_err());
/// build.insert_hashed(hasher, &hashes)?;
/// assert!(build.finish(drop)?.contains_text("7")?);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Debug)]
pub struct CheckedBuild {
    options: Builder,
    stream: StreamBuilder,
    /// It lasts from batch to batch, because some warnings compare a key with those before it.
    members: CheckedHasher,
}

impl CheckedBuild {
    /// Starts a build with these options.
    pub fn new(options: Builder) -> Result<Self, Error> {
        Ok(Self::of(options.stream()?, options))
    }

    /// Starts a build that has a value for each key.
    ///
    /// It refuses a rate of 1: outside Rust, nothing would remind a caller that every key passes.
    #[cfg(feature = "std")]
    pub fn with_values(options: Builder) -> Result<Self, Error> {
        let options = options.with_values();
        if options.has_only_values() {
            return Err(error!(
                InvalidOption,
                "the false-positive rate must be below 1"
            ));
        }
        Self::new(options)
    }

    /// Carries on with a filter that takes inserts, as [`StreamBuilder::resume`] does.
    pub fn resume(filter: AnyFilter) -> Result<Self, Error> {
        Ok(Self::of(StreamBuilder::resume(filter)?, Builder::new()))
    }

    fn of(stream: StreamBuilder, options: Builder) -> Self {
        let keeps_blocks = !stream.takes_inserts();
        Self {
            members: CheckedHasher::new(stream.schema(), Role::Inserts { keeps_blocks }),
            options,
            stream,
        }
    }

    /// The seed and the key rules.
    pub fn hasher(&self) -> &KeyHasher {
        self.stream.hasher()
    }

    /// Whether the filter will take more keys, so that it has a use even if it starts with none.
    pub fn takes_inserts(&self) -> bool {
        self.stream.takes_inserts()
    }

    /// For a batch of members.
    pub fn hasher_for_inserts(&self) -> CheckedHasher {
        self.members.continued(self.stream.schema())
    }

    /// For a batch of exceptions. It fails for a kind that takes none, before an iterator is used up.
    pub fn hasher_for_exceptions(&mut self) -> Result<CheckedHasher, Error> {
        self.stream.exclude_hash_many(&[])?;
        Ok(hasher_for_exceptions(self.stream.schema()))
    }

    /// Inserts the keys that `hasher` made `hashes` of.
    pub fn insert_hashed(&mut self, hasher: CheckedHasher, hashes: &[u64]) -> Result<(), Error> {
        self.stream.insert_hashed(hasher.schema(), hashes)?;
        self.stream.insert_blocks(hasher.kept())?;
        self.members.merge(hasher)
    }

    /// [`Self::insert_hashed`] for a build [with values](Self::with_values). Batches come in the
    /// order of the input, which decides what is [first](crate::Merge::First).
    #[cfg(feature = "std")]
    pub fn insert_hashed_with_values<V: AsValue>(
        &mut self,
        hasher: CheckedHasher,
        hashes: &[u64],
        values: &[V],
    ) -> Result<(), Error> {
        (self.stream).insert_hashed_with_values(hasher.schema(), hashes, hasher.kept(), values)?;
        self.members.merge(hasher)
    }

    /// Inserts keys that are all [plain](CheckedHasher::is_plain), and hashes them on all threads.
    pub fn insert_plain<K: Key + Sync>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.stream.insert_many(keys)
    }

    /// Makes exceptions of the batch that a [hasher for them](Self::hasher_for_exceptions) made `hashes` of.
    pub fn exclude_hashed(&mut self, hasher: &CheckedHasher, hashes: &[u64]) -> Result<(), Error> {
        self.stream.exclude_hashed(hasher, hashes)
    }

    /// Makes exceptions of the keys that `texts` spell, for a list that has them among its members.
    pub fn exclude_texts<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<(), Error> {
        self.stream.exclude_text_many(texts)
    }

    /// Ends the build for good, because the caller could not hand in some of its keys.
    pub fn abandon(&mut self) {
        self.stream.fail(ErrorKind::MalformedKey);
    }

    /// The filter of all the keys. `warn` gets the warnings of the whole build.
    pub fn finish(self, warn: impl FnMut(Warning)) -> Result<AnyFilter, Error> {
        let filter = self.stream.finish()?;
        let of_keys = self.members.finish().into_iter();
        of_keys.chain(self.options.warnings(&filter)).for_each(warn);
        Ok(filter)
    }

    /// As [`Self::finish`], but saves the filter, which may be larger than memory, under the lock
    /// of [`CheckedFilter::save`](super::CheckedFilter::save).
    ///
    /// # Errors
    ///
    /// Also if a fixed set of no keys would replace a file, as after a download that failed.
    #[cfg(feature = "std")]
    pub fn save(self, path: &Path, warn: impl FnMut(Warning)) -> Result<(), Error> {
        let output = super::file::filter_output(path)?;
        let _lock = super::file::lock(&output)?;
        let check = |filter: &AnyFilter| super::file::check_not_emptying(filter, &output);
        self.save_unlocked(&output, check, warn)
    }

    /// As [`Self::save`], for a caller that holds the lock. `look` sees the filter before it
    /// replaces the file, and can refuse that.
    #[cfg(feature = "std")]
    pub fn save_unlocked<T>(
        self,
        output: &OutputFile,
        look: impl FnOnce(&AnyFilter) -> Result<T, Error>,
        warn: impl FnMut(Warning),
    ) -> Result<T, Error> {
        let look = |filter: &AnyFilter| Ok((look(filter)?, self.options.warnings(filter)));
        let (seen, of_filter) = self.stream.save_and_look(output, look)?;
        let of_keys = self.members.finish().into_iter();
        of_keys.chain(of_filter).for_each(warn);
        Ok(seen)
    }
}
