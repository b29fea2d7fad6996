//! `inline`: no table. A block is one line, and its last four bits are its threshold.

use crate::base::storage::LINE_BYTES;

/// The width of a threshold.
pub(crate) const THRESHOLD_BITS: u32 = 4;
/// The bits of a line that are left for probes.
pub(crate) const WIDTH: u32 = 512 - THRESHOLD_BITS;

pub(crate) fn encode(thresholds: &[u16], blocks: &mut [u8]) {
    for (line, &threshold) in blocks.chunks_exact_mut(LINE_BYTES).zip(thresholds) {
        line[LINE_BYTES - 1] |= (threshold as u8) << (8 - THRESHOLD_BITS);
    }
}

#[inline(always)]
pub(crate) fn threshold(line: &[u8; LINE_BYTES]) -> u16 {
    threshold_in(last_byte(line)).into()
}

#[inline(always)]
pub(crate) fn last_byte(line: &[u8; LINE_BYTES]) -> u8 {
    line[LINE_BYTES - 1]
}

#[inline(always)]
pub(crate) fn threshold_in(last_byte: u8) -> u8 {
    last_byte >> (8 - THRESHOLD_BITS)
}
