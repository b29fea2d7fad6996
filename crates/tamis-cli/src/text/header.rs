//! Finds the header of a CSV table, and with it the delimiter.
//!
//! Counting delimiters is guesswork. The name of the wanted column is evidence: the header is the
//! first row that has it as a cell when split at one of the usual delimiters.

use std::cmp::Reverse;
use std::ops::Range;

use super::buffer::Buffer;
use super::cells::{Splitter, line_count};
use super::{Error, USUAL_DELIMITERS, without_line_end};

/// The delimiter of a table of one column, whose cells may hold any of the usual ones.
pub const NO_DELIMITER: u8 = 0;

/// The header lies within this many rows and bytes of the start.
const SEARCH_ROWS: usize = 100;
const SEARCH_BYTES: usize = 1 << 20;

/// How far above the header a title that equals the name of the column is recognised.
const TITLE_LINES: u64 = 5;

pub struct Header {
    /// The row as it was read.
    pub text: Vec<u8>,
    /// The line on which it starts.
    pub line: u64,
    /// Whether a title or other text stands above it.
    pub has_preamble: bool,
    pub(super) delimiter: u8,
    /// Whether a space follows each delimiter.
    pub(super) is_spaced: bool,
    pub(super) sorted_names: Vec<String>,
    pub(super) key_name: String,
    pub(super) key_index: usize,
}

/// One of the first rows, as one delimiter splits it.
struct Sample {
    span: Range<usize>,
    line: u64,
    delimiter: u8,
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

    /// The cells with this name: those that match exactly, or else those in another letter case.
    fn cells_named(&self, name: &str) -> Vec<usize> {
        let find = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.cells.len())
                .filter(|&index| matches(&self.cells[index]))
                .collect()
        };
        let exact = find(&|cell| cell == name);
        let lower_case = name.to_lowercase();
        if exact.is_empty() {
            find(&|cell| cell.to_lowercase() == lower_case)
        } else {
            exact
        }
    }
}

/// Takes everything up to the end of the header from `buffer`. An empty input has no header.
pub fn read(
    buffer: &mut Buffer,
    name: &str,
    delimiter: Option<u8>,
) -> Result<Option<Header>, Error> {
    let name = name.trim();
    loop {
        let (text, at_end) = (buffer.pending(), buffer.at_end());
        let announced = announced_delimiter(text);
        let known = delimiter.or(announced);
        let delimiters = if known.is_some() {
            known.as_slice()
        } else {
            &USUAL_DELIMITERS
        };
        let (mut readings, mut broken) = (Vec::new(), None);
        for &delimiter in delimiters {
            let mut samples = Vec::new();
            if let Err(error) = sample(text, at_end, delimiter, &mut samples) {
                broken.get_or_insert(error);
            }
            samples.drain(..samples.len().min(announced.is_some().into()));
            readings.push(samples);
        }
        let is_last_look = at_end
            || text.len() >= SEARCH_BYTES
            || readings.iter().any(|rows| {
                rows.last()
                    .is_some_and(|row| row.line >= SEARCH_ROWS as u64)
            });

        if let Some(row) = choose(&readings, name, is_last_look) {
            let above = readings
                .iter()
                .flatten()
                .filter(|above| above.delimiter == row.delimiter);
            let has_preamble = above
                .take_while(|above| above.line < row.line)
                .any(|above| above.filled_count() > 0);
            let header = describe(row, text, name, known.is_some(), has_preamble)?;
            buffer.take(row.span.end);
            return Ok(Some(header));
        }
        if is_last_look {
            return match (likely_columns(&readings), broken) {
                (None, Some(error)) => Err(error),
                (None, None) if at_end && text.trim_ascii().is_empty() => Ok(None),
                (columns, _) => Err(Error::UnknownColumn {
                    name: name.into(),
                    columns: columns.unwrap_or_default(),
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

fn sample(
    text: &[u8],
    at_end: bool,
    delimiter: u8,
    samples: &mut Vec<Sample>,
) -> Result<(), Error> {
    let mut splitter = Splitter::new(delimiter, delimiter != b' ');
    let (mut start, mut line) = (0, 1);
    while samples.len() < SEARCH_ROWS
        && let Some(row) = splitter.split(&text[start..], at_end, line)?
    {
        let cells = splitter
            .values(row, 0)
            .map(|cell| String::from_utf8_lossy(&cell).trim().into());
        samples.push(Sample {
            span: start..start + row.len(),
            line,
            delimiter,
            cells: cells.collect(),
        });
        start += row.len();
        line += line_count(row);
    }
    Ok(())
}

/// The header among the rows of all readings, or `None` if it takes more input to tell.
fn choose<'s>(readings: &'s [Vec<Sample>], name: &str, is_last_look: bool) -> Option<&'s Sample> {
    let mut candidates: Vec<&Sample> = readings
        .iter()
        .flat_map(|rows| (0..rows.len()).map(move |index| (&rows[..index], &rows[index])))
        .filter(|(above, row)| !row.cells_named(name).is_empty() && starts_table(above, row))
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
    let is_past_titles = readings.iter().all(|rows| {
        rows.last()
            .is_some_and(|row| row.line >= first.line + TITLE_LINES)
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
    name: &str,
    is_delimiter_known: bool,
    has_preamble: bool,
) -> Result<Header, Error> {
    let named = row.cells_named(name);
    if let [first, second, ..] = named[..] {
        return Err(Error::AmbiguousColumn {
            name: name.into(),
            first: first + 1,
            second: second + 1,
        });
    }
    let text = &text[row.span.clone()];
    let spaces = text
        .windows(2)
        .filter(|pair| *pair == [row.delimiter, b' '])
        .count();
    let ends_in_delimiter = without_line_end(text).ends_with(&[row.delimiter]);
    let mut sorted_names = row.cells.clone();
    sorted_names.sort_unstable();
    Ok(Header {
        text: text.to_vec(),
        line: row.line,
        has_preamble,
        delimiter: if row.cells.len() == 1 && !is_delimiter_known {
            NO_DELIMITER
        } else {
            row.delimiter
        },
        is_spaced: row.delimiter != b' '
            && spaces > 0
            && spaces + usize::from(ends_in_delimiter) + 1 >= row.cells.len(),
        sorted_names,
        key_name: row.cells[named[0]].clone(),
        key_index: named[0],
    })
}

/// The names to offer for an unknown column: the fullest row that is as wide as the one below it.
fn likely_columns(readings: &[Vec<Sample>]) -> Option<Vec<String>> {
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
    let (rows, index) = readings
        .iter()
        .flat_map(|rows| (0..rows.len()).map(move |index| (rows, index)))
        .filter(|&(rows, index)| rows[index].filled_count() > 0)
        .min_by_key(|&(rows, index)| rank(rows, index))?;
    let names = rows[index].cells.iter().filter(|cell| !cell.is_empty());
    Some(names.map(|name| name.chars().take(80).collect()).collect())
}
