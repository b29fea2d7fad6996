//! Reading all of a table's entries in order, and writing a table from entries in order.
//!
//! Growing, shrinking, uniting, forgetting and checking are each one such pass.

use alloc::vec::Vec;

use super::edit::BlocksMut;
use super::head::{self, FIRST_PLANE, MAX_OFFSET, OCCUPIED, RUN_ENDS};
use super::search::Blocks;
use crate::base::cpu::{Level, dispatch};
use crate::filters::quotient::kernel::{SLOTS, Square, to_planes, to_values};

/// Gives a table's entries a block at a time. Of damaged bytes it gives nonsense, and ends.
pub(super) struct Reader<'a> {
    level: Level,
    blocks: Blocks<'a>,
    next_block: usize,
    /// The blocks whose quotients were taken up, and the runs of the last that have not ended.
    homes: usize,
    open_runs: u64,
}

impl<'a> Reader<'a> {
    pub(super) fn new(level: Level, blocks: Blocks<'a>) -> Self {
        Self {
            level,
            blocks,
            next_block: 0,
            homes: 0,
            open_runs: 0,
        }
    }

    /// The entries in the next block's slots, which may be none.
    pub(super) fn read<'b>(&mut self, square: &'b mut Square) -> Option<&'b mut [u64]> {
        let (blocks, block) = (self.blocks, self.next_block);
        let (head, tail) = (blocks.heads.get(block)?, blocks.tail(block));
        self.next_block += 1;
        dispatch!(self.level, |_isa| {
            *square = [0; 64];
            let (low, high) = square.split_at_mut(tail.len());
            for (planes, stored) in [(low, tail), (high, &head[FIRST_PLANE..])] {
                for (plane, word) in planes.iter_mut().zip(stored) {
                    *plane = u64::from_le_bytes(*word);
                }
            }
            to_values(square, blocks.shape.slot_bits());

            let (mut ends, slot_bits) = (head::bits(head, RUN_ENDS), blocks.shape.slot_bits());
            let (mut homes, mut open_runs, mut count) = (self.homes, self.open_runs, 0);
            while count < SLOTS as usize && (open_runs != 0 || homes <= block) {
                if open_runs == 0 {
                    open_runs = head::bits(&blocks.heads[homes], OCCUPIED);
                    homes += 1;
                }
                let first_quotient = (homes as u64 - 1) * u64::from(SLOTS);
                while count < SLOTS as usize && open_runs != 0 {
                    let quotient = first_quotient + u64::from(open_runs.trailing_zeros());
                    square[count] |= quotient << slot_bits;
                    open_runs &= open_runs - (ends & 1);
                    (ends, count) = (ends >> 1, count + 1);
                }
            }
            (self.homes, self.open_runs) = (homes, open_runs);
            Some(&mut square[..count])
        })
    }

    /// The entries one by one.
    pub(super) fn entries(mut self) -> impl Iterator<Item = u64> {
        let (mut square, mut unread) = ([0; 64], 0..0);
        core::iter::from_fn(move || {
            while unread.is_empty() {
                unread = 0..self.read(&mut square)?.len();
            }
            unread.next().map(|slot| square[slot])
        })
    }
}

/// An offset would not fit its eight bits.
pub(super) struct Crowded;

/// Fills zeroed blocks with entries, which are ascending and in range.
pub(super) struct Writer<'a> {
    level: Level,
    blocks: BlocksMut<'a>,
    next_block: usize,
    /// The entries that have no slot yet. The first `offset` of them belong to earlier blocks.
    waiting: Vec<u64>,
    offset: usize,
    largest_offset: usize,
    count: u64,
}

/// What a [`Writer`] wrote.
pub(super) struct Written {
    pub(super) count: u64,
    pub(super) has_offset_at_limit: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(level: Level, blocks: BlocksMut<'a>) -> Self {
        Self {
            level,
            blocks,
            next_block: 0,
            waiting: Vec::new(),
            offset: 0,
            largest_offset: 0,
            count: 0,
        }
    }

    pub(super) fn push(&mut self, entries: &[u64]) -> Result<(), Crowded> {
        self.waiting.extend_from_slice(entries);
        self.count += entries.len() as u64;
        // A block can be written once an entry of a later one has come.
        let Some(last) = entries.last() else {
            return Ok(());
        };
        let last_home = (last >> self.blocks.shape.slot_bits()) / u64::from(SLOTS);
        while (self.next_block as u64) < last_home {
            self.write_block()?;
        }
        match self.waiting.len() > (SLOTS + MAX_OFFSET) as usize {
            true => Err(Crowded),
            false => Ok(()),
        }
    }

    pub(super) fn finish(mut self) -> Result<Written, Crowded> {
        while !self.waiting.is_empty() {
            self.write_block()?;
        }
        Ok(Written {
            count: self.count,
            has_offset_at_limit: self.largest_offset == MAX_OFFSET as usize,
        })
    }

    fn write_block(&mut self) -> Result<(), Crowded> {
        let (block, slot_bits) = (self.next_block, self.blocks.shape.slot_bits());
        if self.offset > MAX_OFFSET as usize || block == self.blocks.heads.len() {
            return Err(Crowded);
        }
        self.next_block += 1;
        self.largest_offset = self.largest_offset.max(self.offset);
        dispatch!(self.level, |isa| {
            let (mut occupied, mut due) = (0, self.offset);
            for entry in &self.waiting[self.offset..] {
                let quotient = (entry >> slot_bits) - block as u64 * u64::from(SLOTS);
                if quotient >= SLOTS.into() {
                    break;
                }
                (occupied, due) = (occupied | 1 << quotient, due + 1);
            }

            // The run ends are one more plane, above the others.
            let (placed, mut square) = (due.min(SLOTS as usize), [0; 64]);
            let value = |entry: u64, ends_run: bool| {
                entry & !(u64::MAX << slot_bits) | u64::from(ends_run) << slot_bits
            };
            let pairs = self.waiting.iter().zip(self.waiting.iter().skip(1));
            for (slot, (&entry, next)) in square[..placed].iter_mut().zip(pairs) {
                *slot = value(entry, (entry ^ next) >> slot_bits != 0);
            }
            if placed > 0 && placed == self.waiting.len() {
                square[placed - 1] = value(self.waiting[placed - 1], true);
            }
            to_planes(&mut square, slot_bits + 1);

            let (low, high) = square.split_at(self.blocks.shape.tail_words());
            for (word, plane) in self.blocks.tail(block).iter_mut().zip(low) {
                *word = plane.to_le_bytes();
            }
            let head = &mut self.blocks.heads[block];
            (head[OCCUPIED], head[RUN_ENDS]) = (
                u64::to_le_bytes(occupied),
                square[slot_bits as usize].to_le_bytes(),
            );
            for (word, plane) in head[FIRST_PLANE..].iter_mut().zip(high) {
                *word = plane.to_le_bytes();
            }
            head::set_offset(isa, head, self.offset as u32);
            self.offset = due - placed;
            self.waiting.drain(..placed);
        });
        Ok(())
    }
}
