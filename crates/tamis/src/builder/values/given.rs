//! Values as a caller gives them.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use core::str::FromStr;

use crate::base::error::Error;
use crate::base::names::by_name;

/// A key's value, for a caller whose values have their type only at run time.
///
/// ```
/// use tamis::{Builder, Filter, ValueRef};
///
/// let ports = ["22", "443"].map(|port| ValueRef::Spelled(port.as_bytes()));
/// let filter = Builder::new().build_with_values(&["ssh", "https"], &ports)?;
/// assert_eq!(filter.get("https"), Some(443));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueRef<'a> {
    /// An integer from 0 to 2^32 - 1, or any that [bands](crate::Builder::bands) round to one.
    Int(i128),
    /// A text. It cannot be among integers.
    Text(&'a str),
    /// A field of a text file, in UTF-8. White space around it is dropped, and an empty one is missing.
    ///
    /// The filter has integers if every value spells one that it can store, with no sign and no
    /// leading zero, and otherwise texts. With bands, any decimal number will do.
    Spelled(&'a [u8]),
    /// A null. It is refused.
    Missing,
}

/// Something that can be a key's value: an integer or a string. In an `Option`, `None` is refused.
///
/// ```
/// use tamis::{Builder, Filter, AsValue, ValueRef};
///
/// #[derive(Clone, Copy)]
/// enum Verdict { Allow, Block }
///
/// impl AsValue for Verdict {
///     fn as_value(&self) -> ValueRef<'_> { ValueRef::Int(*self as i128) }
/// }
///
/// let filter = Builder::new().build_with_values(&[7, 8], &[Verdict::Allow, Verdict::Block])?;
/// assert_eq!(filter.get(&8), Some(Verdict::Block as u32));
/// # Ok::<(), tamis::Error>(())
/// ```
pub trait AsValue {
    /// What is stored for it.
    fn as_value(&self) -> ValueRef<'_>;
}

macro_rules! values {
    ($($type:ty),+ => |$it:ident| $value:expr) => {$(
        impl AsValue for $type {
            #[inline]
            fn as_value(&self) -> ValueRef<'_> {
                let $it = self;
                $value
            }
        }
    )+};
}
values!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |int| ValueRef::Int(*int as i128));
values!(str, String, Box<str>, Cow<'_, str> => |text| ValueRef::Text(text));
values!(ValueRef<'_> => |value| *value);

impl<V: AsValue + ?Sized> AsValue for &V {
    #[inline]
    fn as_value(&self) -> ValueRef<'_> {
        (**self).as_value()
    }
}

impl<V: AsValue> AsValue for Option<V> {
    #[inline]
    fn as_value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Missing, V::as_value)
    }
}

/// What to store for a key that is given different values.
///
/// Texts that spell numbers are ordered as numbers, before all others, which go by their bytes.
///
/// ```
/// use tamis::{Builder, Filter, Merge};
///
/// let builder = Builder::new().merge(Merge::Join);
/// let filter = builder.build_with_values(&["a.example"; 3], &["spam", "ads", "spam"])?;
/// assert_eq!(filter.labels(), ["ads,spam"]);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Merge {
    /// The one that came first.
    First,
    /// The greatest. Texts must all be numbers, or all have no digit, or be written alike, as ISO
    /// dates are or `tier1` and `tier2`. Any others, such as `9%` and `10%`, are still an error.
    Max,
    /// The text of its distinct values, in order, with commas between. Every value is then a text.
    ///
    /// `a.example` and `.a.example` are two keys, and keep their own values.
    Join,
}

impl Merge {
    /// Every rule.
    pub const ALL: &[Self] = &[Self::First, Self::Max, Self::Join];

    /// Its name in options and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Max => "max",
            Self::Join => "join",
        }
    }
}

impl FromStr for Merge {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("merge rule", Self::ALL, Self::name, name)
    }
}
