//! Building a line filter that has a value for each key.
//!
//! While keys come, each value is 32 bits beside its key's hash: an integer, or the number of a
//! text in the [`Vocabulary`]. Once repeats are merged, a [`Survey`] of the values that are left
//! settles the filter's codebook, and so how many planes it needs.

mod calls;
mod cluster;
mod given;
mod ranking;
mod survey;
mod vocabulary;

use alloc::vec::Vec;

pub use calls::naming_key;
pub use cluster::MergedValues;
pub use given::{AsValue, Merge, ValueRef};
pub(super) use survey::Survey;
pub(super) use vocabulary::{Rewrite, Vocabulary, missing};

use crate::base::error::{Result, error};

/// What a [`Builder`](super::Builder) has been told of values.
#[derive(Clone, Debug, Default)]
pub(crate) struct ValueOptions {
    pub(super) are_given: bool,
    pub(super) merge: Option<Merge>,
    /// In ascending order.
    pub(super) bands: Option<Vec<u32>>,
}

pub(super) fn check_counts(keys: usize, values: usize) -> Result<()> {
    match keys == values {
        true => Ok(()),
        false => Err(error!(
            InvalidValue,
            "there are {keys} keys, but {values} values"
        )),
    }
}
