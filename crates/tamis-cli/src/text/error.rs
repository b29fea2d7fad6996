//! Why a text could not be read. The caller adds the name of the file.

use std::io;

use super::MAX_ROW_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] io::Error),

    #[error("this is {0}")]
    Binary(&'static str),

    #[error("line {line}: longer than the limit of {} MiB", MAX_ROW_BYTES >> 20)]
    TooLong { line: u64 },

    #[error("its lines end in a carriage return alone; convert them with `tr '\\r' '\\n'`")]
    CarriageReturns,

    #[error(
        "line {line}: no field {wanted}: splitting at {delimiter:?} gives {found} (see --delimiter)"
    )]
    MissingField {
        line: u64,
        wanted: usize,
        found: usize,
        delimiter: char,
    },

    #[error("no column {name:?}; the columns are {columns:?}")]
    UnknownColumn { name: String, columns: Vec<String> },

    #[error("columns {first} and {second} are both named {name:?}; rename one of them")]
    AmbiguousColumn {
        name: String,
        first: usize,
        second: usize,
    },

    #[error(
        "line {line}: the header has {expected} cells and this row has {found}; \
         is a {delimiter:?} missing, or a cell that holds one not quoted?"
    )]
    RaggedRow {
        line: u64,
        expected: usize,
        found: usize,
        delimiter: char,
    },

    #[error(
        "line {line}: a second header moves the column; give each table as an input of its own"
    )]
    ReorderedHeader { line: u64 },

    #[error("line {line}: a quote opens a cell and does not close it")]
    UnclosedQuote { line: u64 },

    #[error("line {line}: more than the limit of {limit} cells")]
    TooManyCells { line: u64, limit: usize },
}
