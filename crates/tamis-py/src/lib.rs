//! `tamis._native`: what the Python package cannot do in Python.
//!
//! Data flows one way. A [`column`] yields [`key`]s, the [`hasher`] has the library check
//! and hash them, and the [`filter`], a [`query`], [`changes`] or the [`builder`] takes the hashes.

mod answer;
mod array;
mod builder;
mod changes;
mod cluster;
mod column;
mod conflict;
mod error;
mod filter;
mod hasher;
mod interrupt;
mod key;
mod load;
mod parquet_index;
mod query;
mod shared;
mod value;

// The filters lock themselves, but have not been tested on a free-threaded interpreter.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::builder::Builder;
    #[pymodule_export]
    use crate::cluster::Plan;
    #[pymodule_export]
    use crate::filter::Filter;
    #[pymodule_export]
    use crate::load::{Contents, from_bytes, open};
    #[pymodule_export]
    use crate::parquet_index::ParquetIndex;
    #[pymodule_export]
    use crate::shared::after_fork_in_child;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
