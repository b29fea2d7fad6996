//! Reading dates and timestamps, in the forms of ISO 8601 that databases and data frames write.
//!
//! The calendar is chrono's. Its parser is not used: it would read `01-02-03` as a day of the year 1,
//! which could only miss, and refuses the `+01` that PostgreSQL and DuckDB write.

use core::ops::RangeInclusive;

use chrono::{NaiveDate, NaiveTime, Timelike};

use super::KeyRef;
use super::text::malformed;
use crate::base::error::Result;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

pub(super) fn parse_date(text: &[u8]) -> Result<KeyRef<'static>> {
    let mut rest = Rest(text.trim_ascii());
    match rest.date().filter(|_| rest.0.is_empty()) {
        Some(date) => Ok(KeyRef::Date {
            days: seconds_at(date, NaiveTime::MIN) / 86_400,
        }),
        None => Err(malformed(text, "a date, such as 2024-03-01")),
    }
}

/// A date alone is its midnight, which is how pandas writes a column of midnights.
pub(super) fn parse_timestamp(text: &[u8]) -> Result<KeyRef<'static>> {
    let expected = "a timestamp, such as 2024-03-01 12:30:00 or 2024-03-01T12:30:00.250+01:00";
    let mut rest = Rest(text.trim_ascii());
    let timestamp = rest.timestamp().filter(|_| rest.0.is_empty());
    timestamp.ok_or_else(|| malformed(text, expected))
}

fn seconds_at(date: NaiveDate, time: NaiveTime) -> i64 {
    date.and_time(time).and_utc().timestamp()
}

/// The text that is yet to be read.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn date(&mut self) -> Option<NaiveDate> {
        let sign = self.sign().unwrap_or(1);
        let year = self.number(4..=6)?.cast_signed();
        let month = self.after(b"-")?.number(2..=2)?;
        let day = self.after(b"-")?.number(2..=2)?;
        NaiveDate::from_ymd_opt(sign * year, month, day)
    }

    fn timestamp(&mut self) -> Option<KeyRef<'static>> {
        let date = self.date()?;
        let (mut time, mut fraction, mut offset) = (NaiveTime::MIN, 0, None);
        if self.after(b"Tt ").is_some() {
            let hour = self.number(2..=2)?;
            let minute = self.after(b":")?.number(2..=2)?;
            let mut second = 0;
            if self.after(b":").is_some() {
                second = self.number(2..=2)?;
                fraction = self.after(b".,").map_or(Some(0), Self::nanos)?;
            }
            time = NaiveTime::from_hms_opt(hour, minute, second)?;
            if !self.0.is_empty() {
                offset = Some(self.offset()?);
            }
        }
        let seconds = seconds_at(date, time) - i64::from(offset.unwrap_or(0));
        let nanos = i128::from(seconds) * NANOS_PER_SECOND + i128::from(fraction);
        Some(match offset {
            Some(_) => KeyRef::TimestampTz { nanos },
            None => KeyRef::Timestamp { nanos },
        })
    }

    /// The digits of a fraction of a second. Any past the ninth must be zeros.
    fn nanos(&mut self) -> Option<u32> {
        let digits = self.digits(1..=9)?;
        while self.after(b"0").is_some() {}
        Some(value_of(digits) * 10_u32.pow(9 - digits.len() as u32))
    }

    /// The seconds by which the zone is ahead of UTC.
    fn offset(&mut self) -> Option<i32> {
        self.after(b" ");
        if matches!(self.0, b"Z" | b"z" | b"UTC") {
            self.0 = &[];
            return Some(0);
        }
        let sign = self.sign()?;
        let mut fields = [self.number(2..=2)?, 0, 0];
        for field in &mut fields[1..] {
            if !self.0.is_empty() {
                self.after(b":");
                *field = self.number(2..=2)?;
            }
        }
        let size = NaiveTime::from_hms_opt(fields[0], fields[1], fields[2])?;
        Some(sign * size.num_seconds_from_midnight().cast_signed())
    }

    fn sign(&mut self) -> Option<i32> {
        let sign = if self.0.starts_with(b"-") { -1 } else { 1 };
        self.after(b"+-").map(|_| sign)
    }

    /// Moves over the next byte, if it is one of `choices`.
    fn after(&mut self, choices: &[u8]) -> Option<&mut Self> {
        let (first, rest) = self.0.split_first()?;
        choices.contains(first).then(|| self.0 = rest)?;
        Some(self)
    }

    fn number(&mut self, digit_counts: RangeInclusive<usize>) -> Option<u32> {
        self.digits(digit_counts).map(value_of)
    }

    fn digits(&mut self, counts: RangeInclusive<usize>) -> Option<&'a [u8]> {
        let most = self.0.iter().take(*counts.end());
        let count = most.take_while(|byte| byte.is_ascii_digit()).count();
        counts.contains(&count).then(|| self.0.split_off(..count))?
    }
}

fn value_of(digits: &[u8]) -> u32 {
    let add = |sum, digit: &u8| 10 * sum + u32::from(digit - b'0');
    digits.iter().fold(0, add)
}
