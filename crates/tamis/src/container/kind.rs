//! The kinds of filter, and the table of what each can do.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use crate::base::error::Error;
use crate::base::names::by_name;

/// Gives the macro `$reader` a row for each kind: its variant, its name, its type and its abilities.
///
/// All code that names every kind is written from this table, so none can leave one out.
macro_rules! kind_table {
    ($reader:ident) => {
        $reader! {
            Bloom     "bloom"     BlockedBloomFilter { inserts: true,  unites: true,  removes: false }
            Prefix    "prefix"    PrefixFilter       { inserts: true,  unites: false, removes: false }
            Growing   "growing"   GrowingFilter      { inserts: true,  unites: false, removes: false }
            Fuse      "fuse"      BinaryFuseFilter   { inserts: false, unites: false, removes: false }
            Threshold "threshold" ThresholdFilter    { inserts: false, unites: false, removes: false }
            Line      "line"      LineFilter         { inserts: false, unites: false, removes: false }
            Quotient  "quotient"  QuotientFilter     { inserts: true,  unites: true,  removes: true  }
        }
    };
}
pub(crate) use kind_table;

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
    /// [`QuotientFilter`](crate::QuotientFilter)
    Quotient = 7,
}

struct Row {
    name: &'static str,
    inserts: bool,
    unites: bool,
    removes: bool,
}

macro_rules! rows {
    ($($kind:ident $name:literal $filter:ident { $($ability:ident: $has:tt),+ })+) => {
        const KINDS: &[Kind] = &[$(Kind::$kind),+];

        #[inline]
        fn row(kind: Kind) -> Row {
            match kind {
                $(Kind::$kind => Row { name: $name, $($ability: $has),+ }),+
            }
        }
    };
}
kind_table!(rows);

impl Kind {
    /// Every kind in this release.
    pub const ALL: &[Self] = KINDS;

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        row(self).name
    }

    /// Whether keys can be added after the build.
    #[inline]
    pub fn takes_inserts(self) -> bool {
        row(self).inserts
    }

    /// Whether two filters of this kind, made with the same options, can be united into one.
    pub fn takes_unions(self) -> bool {
        row(self).unites
    }

    /// Whether keys can be [removed](crate::Remove).
    pub fn takes_removals(self) -> bool {
        row(self).removes
    }

    /// The kinds that `is_able`, for a message: "bloom, prefix or growing".
    pub(crate) fn names_where(is_able: fn(Self) -> bool) -> String {
        let able = KINDS.iter().filter(|&&kind| is_able(kind));
        match &Vec::from_iter(able.map(|kind| kind.name()))[..] {
            [others @ .., last] if !others.is_empty() => {
                [&others.join(", "), " or ", last].concat()
            }
            fewer => fewer.concat(),
        }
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
