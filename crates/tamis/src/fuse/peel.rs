//! Finding an order in which a fuse filter's equations can be solved.
//!
//! A slot that one key reaches can be given to that key last, whatever the
//! others need. Taking that key away may free more slots. If all keys come
//! off, filling their slots in the reverse order satisfies every equation.

use core::ops::Range;

use super::shape::Shape;
use crate::cpu::{Level, dispatch};
use crate::error::Result;
use crate::storage::Aligned;

/// How many keys go through each step together.
///
/// One key at a time, every load waits for the stores of the key before, whose
/// addresses are known late. In steps, that wait is shared by the group.
const GROUP: usize = 128;

/// The keys in the order they came off, each with the slot that was its alone.
pub(super) struct Order {
    hashes: Aligned<u64>,
    slots: Aligned<u32>,
    key_count: usize,
}

impl Order {
    #[inline(always)]
    pub(super) fn last_to_first(&self) -> impl Iterator<Item = (u64, u32)> {
        let keys = self.hashes[..self.key_count]
            .iter()
            .zip(&self.slots[..self.key_count]);
        keys.rev().map(|(&hash, &slot)| (hash, slot))
    }
}

/// The order for `sorted` hashes, if all of them come off.
pub(super) fn peel(level: Level, shape: Shape, sorted: &[u64]) -> Result<Option<Order>> {
    // Branch-free pushes write one place past what they keep.
    let (keys, slots) = (sorted.len() as u64 + 1, u64::from(shape.slot_count()));
    let mut order = Order {
        hashes: Aligned::zeroed(keys)?,
        slots: Aligned::zeroed(keys)?,
        key_count: sorted.len(),
    };
    let (mut counts, mut xors) = (Aligned::zeroed(slots)?, Aligned::zeroed(slots)?);
    let mut queue = Aligned::zeroed(slots + 1)?;
    let graph = Graph {
        shape,
        counts: &mut counts,
        xors: &mut xors,
        queue: &mut queue,
        queued: 0,
        peeled_hashes: &mut order.hashes,
        peeled_slots: &mut order.slots,
        peeled: 0,
    };
    let peeled = dispatch!(level, |_isa| graph.sweep(sorted));
    Ok((peeled == Some(sorted.len())).then_some(order))
}

struct Graph<'a> {
    shape: Shape,
    /// How many keys reach each slot.
    counts: &'a mut [u8],
    /// The XOR of their hashes, which names a lone key.
    xors: &'a mut [u64],
    /// Slots that were seen with one key.
    queue: &'a mut [u32],
    queued: usize,
    peeled_hashes: &'a mut [u64],
    peeled_slots: &'a mut [u32],
    peeled: usize,
}

/// The three slots of each key of a group.
type Places = [[u32; GROUP]; 3];

/// What the steps of peeling a group hand on to each other.
struct Steps {
    slots: [u32; GROUP],
    hashes: [u64; GROUP],
    places: Places,
    is_peeled: [u8; GROUP],
    /// How many keys each place has left.
    left: [[u8; GROUP]; 3],
}

impl Graph<'_> {
    /// Peels what it can, and tells how many keys that is; `None` if a count overflowed.
    ///
    /// Keys are added a segment at a time and peeled close behind, so that all
    /// the work stays in a window that the cache holds.
    #[inline(always)]
    fn sweep(mut self, mut sorted: &[u64]) -> Option<usize> {
        let shape = self.shape;
        let steps = &mut Steps {
            slots: [0; GROUP],
            hashes: [0; GROUP],
            places: [[0; GROUP]; 3],
            is_peeled: [0; GROUP],
            left: [[0; GROUP]; 3],
        };
        for start in (0..shape.slot_count()).step_by(shape.segment_length as usize) {
            // Once these keys are in, no further key reaches a slot below `end`.
            let end = start + shape.segment_length;
            let arriving = sorted.partition_point(|&hash| shape.slots(hash)[0] < end);
            for hashes in sorted.split_off(..arriving)?.chunks(GROUP) {
                self.add(hashes, &mut steps.places)?;
            }

            self.queued = 0;
            for (slot, &count) in (start..).zip(&self.counts[start as usize..end as usize]) {
                self.queue[self.queued] = slot;
                self.queued += usize::from(count == 1);
            }
            let mut next = 0;
            while next < self.queued {
                let group = next..self.queued.min(next + GROUP);
                next = group.end;
                self.peel_group(group, end, steps);
            }
        }
        Some(self.peeled)
    }

    #[inline(always)]
    fn locate(&self, hashes: &[u64], [first, second, third]: &mut Places) {
        for (i, &hash) in hashes.iter().enumerate().take(GROUP) {
            [first[i], second[i], third[i]] = self.shape.slots_in_lanes(hash);
        }
    }

    #[inline(always)]
    fn add(&mut self, hashes: &[u64], places: &mut Places) -> Option<()> {
        self.locate(hashes, places);
        for places in places {
            for (&place, &hash) in places.iter().zip(hashes) {
                self.counts[place as usize] = self.counts[place as usize].checked_add(1)?;
                self.xors[place as usize] ^= hash;
            }
        }
        Some(())
    }

    /// Peels the keys of the queued slots in `group`, and queues the slots below `end` that this frees.
    #[inline(always)]
    fn peel_group(&mut self, group: Range<usize>, end: u32, steps: &mut Steps) {
        let Steps {
            slots,
            hashes,
            places,
            is_peeled,
            left,
        } = steps;
        let mut count = 0;
        for &slot in &self.queue[group] {
            (slots[count % GROUP], hashes[count % GROUP]) = (slot, self.xors[slot as usize]);
            // A slot may have lost its key to another while it waited.
            count += usize::from(self.counts[slot as usize]);
        }
        let count = count.min(GROUP);
        self.locate(&hashes[..count], places);

        // That can still happen within the group. Going through the motions then changes nothing.
        for i in 0..count {
            is_peeled[i] = self.counts[slots[i] as usize];
            let hash = hashes[i] & u64::from(is_peeled[i]).wrapping_neg();
            for (places, left) in places.iter().zip(&mut *left) {
                left[i] = self.counts[places[i] as usize] - is_peeled[i];
                self.counts[places[i] as usize] = left[i];
                self.xors[places[i] as usize] ^= hash;
            }
        }

        for i in 0..count {
            (
                self.peeled_hashes[self.peeled],
                self.peeled_slots[self.peeled],
            ) = (hashes[i], slots[i]);
            self.peeled += usize::from(is_peeled[i]);
        }
        for (places, left) in places.iter().zip(left) {
            let mut is_freed = [0; GROUP];
            for i in 0..GROUP {
                is_freed[i] = is_peeled[i] & u8::from(left[i] == 1) & u8::from(places[i] < end);
            }
            for (&place, &is_freed) in places[..count].iter().zip(&is_freed) {
                self.queue[self.queued] = place;
                self.queued += usize::from(is_freed);
            }
        }
    }
}
