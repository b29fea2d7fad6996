//! What if the second block could refuse a key too?
//!
//! In this variant of the inline layout a key has a chain of blocks. It goes to
//! the first whose threshold admits it, and the last cannot refuse.

use anyhow::Result;
use tamis::unstable::threshold::Choices;

use crate::anatomy::Balance;
use crate::baselines::Block;
use crate::report::{Report, percent, two_places};
use crate::setup::{Scale, classic_probes, each_set, mean};

const THRESHOLD_BITS: u32 = 4;
const LEVELS: u16 = 1 << THRESHOLD_BITS;
const WIDTH: u32 = 512 - THRESHOLD_BITS;

/// An inline filter in which up to `refusals` blocks in turn may refuse a key.
pub struct Chained {
    blocks: Vec<Block>,
    loads: Vec<u32>,
    thresholds: Vec<u16>,
    refusals: i32,
    probes: u32,
}

impl Chained {
    /// The filter of `hashes`, with the essay's capacity and probes.
    pub fn new(hashes: &[u64], bits_per_key: f64, refusals: i32) -> Self {
        let count = (hashes.len() as f64 * bits_per_key) as usize / 512;
        let capacity = (hashes.len() as f64 / count as f64).round() as u32;
        let mut filter = Self {
            blocks: vec![Block::default(); count],
            loads: vec![0; count],
            thresholds: vec![LEVELS - 1; count],
            refusals,
            probes: classic_probes(bits_per_key),
        };
        for level in 0..LEVELS {
            let is_tied = |hash: &u64| filter.choices(*hash).order == level;
            let tied: Vec<u64> = hashes.iter().copied().filter(is_tied).collect();
            // A closing sends keys on, which can close more blocks at the same level.
            while level > 0 && filter.close_overfull(&tied, level, capacity) {}
            for hash in tied {
                let (home, _) = filter.route(hash);
                filter.blocks[home].insert(hash, filter.probes, WIDTH);
                filter.loads[home] += 1;
            }
        }
        filter
    }

    fn choices(&self, hash: u64) -> Choices {
        Choices::of(hash, self.blocks.len(), THRESHOLD_BITS)
    }

    /// The block that `hash` ends up in, and whether that block had a say.
    fn route(&self, hash: u64) -> (usize, bool) {
        let key = self.choices(hash);
        let mut block = key.first_block;
        for refusal in 0..self.refusals {
            if key.order <= self.thresholds[block] {
                return (block, true);
            }
            block = self
                .choices(hash.rotate_left(13 * refusal as u32))
                .second_block;
        }
        (block, false)
    }

    /// Closes the open blocks that `tied` would overfill. Returns whether there were any.
    fn close_overfull(&mut self, tied: &[u64], level: u16, capacity: u32) -> bool {
        let routes: Vec<_> = tied.iter().map(|&hash| self.route(hash)).collect();
        let mut demands = self.loads.clone();
        let mut closed_any = false;
        for (home, _) in routes.into_iter().filter(|&(_, had_a_say)| had_a_say) {
            demands[home] += 1;
            if demands[home] > capacity {
                self.thresholds[home] = level - 1;
                closed_any = true;
            }
        }
        closed_any
    }

    /// The mean over order values of `value`, which is also given the share of
    /// blocks that refuse that order value.
    fn over_levels(&self, value: impl Fn(u16, f64) -> f64) -> f64 {
        let closed = |level| mean(&self.thresholds, |&threshold| (threshold < level).into());
        (0..LEVELS)
            .map(|level| value(level, closed(level)))
            .sum::<f64>()
            / f64::from(LEVELS)
    }

    /// The blocks that a lookup reads, when each refuses with chance `closed`.
    fn visits(&self, closed: f64) -> f64 {
        (0..=self.refusals)
            .map(|refusals| closed.powi(refusals))
            .sum()
    }

    /// The cache lines that a lookup of an absent key reads.
    pub fn lines(&self) -> f64 {
        self.over_levels(|_, closed| self.visits(closed))
    }

    /// The exact false-positive rate.
    pub fn rate(&self) -> f64 {
        let rates = self
            .blocks
            .iter()
            .map(|block| block.rate(self.probes, WIDTH));
        let blocks: Vec<_> = rates.zip(&self.thresholds).collect();
        self.over_levels(|level, closed| {
            let (any_visit, last_visit) = (self.visits(closed), closed.powi(self.refusals));
            mean(&blocks, |&(rate, &threshold)| {
                rate * if level <= threshold {
                    any_visit
                } else {
                    last_visit
                }
            })
        })
    }
}

pub(super) fn run(report: &mut Report, scale: Scale) -> Result<()> {
    let keys = scale.of(1 << 20);
    let columns = [
        "Rate, 16 bits",
        "Lines",
        "Load spread",
        "Rate, 24 bits",
        "Lines",
        "Load spread",
    ];
    report.table(
        &format!("More refusals, {keys} keys"),
        "Blocks that may refuse",
        columns,
    )?;
    for refusals in 1..=3 {
        let cells = [16.0, 24.0].map(|bits_per_key| {
            let runs = each_set(4, keys, |hashes| {
                Chained::new(hashes, bits_per_key, refusals)
            });
            [
                percent(mean(&runs, Chained::rate)),
                two_places(mean(&runs, Chained::lines)),
                two_places(mean(&runs, |run| Balance::of(&run.loads).spread)),
            ]
        });
        report.row(&refusals.to_string(), cells.as_flattened())?;
    }
    Ok(())
}
