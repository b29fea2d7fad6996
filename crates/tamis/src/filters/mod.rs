//! The filters, each in a folder with its type, its sizing and its kernels.

pub(crate) mod bloom;
pub mod embedded;
pub(crate) mod fuse;
pub(crate) mod growing;
pub(crate) mod line;
pub(crate) mod prefix;
pub(crate) mod quotient;
pub(crate) mod threshold;
