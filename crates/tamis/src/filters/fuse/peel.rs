//! Finding an order in which a fuse filter's equations can be solved.
//!
//! A slot that one key reaches can be given to that key last, whatever the
//! others need. Taking that key away may free more slots. If all keys come
//! off, filling their slots in the reverse order satisfies every equation.
//!
//! Graf and Lemire keep a count and the XOR of the hashes for each slot. Here
//! one 32-bit tally does for both, which halves the memory and the accesses.

use alloc::vec::Vec;
use core::ops::Range;

use super::shape::Shape;
use crate::base::cpu::{Level, dispatch};
use crate::base::error::Result;
use crate::base::storage::Aligned;
use crate::traits::batch::{CHUNK, Pending, PendingRoom};

/// How many keys go through each step together.
///
/// One key at a time, every load waits for the stores of the key before, whose
/// addresses are known late. In steps, that wait is shared by the group.
pub(super) const GROUP: usize = 128;

/// The three slots of each key of a group, an array for each.
pub(super) type Places = [[u32; GROUP]; 3];

/// A tally is a sum over the keys that reach a slot: of 1 in its low byte, and
/// of the key's index in the rest. Hashes are sorted, so the keys that can reach
/// a slot are neighbours, and the low 24 bits of an index tell them apart.
const INDEX_MASK: u32 = (1 << 24) - 1;

#[inline(always)]
fn tally_of(key: u32) -> u32 {
    key << 8 | 1
}

/// The keys in the order they came off.
pub(super) struct Order<'a> {
    /// Indices would take less room, but reading the hashes through them misses the cache.
    pub(super) hashes: &'a mut [u64],
    /// Which of its three slots was the key's alone.
    pub(super) own: Aligned<u8>,
}

/// The order for `sorted` hashes, if all of them come off. `room` is as long as they are.
pub(super) fn peel<'a>(
    level: Level,
    shape: Shape,
    sorted: &[u64],
    room: &'a mut [u64],
) -> Result<Option<Order<'a>>> {
    let (keys, slots) = (sorted.len() as u64, u64::from(shape.slot_count()));
    let mut order = Order {
        hashes: room,
        own: Aligned::zeroed(keys)?,
    };
    let (mut tallies, mut queue) = (Aligned::zeroed(slots)?, Aligned::zeroed(slots)?);
    let graph = Graph {
        shape,
        sorted,
        first_keys: alloc::vec![0; 2],
        tallies: &mut tallies,
        queue: &mut queue,
        queued: 0,
        peeled_hashes: order.hashes,
        peeled_own: &mut order.own,
        peeled: 0,
    };
    let peeled = dispatch!(level, |_isa| graph.sweep());
    Ok((peeled == Some(sorted.len())).then_some(order))
}

struct Graph<'a> {
    shape: Shape,
    sorted: &'a [u64],
    /// For each segment, the first key that may reach it.
    first_keys: Vec<u32>,
    tallies: &'a mut [u32],
    /// Slots that were seen with one key.
    queue: &'a mut [u32],
    queued: usize,
    peeled_hashes: &'a mut [u64],
    peeled_own: &'a mut [u8],
    peeled: usize,
}

/// What the steps of peeling a group hand on to each other.
struct Steps {
    slots: [u32; GROUP],
    keys: [u32; GROUP],
    hashes: [u64; GROUP],
    places: Places,
    /// How many keys each place has left.
    left: [[u8; GROUP]; 3],
    flags: [bool; CHUNK],
    pending: PendingRoom,
}

/// The hashes of `keys`. In a loop of its own, many more cache misses overlap.
#[inline(always)]
fn gather(sorted: &[u64], keys: &[u32], hashes: &mut [u64]) {
    for (hash, &key) in hashes.iter_mut().zip(keys) {
        *hash = sorted[key as usize];
    }
}

#[inline(always)]
pub(super) fn locate(shape: Shape, hashes: &[u64], [first, second, third]: &mut Places) {
    for (i, &hash) in hashes.iter().enumerate().take(GROUP) {
        [first[i], second[i], third[i]] = shape.slots_in_lanes(hash);
    }
}

impl Graph<'_> {
    /// Peels what it can, and tells how many keys that is; `None` if a tally overflowed.
    ///
    /// Keys are added a segment at a time and peeled close behind, so that all
    /// the work stays in a window that the cache holds.
    #[inline(always)]
    fn sweep(mut self) -> Option<usize> {
        let (shape, mut added) = (self.shape, 0);
        let steps = &mut Steps {
            slots: [0; GROUP],
            keys: [0; GROUP],
            hashes: [0; GROUP],
            places: [[0; GROUP]; 3],
            flags: [false; CHUNK],
            pending: [0; CHUNK],
            left: [[0; GROUP]; 3],
        };
        for start in (0..shape.slot_count()).step_by(shape.segment_length as usize) {
            // Once these keys are in, no further key reaches a slot below `end`.
            let end = start + shape.segment_length;
            let arriving = self.sorted[added..].partition_point(|&hash| shape.slots(hash)[0] < end);
            if arriving > INDEX_MASK as usize / 3 {
                return None;
            }
            self.first_keys.push(added as u32);
            for hashes in self.sorted[added..][..arriving].chunks(GROUP) {
                self.add(added as u32, hashes, &mut steps.places)?;
                added += hashes.len();
            }

            self.queue_lone_slots(start..end, steps);
            let mut next = 0;
            while next < self.queued {
                let group = next..self.queued.min(next + GROUP);
                next = group.end;
                let count = self.find_lone_keys(group, steps);
                self.remove(count, steps);
                self.queue_freed_slots(end, steps);
            }
        }
        Some(self.peeled)
    }

    #[inline(always)]
    fn add(&mut self, first_key: u32, hashes: &[u64], places: &mut Places) -> Option<()> {
        locate(self.shape, hashes, places);
        let [first, second, third] = &*places;
        for i in 0..hashes.len().min(GROUP) {
            for place in [first[i], second[i], third[i]] {
                let tally = &mut self.tallies[place as usize];
                *tally = tally.wrapping_add(tally_of(first_key + i as u32));
                if *tally as u8 == 0 {
                    return None;
                }
            }
        }
        Some(())
    }

    /// Starts the queue afresh with those of `slots` that have one key.
    #[inline(always)]
    fn queue_lone_slots(&mut self, slots: Range<u32>, steps: &mut Steps) {
        self.queued = 0;
        let tallies = &self.tallies[slots.start as usize..slots.end as usize];
        for (first, tallies) in slots.step_by(CHUNK).zip(tallies.chunks(CHUNK)) {
            let is_lone = &mut steps.flags[..tallies.len()];
            is_lone
                .iter_mut()
                .zip(tallies)
                .for_each(|(is_lone, &tally)| *is_lone = tally as u8 == 1);
            let lone = Pending::all_where(&mut steps.pending, is_lone);
            self.queue[self.queued..]
                .iter_mut()
                .zip(lone)
                .for_each(|(queued, &i)| *queued = first + u32::from(i));
            self.queued += lone.len();
        }
    }

    /// Notes those of the queued slots that still have their key, and tells how many they are.
    #[inline(always)]
    fn find_lone_keys(&self, queued: Range<usize>, steps: &mut Steps) -> usize {
        let Steps {
            slots,
            keys,
            hashes,
            places,
            flags,
            pending,
            ..
        } = steps;
        let (queued, is_lone) = (&self.queue[queued], &mut flags[..GROUP]);
        is_lone.fill(false);
        for (is_lone, &slot) in is_lone.iter_mut().zip(queued) {
            *is_lone = self.tallies[slot as usize] != 0;
        }
        let lone = Pending::all_where(pending, is_lone);
        let segment_bits = self.shape.segment_length.trailing_zeros();
        for (i, &index) in lone.iter().enumerate().take(GROUP) {
            let slot = queued[usize::from(index)];
            let first_key = self.first_keys[(slot >> segment_bits) as usize];
            let key = first_key
                + ((self.tallies[slot as usize] >> 8).wrapping_sub(first_key) & INDEX_MASK);
            (slots[i], keys[i]) = (slot, key);
        }
        gather(self.sorted, &keys[..lone.len()], hashes);
        locate(self.shape, &hashes[..lone.len()], places);
        lone.len()
    }

    /// Takes the keys out of the tallies and adds them to the order.
    #[inline(always)]
    fn remove(&mut self, count: usize, steps: &mut Steps) {
        let Steps {
            slots,
            keys,
            hashes,
            places,
            left,
            ..
        } = steps;
        *left = [[0; GROUP]; 3];
        for i in 0..count.min(GROUP) {
            let (slot, key, places) =
                (slots[i], keys[i], [0, 1, 2].map(|column| places[column][i]));
            // Now and then a key is alone in two slots of one group.
            if self.tallies[slot as usize] == 0 {
                continue;
            }
            for (place, left) in places.into_iter().zip(&mut *left) {
                let tally = &mut self.tallies[place as usize];
                *tally = tally.wrapping_sub(tally_of(key));
                left[i] = *tally as u8;
            }
            self.peeled_hashes[self.peeled] = hashes[i];
            self.peeled_own[self.peeled] = u8::from(slot > places[0]) + u8::from(slot > places[1]);
            self.peeled += 1;
        }
    }

    /// Queues the slots below `end` that the group left with one key.
    #[inline(always)]
    fn queue_freed_slots(&mut self, end: u32, steps: &mut Steps) {
        let (places, is_freed) = (steps.places.as_flattened(), &mut steps.flags[..3 * GROUP]);
        for ((is_freed, &place), &left) in is_freed
            .iter_mut()
            .zip(places)
            .zip(steps.left.as_flattened())
        {
            *is_freed = (left == 1) & (place < end);
        }
        let freed = Pending::all_where(&mut steps.pending, is_freed);
        self.queue[self.queued..]
            .iter_mut()
            .zip(freed)
            .for_each(|(queued, &i)| *queued = places[usize::from(i)]);
        self.queued += freed.len();
    }
}
