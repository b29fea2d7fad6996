//! A filter of any kind.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use tamis::binding::CheckedFilter;
use tamis::{AnyFilter, Filter as _, KeyRef, Window};
use wasm_bindgen::prelude::*;

use crate::batch::Batch;
use crate::host::{Result, set_fact, warn};
use crate::room::with_key;
use crate::{file, named};

#[wasm_bindgen]
pub struct Filter(pub(crate) CheckedFilter);

#[wasm_bindgen]
impl Filter {
    pub fn load(array: &JsValue, length: f64) -> Result<Self> {
        Ok(Self::new(file::load(array, length as usize)?))
    }

    /// An empty window filter, whose `length` is in keys or else in milliseconds.
    pub fn window(
        names: Vec<String>,
        values: Vec<JsValue>,
        length: f64,
        is_time: bool,
    ) -> Result<Self> {
        let window = match is_time {
            true => Window::Time(Duration::from_millis(length as u64)),
            false => Window::Keys(length as u64),
        };
        Ok(Self::new(
            named::options(names, values)?.window(window)?.into(),
        ))
    }

    pub fn size(&self) -> f64 {
        self.0.size_in_bytes() as f64
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        file::save(&self.0)
    }

    pub fn describe(&self, facts: &JsValue) {
        for (name, value) in self.0.facts() {
            set_fact(facts, name, named::to_js(value));
        }
    }

    /// Whether it is a window of time, which each use must first [tell the time](Self::advance_to).
    #[wasm_bindgen(js_name = keepsTime)]
    pub fn keeps_time(&self) -> bool {
        self.0.keeps_time()
    }

    #[wasm_bindgen(js_name = advanceTo)]
    pub fn advance_to(&mut self, millis: f64) -> Result<()> {
        let now = Duration::from_millis(millis as u64);
        Ok(self.0.window_mut()?.follow_clock(now)?)
    }

    pub fn has(&self, length: usize) -> i32 {
        with_key(length, |key| {
            Ok(key.with_ref(*self.0.hasher(), |key| self.0.contains(key))?)
        })
    }

    #[wasm_bindgen(js_name = hasHash)]
    pub fn has_hash(&self, hash: u64) -> Result<bool> {
        Ok(self.0.contains(KeyRef::Hash(hash))?)
    }

    #[wasm_bindgen(js_name = coversDomain)]
    pub fn covers_domain(&self, length: usize) -> i32 {
        with_key(length, |key| {
            Ok(key.with_ref(*self.0.hasher(), |key| self.0.covers_domain(key))?)
        })
    }

    pub fn add(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            Ok(key.with_ref(*self.0.hasher(), |key| self.0.insert(key, warn))?)
        })
    }

    pub fn remove(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            Ok(key.with_ref(*self.0.hasher(), |key| self.0.remove(key))?)
        })
    }

    #[wasm_bindgen(js_name = startQueries)]
    pub fn start_queries(&self) -> Batch {
        Batch::new(self.0.hasher_for_queries())
    }

    #[wasm_bindgen(js_name = startInserts)]
    pub fn start_inserts(&self) -> Result<Batch> {
        Ok(Batch::new(self.0.hasher_for_inserts()?))
    }

    #[wasm_bindgen(js_name = hasMany)]
    pub fn has_many(&self, batch: Batch) -> Result<Vec<u8>> {
        batch.flags(|hasher, hashes, answers| {
            self.0.contains_hashed(&hasher, hashes, answers);
            Ok(())
        })
    }

    #[wasm_bindgen(js_name = addMany)]
    pub fn add_many(&mut self, batch: Batch) -> Result<Vec<u8>> {
        batch.flags(|hasher, hashes, is_new| {
            self.0.insert_hashed(hasher, hashes, Some(is_new), warn)
        })
    }

    #[wasm_bindgen(js_name = removeMany)]
    pub fn remove_many(&mut self, batch: Batch, force: bool) -> Result<Vec<u8>> {
        batch.flags(|_, hashes, was_there| (self.0).remove_hashed(hashes, Some(was_there), force))
    }
}

impl Filter {
    pub fn new(filter: AnyFilter) -> Self {
        Self(CheckedFilter::new(filter))
    }
}
