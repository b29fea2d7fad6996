//! Spreading a bucket's keys over windows, evenly enough for its equations to have a solution.
//!
//! Think of a queue. Each window adds its keys, and each block takes 32. A key must be taken by
//! one of its window's two blocks, so the queue may never be much longer than 60. A multiplier
//! shuffles the cells, and the one that keeps the queue shortest is used.

use alloc::vec::Vec;
use core::ops::Range;

use super::keys::Keys;
use super::place::{BLOCK_UNKNOWNS, CELLS, Entry, MAX_WINDOWS, cell_of};

/// Nearer to 64, too many of the rows would be sums of others.
const LONGEST_QUEUE: u8 = 59;
/// The shuffles that are compared. In shuffle `t`, position `p` has the cell `p * 5^t`.
const SHUFFLES: usize = 64;
/// The power of 5 that is 1, modulo the cells.
const PERIOD: usize = CELLS / 4;

/// The cycles that cells make when they are multiplied by 5 again and again, each written out for
/// [`SHUFFLES`] steps past its end. So the cells that one position has in all the shuffles lie
/// side by side, and one walk over the positions, in vectors, tries every shuffle.
struct Cycles {
    cells: [u16; Self::LENGTH],
    /// Where each cell first stands.
    places: [u16; CELLS],
}

impl Cycles {
    const LENGTH: usize = CELLS + 2 * CELLS.ilog2() as usize * SHUFFLES;
}

static CYCLES: Cycles = {
    let (mut cells, mut places) = ([0; Cycles::LENGTH], [u16::MAX; CELLS]);
    let (mut first, mut length) = (0, 0);
    while first < CELLS {
        let (mut cell, mut repeats) = (
            first,
            if places[first] == u16::MAX {
                SHUFFLES
            } else {
                0
            },
        );
        while repeats > 0 {
            if places[cell] == u16::MAX {
                places[cell] = length as u16;
            } else {
                repeats -= 1;
            }
            cells[length] = cell as u16;
            (cell, length) = (cell * 5 % CELLS, length + 1);
        }
        first += 1;
    }
    Cycles { cells, places }
};

fn power_of_five(exponent: usize) -> usize {
    5_usize.wrapping_pow(exponent as u32) % CELLS
}

/// How far the search for one bucket has come. It depends on nothing but the bucket's hashes.
#[derive(Clone, Copy)]
pub(super) struct Search {
    windows: usize,
    /// A bit for each shuffle that was tried with these windows.
    tried: u64,
}

/// A bucket's keys, window after window.
#[derive(Clone, Default)]
pub(super) struct Arrangement {
    pub(super) entry: Entry,
    /// Both may go on past the last window. Without values there are no codes.
    pub(super) hashes: Vec<u64>,
    pub(super) codes: Vec<u32>,
    /// Where each window starts, and where the last ends.
    bounds: Vec<u16>,
}

impl Search {
    /// No more keys than this can be arranged.
    const MOST_KEYS: usize = BLOCK_UNKNOWNS * (MAX_WINDOWS + 1);

    pub(super) fn new(keys: usize) -> Self {
        // With less to spare, the solver's blocks have more rows, and more buckets fail.
        let blocks = (keys + keys / 64 + 4).div_ceil(BLOCK_UNKNOWNS);
        Self {
            windows: blocks.max(2) - 1,
            tried: 0,
        }
    }

    /// Makes the next arrangement that is worth solving, or says that none is left.
    ///
    /// `keys` are those of one of `buckets`.
    #[inline(always)]
    pub(super) fn next(&mut self, keys: Keys<'_>, buckets: u32, into: &mut Arrangement) -> bool {
        let hashes = keys.hashes;
        if hashes.is_empty() || hashes.len() > Self::MOST_KEYS {
            return false;
        }
        let bounds = cell_bounds(hashes, buckets);
        let mut counts = [0; CELLS];
        for (cell, count) in counts.iter_mut().enumerate() {
            *count = (bounds[cell + 1] - bounds[cell]).min(u8::MAX.into()) as u8;
        }
        let mut by_cycle = [0; Cycles::LENGTH];
        for (count, &cell) in by_cycle.iter_mut().zip(&CYCLES.cells) {
            *count = counts[usize::from(cell) % CELLS];
        }
        while self.windows <= MAX_WINDOWS {
            let queues = longest_queues(&by_cycle, self.windows);
            let untried = (0..SHUFFLES).filter(|shuffle| self.tried >> shuffle & 1 == 0);
            if let Some(best) = untried.min_by_key(|&shuffle| queues[shuffle])
                && queues[best] <= LONGEST_QUEUE
            {
                self.tried |= 1 << best;
                into.fill(keys, &bounds, best, self.windows);
                return true;
            }
            (self.windows, self.tried) = (self.windows + 1, 0);
        }
        false
    }
}

/// Where each cell's hashes start, and where the last cell's end.
#[inline(always)]
fn cell_bounds(hashes: &[u64], buckets: u32) -> [u16; CELLS + 1] {
    let mut bounds = [0; CELLS + 1];
    for (index, &hash) in hashes.iter().enumerate() {
        bounds[cell_of(hash, buckets) + 1] = index as u16 + 1;
    }
    let mut end = 0;
    for bound in &mut bounds {
        end = u32::from(*bound).max(end);
        *bound = end as u16;
    }
    bounds
}

/// How long the queue gets in each shuffle, given the keys in each cell of [`CYCLES`].
#[inline(always)]
fn longest_queues(counts: &[u8; Cycles::LENGTH], windows: usize) -> [u8; SHUFFLES] {
    let (mut queues, mut longest) = ([0_u8; SHUFFLES], [0; SHUFFLES]);
    for (position, &place) in CYCLES.places.iter().enumerate() {
        let counts = &counts[place.into()..][..SHUFFLES];
        for shuffle in 0..SHUFFLES {
            queues[shuffle] = queues[shuffle].saturating_add(counts[shuffle]);
        }
        let ends_window = position * windows % CELLS + windows >= CELLS;
        if ends_window {
            for shuffle in 0..SHUFFLES {
                longest[shuffle] = longest[shuffle].max(queues[shuffle]);
                queues[shuffle] = queues[shuffle].saturating_sub(BLOCK_UNKNOWNS as u8);
            }
        }
    }
    longest
}

impl Arrangement {
    /// One more than the windows.
    #[inline(always)]
    pub(super) fn blocks(&self) -> usize {
        self.bounds.len()
    }

    /// The places of the keys whose window starts at `block`.
    #[inline(always)]
    pub(super) fn starting_at(&self, block: usize) -> Range<usize> {
        match self.bounds.get(block..block + 2) {
            Some(&[start, end]) => start.into()..end.into(),
            _ => 0..0,
        }
    }

    #[inline(always)]
    fn fill(&mut self, keys: Keys<'_>, cells: &[u16; CELLS + 1], shuffle: usize, windows: usize) {
        self.entry = Entry::new(power_of_five(PERIOD - shuffle) as u16, windows as u8);
        self.bounds.resize(windows + 1, 0);
        let (step, bounds) = (power_of_five(shuffle), &mut self.bounds[1..]);
        copy_cells(
            keys.hashes,
            &mut self.hashes,
            cells,
            step,
            |position, end| {
                bounds[position * windows / CELLS] = end as u16;
            },
        );
        if !keys.codes.is_empty() {
            copy_cells(keys.codes, &mut self.codes, cells, step, |_, _| {});
        }
    }
}

/// Copies every `step`th cell in turn, and tells `ends` each position and where its items end.
#[inline(always)]
fn copy_cells<T: Copy + Default>(
    items: &[T],
    arranged: &mut Vec<T>,
    cells: &[u16; CELLS + 1],
    step: usize,
    mut ends: impl FnMut(usize, usize),
) {
    /// Few cells have more. Copying too many is faster than a loop of unknown length.
    const USUAL: usize = 12;

    arranged.resize(arranged.len().max(items.len() + USUAL), T::default());
    let (arranged, mut filled) = (&mut arranged[..], 0);
    for position in 0..CELLS {
        let cell = position * step % CELLS;
        let (from, count) = (
            &items[cells[cell].into()..],
            usize::from(cells[cell + 1] - cells[cell]),
        );
        match from.first_chunk::<USUAL>() {
            Some(usual) if count <= USUAL => {
                *arranged[filled..].first_chunk_mut().expect("there is room") = *usual;
            }
            _ => arranged[filled..][..count].copy_from_slice(&from[..count]),
        }
        filled += count;
        ends(position, filled);
    }
}
