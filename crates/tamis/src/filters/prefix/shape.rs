//! How many bins and spare blocks a prefix filter has, and the rate that follows.

use super::bin::{BIN_BYTES, FINGERPRINTS, SLOTS};
use crate::base::error::Result;
use crate::base::hash::Buckets;
use crate::base::storage::padded;
use crate::container::require;
use crate::filters::bloom;
use crate::traits::rate::{MAX_KEYS, binomial_mean, check_capacity};

/// How full the bins are at capacity, in twentieths: 0.95.
const LOAD_TWENTIETHS: u64 = 19;
/// The spare has 12 bits for each of 1.1 times the fingerprints it expects.
const SPARE_BITS_A_FINGERPRINT: f64 = 12.0 * 1.1;

/// The rate at capacity is just under this, at every size.
pub(crate) const FPR: f64 = 0.0039;
/// The size at capacity, from 100,000 keys up.
pub(crate) const BITS_PER_KEY: f64 = 11.55;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(super) capacity: u64,
    pub(super) bins: Buckets,
    pub(super) spare: bloom::Shape,
}

impl Shape {
    pub(crate) fn new(capacity: u64) -> Result<Self> {
        check_capacity(capacity, MAX_KEYS)?;
        let bins = (capacity * 20).div_ceil(LOAD_TWENTIETHS * u64::from(SLOTS));
        let spare_bits = SPARE_BITS_A_FINGERPRINT * expected_spare_count(bins, capacity);
        Self::with_blocks(
            capacity,
            bins,
            (libm::ceil(spare_bits / 256.0) as u64).max(1),
        )
    }

    pub(super) fn from_words([capacity, bins, spare_blocks]: [u64; 3]) -> Result<Self> {
        require(
            [capacity, bins, spare_blocks]
                .iter()
                .all(|word| (1..=MAX_KEYS).contains(word)),
        )?;
        Self::with_blocks(capacity, bins, spare_blocks)
    }

    fn with_blocks(capacity: u64, bins: u64, spare_blocks: u64) -> Result<Self> {
        // Bins are as large as Bloom blocks, so this checks that all of it can be addressed.
        bloom::Shape::new(1, bins + spare_blocks)?;
        Ok(Self {
            capacity,
            bins: Buckets::new(bins as usize),
            spare: bloom::Shape::new(1, spare_blocks)?,
        })
    }

    pub(super) fn words(self) -> [u64; 3] {
        [
            self.capacity,
            self.bins.count() as u64,
            self.spare.block_count() as u64,
        ]
    }

    /// Where the spare's blocks start, right after the bins.
    #[inline(always)]
    pub(super) fn spare_start(self) -> usize {
        self.bins.count() * BIN_BYTES
    }

    pub(crate) fn bytes(self) -> u64 {
        padded(((self.bins.count() + self.spare.block_count()) * BIN_BYTES) as u64)
    }

    /// The rate with `key_count` keys and a spare of rate `spare_fpr`.
    pub(super) fn fpr(self, key_count: u64, spare_fpr: f64) -> f64 {
        let log_miss = libm::log1p(-1.0 / f64::from(FINGERPRINTS));
        let slots = f64::from(SLOTS);
        let fpr = binomial_mean(key_count, self.bins.count() as u64, |load| {
            let same_fingerprint = -libm::expm1(load * log_miss);
            let reaches_spare = if load > slots {
                (load + 1.0 - slots) / (load + 1.0)
            } else {
                0.0
            };
            same_fingerprint + reaches_spare * spare_fpr
        });
        fpr.min(1.0)
    }

    /// The rate that `key_count` distinct keys are expected to give, even past the capacity.
    pub(super) fn expected_fpr(self, key_count: u64) -> f64 {
        let in_spare = expected_spare_count(self.bins.count() as u64, key_count);
        self.fpr(key_count, self.spare.expected_fpr(in_spare as u64))
    }
}

/// How many fingerprints the bins are expected to have no room for.
fn expected_spare_count(bins: u64, key_count: u64) -> f64 {
    bins as f64 * binomial_mean(key_count, bins, |load| (load - f64::from(SLOTS)).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_give_the_published_figures() {
        let shape = Shape::new(1_000_000).unwrap();
        assert!(
            (expected_spare_count(shape.bins.count() as u64, 1_000_000) / 1e4 - 5.864).abs()
                < 0.005
        );
        assert!((expected_spare_count(40_000, 1_000_000) / 1e4 - 7.952).abs() < 0.005);
        assert!((100.0 * shape.expected_fpr(1_000_000) - 0.3895).abs() < 0.0005);
    }

    #[test]
    fn the_stated_rate_holds_at_every_capacity() {
        for capacity in (1..3000).chain((12..31).map(|bits| 1 << bits)) {
            let fpr = Shape::new(capacity).unwrap().expected_fpr(capacity);
            assert!(fpr <= FPR, "{fpr} at {capacity}");
        }
    }
}
