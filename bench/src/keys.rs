//! The members of a filter, and endless supplies of present and absent keys.

use std::ops::Range;

use fastrand::Rng;
use tamis_bench_contest::Keys;

use crate::options::Workload;

pub const SEED: u64 = 1;

/// MurmurHash3's finaliser. It is a bijection, so different indices give different keys.
pub fn key_at(index: usize) -> u64 {
    let mut key = index as u64 + 1;
    key = (key ^ (key >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ (key >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ (key >> 33)
}

/// The value that belongs to each key. They are spread evenly over all 256.
pub fn values_of(keys: Keys) -> Vec<u8> {
    let value = |bits: u64| key_at((bits >> 1) as usize) as u8;
    match keys {
        Keys::Integers(keys) | Keys::Hashes(keys) => keys.iter().copied().map(value).collect(),
        Keys::Strings(keys) => {
            let first_letters = |key: &&str| u64::from_be_bytes(key.as_bytes().as_chunks().0[0]);
            keys.iter().map(first_letters).map(value).collect()
        }
    }
}

/// Keys in the form of a column: integers, or strings that lie one after another.
pub enum Column {
    Integers(Vec<u64>),
    Strings { text: String, lengths: Vec<u8> },
}

impl Column {
    /// The keys with these numbers. Different numbers give different keys.
    pub fn new(workload: Workload, numbers: impl Iterator<Item = usize>) -> Self {
        if workload != Workload::Strings {
            return Self::Integers(numbers.map(key_at).collect());
        }
        let mut text = Vec::new();
        let lengths = numbers
            .map(|number| push_string(number, &mut text))
            .collect();
        let text = String::from_utf8(text).expect("letters are ASCII");
        Self::Strings { text, lengths }
    }

    pub fn with_keys<R>(&self, body: impl FnOnce(Keys) -> R) -> R {
        match self {
            Self::Integers(keys) => body(Keys::Integers(keys)),
            Self::Strings { text, lengths } => {
                let mut rest = text.as_str();
                let strings = lengths.iter().map(|&length| {
                    let string;
                    (string, rest) = rest.split_at(length.into());
                    string
                });
                body(Keys::Strings(&strings.collect::<Vec<_>>()))
            }
        }
    }
}

/// From 8 to 24 letters, like words and host names, of a length that no branch predicts.
/// The first eight spell the number.
fn push_string(number: usize, text: &mut Vec<u8>) -> u8 {
    let random = key_at(number);
    let spelled = (0..8).map(|place| (number >> (5 * place)) as u8);
    let filler = (0..(random >> 48) % 17).map(|place| (random >> (3 * place)) as u8);
    let start = text.len();
    text.extend(spelled.chain(filler).map(|bits| b'@' + bits % 32));
    (text.len() - start) as u8
}

/// Draws the keys of queries. The members are the numbers below a count, and no absent key is
/// drawn twice.
pub struct Supply {
    workload: Workload,
    members: Range<usize>,
    next_absent: usize,
    rng: Rng,
}

impl Supply {
    pub fn new(workload: Workload, member_count: usize) -> Self {
        Self {
            workload,
            members: 0..member_count,
            next_absent: member_count,
            rng: Rng::with_seed(SEED),
        }
    }

    pub fn draw(&mut self, present: bool, count: usize) -> Column {
        if present {
            let numbers = (0..count).map(|_| self.rng.usize(self.members.clone()));
            return Column::new(self.workload, numbers);
        }
        self.next_absent += count;
        Column::new(self.workload, self.next_absent - count..self.next_absent)
    }

    /// Members that all differ. There are at least `count`.
    pub fn draw_distinct(&mut self, count: usize) -> Column {
        let first = self
            .rng
            .usize(self.members.start..=self.members.end - count);
        Column::new(self.workload, first..first + count)
    }
}
