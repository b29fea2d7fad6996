//! The window filter: a quotient filter whose entries carry the time when they were last seen.

mod clock;

use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use clock::{Clock, LABEL_BITS};

use super::QuotientFilter;
use super::shards::Shards;
use super::sizing::Sizing;
use super::table::Repeat;
use crate::base::error::{Error, error};
use crate::base::storage::Buffer;
use crate::container::kind::Kind;
use crate::container::{Header, inconsistent};
use crate::key::KeyHasher;
use crate::traits::batch::Hashes;
use crate::traits::common::Common;
use crate::traits::filter::{Core, Filter, describe};
use crate::traits::forward::{forward_core, forward_filter};
use crate::traits::insert::{Insert, InsertCore};

const MAX_WINDOW_KEYS: u64 = 1 << 39;

/// How long a [`WindowFilter`] remembers a key.
///
/// ```
/// use tamis::{Window, WindowFilter};
///
/// let filter = WindowFilter::new(Window::Keys(1_000_000), 1e-3)?;
/// assert_eq!(filter.window(), Window::Keys(1_000_000));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Window {
    /// While this many more keys are inserted, repeats included: from 1 to 2^39.
    Keys(u64),
    /// For this long, by the time that [`WindowFilter::advance_to`] is told: up to 584 years.
    Time(Duration),
}

impl Window {
    /// Its length, in arrivals or nanoseconds.
    fn length(self) -> Result<u64, Error> {
        match self {
            Self::Keys(keys @ 1..=MAX_WINDOW_KEYS) => Ok(keys),
            Self::Keys(keys) => Err(error!(
                InvalidOption,
                "a window must be from 1 to {MAX_WINDOW_KEYS} keys, not {keys}"
            )),
            Self::Time(Duration::ZERO) => {
                Err(error!(InvalidOption, "a window must be longer than 0"))
            }
            Self::Time(length) => nanoseconds(length),
        }
    }
}

fn nanoseconds(time: Duration) -> Result<u64, Error> {
    let too_long = |_| {
        error!(
            InvalidOption,
            "a window filter counts up to 584 years, not {} seconds",
            time.as_secs()
        )
    };
    time.as_nanos().try_into().map_err(too_long)
}

/// A filter that forgets, for streams with no end.
///
/// A key is remembered for at least the [`Window`] since it was last inserted, and is forgotten
/// within 1.15 windows. An insert tells whether its key is new, and renews it if not; a lookup
/// renews nothing. Memory follows the keys that are remembered, down as well as up. A window of
/// keys that are all distinct takes 19 bits for each at a rate of 0.1%.
///
/// Its calls are those of [`Filter`] and [`Insert`], and its [kind](Filter::kind) is
/// [`Kind::Quotient`], though it takes no removals and no unions. Its file is its own: [`Self::load`] reads it, and
/// [`AnyFilter`](crate::AnyFilter) refuses it as [`WrongKind`](crate::ErrorKind::WrongKind).
///
/// A batch that fails has inserted the keys before [`Error::key_index`], and has set their flags.
/// With an error of the kind [`KeyMismatch`](crate::ErrorKind::KeyMismatch) or
/// [`MalformedKey`](crate::ErrorKind::MalformedKey), or with no index, it has inserted none.
///
/// ```
/// use std::time::Duration;
/// use tamis::{Insert, Window, WindowFilter};
///
/// let mut seen = WindowFilter::new(Window::Time(Duration::from_secs(60)), 1e-6)?;
/// let mut is_new_at = |second| {
///     seen.advance_to(Duration::from_secs(second))?;
///     seen.insert("ash")
/// };
/// assert!(is_new_at(1000)?);
/// assert!(!is_new_at(1060)?);
/// assert!(is_new_at(1130)?);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone)]
pub struct WindowFilter {
    window: Window,
    clock: Clock,
    /// Each has a label. None has expired, so a lookup need not know the time.
    entries: QuotientFilter,
}

impl WindowFilter {
    /// An empty filter whose rate never passes `fpr`.
    ///
    /// A window of time holds up to 2^32 keys at once. [`Builder::window`](crate::Builder::window)
    /// also offers a smaller capacity, which saves a bit a key for each halving, a seed and key rules.
    ///
    /// # Errors
    ///
    /// If the window is empty or too long, or `fpr` is not from 1e-9 to below 1.
    pub fn new(window: Window, fpr: f64) -> Result<Self, Error> {
        Self::empty(Common::new(KeyHasher::default()), window, None, fpr)
    }

    pub(crate) fn empty(
        common: Common,
        window: Window,
        capacity: Option<u64>,
        fpr: f64,
    ) -> Result<Self, Error> {
        let length = window.length()?;
        let capacity = match (window, capacity) {
            (Window::Time(_), _) => capacity,
            (Window::Keys(_), None) => Some(clock::longest_life(length) as u64),
            (Window::Keys(_), Some(_)) => {
                return Err(error!(
                    InvalidOption,
                    "a window of keys is sized by its length and takes no capacity"
                ));
            }
        };
        let shards = Shards::empty(Sizing::new(capacity, fpr)?, LABEL_BITS)?;
        Self::assemble(common, window, 0, shards)
    }

    pub(crate) fn from_parts(header: &Header, storage: Buffer) -> Result<Self, Error> {
        if !header.is_window {
            let kind = header.kind;
            return Err(error!(
                WrongKind,
                "this is a {kind} filter, not a window filter"
            ));
        }
        let (window, now, words) = match header.geometry[..] {
            [0, length, now, ref words @ ..] => (Window::Keys(length), now, words),
            [1, length, now, ref words @ ..] => {
                (Window::Time(Duration::from_nanos(length)), now, words)
            }
            _ => return Err(inconsistent()),
        };
        let shards = Shards::from_words(words, LABEL_BITS, header, storage)?;
        Self::assemble(Common::new(header.hasher), window, now, shards).map_err(|_| inconsistent())
    }

    fn assemble(
        common: Common,
        window: Window,
        now: u64,
        mut shards: Shards,
    ) -> Result<Self, Error> {
        let clock = Clock::new(window.length()?, shards.shard_count(), now);
        shards.set_labels(|shard| clock.label(shard));
        Ok(Self {
            window,
            clock,
            entries: QuotientFilter::of(common, Repeat::Renew, shards),
        })
    }

    /// How long it remembers a key.
    pub fn window(&self) -> Window {
        self.window
    }

    /// The rate that the filter stays under. [`Filter::fpr`] is the rate now.
    pub fn max_fpr(&self) -> f64 {
        self.entries.max_fpr()
    }

    /// The latest time that [`Self::advance_to`] was told, or `None` for a window of keys.
    pub fn now(&self) -> Option<Duration> {
        matches!(self.window, Window::Time(_)).then(|| Duration::from_nanos(self.clock.now()))
    }

    /// Moves the time on to `now`, and forgets the keys that have expired by then.
    ///
    /// The filter reads no clock: its time starts at 0, and a key is seen at the time that it was
    /// last told. So call this before each insert or batch, the first included. Count from any
    /// moment that stays the same when the filter is saved and loaded, such as the Unix epoch.
    ///
    /// An earlier time changes nothing, so a clock that steps back only delays forgetting, until it
    /// has caught up. A window of keys has no use for the time, and ignores it.
    ///
    /// # Errors
    ///
    /// If `now` is past 584 years, memory runs out, or the file was damaged. The time then stays
    /// as it was, though some of the keys that have expired may be gone.
    pub fn advance_to(&mut self, now: Duration) -> Result<(), Error> {
        match self.window {
            Window::Keys(_) => Ok(()),
            Window::Time(_) => self.pass(nanoseconds(now)?.saturating_sub(self.clock.now())),
        }
    }

    fn pass(&mut self, span: u64) -> Result<(), Error> {
        if span <= self.clock.quiet_span() {
            self.clock.pass_quietly(span);
            return Ok(());
        }
        let (level, later) = (
            self.entries.common.level,
            self.clock.at(self.clock.now().saturating_add(span)),
        );
        self.entries.shards.take_over(level)?;
        for shard in 0..self.entries.shards.shard_count() {
            match self.clock.expiring(later, shard) {
                0 => {}
                labels => self.entries.shards.forget(level, shard, labels)?,
            }
        }
        self.entries.shards.set_labels(|shard| later.label(shard));
        self.clock = later;
        Ok(())
    }

    /// How far each insert moves the time, and how many can come before a shard must be swept.
    #[inline]
    fn pace(&self) -> (u64, u64) {
        match self.window {
            Window::Keys(_) => (1, self.clock.quiet_span()),
            Window::Time(_) => (0, u64::MAX),
        }
    }
}

macro_rules! with_entries {
    ($window:expr, |$inner:ident| $body:expr) => {{
        let WindowFilter {
            entries: $inner, ..
        } = $window;
        $body
    }};
}

impl Filter for WindowFilter {
    forward_filter!(with_entries);
}

impl Core for WindowFilter {
    forward_core!(with_entries);

    fn is_window(&self) -> bool {
        true
    }

    fn geometry(&self) -> Vec<u64> {
        let own = match self.window {
            Window::Keys(length) => [0, length, self.clock.now()],
            Window::Time(length) => [1, length.as_nanos() as u64, self.clock.now()],
        };
        own.into_iter().chain(self.entries.shards.words()).collect()
    }
}

impl Insert for WindowFilter {}

impl InsertCore for WindowFilter {
    fn prepare_for_inserts(&mut self) -> Result<(), Error> {
        self.entries.prepare_for_inserts()
    }

    fn insert_single(&mut self, hash: u64) -> Result<bool, Error> {
        let (level, (step, quiet)) = (self.entries.common.level, self.pace());
        if quiet > 0 {
            let is_new = self.entries.shards.insert(level, hash, Repeat::Renew)?;
            self.clock.pass_quietly(step);
            return Ok(is_new);
        }
        // The key is judged by the time before it came, and labelled with the time after.
        let is_new = !self.contains_hash(hash);
        self.pass(step)?;
        self.entries.shards.insert(level, hash, Repeat::Renew)?;
        Ok(is_new)
    }

    fn insert_batch(
        &mut self,
        hashes: Hashes<'_>,
        mut is_new: Option<&mut [bool]>,
    ) -> Result<(), Error> {
        let mut done = 0;
        while done < hashes.count() {
            let (step, quiet) = self.pace();
            let length = quiet.clamp(1, (hashes.count() - done) as u64) as usize;
            let fill = &|first, chunk: &mut [u64]| hashes.write(done + first, chunk);
            let flags = is_new.as_mut().map(|flags| &mut flags[done..][..length]);
            if quiet == 0 {
                let mut hash = [0];
                fill(0, &mut hash);
                let was_new = self
                    .insert_single(hash[0])
                    .map_err(|error| error.at_key(done))?;
                flags.into_iter().for_each(|flags| flags[0] = was_new);
            } else {
                let (level, run) = (
                    self.entries.common.level,
                    Hashes::Lazy {
                        count: length,
                        fill,
                    },
                );
                let outcome = (self.entries.shards).insert_each(
                    level,
                    run,
                    Repeat::Renew,
                    flags,
                    &mut Vec::new(),
                );
                let inserted = outcome
                    .as_ref()
                    .err()
                    .and_then(Error::key_index)
                    .unwrap_or(length);
                self.clock.pass_quietly(step * inserted as u64);
                outcome.map_err(|error| error.at_key(done + inserted))?;
            }
            done += length;
        }
        Ok(())
    }
}

impl fmt::Debug for WindowFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("WindowFilter", self, f)
    }
}
