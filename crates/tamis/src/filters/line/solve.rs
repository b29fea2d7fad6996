//! Gaussian elimination over GF(2) for eight lines at once, without branches.

use super::kernel::Lanes;
use super::shape::row_of;
use crate::traits::batch::Aligned64;

/// The lines that are solved together.
pub(super) const LINES: usize = 8;
/// The keys that a line is offered. It has 63 unknowns, so hardly any more could fit.
pub(super) const ROWS: usize = 64;
/// Rows are reduced this many at a time, to hide each step's latency.
const IN_FLIGHT: usize = 8;

/// One value for each line.
type Across = [u64; LINES];

pub(super) struct Solver {
    /// The input: each line's keys, in order.
    pub(super) hashes: Aligned64<[Across; ROWS]>,
    /// The output: each line's solution for each bit of the fingerprint.
    pub(super) words: Aligned64<[Across; 32]>,
    /// The output: how many of each line's keys came before the first contradiction.
    pub(super) solved: Across,
    rows: Aligned64<[Across; ROWS]>,
    fingerprints: Aligned64<[Across; ROWS]>,
    /// The lowest bit of each reduced row. No later row has it.
    pivots: Aligned64<[Across; ROWS]>,
}

/// The values of as many lines as a vector has lanes, out of an array of [`Across`].
#[derive(Clone, Copy)]
struct Column(usize);

impl Column {
    #[inline(always)]
    fn get<V: bytemuck::Pod>(self, across: &Across) -> V {
        bytemuck::pod_read_unaligned(
            &bytemuck::bytes_of(across)[self.0 * size_of::<V>()..][..size_of::<V>()],
        )
    }

    #[inline(always)]
    fn set<V: bytemuck::Pod>(self, across: &mut Across, value: V) {
        bytemuck::bytes_of_mut(across)[self.0 * size_of::<V>()..][..size_of::<V>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
    }
}

impl Solver {
    pub(super) fn new() -> Self {
        let table = || Aligned64([[0; LINES]; ROWS]);
        let words = Aligned64([[0; LINES]; 32]);
        Self {
            hashes: table(),
            words,
            solved: [0; LINES],
            rows: table(),
            fingerprints: table(),
            pivots: table(),
        }
    }

    /// Finds words that give the low `bits` of each hash before a line's first contradiction.
    #[inline(always)]
    pub(super) fn solve<L: Lanes>(&mut self, isa: L, bits: u32) {
        let equations = self
            .rows
            .0
            .as_flattened_mut()
            .iter_mut()
            .zip(self.fingerprints.0.as_flattened_mut());
        for ((row, fingerprint), &hash) in equations.zip(self.hashes.0.as_flattened()) {
            (*row, *fingerprint) = (row_of(hash), hash & !(u64::MAX << bits));
        }
        for column in 0..size_of::<Across>() / size_of::<L::Vector>() {
            self.eliminate(isa, Column(column));
            for first_bit in (0..bits as usize).step_by(8) {
                self.substitute(isa, Column(column), first_bit);
            }
        }
        // A row that vanished contradicts those before, unless its fingerprint vanished too.
        // It has no pivot, so it spoiled nothing; and rows after it only add constraints.
        let mut solved = [ROWS as u64; LINES];
        for index in (0..ROWS).rev() {
            for (line, solved) in solved.iter_mut().enumerate() {
                let contradicts =
                    (self.rows.0[index][line] == 0) & (self.fingerprints.0[index][line] != 0);
                *solved = core::hint::select_unpredictable(contradicts, index as u64, *solved);
            }
        }
        self.solved = solved;
    }

    #[inline(always)]
    fn eliminate<L: Lanes>(&mut self, isa: L, column: Column) {
        for first in (0..ROWS).step_by(IN_FLIGHT) {
            let mut flight = [(isa.splat(0), isa.splat(0)); IN_FLIGHT];
            for (index, equation) in (first..).zip(&mut flight) {
                *equation = (
                    column.get(&self.rows.0[index]),
                    column.get(&self.fingerprints.0[index]),
                );
            }
            for earlier in 0..first {
                let by = (
                    column.get(&self.rows.0[earlier]),
                    column.get(&self.fingerprints.0[earlier]),
                );
                reduce(isa, &mut flight, by, column.get(&self.pivots.0[earlier]));
            }
            for index in first..first + IN_FLIGHT {
                // Reducing the row by itself too keeps the loop whole and in registers.
                let (row, fingerprint) = flight[index - first];
                let pivot = isa.and(row, isa.negate(row));
                column.set(&mut self.rows.0[index], row);
                column.set(&mut self.fingerprints.0[index], fingerprint);
                column.set(&mut self.pivots.0[index], pivot);
                reduce(isa, &mut flight, (row, fingerprint), pivot);
            }
        }
    }

    /// Solves eight bits of the fingerprints, from the last row back. Free unknowns are zero.
    #[inline(always)]
    fn substitute<L: Lanes>(&mut self, isa: L, column: Column, first_bit: usize) {
        let mut words = [isa.splat(0); 8];
        for index in (0..ROWS).rev() {
            let (row, pivot) = (
                column.get(&self.rows.0[index]),
                column.get(&self.pivots.0[index]),
            );
            let mut wanted =
                column.get(&self.fingerprints.0[index].map(|fingerprint| fingerprint >> first_bit));
            for word in &mut words {
                let wrong = isa.xor(isa.parity(isa.and(*word, row)), wanted);
                *word = isa.xor_if(wrong, isa.splat(1), *word, pivot);
                wanted = isa.halve(wanted);
            }
        }
        for (across, word) in self.words.0[first_bit..].iter_mut().zip(words) {
            column.set(across, word);
        }
    }
}

/// A row and its fingerprint.
type Equation<L> = (<L as Lanes>::Vector, <L as Lanes>::Vector);

/// Adds `by` to each of `equations` that has `pivot`.
#[inline(always)]
fn reduce<L: Lanes>(
    isa: L,
    equations: &mut [Equation<L>; IN_FLIGHT],
    by: Equation<L>,
    pivot: L::Vector,
) {
    for (row, fingerprint) in equations {
        *fingerprint = isa.xor_if(*row, pivot, *fingerprint, by.1);
        *row = isa.xor_if(*row, pivot, *row, by.0);
    }
}
