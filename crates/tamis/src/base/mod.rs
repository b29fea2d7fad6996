//! The lowest layer: what knows nothing of keys, files or filters.

pub(crate) mod cpu;
pub(crate) mod error;
pub(crate) mod hash;
pub(crate) mod hash_list;
pub(crate) mod memory;
pub(crate) mod names;
pub(crate) mod shown;
pub(crate) mod sort;
pub(crate) mod storage;
#[cfg(feature = "std")]
pub(crate) mod temp_file;
pub(crate) mod value;
pub(crate) mod warning;
pub(crate) mod workers;
