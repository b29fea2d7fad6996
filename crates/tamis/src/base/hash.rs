//! Arithmetic on 64-bit hashes. The file format depends on all of it.

/// 2^64 over the golden ratio: SplitMix64's step.
pub(crate) const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finaliser of SplitMix64 (Steele, Lea and Flood, with Stafford's constants). A bijection.
#[inline(always)]
pub(crate) const fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Fresh bits from `hash`, different for each `round`. A bijection, so distinct hashes stay so.
#[inline(always)]
pub(crate) const fn remix(hash: u64, round: u64) -> u64 {
    mix(hash.wrapping_add(round.wrapping_mul(GAMMA)))
}

/// Maps a hash onto `0..range` by a product (Lemire), keeping the order of hashes.
#[inline(always)]
pub(crate) const fn reduce(hash: u64, range: u64) -> u64 {
    ((hash as u128 * range as u128) >> 64) as u64
}

/// Equal to [`reduce`], in the 32-bit products that vector units have.
#[inline(always)]
pub(crate) const fn reduce_in_lanes(hash: u64, range: u32) -> u64 {
    let range = range as u64;
    ((hash >> 32) * range + (((hash & 0xffff_ffff) * range) >> 32)) >> 32
}

/// Parquet's choice of one of `count` blocks.
#[inline(always)]
pub(crate) const fn pick_by_high_half(hash: u64, count: u32) -> usize {
    (((hash >> 32) * count as u64) >> 32) as usize
}

/// Picks one of `count` buckets as Parquet picks a block: by the high half of the hash.
///
/// Past Parquet's largest filter 32 bits would favour some buckets, so there all 64 are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Buckets {
    count: usize,
    hash_mask: u64,
    narrow_count: Option<u32>,
}

impl Buckets {
    const MOST_BY_HIGH_HALF: usize = 1 << 26;

    pub(crate) fn new(count: usize) -> Self {
        let unused_bits = if count <= Self::MOST_BY_HIGH_HALF {
            32
        } else {
            0
        };
        Self {
            count,
            hash_mask: u64::MAX << unused_bits,
            narrow_count: (unused_bits > 0).then_some(count as u32),
        }
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.count
    }

    /// The count, if [`pick_by_high_half`] picks among these buckets.
    #[inline(always)]
    pub(crate) fn narrow_count(self) -> Option<u32> {
        self.narrow_count
    }

    #[inline(always)]
    pub(crate) fn pick(self, hash: u64) -> usize {
        reduce(hash & self.hash_mask, self.count as u64) as usize
    }

    /// [`Self::pick`] for each hash, in a loop that vectorises.
    #[inline(always)]
    pub(crate) fn pick_all<'a>(self, hashes: &[u64], picks: &'a mut [usize]) -> &'a [usize] {
        let picks = &mut picks[..hashes.len()];
        let pairs = picks.iter_mut().zip(hashes);
        if let Some(count) = self.narrow_count() {
            for (pick, &hash) in pairs {
                *pick = pick_by_high_half(hash, count);
            }
        } else {
            for (pick, &hash) in pairs {
                *pick = self.pick(hash);
            }
        }
        picks
    }
}

/// Distinct, well-mixed hashes for unit tests.
#[cfg(test)]
pub(crate) fn random_hashes(seed: u64, count: usize) -> alloc::vec::Vec<u64> {
    (0..count as u64).map(|i| remix(mix(seed), i + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remix_is_the_splitmix64_sequence() {
        assert_eq!(remix(0, 1), 0xe220_a839_7b1d_cdaf);
        assert_eq!(remix(0, 2), 0x6e78_9e6a_a1b9_65f4);
    }

    #[test]
    fn vector_forms_equal_the_plain_ones() {
        let mut hashes = random_hashes(1, 1000);
        hashes.extend([0, u64::MAX]);
        let mut picks = [0; 1002];
        for count in [1, 7, 1 << 26, (1 << 26) + 1, u32::MAX] {
            let buckets = Buckets::new(count as usize);
            for (&hash, &pick) in hashes.iter().zip(buckets.pick_all(&hashes, &mut picks)) {
                assert_eq!(pick, buckets.pick(hash));
                assert_eq!(reduce_in_lanes(hash, count), reduce(hash, count.into()));
            }
        }
    }
}
