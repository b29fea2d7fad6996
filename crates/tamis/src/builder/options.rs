//! A builder's options by name, for bindings and command lines.

use core::str::FromStr;

use super::Builder;
use crate::ThresholdOptions;
use crate::base::error::{Error, Result, error};
use crate::base::shown::shown;
use crate::base::value::Value;

impl Builder {
    /// Sets the option called `name`. [`Value::None`] leaves it as it is.
    ///
    /// | Name | Value |
    /// |---|---|
    /// | `kind` | a [`Kind`](crate::Kind)'s name, or `auto` |
    /// | `keys` | [`KeyTypes`](crate::KeyTypes), such as `uuid` or `int,text` |
    /// | `fpr`, `bits_per_key` | a number |
    /// | `capacity`, `seed`, `threads`, `memory` | a whole number |
    /// | `trim`, `ignore_case`, `ignore_repeats`, `allow_overfill` | a boolean |
    /// | `note` | a text |
    /// | `key_lengths` | whole numbers |
    /// | `merge` | `first`, `max` or `join` |
    /// | `bands` | whole numbers |
    /// | `layout` | a [`ThresholdLayout`](crate::ThresholdLayout)'s name |
    /// | `block_bits`, `threshold_bits`, `block_capacity`, `probes` | a whole number; see [`ThresholdOptions`] |
    ///
    /// ```
    /// use tamis::{Builder, Filter, Kind};
    ///
    /// let builder = Builder::new().option("kind", "fuse")?.option("fpr", 1e-4)?;
    /// assert_eq!(builder.build(&[1, 2])?.kind(), Kind::Fuse);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NoSuchOption`](crate::ErrorKind::NoSuchOption) if no option has this name and
    /// this type of value. Whether a number is in range shows when the build starts.
    pub fn option<'a>(self, name: &str, value: impl Into<Value<'a>>) -> Result<Self> {
        let value = value.into();
        let shape = self.threshold.unwrap_or_default();
        let with_shape = |builder: Self, set: fn(ThresholdOptions, u32) -> ThresholdOptions| {
            Ok(builder.threshold(set(shape, whole(&value)?)))
        };
        let set: &dyn Fn(Self) -> Result<Self> = match name {
            "kind" => &|builder| match text(&value)? {
                auto if auto.eq_ignore_ascii_case("auto") => Ok(Self {
                    kind: None,
                    ..builder
                }),
                kind => Ok(builder.kind(kind.parse()?)),
            },
            "keys" => &|builder| Ok(builder.key_types(named(&value)?)),
            "fpr" => &|builder| Ok(builder.fpr(number(&value)?)),
            "bits_per_key" => &|builder| Ok(builder.bits_per_key(number(&value)?)),
            "capacity" => &|builder| Ok(builder.capacity(whole(&value)?)),
            "seed" => &|builder| Ok(builder.seed(whole(&value)?)),
            "threads" => &|builder| Ok(builder.threads(whole(&value)?)),
            #[cfg(feature = "std")]
            "memory" => &|builder| Ok(builder.memory(whole(&value)?)),
            "trim" => &|builder| Ok(builder.trim(flag(&value)?)),
            "ignore_case" => &|builder| Ok(builder.ignore_case(flag(&value)?)),
            "ignore_repeats" => &|builder| Ok(builder.ignore_repeats(flag(&value)?)),
            "allow_overfill" => &|builder| Ok(builder.allow_overfill(flag(&value)?)),
            "note" => &|builder| Ok(builder.note(text(&value)?)),
            "key_lengths" => &|builder| match &value {
                Value::Ints(lengths) => Ok(builder.key_lengths(lengths)),
                _ => Err(wrong_type("a list of whole numbers")),
            },
            #[cfg(feature = "std")]
            "merge" => &|builder| Ok(builder.merge(named(&value)?)),
            #[cfg(feature = "std")]
            "bands" => &|builder| match &value {
                Value::Ints(bands) => {
                    let bands = bands.iter().map(|&band| whole(&Value::Int(band)));
                    Ok(builder.bands(&bands.collect::<Result<alloc::vec::Vec<_>>>()?))
                }
                _ => Err(wrong_type("a list of whole numbers")),
            },
            "layout" => &|builder| Ok(builder.threshold(shape.layout(named(&value)?))),
            "block_bits" => &|builder| with_shape(builder, ThresholdOptions::block_bits),
            "threshold_bits" => &|builder| with_shape(builder, ThresholdOptions::threshold_bits),
            "block_capacity" => &|builder| with_shape(builder, ThresholdOptions::block_capacity),
            "probes" => &|builder| with_shape(builder, ThresholdOptions::probes),
            _ => return Err(error!(NoSuchOption, "there is no option {:?}", shown(name))),
        };
        match value {
            Value::None => Ok(self),
            _ => set(self).map_err(|error| error.while_doing(format_args!("{name}"))),
        }
    }
}

fn named<T: FromStr<Err = Error>>(value: &Value<'_>) -> Result<T> {
    text(value)?.parse()
}

fn text<'a>(value: &'a Value<'_>) -> Result<&'a str> {
    match value {
        Value::Text(text) => Ok(text),
        _ => Err(wrong_type("a string")),
    }
}

fn flag(value: &Value<'_>) -> Result<bool> {
    match *value {
        Value::Bool(flag) => Ok(flag),
        _ => Err(wrong_type("a boolean")),
    }
}

fn number(value: &Value<'_>) -> Result<f64> {
    match *value {
        Value::Float(number) => Ok(number),
        Value::Int(number) => Ok(number as f64),
        _ => Err(wrong_type("a number")),
    }
}

fn whole<T: TryFrom<u64>>(value: &Value<'_>) -> Result<T> {
    match *value {
        Value::Int(number) => {
            T::try_from(number).map_err(|_| error!(InvalidOption, "{number} is too large"))
        }
        _ => Err(wrong_type("an integer")),
    }
}

fn wrong_type(wanted: &str) -> Error {
    error!(NoSuchOption, "it takes {wanted}")
}
