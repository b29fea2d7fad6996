//! The rows of a CSV table, each with the cells of some columns as its key.

use memchr::{memchr, memchr_iter};

use super::cells::{Dialect, NO_DELIMITER, Splitter};
use crate::text::error::{Error, Fault};
use crate::text::options::{Delimiter, Options, Purpose};
use crate::text::rows::{Mark, Sink};
use crate::text::scan::{USUAL_DELIMITERS, is_blank};

pub struct Table {
    dialect: Dialect,
    names: Vec<String>,
    /// The cell of each part of the key.
    key_indices: Vec<usize>,
    /// The cell of the key's value.
    pub value_index: Option<usize>,
    /// The names of the columns in lower case, sorted.
    folded_names: Vec<String>,
}

impl Table {
    pub fn new(dialect: Dialect, names: Vec<String>, key_indices: Vec<usize>) -> Self {
        let mut folded_names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
        folded_names.sort_unstable();
        Self {
            dialect,
            names,
            key_indices,
            value_index: None,
            folded_names,
        }
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn splitter(&self) -> Splitter {
        Splitter::new(self.dialect.clone())
    }

    pub fn split(&self, options: &Options, sink: &mut Sink) -> Result<(), Error> {
        let mut splitter = self.splitter();
        let may_span_lines = self.dialect.has_quotes && memchr(b'"', sink.rest()).is_some();
        let checks_keys = options.purpose != Purpose::Dedup && str::from_utf8(sink.rest()).is_err();
        // After a fault in finding the end of a row, or a second header, no row can be trusted.
        while let Some(text) = (splitter.split(sink.rest(), true)).map_err(|it| sink.error(it))? {
            if splitter.comment_in(text).is_some() {
                sink.pass_over(text.len());
                continue;
            }
            let row = Cells {
                splitter: &splitter,
                text,
            };
            if let Err(fault) = self.check_width(row) {
                sink.reject_row(text.len(), fault)?;
                continue;
            }
            let cell = |index| splitter.values(text, index).next().unwrap_or_default();
            let key = cell(self.key_indices[0]);
            if self.is_name(&key) && row.all(|cell| self.is_name(cell)) {
                if self.moves_a_column(row) {
                    return Err(sink.error(Fault::ReorderedHeader));
                }
                // One more key does no harm, but its value would make texts of all the numbers.
                let repeats_name = |index: usize| {
                    (cell(index).trim_ascii()).eq_ignore_ascii_case(self.names[index].as_bytes())
                };
                if self.value_index.is_some_and(repeats_name) && repeats_name(self.key_indices[0]) {
                    sink.pass_over(text.len());
                    continue;
                }
            }
            if self.is_uneven(row) {
                sink.mark(Mark::Uneven);
            }
            if may_span_lines && self.spans_rows(text) {
                sink.mark(Mark::SpansRows);
            }
            let added = sink.parts(&self.key_indices, |part, &index, sink| {
                let value = if part == 0 { &key } else { &cell(index) };
                if checks_keys && str::from_utf8(value).is_err() {
                    return Err(Fault::NotUtf8);
                }
                sink.key_unless_blank(value);
                Ok(())
            });
            let added = added.and_then(|()| match self.value_index {
                Some(index) => sink.value(|sink| {
                    sink.key(&cell(index));
                    Ok(())
                }),
                None => Ok(()),
            });
            match added {
                Ok(()) => sink.end_row(text.len()),
                Err(fault) => sink.reject_row(text.len(), fault)?,
            }
        }
        Ok(())
    }

    /// Whether the row has more or fewer cells than the header or, under one name, seems to.
    fn is_uneven(&self, row: Cells) -> bool {
        if self.dialect.delimiter == NO_DELIMITER {
            let unquoted = row.text.rsplit(|&byte| byte == b'"').next();
            return (unquoted.unwrap_or(row.text).iter()).any(|it| USUAL_DELIMITERS.contains(it));
        }
        row.splitter.cell_count() != self.names.len() && row.is_filled_from(0)
    }

    /// Whether the row has several lines that would each be a whole row if quotes meant nothing.
    fn spans_rows(&self, row: &[u8]) -> bool {
        let (Delimiter::Byte(delimiter), row) = (self.dialect.delimiter, row.trim_ascii_end())
        else {
            return false;
        };
        let is_whole = |line| memchr_iter(delimiter, line).count() + 1 == self.names.len();
        memchr(b'\n', row).is_some() && row.split(|&byte| byte == b'\n').all(is_whole)
    }

    /// Whether `cell` is the name of a column, in any letter case.
    fn is_name(&self, cell: &[u8]) -> bool {
        let (cell, names) = (cell.trim_ascii(), &self.folded_names);
        if !cell.is_ascii() {
            let folded = String::from_utf8_lossy(cell).to_lowercase();
            return names.binary_search(&folded).is_ok();
        }
        let folded = || cell.iter().map(u8::to_ascii_lowercase);
        (names.binary_search_by(|name| name.bytes().cmp(folded()))).is_ok()
    }

    /// Whether this header of a second table, joined on by `cat`, has the key or the value elsewhere.
    fn moves_a_column(&self, row: Cells) -> bool {
        let names: Vec<String> = (row.splitter.values(row.text, 0))
            .map(|cell| String::from_utf8_lossy(cell.trim_ascii()).into())
            .collect();
        let mut indices = self.key_indices.iter().chain(&self.value_index);
        indices.any(|index| {
            let found = cells_named(&names, &self.names[*index]);
            !found.is_empty() && !found.contains(index)
        })
    }

    /// Refuses a row whose key may have slid into another column.
    ///
    /// Writers add and drop empty cells at the end, so those are let through; a row that has no
    /// delimiter at all was probably written with another.
    fn check_width(&self, row: Cells) -> Result<(), Fault> {
        let (found, expected) = (row.splitter.cell_count(), self.names.len());
        let fits = if found >= expected {
            !row.is_filled_from(expected)
        } else {
            let has_key = self.key_indices.iter().all(|&index| found > index.max(1));
            has_key || !row.is_filled_from(0)
        };
        if !fits {
            return Err(Fault::RaggedRow {
                expected,
                found,
                delimiter: self.dialect.delimiter,
            });
        }
        Ok(())
    }
}

/// A row, with the splitter that has just split it.
#[derive(Clone, Copy)]
struct Cells<'a> {
    splitter: &'a Splitter,
    text: &'a [u8],
}

impl Cells<'_> {
    fn all(self, test: impl Fn(&[u8]) -> bool) -> bool {
        (self.splitter.values(self.text, 0)).all(|cell| test(&cell))
    }

    /// Whether any cell from the one at `first` on has text.
    fn is_filled_from(self, first: usize) -> bool {
        (self.splitter.values(self.text, first)).any(|cell| !is_blank(&cell))
    }
}

/// The cells with this name: those that match exactly, or else those in another letter case.
pub fn cells_named(cells: &[String], name: &str) -> Vec<usize> {
    let find = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..cells.len())
            .filter(|&index| matches(&cells[index]))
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
