//! Sorted runs of hashes on disk, with their values if they have any, and merging them.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::values::{Rewrite, Vocabulary};
use crate::base::cpu::Level;
use crate::base::error::Result;
use crate::base::sort::sort_distinct;
use crate::base::storage::Aligned;
use crate::base::temp_file::TempFile;
use crate::base::workers::Workers;

pub(super) struct Spill {
    file: TempFile,
    /// Four bytes for each eight of `file`, or none.
    values: TempFile,
    /// Each run's bytes in the file.
    runs: Vec<Range<u64>>,
}

impl Spill {
    pub(super) fn new() -> Result<Self> {
        Ok(Self {
            file: TempFile::new()?,
            values: TempFile::new()?,
            runs: Vec::new(),
        })
    }

    /// The memory that [`Self::merge`] takes for each hash of its window, at most.
    pub(super) fn bytes_a_hash(&self) -> u64 {
        if self.values.len() == 0 { 24 } else { 40 }
    }

    /// `run` is sorted and distinct.
    pub(super) fn push(&mut self, run: &[u64], values: &[u32]) -> Result<()> {
        let start = self.file.len();
        self.file.append(bytemuck::cast_slice(run))?;
        self.values.append(bytemuck::cast_slice(values))?;
        self.runs.push(start..self.file.len());
        Ok(())
    }

    pub(super) fn rewrite_values(&mut self, rewrite: Rewrite<'_>) -> Result<()> {
        const AT_ONCE: usize = 1 << 14;
        let (mut rewritten, mut buffer) = (TempFile::new()?, vec![0; AT_ONCE]);
        for offset in (0..self.values.len()).step_by(4 * AT_ONCE) {
            buffer.truncate(((self.values.len() - offset) / 4).min(AT_ONCE as u64) as usize);
            self.values
                .read_at(offset, bytemuck::cast_slice_mut(&mut buffer))?;
            rewrite(&mut buffer)?;
            rewritten.append(bytemuck::cast_slice(&buffer))?;
        }
        self.values = rewritten;
        Ok(())
    }

    /// Gives `visit` every distinct hash in ascending order, about `window` at a time, and with a
    /// `vocabulary` their values.
    ///
    /// Each round reads ahead in every run, and radix-sorts all that no run can
    /// still undercut. Hashes are even, so that is nearly all it read; a heap
    /// would take a mispredicted branch or two for each hash.
    pub(super) fn merge(
        &mut self,
        level: Level,
        window: usize,
        workers: &Workers,
        mut vocabulary: Option<&mut Vocabulary>,
        mut visit: impl FnMut(&[u64], &mut [u32], Option<&Vocabulary>) -> Result<()>,
    ) -> Result<()> {
        let per_run = (window / self.runs.len()).max(1);
        let allocate = || Aligned::<u64>::zeroed((per_run * self.runs.len()) as u64);
        let (mut buffers, mut round) = (allocate()?, allocate()?);
        let mut values =
            Aligned::<u32>::zeroed(vocabulary.as_ref().map_or(0, |_| round.len() as u64))?;
        let (mut unread, mut buffered) = (self.runs.clone(), vec![0; self.runs.len()]);
        let mut least = 0;
        loop {
            workers.check_stop()?;
            let mut bound = u64::MAX;
            for ((buffer, unread), buffered) in buffers
                .chunks_mut(per_run)
                .zip(&mut unread)
                .zip(&mut buffered)
            {
                let count =
                    ((unread.end - unread.start) / 8).min((per_run - *buffered) as u64) as usize;
                self.file.read_at(
                    unread.start,
                    bytemuck::cast_slice_mut(&mut buffer[*buffered..][..count]),
                )?;
                unread.start += 8 * count as u64;
                *buffered += count;
                if !unread.is_empty() {
                    bound = bound.min(buffer[per_run - 1]);
                }
            }

            let mut taken = 0;
            for ((buffer, unread), buffered) in
                buffers.chunks_mut(per_run).zip(&unread).zip(&mut buffered)
            {
                let count = buffer[..*buffered].partition_point(|&hash| hash <= bound);
                round[taken..][..count].copy_from_slice(&buffer[..count]);
                if vocabulary.is_some() {
                    let own = bytemuck::cast_slice_mut(&mut values[taken..][..count]);
                    self.values
                        .read_at(unread.start / 2 - 4 * *buffered as u64, own)?;
                }
                buffer.copy_within(count..*buffered, 0);
                (taken, *buffered) = (taken + count, *buffered - count);
            }
            let (hashes, span) = (&mut round[..taken], least..=bound);
            let distinct = match &mut vocabulary {
                None => sort_distinct(level, hashes, span, workers)?,
                Some(vocabulary) => {
                    vocabulary.sort(level, (hashes, &mut values[..taken]), span, workers)?
                }
            };
            let values = values.get_mut(..distinct).unwrap_or_default();
            visit(&round[..distinct], values, vocabulary.as_deref())?;
            if bound == u64::MAX {
                return Ok(());
            }
            least = bound + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::hash::random_hashes;

    #[test]
    fn merging_gives_each_hash_once_and_in_order_through_any_window() {
        let mut runs = [(1, 900), (1, 500), (2, 1), (3, 0), (4, 2000)]
            .map(|(seed, count)| random_hashes(seed, count));
        runs[0].extend([0, u64::MAX]);
        runs[4].extend([0, u64::MAX]);
        let mut spill = Spill::new().unwrap();
        for run in &mut runs {
            run.sort_unstable();
            spill.push(run, &[]).unwrap();
        }
        let expected = Vec::from_iter(alloc::collections::BTreeSet::from_iter(runs.concat()));
        for window in [1, 7, 1000, 100_000] {
            let mut merged = Vec::new();
            let collect = |hashes: &[u64], _: &mut [u32], _: Option<&Vocabulary>| {
                merged.extend_from_slice(hashes);
                Ok(())
            };
            spill
                .merge(Level::detect(), window, &Workers::new(1), None, collect)
                .unwrap();
            assert_eq!(merged, expected);
        }
    }
}
