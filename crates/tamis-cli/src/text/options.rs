//! What the user says of the text.

use std::fmt;
use std::str::FromStr;

use encoding_rs::Encoding;
use memchr::memchr_iter;

use super::entry::Kind;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Format,
    /// Where each key's value is, if it has one.
    pub value: Option<ValueAt>,
    /// Whether values are rounded, and so must be numbers.
    pub has_bands: bool,
    /// Whether values are rounded or compared.
    pub weighs_values: bool,
    /// Whether rows are printed with a value, so that a header needs a name for it.
    pub appends_values: bool,
    /// Whether such a value is printed as it is, even if a spreadsheet would run it.
    pub allows_formulas: bool,
    pub comment: Option<Comment>,
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    /// Whether quotes in a table are ordinary characters.
    pub ignores_quotes: bool,
    /// Whether a malformed row is counted and left out, and no error.
    pub skips_bad: bool,
    /// Whether keys may be secrets, so that a message gives their place alone.
    pub hides_keys: bool,
    /// Whether each line must be answered before the next comes.
    pub is_live: bool,
    /// Whether the filter is one of release 0.2, in which no entry covers other names.
    pub lacks_covering: bool,
    pub purpose: Purpose,
    pub wanted: Wanted,
}

impl Options {
    /// `line` without its comment.
    #[inline]
    pub fn uncommented<'t>(&self, line: &'t [u8]) -> &'t [u8] {
        (self.comment.as_ref()).map_or(line, |comment| comment.cut_from(line))
    }

    /// Whether a rule gives an entry of a domain filter, such as `.name`, and not just its name.
    pub fn lists_entries(&self) -> bool {
        self.wanted.kinds().contains(&Kind::Domain)
            && !self.lacks_covering
            && !matches!(self.purpose, Purpose::Query | Purpose::Dedup)
    }
}

/// It suits the [`Format`] of the same name.
#[derive(Clone, Debug)]
pub enum ValueAt {
    Field(usize),
    Column(String),
}

/// What the keys are read for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Insert,
    Remove,
    /// They must never match. They may be a plain list though the format asks for a field or a column.
    Except,
    Query,
    /// They are compared with each other only, so any spelling will do.
    Dedup,
}

/// The keys that the filter takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wanted {
    /// The input decides.
    Any,
    Kind(Kind),
    #[default]
    Text,
    /// Numbers, dates, or keys of several parts.
    Other,
}

impl Wanted {
    /// The kinds to look for.
    pub fn kinds(&self) -> &[Kind] {
        match self {
            Self::Any => &Kind::ALL,
            Self::Kind(kind) => std::slice::from_ref(kind),
            Self::Text | Self::Other => &[],
        }
    }
}

/// Which part of the text holds the keys. Several fields or columns are the parts of one key.
#[derive(Clone, Debug, Default)]
pub enum Format {
    /// The first lines decide.
    #[default]
    Auto,
    /// Each line is a key.
    Lines,
    /// Fields of each line, counted from 0. Quotes mean nothing, as in `cut`.
    Field(Vec<usize>, Delimiter),
    /// Columns of a CSV table or of JSON. Without a delimiter, the first lines decide.
    Column(Vec<String>, Option<Delimiter>),
    /// The names in any list of domains.
    Hosts,
}

impl Format {
    /// How many fields or columns make a key, if any do.
    pub fn part_count(&self) -> Option<usize> {
        match self {
            Self::Field(indices, _) => Some(indices.len()),
            Self::Column(names, _) => Some(names.len()),
            Self::Auto | Self::Lines | Self::Hosts => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blank,
}

impl FromStr for Delimiter {
    type Err = &'static str;

    /// A tab is hard to type, so `\t` and `tab` stand for it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            br"\t" | b"tab" | b"TAB" => Ok(Self::Byte(b'\t')),
            b"blank" | b"BLANK" => Ok(Self::Blank),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self::Byte(byte)),
            _ => Err(
                r"a delimiter is one ASCII character other than a quote, \t for a tab, or blank for runs of spaces and tabs",
            ),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Byte(byte) => write!(f, "{:?}", char::from(byte)),
            Self::Blank => f.write_str("blank"),
        }
    }
}

/// What a comment starts with. It is never empty.
#[derive(Clone, Debug)]
pub struct Comment(Box<[u8]>);

impl Comment {
    /// Where the comment of `line` starts, at `from` or later.
    pub fn find(&self, line: &[u8], from: usize) -> Option<usize> {
        memchr_iter(self.0[0], &line[from..])
            .map(|offset| from + offset)
            .find(|&at| {
                (at == 0 || matches!(line[at - 1], b' ' | b'\t')) && line[at..].starts_with(&self.0)
            })
    }

    /// `line` without its comment and the white space before that.
    #[inline]
    pub fn cut_from<'t>(&self, line: &'t [u8]) -> &'t [u8] {
        (self.find(line, 0)).map_or(line, |start| line[..start].trim_ascii_end())
    }

    /// The text of the comment, if `line` has nothing else.
    #[inline]
    pub fn text_of<'t>(&self, line: &'t [u8]) -> Option<&'t [u8]> {
        line.trim_ascii_start().strip_prefix(&*self.0)
    }
}

impl fmt::Display for Comment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl FromStr for Comment {
    type Err = &'static str;

    fn from_str(prefix: &str) -> Result<Self, Self::Err> {
        if prefix.starts_with(|c: char| !c.is_whitespace()) && !prefix.contains(['"', '\r', '\n']) {
            return Ok(Self(prefix.as_bytes().into()));
        }
        Err("give what a comment starts with, such as '#'; neither white space nor a quote will do")
    }
}
