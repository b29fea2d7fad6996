//! Testing and setting a key's bits in one block.

use crate::base::cpu::Portable;

pub(crate) const BLOCK_BYTES: usize = 32;

/// Eight little-endian lanes of 32 bits. A key has one bit in each.
pub(crate) type Block = [u8; BLOCK_BYTES];

/// Parquet's multipliers, one a lane. The file format depends on them.
pub(super) const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// `key` is the low half of a hash.
pub(super) trait Kernel: Copy {
    /// Whether all the key's bits are set.
    fn test(self, block: &Block, key: u32) -> bool;

    /// Sets the key's bits, and tells whether any was clear.
    fn set(self, block: &mut Block, key: u32) -> bool;
}

/// The key's bit in each lane.
#[inline(always)]
pub(super) fn pattern(key: u32) -> [u32; 8] {
    SALTS.map(|salt| 1 << (key.wrapping_mul(salt) >> 27))
}

impl Kernel for Portable {
    #[inline(always)]
    fn test(self, block: &Block, key: u32) -> bool {
        let lanes = block.as_chunks().0.iter().zip(SALTS);
        let bit = |lane, salt| u32::from_le_bytes(lane) >> (key.wrapping_mul(salt) >> 27);
        lanes.fold(1, |all, (&lane, salt)| all & bit(lane, salt)) != 0
    }

    #[inline(always)]
    fn set(self, block: &mut Block, key: u32) -> bool {
        let mut were_clear = 0;
        for (lane, bit) in block.as_chunks_mut().0.iter_mut().zip(pattern(key)) {
            let old = u32::from_le_bytes(*lane);
            were_clear |= bit & !old;
            *lane = (old | bit).to_le_bytes();
        }
        were_clear != 0
    }
}
