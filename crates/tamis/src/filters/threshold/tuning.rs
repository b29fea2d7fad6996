//! Choosing the block capacity, the probes and the size with the model.

use core::f64::consts::LN_2;

use super::choices::MAX_PROBES;
use super::model::Exposure;
use super::options::ThresholdOptions;

/// A step of the search has to lower the rate to this share of what it was.
/// Slighter gains do not pay for one more probe or for more second reads.
const WORTHWHILE: f64 = 0.997;

/// Where the search for a rate gives up.
pub(super) const MOST_BITS_PER_KEY: f64 = 128.0;

/// The parameters for one mean load, and the rate that they should give.
#[derive(Clone, Copy)]
pub(super) struct Tuning {
    pub(super) capacity: u16,
    pub(super) probes: u32,
    pub(super) rate: f64,
}

impl Tuning {
    /// The best values for whatever `options` leaves open.
    ///
    /// No simple rule comes close: the best capacity is 6% under the mean load
    /// at 8 bits a key and 12% over it at 64, and 64-bit blocks at 16 bits a
    /// key want 7 probes where a classic Bloom filter has 11.
    pub(super) fn best(options: &ThresholdOptions, mean_load: f64) -> Self {
        let width = options.probed_bits();
        let classic_probes = libm::round(LN_2 * f64::from(width) / mean_load) as u32;
        let with_capacity = |capacity: u32| {
            let capacity = capacity as u16;
            let exposure = Exposure::new(mean_load, capacity, options.threshold_bits);
            let with_probes = |probes| Self {
                capacity,
                probes,
                rate: exposure.rate(probes, width),
            };
            match options.probes {
                Some(probes) => with_probes(probes),
                None => descend(classic_probes, MAX_PROBES, with_probes),
            }
        };
        match options.block_capacity {
            Some(capacity) => with_capacity(capacity),
            None => descend(
                libm::round(mean_load) as u32,
                u16::MAX.into(),
                with_capacity,
            ),
        }
    }
}

/// Walks from `start` through `1..=max` for as long as the rate falls.
fn descend(start: u32, max: u32, tuning_at: impl Fn(u32) -> Tuning) -> Tuning {
    let start = start.clamp(1, max);
    let mut best = tuning_at(start);
    let mut improves = |value: &u32| {
        let next = tuning_at(*value);
        let better = next.rate < best.rate * WORTHWHILE;
        if better {
            best = next;
        }
        better
    };
    if (1..start).rev().take_while(&mut improves).count() == 0 {
        (start + 1..=max).take_while(improves).count();
    }
    best
}

/// The most keys to a block, on average, at which the model's rate is at most
/// `rate`, if that takes no more than [`MOST_BITS_PER_KEY`].
pub(super) fn mean_load_for(options: &ThresholdOptions, rate: f64) -> Option<f64> {
    let (fewest, most) = (1.0, MOST_BITS_PER_KEY);
    // No blocked filter beats the classic one, so the search starts from its size.
    let mut bits_per_key = (-libm::log(rate) / (LN_2 * LN_2)).clamp(fewest, most);
    loop {
        let mean_load = f64::from(options.block_bits) / bits_per_key;
        let reached = Tuning::best(options, mean_load).rate;
        if reached <= rate {
            return Some(mean_load);
        }
        if bits_per_key == most {
            return None;
        }
        bits_per_key = (bits_per_key * growth(reached, rate)).min(most);
    }
}

/// By what factor to enlarge a filter whose rate is `reached` and should be `wanted`.
///
/// A rate's logarithm is a little less than proportional to the size, so this
/// approaches from below; the lower bound keeps the approach short.
pub(super) fn growth(reached: f64, wanted: f64) -> f64 {
    (libm::log(wanted) / libm::log(reached))
        .abs()
        .clamp(1.001, 1.25)
}
