//! Writing a line filter to a file a few shards at a time, so that it need not fit in memory.

use alloc::vec::Vec;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use xxhash_rust::xxh3::Xxh3Default;

use super::LinePlan;
use super::build::build_shard;
use super::directory::Overflow;
use super::shape::KEYS_A_SHARD;
use crate::base::error::Result;
use crate::base::hash_list::HashList;
use crate::base::memory::Budget;
use crate::base::storage::Aligned;
use crate::base::temp_file::TempFile;
use crate::base::workers::Workers;
use crate::container::header_bytes;

/// Room for a shard's hashes: sixteen standard deviations above the largest mean.
const SHARD_ROOM: usize = (KEYS_A_SHARD + KEYS_A_SHARD / 64) as usize;

/// Takes all the hashes of a plan in ascending order, and writes its file.
///
/// First layers go straight to the file. Later ones, a tenth of the bytes, wait
/// in a temporary file, and the header is written last.
pub(crate) struct ShardWriter<'a> {
    plan: &'a LinePlan,
    workers: &'a Workers,
    budget: Budget,
    output: &'a mut File,
    later_layers: TempFile,
    checksum: Xxh3Default,
    /// The hashes of the next shards, which are built together.
    batch: Vec<HashList>,
    /// One for each shard written.
    overflows: Vec<Overflow>,
}

impl<'a> ShardWriter<'a> {
    /// Holds as many shards at once as there are workers and as fit in `working_bytes`, but at least one.
    pub(crate) fn new(
        plan: &'a LinePlan,
        workers: &'a Workers,
        working_bytes: u64,
        budget: Budget,
        output: &'a mut File,
    ) -> Result<Self> {
        // The hashes, the layers, and the bumped keys while they are sorted.
        let shard_bytes = 11 * SHARD_ROOM as u64 + plan.shape.first_bytes * 5 / 4;
        let at_once = (working_bytes / shard_bytes).clamp(1, workers.tasks_for(usize::MAX) as u64);
        let batch = (0..at_once)
            .map(|_| HashList::with_room(SHARD_ROOM))
            .collect::<Result<_>>()?;

        let geometry_words = plan.shape.words().len() + Overflow::WORDS * plan.shard_count();
        let has_sections = plan.common.sections.bytes(&plan.common.hasher) > 0;
        let header_bytes = header_bytes(geometry_words, has_sections);
        output.seek(SeekFrom::Start(header_bytes as u64))?;
        let (later_layers, checksum) = (TempFile::new()?, Xxh3Default::new());
        Ok(Self {
            plan,
            workers,
            budget,
            output,
            later_layers,
            checksum,
            batch,
            overflows: Vec::new(),
        })
    }

    pub(crate) fn push(&mut self, mut hashes: &[u64]) -> Result<()> {
        while let Some(&next) = hashes.first() {
            let shard = self.plan.shard_of(next);
            let Some(list) = self.batch.get_mut(shard - self.overflows.len()) else {
                self.write_batch()?;
                continue;
            };
            let own;
            (own, hashes) =
                hashes.split_at(hashes.partition_point(|&hash| self.plan.shard_of(hash) == shard));
            let total = list.len() + own.len();
            if total > SHARD_ROOM {
                // Only chosen keys crowd a shard. Nearly all are then bumped, and held three times over.
                self.budget.check(40 * total as u64)?;
            }
            list.extend(own.len(), usize::MAX)?.copy_from_slice(own);
        }
        Ok(())
    }

    fn write_batch(&mut self) -> Result<()> {
        let (plan, left) = (self.plan, self.plan.shard_count() - self.overflows.len());
        let built = self
            .workers
            .map(self.batch.iter_mut().take(left), |hashes| -> Result<_> {
                let mut first = Aligned::zeroed(plan.shape.first_bytes)?;
                let later = build_shard(plan.common.level, plan.shape, hashes, &mut first)?;
                hashes.truncate(0);
                Ok((first, later))
            });
        for shard in built {
            let (first, later) = shard?;
            self.checksum.update(&first);
            self.output.write_all(&first)?;
            self.later_layers.append(&later.bytes)?;
            self.overflows.push(later.overflow);
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        while self.overflows.len() < self.plan.shard_count() {
            self.write_batch()?;
        }
        let first_bytes = self.plan.shape.first_bytes * self.plan.shard_count() as u64;
        let payload_bytes = first_bytes + self.later_layers.len();

        let (mut later_layers, mut buffer) =
            (self.later_layers.into_reader()?, alloc::vec![0; 1 << 16]);
        while let count @ 1.. = later_layers.read(&mut buffer)? {
            self.checksum.update(&buffer[..count]);
            self.output.write_all(&buffer[..count])?;
        }
        let common = &self.plan.common;
        self.output
            .write_all(&common.sections.encode(&common.hasher))?;
        let header = self.plan.header(
            self.overflows.into_iter(),
            payload_bytes,
            self.checksum.digest(),
        );
        self.output.rewind()?;
        Ok(self.output.write_all(&header.encode())?)
    }
}
