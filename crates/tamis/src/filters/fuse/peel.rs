//! Finding an order in which a fuse filter's equations can be solved.
//!
//! A slot that one key reaches can be given to that key last, whatever the
//! others need. Taking that key away may free more slots. If all keys come
//! off, filling their slots in the reverse order satisfies every equation.
//!
//! Graf and Lemire keep a count and the XOR of the hashes for each slot. Here
//! one 32-bit tally does for both, which halves the memory and the accesses.
//!
//! Keys go through each step a group at a time. One at a time, every load would
//! wait for the stores of the key before, whose addresses are known late.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::shape::Shape;
use crate::base::cpu::{Level, dispatch};
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::traits::batch::prefetch_all;
use crate::traits::pipeline::{Column, GROUP, keys_of};

/// A tally is a sum over the keys that reach a slot: of 1 in its low byte, and
/// of the key's index in the rest. Hashes are sorted, so the keys that can reach
/// a slot are neighbours, and the low 24 bits of an index tell them apart.
const INDEX_MASK: u32 = (1 << 24) - 1;
/// Set in a tally's low byte once no further key can reach its slot. Counts stay below it.
const CLOSED: u8 = 1 << 7;
/// The low byte of a slot that can be given to its one key.
const LONE: u8 = CLOSED | 1;

#[inline(always)]
fn tally_of(key: u32) -> u32 {
    key << 8 | 1
}

/// The keys in the order they came off. The arrays are padded to whole groups.
pub(super) struct Order {
    pub(super) count: usize,
    /// Indices would take less room, but reading the hashes through them misses the cache.
    pub(super) hashes: Aligned<u64>,
    /// Which of its three slots was the key's alone.
    pub(super) own: Aligned<u8>,
}

/// The two of a key's `places` that are not number `own`.
#[inline(always)]
pub(super) fn others([first, second, third]: [u32; 3], own: u32) -> [u32; 2] {
    [
        select_unpredictable(own == 0, second, first),
        select_unpredictable(own == 2, second, third),
    ]
}

/// The order for `sorted` hashes, if all of them come off.
pub(super) fn peel(level: Level, shape: Shape, sorted: &[u64]) -> Result<Option<Order>> {
    let room = (sorted.len() + GROUP).next_multiple_of(GROUP) as u64;
    let slots = u64::from(shape.slot_count());
    let (mut hashes, mut own) = (Aligned::zeroed(room)?, Aligned::zeroed(room)?);
    let (mut tallies, mut queue) = (Aligned::zeroed(slots)?, Aligned::zeroed(slots)?);
    let graph = Graph {
        shape,
        sorted,
        first_keys: alloc::vec![0; 2],
        tallies: &mut tallies,
        queue: &mut queue,
        queued: 0,
        peeled_hashes: &mut hashes,
        peeled_own: &mut own,
        peeled: 0,
    };
    let peeled = dispatch!(level, |_isa| graph.sweep());
    let whole = peeled.filter(|&count| count == sorted.len());
    Ok(whole.map(|count| Order { count, hashes, own }))
}

struct Graph<'a> {
    shape: Shape,
    sorted: &'a [u64],
    /// For each segment, the first key that may reach it.
    first_keys: Vec<u32>,
    tallies: &'a mut [u32],
    /// Slots that were seen to be lone. None comes twice.
    queue: &'a mut [u32],
    queued: usize,
    peeled_hashes: &'a mut [u64],
    peeled_own: &'a mut [u8],
    peeled: usize,
}

/// What the steps on a group hand on to each other.
#[derive(Default)]
struct Steps {
    slots: Column<u32>,
    /// What each key added to its tallies.
    tallies: Column<u32>,
    hashes: Column<u64>,
    own: Column<u32>,
    /// All three of a key that is added, and the other two of one that is removed.
    places: [Column<u32>; 3],
    is_lone: [Column<bool>; 2],
}

impl Graph<'_> {
    /// Peels what it can, and tells how many keys that is; `None` if a tally overflowed.
    ///
    /// Keys are added a segment at a time and peeled close behind, so that all
    /// the work stays in a window that the cache holds.
    #[inline(always)]
    fn sweep(mut self) -> Option<usize> {
        let (shape, steps, mut added) = (self.shape, &mut Steps::default(), 0);
        for start in (0..shape.slot_count()).step_by(shape.segment_length as usize) {
            // Once these keys are in, no further key reaches a slot below `end`.
            let end = start + shape.segment_length;
            let arriving = self.sorted[added..].partition_point(|&hash| shape.slots(hash)[0] < end);
            if arriving > INDEX_MASK as usize / 3 {
                return None;
            }
            self.first_keys.push(added as u32);
            for hashes in self.sorted[added..][..arriving].chunks(GROUP) {
                self.add(added as u32, hashes, steps)?;
                added += hashes.len();
            }
            self.close(start..end, steps);

            // Less than a group waits for the next segment, if there is one.
            let least = if end == shape.slot_count() { 1 } else { GROUP };
            let mut next = 0;
            while self.queued - next >= least {
                let count = GROUP.min(self.queued - next);
                self.find_keys(next..next + count, steps);
                self.remove(count, steps);
                next += count;
            }
            self.queue.copy_within(next..self.queued, 0);
            self.queued -= next;
        }
        Some(self.peeled)
    }

    #[inline(always)]
    fn add(&mut self, first_key: u32, hashes: &[u64], steps: &mut Steps) -> Option<()> {
        let [first, second, third] = &mut steps.places;
        let count = hashes.len().min(GROUP);
        for i in 0..count {
            [first[i], second[i], third[i]] = self.shape.slots_in_lanes(hashes[i]);
        }
        // The tallies three segments on will be wanted in no order that the hardware could follow.
        let ahead = first[0] as usize + 3 * self.shape.segment_length as usize;
        let ahead = self.tallies.as_ptr().wrapping_add(ahead);
        prefetch_all(core::ptr::slice_from_raw_parts(ahead, GROUP + GROUP / 4));

        let mut all_bits = 0;
        for i in 0..count {
            for place in [first[i], second[i], third[i]] {
                let tally = &mut self.tallies[place as usize];
                *tally = tally.wrapping_add(tally_of(first_key + i as u32));
                all_bits |= *tally;
            }
        }
        (all_bits as u8 & CLOSED == 0).then_some(())
    }

    /// Marks `slots` as closed, and queues those that are lone.
    #[inline(always)]
    fn close(&mut self, slots: Range<u32>, steps: &mut Steps) {
        let tallies = &mut self.tallies[slots.start as usize..slots.end as usize];
        let is_lone = &mut steps.is_lone[0];
        for (first, tallies) in slots.step_by(GROUP).zip(tallies.chunks_mut(GROUP)) {
            for (is_lone, tally) in is_lone.iter_mut().zip(&mut *tallies) {
                *tally |= u32::from(CLOSED);
                *is_lone = *tally as u8 == LONE;
            }
            for i in keys_of(is_lone.bits(tallies.len())) {
                self.queue[self.queued] = first + i as u32;
                self.queued += 1;
            }
        }
    }

    /// Notes the key of each of these queued slots, and its places. A slot that has lost its key gets any.
    #[inline(always)]
    fn find_keys(&self, queued: Range<usize>, steps: &mut Steps) {
        let segment_bits = self.shape.segment_length.trailing_zeros();
        let has_whole_indices = self.sorted.len() <= INDEX_MASK as usize;
        let (count, queued) = (queued.len().min(GROUP), &self.queue[queued]);
        for (i, &slot) in queued[..count].iter().enumerate() {
            let tally = self.tallies[slot as usize];
            let mut key = tally >> 8;
            if !has_whole_indices {
                let first_key = self.first_keys[(slot >> segment_bits) as usize];
                key = first_key + (key.wrapping_sub(first_key) & INDEX_MASK);
            }
            (steps.slots[i], steps.tallies[i]) = (slot, tally ^ u32::from(CLOSED));
            steps.hashes[i] = self.sorted.get(key as usize).map_or(0, |&hash| hash);
        }
        let [ones, twos, _] = &mut steps.places;
        for i in 0..GROUP {
            let (slot, places) = (steps.slots[i], self.shape.slots_in_lanes(steps.hashes[i]));
            steps.own[i] = u32::from(slot > places[0]) + u32::from(slot > places[1]);
            [ones[i], twos[i]] = others(places, steps.own[i]);
        }
    }

    /// Takes the keys out of the tallies, adds them to the order, and queues the slots that they free.
    #[inline(always)]
    fn remove(&mut self, count: usize, steps: &mut Steps) {
        let hashes = &mut self.peeled_hashes[self.peeled..][..GROUP];
        let own = &mut self.peeled_own[self.peeled..][..GROUP];
        let mut peeled = 0;
        steps.is_lone = Default::default();
        for i in 0..count.min(GROUP) {
            // A key that was alone in two slots has come off through the other.
            if self.tallies[steps.slots[i] as usize] as u8 != LONE {
                continue;
            }
            // No other key reaches its own slot, so that tally is never read again.
            for (places, is_lone) in steps.places.iter().zip(&mut steps.is_lone) {
                let tally = &mut self.tallies[places[i] as usize];
                *tally = tally.wrapping_sub(steps.tallies[i]);
                is_lone[i] = *tally as u8 == LONE;
            }
            (hashes[peeled % GROUP], own[peeled % GROUP]) = (steps.hashes[i], steps.own[i] as u8);
            peeled += 1;
        }
        self.peeled += peeled;
        for (places, is_lone) in steps.places.iter().zip(&steps.is_lone) {
            for i in keys_of(is_lone.bits(GROUP)) {
                self.queue[self.queued] = places[i];
                self.queued += 1;
            }
        }
    }
}
