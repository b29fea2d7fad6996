//! Dates, times and timestamps, in ISO 8601 and the proleptic Gregorian calendar.

use chrono::format::{self, StrftimeItems};
use chrono::{NaiveDate, NaiveTime, Timelike};

use super::Parsed;
use crate::column_type::Unit;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

pub(super) fn date(text: &str) -> Parsed<Vec<Vec<u8>>> {
    match split_date(text) {
        Some((days, "")) => Ok(vec![(days as i32).to_le_bytes().into()]),
        _ => Err("write a date as 2024-03-01"),
    }
}

pub(super) fn time(text: &str, unit: Unit, utc: bool) -> Parsed<Vec<Vec<u8>>> {
    let nanos = match (split_zoned_time(text), utc) {
        (Some((clock, Some(offset))), true) => clock - offset,
        (Some((clock, None)), false) => clock,
        (_, true) => {
            return Err("give a time with its zone, as in 12:30:00Z or 12:30:00.250+01:00");
        }
        (_, false) => return Err("write a time as 12:30:00 or 12:30:00.250"),
    };
    let stored_bytes = if unit == Unit::Millis { 4 } else { 8 };
    // An offset can move a time into another day, and not every writer wraps it.
    Ok([nanos, nanos.rem_euclid(NANOS_PER_DAY)]
        .into_iter()
        .filter_map(|nanos| in_unit(nanos, unit))
        .map(|time| time.to_le_bytes()[..stored_bytes].into())
        .collect())
}

pub(super) fn timestamp(text: &str, unit: Unit, utc: bool) -> Parsed<Vec<Vec<u8>>> {
    let nanos = nanos_since_1970(text, utc)?;
    Ok(in_unit(nanos, unit)
        .map(|time| time.to_le_bytes().into())
        .into_iter()
        .collect())
}

/// INT96 states no zone. Spark stores instants in it, so it asks for an offset as they do.
pub(super) fn int96(text: &str) -> Parsed<Vec<Vec<u8>>> {
    let nanos = nanos_since_1970(text, true)?;
    // Before 1970, a writer that divides towards zero stores the next day and a negative time.
    let days = [nanos.div_euclid(NANOS_PER_DAY), nanos / NANOS_PER_DAY];
    let forms = days.map(|days| {
        let time = (nanos - days * NANOS_PER_DAY) as i64;
        let julian_day = (days + JULIAN_DAY_OF_1970) as i32;
        [&time.to_le_bytes()[..], &julian_day.to_le_bytes()].concat()
    });
    Ok(forms.into())
}

/// `None` if the unit is too coarse for the value, or too fine to count up to it.
fn in_unit(nanos: i128, unit: Unit) -> Option<i64> {
    let nanos_per_unit = match unit {
        Unit::Millis => 1_000_000,
        Unit::Micros => 1_000,
        Unit::Nanos => 1,
    };
    i64::try_from(nanos / nanos_per_unit)
        .ok()
        .filter(|_| nanos % nanos_per_unit == 0)
}

/// Never assumes a zone: the wrong one would exclude the very row groups that are wanted.
fn nanos_since_1970(text: &str, utc: bool) -> Parsed<i128> {
    match (split_timestamp(text), utc) {
        (Some((clock, Some(offset))), true) => Ok(clock - offset),
        (Some((clock, None)), false) => Ok(clock),
        (Some(_), true) => Err(
            "give a time with its zone, as in 2024-03-01T12:30:00Z (UTC) or 2024-03-01T12:30:00+01:00",
        ),
        (Some(_), false) => Err("the column's times have no zone, so leave out the Z or offset"),
        (None, true) => {
            Err("write a timestamp as 2024-03-01T12:30:00Z or 2024-03-01 12:30:00.250+01:00")
        }
        (None, false) => Err("write a timestamp as 2024-03-01T12:30:00 or 2024-03-01 12:30:00.250"),
    }
}

/// The clock's reading and its offset from UTC, in nanoseconds.
fn split_timestamp(text: &str) -> Option<(i128, Option<i128>)> {
    let (days, rest) = split_date(text)?;
    // A date alone is refused: it could mean midnight or the whole day.
    let (time, offset) = split_zoned_time(rest.strip_prefix(['T', 't', ' '])?)?;
    Some((days * NANOS_PER_DAY + time, offset))
}

/// As [`split_timestamp`], for a time of day.
fn split_zoned_time(text: &str) -> Option<(i128, Option<i128>)> {
    let (time, zone) = split_time(text)?;
    let offset_seconds = match zone.trim_start() {
        "" => None,
        "UTC" => Some(0),
        offset => {
            let mut parsed = format::Parsed::new();
            format::parse(&mut parsed, offset, StrftimeItems::new("%#z")).ok()?;
            Some(parsed.to_fixed_offset().ok()?.local_minus_utc())
        }
    };
    let offset = offset_seconds.map(|seconds| i128::from(seconds) * NANOS_PER_SECOND);
    Some((time, offset))
}

/// Days since 1970, and the text after the date.
fn split_date(text: &str) -> Option<(i128, &str)> {
    // chrono would take 01-03-24 for a day in the year 1.
    let year = text.strip_prefix(['-', '+']).unwrap_or(text);
    if year.bytes().take_while(u8::is_ascii_digit).count() < 4 {
        return None;
    }
    let (date, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
    Some((
        (date - NaiveDate::from_ymd_opt(1970, 1, 1)?)
            .num_days()
            .into(),
        rest,
    ))
}

/// Nanoseconds since midnight, and the text after the time.
fn split_time(text: &str) -> Option<(i128, &str)> {
    let (time, rest) = NaiveTime::parse_and_remainder(text, "%H:%M:%S%.f")
        .or_else(|_| NaiveTime::parse_and_remainder(text, "%H:%M"))
        .ok()?;
    // Parquet has no leap seconds, and writers fold them in different directions.
    let nanos = Some(i128::from(time.nanosecond())).filter(|&nanos| nanos < NANOS_PER_SECOND)?;
    Some((
        i128::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND + nanos,
        rest,
    ))
}
