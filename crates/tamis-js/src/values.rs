//! A filter's values. Each reaches JavaScript as a code: the value plus 1, or 0 for none.

use alloc::vec::Vec;

use tamis::{Filter as _, KeyRef};
use wasm_bindgen::prelude::*;

use crate::batch::Batch;
use crate::filter::Filter;
use crate::host::Result;
use crate::room::with_key;

fn code(value: Option<u32>) -> f64 {
    value.map_or(0.0, |value| f64::from(value) + 1.0)
}

#[wasm_bindgen]
impl Filter {
    pub fn get(&self, length: usize) -> f64 {
        with_key(length, |key| {
            Ok(code(key.with_ref(*self.0.hasher(), |key| self.0.get(key))?))
        })
    }

    #[wasm_bindgen(js_name = getHash)]
    pub fn get_hash(&self, hash: u64) -> Result<f64> {
        Ok(code(self.0.get(KeyRef::Hash(hash))?))
    }

    #[wasm_bindgen(js_name = getCovering)]
    pub fn get_covering(&self, length: usize) -> f64 {
        with_key(length, |key| {
            Ok(code(key.with_ref(*self.0.hasher(), |key| {
                self.0.get_covering(key)
            })?))
        })
    }

    #[wasm_bindgen(js_name = startGets)]
    pub fn start_gets(&self) -> Result<Batch> {
        self.0.check_has_values()?;
        Ok(self.start_queries())
    }

    #[wasm_bindgen(js_name = getMany)]
    pub fn get_many(&self, batch: Batch) -> Result<Vec<f64>> {
        let (mut values, mut codes) = (batch.for_each_key(None)?, batch.for_each_key(0.0)?);
        self.0
            .get_hashed(&batch.hasher, &batch.hashes, &mut values)?;
        (codes.iter_mut().zip(values)).for_each(|(it, value)| *it = code(value));
        Ok(codes)
    }

    pub fn label(&self, index: usize) -> Option<JsValue> {
        self.0.labels().get(index).map(JsValue::from)
    }
}
