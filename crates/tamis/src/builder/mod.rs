//! The front door: options in, any kind of filter out.

mod blocks;
mod collector;
mod distinct;
#[cfg(feature = "std")]
mod draft;
mod excluded;
mod filling;
mod options;
mod recipe;
mod shortcuts;
#[cfg(feature = "std")]
mod spill;
mod stream;
#[cfg(feature = "std")]
mod values;
mod weak_hashes;

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;

use recipe::Recipe;
pub use stream::StreamBuilder;
pub(crate) use stream::hasher_for_exceptions;
#[cfg(feature = "std")]
pub use values::{AsValue, Merge, MergedValues, ValueRef, naming_key};

use crate::base::error::{Error, error};
use crate::base::warning::{Warning, WarningKind};
use crate::base::workers::Stop;
use crate::key::Lengths;
use crate::traits::common::Common;
use crate::traits::filter::Filter;
use crate::traits::rate::{self, MAX_KEYS, Percent};
use crate::{
    AnyFilter, Key, KeyHasher, KeyType, KeyTypes, Kind, LinePlan, ThresholdOptions, Window,
    WindowFilter,
};

/// The default rate where a false positive is final: a line is dropped, or a name is blocked.
const FINAL_FPR: f64 = 1e-9;

/// [`Builder::build_from_iter`] takes this many keys at a time.
const KEYS_AT_ONCE: usize = 4096;

/// Builds any kind of filter.
///
/// With no options it makes the smallest filter of a fixed set at a rate of
/// 1/256. Options are checked when the build starts. The bytes do not depend on
/// threads, the memory cap or the CPU; nor on the order of the keys, except in a
/// growing filter.
///
/// ```
/// use tamis::{Builder, Filter, Insert, Kind};
///
/// let fixed = Builder::new().kind(Kind::Fuse).fpr(0.004).build(&[1, 2, 3])?;
/// assert!(fixed.contains(&2));
///
/// let mut open = Builder::new().capacity(1000).ignore_case(true).build(&["Ash"])?;
/// open.insert("Elm")?;
/// assert!(open.contains("ASH") && open.contains("elm"));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    kind: Option<Kind>,
    fpr: Option<f64>,
    bits_per_key: Option<f64>,
    capacity: Option<u64>,
    seed: u64,
    key_types: Option<KeyTypes>,
    trim: bool,
    ignore_case: bool,
    ignore_repeats: bool,
    threads: usize,
    memory: Option<u64>,
    threshold: Option<ThresholdOptions>,
    note: String,
    allows_overfill: bool,
    key_lengths: Lengths,
    stop: Stop,
    #[cfg(feature = "std")]
    values: values::ValueOptions,
}

impl Builder {
    /// A builder with no options set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kind of filter. By default it is [`Kind::Line`], or [`Kind::Bloom`]
    /// with a [capacity](Self::capacity); a later release may choose otherwise.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// The highest acceptable false-positive rate, at capacity; by default 1/256.
    ///
    /// Where an answer is final the default is 1e-9, if the kind can reach it. That is so for a
    /// growing filter, which calls keys repeats, and for [domain names](KeyType::Domain) and
    /// [IP addresses](KeyType::Ip), also as one part of a key.
    ///
    /// A filter with values may also have the rate 1.
    ///
    /// It leaves out absent keys that share a whole hash with a member: one in
    /// 2^64 for each key. [`Filter::fpr`](crate::Filter::fpr) includes them.
    pub fn fpr(mut self, fpr: f64) -> Self {
        self.fpr = Some(fpr);
        self
    }

    /// The size, in place of a [rate](Self::fpr): from 1 to 128 bits a key.
    ///
    /// A kind with fixed sizes takes the largest that fits. Small sets may take
    /// more: under 1 KiB, a Bloom or threshold filter rounds up to whole blocks.
    pub fn bits_per_key(mut self, bits_per_key: f64) -> Self {
        self.bits_per_key = Some(bits_per_key);
        self
    }

    /// How many keys a Bloom or prefix filter is sized for, or a growing filter's first stage.
    ///
    /// By default, the distinct keys that the build is given. With a capacity,
    /// keys go straight into the filter, and too many fail the build.
    ///
    /// For a quotient filter it is the most keys that it will ever hold; by default
    /// [2^32](crate::QuotientFilter::DEFAULT_CAPACITY).
    pub fn capacity(mut self, capacity: u64) -> Self {
        self.capacity = Some(capacity);
        self
    }

    /// Whether a Bloom filter takes keys past its capacity, at an ever higher rate, with no error.
    /// The filter remembers it.
    pub fn allow_overfill(mut self, allow: bool) -> Self {
        self.allows_overfill = allow;
        self
    }

    /// The seed of the hash functions; by default 0. See [`KeyHasher`].
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// The type of the keys. By default, that of the first key.
    pub fn key_type(self, key_type: KeyType) -> Self {
        self.key_types(key_type.into())
    }

    /// The type of each part of the keys. By default, those of the first key.
    pub fn key_types(mut self, key_types: KeyTypes) -> Self {
        self.key_types = Some(key_types);
        self
    }

    /// The [lengths](crate::CheckedHasher::key_lengths) in bytes of the hex keys, for the filter to record.
    ///
    /// A build that sees its keys measures them itself. A [plan](Self::line_plan) sees only hashes.
    pub fn key_lengths(mut self, lengths: &[u64]) -> Self {
        let each = lengths
            .iter()
            .map(|&bytes| Lengths::of(bytes.try_into().unwrap_or(usize::MAX)));
        self.key_lengths = each.fold(Lengths::NONE, Lengths::with);
        self
    }

    /// Whether to drop ASCII white space around text keys, in the build and in every query.
    pub fn trim(mut self, trim: bool) -> Self {
        self.trim = trim;
        self
    }

    /// Whether to ignore case in text keys, in the build and in every query.
    ///
    /// It goes by Unicode's case folding, and a composed letter equals a decomposed one. Without
    /// the feature `unicode`, a key that is not ASCII is refused.
    pub fn ignore_case(mut self, ignore_case: bool) -> Self {
        self.ignore_case = ignore_case;
        self
    }

    /// Whether to make a quotient filter that tells new keys from seen ones, and takes no removals.
    ///
    /// It keeps one copy of a key, however often that comes. Unless a [rate](Self::fpr) is asked
    /// for, it keeps the key's whole 64-bit hash, so only a collision of hashes can make a new key
    /// pass for a repeat. It then holds up to 2^34 keys, in 7 to 9 bytes each.
    ///
    /// ```
    /// use tamis::{Builder, Insert};
    ///
    /// let mut seen = Builder::new().ignore_repeats(true).build(&["ash"; 1000])?;
    /// assert!(!seen.insert("ash")? && seen.insert("elm")?);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn ignore_repeats(mut self, ignore_repeats: bool) -> Self {
        self.ignore_repeats = ignore_repeats;
        self
    }

    /// The most threads to use; by default, or with 0, all cores. Without the `rayon` feature, one.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// The most memory that the build may take, in bytes: at least 32 MiB. By default there is no cap.
    ///
    /// A line filter then spills hashes to unlinked files in [`std::env::temp_dir`],
    /// 8 bytes a key or 12 with values, and [`StreamBuilder::save`] writes it piece by piece. Another
    /// kind that would pass the cap fails. Of the cap, 12 MiB and an eighth are
    /// left to the rest of the process.
    #[cfg(feature = "std")]
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Makes the build fail with [`ErrorKind::Stopped`](crate::ErrorKind::Stopped) once another thread sets `flag`.
    ///
    /// It stops at the end of the step that it is in, and replaces no file after that.
    pub fn stop_when(mut self, flag: Arc<AtomicBool>) -> Self {
        self.stop = Stop(Some(flag));
        self
    }

    /// The shape of a threshold filter. It implies [`Kind::Threshold`], and is an error with another kind.
    pub fn threshold(mut self, options: ThresholdOptions) -> Self {
        self.threshold = Some(options);
        self
    }

    /// A text of at most 65,536 bytes to store with the filter, such as where its keys came from.
    ///
    /// [`Filter::note`](crate::Filter::note) gives it back.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.note = note.into();
        self
    }

    /// The default rate of a `kind` whose answers are final, if no rate or size is asked for.
    fn final_fpr(&self, kind: Kind) -> Option<f64> {
        let is_final = kind == Kind::Growing || self.has_covering_keys();
        (is_final && self.fpr.is_none() && self.bits_per_key.is_none()).then_some(FINAL_FPR)
    }

    /// Whether names or addresses are among the parts of the keys.
    fn has_covering_keys(&self) -> bool {
        let mut parts = self.key_types.into_iter().flat_map(KeyTypes::parts);
        parts.any(KeyType::can_cover)
    }

    fn common(&self) -> Result<Common, Error> {
        let mut common = Common::new(self.hasher());
        common.schema = common.schema.with_lengths(self.key_lengths);
        common.sections.set_note(&self.note)?;
        if self.allows_overfill {
            common.sections.allow_overfill();
        }
        Ok(common)
    }

    /// The hasher that the filter will have.
    pub fn hasher(&self) -> KeyHasher {
        KeyHasher::new(self.seed, self.key_types, self.trim, self.ignore_case)
    }

    /// The ways in which `built`, a filter that these options made, is not what they asked for.
    pub fn warnings(&self, built: &impl Filter) -> Vec<Warning> {
        // No filter can turn away an absent key whose whole hash is that of a member.
        let collisions = self.fpr.and_then(|asked| {
            let keys = built.key_count();
            let is_raised = rate::with_hash_collisions(0.0, keys) > asked / 100.0 && built.fpr() > asked;
            is_raised.then(|| {
                let (from, to) = (Percent(asked), Percent(built.fpr()));
                alloc::format!("with {keys} keys, 64-bit hashes that collide raise the rate from {from} to {to}")
            })
        });
        Vec::from_iter(
            collisions.map(|message| Warning::new(WarningKind::Collisions, message, None)),
        )
    }

    /// A filter of `keys`, which may repeat.
    ///
    /// Integers are keys, and are hashed. For a filter to ask with
    /// [`contains_hash`](crate::Filter::contains_hash), use [`Self::build_from_hashes`].
    ///
    /// # Errors
    ///
    /// If the options do not suit each other or the keys, or memory runs out.
    pub fn build<K: Key + Sync>(&self, keys: &[K]) -> Result<AnyFilter, Error> {
        let mut stream = self.stream()?;
        stream.insert_many(keys)?;
        stream.finish()
    }

    /// As [`Self::build`], for keys that are in no slice. They are hashed as they come, on one thread.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let words = Builder::new().build_from_iter("ash elm oak".split(' '))?;
    /// assert!(words.contains("elm"));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn build_from_iter(&self, keys: impl IntoIterator<Item: Key>) -> Result<AnyFilter, Error> {
        let (mut stream, mut keys) = (self.stream()?, keys.into_iter().fuse());
        for first in (0..).step_by(KEYS_AT_ONCE) {
            let batch = Vec::from_iter(keys.by_ref().take(KEYS_AT_ONCE));
            if batch.is_empty() {
                break;
            }
            stream
                .insert_each(batch.iter())
                .map_err(|error| error.after_keys(first))?;
        }
        stream.finish()
    }

    /// A filter of `hashes`, which may repeat, to ask with [`contains_hash`](crate::Filter::contains_hash).
    ///
    /// # Errors
    ///
    /// As [`Self::build`], and as [`StreamBuilder::finish`] if the hashes are weak.
    pub fn build_from_hashes(&self, hashes: &[u64]) -> Result<AnyFilter, Error> {
        let mut stream = self.stream()?;
        stream.insert_hash_many(hashes)?;
        stream.finish()
    }

    /// Starts a build that takes its keys in batches, as keys, texts or hashes.
    ///
    /// # Errors
    ///
    /// If the options do not suit each other, or memory runs out.
    pub fn stream(&self) -> Result<StreamBuilder, Error> {
        StreamBuilder::start(self)
    }

    /// An empty window filter with this builder's rate, seed, key rules and note.
    ///
    /// Unless a [rate](Self::fpr) is asked for, it keeps whole hashes; see [`Self::ignore_repeats`].
    /// A window of time also takes a [capacity](Self::capacity): the most distinct keys that come
    /// in any 1.15 windows. Past it, a new key is refused.
    ///
    /// # Errors
    ///
    /// If another kind or a size is asked for, and as [`WindowFilter::new`].
    pub fn window(&self, window: Window) -> Result<WindowFilter, Error> {
        let is_other_kind = self
            .kind
            .is_some_and(|kind| !matches!(kind, Kind::Quotient | Kind::Window));
        if is_other_kind || self.threshold.is_some() || self.bits_per_key.is_some() {
            return Err(error!(
                InvalidOption,
                "a window filter is a quotient filter with a false-positive rate; it takes no other kind, and no bits a key"
            ));
        }
        if self.memory.is_some() {
            return Err(error!(
                InvalidOption,
                "a window filter takes no memory cap; its window and its capacity bound its size"
            ));
        }
        WindowFilter::empty(self.common()?, window, self.capacity, self.fpr)
    }

    /// Plans a line filter of exactly `distinct_keys` distinct hashes, to be built in pieces.
    ///
    /// Set the [key type](Self::key_type): a plan sees only hashes.
    ///
    /// # Errors
    ///
    /// If the options are not those of a line filter, or there are more than 2^40 keys.
    pub fn line_plan(&self, distinct_keys: u64) -> Result<LinePlan, Error> {
        self.plan_with(self.common()?, distinct_keys)
    }

    fn plan_with(&self, common: Common, distinct_keys: u64) -> Result<LinePlan, Error> {
        let Recipe::Line(bits) = Recipe::of(self)? else {
            return Err(error!(
                WrongKind,
                "only a line filter can be built in pieces"
            ));
        };
        if distinct_keys > MAX_KEYS {
            return Err(error!(
                InvalidOption,
                "a line filter takes at most 2^40 keys, not {distinct_keys}"
            ));
        }
        Ok(LinePlan::new(common, bits, distinct_keys))
    }
}
