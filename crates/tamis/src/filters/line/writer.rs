//! Writing a line filter to a file a few shards at a time, so that it need not fit in memory.

use alloc::vec::Vec;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use xxhash_rust::xxh3::Xxh3Default;

use super::LinePlan;
use super::keys::Keys;
use super::shape::{Geometry, KEYS_A_SHARD};
use crate::base::error::Result;
use crate::base::hash_list::HashList;
use crate::base::memory::Budget;
use crate::base::storage::{LINE_BYTES, padded};
use crate::base::temp_file::TempFile;
use crate::base::workers::Workers;
use crate::container::header_bytes;

/// Room for a shard's hashes: sixteen standard deviations above the largest mean.
const SHARD_ROOM: usize = (KEYS_A_SHARD + KEYS_A_SHARD / 64) as usize;

/// Takes all the hashes of a plan in ascending order, and writes its file.
///
/// Heads go straight to the file. The parts that follow them wait in temporary files, and the
/// header is written last.
pub(crate) struct ShardWriter<'a> {
    plan: &'a LinePlan,
    workers: &'a Workers,
    budget: Budget,
    payload: Payload<'a>,
    /// The tails, the stash and the table.
    later_parts: [TempFile; 3],
    /// The hashes and codes of the next shards, which are built together.
    batch: Vec<(HashList, HashList<u32>)>,
    shards_written: usize,
    /// Of the shards written.
    geometry: Geometry,
}

struct Payload<'a> {
    output: &'a mut File,
    checksum: Xxh3Default,
    length: u64,
}

impl Payload<'_> {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.length += bytes.len() as u64;
        Ok(self.output.write_all(bytes)?)
    }

    fn pad(&mut self) -> Result<()> {
        self.append(&[0; LINE_BYTES][..(padded(self.length) - self.length) as usize])
    }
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
        let code_room = if plan.shape.value_bits > 0 {
            SHARD_ROOM
        } else {
            0
        };
        // The keys, the solver, and the blocks both as they are solved and in order.
        let shard_bytes = 4 * code_room as u64
            + (10 + plan.shape.planes().div_ceil(4) as u64) * SHARD_ROOM as u64;
        let at_once = (working_bytes / shard_bytes).clamp(1, workers.tasks_for(usize::MAX) as u64);
        let batch = (0..at_once)
            .map(|_| {
                Ok((
                    HashList::with_room(SHARD_ROOM)?,
                    HashList::with_room(code_room)?,
                ))
            })
            .collect::<Result<_>>()?;

        let has_sections = plan.common.sections_bytes() > 0;
        let header_bytes = header_bytes(Geometry::WORDS, has_sections);
        output.seek(SeekFrom::Start(header_bytes as u64))?;
        Ok(Self {
            plan,
            workers,
            budget,
            payload: Payload {
                output,
                checksum: Xxh3Default::new(),
                length: 0,
            },
            later_parts: [TempFile::new()?, TempFile::new()?, TempFile::new()?],
            batch,
            shards_written: 0,
            geometry: plan.geometry_of(&[]),
        })
    }

    pub(crate) fn push(&mut self, mut keys: Keys<'_>) -> Result<()> {
        if self.plan.shape.value_bits == 0 {
            keys.codes = &[];
        }
        while let Some(&next) = keys.hashes.first() {
            let shard = self.plan.shard_of(next);
            let Some((hashes, codes)) = self.batch.get_mut(shard - self.shards_written) else {
                self.write_batch()?;
                continue;
            };
            let own = keys.take_while(|hash| self.plan.shard_of(hash) == shard);
            let total = hashes.len() + own.hashes.len();
            if total > SHARD_ROOM {
                // Only chosen keys crowd a shard. They are stashed, and all lists grow by doubling.
                self.budget
                    .check(4 * (total * self.plan.shape.stashed_bytes()) as u64)?;
            }
            hashes
                .extend(own.hashes.len(), usize::MAX)?
                .copy_from_slice(own.hashes);
            codes
                .extend(own.codes.len(), usize::MAX)?
                .copy_from_slice(own.codes);
        }
        Ok(())
    }

    fn write_batch(&mut self) -> Result<()> {
        let plan = self.plan;
        let shards = (self.shards_written..plan.shard_count()).zip(&mut self.batch);
        let built = self.workers.map(shards, |(shard, (hashes, codes))| {
            let built = plan.build_shard(shard, Keys { hashes, codes });
            hashes.truncate(0);
            codes.truncate(0);
            built
        });
        for shard in built {
            let (shard, [tails, stash, table]) = (shard?, &mut self.later_parts);
            self.payload.append(&shard.heads)?;
            tails.append(&shard.tails)?;
            stash.append(&shard.stash)?;
            table.append(&shard.table(self.geometry.blocks))?;
            shard.count_in(&mut self.geometry);
            self.shards_written += 1;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        while self.shards_written < self.plan.shard_count() {
            self.write_batch()?;
        }
        let (mut payload, mut buffer) = (self.payload, alloc::vec![0; 1 << 16]);
        payload.pad()?;
        for part in self.later_parts {
            let mut part = part.into_reader()?;
            while let count @ 1.. = part.read(&mut buffer)? {
                payload.append(&buffer[..count])?;
            }
            payload.pad()?;
        }
        let (common, output) = (&self.plan.common, payload.output);
        output.write_all(&common.encode_sections())?;
        let header = (self.plan).header(self.geometry, payload.length, payload.checksum.digest());
        output.rewind()?;
        Ok(output.write_all(&header.encode())?)
    }
}
