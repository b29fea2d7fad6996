//! The members of a filter, and endless supplies of present and absent keys.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::options::KeyKind;

pub const SEED: u64 = 1;

#[derive(Clone, Copy)]
pub enum Keys<'a> {
    Integers(&'a [u64]),
    Words(&'a [&'a str]),
}

impl Keys<'_> {
    pub fn kind(self) -> KeyKind {
        match self {
            Self::Integers(_) => KeyKind::Integers,
            Self::Words(_) => KeyKind::Words,
        }
    }

    pub fn count(self) -> usize {
        match self {
            Self::Integers(keys) => keys.len(),
            Self::Words(keys) => keys.len(),
        }
    }

    pub fn split_at(self, middle: usize) -> (Self, Self) {
        match self {
            Self::Integers(keys) => (
                Self::Integers(&keys[..middle]),
                Self::Integers(&keys[middle..]),
            ),
            Self::Words(keys) => (Self::Words(&keys[..middle]), Self::Words(&keys[middle..])),
        }
    }
}

pub trait Workload {
    /// The distinct keys that go into the filter.
    fn members(&self) -> Keys<'_>;

    /// The next `count` queries, which are all members or all not.
    fn queries(&mut self, present: bool, count: usize) -> Keys<'_>;
}

/// MurmurHash3's finaliser. It is a bijection, so different indices give different keys.
pub fn key_at(index: usize) -> u64 {
    let mut key = index as u64 + 1;
    key = (key ^ (key >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ (key >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ (key >> 33)
}

/// Random-looking `u64` keys. No absent key is ever asked twice.
pub struct Integers {
    members: Vec<u64>,
    queries: Vec<u64>,
    next_absent: usize,
    rng: Rng,
}

impl Integers {
    pub fn new(member_count: usize) -> Self {
        Self {
            members: (0..member_count).map(key_at).collect(),
            queries: Vec::new(),
            next_absent: member_count,
            rng: Rng::with_seed(SEED),
        }
    }
}

impl Workload for Integers {
    fn members(&self) -> Keys<'_> {
        Keys::Integers(&self.members)
    }

    fn queries(&mut self, present: bool, count: usize) -> Keys<'_> {
        self.queries.clear();
        if present {
            let indices = (0..count).map(|_| self.rng.usize(..self.members.len()));
            self.queries.extend(indices.map(key_at));
        } else {
            let indices = self.next_absent..self.next_absent + count;
            self.next_absent = indices.end;
            self.queries.extend(indices.map(key_at));
        }
        Keys::Integers(&self.queries)
    }
}

/// The distinct words of a list, one a line, in a random order. Queries then walk through the text
/// as through a column, and only the filter misses the cache.
pub fn read_shuffled_words(path: &Path) -> Result<String> {
    /// With fewer, the absent half is too small a sample to check a rate.
    const MIN_WORDS: usize = 50_000;

    let path_name = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path_name}"))?;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let mut words: Vec<&str> = lines.filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words.dedup();
    let count = words.len();
    ensure!(
        count >= MIN_WORDS,
        "{path_name} has {count} distinct lines; {MIN_WORDS} are needed"
    );
    Rng::with_seed(SEED).shuffle(&mut words);
    Ok(words.join("\n"))
}

/// The first words of a list are the members, and the rest are absent. Queries cycle through each.
pub struct Words<'a> {
    members: &'a [&'a str],
    others: &'a [&'a str],
    queries: Vec<&'a str>,
    asked: usize,
}

impl<'a> Words<'a> {
    pub fn new(words: &'a [&'a str], member_count: usize) -> Self {
        let (members, others) = words.split_at(member_count);
        Self {
            members,
            others,
            queries: Vec::new(),
            asked: 0,
        }
    }
}

impl Workload for Words<'_> {
    fn members(&self) -> Keys<'_> {
        Keys::Words(self.members)
    }

    fn queries(&mut self, present: bool, count: usize) -> Keys<'_> {
        let pool = if present { self.members } else { self.others };
        let from_last_stop = pool[self.asked % pool.len()..]
            .iter()
            .chain(pool.iter().cycle());
        self.queries.clear();
        self.queries.extend(from_last_stop.take(count));
        self.asked += count;
        Keys::Words(&self.queries)
    }
}
