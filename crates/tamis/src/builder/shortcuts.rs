//! Building each static kind in one call, as its own type.

use super::Builder;
use crate::base::error::Error;
use crate::container::kind::Kind;
use crate::filters::fuse::BinaryFuseFilter;
use crate::filters::line::LineFilter;
use crate::filters::threshold::ThresholdFilter;
use crate::key::Key;

impl BinaryFuseFilter {
    /// A filter of `keys`, which may repeat, with a rate of at most `fpr`. [`Builder`] has more options.
    ///
    /// # Errors
    ///
    /// If `fpr` is not from 2^-32 to below 1, there are more than 2^31 distinct keys, or memory runs out.
    pub fn build<K: Key + Sync>(keys: &[K], fpr: f64) -> Result<Self, Error> {
        let builder = Builder::new().kind(Kind::Fuse).fpr(fpr);
        builder.build(keys)?.try_into()
    }
}

impl ThresholdFilter {
    /// A filter of `keys`, which may repeat, with a rate of at most `fpr`. [`Builder`] has more options.
    ///
    /// # Errors
    ///
    /// If `fpr` is not from 1e-9 to below 1, or memory runs out.
    pub fn build<K: Key + Sync>(keys: &[K], fpr: f64) -> Result<Self, Error> {
        let builder = Builder::new().kind(Kind::Threshold).fpr(fpr);
        builder.build(keys)?.try_into()
    }
}

impl LineFilter {
    /// A filter of `keys`, which may repeat, with a rate of at most `fpr`. [`Builder`] has more options.
    ///
    /// # Errors
    ///
    /// If `fpr` is not from 2^-32 to below 1, or memory runs out.
    pub fn build<K: Key + Sync>(keys: &[K], fpr: f64) -> Result<Self, Error> {
        let builder = Builder::new().kind(Kind::Line).fpr(fpr);
        builder.build(keys)?.try_into()
    }
}
