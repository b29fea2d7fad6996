//! A build that takes its keys in batches.

use alloc::boxed::Box;

use super::Builder;
use super::collector::Collector;
use super::memory::checked_cap;
use super::recipe::Recipe;
use crate::batch::Hashes;
use crate::error::{Error, ErrorKind};
use crate::filter::{Common, Core};
use crate::insert::{InsertCore, insert_all};
use crate::workers::Workers;
use crate::{AnyFilter, Insert, Key, KeyHasher, KeyType};

/// A build in progress, from [`Builder::stream`]. It holds hashes, never the keys.
///
/// Its inserts act as those of [`Insert`], but overfilling shows only at the end,
/// when the rate that would result is known. A batch with a bad key is refused whole,
/// and the build can go on. Running out of memory or disk ends it: every later call fails.
///
/// ```
/// use tamis::{Builder, Filter, KeyType};
///
/// let mut stream = Builder::new().key_type(KeyType::Hex).stream()?;
/// for batch in [["c0ffee", "DECADE"], ["c0ffee", "0xfade"]] {
///     stream.insert_text_many(&batch)?;
/// }
/// let filter = stream.finish()?;
/// assert_eq!(filter.key_count(), 3);
/// assert!(filter.contains(&[0xde_u8, 0xca, 0xde]));
/// # Ok::<(), tamis::Error>(())
/// ```
pub struct StreamBuilder {
    common: Common,
    state: State,
}

enum State {
    /// The size is known, and keys go straight in.
    Filling {
        filter: AnyFilter,
        /// The keys that a full prefix filter had no room for.
        refused: u64,
    },
    Collecting(Box<Collector>),
    /// Part of a batch was lost, so a filter would deny some keys.
    Failed(ErrorKind),
}

impl StreamBuilder {
    pub(super) fn start(options: &Builder) -> Result<Self, Error> {
        let (recipe, memory_cap) = (Recipe::of(options)?, checked_cap(options.memory)?);
        let common = Common::new(options.hasher());
        let state = match recipe.empty(common, options.capacity, 0, memory_cap)? {
            Some(filter) => State::Filling { filter, refused: 0 },
            None => State::Collecting(Box::new(Collector::new(
                recipe,
                Workers::new(options.threads),
                memory_cap,
            )?)),
        };
        Ok(Self { common, state })
    }

    /// Carries on with a Bloom, prefix or growing filter.
    ///
    /// # Errors
    ///
    /// If the filter takes no inserts.
    pub fn resume(filter: AnyFilter) -> Result<Self, Error> {
        filter.check_room(0)?;
        Ok(Self {
            common: *filter.common(),
            state: State::Filling { filter, refused: 0 },
        })
    }

    /// The seed and the key rules.
    pub fn hasher(&self) -> &KeyHasher {
        &self.common.hasher
    }

    /// As [`Insert::insert_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_many<K: Key + Sync>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.common.hasher = self.common.hasher.admitting_all(keys)?;
        let common = self.common;
        let outcome = match &mut self.state {
            State::Failed(kind) => return Err(failed(*kind)),
            State::Filling { filter, refused } => {
                common.with_hashes(keys, |hashes| fill(filter, refused, common.hasher, hashes))
            }
            State::Collecting(collector) => collector.collect(keys, |keys, hashes| {
                common.hasher.hash_many_at(common.level, keys, hashes)
            }),
        };
        outcome.inspect_err(|error| self.state = State::Failed(error.kind()))
    }

    /// As [`Insert::insert_hash_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_hash_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        self.insert_hashed(self.common.hasher.admitting_hashes(), hashes)
    }

    /// As [`Insert::insert_text_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_text_many<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<(), Error> {
        let hasher = self.common.hasher.or_typed(KeyType::Text);
        self.insert_hashed(hasher, &hasher.hash_texts(texts)?)
    }

    fn insert_hashed(&mut self, hasher: KeyHasher, hashes: &[u64]) -> Result<(), Error> {
        if !hashes.is_empty() {
            self.common.hasher = hasher;
        }
        let outcome = match &mut self.state {
            State::Failed(kind) => return Err(failed(*kind)),
            State::Filling { filter, refused } => {
                fill(filter, refused, hasher, Hashes::Given(hashes))
            }
            State::Collecting(collector) => {
                collector.collect(hashes, |from, to| to.copy_from_slice(from))
            }
        };
        outcome.inspect_err(|error| self.state = State::Failed(error.kind()))
    }

    /// The filter of all the keys.
    ///
    /// # Errors
    ///
    /// If it is overfull, or memory runs out. A line filter that is itself larger
    /// than the memory cap can only be [saved](Self::save).
    pub fn finish(self) -> Result<AnyFilter, Error> {
        match self.state {
            State::Failed(kind) => Err(failed(kind)),
            State::Collecting(collector) => collector.finish(self.common),
            State::Filling {
                filter: AnyFilter::Prefix(filter),
                refused: refused @ 1..,
            } => Err(filter.overfull(refused)),
            State::Filling { mut filter, .. } => {
                if let AnyFilter::Growing(growing) = &mut filter {
                    growing.lift_memory_cap();
                }
                filter.check_capacity().map(|()| filter)
            }
        }
    }

    /// Finishes, and [saves](crate::Filter::save) the filter to `path`.
    ///
    /// A line filter that spilled is written piece by piece, so it may be larger than memory.
    ///
    /// # Errors
    ///
    /// As [`Self::finish`], and if writing fails. The old file is then whole.
    #[cfg(feature = "std")]
    pub fn save(self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        match self.state {
            State::Collecting(collector) if collector.has_spilled() => {
                crate::format::file::replace(path.as_ref(), |file| {
                    collector.write_spilled(self.common, file)
                })
            }
            _ => crate::Filter::save(&self.finish()?, path),
        }
    }
}

fn failed(kind: ErrorKind) -> Error {
    Error::new(
        kind,
        "the build lost keys in an earlier failure; start it again".into(),
    )
}

fn fill(
    filter: &mut AnyFilter,
    refused: &mut u64,
    hasher: KeyHasher,
    hashes: Hashes<'_>,
) -> Result<(), Error> {
    if *refused > 0 || filter.check_room(hashes.count()).is_err() {
        *refused += hashes.count() as u64;
        return Ok(());
    }
    insert_all(filter, hasher, hashes)
}

impl core::fmt::Debug for StreamBuilder {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("StreamBuilder")
            .field("hasher", self.hasher())
            .finish_non_exhaustive()
    }
}
