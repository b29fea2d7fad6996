//! Solving a fuse filter's equations by peeling.
//!
//! A slot that one key reaches can be given to that key last, whatever the
//! others need. Taking that key away may free more slots. If all keys come
//! off, filling their slots in the reverse order satisfies every equation.

use super::shape::{Shape, fingerprint};
use super::slot::{Width, with_width};
use crate::cpu::{Level, dispatch};
use crate::error::{Result, error};
use crate::sort::{ALL_HASHES, sort_distinct};
use crate::storage::{Aligned, Buffer};
use crate::workers::Workers;

/// No try fails more than about one time in five.
const MAX_ATTEMPTS: u32 = 64;

/// Beyond the hashes themselves and the filter: counts, XORs, the queue, the order, and a retry's copy.
pub(crate) const WORKING_BYTES_A_KEY: u64 = 32;

/// The shape and slots of a filter of `hashes`, which are sorted and distinct, and how many tries it took.
pub(super) fn build(
    level: Level,
    hashes: &[u64],
    fingerprint_bits: u32,
    workers: &Workers,
) -> Result<(Shape, Buffer, u32)> {
    for attempt in 0..MAX_ATTEMPTS {
        let shape = Shape::for_attempt(hashes.len() as u64, attempt)?;
        let order = if shape.multiplier == 1 {
            peel(level, shape, hashes)?
        } else {
            let mut scrambled = Aligned::<u64>::zeroed(hashes.len() as u64)?;
            scrambled
                .iter_mut()
                .zip(hashes)
                .for_each(|(to, hash)| *to = hash.wrapping_mul(shape.multiplier));
            sort_distinct(&mut scrambled, ALL_HASHES, workers)?;
            peel(level, shape, &scrambled)?
        };
        if let Some(order) = order {
            let mut storage = Buffer::zeroed(shape.bytes(fingerprint_bits))?;
            let (bytes, order) = (storage.make_mut()?, &order);
            dispatch!(level, |_isa| with_width!(fingerprint_bits, |width| assign(
                width, shape, order, bytes
            )));
            return Ok((shape, storage, attempt + 1));
        }
    }
    Err(error!(
        InvalidOption,
        "no fuse filter fits these hashes after {MAX_ATTEMPTS} tries; use another seed, or a line filter"
    ))
}

/// The keys in the order they came off, each with the slot that was its alone.
struct Order {
    hashes: Aligned<u64>,
    slots: Aligned<u32>,
}

/// For each slot, how many keys reach it and the XOR of their hashes, which names a lone key.
struct Graph<'a> {
    shape: Shape,
    counts: &'a mut [u8],
    xors: &'a mut [u64],
}

fn peel(level: Level, shape: Shape, sorted: &[u64]) -> Result<Option<Order>> {
    // Branch-free pushes write one place past what they keep.
    let (keys, slots) = (sorted.len() as u64 + 1, u64::from(shape.slot_count()));
    let mut order = Order {
        hashes: Aligned::zeroed(keys)?,
        slots: Aligned::zeroed(keys)?,
    };
    let (mut counts, mut xors) = (Aligned::zeroed(slots)?, Aligned::zeroed(slots)?);
    let mut queue = Aligned::zeroed(slots + 1)?;
    let graph = Graph {
        shape,
        counts: &mut counts,
        xors: &mut xors,
    };
    let (queue, hashes, slots) = (&mut *queue, &mut *order.hashes, &mut *order.slots);
    let peeled = dispatch!(level, |_isa| graph.sweep(sorted, queue, hashes, slots));
    Ok((peeled == Some(sorted.len())).then_some(order))
}

impl Graph<'_> {
    /// Peels what it can, and tells how many keys that is; `None` if a count overflowed.
    ///
    /// Keys are added a segment at a time and peeled close behind, so that all
    /// the work stays in a window that the cache holds.
    #[inline(always)]
    fn sweep(
        mut self,
        mut sorted: &[u64],
        queue: &mut [u32],
        hashes: &mut [u64],
        slots: &mut [u32],
    ) -> Option<usize> {
        let (shape, mut peeled) = (self.shape, 0);
        for start in (0..shape.slot_count()).step_by(shape.segment_length as usize) {
            // Once these keys are in, no further key reaches a slot below `end`.
            let end = start + shape.segment_length;
            let arriving = sorted.partition_point(|&hash| shape.slots(hash)[0] < end);
            self.add(sorted.split_off(..arriving)?)?;

            let mut queued = 0;
            for (slot, &count) in (start..).zip(&self.counts[start as usize..end as usize]) {
                queue[queued] = slot;
                queued += usize::from(count == 1);
            }
            let mut next = 0;
            while next < queued {
                let slot = queue[next];
                next += 1;
                // A third of the slots lose their key to another while they wait. Their
                // count and XOR are then 0, and going through the motions changes nothing.
                let (count, hash) = (self.counts[slot as usize], self.xors[slot as usize]);
                (hashes[peeled], slots[peeled]) = (hash, slot);
                peeled += usize::from(count);
                for place in shape.slots(hash) {
                    let left = self.counts[place as usize] - count;
                    self.counts[place as usize] = left;
                    self.xors[place as usize] ^= hash;
                    queue[queued] = place;
                    queued += usize::from(count & u8::from(left == 1) & u8::from(place < end));
                }
            }
        }
        Some(peeled)
    }

    #[inline(always)]
    fn add(&mut self, hashes: &[u64]) -> Option<()> {
        for &hash in hashes {
            for place in self.shape.slots(hash) {
                self.counts[place as usize] = self.counts[place as usize].checked_add(1)?;
                self.xors[place as usize] ^= hash;
            }
        }
        Some(())
    }
}

#[inline(always)]
fn assign<const BYTES: usize>(width: Width<BYTES>, shape: Shape, order: &Order, bytes: &mut [u8]) {
    let slots = width.slots_mut(bytes);
    let keys = order.hashes.len() - 1;
    for (&hash, &own) in order.hashes[..keys].iter().zip(&order.slots[..keys]).rev() {
        // The key's own slot is still zero, so it can join the XOR.
        slots[own as usize] = width.residue(slots, shape.slots(hash), fingerprint(hash));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::random_hashes;

    fn tries(keys: usize, seed: u64) -> u32 {
        let mut hashes = random_hashes(seed, keys);
        hashes.sort_unstable();
        build(Level::detect(), &hashes, 8, &Workers::new(1))
            .unwrap()
            .2
    }

    #[test]
    fn the_sizes_at_which_the_published_shape_fails_build_in_a_few_tries() {
        for keys in [1_521, 3_551, 11_480, 11_500, 11_521, 12_372, 37_454] {
            let tries: alloc::vec::Vec<u32> = (0..300).map(|seed| tries(keys, seed)).collect();
            // At most 5% of first tries fail; 10% is four standard errors above that.
            assert!(
                tries.iter().filter(|&&tries| tries > 1).count() <= 30,
                "{keys} keys"
            );
            assert!(tries.iter().all(|&tries| tries <= 5), "{keys} keys");
        }
    }

    #[test]
    fn every_small_size_builds_in_a_few_tries() {
        for keys in 0..3000 {
            assert!(tries(keys, keys as u64) <= 6, "{keys} keys");
        }
    }
}
