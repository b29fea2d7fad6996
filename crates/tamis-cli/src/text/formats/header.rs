//! Finds the header of a CSV table, and with it the delimiter.
//!
//! Counting delimiters is guesswork. The name of the wanted column is evidence: the header is the
//! first row that has it as a cell when split at one of the usual delimiters.

use std::cmp::Reverse;
use std::ops::Range;

use super::cells::{Dialect, NO_DELIMITER, Splitter};
use super::table::{Table, cells_named};
use crate::text::bytes::Buffer;
use crate::text::error::{Error, Fault};
use crate::text::options::{Delimiter, Options, ValueAt};
use crate::text::scan::{SEARCH_BYTES, USUAL_DELIMITERS, count_lines, without_line_end};

/// The header lies within this many rows of the start, comments aside.
const SEARCH_ROWS: usize = 100;

/// How far above the header a title that equals the name of the column is recognised.
const TITLE_LINES: u64 = 5;

/// How many of the comments right above the rows may be the header.
const HEADER_COMMENTS: usize = 5;

pub struct Header {
    /// The row as it was read.
    pub text: Vec<u8>,
    /// The line on which it starts.
    pub line: u64,
    /// Where it ends in the input.
    pub end: usize,
    /// Whether a title or other text stands above it.
    pub has_preamble: bool,
    /// How the rows under it are written, if they are cells.
    pub dialect: Option<Dialect>,
}

impl Header {
    /// The one at `span` of `text`.
    pub fn at(text: &[u8], span: Range<usize>) -> Self {
        Self {
            line: 1 + count_lines(&text[..span.start], b'\n'),
            end: span.end,
            text: text[span].into(),
            has_preamble: false,
            dialect: None,
        }
    }
}

/// The start of the input, as one delimiter splits it.
#[derive(Default)]
struct Reading {
    rows: Vec<Sample>,
    /// The last comments above the first filled row, split as rows are.
    comments: Vec<Sample>,
    comment_count: u64,
}

impl Reading {
    fn first_filled(&self) -> Option<&Sample> {
        self.rows.iter().find(|row| row.filled_count() > 0)
    }

    fn is_as_wide_as_rows(&self, comment: &Sample) -> bool {
        (self.first_filled()).is_none_or(|row| row.cells.len() == comment.cells.len())
    }
}

/// One of the first rows, as one delimiter splits it.
struct Sample {
    span: Range<usize>,
    line: u64,
    delimiter: Delimiter,
    cells: Vec<String>,
}

impl Sample {
    fn filled_count(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        self.cells.first().is_some_and(|cell| cell.starts_with('#'))
    }

    fn may_be_title(&self) -> bool {
        self.cells.iter().skip(1).all(String::is_empty)
    }

    /// Its cells, for a message.
    fn names(&self) -> Vec<String> {
        let names = self.cells.iter().filter(|cell| !cell.is_empty());
        names.map(|name| name.chars().take(80).collect()).collect()
    }

    fn has_cell(&self, name: &str) -> bool {
        !cells_named(&self.cells, name).is_empty()
    }
}

/// Reads as far as the header, and takes nothing from `buffer`. An empty input has no header.
pub fn read(
    buffer: &mut Buffer,
    names: &[String],
    delimiter: Option<Delimiter>,
    options: &Options,
) -> Result<Option<(Header, Table)>, Error> {
    let name = names[0].trim();
    loop {
        let (text, at_end) = (buffer.pending(), buffer.at_end());
        let announced = announced_delimiter(text).map(Delimiter::Byte);
        let known = delimiter.or(announced);
        let usual = USUAL_DELIMITERS.map(Delimiter::Byte);
        let delimiters = known.as_ref().map_or(&usual[..], std::slice::from_ref);
        let (mut readings, mut broken) = (Vec::new(), None);
        for &delimiter in delimiters {
            let mut reading = Reading::default();
            if let Err(error) = sample(
                text,
                at_end,
                Dialect::to_search(delimiter, options),
                &mut reading,
            ) {
                broken.get_or_insert(error);
            }
            let rows = &mut reading.rows;
            rows.drain(..rows.len().min(announced.is_some().into()));
            readings.push(reading);
        }
        let is_last_look = at_end
            || text.len() >= SEARCH_BYTES
            || readings.iter().any(|reading| {
                (reading.rows.last())
                    .is_some_and(|row| row.line >= SEARCH_ROWS as u64 + reading.comment_count)
            });

        let chosen = choose_comment(&readings, name, is_last_look)
            .or_else(|| choose(&readings, name, is_last_look));
        if let Some(row) = chosen {
            let above = readings
                .iter()
                .flat_map(|reading| &reading.rows)
                .filter(|above| above.delimiter == row.delimiter);
            let has_preamble = above
                .take_while(|above| above.line < row.line)
                .any(|above| above.filled_count() > 0);
            let header = Header {
                line: row.line,
                has_preamble,
                ..Header::at(text, row.span.clone())
            };
            let table = describe(row, &header.text, names, known.is_some(), options)?;
            return Ok(Some((header, table)));
        }
        if is_last_look {
            let has_comments = readings.iter().any(|reading| reading.comment_count > 0);
            return match (likely_columns(&readings), broken) {
                (None, Some(error)) => Err(error),
                // Any other delimiter makes one cell of such a header.
                (
                    _,
                    Some(
                        error @ Error::Row {
                            fault: Fault::TooManyCells { .. },
                            ..
                        },
                    ),
                ) => Err(error),
                (None, None) if at_end && (has_comments || text.trim_ascii().is_empty()) => {
                    Ok(None)
                }
                (columns, _) => Err(Error::UnknownColumn {
                    name: name.into(),
                    columns: columns.unwrap_or_default(),
                    advice: match is_in_comment(&readings, name) {
                        true => "; for a header within a comment, use --comment '#'",
                        false => "",
                    },
                }),
            };
        }
        buffer.fill()?;
    }
}

/// Excel's convention: a first line such as `sep=;`.
fn announced_delimiter(text: &[u8]) -> Option<u8> {
    match text {
        [
            b's' | b'S',
            b'e' | b'E',
            b'p' | b'P',
            b'=',
            delimiter,
            b'\r' | b'\n',
            ..,
        ] if !b"\"\r\n".contains(delimiter) => Some(*delimiter),
        _ => None,
    }
}

fn sample(text: &[u8], at_end: bool, dialect: Dialect, reading: &mut Reading) -> Result<(), Error> {
    let delimiter = dialect.delimiter;
    let to_sample = |splitter: &Splitter, row: &[u8], span, line| {
        let cells = splitter.values(row, 0);
        let cells = cells.map(|cell| String::from_utf8_lossy(&cell).trim().into());
        Sample {
            span,
            line,
            delimiter,
            cells: cells.collect(),
        }
    };
    let mut splitter = Splitter::new(dialect.clone());
    let (mut start, mut line, mut comments) = (0, 1, Vec::new());
    while reading.rows.len() < SEARCH_ROWS
        && let Some(row) = (splitter.split(&text[start..], at_end))
            .map_err(|fault| fault.at("line", line, &text[start..]))?
    {
        let span = start..start + row.len();
        match splitter.comment_in(row) {
            Some(comment) => {
                reading.comment_count += 1;
                if reading.first_filled().is_none() {
                    comments.push((comment.trim_ascii_start(), span, line));
                }
            }
            None => reading.rows.push(to_sample(&splitter, row, span, line)),
        }
        start += row.len();
        line += count_lines(row, b'\n').max(1);
    }
    for (comment, span, line) in comments.into_iter().rev().take(HEADER_COMMENTS) {
        let mut splitter = Splitter::new(dialect.clone());
        if let Ok(Some(row)) = splitter.split(comment, true) {
            reading.comments.push(to_sample(&splitter, row, span, line));
        }
    }
    Ok(())
}

/// A header within a comment, as feeds have it, unless the first row is one itself.
fn choose_comment<'s>(
    readings: &'s [Reading],
    name: &str,
    is_last_look: bool,
) -> Option<&'s Sample> {
    let first_rows = || readings.iter().filter_map(Reading::first_filled);
    if first_rows().any(|row| row.has_cell(name)) || first_rows().count() == 0 && !is_last_look {
        return None;
    }
    readings
        .iter()
        .flat_map(|reading| reading.comments.iter().map(move |it| (reading, it)))
        .filter(|(_, comment)| comment.has_cell(name))
        .min_by_key(|(reading, comment)| {
            let fits = reading.is_as_wide_as_rows(comment);
            Reverse((comment.cells.len() > 1, fits, comment.line))
        })
        .map(|(_, comment)| comment)
}

/// Whether the name would be found if `#` started comments.
fn is_in_comment(readings: &[Reading], name: &str) -> bool {
    let rows = readings.iter().flat_map(|reading| &reading.rows);
    rows.filter_map(|row| row.cells.first()?.strip_prefix('#'))
        .any(|cell| cell.trim().eq_ignore_ascii_case(name))
}

/// The header among the rows of all readings, or `None` if it takes more input to tell.
fn choose<'s>(readings: &'s [Reading], name: &str, is_last_look: bool) -> Option<&'s Sample> {
    let mut candidates: Vec<&Sample> = readings
        .iter()
        .map(|reading| &reading.rows)
        .flat_map(|rows| (0..rows.len()).map(move |index| (&rows[..index], &rows[index])))
        .filter(|(above, row)| row.has_cell(name) && starts_table(above, row))
        .map(|(_, row)| row)
        .collect();
    candidates.sort_by_key(|row| (row.line, Reverse(row.cells.len())));
    let first = *candidates.first()?;
    if !first.may_be_title() {
        return Some(first);
    }
    // A name on its own heads a table of one column, unless it is the title of a wider table.
    let wider = candidates
        .iter()
        .find(|row| !row.may_be_title() && row.line <= first.line + TITLE_LINES);
    let is_past_titles = readings.iter().all(|reading| {
        (reading.rows.last()).is_some_and(|row| row.line >= first.line + TITLE_LINES)
    });
    wider
        .copied()
        .or((is_past_titles || is_last_look).then_some(first))
}

/// Tells a header from a row of data that happens to hold the name: whatever stands right above
/// a header is narrower than it.
fn starts_table(above: &[Sample], row: &Sample) -> bool {
    let adjoining = above
        .iter()
        .rev()
        .take_while(|above| above.filled_count() > 0);
    adjoining
        .filter(|above| !above.is_comment())
        .all(|above| above.filled_count() < row.filled_count().max(2))
}

fn describe(
    row: &Sample,
    text: &[u8],
    names: &[String],
    is_delimiter_known: bool,
    options: &Options,
) -> Result<Table, Error> {
    let index_of = |name: &str| match cells_named(&row.cells, name)[..] {
        [index] => Ok(index),
        [first, second, ..] => Err(Error::AmbiguousColumn {
            name: name.into(),
            first: first + 1,
            second: second + 1,
        }),
        [] => Err(Error::UnknownColumn {
            name: name.into(),
            columns: row.names(),
            advice: "",
        }),
    };
    let key_indices = names.iter().map(|name| index_of(name.trim()));
    let key_indices = key_indices.collect::<Result<_, _>>()?;
    let is_undivided = row.cells.len() == 1 && !is_delimiter_known;
    let delimiter = if is_undivided {
        NO_DELIMITER
    } else {
        row.delimiter
    };
    let dialect = Dialect {
        skips_spaces: is_spaced(row, text),
        ..Dialect::to_search(delimiter, options)
    };
    let mut table = Table::new(dialect, row.cells.clone(), key_indices);
    if let Some(ValueAt::Column(name)) = &options.value {
        table.value_index = Some(index_of(name.trim())?);
    }
    Ok(table)
}

/// Whether a space follows each delimiter of the header.
fn is_spaced(header: &Sample, text: &[u8]) -> bool {
    let delimiter = match header.delimiter {
        Delimiter::Blank | Delimiter::Byte(b' ') => return false,
        Delimiter::Byte(byte) => byte,
    };
    let pairs = text.windows(2);
    let spaces = pairs.filter(|pair| *pair == [delimiter, b' ']).count();
    let ends_in_delimiter = without_line_end(text).ends_with(&[delimiter]);
    spaces > 0 && spaces + usize::from(ends_in_delimiter) + 1 >= header.cells.len()
}

/// The names to offer for an unknown column: the fullest row that is as wide as the one below it.
fn likely_columns(readings: &[Reading]) -> Option<Vec<String>> {
    let rank = |rows: &[Sample], index: usize| {
        let row = &rows[index];
        let is_regular = rows
            .get(index + 1)
            .map_or(index == 0, |next| next.cells.len() == row.cells.len());
        let is_header = starts_table(&rows[..index], row) && !row.is_comment();
        (
            Reverse((
                is_header,
                is_regular && row.filled_count() > 1,
                row.filled_count(),
            )),
            row.line,
        )
    };
    let commented = readings.iter().find_map(|reading| {
        let mut comments = reading.comments.iter();
        comments.find(|comment| comment.cells.len() > 1 && reading.is_as_wide_as_rows(comment))
    });
    let header = commented.or_else(|| {
        let (rows, index) = readings
            .iter()
            .flat_map(|reading| (0..reading.rows.len()).map(move |index| (&reading.rows, index)))
            .filter(|&(rows, index)| rows[index].filled_count() > 0)
            .min_by_key(|&(rows, index)| rank(rows, index))?;
        Some(&rows[index])
    })?;
    Some(header.names())
}
