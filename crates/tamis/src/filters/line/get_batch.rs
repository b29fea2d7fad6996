//! Getting values in batches.
//!
//! The heads are read as for any lookup. While few keys pass those, their tails are fetched one by
//! one. While many do, every key's tails are prefetched and read along with its heads.

use arrayvec::ArrayVec;

use super::batch::{self, Asking};
use super::kernel::Kernel;
use super::query::View;
use super::shape::HEAD_PLANES;
use crate::base::cpu::{Level, dispatch, prefetch};
use crate::base::storage::{Indexed, Indexing, LINE_BYTES};
use crate::container::codebook::Codebook;
use crate::container::exceptions::Exceptions;
use crate::traits::batch::{Hashes, is_far};
use crate::traits::lookup::Lookup;
use crate::traits::pipeline::{self, Column, GROUP, Stages, keys_of};

/// A kernel reads eight planes at a time, of up to 64.
const MOST_TAIL_READS: usize = 7;
/// Every tail is read once this many keys of a group have passed their heads.
const MANY: u32 = GROUP as u32 / 4;

pub(super) fn get_batch(
    view: View,
    level: Level,
    (codebook, exceptions): (&Codebook, &Exceptions),
    hashes: Hashes<'_>,
    answers: &mut [Option<u32>],
) {
    let geometry = view.windows.geometry;
    let (tails, tail_bytes) = (
        &view.payload[view.windows.tails_start..],
        geometry.shape.tail_bytes(),
    );
    let pairs = Indexing::new(0, 0, tail_bytes, geometry.blocks as usize);
    let eights = (0..tail_bytes)
        .step_by(32)
        .filter(|_| geometry.blocks > 0)
        .map(|offset| pairs.over(&tails[offset..]));
    let (eights, far) = (
        ArrayVec::<_, MOST_TAIL_READS>::from_iter(eights),
        is_far(view.payload.len()),
    );
    dispatch!(level, |isa| {
        let mut getting = Getting {
            heads: Asking { isa, view },
            tails,
            eights: &eights,
            codebook,
            exceptions,
            answers,
            many_pass: false,
        };
        pipeline::run(&mut getting, hashes, far);
    });
}

struct Getting<'a, I> {
    heads: Asking<'a, I>,
    tails: &'a [u8],
    /// The tails, from each eighth plane on.
    eights: &'a [Indexed<'a>],
    codebook: &'a Codebook,
    exceptions: &'a Exceptions,
    answers: &'a mut [Option<u32>],
    /// Whether they did in the last group.
    many_pass: bool,
}

#[derive(Default)]
struct Work {
    heads: batch::Work,
    reads_tails: bool,
    parities: [Column<u8>; MOST_TAIL_READS],
}

impl<I: Kernel> Getting<'_, I> {
    #[inline(always)]
    fn prefetch_tails(&self, block: u64) {
        let tail_bytes = self.heads.view.windows.geometry.shape.tail_bytes();
        let near = (self.tails.as_ptr()).wrapping_add((block as usize).wrapping_mul(tail_bytes));
        let mut offset = 2 * tail_bytes - 1;
        prefetch(near);
        prefetch(near.wrapping_add(offset));
        while offset > LINE_BYTES {
            offset -= LINE_BYTES;
            prefetch(near.wrapping_add(offset));
        }
    }

    /// Answers for a group whose planes have all been read.
    #[inline(always)]
    fn answer_all(&mut self, first: usize, hashes: &[u64], work: &Work) {
        let shape = self.heads.view.windows.geometry.shape;
        let mut planes = Column::<u64>::default();
        for key in 0..GROUP {
            planes[key] = work.heads.parities[key].into();
        }
        for (parities, index) in work.parities[..self.eights.len()].iter().zip(0..) {
            for key in 0..GROUP {
                planes[key] |= u64::from(parities[key]) << (HEAD_PLANES + 8 * index);
            }
        }
        let answers = &mut self.answers[first..][..hashes.len()];
        let keys = answers.iter_mut().zip(hashes).zip(&planes[..]);
        let passes = |planes: u64, hash: u64| (planes ^ hash) & shape.fingerprint_mask() == 0;
        let Codebook {
            least,
            greatest_code,
            ..
        } = *self.codebook;
        // Without a list to look in, the loop vectorises.
        if self.codebook.list.is_empty() {
            for ((answer, &hash), &planes) in keys {
                let value = least + shape.code_in(planes).min(greatest_code);
                *answer = passes(planes, hash).then_some(value);
            }
        } else {
            for ((answer, &hash), &planes) in keys {
                *answer =
                    passes(planes, hash).then_some(self.codebook.value_of(shape.code_in(planes)));
            }
        }
    }
}

impl<I: Kernel> Stages for Getting<'_, I> {
    type Work = Work;
    const IS_BRIEF: bool = true;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], work: &mut Work) {
        self.heads.locate(hashes, &mut work.heads);
        work.reads_tails = self.many_pass && !self.eights.is_empty();
    }

    #[inline(always)]
    fn fetch(&self, work: &Work, key: usize) {
        self.heads.fetch(&work.heads, key);
        if work.reads_tails {
            self.prefetch_tails(work.heads.blocks[key]);
        }
    }

    #[inline(always)]
    fn visit(&mut self, hash: u64, work: &mut Work, key: usize) {
        self.heads.read(hash, &mut work.heads, key, &mut false);
        if key.is_multiple_of(4) && work.reads_tails {
            let blocks: &[u64; 4] = &work.heads.blocks.as_chunks().0[key / 4];
            let rows = &work.heads.rows.as_chunks().0[key / 4];
            for (eight, parities) in self.eights.iter().zip(&mut work.parities) {
                let mut windows = [[&[0; 32]; 2]; 4];
                for (window, &block) in windows.iter_mut().zip(blocks) {
                    match eight.pair(block) {
                        Some(tails) => *window = tails,
                        None => batch::is_rare(),
                    }
                }
                parities.as_chunks_mut().0[key / 4] = self.heads.isa.read_four(windows, rows);
            }
        }
    }

    #[inline(always)]
    fn finish(&mut self, first: usize, hashes: &[u64], work: &mut Work) {
        let mut heads_agree = Column::default();
        self.heads.settle(hashes, &mut work.heads, &mut heads_agree);
        let passing = heads_agree.bits(hashes.len());
        self.many_pass = passing.count_ones() >= MANY;

        let mut singles = work.heads.stashed & u64::MAX >> (GROUP - hashes.len());
        if work.reads_tails || self.eights.is_empty() {
            self.answer_all(first, hashes, work);
        } else {
            keys_of(passing).for_each(|key| self.prefetch_tails(work.heads.blocks[key]));
            self.answers[first..][..hashes.len()].fill(None);
            singles |= passing;
        }
        let (Asking { isa, view }, answers) = (self.heads, &mut self.answers[first..]);
        for key in keys_of(singles) {
            answers[key] =
                (view.code_of(isa, hashes[key])).map(|code| self.codebook.value_of(code));
        }
        if self.exceptions.count() > 0 {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = answer.filter(|_| !self.exceptions.hold(hash));
            }
        }
    }
}
