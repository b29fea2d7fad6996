//! Real rates, and the promises of `fpr` and `bytes_for`.

use tamis::embedded::{self, bytes_for, fpr};

use crate::{built, hashes, passing};

/// The chance that an absent key passes these very bytes, worked out from the format's page.
///
/// Sampling could not see a rate of 2^-30, nor a change of a hundredth.
fn rate_of(record: &[u8]) -> f64 {
    let of_planes = |planes: usize| 0.5_f64.powi(planes as i32);
    match *record {
        [13, ..] => 0.0,
        [5, p0, p1, l0, l1, l2, l3, ..] => {
            let planes = usize::from(u16::from_le_bytes([p0, p1]));
            let lines = u32::from_le_bytes([l0, l1, l2, l3]) as usize;
            let start = |line| 7 + line + 8 * (line * planes / 256);
            let bumped = rate_of(&record[start(lines)..]);
            let of_line = |line| {
                let kept = f64::from(record[start(line)]) / 256.0;
                kept * of_planes((start(line + 1) - start(line)) / 8) + (1.0 - kept) * bumped
            };
            (0..lines).map(of_line).sum::<f64>() / lines as f64
        }
        [low, high, ref planes @ ..] if low % 8 == 1 => {
            let columns = usize::from(u16::from_le_bytes([low, high]) >> 7);
            let bits = (8 * planes.len()).min(32 * columns);
            let favoured = (bits % columns - bits % columns / 8).saturating_sub(2);
            of_planes(bits / columns) * (1.0 - favoured as f64 / columns as f64 / 2.0)
        }
        _ => 1.0,
    }
}

/// The mean rate of filters of `sets` different sets of keys.
fn mean_rate(count: usize, bytes: usize, sets: u64) -> f64 {
    (0..sets)
        .map(|set| rate_of(&built(&hashes(set, count), bytes)))
        .sum::<f64>()
        / sets as f64
}

/// The keys that pass are within four standard errors, and 2 for tiny counts, of what `rate` gives.
#[track_caller]
pub fn assert_hits_match(filter: &[u8], absent: &[u64], rate: f64) {
    let (hits, expected) = (passing(filter, absent), rate * absent.len() as f64);
    let margin = 4.0 * expected.sqrt() + 2.0;
    assert!(
        (hits as f64 - expected).abs() <= margin,
        "{hits} hits, not {expected:.1} ± {margin:.1}"
    );
}

/// The rate of a classic Bloom filter with its best number of probes and no header.
fn bloom_fpr(count: usize, bytes: usize) -> f64 {
    let load = count as f64 / (8 * bytes) as f64;
    (1..30)
        .map(|probes| (1.0 - (-load * f64::from(probes)).exp()).powi(probes))
        .fold(1.0, f64::min)
}

#[test]
fn absent_keys_pass_at_the_rate_that_the_bytes_imply() {
    let absent = hashes(1000, 100_000);
    for count in [1, 10, 57, 500, 501, 4000] {
        for bits in [0.5, 1.0, 2.3, 7.6, 10.0, 12.5] {
            let filter = built(&hashes(1, count), 2 + (count as f64 * bits / 8.0) as usize);
            assert_hits_match(&filter, &absent, rate_of(&filter));
        }
    }
}

#[test]
fn weak_hashes_get_the_same_rate() {
    let weak: [fn(u64) -> u64; 5] = [
        |number| number,
        |number| number << 40,
        |number| u64::from((number as u32).wrapping_mul(0x9e37_79b1)),
        |number| embedded::hash(&number) | 0xffff << 48,
        |number| embedded::hash(&number) << 12,
    ];
    for hash in weak {
        for count in [30, 300, 20_000] {
            let all = Vec::from_iter((0..200_000).map(hash));
            let filter = built(&all[..count], count);
            assert!(rate_of(&filter) < 1.02 * fpr(count as u64, count as u64));
            assert_hits_match(&filter, &all[count..], rate_of(&filter));
        }
    }
}

#[test]
fn fpr_is_exact_for_small_sets() {
    for count in [0, 1, 2, 16, 17, 64, 65, 333, 500] {
        for bytes in (0..20).chain((1..45).map(|bits| bits * count / 8)) {
            let (real, stated) = (mean_rate(count, bytes, 2), fpr(count as u64, bytes as u64));
            assert!(
                (real - stated).abs() <= 1e-6 * stated,
                "{count} keys in {bytes} bytes: {real}, not {stated}"
            );
        }
    }
}

#[test]
fn fpr_is_a_close_bound_for_large_sets() {
    for (count, least_share) in [
        (501, 0.5),
        (700, 0.5),
        (1000, 0.75),
        (3000, 0.85),
        (40_000, 0.9),
    ] {
        for bits in [0.1, 0.5, 1.0, 1.3, 2.0, 4.5, 10.0, 16.0, 24.0, 32.0, 40.0] {
            let bytes = (count as f64 * bits / 8.0) as usize;
            let share =
                mean_rate(count, bytes, 60_000 / count as u64) / fpr(count as u64, bytes as u64);
            // The margin above 1 is for the chance in the mean of so few filters.
            assert!(
                (least_share..1.02).contains(&share),
                "{count} keys at {bits} bits: {share}"
            );
        }
    }
}

#[test]
fn ten_bits_a_key_reach_the_published_rates() {
    for (counts, target) in [
        (30..1000, 0.006),
        (1000..10_000, 0.0025),
        (10_000..30_000, 0.002),
    ] {
        for count in counts {
            assert!(fpr(count, count * 10 / 8) <= target, "{count} keys");
        }
    }
}

#[test]
fn from_100_keys_and_2_bits_a_key_the_rate_is_below_a_bloom_filters() {
    for count in (100..1100_usize).chain([10_000, 10_000_000]) {
        for bytes in (count / 4..=3 * count).step_by(count / 100) {
            assert!(
                fpr(count as u64, bytes as u64) < bloom_fpr(count, bytes),
                "{count} keys in {bytes} bytes"
            );
        }
    }
}

#[test]
fn one_more_byte_does_not_raise_the_real_rate() {
    for (count, sets) in [(100, 1), (600, 20)] {
        let mut last = 1.0;
        for bytes in 0..count / 2 {
            let rate = mean_rate(count, bytes, sets);
            assert!(
                rate <= last,
                "{count} keys in {bytes} bytes: {rate} after {last}"
            );
            last = rate;
        }
    }
}

#[test]
fn fpr_never_rises_with_more_bytes_or_fewer_keys() {
    for count in (0..70).chain(495..510).chain([1000, 2999]) {
        for bytes in 0..5 * count + 20 {
            assert!(
                fpr(count, bytes + 1) <= fpr(count, bytes),
                "{count}, {bytes}"
            );
            assert!(
                fpr(count, bytes) <= fpr(count + 1, bytes),
                "{count}, {bytes}"
            );
        }
    }
}

#[test]
fn bytes_for_is_the_least_that_reaches_a_rate() {
    for count in [0, 1, 30, 500, 501, 12_345, 1 << 30] {
        for wanted in [0.99, 0.5, 0.1, 0.01, 1e-4, 1e-9] {
            let bytes = bytes_for(count, wanted);
            assert!(
                fpr(count, bytes) <= wanted && wanted < fpr(count, bytes - 1),
                "{count} keys at {wanted}"
            );
        }
    }
}

#[test]
fn bytes_for_answers_any_question() {
    for count in [0, 1, 1000, 1 << 40, 1 << 62, u64::MAX] {
        assert_eq!(
            [1.0, 7.0, f64::INFINITY].map(|rate| bytes_for(count, rate)),
            [0; 3]
        );
        for unreachable in [1e-30, 0.0, -1.0, f64::NAN] {
            let bytes = bytes_for(count, unreachable);
            assert_eq!(fpr(count, bytes), fpr(count, u64::MAX), "{count} keys");
            assert!(bytes <= count.saturating_mul(9).saturating_add(3));
        }
    }
}
