//! Keys, and the rules that turn them into hashes.

mod checked;
pub(crate) mod domain;
mod doubts;
mod hasher;
mod lengths;
mod many;
mod number;
mod parts;
mod reading;
mod text;
mod time;
mod types;

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

pub use checked::CheckedHasher;
pub use hasher::KeyHasher;
pub(crate) use lengths::Lengths;
pub(crate) use many::prefetch_bytes;
pub use parts::KeyParts;
pub use types::{KeyType, KeyTypes};

/// Something that can be put in a filter: an integer, a string, bytes, any other [`KeyRef`], or a
/// tuple of those.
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

    /// As [`Self::as_key`], but a `u64` gives [`KeyRef::Uint`] and not [`KeyRef::Int`].
    ///
    /// A filter of decimal or 128-bit keys reads an `Int` as signed, and so would take 2^64 - 1 for
    /// -1. A type that wraps a `u64` should therefore forward this method too.
    #[inline(always)]
    fn as_exact_key(&self) -> KeyRef<'_> {
        self.as_key()
    }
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
    /// An integer of up to 64 bits, sign-extended if it was signed. A filter of decimal or
    /// 128-bit keys, where -1 is not 2^64 - 1, reads it as signed.
    Int(u64),
    /// Bytes.
    Bytes(&'a [u8]),
    /// A string. It has the hash of its UTF-8 bytes or, in a filter of hex, UUID, decimal, date or
    /// timestamp keys, of the key that it spells.
    Str(&'a str),
    /// An unsigned integer of up to 64 bits.
    Uint(u64),
    /// A signed integer of 128 bits. It is one key with an equal integer of any other width.
    Int128(i128),
    /// An unsigned integer of 128 bits.
    Uint128(u128),
    /// A UUID, with its bytes in the order of its text.
    Uuid([u8; 16]),
    /// The number `unscaled` / 10^`scale`. One of more digits is given as a string.
    Decimal {
        /// Its digits, without the point.
        unscaled: i128,
        /// How many of them follow the point.
        scale: i32,
    },
    /// A day.
    Date {
        /// Since 1970-01-01.
        days: i64,
    },
    /// The reading of a clock in no stated zone.
    Timestamp {
        /// Since that clock read 1970-01-01 00:00, with 86,400 seconds to each day.
        nanos: i128,
    },
    /// An instant.
    TimestampTz {
        /// Since 1970-01-01 00:00 UTC, with 86,400 seconds to each day.
        nanos: i128,
    },
    /// A key of several parts, such as a tuple.
    Parts(KeyParts<'a>),
}

impl KeyRef<'_> {
    /// The types that this key gives a filter that has none, unless it has too few or many parts.
    #[inline(always)]
    pub(crate) fn own_types(self) -> Option<KeyTypes> {
        match self {
            Self::Parts(parts) => parts.own_types(),
            _ => Some(self.own_type().into()),
        }
    }

    /// The type that this key gives a filter that has none.
    #[inline(always)]
    fn own_type(self) -> KeyType {
        match self {
            Self::Int(_) | Self::Uint(_) => KeyType::Int,
            Self::Bytes(_) | Self::Str(_) => KeyType::Text,
            Self::Int128(_) | Self::Uint128(_) => KeyType::Int128,
            Self::Uuid(_) => KeyType::Uuid,
            Self::Decimal { .. } => KeyType::Decimal,
            Self::Date { .. } => KeyType::Date,
            Self::Timestamp { .. } => KeyType::Timestamp,
            Self::TimestampTz { .. } => KeyType::TimestampTz,
            Self::Parts(_) => KeyType::Tuple,
        }
    }
}

macro_rules! integer_keys {
    ($exact:ident: $($integer:ty),+) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                KeyRef::Int(*self as u64)
            }

            #[inline(always)]
            fn as_exact_key(&self) -> KeyRef<'_> {
                KeyRef::$exact(*self as u64)
            }
        }
    )+};
}
integer_keys!(Int: u8, u16, u32, i8, i16, i32, i64, isize);
integer_keys!(Uint: u64, usize);

impl Key for i128 {
    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        KeyRef::Int128(*self)
    }
}

impl Key for u128 {
    #[inline(always)]
    fn as_key(&self) -> KeyRef<'_> {
        KeyRef::Uint128(*self)
    }
}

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

            #[inline(always)]
            fn as_exact_key(&self) -> KeyRef<'_> {
                (**self).as_exact_key()
            }
        }
    )+};
}
pointer_keys!(&K, Box<K>, alloc::rc::Rc<K>, alloc::sync::Arc<K>, Cow<'_, K> where K: ToOwned);
