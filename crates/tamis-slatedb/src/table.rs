//! The filter of one table.

use std::sync::Arc;

use slatedb::bytes::BufMut;
use slatedb::{
    Filter, FilterBuilder, FilterQuery, FilterTarget, PrefixExtractor, PrefixTarget, RowEntry,
};
use tamis::embedded;

/// What a filter holds. Stored filters depend on all of this type: its name and its hashes.
#[derive(Clone)]
pub(crate) struct Contents {
    pub(crate) whole_keys: bool,
    pub(crate) extractor: Option<Arc<dyn PrefixExtractor>>,
}

impl Contents {
    /// SlateDB asks a stored filter only through a policy of the same name.
    pub(crate) fn name(&self) -> String {
        let keys = if self.whole_keys { ":keys" } else { "" };
        match &self.extractor {
            Some(extractor) => format!("tamis{keys}:prefixes={}", extractor.name()),
            None => format!("tamis{keys}"),
        }
    }

    /// The hash of the prefix of `target`, if it has one. It is inverted, so
    /// that a prefix does not make an absent key of the same bytes pass.
    fn prefix_hash(&self, target: impl FnOnce() -> Option<PrefixTarget>) -> Option<u64> {
        let (extractor, target) = (self.extractor.as_ref()?, target()?);
        let (PrefixTarget::Point(bytes) | PrefixTarget::Prefix(bytes)) = &target;
        Some(!embedded::hash(&bytes[..extractor.prefix_len(&target)?]))
    }
}

/// The size of SlateDB's Bloom filter, which has two bytes of header, with the same bits a key.
pub(crate) fn filter_bytes(key_count: u64, bits_per_key: f64) -> usize {
    (2.0 + key_count as f64 * bits_per_key / 8.0).ceil() as usize
}

pub(crate) struct TableFilterBuilder {
    contents: Contents,
    bits_per_key: f64,
    hashes: embedded::Builder,
    /// Keys come sorted, so most repeat the last prefix; skipping those saves memory.
    last_prefix_hash: Option<u64>,
}

impl TableFilterBuilder {
    pub(crate) fn new(contents: Contents, bits_per_key: f64) -> Self {
        Self {
            contents,
            bits_per_key,
            hashes: embedded::Builder::new(),
            last_prefix_hash: None,
        }
    }
}

impl FilterBuilder for TableFilterBuilder {
    fn add_entry(&mut self, entry: &RowEntry) {
        if self.contents.whole_keys {
            self.hashes.insert(&entry.key[..]);
        }
        let target = || Some(PrefixTarget::Point(entry.key.clone()));
        if let Some(hash) = self.contents.prefix_hash(target)
            && self.last_prefix_hash.replace(hash) != Some(hash)
        {
            self.hashes.insert_hash(hash);
        }
    }

    fn build(&mut self) -> Arc<dyn Filter> {
        let mut bytes = vec![0; filter_bytes(self.hashes.key_count(), self.bits_per_key)];
        self.hashes.finish(&mut bytes);
        self.last_prefix_hash = None;
        Arc::new(TableFilter::new(self.contents.clone(), bytes.into()))
    }
}

#[derive(Clone)]
pub(crate) struct TableFilter {
    contents: Contents,
    bytes: Arc<[u8]>,
}

impl TableFilter {
    pub(crate) fn new(contents: Contents, bytes: Arc<[u8]>) -> Self {
        Self { contents, bytes }
    }
}

impl Filter for TableFilter {
    /// A get asks for its key and then for its prefix, and either can rule it out.
    fn might_match(&self, query: &FilterQuery) -> bool {
        let passes = |hash| embedded::contains(&self.bytes, hash);
        let key_passes = match &query.target {
            FilterTarget::Point(key) if self.contents.whole_keys => {
                passes(embedded::hash(&key[..]))
            }
            _ => true,
        };
        key_passes
            && self
                .contents
                .prefix_hash(|| query.target.as_prefix_target())
                .is_none_or(passes)
    }

    fn encode(&self, writer: &mut dyn BufMut) {
        writer.put_slice(&self.bytes);
    }

    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn clamp_allocated_size(&self) -> Arc<dyn Filter> {
        Arc::new(self.clone())
    }
}
