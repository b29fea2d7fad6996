//! A filter policy for [SlateDB](https://slatedb.io), made of tamis's [embedded filters](tamis::embedded).
//!
//! It takes the place of SlateDB's `BloomFilterPolicy`, and has the same options. At
//! the same 10 bits a key, it passes about a fifth as many absent keys and prefixes.
//!
//! ```
//! use std::sync::Arc;
//!
//! use slatedb::Db;
//! use slatedb::object_store::memory::InMemory;
//! use tamis_slatedb::TamisFilterPolicy;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), slatedb::Error> {
//! let db = Db::builder("orders", Arc::new(InMemory::new()))
//!     .with_filter_policies(vec![Arc::new(TamisFilterPolicy::new(10.0)?)])
//!     .build()
//!     .await?;
//! db.put("order/1", "paid").await?;
//! assert_eq!(db.get("order/2").await?, None);
//! # db.close().await
//! # }
//! ```
//!
//! Give the same policy to any reader or compactor that runs apart. A table that was
//! written under another policy is still read correctly, but without a filter,
//! unless that policy stays in the list until compaction has rewritten the table.

mod table;

use std::fmt;
use std::sync::Arc;

use slatedb::{Error, Filter, FilterBuilder, FilterPolicy, PrefixExtractor};

use table::{Contents, TableFilter, TableFilterBuilder};

/// Gives each of SlateDB's tables a filter of its keys, of their prefixes, or of both.
#[derive(Clone)]
pub struct TamisFilterPolicy {
    bits_per_key: f64,
    contents: Contents,
    name: String,
}

impl TamisFilterPolicy {
    /// A policy that filters whole keys, with `bits_per_key` bits for each distinct key or prefix.
    ///
    /// Fractions count. Tables that were written with another number of bits keep their filters.
    ///
    /// # Errors
    ///
    /// If `bits_per_key` is not above 0 and at most 64.
    pub fn new(bits_per_key: f64) -> Result<Self, Error> {
        if !(bits_per_key > 0.0 && bits_per_key <= 64.0) {
            return Err(Error::invalid(format!(
                "a filter's bits a key must be above 0 and at most 64, not {bits_per_key}"
            )));
        }
        let contents = Contents {
            whole_keys: true,
            extractor: None,
        };
        Ok(Self::of(bits_per_key, contents))
    }

    /// Filters the prefixes that `extractor` finds too, so that prefix scans skip tables.
    #[must_use]
    pub fn with_prefix_extractor(mut self, extractor: Arc<dyn PrefixExtractor>) -> Self {
        self.contents.extractor = Some(extractor);
        Self::of(self.bits_per_key, self.contents)
    }

    /// Whether whole keys are filtered, as they are at first. Without them a
    /// filter is smaller, and a get can only ask for its key's prefix.
    #[must_use]
    pub fn with_whole_key_filtering(mut self, enabled: bool) -> Self {
        self.contents.whole_keys = enabled;
        Self::of(self.bits_per_key, self.contents)
    }

    fn of(bits_per_key: f64, contents: Contents) -> Self {
        Self {
            bits_per_key,
            name: contents.name(),
            contents,
        }
    }
}

impl FilterPolicy for TamisFilterPolicy {
    fn name(&self) -> &str {
        &self.name
    }

    fn builder(&self) -> Box<dyn FilterBuilder> {
        Box::new(TableFilterBuilder::new(
            self.contents.clone(),
            self.bits_per_key,
        ))
    }

    fn decode(&self, data: &[u8]) -> Arc<dyn Filter> {
        Arc::new(TableFilter::new(self.contents.clone(), data.into()))
    }

    fn estimate_size(&self, num_keys: usize) -> usize {
        table::filter_bytes(num_keys as u64, self.bits_per_key)
    }

    fn supports_prefix_queries(&self) -> bool {
        self.contents.extractor.is_some()
    }
}

impl fmt::Debug for TamisFilterPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TamisFilterPolicy")
            .field("name", &self.name)
            .field("bits_per_key", &self.bits_per_key)
            .finish()
    }
}
