//! A filter of any kind.

use alloc::vec::Vec;
use core::time::Duration;

use tamis::{CheckedHasher, Filter as _, Insert, OverfillWatch, Remove, StoredFilter, WarningKind};
use wasm_bindgen::prelude::*;

use crate::batch::Batch;
use crate::host::{Result, set_fact, warn};
use crate::key::Key;
use crate::room::with_key;
use crate::{file, value};

#[wasm_bindgen]
pub struct Filter {
    filter: StoredFilter,
    watch: OverfillWatch,
    /// The warnings about keys that have been given. A server would otherwise log one for each request.
    warned: Vec<WarningKind>,
}

#[wasm_bindgen]
impl Filter {
    pub fn load(array: &JsValue, length: f64) -> Result<Self> {
        Ok(Self::new(file::load(array, length as usize)?, u64::MAX))
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        file::save(&self.filter)
    }

    pub fn describe(&self, facts: &JsValue) {
        for (name, value) in self.filter.facts() {
            set_fact(facts, name, value::to_js(value));
        }
    }

    /// Whether it is a window of time, which each use must first [tell the time](Self::advance_to).
    #[wasm_bindgen(js_name = keepsTime)]
    pub fn keeps_time(&self) -> bool {
        matches!(&self.filter, StoredFilter::Window(window) if window.now().is_some())
    }

    #[wasm_bindgen(js_name = advanceTo)]
    pub fn advance_to(&mut self, millis: f64) -> Result<()> {
        if let StoredFilter::Window(window) = &mut self.filter {
            window.advance_to(Duration::from_millis(millis as u64))?;
        }
        Ok(())
    }

    pub fn has(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let hash = match key.hash_if_plain(self.filter.hasher()) {
                Some(hash) => hash,
                None => self.hash_query(key)?,
            };
            Ok(self.filter.contains_hash(hash))
        })
    }

    #[wasm_bindgen(js_name = hasHash)]
    pub fn has_hash(&self, hash: u64) -> Result<bool> {
        CheckedHasher::check_hashes(self.filter.hasher())?;
        Ok(self.filter.contains_hash(hash))
    }

    #[wasm_bindgen(js_name = coversDomain)]
    pub fn covers_domain(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            self.hash_query(key)?;
            Ok(self.filter.covers_domain(key.name())?)
        })
    }

    pub fn add(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let hash = match key.hash_if_plain(self.filter.hasher()) {
                Some(hash) => hash,
                None => self.admit(key)?,
            };
            let is_new = self.filter.insert_hash(hash)?;
            self.count_added(is_new.into());
            Ok(is_new)
        })
    }

    pub fn remove(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let hash = self.hash_query(key)?;
            Ok(self.filter.remove_hash(hash)?)
        })
    }

    #[wasm_bindgen(js_name = startQueries)]
    pub fn start_queries(&self) -> Batch {
        Batch::new(CheckedHasher::for_queries(*self.filter.hasher()))
    }

    /// It fails for a kind that takes no inserts, before an iterator is used up.
    #[wasm_bindgen(js_name = startInserts)]
    pub fn start_inserts(&mut self) -> Result<Batch> {
        self.filter.insert_hash_many(&[])?;
        Ok(Batch::new(CheckedHasher::for_inserts(
            *self.filter.hasher(),
        )))
    }

    #[wasm_bindgen(js_name = hasMany)]
    pub fn has_many(&mut self, batch: Batch) -> Result<Vec<u8>> {
        let answers = batch.flags(|hashes, answers| {
            self.filter.contains_hash_many(hashes, answers);
            Ok(())
        })?;
        self.warn_of(batch.hasher);
        Ok(answers)
    }

    #[wasm_bindgen(js_name = addMany)]
    pub fn add_many(&mut self, batch: Batch) -> Result<Vec<u8>> {
        let is_new = batch.flags(|hashes, is_new| {
            self.filter.adopt(batch.hasher.hasher())?;
            Ok(self.filter.insert_hash_many_reporting(hashes, is_new)?)
        })?;
        self.warn_of(batch.hasher);
        self.count_added(is_new.len() as u64);
        Ok(is_new)
    }

    #[wasm_bindgen(js_name = removeMany)]
    pub fn remove_many(&mut self, batch: Batch) -> Result<Vec<u8>> {
        // One at a time, as the call for a batch is no faster here and would add to the download.
        let was_there = batch.flags(|hashes, was_there| {
            for (flag, &hash) in was_there.iter_mut().zip(hashes) {
                *flag = self.filter.remove_hash(hash)?;
            }
            Ok(())
        })?;
        self.warn_of(batch.hasher);
        Ok(was_there)
    }
}

impl Filter {
    /// `most_keys` bounds how many keys `filter` holds.
    pub fn new(filter: StoredFilter, most_keys: u64) -> Self {
        Self {
            watch: OverfillWatch::new(&filter, most_keys),
            warned: Vec::new(),
            filter,
        }
    }

    #[inline(never)]
    fn hash_query(&mut self, key: Key<'_>) -> Result<u64> {
        let mut hasher = CheckedHasher::for_queries(*self.filter.hasher());
        let hash = key.hash(&mut hasher)?;
        self.warn_of(hasher);
        Ok(hash)
    }

    /// Hashes `key`, and readies the filter for it.
    #[inline(never)]
    fn admit(&mut self, key: Key<'_>) -> Result<u64> {
        let mut hasher = CheckedHasher::for_inserts(*self.filter.hasher());
        let hash = key.hash(&mut hasher)?;
        self.filter.adopt(hasher.hasher())?;
        self.warn_of(hasher);
        Ok(hash)
    }

    #[inline]
    fn count_added(&mut self, added: u64) {
        if let Some(overfull) = self.watch.count(&self.filter, added) {
            warn(overfull);
        }
    }

    fn warn_of(&mut self, hasher: CheckedHasher) {
        for warning in hasher.finish() {
            if !self.warned.contains(&warning.kind()) {
                self.warned.push(warning.kind());
                warn(warning);
            }
        }
    }
}
