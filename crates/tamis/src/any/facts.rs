//! All that can be told of a filter, by name.

use alloc::vec;
use alloc::vec::Vec;

use super::AnyFilter;
use crate::base::storage::Storage;
use crate::base::value::Value;
use crate::key::KeyType;
use crate::traits::filter::{Core, Filter};

impl<S: Storage> AnyFilter<S> {
    /// The filter's figures and rules, under the names that `tamis info --json` prints.
    ///
    /// Later releases may add some. It may read the whole filter, as [`Filter::fpr`] does.
    ///
    /// ```
    /// use tamis::{Builder, Value};
    ///
    /// let filter = Builder::new().note("primes").build(&[2, 3, 5])?;
    /// assert!(filter.facts().contains(&("keys", Value::Int(3))));
    /// assert!(filter.facts().contains(&("note", Value::Text("primes"))));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn facts(&self) -> Vec<(&'static str, Value<'_>)> {
        let hasher = self.hasher();
        let key_type = match hasher.key_types() {
            Some(types) if types.part_count() > 1 => Value::String(alloc::format!("{types}")),
            _ => hasher.key_type().map(KeyType::name).into(),
        };
        let mut facts = vec![
            ("kind", self.kind().name().into()),
            ("keys", self.key_count().into()),
            ("capacity", self.capacity().into()),
            ("bytes", self.size_in_bytes().into()),
            ("bits_per_key", self.bits_per_key().into()),
            ("fpr", self.fpr().into()),
            ("key_type", key_type),
            ("trim", hasher.trims().into()),
            ("ignore_case", hasher.ignores_case().into()),
            ("seed", hasher.seed().into()),
        ];
        if let Self::Threshold(filter) = self {
            facts.extend([
                ("layout", filter.layout().name().into()),
                ("block_bits", filter.block_bits().into()),
                ("threshold_bits", filter.threshold_bits().into()),
                ("block_capacity", filter.block_capacity().into()),
                ("probes", filter.probes().into()),
            ]);
        }
        let exception_count = self.common().sections.exceptions.count();
        facts.extend([
            ("key_lengths", hasher.key_lengths().into()),
            (
                "exceptions",
                (exception_count > 0).then_some(exception_count).into(),
            ),
            ("note", self.note().into()),
        ]);
        facts
    }
}
