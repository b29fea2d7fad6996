//! Keys, and the rules that turn them into hashes.

mod checked;
pub(crate) mod domain;
mod doubts;
mod hasher;
mod lengths;
mod many;
mod text;

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

pub use checked::CheckedHasher;
pub use hasher::KeyHasher;
pub(crate) use lengths::Lengths;
pub(crate) use many::prefetch_bytes;

use crate::base::error::Error;

/// Something that can be put in a filter: an integer, a string or bytes.
///
/// [`core::hash::Hash`] would not do, as its output may differ between
/// platforms and releases, and filters are stored.
///
/// ```
/// use tamis::{Builder, Filter, Key, KeyRef};
///
/// struct UserId(u32);
///
/// impl Key for UserId {
///     fn as_key(&self) -> KeyRef<'_> {
///         self.0.as_key()
///     }
/// }
///
/// let filter = Builder::new().build(&[UserId(7)])?;
/// assert!(filter.contains(&UserId(7)) && filter.contains(&7_i8));
/// # Ok::<(), tamis::Error>(())
/// ```
pub trait Key {
    /// What is hashed. Equal keys must give equal values, always.
    fn as_key(&self) -> KeyRef<'_>;
}

/// A key in the form that is hashed.
///
/// ```
/// use tamis::{Key, KeyRef};
///
/// assert_eq!((-1_i8).as_key(), KeyRef::Int(u64::MAX));
/// assert_eq!("ab".as_key(), KeyRef::Str("ab"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyRef<'a> {
    /// An integer of any width, sign-extended if it was signed.
    Int(u64),
    /// Bytes.
    Bytes(&'a [u8]),
    /// A string. It has the hash of its UTF-8 bytes or, for a hex filter, of the bytes that it spells.
    Str(&'a str),
}

/// What the keys of a filter are. It prints and parses as its name in lower case.
///
/// ```
/// use tamis::{Builder, Filter, KeyType};
///
/// let filter = Builder::new().build(&[42])?;
/// assert_eq!(filter.hasher().key_type(), Some(KeyType::Int));
/// assert!(filter.contains_text("42")?);
/// # Ok::<(), tamis::Error>(())
/// ```
// The discriminants are stored in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyType {
    /// Strings or bytes.
    Text = 1,
    /// Integers from -2^63 to 2^64 - 1. A negative one and its two's complement are one key.
    Int = 2,
    /// Bytes, which queries and the `_text` calls read from hexadecimal. Other inserts refuse a string.
    Hex = 3,
    /// Hashes that the caller made. Only the `_hash` calls insert them, and no text stands for one.
    Hash = 4,
    /// Domain names: ASCII letters in either case, with or without the final dot and white space
    /// around. See [`Filter::covers_domain`](crate::Filter::covers_domain).
    Domain = 5,
}

impl KeyType {
    pub(crate) const ALL: &[Self] = &[Self::Text, Self::Int, Self::Hex, Self::Hash, Self::Domain];

    /// The number that stands for `key_type` in a file.
    pub(crate) fn code(key_type: Option<Self>) -> u8 {
        key_type.map_or(0, |key_type| key_type as u8)
    }

    #[inline]
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|&known| known as u8 == code)
    }

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Int => "int",
            Self::Hex => "hex",
            Self::Hash => "hash",
            Self::Domain => "domain",
        }
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for KeyType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::base::names::by_name("key type", Self::ALL, Self::name, name)
    }
}

macro_rules! integer_keys {
    ($($integer:ty),+) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                KeyRef::Int(*self as u64)
            }
        }
    )+};
}
integer_keys!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! slice_keys {
    ($($slice:ty => $variant:ident),+) => {$(
        impl Key for $slice {
            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                KeyRef::$variant(self)
            }
        }
    )+};
}
slice_keys!(str => Str, String => Str, [u8] => Bytes, Vec<u8> => Bytes);

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        KeyRef::Bytes(self)
    }
}

impl Key for KeyRef<'_> {
    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        *self
    }
}

macro_rules! pointer_keys {
    ($($pointer:ty $(where K: $bound:path)?),+) => {$(
        impl<K: Key + ?Sized $(+ $bound)?> Key for $pointer {
            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                (**self).as_key()
            }
        }
    )+};
}
pointer_keys!(&K, Box<K>, alloc::rc::Rc<K>, alloc::sync::Arc<K>, Cow<'_, K> where K: ToOwned);
