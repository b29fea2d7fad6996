//! Which of two texts is the greater value.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Range;

/// The order of texts. It agrees with that of integers, which the values may have been taken for at first.
pub(super) fn order(one: &[u8], other: &[u8]) -> Ordering {
    let [a, b] = [one, other].map(|text| as_number(text).unwrap_or(f64::INFINITY));
    // Long integers can round to one float.
    let exact = |text| str::from_utf8(text).ok()?.parse::<i128>().ok();
    (a.total_cmp(&b))
        .then_with(|| exact(one).cmp(&exact(other)))
        .then(one.cmp(other))
}

pub(super) fn as_number(text: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(text).ok()?.parse().ok()?;
    number.is_finite().then_some(number)
}

/// Only among texts of one form is [`order`] what a person means: by their bytes, 9% is more than 10%.
///
/// As each text has one form, it does not matter in which groups a key's values are merged.
#[derive(PartialEq)]
pub(super) enum Form {
    Number,
    /// It has no digit.
    Word,
    /// The text, with zeros for the digits in which others of its form may differ.
    Pattern(Vec<u8>),
}

impl Form {
    pub(super) fn of(text: &[u8]) -> Self {
        match text.iter().position(u8::is_ascii_digit) {
            None => Self::Word,
            Some(_) if as_number(text).is_some() => Self::Number,
            Some(first_digit) => {
                let mut pattern = Vec::from(text);
                let ranked = pattern[ranked_part(text, first_digit)].iter_mut();
                (ranked.filter(|byte| byte.is_ascii_digit())).for_each(|digit| *digit = b'0');
                Self::Pattern(pattern)
            }
        }
    }
}

/// An ISO date and time up to its zone, or else the first run of digits, unless it is negative.
fn ranked_part(text: &[u8], start: usize) -> Range<usize> {
    const DATE_BYTES: usize = "2000-01-01".len();

    let (before, digits) = (&text[..start], text[start..].iter());
    let end = start + digits.take_while(|byte| byte.is_ascii_digit()).count();
    if (start, end) == (0, 4) && text.get(end) == Some(&b'-') {
        let zone = (DATE_BYTES..text.len()).find(|&index| b"+-".contains(&text[index]));
        0..zone.unwrap_or(text.len())
    } else if before.contains(&b'-') && !before.iter().any(u8::is_ascii_alphabetic) {
        0..0
    } else {
        start..end
    }
}
