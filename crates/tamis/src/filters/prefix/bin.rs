//! One bin: the pocket dictionary PD(25, 8, 25) of Bercea and Even.
//!
//! A fingerprint is a quotient below 25 and a remainder of one byte.
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 49 | for each quotient, a 1 for each of its remainders, then a 0 |
//! | 50 to 55 | the quotient of the largest fingerprint if the bin overflowed, else 63 |
//! | bytes 7 to 31 | the remainders, in the order of their fingerprints |
//!
//! Arithmetic wraps, as a damaged bin may hold anything.

use super::kernel::Kernel;

// The file format depends on every constant here.
pub(super) const BIN_BYTES: usize = 32;
pub(super) const SLOTS: u32 = 25;
pub(super) const FINGERPRINTS: u32 = SLOTS << 8;
pub(super) const BODY_START: usize = 7;
const COUNT_BITS: u32 = 50;
const COUNTS: u64 = (1 << COUNT_BITS) - 1;
const NOT_OVERFLOWED: u64 = 63;

pub(super) type Bin = [u8; BIN_BYTES];

pub(super) const EMPTY: Bin = {
    let mut bin = [0; BIN_BYTES];
    bin[BODY_START - 1] = (NOT_OVERFLOWED << (COUNT_BITS % 8)) as u8;
    bin
};

#[inline(always)]
pub(super) fn fingerprint_of(hash: u64) -> u32 {
    (((hash & 0xffff_ffff) * FINGERPRINTS as u64) >> 32) as u32
}

#[inline(always)]
fn first_word(bin: &Bin) -> u64 {
    u64::from_le_bytes(bin.as_chunks().0[0])
}

/// Where the remainders of one quotient are.
struct Run {
    /// The bit of the counts at which the quotient's 1s start.
    start_bit: u64,
    /// One bit for each byte of the bin that belongs to the run.
    bytes: u32,
}

#[inline(always)]
fn run_of(isa: impl Kernel, counts: u64, quotient: u32) -> Run {
    // With a 0 put below the counts, zeros number `quotient` and the next enclose the run.
    let zeros = isa.select_pair(!(counts << 1), quotient);
    let start_bit = zeros & zeros.wrapping_neg();
    let ones = ((zeros ^ start_bit) >> 1).wrapping_sub(start_bit);
    Run {
        start_bit,
        bytes: ((ones >> quotient) as u32) << BODY_START,
    }
}

#[inline(always)]
pub(super) fn holds(isa: impl Kernel, bin: &Bin, fingerprint: u32) -> bool {
    let equal = isa.bytes_equal(bin, fingerprint as u8);
    (isa.selects_quickly() || any_in_body(equal)) && any_in_run(isa, bin, fingerprint, equal)
}

/// Whether any of the `equal` bytes is a remainder. For nine absent keys in ten, none is.
#[inline(always)]
pub(super) fn any_in_body(equal: u32) -> bool {
    equal >> BODY_START != 0
}

/// Whether any of the `equal` bytes belongs to the fingerprint's quotient.
#[inline(always)]
pub(super) fn any_in_run(isa: impl Kernel, bin: &Bin, fingerprint: u32, equal: u32) -> bool {
    equal & run_of(isa, first_word(bin), fingerprint >> 8).bytes != 0
}

/// Whether the bin overflowed at a smaller fingerprint, so that only the spare can hold this one.
#[inline(always)]
pub(super) fn defers(bin: &Bin, fingerprint: u32) -> bool {
    is_past_bound(bound_bytes(bin), fingerprint)
}

/// The two bytes that [`defers`] reads. A batch copies them out, and compares with vector code.
#[inline(always)]
pub(super) fn bound_bytes(bin: &Bin) -> [u8; 2] {
    [bin[BODY_START - 1], bin[BIN_BYTES - 1]]
}

#[inline(always)]
pub(super) fn is_past_bound([high, low]: [u8; 2], fingerprint: u32) -> bool {
    fingerprint > (u32::from(high >> (COUNT_BITS % 8)) << 8 | u32::from(low))
}

/// Whether inserts can have made this bin, the bytes of its unused slots aside.
pub(super) fn is_well_formed(bin: &Bin) -> bool {
    let (mut counts, bound) = (
        first_word(bin) & COUNTS,
        (first_word(bin) >> COUNT_BITS) % 64,
    );
    let held = counts.count_ones();
    let (mut largest, mut ascending) = (0, true);
    for (slot, &remainder) in (0..held).zip(&bin[BODY_START..]) {
        let fingerprint = (counts.trailing_zeros() - slot) << 8 | u32::from(remainder);
        ascending &= fingerprint >= largest;
        largest = fingerprint;
        counts &= counts - 1;
    }
    let bound_fits = bound == NOT_OVERFLOWED || (held == SLOTS && bound == u64::from(largest >> 8));
    held <= SLOTS && ascending && largest < FINGERPRINTS && bound_fits
}

/// Adds `fingerprint`. A full bin keeps its smallest 25, and gives back the other.
#[inline(always)]
pub(super) fn insert(isa: impl Kernel, bin: &mut Bin, fingerprint: u32) -> Option<u32> {
    let counts = first_word(bin) & COUNTS;
    if counts.count_ones() < SLOTS {
        add(isa, bin, counts, fingerprint, |_| NOT_OVERFLOWED);
        return None;
    }
    // The last 1 has 24 others below it, and a 0 for each lower quotient.
    let last_quotient = |counts: u64| u64::from((counts | 1).ilog2().wrapping_sub(SLOTS - 1) % 64);
    let largest = (last_quotient(counts) as u32) << 8 | u32::from(bin[BIN_BYTES - 1]);
    if fingerprint >= largest {
        let header = counts | last_quotient(counts) << COUNT_BITS;
        bin[BODY_START - 1] = header.to_le_bytes()[BODY_START - 1];
        return Some(fingerprint);
    }
    add(
        isa,
        bin,
        counts ^ 1 << counts.ilog2(),
        fingerprint,
        last_quotient,
    );
    Some(largest)
}

/// Adds `fingerprint` to a bin that has `counts`. `bound` gives bits 50 to 55 from the new counts.
#[inline(always)]
fn add(isa: impl Kernel, bin: &mut Bin, counts: u64, fingerprint: u32, bound: impl Fn(u64) -> u64) {
    let (quotient, remainder) = (fingerprint >> 8, fingerprint as u8);
    let run = run_of(isa, counts, quotient);
    let smaller_in_run = (isa.bytes_below(bin, remainder) & run.bytes).count_ones();
    let slot = (run.start_bit.trailing_zeros() - quotient + smaller_in_run).min(SLOTS - 1);

    let from_run_on = counts & run.start_bit.wrapping_neg();
    let counts = (counts + from_run_on).wrapping_add(run.start_bit) & COUNTS;
    isa.shift_in(
        bin,
        BODY_START + slot as usize,
        remainder,
        counts | bound(counts) << COUNT_BITS,
    );
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::base::cpu::{Level, dispatch};

    /// The bytes of a bin that holds `sorted`, written straight from the table above.
    fn encode(sorted: &[u32], overflowed: bool) -> Bin {
        let mut bin = [0; BIN_BYTES];
        let bound = if overflowed {
            u64::from(sorted[24] >> 8)
        } else {
            63
        };
        let mut header = bound << 50;
        for (slot, &fingerprint) in sorted.iter().enumerate() {
            header |= 1 << (slot as u32 + (fingerprint >> 8));
            bin[7 + slot] = fingerprint as u8;
        }
        bin[..7].copy_from_slice(&header.to_le_bytes()[..7]);
        bin
    }

    fn fingerprints() -> impl Strategy<Value = Vec<u32>> {
        // The narrow ranges give repeats, long runs, and the first and last quotients.
        let ranges = prop_oneof![
            Just(0..6400),
            Just(0..20),
            Just(6380..6400),
            Just(250..262_u32)
        ];
        ranges.prop_flat_map(|range| prop::collection::vec(range, 0..80))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_bin_acts_as_a_sorted_list_of_the_smallest_25(inserted in fingerprints()) {
            for level in Level::supported() {
                let (mut bin, mut model, mut overflowed) = (EMPTY, Vec::new(), false);
                for &fingerprint in &inserted {
                    model.push(fingerprint);
                    model.sort_unstable();
                    let expected = if model.len() > 25 { model.pop() } else { None };
                    overflowed |= expected.is_some();
                    let bin = &mut bin;
                    let evicted = { let bin = &mut *bin; dispatch!(level, |isa| insert(isa, bin, fingerprint)) };
                    prop_assert_eq!(evicted, expected);
                    prop_assert!(is_well_formed(bin));
                    prop_assert_eq!(*bin, encode(&model, overflowed));
                }
                for asked in 0..FINGERPRINTS {
                    prop_assert_eq!(dispatch!(level, |isa| holds(isa, &bin, asked)), model.contains(&asked));
                    prop_assert_eq!(defers(&bin, asked), overflowed && asked > model[24]);
                }
            }
        }
    }
}
