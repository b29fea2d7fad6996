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
use crate::base::cpu::{Level, dispatch, prefetch};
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
    let peeled = graph.sweep(level);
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

/// Prefetches the group that lies four after `group`. Among random reads, the hardware loses a stream.
#[inline(always)]
fn prefetch_after<T>(group: &[T]) {
    let later = group.as_ptr().wrapping_add(4 * GROUP);
    prefetch_all(core::ptr::slice_from_raw_parts(later, GROUP));
}

/// Keys on their way off.
#[derive(Default)]
struct Group {
    count: usize,
    slots: Column<u32>,
    /// What each key added to its tallies.
    tallies: Column<u32>,
    keys: Column<u32>,
    hashes: Column<u64>,
    own: Column<u32>,
    /// Each key's other two slots.
    places: [Column<u32>; 2],
}

impl Graph<'_> {
    /// Peels what it can, and tells how many keys that is; `None` if a tally overflowed.
    ///
    /// Keys are added a segment at a time and peeled close behind, so that all
    /// the work stays in a window of a few megabytes. Each step is dispatched
    /// apart: as one function, they would run out of registers.
    fn sweep(mut self, level: Level) -> Option<usize> {
        let (shape, mut added) = (self.shape, 0);
        let mut groups = <[Group; 3]>::default();
        let mut groups = groups.each_mut();
        for start in (0..shape.slot_count()).step_by(shape.segment_length as usize) {
            // Once these keys are in, no further key reaches a slot below `end`.
            let end = start + shape.segment_length;
            let arriving = self.sorted[added..].partition_point(|&hash| shape.slots(hash)[0] < end);
            if arriving > INDEX_MASK as usize / 3 {
                return None;
            }
            self.first_keys.push(added as u32);
            let graph = &mut self;
            dispatch!(level, |_isa| graph.add(added..added + arriving))?;
            added += arriving;
            let graph = &mut self;
            dispatch!(level, |_isa| graph.close(start..end));
            self.drain(level, &mut groups, end == shape.slot_count());
        }
        Some(self.peeled)
    }

    /// Peels the keys of the queued slots, and of those that this frees. Three groups are in
    /// flight, so that what one step prefetches has come by the next. Unless this `is_last`, they
    /// and less than a group of slots wait for the next segment.
    fn drain(&mut self, level: Level, groups: &mut [&mut Group; 3], is_last: bool) {
        let mut next = 0;
        loop {
            let count = GROUP.min(self.queued - next);
            let is_idle = count + groups[1].count + groups[2].count == 0;
            if is_idle || (count < GROUP && !is_last) {
                break;
            }
            let [newest, middle, oldest] = groups;
            let (graph, group) = (&*self, &mut **newest);
            dispatch!(level, |_isa| graph.find_keys(next..next + count, group));
            let group = &mut **middle;
            dispatch!(level, |_isa| graph.locate(group));
            let (graph, group) = (&mut *self, &**oldest);
            dispatch!(level, |_isa| graph.remove(group));
            core::mem::swap(middle, oldest);
            core::mem::swap(newest, middle);
            next += count;
        }
        self.queue.copy_within(next..self.queued, 0);
        self.queued -= next;
    }

    #[inline(always)]
    fn add(&mut self, keys: Range<usize>) -> Option<()> {
        let (shape, tallies, mut all_bits) = (self.shape, &mut *self.tallies, 0);
        let [mut first, mut second, mut third] = [Column::<u32>::default(); 3];
        let mut addend = tally_of(keys.start as u32);
        for hashes in self.sorted[keys].chunks(GROUP) {
            prefetch_after(hashes);
            let count = hashes.len().min(GROUP);
            for i in 0..count {
                [first[i], second[i], third[i]] = shape.slots_in_lanes(hashes[i]);
            }
            // The tallies three segments on will be wanted in no order that the hardware could follow.
            let ahead = first[0] as usize + 3 * shape.segment_length as usize;
            let ahead = tallies.as_ptr().wrapping_add(ahead);
            prefetch_all(core::ptr::slice_from_raw_parts(ahead, GROUP + GROUP / 4));
            for i in 0..count {
                for place in [first[i], second[i], third[i]] {
                    let tally = &mut tallies[place as usize];
                    *tally = tally.wrapping_add(addend);
                    all_bits |= *tally;
                }
                addend = addend.wrapping_add(tally_of(1) - tally_of(0));
            }
            if all_bits as u8 & CLOSED != 0 {
                return None;
            }
        }
        Some(())
    }

    /// Marks `slots` as closed, and queues those that are lone.
    #[inline(always)]
    fn close(&mut self, slots: Range<u32>) {
        let tallies = &mut self.tallies[slots.start as usize..slots.end as usize];
        let (queue, mut queued) = (&mut *self.queue, self.queued);
        let mut is_lone = Column::<bool>::default();
        for (first, tallies) in slots.step_by(GROUP).zip(tallies.chunks_mut(GROUP)) {
            for (is_lone, tally) in is_lone.iter_mut().zip(&mut *tallies) {
                *tally |= u32::from(CLOSED);
                *is_lone = *tally as u8 == LONE;
            }
            for i in keys_of(is_lone.bits(tallies.len())) {
                queue[queued] = first + i as u32;
                queued += 1;
            }
        }
        self.queued = queued;
    }

    /// Starts a group with the key of each of these queued slots. A slot that has lost its key gets any.
    #[inline(always)]
    fn find_keys(&self, queued: Range<usize>, group: &mut Group) {
        let (sorted, tallies, first_keys) = (self.sorted, &*self.tallies, &*self.first_keys);
        let count = queued.len().min(GROUP);
        group.count = count;
        for (i, &slot) in self.queue[queued][..count].iter().enumerate() {
            (group.slots[i], group.tallies[i]) = (slot, tallies[slot as usize] ^ u32::from(CLOSED));
        }
        for i in 0..GROUP {
            group.keys[i] = group.tallies[i] >> 8;
        }
        if self.is_far() {
            let segment_bits = self.shape.segment_length.trailing_zeros();
            for (key, slot) in group.keys[..count].iter_mut().zip(&*group.slots) {
                let first_key = first_keys[(slot >> segment_bits) as usize];
                *key = first_key + (key.wrapping_sub(first_key) & INDEX_MASK);
                prefetch(sorted.as_ptr().wrapping_add(*key as usize));
            }
        }
    }

    /// Whether the work outgrows a second-level cache. Until then a tally holds a whole index, too.
    #[inline(always)]
    fn is_far(&self) -> bool {
        self.sorted.len() > 1 << 18
    }

    #[inline(always)]
    fn locate(&self, group: &mut Group) {
        let (shape, sorted, tallies) = (self.shape, self.sorted, self.tallies.as_ptr());
        for (hash, &key) in group.hashes.iter_mut().zip(&*group.keys) {
            *hash = sorted.get(key as usize).map_or(0, |&hash| hash);
        }
        let [ones, twos] = &mut group.places;
        for i in 0..GROUP {
            let (slot, places) = (group.slots[i], shape.slots_in_lanes(group.hashes[i]));
            group.own[i] = u32::from(slot > places[0]) + u32::from(slot > places[1]);
            [ones[i], twos[i]] = others(places, group.own[i]);
        }
        if self.is_far() {
            for (&one, &two) in ones.iter().zip(&**twos) {
                prefetch(tallies.wrapping_add(one as usize));
                prefetch(tallies.wrapping_add(two as usize));
            }
        }
    }

    /// Takes the keys out of the tallies, adds them to the order, and queues the slots that they free.
    #[inline(always)]
    fn remove(&mut self, group: &Group) {
        let hashes = &mut self.peeled_hashes[self.peeled..][..GROUP];
        let own = &mut self.peeled_own[self.peeled..][..GROUP];
        prefetch_after(hashes);
        prefetch_after(own);
        let (tallies, mut peeled) = (&mut *self.tallies, 0);
        let mut is_lone = [Column::<bool>::default(); 2];
        for i in 0..group.count.min(GROUP) {
            // A key that was alone in two slots has come off through the other.
            if tallies[group.slots[i] as usize] as u8 != LONE {
                continue;
            }
            // No other key reaches its own slot, so that tally is never read again.
            let addend = group.tallies[i];
            for (places, is_lone) in group.places.iter().zip(&mut is_lone) {
                let tally = &mut tallies[places[i] as usize];
                *tally = tally.wrapping_sub(addend);
                is_lone[i] = *tally as u8 == LONE;
            }
            (hashes[peeled % GROUP], own[peeled % GROUP]) = (group.hashes[i], group.own[i] as u8);
            peeled += 1;
        }
        self.peeled += peeled;
        let (queue, mut queued) = (&mut *self.queue, self.queued);
        for (places, is_lone) in group.places.iter().zip(&is_lone) {
            for i in keys_of(is_lone.bits(GROUP)) {
                queue[queued] = places[i];
                queued += 1;
            }
        }
        self.queued = queued;
    }
}
