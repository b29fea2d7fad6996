//! Approximate-membership filters: sets that answer "maybe" or "certainly not"
//! in about a byte a key, and never deny a key they were given.
//!
//! ```
//! use tamis::{AnyFilter, Builder, Filter};
//!
//! let denied = ["ads.example", "spam.example", "phish.example"];
//! let filter = Builder::new().fpr(1e-6).build(&denied)?;
//! assert!(filter.contains("spam.example"));
//!
//! // Ship the bytes, and query them where they lie. Batches are the fast path.
//! let bytes = filter.to_bytes();
//! let shipped = AnyFilter::from_bytes(&bytes)?;
//! let mut answers = [false; 2];
//! shipped.contains_many(&["news.example", "ads.example"], &mut answers);
//! assert_eq!(answers, [false, true]);
//! # Ok::<(), tamis::Error>(())
//! ```
//!
//! # Which filter
//!
//! | Pick | For |
//! |---|---|
//! | [`LineFilter`], which [`Builder`] makes by default | a fixed set |
//! | [`BlockedBloomFilter`] | the fastest inserts, up to a known number |
//! | [`QuotientFilter`], or its [`WindowFilter`] | a set that grows, shrinks or forgets |
//!
//! The other kinds are [`BinaryFuseFilter`], [`ThresholdFilter`], [`PrefixFilter`] and
//! [`GrowingFilter`]; each says what it is best at.
//!
//! [`Builder`] makes any of them. Queries and saving are in the [`Filter`]
//! trait, inserts in [`Insert`], removals in [`Remove`], and loading in [`AnyFilter`].
//! Storage engines, which keep a filter as bare bytes in files of their own, want [`embedded`].
//! A line filter can also hold a small value for each key, from `Builder::build_with_values`;
//! see [`Filter::get`].
//! A type of your own implements [`Key`], or goes in [`Hashed`].
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `cpu-detection` | vector instructions chosen at run time; it adds no dependency |
//! | `std` (default) | `cpu-detection`, files, readers, huge pages, spilling to disk, building with values |
//! | `unicode` (default) | domain names and `ignore_case` beyond ASCII; without it such a key cannot be judged |
//! | `mmap` | `AnyFilter::open`, which maps a file that nothing may then write to |
//! | `rayon` | builds, and `Filter::par_contains_many`, on all cores |
//! | `serde` | `Serialize` and `Deserialize` for the filters |
//!
//! With no feature the crate needs only `alloc`, and uses the vector
//! instructions that were enabled at compile time. An engine that keeps its
//! own files wants `default-features = false, features = ["cpu-detection"]`.
//!
//! # Promises
//!
//! - A program that follows the manual keeps working, but for the steps in the changelog. Tuned
//!   defaults, and the kind that [`Builder`] picks by itself, may change.
//! - A stored filter opens in every later release, on any CPU.
//! - Within a release, equal keys and options give equal bytes on every machine.
//!
//! The hashes are not cryptographic; see [`KeyHasher`].

#![no_std]

extern crate alloc;
#[cfg(any(feature = "cpu-detection", test))]
extern crate std;

mod any;
mod base;
pub mod binding;
mod builder;
mod container;
mod filters;
mod key;
mod traits;
#[cfg(feature = "unstable")]
pub mod unstable;

pub use any::AnyFilter;
pub use any::load::OpenOptions;
pub use base::error::{Error, ErrorKind};
pub use base::storage::{Buffer, Storage};
#[cfg(feature = "std")]
pub use builder::{AsValue, Merge, MergedValues, ValueRef};
pub use builder::{Builder, StreamBuilder};
pub use container::kind::Kind;
#[cfg(target_has_atomic = "64")]
pub use filters::bloom::AtomicBlockedBloomFilter;
pub use filters::bloom::BlockedBloomFilter;
pub use filters::embedded;
pub use filters::fuse::BinaryFuseFilter;
pub use filters::growing::GrowingFilter;
pub use filters::line::{LineFilter, LinePlan};
pub use filters::prefix::PrefixFilter;
pub use filters::quotient::{QuotientFilter, Window, WindowFilter};
pub use filters::threshold::{ThresholdFilter, ThresholdLayout, ThresholdOptions};
pub use key::{CheckedHasher, Hashed, Key, KeyHasher, KeyRef, KeyType, KeyTypes};
pub use traits::filter::Filter;
pub use traits::insert::Insert;
pub use traits::remove::Remove;

/// Runs the README's example with the others.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
