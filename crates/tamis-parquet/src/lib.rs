//! Keys from the columns of Parquet files.

#![expect(dead_code, reason = "values that only filters will read")]

mod chunk;
mod column;
mod column_type;
mod error;
mod file;
mod keys;
mod thrift;

pub use error::{Error, ErrorKind, Result};
pub use file::ParquetFile;
pub use keys::{KeyReader, Keys};
