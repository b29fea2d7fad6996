//! Testing a key's probes against one line of the inline layout.
//!
//! A vector kernel gives each probe a lane, works out all the positions at once,
//! and fetches each lane's part of the line with a permutation. Confining each
//! probe to a lane of its own would save that, but gives back a third of what
//! the thresholds gain.

#[cfg(kernels = "x86")]
mod avx2;
#[cfg(kernels = "x86")]
mod avx512;
#[cfg(kernels = "neon")]
mod neon;

use super::block;
use super::layout::inline::WIDTH;
use crate::base::cpu::FallsBack;
use crate::base::storage::LINE_BYTES;

pub(super) type Line = [u8; LINE_BYTES];

pub(super) trait Kernel: Copy {
    /// Whether the first `probes` probes of `word`, 1 to 32 of them, all find set bits.
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool;
}

impl<T: FallsBack> Kernel for T {
    #[inline(always)]
    fn covers(self, line: &Line, word: u64, probes: u32) -> bool {
        block::contains(line, word, probes, WIDTH)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::cpu::{Level, dispatch};
    use crate::base::hash::random_hashes;
    use crate::filters::threshold::choices::{MAX_PROBES, positions};

    /// A line with just a key's bits covers it, and with any one of them cleared does not.
    #[test]
    fn every_kernel_tests_exactly_the_portable_positions() {
        for level in Level::supported() {
            for probes in 1..=MAX_PROBES {
                let covers = |line: Line, word| {
                    let answer = dispatch!(level, |isa| isa.covers(&line, word, probes));
                    if let Some(isa) = level.inlined() {
                        assert_eq!(isa.covers(&line, word, probes), answer);
                    }
                    answer
                };
                for word in [random_hashes(1, 200), [0, u64::MAX].into()].concat() {
                    let mut line = [0; LINE_BYTES];
                    block::insert(&mut line, word, probes, WIDTH);
                    assert!(covers(line, word), "{level:?}, {probes} probes");
                    for bit in positions(word, probes, WIDTH) {
                        let mut line = [0xff; LINE_BYTES];
                        line[bit / 8] ^= 1 << (bit % 8);
                        assert!(!covers(line, word), "{level:?}, {probes} probes");
                    }
                }
            }
        }
    }
}
