//! Keys, and the rules that turn them into hashes.

mod checked;
mod domain;
mod doubts;
mod form;
mod hasher;
mod ip;
mod lengths;
mod many;
pub(crate) mod number;
mod parts;
mod questions;
mod reading;
mod schema;
mod text;
pub(crate) mod time;
mod types;
mod unicode;
mod values;

pub use checked::CheckedHasher;
pub(crate) use checked::Role;
pub(crate) use domain::{Ancestor, Reach, Scope};
pub use form::KeyRef;
pub use hasher::KeyHasher;
pub(crate) use ip::Span;
pub(crate) use lengths::Lengths;
pub(crate) use many::prefetch_bytes;
pub(crate) use parts::own_types;
pub(crate) use questions::{Question, Questions};
pub(crate) use schema::Schema;
#[cfg(feature = "std")]
pub(crate) use text::Quoted;
pub use types::{KeyType, KeyTypes};
#[cfg(feature = "platform-unicode")]
pub use unicode::Unicode;
pub use values::{Hashed, Key};
