//! All that can be told of a filter, by name.

use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;

use super::AnyFilter;
use crate::base::storage::Storage;
use crate::base::value::Value;
use crate::filters::quotient::Window;
use crate::traits::filter::Filter;

impl<S: Storage> AnyFilter<S> {
    /// The filter's figures and rules, under the names that `tamis info --json` prints.
    ///
    /// Later releases may add some. It may read the whole filter, as [`Filter::fpr`] does.
    ///
    /// ```
    /// use tamis::Builder;
    /// use tamis::binding::Value;
    ///
    /// let filter = Builder::new().note("primes").build(&[2, 3, 5])?;
    /// assert!(filter.facts().contains(&("keys", Value::Int(3))));
    /// assert!(filter.facts().contains(&("note", Value::from("primes"))));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn facts(&self) -> Vec<(&'static str, Value<'_>)> {
        let own = match self {
            Self::Threshold(filter) => vec![
                ("layout", filter.layout().name().into()),
                ("block_bits", filter.block_bits().into()),
                ("threshold_bits", filter.threshold_bits().into()),
                ("block_capacity", filter.block_capacity().into()),
                ("probes", filter.probes().into()),
            ],
            Self::Line(filter) if filter.has_values() => {
                let label_count = Some(filter.labels().len() as u64).filter(|&count| count > 0);
                vec![
                    ("value_type", label_count.map_or("int", |_| "text").into()),
                    ("value_bits", filter.value_bits().into()),
                    ("labels", label_count.into()),
                ]
            }
            Self::Quotient(filter) => vec![("ignores_repeats", filter.ignores_repeats().into())],
            Self::Window(filter) => {
                let (keys, seconds) = match filter.window() {
                    Window::Keys(keys) => (Some(keys), None),
                    Window::Time(length) => (None, Some(length.as_secs_f64())),
                };
                vec![
                    ("window_keys", keys.into()),
                    ("window_seconds", seconds.into()),
                ]
            }
            _ => Vec::new(),
        };
        facts_of(self, own)
    }
}

/// The facts that every filter has, around those of its `own` kind.
fn facts_of<'a>(
    filter: &'a impl Filter,
    own: Vec<(&'static str, Value<'a>)>,
) -> Vec<(&'static str, Value<'a>)> {
    let hasher = filter.hasher();
    let key_type = hasher.key_types().map(|types| types.to_string());
    let mut facts = vec![
        ("kind", filter.kind().name().into()),
        ("keys", filter.key_count().into()),
        ("capacity", filter.capacity().into()),
        ("bytes", filter.size_in_bytes().into()),
        ("bits_per_key", filter.bits_per_key().into()),
        ("fpr", filter.fpr().into()),
        ("key_type", key_type.into()),
        ("trim", hasher.trims().into()),
        ("ignore_case", hasher.ignores_case().into()),
        ("seed", hasher.seed().into()),
    ];
    facts.extend(own);
    let sections = &filter.common().sections;
    let exception_count = sections.exceptions.count() + sections.excepted_blocks.count();
    facts.extend([
        (
            "key_lengths",
            filter.common().schema.lengths().in_bytes().into(),
        ),
        (
            "exceptions",
            (exception_count > 0).then_some(exception_count).into(),
        ),
        ("note", filter.note().into()),
    ]);
    facts
}
