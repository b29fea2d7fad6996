//! Keys that are valid and yet probably not what the user meant, so that they would miss silently.

use std::fmt::Display;

use crate::console;
use crate::units::{counted, excerpt};

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Spaces,
    OtherLetters,
    Quotes,
    RewrittenNumber,
}

impl Doubt {
    #[inline]
    fn applies_to(self, key: &[u8]) -> bool {
        match self {
            Self::Spaces => key.trim_ascii().len() != key.len(),
            Self::OtherLetters => {
                let has_case = |letter: char| letter.is_lowercase() || letter.is_uppercase();
                !key.is_ascii()
                    && String::from_utf8_lossy(key)
                        .chars()
                        .any(|c| !c.is_ascii() && has_case(c))
            }
            Self::Quotes => key.starts_with(b"\""),
            // Shorter ones, such as 2.0, are more often versions than ids.
            Self::RewrittenNumber => key.len() > 4 && is_rewritten_number(key),
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Spaces => {
                "with spaces at either end, which count unless the filter is built with --trim"
            }
            Self::OtherLetters => {
                "with letters beyond A to Z, whose case still counts under --ignore-case"
            }
            Self::Quotes => "starting with a quote, which --field keeps; --column reads CSV",
            Self::RewrittenNumber => {
                "written as a spreadsheet or a data frame rewrites ids; if these are ids, export them as text"
            }
        }
    }
}

/// Whether `key` is like `1.23E+11` or `1234.0`, which is what becomes of an id read as a float.
#[inline]
pub fn is_rewritten_number(key: &[u8]) -> bool {
    match key {
        [
            b'1'..=b'9',
            mantissa @ ..,
            b'E' | b'e',
            b'+',
            b'0'..=b'9',
            b'0'..=b'9',
        ] => mantissa.iter().all(|byte| b"0123456789.,".contains(byte)),
        [whole @ .., b'.', b'0'] => !whole.is_empty() && whole.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

struct Finding {
    doubt: Doubt,
    count: u64,
    first: String,
}

/// Counts doubtful keys, to warn once of each doubt.
pub struct Doubts(Vec<Finding>);

impl Doubts {
    pub fn new(doubts: impl IntoIterator<Item = Doubt>) -> Self {
        Self(
            doubts
                .into_iter()
                .map(|doubt| Finding {
                    doubt,
                    count: 0,
                    first: String::new(),
                })
                .collect(),
        )
    }

    #[inline]
    pub fn inspect<P: Display>(&mut self, key: &[u8], place: impl Fn() -> P) {
        for finding in &mut self.0 {
            if finding.doubt.applies_to(key) {
                if finding.count == 0 {
                    finding.first = format!("{}: {}", place(), excerpt(key));
                }
                finding.count += 1;
            }
        }
    }

    pub fn warn(self) {
        for Finding {
            doubt,
            count,
            first,
        } in self.0
        {
            if count > 0 {
                console::warn(format_args!(
                    "{} {} (the first is at {first})",
                    counted(count, "key"),
                    doubt.explanation()
                ));
            }
        }
    }
}
