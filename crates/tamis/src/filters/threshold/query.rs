//! Lookups, single and in batches.

use super::block;
use super::choices::{first_block, order, probe_word, second_block};
use super::geometry::Geometry;
use super::kernel::{Kernel, Line};
use super::layout::inline;
use super::options::ThresholdLayout;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::traits::batch::{Aligned64, CHUNK, Hashes, Pending, is_far, look_ahead};

pub(super) fn batch(
    level: Level,
    geometry: &Geometry,
    payload: &[u8],
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    if geometry.layout != ThresholdLayout::Inline {
        return table_batch(geometry, payload, hashes, answers);
    }
    let (lines, probes) = (payload.as_chunks().0, geometry.probes);
    dispatch!(level, |isa| inline_batch(
        isa, lines, probes, hashes, answers
    ));
}

#[inline(always)]
fn refuses(line: &Line, hash: u64) -> bool {
    order(hash, inline::THRESHOLD_BITS) > inline::threshold(line)
}

#[inline(always)]
pub(super) fn inline_single(isa: impl Kernel, lines: &[Line], probes: u32, hash: u64) -> bool {
    let mut line = &lines[first_block(hash, lines.len())];
    if refuses(line, hash) {
        line = &lines[second_block(hash, lines.len())];
    }
    isa.covers(line, probe_word(hash), probes)
}

/// Probes every key's first block, and then the second blocks of those that were refused.
#[inline(always)]
fn inline_batch(
    isa: impl Kernel,
    lines: &[Line],
    probes: u32,
    hashes: Hashes<'_>,
    answers: &mut [bool],
) {
    let far = is_far(size_of_val(lines));
    let fetch = |block: usize| prefetch(lines.as_ptr().wrapping_add(block));
    let (mut words, mut blocks) = (Aligned64([0; CHUNK]), Aligned64([0; CHUNK]));
    let mut room = [0; CHUNK];
    hashes.for_each_chunk(
        #[inline(always)]
        |first, hashes| {
            let count = hashes.len();
            let answers = &mut answers[first..][..count];
            let (words, blocks) = (&mut words.0[..count], &mut blocks.0[..count]);
            for (word, &hash) in words.iter_mut().zip(hashes) {
                *word = probe_word(hash);
            }
            for (block, &hash) in blocks.iter_mut().zip(hashes) {
                *block = first_block(hash, lines.len());
            }
            let mut refused = Pending::new(&mut room);
            look_ahead(
                count,
                far,
                |key| fetch(blocks[key]),
                #[inline(always)]
                |key| {
                    let line = &lines[blocks[key]];
                    answers[key] = isa.covers(line, words[key], probes);
                    refused.push_if(refuses(line, hashes[key]), key);
                },
            );

            let refused = refused.finish();
            for (block, &key) in blocks.iter_mut().zip(refused) {
                *block = second_block(hashes[usize::from(key)], lines.len());
            }
            look_ahead(
                refused.len(),
                far,
                |turn| fetch(blocks[turn]),
                #[inline(always)]
                |turn| {
                    let key = usize::from(refused[turn]);
                    answers[key] = isa.covers(&lines[blocks[turn]], words[key], probes);
                },
            );
        },
    );
}

#[inline(always)]
fn probe(geometry: &Geometry, payload: &[u8], home: usize, hash: u64) -> bool {
    let bytes = &payload[geometry.block_range(payload.len(), home)];
    block::contains(
        bytes,
        probe_word(hash),
        geometry.probes,
        geometry.probed_bits,
    )
}

pub(super) fn table_single(geometry: &Geometry, payload: &[u8], hash: u64) -> bool {
    probe(
        geometry,
        payload,
        geometry.find(payload, hash, &mut ()),
        hash,
    )
}

/// Finds every key's block, and then probes them. Only the blocks are
/// prefetched: the table is a few hundredths of their size.
fn table_batch(geometry: &Geometry, payload: &[u8], hashes: Hashes<'_>, answers: &mut [bool]) {
    let mut homes = [0; CHUNK];
    hashes.for_each_chunk(|first, hashes| {
        for (home, &hash) in homes.iter_mut().zip(hashes) {
            *home = geometry.find(payload, hash, &mut ());
        }
        let offset = |key: usize| geometry.block_range(payload.len(), homes[key]).start;
        look_ahead(
            hashes.len(),
            is_far(payload.len()),
            |key| prefetch(payload.as_ptr().wrapping_add(offset(key))),
            |key| answers[first + key] = probe(geometry, payload, homes[key], hashes[key]),
        );
    });
}
