//! The segments of a fuse filter, and where a key falls in them.

use crate::base::error::{Result, error};
use crate::base::hash::{reduce, reduce_in_lanes, remix};
use crate::base::storage::padded;
use crate::container::require;

/// So that slots can be numbered in 32 bits.
const MAX_KEYS: u64 = 1 << 31;
/// The file format depends on it: two offsets of this many bits come from the low end of a hash.
const MAX_SEGMENT_BITS: u32 = 18;

/// Segments of a power-of-two length. A key has a slot in each of three neighbours.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) segment_length: u32,
    /// The slots that can be a key's first: all but the last two segments.
    pub(super) first_slots: u32,
    /// Odd. Each try of a build scrambles the hashes with another.
    pub(super) multiplier: u64,
}

impl Shape {
    /// The shape for try number `attempt` on `key_count` keys.
    ///
    /// The array is as large as that of Graf and Lemire. Their segments are too
    /// long in bands of sizes, where nearly every seed fails because the two
    /// end segments, which take few keys, leave the others overloaded.
    pub(super) fn for_attempt(key_count: u64, attempt: u32) -> Result<Self> {
        const HIGHEST_SAFE_LOAD: f64 = 0.895;
        if key_count > MAX_KEYS {
            return Err(error!(
                Overfull,
                "a fuse filter takes at most 2^31 keys, not {key_count}; use a line filter"
            ));
        }
        let (mut length, slots) = published_size(key_count);
        let load = key_count as f64 / (slots - 2 * length) as f64;
        // Later tries alternate, in case the first guess was the worse one.
        if (load > HIGHEST_SAFE_LOAD && length >= 64) != (attempt % 3 == 2) {
            length /= 2;
        }
        // Shorter segments keep a large build in cache. Two keys share all three
        // slots in about n / 2L^2 of tries, which stops them from being shorter yet.
        let length = length.min((10 * key_count).isqrt().next_power_of_two().max(1 << 14));
        let multiplier = if attempt == 0 {
            1
        } else {
            remix(0, attempt.into()) | 1
        };
        Ok(Self {
            segment_length: length as u32,
            first_slots: (slots - 2 * length) as u32,
            multiplier,
        })
    }

    pub(super) fn from_words(
        segment_length: u64,
        segment_count: u64,
        multiplier: u64,
    ) -> Result<Self> {
        require(segment_length.is_power_of_two() && segment_length <= 1 << MAX_SEGMENT_BITS)?;
        let slots = segment_length.saturating_mul(segment_count);
        require(segment_count >= 3 && slots <= u32::MAX.into() && multiplier % 2 == 1)?;
        Ok(Self {
            segment_length: segment_length as u32,
            first_slots: (slots - 2 * segment_length) as u32,
            multiplier,
        })
    }

    pub(super) fn words(self) -> [u64; 3] {
        [
            self.segment_length.into(),
            (self.slot_count() / self.segment_length).into(),
            self.multiplier,
        ]
    }

    pub(super) fn slot_count(self) -> u32 {
        self.first_slots + 2 * self.segment_length
    }

    pub(super) fn bytes(self, fingerprint_bits: u32) -> u64 {
        padded(u64::from(self.slot_count()) * u64::from(fingerprint_bits / 8))
    }

    /// The slots of a key whose hash, times the multiplier, is `scrambled`.
    #[inline(always)]
    pub(super) fn slots(self, scrambled: u64) -> [u32; 3] {
        self.slots_from(reduce(scrambled, self.first_slots.into()), scrambled)
    }

    /// Equal to [`Self::slots`], in a form that vectorises.
    #[inline(always)]
    pub(super) fn slots_in_lanes(self, scrambled: u64) -> [u32; 3] {
        self.slots_from(reduce_in_lanes(scrambled, self.first_slots), scrambled)
    }

    #[inline(always)]
    fn slots_from(self, first: u64, scrambled: u64) -> [u32; 3] {
        let (first, length) = (first as u32, self.segment_length);
        let second = (first + length) ^ ((scrambled >> MAX_SEGMENT_BITS) as u32 & (length - 1));
        let third = (first + 2 * length) ^ (scrambled as u32 & (length - 1));
        [first, second, third]
    }
}

/// A key's fingerprint, of which a filter uses the low 8, 16 or 32 bits.
#[inline(always)]
pub(super) fn fingerprint(scrambled: u64) -> u32 {
    (scrambled ^ scrambled >> 32) as u32
}

/// The segment length and slot count that Graf and Lemire give for `key_count` keys.
fn published_size(key_count: u64) -> (u64, u64) {
    if key_count <= 1 {
        return (4, 12);
    }
    let log_keys = libm::log(key_count as f64);
    let length = 1 << ((log_keys / libm::log(3.33) + 2.25) as u32).min(MAX_SEGMENT_BITS);
    let slots_a_key = (0.875 + 0.25 * libm::log(1e6) / log_keys).max(1.125);
    let wanted = libm::round(key_count as f64 * slots_a_key) as u64;
    (length, wanted.div_ceil(length).max(3) * length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_try_has_the_published_number_of_slots() {
        let published = [
            (1, 12),
            (2, 12),
            (3, 24),
            (10, 48),
            (100, 192),
            (1000, 1408),
            (10_000, 12_800),
            (100_000, 118_784),
            (1_000_000, 1_130_496),
            (10_000_000, 11_272_192),
            (100_000_000, 112_590_848),
        ];
        for (keys, slots) in published {
            for attempt in 0..3 {
                assert_eq!(
                    Shape::for_attempt(keys, attempt).unwrap().slot_count(),
                    slots,
                    "{keys} keys"
                );
            }
        }
    }

    #[test]
    fn the_most_keys_fit_and_one_more_is_refused() {
        assert!(u64::from(Shape::for_attempt(MAX_KEYS, 0).unwrap().slot_count()) > MAX_KEYS);
        assert!(Shape::for_attempt(MAX_KEYS + 1, 0).is_err());
    }
}
