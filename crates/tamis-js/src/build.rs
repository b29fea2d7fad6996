//! A build, which takes its keys one at a time and then its exceptions.

use alloc::string::String;
use alloc::vec::Vec;

use tamis::CheckedHasher;
use tamis::binding::CheckedBuild;
use wasm_bindgen::prelude::*;

use crate::filter::Filter;
use crate::host::{Result, warn};
use crate::named;
use crate::room::with_key;

/// Hashes go on to the library in groups of this size, which stay in the cache.
const GROUP_KEYS: usize = 2048;

#[wasm_bindgen]
pub struct Build {
    build: CheckedBuild,
    /// That of the keys in `group`.
    hasher: CheckedHasher,
    group: Vec<u64>,
}

#[wasm_bindgen]
impl Build {
    #[wasm_bindgen(constructor)]
    pub fn new(names: Vec<String>, values: Vec<JsValue>, has_exceptions: bool) -> Result<Self> {
        let mut build = CheckedBuild::new(named::options(names, values)?)?;
        // An iterator can be read only once, so whatever can fail without it fails first.
        if has_exceptions {
            build.hasher_for_exceptions()?;
        }
        Ok(Self {
            hasher: build.hasher_for_inserts(),
            group: Vec::with_capacity(GROUP_KEYS),
            build,
        })
    }

    pub fn push(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let hash = key.with_ref(*self.hasher.hasher(), |key| self.hasher.hash(&key))?;
            self.group.push(hash);
            if self.group.len() == GROUP_KEYS {
                self.end_group()?;
            }
            Ok(true)
        })
    }

    /// Also comes after the last [`Self::push`].
    #[wasm_bindgen(js_name = endKeys)]
    pub fn end_group(&mut self) -> Result<()> {
        self.build.insert_hashed(self.hasher.clone(), &self.group)?;
        self.hasher = self.build.hasher_for_inserts();
        self.group.clear();
        Ok(())
    }

    pub fn exclude(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let mut hasher = self.build.hasher_for_exceptions()?;
            key.with_ref(*hasher.hasher(), |key| {
                let hash = hasher.hash(&key)?;
                (self.build).exclude_hashed(&hasher, &[hash])
            })?;
            Ok(true)
        })
    }

    pub fn finish(self) -> Result<Filter> {
        Ok(Filter::new(self.build.finish(warn)?))
    }
}
