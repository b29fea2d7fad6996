//! False-positive arithmetic that several filters share.
//!
//! It goes through `libm`, so that sizing gives the same filter on every platform.

use crate::base::error::{Result, error};
use crate::base::shown::shown;
use crate::container::kind::Kind;

/// The rate when none is asked for.
pub(crate) const DEFAULT_FPR: f64 = 1.0 / 256.0;

/// The lowest rate of the kinds that are not made of whole fingerprints.
pub(crate) const LOWEST_FPR: f64 = 1e-9;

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
                "the false-positive rate must be above 0 and below 1 (0.01 is 1%), not {}",
                shown(fpr)
            )),
            Self::BitsPerKey(bits) if !(1.0..=128.0).contains(&bits) => Err(error!(
                InvalidOption,
                "bits a key must be from 1 to 128, not {}",
                shown(bits)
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
    let advice = if fpr >= LOWEST_FPR {
        "use a line filter, or a bloom filter if it must take inserts"
    } else if fpr >= fpr_of_bits(32) {
        "use a line filter"
    } else {
        "the lowest of any kind is the line filter's 2^-32 (2.33e-10)"
    };
    let (fpr, lowest) = (shown(fpr), shown(lowest));
    Err(error!(
        InvalidOption,
        "a {kind} filter cannot reach a rate of {fpr:e}, only {lowest:.2e}; {advice}"
    ))
}

/// Refuses a size below the `least` that `kind` offers, and says what has the lowest rate in it.
pub(crate) fn check_bits(kind: Kind, budget: f64, least: f64) -> Result<()> {
    /// From here up, the line filter's whole fingerprints beat any Bloom filter.
    const LEAST_LINE_BITS: f64 = 4.14;
    if budget >= least {
        return Ok(());
    }
    let best = if budget >= LEAST_LINE_BITS {
        Kind::Line
    } else {
        Kind::Threshold
    };
    let (least, budget) = (shown(least), shown(budget));
    Err(error!(
        InvalidOption,
        "a {kind} filter needs at least {least:.2} bits a key, not {budget}; at that size a {best} filter has the lowest rate"
    ))
}

/// The rate of `target`, for a kind that grows and so cannot promise a size.
pub(crate) fn require_fpr(kind: Kind, target: Target) -> Result<f64> {
    match target {
        Target::Fpr(fpr) => Ok(fpr),
        Target::BitsPerKey(_) => Err(error!(
            InvalidOption,
            "a {kind} filter has no fixed bits a key; give a false-positive rate"
        )),
    }
}

/// The narrowest of `widths` that reaches a rate, or the widest that fits a size.
pub(crate) fn fingerprint_bits(
    kind: Kind,
    target: Target,
    mut widths: impl Iterator<Item = u32> + Clone,
    bits_per_key: impl Fn(u32) -> f64,
) -> Result<u32> {
    let found = match target {
        Target::Fpr(fpr) => {
            check_reachable(kind, fpr, widths.clone().last().map_or(1.0, fpr_of_bits))?;
            widths.find(|&bits| fpr_of_bits(bits) <= fpr)
        }
        Target::BitsPerKey(budget) => {
            check_bits(
                kind,
                budget,
                widths.clone().next().map_or(0.0, &bits_per_key),
            )?;
            widths.filter(|&bits| bits_per_key(bits) <= budget).last()
        }
    };
    Ok(found.expect("the checks leave a width"))
}

/// The whole blocks for a size of `blocks`. It is a limit, and is rounded down, but for a
/// small filter: there the missing part of a block could raise the rate tenfold.
pub(crate) fn whole_blocks(blocks: f64) -> u64 {
    const SMALL: f64 = 16.0;
    let rounded = if blocks < SMALL {
        libm::ceil(blocks)
    } else {
        blocks
    };
    (rounded as u64).max(1)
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
            write!(f, "{:.2}%", shown(100.0 * self.0))
        } else {
            write!(f, "{:.2e}", shown(self.0))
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
