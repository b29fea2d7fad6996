//! The expected rate of a large filter, worked out before it is built.
//!
//! This follows one typical block through the levels of the placement. Its own
//! keys arrive as a Poisson stream, and so do the keys that other blocks refuse,
//! at the rate at which this block refuses its own.

use alloc::vec;
use alloc::vec::Vec;

/// More levels than this change the rate by less than the model's own error.
const MAX_MODELLED_BITS: u32 = 6;
/// Probabilities below this are dropped.
const NEGLIGIBLE: f64 = 1e-9;

/// For each load, the share of absent keys that are looked up in such a block.
pub(super) struct Exposure(Vec<f64>);

impl Exposure {
    pub(super) fn new(mean_load: f64, capacity: u16, threshold_bits: u32) -> Self {
        let levels = 1u32 << threshold_bits.min(MAX_MODELLED_BITS);
        let share = |levels_accepted: u32| f64::from(levels_accepted) / f64::from(levels);
        let keys_a_level = mean_load * share(1);
        let group_sizes = poisson(keys_a_level);
        let mut block = Block::empty(mean_load, capacity);
        for level in 0..levels {
            let mut refused = keys_a_level * block.closed.iter().sum::<f64>();
            if level == 0 {
                block.admit(&group_sizes, share(1));
            } else {
                refused += block.offer(&group_sizes, share(level));
            }
            let arrivals = poisson(refused);
            block.closed = convolve(&block.closed, &arrivals);
            block.kept = convolve(&block.kept, &arrivals);
            block.admit(&arrivals, share(level + 1));
        }
        let Block {
            open, closed, kept, ..
        } = block;
        let sent_on = 1.0 - open.iter().chain(&kept).sum::<f64>();
        let at = |load: usize| open[load] + kept[load] + sent_on * (open[load] + closed[load]);
        Self((0..open.len()).map(at).collect())
    }

    /// The rate when each key sets `probes` of a block's `width` bits.
    pub(super) fn rate(&self, probes: u32, width: u32) -> f64 {
        let (k, m) = (f64::from(probes), f64::from(width));
        let one_missed = libm::pow(1.0 - 1.0 / m, k);
        let two_missed = libm::pow(1.0 - 2.0 / m, k);
        let (mut one_clear, mut two_clear, mut rate) = (1.0, 1.0, 0.0);
        for &exposure in &self.0[1..] {
            one_clear *= one_missed;
            two_clear *= two_missed;
            if exposure > NEGLIGIBLE {
                // The k-th moment of the fill, from its mean and variance.
                let fill = 1.0 - one_clear;
                let variance = (one_clear + (m - 1.0) * two_clear) / m - one_clear * one_clear;
                let spread = k * (k - 1.0) / 2.0 * variance / (fill * fill);
                rate += exposure * libm::exp(k * libm::log(fill) + spread).min(1.0);
            }
        }
        rate
    }
}

/// The chances of one block's states, each indexed by load.
struct Block {
    open: Vec<f64>,
    closed: Vec<f64>,
    /// `closed`, weighted by the share of order values that the block accepts.
    kept: Vec<f64>,
    capacity: usize,
}

impl Block {
    fn empty(mean_load: f64, capacity: u16) -> Self {
        let loads = (mean_load + 8.0 * libm::sqrt(mean_load)) as usize + 16;
        let none = vec![0.0; loads];
        let mut open = none.clone();
        open[0] = 1.0;
        Self {
            open,
            closed: none.clone(),
            kept: none,
            capacity: capacity.into(),
        }
    }

    /// Takes in keys that cannot be refused, and closes if they were too many.
    fn admit(&mut self, counts: &[f64], accepted_share: f64) {
        self.open = convolve(&self.open, counts);
        for load in self.capacity + 1..self.open.len() {
            let chance = core::mem::take(&mut self.open[load]);
            self.close(load, chance, accepted_share);
        }
    }

    /// Takes a group of keys if it fits and closes if not. Returns the mean number refused.
    fn offer(&mut self, counts: &[f64], accepted_share: f64) -> f64 {
        let mut refused = 0.0;
        for load in 0..self.open.len().min(self.capacity + 1) {
            let too_many = counts.iter().enumerate().skip(self.capacity - load + 1);
            for (count, &chance) in too_many {
                let chance = chance * self.open[load];
                refused += chance * count as f64;
                self.close(load, chance, accepted_share);
            }
        }
        self.open = convolve(&self.open, counts);
        self.open
            .iter_mut()
            .skip(self.capacity + 1)
            .for_each(|chance| *chance = 0.0);
        refused
    }

    fn close(&mut self, load: usize, chance: f64, accepted_share: f64) {
        self.closed[load] += chance;
        self.kept[load] += chance * accepted_share;
    }
}

fn poisson(mean: f64) -> Vec<f64> {
    let mut chances = Vec::new();
    let mut chance = libm::exp(-mean);
    while chance > NEGLIGIBLE || (chances.len() as f64) < mean {
        chances.push(chance);
        chance *= mean / chances.len() as f64;
    }
    chances
}

/// The distribution of a load after `counts` more keys.
fn convolve(loads: &[f64], counts: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; loads.len()];
    for (count, &chance) in counts.iter().enumerate().take(loads.len()) {
        for (sum, &before) in sums[count..].iter_mut().zip(loads) {
            *sum += before * chance;
        }
    }
    sums
}
