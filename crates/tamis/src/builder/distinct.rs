//! Estimating how many hashes are distinct, to tell when dropping the repeats will pay.

use alloc::vec::Vec;

/// The estimate's standard error is one over the root of this.
const KEPT: usize = 256;
/// Odd. It spreads a caller's hashes, which may be anything.
const SCRAMBLER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The least few of all the values seen (Bar-Yossef and others): the more values, the smaller they are.
#[derive(Clone, Default)]
pub(super) struct DistinctSketch {
    /// Distinct and ascending.
    least: Vec<u64>,
}

impl DistinctSketch {
    pub(super) fn note(&mut self, hashes: &[u64]) {
        let mut bound = self.bound();
        for hash in hashes {
            let value = hash.wrapping_mul(SCRAMBLER);
            if value < bound {
                self.insert(value);
                bound = self.bound();
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.least.into_iter().for_each(|value| self.insert(value));
    }

    pub(super) fn estimate(&self) -> u64 {
        (self.least.len() as f64 * (u64::MAX as f64 / self.bound() as f64)) as u64
    }

    fn bound(&self) -> u64 {
        self.least.get(KEPT - 1).map_or(u64::MAX, |&value| value)
    }

    #[inline(never)]
    fn insert(&mut self, value: u64) {
        if let Err(place) = self.least.binary_search(&value) {
            self.least.insert(place, value);
            self.least.truncate(KEPT);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

    #[test]
    fn repeats_do_not_count_whichever_part_saw_them() {
        for count in [0, 3, 255, 1000, 100_000] {
            for hashes in [random_hashes(1, count), (0..count as u64).collect()] {
                let [mut sketch, mut other] = <[DistinctSketch; 2]>::default();
                sketch.note(&hashes[..count / 3 * 2]);
                other.note(&hashes[count / 3..]);
                other.note(&hashes[count / 2..]);
                sketch.merge(other);
                // Four standard errors.
                let error = sketch.estimate().abs_diff(count as u64) as usize;
                assert!(error <= count / 4, "{count}");
            }
        }
    }
}
