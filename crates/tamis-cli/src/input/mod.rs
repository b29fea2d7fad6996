//! The inputs of a command, as batches of rows with the hashes of their keys.
//!
//! Every format takes one path. A `Source` gives bytes, and the `Feed` makes them a `Batch` of typed
//! keys. A `Pass` hashes each batch, has the `Report` tell of it, and hands it to the command.

mod args;
mod batch;
mod column;
mod doubts;
mod feed;
mod hashing;
mod inputs;
mod keys;
mod pass;
mod report;
mod source;
mod spelling;
mod values;

pub use args::InputArgs;
pub use inputs::{Inputs, ONLY_HASHES};
pub use keys::Keys;
pub use pass::Piece;
pub use values::ValueArgs;

pub use crate::text::Purpose;
