//! Building a fuse filter: tries at peeling, then filling the slots.

use core::hint::select_unpredictable;

use super::peel::{GROUP, Order, locate, peel};
use super::shape::{Shape, fingerprint};
use super::slot::{Width, with_width};
use crate::base::cpu::{Level, dispatch};
use crate::base::error::{Result, error};
use crate::base::sort::{ALL_HASHES, sort_with};
use crate::base::storage::{Aligned, Buffer};
use crate::base::workers::Workers;
use crate::traits::batch::prefetch_all;

/// No try fails more than about one time in five.
const MAX_ATTEMPTS: u32 = 64;

/// Beyond the hashes themselves: the tallies, the queue, the order, the filter, and a retry's copy.
pub(crate) const WORKING_BYTES_A_KEY: u64 = 24;

/// The shape and slots of a filter of `hashes`, which are sorted and distinct, and how many tries it took.
pub(super) fn build(
    level: Level,
    hashes: &[u64],
    scratch: &mut [u64],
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
            sort_with(&mut scrambled, scratch, ALL_HASHES, workers);
            sorted = &scrambled;
        }
        if let Some(order) = &peel(level, shape, sorted, scratch)? {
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
fn assign<const BYTES: usize>(
    width: Width<BYTES>,
    shape: Shape,
    order: &Order<'_>,
    bytes: &mut [u8],
) {
    let slots = width.slots_mut(bytes);
    let (places, own_slots) = (&mut [[0; GROUP]; 3], &mut [0; GROUP]);
    for (hashes, own) in order.hashes.rchunks(GROUP).zip(order.own.rchunks(GROUP)) {
        // The hardware is slow to follow a stream that runs backwards in steps.
        prefetch_before(hashes);
        prefetch_before(own);
        locate(shape, hashes, places);
        for (i, (own_slot, &own)) in own_slots.iter_mut().zip(own).enumerate() {
            let [first, second, third] = [0, 1, 2].map(|column| places[column][i]);
            *own_slot = select_unpredictable(
                own == 0,
                first,
                select_unpredictable(own == 1, second, third),
            );
        }
        for (i, &hash) in hashes.iter().enumerate().rev() {
            // The key's own slot is still zero, so it can join the XOR.
            let own_slot = own_slots[i] as usize;
            let residue = width.residue(
                slots,
                [0, 1, 2].map(|column| places[column][i]),
                fingerprint(hash),
            );
            slots[own_slot].copy_from_slice(&residue.to_le_bytes()[..BYTES]);
        }
    }
}

/// Prefetches the group that lies four before `group` in memory.
#[inline(always)]
fn prefetch_before<T>(group: &[T]) {
    let earlier = group.as_ptr().wrapping_sub(4 * GROUP);
    prefetch_all(core::ptr::slice_from_raw_parts(earlier, GROUP));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

    fn tries(keys: usize, seed: u64) -> u32 {
        let mut hashes = random_hashes(seed, keys);
        hashes.sort_unstable();
        build(
            Level::detect(),
            &hashes,
            &mut alloc::vec![0; keys],
            8,
            &Workers::new(1),
        )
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
