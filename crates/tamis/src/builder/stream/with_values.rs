//! The inserts of a build that has a value for each key.

use super::{State, StreamBuilder, failed};
use crate::base::error::{Error, error};
use crate::builder::values::{AsValue, check_counts};
use crate::container::owners;
use crate::container::sections::Tag;
use crate::key::{Key, Questions, Schema};

impl StreamBuilder {
    /// As [`Self::insert_many`], for a stream from [`Builder::stream_with_values`](crate::Builder::stream_with_values).
    ///
    /// ```
    /// use tamis::{Builder, Filter, KeyType};
    ///
    /// let mut stream = Builder::new().key_type(KeyType::Ip).stream_with_values()?;
    /// stream.insert_many_with_values(&["10.0.0.0/8", "10.1.0.0/16"], &[1, 2])?;
    /// stream.exclude_many(&["10.1.2.0/24"])?;
    /// let filter = stream.finish()?;
    /// assert_eq!(["10.9.9.9", "10.1.1.1", "10.1.2.3"].map(|it| filter.get(it)), [Some(1), Some(2), None]);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Builder::build_with_values`](crate::Builder::build_with_values). A bad value ends the
    /// build. A key with two values may show only in a later call, or at the end; the error then has
    /// the key's [hash](Error::key_hash).
    pub fn insert_many_with_values<K: Key + Sync, V: AsValue>(
        &mut self,
        keys: &[K],
        values: &[V],
    ) -> Result<(), Error> {
        self.check_values(keys.len(), values.len())?;
        let mut schema = self.common.schema;
        if !schema.fit_after_first(keys) {
            let (mut schema, mut blocks) = (self.common.schema, Questions::default());
            let hashes = schema.admit_each_keeping(keys.iter(), Some(&mut blocks))?;
            return self.insert_hashed_with_values(schema, &hashes, &blocks, values);
        }
        self.set_schema(schema)?;
        let hashing = self.common.hashing();
        self.collect(keys, values, |keys, hashes| {
            hashing.hasher.hash_many_at(hashing.level, keys, hashes)
        })
    }

    /// As [`Self::insert_hashed`] and then [`Self::insert_blocks`].
    pub(crate) fn insert_hashed_with_values<V: AsValue>(
        &mut self,
        schema: Schema,
        hashes: &[u64],
        blocks: &Questions,
        values: &[V],
    ) -> Result<(), Error> {
        self.check_values(hashes.len(), values.len())?;
        self.prepare_for(schema, hashes)?;
        self.collect(hashes, values, |from, to| to.copy_from_slice(from))?;
        self.insert_blocks(blocks)?;
        let excluded = self
            .excluded
            .as_ref()
            .expect("a line filter takes no inserts");
        let outcome = self.valued_blocks.extend(blocks.spans(), excluded.budget);
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    fn check_values(&self, keys: usize, values: usize) -> Result<(), Error> {
        match &self.state {
            State::Failed(kind) => Err(failed(*kind)),
            State::Collecting(collector) if collector.has_values() => check_counts(keys, values),
            _ => Err(error!(
                InvalidValue,
                "this build was started without values"
            )),
        }
    }

    fn collect<T: Sync, V: AsValue>(
        &mut self,
        items: &[T],
        values: &[V],
        hash: impl Fn(&[T], &mut [u64]) + Send + Sync,
    ) -> Result<(), Error> {
        let State::Collecting(collector) = &mut self.state else {
            unreachable!("`check_values` has found it collecting");
        };
        let outcome = collector.collect_with_values(items, values, hash);
        outcome.inspect_err(|error| self.fail(error.kind()))
    }

    pub(super) fn store_owners(&mut self) {
        let (blocks, hasher) = (
            core::mem::take(&mut self.valued_blocks).spans,
            *self.hasher(),
        );
        if !blocks.is_empty() {
            let section = owners::encode(&blocks, |block| hasher.hash_span(block));
            self.common.sections.set(Tag::OWNERS, section);
        }
    }
}
