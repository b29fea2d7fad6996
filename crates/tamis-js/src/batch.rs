//! The hashes of many keys. All are made before a filter changes, so a bad key changes nothing.

use alloc::vec::Vec;

use tamis::{CheckedHasher, Error};
use wasm_bindgen::prelude::*;

use crate::host::{Failure, Result};
use crate::memory::{filled, reserve};
use crate::room::with_key;

const PURPOSE: &str = "so many keys; pass them in smaller batches";

#[wasm_bindgen]
pub struct Batch {
    pub(crate) hasher: CheckedHasher,
    pub(crate) hashes: Vec<u64>,
}

#[wasm_bindgen]
impl Batch {
    pub fn push(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            reserve(&mut self.hashes, 1, PURPOSE)?;
            let hash = key.with_ref(*self.hasher.hasher(), |key| self.hasher.hash(&key))?;
            self.hashes.push(hash);
            Ok(true)
        })
    }
}

impl Batch {
    pub fn new(hasher: CheckedHasher) -> Self {
        let hashes = Vec::new();
        Self { hasher, hashes }
    }

    pub fn for_each_key<T: Clone>(&self, item: T) -> Result<Vec<T>> {
        filled(item, self.hashes.len(), PURPOSE)
    }

    /// A byte for each key: the flags that `fill` sets for the hashes. A failure has them too, as a
    /// second try would call the keys that did go in repeats.
    pub fn flags(
        self,
        fill: impl FnOnce(CheckedHasher, &[u64], &mut [bool]) -> core::result::Result<(), Error>,
    ) -> Result<Vec<u8>> {
        let mut flags = self.for_each_key(false)?;
        let outcome = fill(self.hasher, &self.hashes, &mut flags);
        let flags = Vec::from_iter(flags.into_iter().map(u8::from));
        match outcome {
            Ok(()) => Ok(flags),
            Err(error) => Err(Failure::from(error).with_flags(&flags)),
        }
    }
}
