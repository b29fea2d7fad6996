//! Bytes in, keys out. Each module uses only those before it in this order:
//!
//! - `scan`, `options`, `error` and `entry`: what all the others share.
//! - `bytes` unpacks and decodes an input, and `rules` and `rows` hold what is found in it.
//! - `formats` find the rows and keys of a text, and `parser` calls the right one.
//! - `shape` decides which that is, and `append` adds a value to a row of any of them.
//! - `reader` only cuts the input into a `block` of whole rows at a time. Finding their keys, which
//!   is most of the work, is left to each block, so that several threads can share it.
//!
//! This directory uses nothing else in the crate, so that a fuzz target can include it by path.

mod append;
mod block;
mod bytes;
mod entry;
mod error;
mod formats;
mod options;
mod parser;
mod reader;
mod rows;
mod rules;
mod scan;
mod shape;
#[cfg(test)]
mod tests;

pub use append::{Appender, Value, without_controls};
pub use block::{Block, Row};
pub use bytes::is_plain_text;
pub use entry::Kind;
pub use error::{Error, Fault, comment_advice};
pub use formats::header::Header;
pub use formats::json::field_names;
pub use options::{Comment, Delimiter, Format, Options, Purpose, ValueAt, Wanted};
pub use reader::Reader;
pub use rows::Mark;
pub use rules::{Rules, Settled};
pub use scan::excerpt;
