//! What bindings and tools need, so that every language gives the same answers and the same errors.
//!
//! A Rust program needs none of it. It changes with the bindings, so any release may change it, but
//! for [`Value`].
//!
//! | To | Use |
//! |---|---|
//! | ask and change a filter | [`CheckedFilter`] |
//! | build one | [`CheckedBuild`], with options set by [`Builder::option`](crate::Builder::option) |
//! | hash a column of keys for either | the [`CheckedHasher`](crate::CheckedHasher) that it gives |
//! | describe a filter | [`AnyFilter::facts`](crate::AnyFilter::facts) |

mod build;
#[cfg(feature = "std")]
mod file;
mod filter;
mod remover;

pub use build::CheckedBuild;
#[cfg(feature = "std")]
pub use file::filter_output;
pub use filter::CheckedFilter;
pub use remover::StreamRemover;

pub use crate::base::value::Value;
pub use crate::base::warning::{Warning, WarningKind};
#[cfg(feature = "std")]
pub use crate::builder::naming_key;
#[cfg(feature = "std")]
pub use crate::container::output::{FileStamp, OutputFile};

/// The readers of dates, times and decimals, so that a tool reads them as a filter does.
pub mod spelling {
    pub use crate::key::number::Decimal;
    pub use crate::key::time::{parse_date, parse_time, parse_timestamp};
}
#[cfg(all(feature = "platform-printing", not(feature = "std")))]
pub use crate::base::shown::Printing;
#[cfg(feature = "platform-unicode")]
pub use crate::key::Unicode;
