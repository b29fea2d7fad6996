//! What a filter says of a key: whether it passes, or its value.

use bytemuck::Zeroable;
use tamis::binding::CheckedFilter;
use tamis::{AnyFilter, CheckedHasher, Error, Filter, Key};

use crate::array::Item;

pub trait Answer: Item + Zeroable {
    /// For a key that is not there, and for a null.
    const NO: Self;

    /// Fails unless `filter` gives such answers.
    fn check(filter: &CheckedFilter) -> Result<(), Error>;

    /// For keys that are known to suit the filter.
    fn ask<K: Key>(filter: &AnyFilter, keys: &[K], answers: &mut [Self]);

    /// As [`CheckedFilter::contains_hashed`], for a filter that has passed [`Self::check`].
    fn ask_hashed(
        filter: &CheckedFilter,
        hasher: &CheckedHasher,
        hashes: &[u64],
        answers: &mut [Self],
    );
}

impl Answer for bool {
    const NO: Self = false;

    fn check(_: &CheckedFilter) -> Result<(), Error> {
        Ok(())
    }

    fn ask<K: Key>(filter: &AnyFilter, keys: &[K], answers: &mut [Self]) {
        filter.contains_many(keys, answers);
    }

    fn ask_hashed(
        filter: &CheckedFilter,
        hasher: &CheckedHasher,
        hashes: &[u64],
        answers: &mut [Self],
    ) {
        filter.contains_hashed(hasher, hashes, answers);
    }
}

/// An integer value, or the index of a label.
impl Answer for i64 {
    const NO: Self = -1;

    fn check(filter: &CheckedFilter) -> Result<(), Error> {
        filter.check_has_values()
    }

    fn ask<K: Key>(filter: &AnyFilter, keys: &[K], answers: &mut [Self]) {
        widen(answers, |values| filter.get_many(keys, values));
    }

    fn ask_hashed(
        filter: &CheckedFilter,
        hasher: &CheckedHasher,
        hashes: &[u64],
        answers: &mut [Self],
    ) {
        widen(answers, |values| {
            (filter.get_hashed(hasher, hashes, values)).expect("the filter has values");
        });
    }
}

fn widen(answers: &mut [i64], get: impl FnOnce(&mut [Option<u32>])) {
    let mut values = vec![None; answers.len()];
    get(&mut values);
    for (answer, value) in answers.iter_mut().zip(values) {
        *answer = value.map_or(i64::NO, i64::from);
    }
}
