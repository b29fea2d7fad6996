//! The dimensions of a line filter, and where the parts of its payload lie.

use core::ops::{Range, RangeInclusive};

use super::place::Entry;
use crate::base::error::Result;
use crate::base::storage::padded;
use crate::container::require;

/// Larger buckets make the table smaller, but are harder to spread evenly.
const KEYS_A_BUCKET: u64 = 3072;
/// The most keys that shards average.
pub(super) const KEYS_A_SHARD: u64 = 1 << 20;

// The file format depends on these.
pub(super) const FINGERPRINT_BITS: RangeInclusive<u32> = 4..=32;
/// The planes that every lookup reads.
pub(super) const HEAD_PLANES: usize = 8;

/// What is settled before a build starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    /// Of a fingerprint. With values, there may be none.
    pub(super) bits: u32,
    pub(super) value_bits: u32,
    pub(super) buckets: u32,
}

/// How a build is cut into shards of equally many buckets. The file does not record it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sharding {
    bits: u32,
    buckets_a_shard: u32,
}

impl Sharding {
    pub(super) fn new(key_count: u64) -> Self {
        let bits = key_count.div_ceil(KEYS_A_SHARD).next_power_of_two().ilog2();
        Self {
            bits,
            buckets_a_shard: (key_count >> bits).div_ceil(KEYS_A_BUCKET).max(1) as u32,
        }
    }

    pub(super) fn count(self) -> usize {
        1 << self.bits
    }

    pub(super) fn shard_of(self, hash: u64) -> usize {
        hash.unbounded_shr(u64::BITS - self.bits) as usize
    }

    pub(super) fn buckets(self) -> u32 {
        self.buckets_a_shard << self.bits
    }

    pub(super) fn buckets_of(self, shard: usize) -> Range<u32> {
        shard as u32 * self.buckets_a_shard..(shard as u32 + 1) * self.buckets_a_shard
    }
}

impl Shape {
    /// The words of a block: the fingerprint's, and then the value's.
    #[inline(always)]
    pub(super) fn planes(self) -> usize {
        (self.bits + self.value_bits) as usize
    }

    /// What the stash has for each key: its hash, and a word for its value's code.
    #[inline(always)]
    pub(super) fn stashed_bytes(self) -> usize {
        if self.value_bits == 0 { 8 } else { 16 }
    }

    /// A bit for each of the fingerprint's planes.
    #[inline(always)]
    pub(super) fn fingerprint_mask(self) -> u64 {
        (1 << self.bits) - 1
    }

    /// The code among the parities of all `planes`, and of any words past them.
    #[inline(always)]
    pub(super) fn code_in(self, planes: u64) -> u32 {
        (planes >> self.bits & ((1 << self.value_bits) - 1)) as u32
    }

    #[inline(always)]
    pub(super) fn head_bytes(self) -> usize {
        4 * self.planes().min(HEAD_PLANES)
    }

    #[inline(always)]
    pub(super) fn tail_bytes(self) -> usize {
        4 * self.planes() - self.head_bytes()
    }
}

/// All that the header says of the payload.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub(super) shape: Shape,
    pub(super) blocks: u64,
    /// How many hashes the stash has.
    pub(super) stashed: u64,
}

/// The offsets of the parts of a payload after its heads, and its length.
pub(super) struct Offsets {
    pub(super) tails: u64,
    pub(super) stash: u64,
    pub(super) table: u64,
    pub(super) end: u64,
}

impl Geometry {
    pub(super) const WORDS: usize = 5;

    pub(super) fn from_words(words: [u64; Self::WORDS]) -> Result<Self> {
        let [bits, value_bits, buckets, blocks, stashed] = words;
        let is_fingerprint = u32::try_from(bits).is_ok_and(|bits| FINGERPRINT_BITS.contains(&bits));
        require(value_bits <= 32 && (is_fingerprint || bits == 0 && value_bits > 0))?;
        require((1..=u32::MAX.into()).contains(&buckets))?;
        require(blocks < Entry::BLOCK_LIMIT && stashed < 1 << 48)?;
        let [bits, value_bits, buckets] = [bits, value_bits, buckets].map(|word| word as u32);
        Ok(Self {
            shape: Shape {
                bits,
                value_bits,
                buckets,
            },
            blocks,
            stashed,
        })
    }

    pub(super) fn words(self) -> [u64; Self::WORDS] {
        let Shape {
            bits,
            value_bits,
            buckets,
        } = self.shape;
        [
            bits.into(),
            value_bits.into(),
            buckets.into(),
            self.blocks,
            self.stashed,
        ]
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn offsets(self) -> Offsets {
        let tails = padded(self.blocks * self.shape.head_bytes() as u64);
        let stash = tails + padded(self.blocks * self.shape.tail_bytes() as u64);
        let table = stash + padded(self.stashed * self.shape.stashed_bytes() as u64);
        Offsets {
            tails,
            stash,
            table,
            end: table + padded(8 * u64::from(self.shape.buckets)),
        }
    }
}
