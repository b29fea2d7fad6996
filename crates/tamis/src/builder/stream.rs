//! A build that takes its keys in batches.

use alloc::boxed::Box;

use super::Builder;
use super::collector::Collector;
use super::recipe::Recipe;
use super::weak_hashes::BitSurvey;
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::base::workers::Workers;
use crate::traits::batch::Hashes;
use crate::traits::filter::{Common, Core};
use crate::traits::insert::{InsertCore, insert_all};
use crate::{AnyFilter, Insert, Key, KeyHasher, KeyType, Kind};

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
    /// Of the caller's own hashes. Line and fuse filters need none, as they mix a hash that does not fit.
    survey: Option<BitSurvey>,
}

enum State {
    /// The size is known, and keys go straight in.
    Filling {
        filter: Box<AnyFilter>,
        /// The keys that a full prefix filter had no room for.
        refused: u64,
    },
    Collecting(Box<Collector>),
    /// Part of a batch was lost, so a filter would deny some keys.
    Failed(ErrorKind),
}

impl StreamBuilder {
    pub(super) fn start(options: &Builder) -> Result<Self, Error> {
        let recipe = Recipe::of(options)?;
        let (common, budget) = (options.common()?, recipe.budget(options.memory)?);
        let state = match recipe.start(&common, options.capacity, budget)? {
            Some(filter) => State::Filling {
                filter: Box::new(filter),
                refused: 0,
            },
            None => State::Collecting(Box::new(Collector::new(
                recipe,
                Workers::new(options.threads),
                budget,
            )?)),
        };
        Ok(Self {
            common,
            state,
            survey: (!matches!(recipe.kind(), Kind::Line | Kind::Fuse)).then(BitSurvey::default),
        })
    }

    /// Carries on with a Bloom, prefix or growing filter.
    ///
    /// # Errors
    ///
    /// If the filter takes no inserts.
    pub fn resume(filter: AnyFilter) -> Result<Self, Error> {
        filter.check_room(0)?;
        Ok(Self {
            common: filter.common().clone(),
            state: State::Filling {
                filter: Box::new(filter),
                refused: 0,
            },
            survey: Some(BitSurvey::default()),
        })
    }

    /// The seed and the key rules.
    pub fn hasher(&self) -> &KeyHasher {
        &self.common.hasher
    }

    /// As [`Insert::set_key_type`].
    pub fn set_key_type(&mut self, key_type: KeyType) -> Result<(), Error> {
        self.common.hasher = self.common.hasher.typed(key_type)?;
        match &mut self.state {
            State::Filling { filter, .. } => filter.set_key_type(key_type),
            State::Collecting(_) | State::Failed(_) => Ok(()),
        }
    }

    /// As [`Insert::insert_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_many<K: Key + Sync>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.common.hasher = self.common.hasher.admitting_all(keys)?;
        let hashing = self.common.hashing();
        let outcome = match &mut self.state {
            State::Failed(kind) => return Err(failed(*kind)),
            State::Filling { filter, refused } => {
                hashing.with_hashes(keys, |hashes| fill(filter, refused, hashing.hasher, hashes))
            }
            State::Collecting(collector) => collector.collect(keys, |keys, hashes| {
                hashing.hasher.hash_many_at(hashing.level, keys, hashes)
            }),
        };
        outcome.inspect_err(|error| self.state = State::Failed(error.kind()))
    }

    /// As [`Insert::insert_hash_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_hash_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        let hasher = self.common.hasher.admitting_hashes();
        if let (Some(survey), Some(KeyType::Hash)) = (&mut self.survey, hasher.key_type()) {
            survey.note(hashes);
        }
        self.insert_hashed(hasher, hashes)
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
    ///
    /// Every kind but the line and fuse filters also refuses a caller's hashes that are plainly weak, such as
    /// those of 32 bits; see [`contains_hash`](crate::Filter::contains_hash).
    pub fn finish(self) -> Result<AnyFilter, Error> {
        self.survey.as_ref().map_or(Ok(()), BitSurvey::check)?;
        match self.state {
            State::Failed(kind) => Err(failed(kind)),
            State::Collecting(collector) => collector.finish(self.common),
            State::Filling {
                mut filter,
                refused,
            } => {
                filter.check_room(refused)?;
                filter.set_budget(Budget::UNLIMITED);
                filter.check_capacity().map(|()| *filter)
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
                crate::container::file::replace(path.as_ref(), |file| {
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
    if *refused > 0 || filter.check_room(hashes.count() as u64).is_err() {
        *refused += hashes.count() as u64;
        return Ok(());
    }
    insert_all(filter, hasher, hashes, None)
}

impl core::fmt::Debug for StreamBuilder {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("StreamBuilder")
            .field("hasher", self.hasher())
            .finish_non_exhaustive()
    }
}
