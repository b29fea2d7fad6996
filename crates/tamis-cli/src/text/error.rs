//! Why a text could not be read. The caller adds the name of the file.

use std::io;

use memchr::memmem;

use super::entry::Kind;
use super::options::Delimiter;
use super::scan::MAX_ROW_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] io::Error),

    /// The input as a whole is not what it must be.
    #[error("{0}")]
    Shape(String),

    #[error("no column {name:?}; the columns are {columns:?}{advice}")]
    UnknownColumn {
        name: String,
        columns: Vec<String>,
        advice: &'static str,
    },

    #[error("columns {first} and {second} are both named {name:?}; rename one of them")]
    AmbiguousColumn {
        name: String,
        first: usize,
        second: usize,
    },

    #[error("{unit} {line}: {fault}{advice}")]
    Row {
        unit: &'static str,
        line: u64,
        fault: Fault,
        advice: &'static str,
    },
}

/// What is wrong with one row.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("longer than the limit of {} MiB", MAX_ROW_BYTES >> 20)]
    TooLong,

    #[error("no field {wanted}: splitting at {delimiter} gives {found} (see --delimiter)")]
    MissingField {
        wanted: usize,
        found: usize,
        delimiter: Delimiter,
    },

    #[error(
        "the header has {expected} cells and this row has {found}; {}",
        why_ragged(*.delimiter)
    )]
    RaggedRow {
        expected: usize,
        found: usize,
        delimiter: Delimiter,
    },

    #[error("a second header moves the column; give each table as an input of its own")]
    ReorderedHeader,

    #[error(
        "a quote opens a cell and does not close it; if it is part of the text, use --no-quotes"
    )]
    UnclosedQuote,

    #[error(
        "the value opens a quote that its field does not close; --column reads CSV, and --no-quotes keeps the quote"
    )]
    SplitValue,

    #[error("more than the limit of {limit} cells")]
    TooManyCells { limit: usize },

    #[error("the key is not UTF-8; say what it is in, as with --encoding windows-1252")]
    NotUtf8,

    #[error(
        "not one entry of a list of {}; use --skip-bad to leave it out, or --format lines for a list of text",
        .0.plural()
    )]
    Unfit(Kind),

    #[error(
        "`!` may except the address or start a comment; move it to a list for --except, or use --comment '!'"
    )]
    Negated,

    #[error("the name ends in that of its zone; remove that ending from each name")]
    AbsoluteName,

    #[error("{0}")]
    Json(String),
}

impl Fault {
    /// The error of a row with this fault, which `text` starts with.
    pub(super) fn at(self, unit: &'static str, line: u64, text: &[u8]) -> Error {
        let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or(text);
        let is_in_table = matches!(self, Self::RaggedRow { .. } | Self::UnclosedQuote);
        let advice = match comment_advice(first_line) {
            _ if matches!(self, Self::TooLong | Self::Negated) => "",
            Some(advice) => advice,
            None if is_in_table && memmem::find(first_line, br#"\""#).is_some() => {
                " (it has a backslash before a quote, where CSV doubles the quote)"
            }
            None if matches!(self, Self::Json(_)) && first_line.trim_ascii() == b"{" => {
                "; put each object on one line with `jq -c .`"
            }
            None => "",
        };
        Error::Row {
            unit,
            line,
            fault: self,
            advice,
        }
    }
}

/// What to end the error about `line` with, if it looks like a comment.
pub fn comment_advice(line: &[u8]) -> Option<&'static str> {
    match line.trim_ascii_start() {
        [b'#', ..] => Some(" (if this line is a comment, use --comment '#')"),
        [b';', b' ', ..] => Some(" (if this line is a comment, use --comment ';')"),
        [b'/', b'/', ..] => Some(" (if this line is a comment, use --comment //)"),
        _ => None,
    }
}

fn why_ragged(delimiter: Delimiter) -> String {
    match delimiter {
        Delimiter::Blank => "under --delimiter blank, no cell can be empty or hold a space".into(),
        Delimiter::Byte(_) => {
            format!("is a {delimiter} missing, or a cell that holds one not quoted?")
        }
    }
}
