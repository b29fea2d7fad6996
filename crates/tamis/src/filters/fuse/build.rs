//! Building a fuse filter: tries at peeling, then filling the slots.

use super::peel::{Order, others, peel};
use super::shape::{Shape, fingerprint};
use super::slot::{Width, with_width};
use crate::base::cpu::{Level, dispatch};
use crate::base::error::{Result, error};
use crate::base::sort::{ALL_HASHES, sort_distinct};
use crate::base::storage::{Aligned, Buffer};
use crate::base::workers::Workers;
use crate::traits::batch::prefetch_all;
use crate::traits::pipeline::{Column, GROUP};

/// No try fails more than about one time in five.
const MAX_ATTEMPTS: u32 = 64;

/// Beyond the hashes themselves: the tallies, the queue, the order, the filter, and a retry's copy.
pub(crate) const WORKING_BYTES_A_KEY: u64 = 24;

/// The shape and slots of a filter of `hashes`, which are sorted and distinct, and how many tries it took.
pub(super) fn build(
    level: Level,
    hashes: &[u64],
    fingerprint_bits: u32,
    workers: &Workers,
) -> Result<(Shape, Buffer, u32)> {
    for attempt in 0..MAX_ATTEMPTS {
        let shape = Shape::for_attempt(hashes.len() as u64, attempt)?;
        let mut scrambled;
        let mut sorted = hashes;
        if shape.multiplier != 1 {
            scrambled = Aligned::<u64>::zeroed(hashes.len() as u64)?;
            scrambled
                .iter_mut()
                .zip(hashes)
                .for_each(|(to, hash)| *to = hash.wrapping_mul(shape.multiplier));
            sort_distinct(level, &mut scrambled, ALL_HASHES, workers)?;
            sorted = &scrambled;
        }
        if let Some(order) = &peel(level, shape, sorted)? {
            let mut storage = Buffer::zeroed(shape.bytes(fingerprint_bits))?;
            let bytes = storage.make_mut()?;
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

#[inline(always)]
fn assign<const BYTES: usize>(width: Width<BYTES>, shape: Shape, order: &Order, bytes: &mut [u8]) {
    let slots = width.slots_mut(bytes);
    let [mut own_slots, mut ones, mut twos, mut fingerprints] = [Column::<u32>::default(); 4];
    let groups = order.hashes.as_chunks::<GROUP>().0.iter();
    for (index, (hashes, own)) in groups
        .zip(order.own.as_chunks::<GROUP>().0)
        .enumerate()
        .rev()
    {
        // The hardware is slow to follow a stream that runs backwards in steps.
        prefetch_before(hashes);
        prefetch_before(own);
        for i in 0..GROUP {
            let places = shape.slots_in_lanes(hashes[i]);
            [ones[i], twos[i]] = others(places, own[i].into());
            own_slots[i] = places[0] ^ places[1] ^ places[2] ^ ones[i] ^ twos[i];
            fingerprints[i] = fingerprint(hashes[i]);
        }
        for i in (0..order.count.saturating_sub(index * GROUP).min(GROUP)).rev() {
            let value = fingerprints[i] ^ width.read(slots, ones[i]) ^ width.read(slots, twos[i]);
            slots[own_slots[i] as usize].copy_from_slice(&value.to_le_bytes()[..BYTES]);
        }
    }
}

/// Prefetches the group that lies eight before `group` in memory.
#[inline(always)]
fn prefetch_before<T>(group: &[T]) {
    let earlier = group.as_ptr().wrapping_sub(8 * GROUP);
    prefetch_all(core::ptr::slice_from_raw_parts(earlier, GROUP));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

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

    /// From a quarter of a million keys, peeling goes another way.
    #[test]
    fn every_level_fills_the_same_slots_and_holds_every_key() {
        for keys in [1, 63, 64, 65, 5000, 300_000] {
            let mut hashes = random_hashes(1, keys);
            hashes.sort_unstable();
            let at = |level| build(level, &hashes, 8, &Workers::new(1)).unwrap();
            let (shape, storage, _) = at(Level::detect());
            let slots = Width::<1>.slots(storage.as_slice());
            let mut scrambled = hashes.iter().map(|h| h.wrapping_mul(shape.multiplier));
            assert!(scrambled.all(|h| Width.residue(slots, shape.slots(h), fingerprint(h)) == 0));
            assert!(Level::supported().all(|level| at(level).1.as_slice() == storage.as_slice()));
        }
    }

    #[test]
    fn every_small_size_builds_in_a_few_tries() {
        for keys in 0..3000 {
            assert!(tries(keys, keys as u64) <= 6, "{keys} keys");
        }
    }
}
