//! The Bloom filters that the essays compare against.
//!
//! The blocked ones draw blocks and probes from a hash just as the threshold
//! filter does, so they differ from it only in where a key goes.

use tamis::unstable::threshold::{Choices, positions};

use crate::anatomy::Balance;
use crate::setup::mean;

/// One cache line of a blocked filter.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block([u64; 8]);

impl Block {
    /// Sets the probes of `hash` among the first `width` bits.
    pub fn insert(&mut self, hash: u64, probes: u32, width: u32) {
        positions(hash, probes, width).for_each(|bit| self.0[bit / 64] |= 1 << (bit % 64));
    }

    /// The chance that the probes of an absent key all find set bits.
    pub fn rate(&self, probes: u32, width: u32) -> f64 {
        fill_rate(&self.0, width as usize, probes)
    }

    fn contains(&self, hash: u64, probes: u32) -> bool {
        let found = |all, bit: usize| all & self.0[bit / 64] >> (bit % 64);
        positions(hash, probes, 512).fold(1, found) == 1
    }
}

fn fill_rate(words: &[u64], width: usize, probes: u32) -> f64 {
    let ones: u64 = words.iter().map(|word| u64::from(word.count_ones())).sum();
    (ones as f64 / width as f64).powi(probes as i32)
}

/// A classic Bloom filter, whose probes fall anywhere.
pub struct Classic {
    words: Vec<u64>,
    probes: u32,
}

impl Classic {
    /// The filter of `hashes`.
    pub fn new(hashes: &[u64], bits_per_key: f64, probes: u32) -> Self {
        let mut words = vec![0; (hashes.len() as f64 * bits_per_key) as usize / 64];
        for &hash in hashes {
            for bit in Self::positions(hash, probes, words.len()) {
                words[bit / 64] |= 1 << (bit % 64);
            }
        }
        Self { words, probes }
    }

    /// The top bits of a linear congruential generator that starts at `hash`.
    fn positions(mut hash: u64, probes: u32, words: usize) -> impl Iterator<Item = usize> {
        (0..probes).map(move |_| {
            hash = hash.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(1);
            ((u128::from(hash) * words as u128 * 64) >> 64) as usize
        })
    }

    /// Stops at the first clear bit.
    pub fn contains(&self, hash: u64) -> bool {
        Self::positions(hash, self.probes, self.words.len())
            .all(|bit| self.words[bit / 64] >> (bit % 64) & 1 == 1)
    }

    /// The exact false-positive rate.
    pub fn rate(&self) -> f64 {
        fill_rate(&self.words, self.words.len() * 64, self.probes)
    }
}

/// Where a blocked filter puts a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// In its first block.
    OneBlock,
    /// In whichever of its two blocks has fewer keys, the first if they tie.
    EmptierOfTwo,
}

/// A Bloom filter of 512-bit blocks with no thresholds.
pub struct Blocked {
    blocks: Vec<Block>,
    loads: Vec<u32>,
    probes: u32,
    rule: Rule,
}

impl Blocked {
    /// The filter of `hashes`, inserted in the order given.
    pub fn new(rule: Rule, hashes: &[u64], bits_per_key: f64, probes: u32) -> Self {
        let count = (hashes.len() as f64 * bits_per_key) as usize / 512;
        let (mut blocks, mut loads) = (vec![Block::default(); count], vec![0; count]);
        for &hash in hashes {
            let Choices {
                first_block,
                second_block,
                ..
            } = Choices::of(hash, count, 0);
            let moves = rule == Rule::EmptierOfTwo && loads[second_block] < loads[first_block];
            let home = if moves { second_block } else { first_block };
            blocks[home].insert(hash, probes, 512);
            loads[home] += 1;
        }
        Self {
            blocks,
            loads,
            probes,
            rule,
        }
    }

    /// The answer, and the cache lines read for it. A second block is read
    /// only if the first says no.
    #[inline]
    pub fn look_up(&self, hash: u64) -> (bool, u32) {
        let Choices {
            first_block,
            second_block,
            ..
        } = Choices::of(hash, self.blocks.len(), 0);
        let in_first = self.blocks[first_block].contains(hash, self.probes);
        if self.rule == Rule::OneBlock || in_first || second_block == first_block {
            (in_first, 1)
        } else {
            (self.blocks[second_block].contains(hash, self.probes), 2)
        }
    }

    /// The rate if a lookup were told which block to read. No filter can do that
    /// with two blocks; it shows what their balance would be worth.
    pub fn oracle_rate(&self) -> f64 {
        mean(&self.blocks, |block| block.rate(self.probes, 512))
    }

    /// The false-positive rate, from the blocks' fill.
    pub fn rate(&self) -> f64 {
        let one = self.oracle_rate();
        let blocks_differ = 1.0 - 1.0 / self.blocks.len() as f64;
        match self.rule {
            Rule::OneBlock => one,
            Rule::EmptierOfTwo => one + blocks_differ * one * (1.0 - one),
        }
    }

    /// How evenly the keys are spread.
    pub fn balance(&self) -> Balance {
        Balance::of(&self.loads)
    }
}
