//! A growable list of hashes, on huge pages when large.

use core::ops::{Deref, DerefMut};

use crate::base::error::Result;
use crate::base::storage::Aligned;

pub(crate) struct HashList {
    memory: Aligned<u64>,
    length: usize,
}

impl HashList {
    pub(crate) fn with_room(room: usize) -> Result<Self> {
        Ok(Self {
            memory: Aligned::zeroed(room as u64)?,
            length: 0,
        })
    }

    /// Adds `count` places, for the caller to fill. Room grows by doubling, up to `most_room`.
    pub(crate) fn extend(&mut self, count: usize, most_room: usize) -> Result<&mut [u64]> {
        let (start, end) = (self.length, self.length + count);
        if end > self.memory.len() {
            let room = (2 * self.memory.len()).min(most_room).max(end);
            self.memory.grow(room, start)?;
        }
        self.length = end;
        Ok(&mut self.memory[start..end])
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

impl Deref for HashList {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.memory[..self.length]
    }
}

impl DerefMut for HashList {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.memory[..self.length]
    }
}
