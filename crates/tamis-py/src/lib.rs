//! `tamis._native`: what the Python package cannot do in Python.
//!
//! Data flows one way. A [`column`] yields [`key`]s, the [`hasher`] checks their
//! type and hashes them, and the [`filter`] or the [`builder`] takes the hashes.

mod array;
mod builder;
mod column;
mod error;
mod filter;
mod hasher;
mod key;
mod load;
mod shared;

// The filters lock themselves, but have not been tested on a free-threaded interpreter.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::builder::{Builder, Plan};
    #[pymodule_export]
    use crate::filter::Filter;
    #[pymodule_export]
    use crate::load::{Contents, from_bytes, open};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
