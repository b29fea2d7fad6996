//! A build that takes its keys in batches.

#[cfg(feature = "std")]
mod with_values;

use alloc::boxed::Box;

use super::Builder;
use super::blocks::Blocks;
use super::collector::Collector;
use super::excluded::Excluded;
use super::filling::Filling;
use super::recipe::Recipe;
use super::weak_hashes::{BitSurvey, Reliance};
use crate::base::error::{Error, ErrorKind, error};
use crate::base::memory::Budget;
use crate::base::workers::{Stop, Workers};
#[cfg(feature = "std")]
use crate::container::output::OutputFile;
use crate::key::{CheckedHasher, Lengths, Questions, Reach, Role, Schema, Scope};
use crate::traits::batch::Hashes;
use crate::traits::common::Common;
use crate::traits::filter::Core;
use crate::traits::insert::InsertCore;
use crate::{AnyFilter, Insert, Key, KeyHasher, KeyRef, KeyType, KeyTypes, Kind};

/// A build in progress, from [`Builder::stream`]. It holds hashes, never the keys.
///
/// Its inserts act as those of [`Insert`], but overfilling shows only at the end,
/// when the rate that would result is known. A batch with a bad key is refused whole,
/// and the build can go on. Running out of memory or disk ends it: every later call fails.
///
/// A quotient filter gets one copy of each key, however often the stream repeats it. For that
/// the stream remembers its hashes, in 7 to 14 bytes each.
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
    /// Of the caller's own hashes.
    survey: Option<BitSurvey>,
    /// `None` for the kinds that take inserts.
    excluded: Option<Excluded>,
    blocks: Blocks,
    excepted_blocks: Blocks,
    #[cfg(feature = "std")]
    valued_blocks: super::blocks::ValuedBlocks,
    /// The options, until the keys have their types: the default rate depends on those.
    untyped: Option<Box<Builder>>,
    stop: Stop,
}

enum State {
    /// The size is known, and keys go straight in.
    Filling(Box<Filling>),
    Collecting(Box<Collector>),
    /// Part of a batch was lost, so a filter would deny some keys.
    Failed(ErrorKind),
}

impl StreamBuilder {
    pub(super) fn start(options: &Builder) -> Result<Self, Error> {
        let recipe = Recipe::of(options)?;
        let whole = Reliance::Whole {
            capacity: options.capacity,
        };
        let reliance = match recipe.kind() {
            Kind::Bloom | Kind::Prefix | Kind::Growing | Kind::Threshold => Some(whole),
            Kind::Line => Some(Reliance::Fingerprint),
            Kind::Fuse | Kind::Quotient | Kind::Window => None,
        };
        let (common, budget) = (options.common()?, recipe.budget(options.memory)?);
        let state = match recipe.start(&common, options.capacity, budget)? {
            Some(filter) => State::Filling(Box::new(Filling::new(filter, budget)?)),
            None => {
                let workers = Workers::new(options.threads).stopping_by(options.stop.clone());
                let collector = Collector::new(recipe, workers, budget)?;
                #[cfg(feature = "std")]
                let collector = collector.taking_values(&options.values);
                State::Collecting(Box::new(collector))
            }
        };
        Ok(Self {
            untyped: common.schema.is_open().then(|| options.clone().into()),
            blocks: Blocks::default(),
            excepted_blocks: Blocks::default(),
            #[cfg(feature = "std")]
            valued_blocks: Default::default(),
            common,
            state,
            survey: reliance.map(BitSurvey::new),
            excluded: (!recipe.kind().takes_inserts()).then(|| Excluded::new(budget)),
            stop: options.stop.clone(),
        })
    }

    /// Carries on with a filter that takes inserts.
    ///
    /// # Errors
    ///
    /// If the filter takes no inserts.
    pub fn resume(filter: AnyFilter) -> Result<Self, Error> {
        filter.check_room(0)?;
        Ok(Self {
            common: filter.common().clone(),
            state: State::Filling(Box::new(Filling::new(filter, Budget::UNLIMITED)?)),
            // The keys to come may be any slice of the whole, such as the end of a sorted list.
            survey: None,
            excluded: None,
            blocks: Blocks::default(),
            excepted_blocks: Blocks::default(),
            #[cfg(feature = "std")]
            valued_blocks: Default::default(),
            untyped: None,
            stop: Stop::default(),
        })
    }

    /// The seed and the key rules.
    pub fn hasher(&self) -> &KeyHasher {
        &self.common.schema.hasher
    }

    pub(crate) fn takes_inserts(&self) -> bool {
        self.excluded.is_none()
    }

    pub(crate) fn schema(&self) -> Schema {
        self.common.schema
    }

    /// Comes before the keys that have settled `schema` go in.
    fn set_schema(&mut self, schema: Schema) -> Result<(), Error> {
        let key_types = schema.hasher.key_types();
        if let Some(options) = self.untyped.take_if(|_| !schema.is_open())
            && key_types
                .into_iter()
                .flat_map(KeyTypes::parts)
                .any(KeyType::can_cover)
            && !matches!(self.state, State::Failed(_))
        {
            let typed = Self::start(&Builder {
                key_types,
                ..*options
            });
            *self = typed.inspect_err(|error| self.fail(error.kind()))?;
        }
        self.common.schema = schema;
        Ok(())
    }

    /// As [`Insert::adopt`].
    pub fn adopt(&mut self, hasher: &KeyHasher) -> Result<(), Error> {
        self.set_schema(self.common.schema.united(Schema::new(*hasher))?)?;
        match &mut self.state {
            State::Filling(filling) => filling.filter.adopt(hasher),
            State::Collecting(_) | State::Failed(_) => Ok(()),
        }
    }

    /// As [`Insert::insert_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_many<K: Key + Sync>(&mut self, keys: &[K]) -> Result<(), Error> {
        let mut schema = self.common.schema;
        if !schema.fit_after_first(keys) {
            return self.insert_each(keys.iter());
        }
        self.set_schema(schema)?;
        let hashing = self.common.hashing();
        let outcome = match &mut self.state {
            State::Failed(kind) => return Err(failed(*kind)),
            State::Filling(filling) => {
                hashing.with_hashes(keys, |hashes| filling.insert(schema, hashes))
            }
            State::Collecting(collector) => collector.collect(keys, |keys, hashes| {
                hashing.hasher.hash_many_at(hashing.level, keys, hashes)
            }),
        };
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    /// [`Self::insert_many`] on this thread alone.
    pub(super) fn insert_each(
        &mut self,
        keys: impl ExactSizeIterator<Item: Key>,
    ) -> Result<(), Error> {
        let (mut schema, mut blocks) = (self.common.schema, Questions::default());
        let hashes =
            schema.admit_each_keeping(keys, (!self.takes_inserts()).then_some(&mut blocks))?;
        self.insert_hashed(schema, &hashes)?;
        self.insert_blocks(&blocks)
    }

    /// Follows [`Self::insert_hashed`], for the blocks of addresses among its keys.
    pub(crate) fn insert_blocks(&mut self, blocks: &Questions) -> Result<(), Error> {
        let Some(Excluded { budget, .. }) = self.excluded else {
            assert!(blocks.spans().is_empty(), "its hashers refuse blocks");
            return Ok(());
        };
        let outcome = self.blocks.extend(blocks.spans(), budget);
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    /// As [`Insert::insert_hash_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_hash_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        let mut schema = self.common.schema;
        schema.admit_hashes();
        self.insert_hashed(schema, hashes)
    }

    /// As [`Insert::insert_text_many`]. It can also fail to spill, or pass the memory cap.
    pub fn insert_text_many<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<(), Error> {
        self.insert_each(spelled(texts))
    }

    /// Inserts the hashes of keys that have been admitted to `schema`.
    pub(crate) fn insert_hashed(&mut self, schema: Schema, hashes: &[u64]) -> Result<(), Error> {
        let schema = self.prepare_for(schema, hashes)?;
        let outcome = match &mut self.state {
            State::Failed(kind) => return Err(failed(*kind)),
            State::Filling(filling) => filling.insert(schema, Hashes::Given(hashes)),
            State::Collecting(collector) => {
                collector.collect(hashes, |from, to| to.copy_from_slice(from))
            }
        };
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    /// Takes over what the keys of `hashes` have settled, and gives the schema that results.
    fn prepare_for(&mut self, schema: Schema, hashes: &[u64]) -> Result<Schema, Error> {
        let schema = self.common.schema.united(schema)?;
        if !hashes.is_empty() {
            self.set_schema(schema)?;
        }
        if let (Some(survey), Some(KeyType::Hash)) = (&mut self.survey, schema.hasher.key_type()) {
            survey.note(hashes);
        }
        Ok(schema)
    }

    /// Ends the build: it lacks some keys, so every later call fails.
    pub(crate) fn fail(&mut self, kind: ErrorKind) {
        if !matches!(self.state, State::Failed(_)) {
            self.state = State::Failed(kind);
        }
    }

    /// Makes `keys` exceptions: they never match, even if they are also inserted, before or after.
    ///
    /// Only those that would otherwise pass are stored, in 8 bytes each, and they are looked at
    /// only after a "maybe". The exception `.a.example` also clears the names beneath it that
    /// have no nearer entry. IP addresses and their blocks are all stored, exactly, and always win.
    ///
    /// An exception is known by its 64-bit hash, so another key with the very same hash is turned
    /// away too. That never happens to 64-bit integers; among other keys, one pair in 2^64 has one hash.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let (denied, allowed) = (Vec::from_iter(0..1000), Vec::from_iter(999..100_000));
    /// let mut stream = Builder::new().stream()?;
    /// stream.insert_many(&denied)?;
    /// stream.exclude_many(&allowed)?;
    /// let filter = stream.finish()?;
    /// assert!(filter.contains(&998) && !allowed.iter().any(|key| filter.contains(key)));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::insert_many`]; and, even with no keys, if the kind takes inserts.
    pub fn exclude_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.exclude_keys(keys.iter())
    }

    /// [`Self::exclude_many`] for the keys that `texts` spell; see [`KeyHasher::hash_text`].
    pub fn exclude_text_many<T: AsRef<[u8]>>(&mut self, texts: &[T]) -> Result<(), Error> {
        self.exclude_keys(spelled(texts))
    }

    fn exclude_keys(&mut self, keys: impl ExactSizeIterator<Item: Key>) -> Result<(), Error> {
        let mut hasher = hasher_for_exceptions(self.common.schema.with_lengths(Lengths::UNKNOWN));
        let hashes = hasher.hash_each(keys)?;
        self.exclude_hashed(&hasher, &hashes)
    }

    /// [`Self::exclude_many`] for hashes. A filter of names or addresses refuses them: a hash does
    /// not tell what covers its key.
    pub fn exclude_hash_many(&mut self, hashes: &[u64]) -> Result<(), Error> {
        let mut schema = self.common.schema;
        schema.admit_hashes();
        let key_type = schema.hasher.key_type().filter(|it| it.can_cover());
        if let Some(key_type) = key_type.filter(|_| !hashes.is_empty()) {
            return Err(error!(
                KeyMismatch,
                "a filter of {key_type} keys takes its exceptions as keys, not as hashes"
            ));
        }
        self.exclude_hashed(&hasher_for_exceptions(schema), hashes)
    }

    /// Excludes the batch of a [`hasher_for_exceptions`].
    pub(crate) fn exclude_hashed(
        &mut self,
        hasher: &CheckedHasher,
        hashes: &[u64],
    ) -> Result<(), Error> {
        let questions = hasher.questions(hashes);
        // Only the type is taken over: the lengths of hex keys are those of the members.
        if !hashes.is_empty() && !self.takes_inserts() {
            let own = self.common.schema;
            self.set_schema(own.united(hasher.schema().with_lengths(own.lengths()))?)?;
        }
        let Some(excluded) = &mut self.excluded else {
            let fixed = Kind::names_where(|kind| !kind.takes_inserts());
            return Err(error!(
                InvalidOption,
                "a filter that takes inserts can have no exceptions; a {fixed} filter can"
            ));
        };
        if let State::Failed(kind) = self.state {
            return Err(failed(kind));
        }
        let outcome = match hasher.hasher().key_type() {
            Some(KeyType::Ip) => self
                .excepted_blocks
                .extend(questions.spans(), excluded.budget),
            // A name would also pass through any entry above it.
            Some(KeyType::Domain) => excluded.extend(questions.lineages().zip(hashes).flat_map(
                |(lineage, &hash)| {
                    let entries = lineage.iter().flat_map(|ancestor| ancestor.entries());
                    entries.map(move |asked| [asked, hash])
                },
            )),
            _ => excluded.extend(hashes.iter().map(|&hash| [hash, hash])),
        };
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    /// The filter of all the keys.
    ///
    /// # Errors
    ///
    /// If it is overfull, or memory runs out. A line filter that is itself larger
    /// than the memory cap can only be [saved](Self::save).
    ///
    /// A new build also refuses a caller's hashes that are so weak that the filter would pass
    /// far more than its rate, as a Bloom filter of 32-bit hashes would; see
    /// [`contains_hash`](crate::Filter::contains_hash).
    pub fn finish(mut self) -> Result<AnyFilter, Error> {
        self.stop.check()?;
        let excluded = self.excluded.take().filter(|excluded| !excluded.is_empty());
        let mut filter = self.finish_structure()?;
        if let Some(excluded) = excluded {
            filter.common_mut().sections.exceptions = excluded.needed_by(&filter)?;
        }
        Ok(filter)
    }

    /// Comes before the structure is built.
    fn close(&mut self) -> Result<(), Error> {
        self.common.sections.blocks = self.blocks.take();
        self.common.sections.excepted_blocks = self.excepted_blocks.take();
        #[cfg(feature = "std")]
        self.store_owners();
        self.survey.as_ref().map_or(Ok(()), BitSurvey::check)
    }

    fn finish_structure(mut self) -> Result<AnyFilter, Error> {
        self.close()?;
        match self.state {
            State::Failed(kind) => Err(failed(kind)),
            State::Collecting(collector) => collector.finish(self.common),
            State::Filling(filling) => filling.finish(),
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
        self.write(&OutputFile::new(path)?, |_, _| Ok(()))
    }

    /// As [`Self::save`]. `look` sees the filter before it replaces the file, and can refuse that.
    #[cfg(feature = "std")]
    pub(crate) fn save_and_look<T>(
        self,
        output: &OutputFile,
        look: impl FnOnce(&AnyFilter) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.write(output, |held, draft| match held {
            Some(filter) => look(&filter),
            None => look(&super::draft::mapped(draft)?),
        })
    }

    /// `then` gets the filter, unless it is only in the file, and the file.
    #[cfg(feature = "std")]
    fn write<T>(
        mut self,
        output: &OutputFile,
        then: impl FnOnce(Option<AnyFilter>, &std::fs::File) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.common.schema.check_storable()?;
        let stop = self.stop.clone();
        if matches!(&self.state, State::Collecting(collector) if collector.has_spilled()) {
            self.close()?;
        }
        output.replace(|file| {
            let held = match self.state {
                State::Collecting(collector) if collector.has_spilled() => {
                    collector.write_spilled(self.common, file)?;
                    if let Some(excluded) = self.excluded.filter(|excluded| !excluded.is_empty()) {
                        super::draft::add_exceptions(excluded, file)?;
                    }
                    None
                }
                _ => {
                    let filter = self.finish()?;
                    crate::Filter::write_to(&filter, &mut *file)?;
                    Some(filter)
                }
            };
            let outcome = then(held, file)?;
            // The sync can take long, and whoever stops the build during it wants the old file.
            file.sync_all()?;
            stop.check().map(|()| outcome)
        })
    }
}

/// It keeps every entry through which a name could pass, as the members may be yet to come.
pub(crate) fn hasher_for_exceptions(schema: Schema) -> CheckedHasher {
    let (reach, all_cover) = (Reach::BeneathTopLevel, true);
    CheckedHasher::new(schema, Role::Questions(Scope { reach, all_cover }))
}

fn spelled<T: AsRef<[u8]>>(texts: &[T]) -> impl ExactSizeIterator<Item = KeyRef<'_>> {
    texts.iter().map(|text| KeyRef::Spelled(text.as_ref()))
}

fn failed(kind: ErrorKind) -> Error {
    Error::new(
        kind,
        "the build lost keys in an earlier failure; start it again".into(),
    )
}

impl core::fmt::Debug for StreamBuilder {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("StreamBuilder")
            .field("hasher", self.hasher())
            .finish_non_exhaustive()
    }
}
