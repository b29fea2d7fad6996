//! The names of the filters.

use core::fmt;
use core::str::FromStr;

use crate::error::{Error, error};

/// A family of filter. It prints and parses as its name in lower case.
///
/// ```
/// use tamis::Kind;
///
/// assert_eq!("fuse".parse::<Kind>()?, Kind::Fuse);
/// assert_eq!(Kind::Line.to_string(), "line");
/// # Ok::<(), tamis::Error>(())
/// ```
// The discriminants are stored in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// [`BlockedBloomFilter`](crate::BlockedBloomFilter)
    Bloom = 1,
    /// [`PrefixFilter`](crate::PrefixFilter)
    Prefix = 2,
    /// [`GrowingFilter`](crate::GrowingFilter)
    Growing = 3,
    /// [`BinaryFuseFilter`](crate::BinaryFuseFilter)
    Fuse = 4,
    /// [`ThresholdFilter`](crate::ThresholdFilter)
    Threshold = 5,
    /// [`LineFilter`](crate::LineFilter)
    Line = 6,
}

impl Kind {
    /// Every kind in this release.
    pub const ALL: &[Self] = &[
        Self::Bloom,
        Self::Prefix,
        Self::Growing,
        Self::Fuse,
        Self::Threshold,
        Self::Line,
    ];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bloom => "bloom",
            Self::Prefix => "prefix",
            Self::Growing => "growing",
            Self::Fuse => "fuse",
            Self::Threshold => "threshold",
            Self::Line => "line",
        }
    }

    /// Whether keys can be added after the build.
    pub fn takes_inserts(self) -> bool {
        matches!(self, Self::Bloom | Self::Prefix | Self::Growing)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("kind", Self::ALL, Self::name, name)
    }
}

/// The one of `choices` called `wanted`, in any letter case.
pub(crate) fn by_name<T: Copy>(
    what: &str,
    choices: &[T],
    name: fn(T) -> &'static str,
    wanted: &str,
) -> Result<T, Error> {
    let mut choices = choices.iter().copied();
    let names = choices.clone().map(name);
    choices
        .find(|&choice| name(choice).eq_ignore_ascii_case(wanted))
        .ok_or_else(|| {
            let names = names.collect::<alloc::vec::Vec<_>>().join(", ");
            error!(
                InvalidOption,
                "unknown {what} {wanted:?}; choose among {names}"
            )
        })
}
