//! The hashes of some rows of a column.

use std::ops::Range;

use arrow_buffer::NullBuffer;
use pyo3::prelude::*;
use tamis::{CheckedHasher, KeyHasher};

use super::reserve;
use crate::answer::Answer;
use crate::hasher::hash;
use crate::key::Key;

/// A hash for each of some rows. That of a null is arbitrary.
#[derive(Default)]
pub struct Block {
    pub hashes: Vec<u64>,
    pub is_present: Vec<bool>,
    /// Room for the next column of a table, kept from one block to the next.
    pub(super) spare: Option<Box<Block>>,
}

impl Block {
    pub(super) fn clear(&mut self) {
        self.hashes.clear();
        self.is_present.clear();
    }

    /// Makes room for the hashes of `rows` of an array that has these `nulls`.
    pub(super) fn reset(&mut self, nulls: Option<&NullBuffer>, rows: Range<usize>) {
        self.is_present.clear();
        match nulls {
            Some(nulls) => (self.is_present).extend(&nulls.inner().slice(rows.start, rows.len())),
            None => self.is_present.resize(rows.len(), true),
        }
        self.hashes.resize(rows.len(), 0);
    }

    /// Gives each key one more part. A null part makes the key null, as in SQL.
    pub(super) fn join(&mut self, next: &Self) {
        for (hash, &next) in self.hashes.iter_mut().zip(&next.hashes) {
            *hash = KeyHasher::join(*hash, next);
        }
        for (is_present, next) in self.is_present.iter_mut().zip(&next.is_present) {
            *is_present &= next;
        }
    }

    pub(super) fn reserve(&mut self, more_rows: usize) -> PyResult<()> {
        reserve(&mut self.hashes, more_rows)?;
        reserve(&mut self.is_present, more_rows)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, hasher: &mut CheckedHasher, key: Key<'_>) -> PyResult<()> {
        let hash = hash(hasher, key)?;
        self.hashes.push(hash.unwrap_or_default());
        self.is_present.push(hash.is_some());
        Ok(())
    }

    /// Leaves only the hashes of the keys. `is_present` still has a flag for each row.
    pub fn drop_nulls(&mut self) {
        if self
            .is_present
            .iter()
            .fold(true, |all, &is_present| all & is_present)
        {
            return;
        }
        let mut is_present = self.is_present.iter();
        self.hashes.retain(|_| is_present.next() == Some(&true));
    }

    /// Undoes [`Self::drop_nulls`] for the answers of the keys, which start `rows`.
    pub fn spread<A: Answer>(&self, rows: &mut [A]) {
        let mut keys = self.hashes.len();
        for (row, &is_present) in self.is_present.iter().enumerate().rev() {
            if keys > row {
                break;
            }
            keys -= usize::from(is_present);
            rows[row] = if is_present { rows[keys] } else { A::NO };
        }
    }
}
