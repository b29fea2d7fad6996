//! The floor: random reads from an array of a filter's size, with nothing to compute.
//!
//! Indices are drawn before the clock starts, and one word of each cache line is read, which
//! fetches all of it. Prefetching is tuned for each array, so that the floor is hard to beat.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use memmap2::MmapMut;

use crate::HUGE_PAGE_BYTES;
use crate::keys::SEED;

const LINE_BYTES: usize = 64;

/// How many reads ahead a line may be prefetched.
const DISTANCES: [usize; 4] = [16, 32, 64, 128];
const TUNING_PASSES: usize = 8;

type Line = [u8; LINE_BYTES];

/// The cache that a prefetch fills.
#[derive(Clone, Copy, Debug)]
enum Hint {
    L1,
    L2,
    NonTemporal,
}

/// A hint and a distance, or none to leave it all to out-of-order execution.
type Prefetch = Option<(Hint, usize)>;

pub struct Floor {
    memory: MmapMut,
    /// The part of `memory` that holds the lines, which starts on a huge page.
    bytes: std::ops::Range<usize>,
    indices: Vec<u32>,
    prefetch: Prefetch,
    rng: Rng,
}

impl Floor {
    /// A floor that reads `read_count` lines in each pass.
    pub fn new(size_in_bytes: usize, read_count: usize) -> Result<Self> {
        let size = size_in_bytes.next_multiple_of(LINE_BYTES);
        let memory = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE_BYTES) + HUGE_PAGE_BYTES)?;
        // The same pages as tamis asks for. Like tamis, it makes do if the kernel has none.
        #[cfg(target_os = "linux")]
        if size >= HUGE_PAGE_BYTES {
            let _ = memory.advise(memmap2::Advice::HugePage);
        }
        let start = memory.as_ptr().align_offset(HUGE_PAGE_BYTES);
        let mut floor = Self {
            memory,
            bytes: start..start + size,
            indices: vec![0; read_count],
            prefetch: None,
            rng: Rng::with_seed(SEED),
        };
        let (lines, _) = floor.memory[floor.bytes.clone()].as_chunks_mut::<LINE_BYTES>();
        for (number, line) in (0u64..).zip(lines) {
            line[..8].copy_from_slice(&number.to_ne_bytes());
        }
        floor.tune()?;
        Ok(floor)
    }

    pub fn tuning(&self) -> String {
        match self.prefetch {
            Some((hint, distance)) => format!("{hint:?} prefetch {distance} ahead"),
            None => "no prefetch".to_owned(),
        }
    }

    /// Times one pass over fresh indices.
    pub fn pass(&mut self) -> Result<Duration> {
        let (lines, _) = self.memory[self.bytes.clone()].as_chunks();
        let line_count = u32::try_from(lines.len())?;
        self.indices.fill_with(|| self.rng.u32(..line_count));
        let indices = &self.indices;

        let start = Instant::now();
        let sum = std::hint::black_box(match self.prefetch {
            None => read(lines, indices, indices.len(), |_| ()),
            Some((Hint::L1, ahead)) => read(lines, indices, ahead, |l| prefetch(l, Hint::L1)),
            Some((Hint::L2, ahead)) => read(lines, indices, ahead, |l| prefetch(l, Hint::L2)),
            Some((Hint::NonTemporal, ahead)) => {
                read(lines, indices, ahead, |l| prefetch(l, Hint::NonTemporal))
            }
        });
        let elapsed = start.elapsed();

        // Each line holds its own number.
        let expected: u64 = indices.iter().copied().map(u64::from).sum();
        ensure!(
            sum == expected,
            "the floor did not read the lines that it was to"
        );
        Ok(elapsed)
    }

    fn tune(&mut self) -> Result<()> {
        let hints = [Hint::L1, Hint::L2, Hint::NonTemporal].into_iter();
        let choices = hints.flat_map(|hint| DISTANCES.map(|distance| Some((hint, distance))));
        let mut best = (Duration::MAX, None);
        for _ in 0..TUNING_PASSES {
            for choice in choices.clone().chain([None]) {
                self.prefetch = choice;
                // A hint also decides what the next pass finds in the caches.
                self.pass()?;
                self.pass()?;
                let elapsed = self.pass()?;
                if elapsed < best.0 {
                    best = (elapsed, choice);
                }
            }
        }
        self.prefetch = best.1;
        Ok(())
    }
}

#[inline(never)]
fn read(lines: &[Line], indices: &[u32], ahead: usize, prefetch: impl Fn(*const Line)) -> u64 {
    let first_word = |index: u32| u64::from_ne_bytes(lines[index as usize].as_chunks().0[0]);
    let (body, tail) = indices.split_at(indices.len() - ahead);
    let mut sum = 0;
    for (&index, &later) in body.iter().zip(&indices[ahead..]) {
        prefetch(lines.as_ptr().wrapping_add(later as usize));
        sum += first_word(index);
    }
    sum + tail.iter().copied().map(first_word).sum::<u64>()
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn prefetch(line: *const Line, hint: Hint) {
    use std::arch::x86_64::{_MM_HINT_NTA, _MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

    // SAFETY: every x86-64 CPU has the instruction, and it faults on no address.
    unsafe {
        match hint {
            Hint::L1 => _mm_prefetch::<_MM_HINT_T0>(line.cast()),
            Hint::L2 => _mm_prefetch::<_MM_HINT_T1>(line.cast()),
            Hint::NonTemporal => _mm_prefetch::<_MM_HINT_NTA>(line.cast()),
        }
    }
}

#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
#[inline(always)]
fn prefetch(line: *const Line, hint: Hint) {
    use std::arch::asm;

    // SAFETY: every AArch64 CPU has the instruction, and it faults on no address.
    unsafe {
        match hint {
            Hint::L1 => asm!("prfm pldl1keep, [{}]", in(reg) line, options(nostack, readonly)),
            Hint::L2 => asm!("prfm pldl2keep, [{}]", in(reg) line, options(nostack, readonly)),
            Hint::NonTemporal => {
                asm!("prfm pldl1strm, [{}]", in(reg) line, options(nostack, readonly))
            }
        }
    }
}
