//! False-positive arithmetic that several filters share.
//!
//! It goes through `libm`, so that sizing gives the same filter on every platform.

use crate::error::{Result, error};
use crate::kind::Kind;

/// The rate when none is asked for.
pub(crate) const DEFAULT_FPR: f64 = 1.0 / 256.0;

/// The most keys that any filter is sized for.
pub(crate) const MAX_KEYS: u64 = 1 << 40;

/// What the user asked of a filter's size.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    /// At most this rate.
    Fpr(f64),
    /// At most this many bits a key.
    BitsPerKey(f64),
}

impl Target {
    pub(crate) fn checked(self) -> Result<Self> {
        match self {
            Self::Fpr(fpr) if !(fpr > 0.0 && fpr < 1.0) => Err(error!(
                InvalidOption,
                "the false-positive rate must be above 0 and below 1 (0.01 is 1%), not {fpr}"
            )),
            Self::BitsPerKey(bits) if !(1.0..=128.0).contains(&bits) => Err(error!(
                InvalidOption,
                "bits a key must be from 1 to 128, not {bits}"
            )),
            _ => Ok(self),
        }
    }
}

/// Refuses a rate below the `lowest` that `kind` offers, and says what to use.
pub(crate) fn check_reachable(kind: Kind, fpr: f64, lowest: f64) -> Result<()> {
    Target::Fpr(fpr).checked()?;
    if fpr >= lowest {
        return Ok(());
    }
    let advice = if fpr >= crate::bloom::LOWEST_FPR {
        "use a line filter, or a bloom filter if it must take inserts"
    } else if fpr >= fpr_of_bits(32) {
        "use a line filter"
    } else {
        "the lowest of any kind is the line filter's 2^-32 (2.33e-10)"
    };
    Err(error!(
        InvalidOption,
        "a {kind} filter cannot reach a rate of {fpr:e}, only {lowest:.2e}; {advice}"
    ))
}

pub(crate) fn check_capacity(capacity: u64, most: u64) -> Result<()> {
    if (1..=most).contains(&capacity) {
        Ok(())
    } else {
        Err(error!(
            InvalidOption,
            "the capacity must be from 1 to {most} keys, not {capacity}"
        ))
    }
}

/// The chance that two fingerprints of `bits` bits agree.
pub(crate) fn fpr_of_bits(bits: u32) -> f64 {
    libm::ldexp(1.0, -(bits as i32))
}

/// Adds to `fpr` the chance that an absent key has the whole hash of a member.
pub(crate) fn with_hash_collisions(fpr: f64, key_count: u64) -> f64 {
    (fpr + key_count as f64 * fpr_of_bits(64)).min(1.0)
}

/// The mean of `value(load)` over Poisson loads, for values that are 1 at huge loads.
pub(crate) fn poisson_mean(mean_load: f64, value: impl Fn(f64) -> f64) -> f64 {
    if mean_load == 0.0 || mean_load > 1e5 {
        return value(mean_load);
    }
    // Twelve deviations either side leave out far less than the lowest rate on offer.
    let reach = 12.0 * libm::sqrt(mean_load) + 20.0;
    let first = libm::floor(mean_load - reach).max(0.0);
    let mut chance =
        libm::exp(first * libm::log(mean_load) - mean_load - libm::lgamma(first + 1.0));
    let mut sum = 0.0;
    for load in first as u64..=(mean_load + reach) as u64 {
        sum += chance * value(load as f64);
        chance *= mean_load / (load + 1) as f64;
    }
    sum
}

/// The least number from 1 up for which `suffices` holds. It must hold for all above, too.
pub(crate) fn least_sufficient(guess: u64, suffices: impl Fn(u64) -> bool) -> u64 {
    let (mut too_few, mut enough) = (0, guess.max(1));
    while !suffices(enough) {
        (too_few, enough) = (enough, enough * 2);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if suffices(middle) {
            &mut enough
        } else {
            &mut too_few
        }) = middle;
    }
    enough
}

/// The mean of `value(load)` over the loads of `bins` bins that share `keys` keys.
pub(crate) fn binomial_mean(keys: u64, bins: u64, value: impl Fn(f64) -> f64) -> f64 {
    let (keys, bins) = (keys as f64, bins as f64);
    if bins == 1.0 {
        return value(keys);
    }
    // The chance of an empty bin would underflow, and the two laws are alike by then.
    if keys / bins > 400.0 {
        return poisson_mean(keys / bins, value);
    }
    let mut chance = libm::exp(keys * libm::log1p(-1.0 / bins));
    let mut sum = 0.0;
    for load in (0..1000).map(f64::from).take_while(|&load| load <= keys) {
        sum += chance * value(load);
        chance *= (keys - load) / ((load + 1.0) * (bins - 1.0));
    }
    sum
}

/// Prints a rate for a message: as a percentage, or with an exponent if it is tiny.
pub(crate) struct Percent(pub(crate) f64);

impl core::fmt::Display for Percent {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        if self.0 >= 1e-3 {
            write!(f, "{:.2}%", 100.0 * self.0)
        } else {
            write!(f, "{:.2e}", self.0)
        }
    }
}

/// The rate of a static filter that compares fingerprints of `bits` bits. An empty one passes nothing.
pub(crate) fn of_fingerprints(bits: u32, key_count: u64) -> f64 {
    if key_count == 0 {
        0.0
    } else {
        with_hash_collisions(fpr_of_bits(bits), key_count)
    }
}
