//! Rows that are valid and yet probably not what the user meant, so that keys would miss silently.

use memchr::{memchr, memchr2_iter, memchr3_iter, memmem};
use tamis::{KeyHasher, KeyType, KeyTypes};

use super::Purpose;
use super::source::Source;
use crate::text::{Block, Delimiter, Format, Mark, Options, Row, USUAL_DELIMITERS, comment_advice};

/// What parts the fields of tables, logs and lists of digests.
const SEPARATORS: &[u8] = b",;\t|: ";

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    // Of where the key is in its row.
    WholeRow,
    Undivided { delimiter: u8 },
    QuotedDelimiter { index: usize, delimiter: u8 },
    UnevenRow,
    SpansRows,
    LineEnd,
    AppendedToUtf16,
    // Of how the key is spelled.
    Spaces,
    Quotes,
    QuotedValue,
    Backslash,
    NotUtf8,
    Invisible,
    LooseAccent,
    RewrittenNumber,
}

impl Doubt {
    /// The doubts worth raising about `source`.
    pub fn all_for(
        source: &Source,
        options: &Options,
        hasher: KeyHasher,
        purpose: Purpose,
    ) -> Vec<Self> {
        let format = &options.format;
        let is_compared = purpose != Purpose::Dedup;
        let mut doubts = match *format {
            Format::Lines if is_compared && source.is_named_as_table() => vec![Self::WholeRow],
            Format::Field {
                ref indices,
                delimiter: Delimiter::Byte(delimiter),
            } => {
                let index = indices.iter().copied().max().unwrap_or(0);
                let mut doubts = vec![Self::QuotedDelimiter { index, delimiter }];
                doubts.retain(|_| !options.ignores_quotes);
                doubts.extend((index == 0).then_some(Self::Undivided { delimiter }));
                doubts
            }
            Format::Column { .. } if source.parquet_path().is_some() => vec![Self::LineEnd],
            Format::Column { .. } => vec![Self::UnevenRow, Self::SpansRows],
            Format::Lines | Format::Field { .. } | Format::Hosts => vec![],
        };
        doubts.push(Self::AppendedToUtf16);
        // A misspelled key of another type is an error, or gets the library's warning.
        let has_text = |types: KeyTypes| types.parts().any(|part| part == KeyType::Text);
        if !hasher.key_types().is_none_or(has_text) {
            return doubts;
        }
        if is_compared {
            doubts.extend((!hasher.trims()).then_some(Self::Spaces));
            match format {
                _ if options.ignores_quotes => {}
                Format::Column { .. } => doubts.extend([Self::Backslash, Self::QuotedValue]),
                _ => doubts.push(Self::Quotes),
            }
            doubts.extend([Self::NotUtf8, Self::Invisible, Self::LooseAccent]);
        }
        // Rounding makes distinct ids equal, so it matters to `dedup` as well.
        if is_compared || matches!(format, Format::Column { .. }) {
            doubts.push(Self::RewrittenNumber);
        }
        doubts
    }

    /// The first row that raises this doubt.
    pub fn find_in(self, block: &Block) -> Option<Row<'_>> {
        match self {
            Self::WholeRow => block.find_text(|key| has_any(key, &USUAL_DELIMITERS)),
            Self::Undivided { delimiter } => first_row(block, |row| {
                memchr(delimiter, row).is_none() && has_any(row.trim_ascii(), SEPARATORS)
            }),
            Self::QuotedDelimiter { index, delimiter } => {
                memchr(b'"', block.text())?;
                first_row(block, |row| {
                    let fields = row.split(|&byte| byte == delimiter);
                    fields.take(index + 1).any(has_open_quote)
                })
            }
            Self::UnevenRow => block.marked(Mark::Uneven).map(|(_, row)| row),
            Self::SpansRows => block.marked(Mark::SpansRows).map(|(_, row)| row),
            Self::AppendedToUtf16 => (block.rows().next_back())
                .filter(|row| block.is_from_utf16() && ends_in_misread_lines(row.text())),
            Self::LineEnd => block.find_text(|key| memchr(b'\n', key).is_some()),
            Self::Spaces => block.find_text(|key| key.trim_ascii().len() != key.len()),
            Self::Quotes => {
                memchr(b'"', block.text())?;
                block.find_text(is_quoted)
            }
            Self::QuotedValue => {
                memchr(b'"', block.text())?;
                block.find_text(|key| is_quoted(key) && !has_escaped_quote(key))
            }
            Self::Backslash => {
                memchr(b'\\', block.text())?;
                block.find_text(|key| key.starts_with(b"\"") && has_escaped_quote(key))
            }
            Self::NotUtf8 => first_key_holding(block, |text| str::from_utf8(text).is_err()),
            Self::Invisible => first_key_holding(block, has_invisible),
            Self::LooseAccent => first_key_holding(block, has_loose_accent),
            // Shorter ones, such as 2.0, are more often versions than ids.
            Self::RewrittenNumber => {
                block.find_text(|key| key.len() > 4 && is_rewritten_number(key))
            }
        }
    }

    /// What follows the key in the warning.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::WholeRow => "looks like a row of a table, but is taken whole; see --column",
            Self::Undivided { .. } => "is the whole line, which lacks the --delimiter",
            Self::QuotedDelimiter { .. } => {
                "may be the wrong field, as --field splits inside quotes; --column reads CSV"
            }
            Self::UnevenRow => {
                "may be the wrong cell, as its row and the header differ in their number of cells"
            }
            Self::SpansRows => {
                "is in a row whose quoted cell spans what look like rows of their own; \
                 if the quotes are part of the text, use --no-quotes"
            }
            Self::AppendedToUtf16 => {
                "is probably ASCII or UTF-8 that was appended to UTF-16, so its keys are lost"
            }
            Self::LineEnd => "has a line end, so a list of lines cannot spell it",
            Self::Spaces => {
                "has spaces at either end, which count unless the filter is built with --trim"
            }
            Self::Quotes => "is in quotes, which are part of the key; --column reads CSV",
            Self::QuotedValue => "is in quotes, which are part of the key",
            Self::Backslash => {
                "has a backslash before a quote, where CSV doubles the quote, so it is taken as it stands"
            }
            Self::NotUtf8 => {
                "is not UTF-8, and will not match the same text in UTF-8; convert it with iconv"
            }
            Self::Invisible => {
                "has a no-break space or an invisible character, which counts even in a trimmed key"
            }
            Self::LooseAccent => {
                "has an accent apart from its letter (NFD), and will not match the joined form"
            }
            Self::RewrittenNumber => {
                "is how a spreadsheet or a data frame rewrites an id; export ids as text"
            }
        }
    }
}

fn first_row(block: &Block, test: impl Fn(&[u8]) -> bool) -> Option<Row<'_>> {
    (block.rows()).find(|row| !row.key_indices().is_empty() && test(row.text()))
}

/// For what a key can hold only if its block does, which is quicker to search.
fn first_key_holding(block: &Block, test: impl Fn(&[u8]) -> bool) -> Option<Row<'_>> {
    (test(block.text()) || test(block.decoded_keys())).then(|| block.find_text(test))?
}

/// Lines of ASCII, read as UTF-16, become one last line of characters that each hold two of their
/// bytes, and half a character if their length is odd.
fn ends_in_misread_lines(row: &[u8]) -> bool {
    let text = String::from_utf8_lossy(row);
    let last_unit = text.encode_utf16().last().map(u16::to_be_bytes);
    matches!(
        last_unit,
        Some([0xff, 0xfd] | [b'\n', b'\r'..=b'~'] | [b'\r'..=b'~', b'\n'])
    )
}

fn has_any(text: &[u8], bytes: &[u8]) -> bool {
    text.iter().any(|byte| bytes.contains(byte))
}

fn has_open_quote(field: &[u8]) -> bool {
    matches!(field.trim_ascii(), [b'"', rest @ ..] if !rest.contains(&b'"'))
}

/// `="007"` is how exports keep a spreadsheet from dropping the zeros.
fn is_quoted(key: &[u8]) -> bool {
    matches!(key.trim_ascii(), [b'"', .., b'"'] | [b'=', b'"', .., b'"'])
}

fn has_escaped_quote(key: &[u8]) -> bool {
    memmem::find(key, br#"\""#).is_some()
}

/// What comes along with text that was copied from a page or a terminal, or joined from unlike files.
fn has_invisible(text: &[u8]) -> bool {
    const ESCAPE: u8 = 0x1b;
    const CHARACTERS: [&str; 9] = [
        "\u{a0}", "\u{ad}", "\u{200b}", "\u{200e}", "\u{200f}", "\u{202a}", "\u{202c}", "\u{202f}",
        "\u{feff}",
    ];
    let is_stray = |rest: &[u8]| !matches!(rest, [b'\r'] | [b'\r', b'\r' | b'\n', ..]);
    let is_listed = |rest: &[u8]| CHARACTERS.iter().any(|c| rest.starts_with(c.as_bytes()));
    memchr3_iter(0, ESCAPE, b'\r', text).any(|at| is_stray(&text[at..]))
        || memchr3_iter(0xc2, 0xe2, 0xef, text).any(|at| is_listed(&text[at..]))
}

/// The combining marks U+0300 to U+036F, which names of files on macOS have.
fn has_loose_accent(text: &[u8]) -> bool {
    memchr2_iter(0xcc, 0xcd, text).any(|at| {
        matches!(
            text[at..],
            [0xcc, 0x80..=0xbf, ..] | [0xcd, 0x80..=0xaf, ..]
        )
    })
}

/// Whether `key` is like `1.23E+11` or `1234.0`, which is what becomes of an id read as a float.
#[inline]
fn is_rewritten_number(key: &[u8]) -> bool {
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

/// The likely reason why `key` is not of the filter's type, to end the error with.
pub fn why_malformed(key: &[u8], row: Row, format: &Format) -> &'static str {
    let (key, has_header) = (key.trim_ascii(), matches!(format, Format::Column { .. }));
    let after_blank = key.splitn(2, u8::is_ascii_whitespace).nth(1);
    if let Some(advice) = comment_advice(row.text()) {
        advice
    } else if after_blank.is_some_and(|rest| rest.trim_ascii().starts_with(b"#")) {
        "; to drop the note after it, use --comment '#'"
    } else if is_rewritten_number(key) {
        "; a spreadsheet or a data frame wrote it as a float, which can lose digits: export the ids as text"
    } else if has_header {
        ""
    } else if has_any(key, SEPARATORS) {
        "; to take one part of each line, use --field and --delimiter, or --column"
    } else if row.number() == 1 {
        "; if this line is a header, name it with --column"
    } else {
        ""
    }
}
