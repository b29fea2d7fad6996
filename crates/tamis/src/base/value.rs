//! A value whose type is known only at run time.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::shown::shown;

/// The value of an [option by name](crate::Builder::option) or of a [fact](crate::AnyFilter::facts).
///
/// ```
/// use tamis::binding::Value;
///
/// assert_eq!(Value::from(0.01), Value::Float(0.01));
/// assert_eq!(Value::from(None::<u64>), Value::None);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An option that is left to its default, or a fact that this filter does not have.
    None,
    /// Yes or no.
    Bool(bool),
    /// A count, a size or a seed.
    Int(u64),
    /// A rate, or a size that need not be whole.
    Float(f64),
    /// A name, or a user's text.
    Text(Cow<'a, str>),
    /// Several counts.
    Ints(Vec<u64>),
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),+) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}
conversions!(bool => Bool, u32 => Int, u64 => Int, f64 => Float, Vec<u64> => Ints);
conversions!(&'a str => Text, String => Text);

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, T::into)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => shown(*value).fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Ints(values) => values.iter().enumerate().try_for_each(|(index, value)| {
                write!(f, "{}{value}", if index == 0 { "" } else { ", " })
            }),
        }
    }
}
