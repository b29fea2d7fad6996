//! Option values, as people type them.

use std::error::Error;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use tamis::Window;

/// One of `names`, which help and completions then list.
pub fn one_of<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// A false-positive rate: `0.01`, `1e-6`, `1%`, `1/256` or `2^-16`.
pub fn rate(text: &str) -> Result<f64, String> {
    let number = |text: &str| {
        let expected = "write a rate as 0.01, 1e-6, 1%, 1/256 or 2^-16";
        text.trim().parse::<f64>().map_err(|_| expected.to_string())
    };
    let rate = if let Some(percent) = text.trim_end().strip_suffix('%') {
        // Not a division, which can miss the value of the same rate written plainly by one bit.
        number(&format!("{}e-2", percent.trim()))?
    } else if let Some((above, below)) = text.split_once('/') {
        number(above)? / number(below)?
    } else if let Some((base, exponent)) = text.split_once('^') {
        number(base)?.powf(number(exponent)?)
    } else {
        number(text)?
    };
    if rate > 0.0 && rate < 1.0 {
        Ok(rate)
    } else {
        Err("a rate lies above 0 and below 1; one in a hundred is 0.01 or 1%".into())
    }
}

/// A number of keys: `2500000`, `2_500_000`, `2.5e6` or `2.5M`.
pub fn count(text: &str) -> Result<u64, String> {
    // As a size, 2B would be two, where two billion is meant.
    if !text.ends_with(['b', 'B'])
        && let Ok(count) = parse_size::parse_size(text)
    {
        return Ok(count);
    }
    Err("write a count below 2^64 as 2500000, 2.5e6 or 2.5M (k, M and G are powers of 1000)".into())
}

/// A length of time, with its unit: `90s`, `15m`, `1h30m` or `7d`.
fn time(text: &str) -> Option<Duration> {
    // That would be months, where minutes or millions are meant.
    let length = humantime::parse_duration(text).ok();
    length.filter(|length| !length.is_zero() && !text.contains('M'))
}

/// A time or a number of keys. `5m` is five minutes, and `5M` five million keys.
pub fn window(text: &str) -> Result<Window, String> {
    let keys = || count(text).ok().filter(|&keys| keys > 0).map(Window::Keys);
    time(text).map(Window::Time).or_else(keys).ok_or_else(|| {
        "write a time above 0 as 90s, 15m, 24h or 7d, or a number of keys as 1000000 or 1M".into()
    })
}

/// The time between two events, which is endless for `never`.
pub fn period(text: &str) -> Result<Duration, String> {
    if text.eq_ignore_ascii_case("never") {
        return Ok(Duration::MAX);
    }
    time(text).ok_or_else(|| "write a time above 0 as 500ms, 60s, 15m or 1h, or `never`".into())
}

/// An amount of memory: `512M` or `1.5GiB`, in powers of 1024.
pub fn size(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map_err(|_| "write a size as 512M or 4G".into())
}

/// A seed, in decimal or after `0x` in hexadecimal.
pub fn seed(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}

/// The position of a field, counted from 1, as an index.
pub fn field_index(text: &str) -> Result<usize, String> {
    let index = text
        .parse::<usize>()
        .ok()
        .and_then(|number| number.checked_sub(1));
    index.ok_or_else(|| "fields are numbered from 1; for a name, use --column".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates() {
        for (text, expected) in [
            ("0.01", 0.01),
            ("1%", 0.01),
            ("0.07 %", 0.0007),
            ("1e-6", 1e-6),
            ("1/256", 0.00390625),
            ("2^-8", 0.00390625),
        ] {
            assert_eq!(rate(text), Ok(expected), "{text}");
        }
        for text in [
            "0", "1", "5", "-0.1", "NaN", "inf", "100%", "1/0", "0/0", "0,01", "",
        ] {
            assert!(rate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn counts() {
        for text in ["2500000", "2_500_000", "2.5e6", "2.5M", "2500k"] {
            assert_eq!(count(text), Ok(2_500_000), "{text}");
        }
        assert_eq!(count("18446744073709551615"), Ok(u64::MAX));
        for text in [
            "18446744073709551616",
            "1e30",
            "-1",
            "2B",
            "2,500",
            "many",
            "",
        ] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_window_is_a_time_only_with_a_unit_of_time() {
        for text in ["90m", "1h30m", "1.5h", "5400s", "90 min"] {
            let length = Duration::from_secs(5400);
            assert_eq!(window(text), Ok(Window::Time(length)), "{text}");
        }
        for text in ["5000000", "5M", "5e6", "5000k"] {
            assert_eq!(window(text), Ok(Window::Keys(5_000_000)), "{text}");
        }
        for text in ["0", "0s", "0m", "-1h", "1h5M", "soon", ""] {
            assert!(window(text).is_err(), "{text}");
        }
        for text in ["60", "1M", "0s"] {
            assert!(period(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_are_binary() {
        for text in ["512M", "512m", "512MB", "512MiB", "0.5G"] {
            assert_eq!(size(text), Ok(512 << 20), "{text}");
        }
    }
}
