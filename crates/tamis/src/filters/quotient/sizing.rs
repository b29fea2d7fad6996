//! How many shards and fingerprints a capacity and a rate need.

use super::table::HEAD_BITS;
use crate::base::error::Result;
use crate::container::kind::Kind;
use crate::traits::rate::{self, MAX_KEYS};

pub(super) const LOWEST_FPR: f64 = 1e-9;
pub(super) const DEFAULT_CAPACITY: u64 = 1 << 32;
/// Entries for each slot at capacity. 0.95 would save 3% of the bits, and slow changes by a fifth.
const FULL_LOAD: f64 = 0.92;
/// Shards bound the pause and the extra memory of growth. Smaller ones would miss out on huge pages.
const LEAST_SHARD_KEYS: u64 = 1 << 21;
const MOST_SHARD_KEYS: u64 = 1 << 28;
const USUAL_SHARDS: u64 = 16;
pub(super) const MAX_SHARDS: u64 = MAX_KEYS / MOST_SHARD_KEYS;

/// What a filter was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sizing {
    pub(crate) capacity: u64,
    pub(crate) max_fpr: f64,
}

impl Sizing {
    pub(crate) fn new(capacity: Option<u64>, max_fpr: f64) -> Result<Self> {
        let capacity = capacity.unwrap_or(DEFAULT_CAPACITY);
        rate::check_reachable(Kind::Quotient, max_fpr, LOWEST_FPR)?;
        rate::check_capacity(capacity, MAX_KEYS)?;
        Ok(Self { capacity, max_fpr })
    }

    /// The number of fingerprints in each shard.
    pub(super) fn fingerprints(self, label_bits: u32) -> impl Iterator<Item = u64> {
        let shards = (1
            << (self.capacity / LEAST_SHARD_KEYS)
                .clamp(1, USUAL_SHARDS)
                .ilog2())
        .max(self.capacity.div_ceil(MOST_SHARD_KEYS).next_power_of_two());
        let (remainder_bits, load) = self.cheapest_remainder(label_bits);
        let quotients = libm::ceil(self.capacity as f64 / shards as f64 / load) as u128;
        // More than there are hashes would tell no more keys apart.
        let most = ((1 << 64) / u128::from(shards)).min((u64::MAX >> label_bits).into());
        (0..shards).map(move |shard| {
            // Nobody fills the default capacity. Unequal shards double at different times, so
            // that memory climbs in small steps; equal ones are all full at the capacity.
            let stagger = if self.capacity == DEFAULT_CAPACITY {
                shard
            } else {
                0
            };
            let quotients = quotients * u128::from(shards + stagger) / u128::from(shards);
            (quotients << remainder_bits).min(most) as u64
        })
    }

    /// The bits of a remainder and the load, at capacity, that reach the rate in the least space.
    fn cheapest_remainder(self, label_bits: u32) -> (u32, f64) {
        let bits_per_key = |(bits, load): (u32, f64)| f64::from(bits + label_bits + 2) / load;
        (HEAD_BITS..=32)
            .map(|bits| (bits, FULL_LOAD.min(self.max_fpr / rate::fpr_of_bits(bits))))
            .min_by(|&one, &other| bits_per_key(one).total_cmp(&bits_per_key(other)))
            .expect("the range has widths")
    }
}
