//! Deciding every block's threshold.
//!
//! Keys are offered to their first blocks in increasing order value. A block
//! closes as soon as more keys want it than its capacity, and its threshold is
//! the last order value that it accepted whole. A refused key counts towards
//! the load of its second block, which cannot refuse it.
//!
//! As published, a block that such keys overfill stays open until it has one of
//! its own to refuse. Closing it at once moves no key, but sends absent keys to
//! emptier blocks, which lowers the rate of narrow blocks by a few per cent.
//!
//! Nothing here can lose a key: the blocks are filled afterwards, by the rule
//! that lookups use. Thresholds only decide how even the loads are.

use alloc::vec;
use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::choices::{first_block, never_closed, order, second_block};
use super::options::ThresholdOptions;
use crate::base::error::Result;
use crate::base::storage::Aligned;

/// Hashes grouped by order value, lowest first.
pub(super) struct Queue {
    hashes: Aligned<u64>,
    level_ends: Vec<usize>,
    threshold_bits: u32,
    closes_late: bool,
}

impl Queue {
    /// Groups `hashes` into `grouped` with a counting sort. It is stable, so ascending hashes
    /// make each level one forward sweep over the blocks.
    pub(super) fn new(
        hashes: &[u64],
        mut grouped: Aligned<u64>,
        options: &ThresholdOptions,
    ) -> Self {
        let threshold_bits = options.threshold_bits;
        let level = |hash| usize::from(order(hash, threshold_bits));
        let mut cursors = vec![0; 1 << threshold_bits];
        for &hash in hashes {
            cursors[level(hash)] += 1;
        }
        let mut start = 0;
        for cursor in &mut cursors {
            start += core::mem::replace(cursor, start);
        }
        let slots = &mut *grouped;
        for &hash in hashes {
            let cursor = &mut cursors[level(hash)];
            slots[*cursor] = hash;
            *cursor += 1;
        }
        Self {
            hashes: grouped,
            level_ends: cursors,
            threshold_bits,
            closes_late: options.closes_late,
        }
    }

    /// The highest order value that each of `block_count` blocks accepts.
    pub(super) fn thresholds(&self, block_count: usize, capacity: u16) -> Result<Aligned<u16>> {
        let mut thresholds = Aligned::zeroed(block_count as u64)?;
        thresholds.fill(never_closed(self.threshold_bits));
        let mut demands = Aligned::zeroed(block_count as u64)?;
        let mut blocks = Blocks {
            thresholds: &mut thresholds,
            demands: &mut demands,
            capacity,
        };
        let mut start = 0;
        for (level, &end) in (0..=u16::MAX).zip(&self.level_ends) {
            let tied = &self.hashes[start..end];
            start = end;
            let current = if self.closes_late { u16::MAX } else { level };
            // The lowest level is never refused, so that a threshold has as
            // many values as there are levels and fits in as many bits.
            let previous = level.checked_sub(1).unwrap_or(current);
            for &hash in tied {
                blocks.count(first_block(hash, block_count), previous);
            }
            for &hash in tied {
                if level > blocks.thresholds[first_block(hash, block_count)] {
                    blocks.count(second_block(hash, block_count), current);
                }
            }
        }
        Ok(thresholds)
    }
}

struct Blocks<'a> {
    thresholds: &'a mut [u16],
    /// How many keys wanted each block. That is its load until it closes.
    demands: &'a mut [u16],
    capacity: u16,
}

impl Blocks<'_> {
    /// Counts a key for `block`, which closes after `last_accepted` if that is one too many.
    #[inline(always)]
    fn count(&mut self, block: usize, last_accepted: u16) {
        let demand = self.demands[block].saturating_add(1);
        self.demands[block] = demand;
        let limit = select_unpredictable(demand > self.capacity, last_accepted, u16::MAX);
        self.thresholds[block] = self.thresholds[block].min(limit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

    /// At each level every open block accepts or refuses its whole group, and
    /// then the refused keys arrive at their second blocks.
    fn by_the_book(
        hashes: &[u64],
        options: &ThresholdOptions,
        block_count: usize,
        capacity: usize,
    ) -> Vec<u16> {
        let bits = options.threshold_bits;
        let mut loads = vec![0; block_count];
        let mut closed_at = vec![None; block_count];
        for level in 0..=never_closed(bits) {
            let mut groups = vec![Vec::new(); block_count];
            for &hash in hashes.iter().filter(|&&hash| order(hash, bits) == level) {
                groups[first_block(hash, block_count)].push(hash);
            }
            let mut refused = Vec::new();
            for (block, group) in groups.into_iter().enumerate() {
                let waits = options.closes_late && group.is_empty();
                if level > 0 && !waits && loads[block] + group.len() > capacity {
                    closed_at[block].get_or_insert(level);
                }
                match closed_at[block] {
                    Some(_) => refused.extend(group),
                    None => loads[block] += group.len(),
                }
            }
            for hash in refused {
                loads[second_block(hash, block_count)] += 1;
            }
        }
        let threshold = |closed: Option<u16>| closed.map_or(never_closed(bits), |level| level - 1);
        closed_at.into_iter().map(threshold).collect()
    }

    #[test]
    fn thresholds_follow_the_rule_with_either_closing() {
        let hashes = random_hashes(1, 4_000);
        for (bits, closes_late) in [2, 3, 4, 8]
            .into_iter()
            .flat_map(|b| [(b, false), (b, true)])
        {
            let options = ThresholdOptions {
                closes_late,
                ..ThresholdOptions::new().threshold_bits(bits)
            };
            let queue = Queue::new(&hashes, Aligned::zeroed(4_000).unwrap(), &options);
            for (block_count, capacity) in [(1, 10), (125, 32), (125, 1), (940, 4), (60, 500)] {
                assert_eq!(
                    *queue.thresholds(block_count, capacity).unwrap(),
                    by_the_book(&hashes, &options, block_count, capacity.into()),
                    "{options:?}, {block_count} blocks of {capacity}"
                );
            }
        }
    }
}
