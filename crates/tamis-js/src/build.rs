//! A build, which takes its keys one at a time and then its exceptions.

use alloc::string::String;
use alloc::vec::Vec;

use tamis::{Builder, CheckedHasher, KeyType, StreamBuilder};
use wasm_bindgen::prelude::*;

use crate::filter::Filter;
use crate::host::{Result, warn};
use crate::room::with_key;
use crate::value;

/// Hashes go on to the library in groups of this size, which stay in the cache.
const GROUP_KEYS: usize = 2048;

#[wasm_bindgen]
pub struct Build {
    options: Builder,
    stream: StreamBuilder,
    hasher: CheckedHasher,
    group: Vec<u64>,
    key_count: u64,
}

#[wasm_bindgen]
impl Build {
    #[wasm_bindgen(constructor)]
    pub fn new(names: Vec<String>, values: Vec<JsValue>, has_exceptions: bool) -> Result<Self> {
        let mut options = Builder::new();
        for (name, value) in names.iter().zip(values) {
            options = options.option(name, value::from_js(name, value)?)?;
        }
        let mut stream = options.stream()?;
        // An iterator can be read only once, so whatever can fail without it fails first.
        if has_exceptions {
            stream.exclude_hash_many(&[])?;
        }
        Ok(Self {
            hasher: CheckedHasher::for_inserts(*stream.hasher()),
            group: Vec::with_capacity(GROUP_KEYS),
            key_count: 0,
            options,
            stream,
        })
    }

    pub fn push(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            self.group.push(key.hash(&mut self.hasher)?);
            if self.group.len() == GROUP_KEYS {
                self.insert_group()?;
            }
            Ok(true)
        })
    }

    /// Comes once, after the last [`Self::push`].
    #[wasm_bindgen(js_name = endKeys)]
    pub fn end_keys(&mut self) -> Result<()> {
        self.insert_group()?;
        let of_exceptions = CheckedHasher::for_queries(*self.stream.hasher());
        let of_keys = core::mem::replace(&mut self.hasher, of_exceptions);
        of_keys.finish().into_iter().for_each(warn);
        Ok(())
    }

    pub fn exclude(&mut self, length: usize) -> i32 {
        with_key(length, |key| {
            let hash = key.hash(&mut self.hasher)?;
            self.stream.adopt(self.hasher.hasher())?;
            match self.stream.hasher().key_type() {
                Some(KeyType::Domain) => self.stream.exclude_many(&[key.name()])?,
                _ => self.stream.exclude_hash_many(&[hash])?,
            }
            Ok(true)
        })
    }

    pub fn finish(self) -> Result<Filter> {
        let filter = self.stream.finish()?;
        let warnings = self.hasher.finish().into_iter();
        warnings
            .chain(self.options.warnings(&filter))
            .for_each(warn);
        Ok(Filter::new(filter.into(), self.key_count))
    }
}

impl Build {
    fn insert_group(&mut self) -> Result<()> {
        self.stream.adopt(self.hasher.hasher())?;
        self.stream.insert_hash_many(&self.group)?;
        self.key_count += self.group.len() as u64;
        self.group.clear();
        Ok(())
    }
}
