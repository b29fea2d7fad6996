//! Cutting hashes into buckets in place, after IPS⁴o (Axtmann, Witt, Ferizovic and Sanders).
//!
//! A second array would double a build's memory, and faulting in its pages can take longer than
//! sorting. So each task deals its stripe into small buffers, and writes each full one back as a
//! block over what it has read. Whole blocks then go to their buckets, and the rest fills the gaps.

use alloc::vec;
use alloc::vec::Vec;

use super::Digit;
use crate::base::cpu::{Level, dispatch, prefetch, prefetch_near};
use crate::base::error::{Result, error};
use crate::base::storage::{Aligned, LINE_BYTES, try_with_capacity};
use crate::base::workers::Workers;

/// With more buckets, their buffers would not fit a second-level cache.
pub(super) const MAX_BITS: u32 = 10;
const MAX_BUCKETS: usize = 1 << MAX_BITS;
const BLOCK: usize = 128;

/// Blocks are numbered in 32 bits, as following their moves is bound by cache misses.
const NO_SOURCE: u32 = u32::MAX;

/// What moves with a hash. For a bare one it is `()`, which costs nothing.
pub(super) trait Load: Copy + Default + Send + Sync {}

impl Load for () {}
impl Load for u32 {}

type Block<'a, V> = (&'a mut [u64; BLOCK], &'a mut [V; BLOCK]);

/// What a task made of its stripe.
struct Dealt<V> {
    /// The bucket of each block at the front of the stripe.
    blocks: Vec<u16>,
    /// For each bucket, the hashes that filled no block.
    buffers: Aligned<[u64; BLOCK]>,
    loads: Vec<[V; BLOCK]>,
    buffered: [u32; MAX_BUCKETS],
}

impl<V: Load> Dealt<V> {
    fn rest_of(&self, bucket: usize) -> impl Iterator<Item = (&u64, &V)> {
        let hashes = &self.buffers[bucket][..self.buffered[bucket] as usize];
        hashes.iter().zip(&self.loads[bucket])
    }
}

/// Orders `hashes` and their `loads` by `digit`, and gives the size of each bucket.
pub(super) fn partition<V: Load>(
    level: Level,
    (hashes, loads): (&mut [u64], &mut [V]),
    digit: Digit,
    workers: &Workers,
) -> Result<Vec<usize>> {
    let tasks = workers.tasks_for(hashes.len());
    let stripe = hashes.len().div_ceil(tasks).next_multiple_of(BLOCK);
    let stripes = hashes.chunks_mut(stripe).zip(loads.chunks_mut(stripe));
    let stripes = workers.map(stripes, |(stripe, loads)| {
        dispatch!(level, |_isa| deal(stripe, loads, digit))
    });
    let stripes: Vec<Dealt<V>> = stripes.into_iter().collect::<Result<_>>()?;

    let mut sizes = vec![0; digit.count()];
    for dealt in &stripes {
        dealt
            .blocks
            .iter()
            .for_each(|&bucket| sizes[usize::from(bucket)] += BLOCK);
        (sizes.iter_mut().zip(dealt.buffered)).for_each(|(size, rest)| *size += rest as usize);
    }
    let mut end = 0;
    let bounds: Vec<_> = sizes
        .iter()
        .map(|size| {
            end += size;
            end - size..end
        })
        .collect();

    // A bucket's blocks go to the whole blocks within its bounds. One may be left without room.
    let (blocks, load_blocks) = (hashes.as_chunks_mut().0, loads.as_chunks_mut().0);
    let mut free: Vec<_> = bounds
        .iter()
        .map(|b| b.start.div_ceil(BLOCK)..b.end / BLOCK)
        .collect();
    let mut homeless = vec![Vec::new(); digit.count()];
    if blocks.len() >= NO_SOURCE as usize {
        return Err(error!(
            Overfull,
            "2^39 hashes are too many to sort in memory"
        ));
    }
    let mut sources = try_with_capacity(blocks.len())?;
    sources.resize(blocks.len(), NO_SOURCE);
    for (first, dealt) in (0..).step_by(stripe / BLOCK).zip(&stripes) {
        for (source, bucket) in (first..).zip(dealt.blocks.iter().map(|&b| usize::from(b))) {
            match free[bucket].next() {
                Some(target) => sources[target] = source as u32,
                None => homeless[bucket].push((blocks[source], load_blocks[source])),
            }
        }
    }
    permute(
        blocks.iter_mut().zip(load_blocks),
        &mut sources,
        tasks,
        workers,
    )?;

    for (bucket, bounds) in bounds.into_iter().enumerate() {
        let head_end = bounds.start.next_multiple_of(BLOCK).min(bounds.end);
        let tail_start = (free[bucket].start * BLOCK).min(bounds.end);
        let gaps = (bounds.start..head_end).chain(tail_start..bounds.end);
        let rests = stripes.iter().flat_map(|dealt| dealt.rest_of(bucket));
        let homeless =
            (homeless[bucket].iter()).flat_map(|(hashes, loads)| hashes.iter().zip(loads));
        for (place, (&hash, &load)) in gaps.zip(rests.chain(homeless)) {
            (hashes[place], loads[place]) = (hash, load);
        }
    }
    Ok(sizes)
}

#[inline(always)]
fn deal<V: Load>(stripe: &mut [u64], loads: &mut [V], digit: Digit) -> Result<Dealt<V>> {
    let mut blocks = try_with_capacity(stripe.len() / BLOCK)?;
    let mut memory = Aligned::<[u64; BLOCK]>::zeroed(digit.count() as u64)?;
    let mut load_memory = vec![[V::default(); BLOCK]; digit.count()];
    let (buffers, mut buffered) = (&mut *memory, [0_u32; MAX_BUCKETS]);
    let (load_buffers, loads) = (
        &mut load_memory[..buffers.len()],
        &mut loads[..stripe.len()],
    );
    for index in 0..stripe.len() {
        let hash = stripe[index];
        let bucket = digit.of(hash) % MAX_BUCKETS;
        let (buffer, place) = (&mut buffers[bucket], buffered[bucket] as usize % BLOCK);
        prefetch_near(buffer.as_ptr().wrapping_add((place + 8) % BLOCK));
        if size_of::<V>() > 0 {
            prefetch_near(
                load_buffers[bucket]
                    .as_ptr()
                    .wrapping_add((place + 16) % BLOCK),
            );
        }
        (buffer[place], load_buffers[bucket][place]) = (hash, loads[index]);
        buffered[bucket] = ((place + 1) % BLOCK) as u32;
        if place == BLOCK - 1 {
            stripe[blocks.len() * BLOCK..][..BLOCK].copy_from_slice(buffer);
            loads[blocks.len() * BLOCK..][..BLOCK].copy_from_slice(&load_buffers[bucket]);
            blocks.push(bucket as u16);
        }
    }
    Ok(Dealt {
        blocks,
        buffers: memory,
        loads: load_memory,
        buffered,
    })
}

/// Gives each block the contents of its source. No two have the same; one with none gets anything.
///
/// With the blocks that are nobody's source handed out too, the moves form cycles. Those are laid
/// end to end, each task shifts its stretch of them, and a last round mends where they were cut.
fn permute<'a, V: Load + 'a>(
    blocks: impl Iterator<Item = Block<'a, V>>,
    sources: &mut [u32],
    tasks: usize,
    workers: &Workers,
) -> Result<()> {
    let mut is_source = vec![false; sources.len()];
    for &source in sources.iter().filter(|&&source| source != NO_SOURCE) {
        is_source[source as usize] = true;
    }
    let spare = (0..).zip(is_source).filter(|&(_, is_source)| !is_source);
    let open = sources.iter_mut().filter(|source| **source == NO_SOURCE);
    open.zip(spare)
        .for_each(|(source, (spare, _))| *source = spare);

    let mut unvisited = try_with_capacity(sources.len())?;
    unvisited.extend(blocks.map(Some));
    let mut steps = try_with_capacity(unvisited.len())?;
    for first in 0..unvisited.len() {
        let mut next = first;
        while sources[next] != NO_SOURCE {
            let source = core::mem::replace(&mut sources[next], NO_SOURCE) as usize;
            let block = unvisited[next].take().expect("a block is in one cycle");
            steps.push(Step {
                block,
                ends_cycle: source == first,
            });
            next = source;
        }
    }

    let stretch = steps.len().div_ceil(tasks).max(1);
    workers.map(steps.chunks_mut(stretch), |steps| {
        steps
            .split_inclusive_mut(|step| step.ends_cycle)
            .for_each(rotate);
    });
    // The last block of a piece of a cycle now holds what the last of the piece before should.
    let mut cut: Vec<Step<'_, V>> = Vec::new();
    for (index, step) in steps.into_iter().enumerate() {
        let ends_cycle = step.ends_cycle;
        if ends_cycle || (index + 1) % stretch == 0 {
            cut.push(step);
        }
        if ends_cycle {
            rotate(&mut cut);
            cut.clear();
        }
    }
    Ok(())
}

struct Step<'a, V> {
    block: Block<'a, V>,
    ends_cycle: bool,
}

/// Gives each block the contents of the next, and the last those of the first.
fn rotate<V: Load>(steps: &mut [Step<'_, V>]) {
    const AHEAD: usize = 3;

    let first = (*steps[0].block.0, *steps[0].block.1);
    for index in 1..steps.len() {
        if let Some(later) = steps.get(index + AHEAD) {
            prefetch_all(later.block.0);
            prefetch_all(later.block.1);
        }
        let (done, rest) = steps.split_at_mut(index);
        let (to, from) = (&mut done[index - 1].block, &rest[0].block);
        *to.0 = *from.0;
        *to.1 = *from.1;
    }
    let last = &mut steps[steps.len() - 1].block;
    (*last.0, *last.1) = first;
}

fn prefetch_all<T>(block: &[T; BLOCK]) {
    for offset in (0..size_of_val(block)).step_by(LINE_BYTES) {
        prefetch(block.as_ptr().wrapping_byte_add(offset));
    }
}
