//! A growable list of hashes or of their values, on huge pages when large.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::base::error::Result;
use crate::base::storage::Aligned;

pub(crate) struct HashList<T = u64> {
    memory: Aligned<T>,
    length: usize,
}

impl<T: Pod> HashList<T> {
    pub(crate) fn with_room(room: usize) -> Result<Self> {
        Ok(Self {
            memory: Aligned::zeroed(room as u64)?,
            length: 0,
        })
    }

    /// Adds `count` places, for the caller to fill. Room grows by doubling, up to `most_room`.
    pub(crate) fn extend(&mut self, count: usize, most_room: usize) -> Result<&mut [T]> {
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

impl<T: Pod> Deref for HashList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.memory[..self.length]
    }
}

impl<T: Pod> DerefMut for HashList<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.memory[..self.length]
    }
}
