//! Batch lookups, with their second reads, on the [pipeline](super::pipeline).
//!
//! A branch on what a first read finds would often be mispredicted, and empty the pipeline. So
//! keys that need another read are picked out after their group. Their places are prefetched
//! then, and read a group later.

use core::ops::ControlFlow::{self, Break, Continue};

use arrayvec::ArrayVec;

use super::batch::Hashes;
use super::pipeline::{self, Column, GROUP, Stages, keys_of};

/// A key's answer, or the read that it needs next.
pub(crate) type Step<R> = ControlFlow<bool, R>;

/// How a filter answers a batch. The stages are those of [`Stages`].
pub(crate) trait Lookup: Copy {
    type Work: Default;

    /// A read after the first.
    type Read: Copy;

    fn locate(self, hashes: &mut [u64], work: &mut Self::Work);

    fn fetch(self, work: &Self::Work, key: usize);

    /// Makes the first read, with no branch on it. It sets `answer`, or leaves that to [`Self::settle`].
    ///
    /// Answers start false, and stay so in a filter where only a later read can say "maybe".
    fn read(self, hash: u64, work: &mut Self::Work, key: usize, answer: &mut bool);

    /// Completes the answers of a group, and gives a bit for each key that needs another read.
    fn settle(self, hashes: &[u64], work: &mut Self::Work, answers: &mut Column<bool>) -> u64;

    /// What follows for a key that [`Self::settle`] picked out.
    fn after_first(self, hash: u64, work: &Self::Work, key: usize) -> Step<Self::Read>;

    fn fetch_again(self, read: &Self::Read);

    fn read_again(self, read: Self::Read) -> Step<Self::Read>;
}

/// Answers for all of `hashes`, prefetching if the filter is `far`. `answers` is as long.
#[inline(always)]
pub(crate) fn answer<L: Lookup>(lookup: L, hashes: Hashes<'_>, far: bool, answers: &mut [bool]) {
    let mut waiting = ArrayVec::new();
    let mut stages = Answering {
        lookup,
        answers,
        waiting: &mut waiting,
    };
    pipeline::run(&mut stages, hashes, far);
}

struct Answering<'a, L: Lookup> {
    lookup: L,
    answers: &'a mut [bool],
    /// Reads that have been prefetched, each with its key's index in the batch.
    waiting: &'a mut ArrayVec<(usize, L::Read), { 2 * GROUP }>,
}

impl<L: Lookup> Stages for Answering<'_, L> {
    type Work = (L::Work, Column<bool>);
    const IS_BRIEF: bool = true;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], (work, _): &mut Self::Work) {
        self.lookup.locate(hashes, work);
    }

    #[inline(always)]
    fn fetch(&self, (work, _): &Self::Work, key: usize) {
        self.lookup.fetch(work, key);
    }

    #[inline(always)]
    fn visit(&mut self, hash: u64, (work, answers): &mut Self::Work, key: usize) {
        self.lookup.read(hash, work, key, &mut answers[key]);
    }

    #[inline(always)]
    fn finish(&mut self, first: usize, hashes: &[u64], (work, answers): &mut Self::Work) {
        let unsettled = self.lookup.settle(hashes, work, answers);
        answers.copy_to(&mut self.answers[first..][..hashes.len()]);

        self.make_reads();
        for key in keys_of(unsettled) {
            match self.lookup.after_first(hashes[key], work, key) {
                Break(answer) => self.answers[first + key] = answer,
                Continue(read) => {
                    self.lookup.fetch_again(&read);
                    self.waiting.push((first + key, read));
                }
            }
        }
        let is_last = first + hashes.len() == self.answers.len();
        while self.waiting.len() > if is_last { 0 } else { GROUP } {
            self.make_reads();
        }
    }
}

impl<L: Lookup> Answering<'_, L> {
    /// Makes each waiting read. One that leads to another goes on waiting.
    #[inline(always)]
    fn make_reads(&mut self) {
        let (waiting, mut kept) = (self.waiting.as_mut_slice(), 0);
        for place in 0..waiting.len() {
            let (index, read) = waiting[place];
            match self.lookup.read_again(read) {
                Break(answer) => self.answers[index] = answer,
                Continue(read) => {
                    self.lookup.fetch_again(&read);
                    waiting[kept] = (index, read);
                    kept += 1;
                }
            }
        }
        self.waiting.truncate(kept);
    }
}
