//! Prints a row with one more field, which stays one field whatever it holds.

use std::io::Write;

use memchr::{memmem, memrchr};
use serde::de::IgnoredAny;

use super::formats::cells::{NO_DELIMITER, Splitter};
use super::formats::table::cells_named;
use super::options::Delimiter;
use super::parser::{Layout, Parser};
use super::scan::{without_line_end, without_mark};

/// Many objects have a `value` of their own, and no header tells whether a later one will.
const JSON_NAME: &str = "\"tamis_value";

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Int(u32),
    Text(&'a str),
}

/// By default it adds a tab and the value.
pub struct Appender {
    shape: Shape,
    delimiter: Delimiter,
    has_quotes: bool,
    allows_formulas: bool,
}

enum Shape {
    Line,
    /// With the names of its columns.
    Table(Box<Splitter>, Vec<String>),
    Objects {
        has_comments: bool,
    },
    /// JSON strings or numbers.
    Elements,
}

impl Default for Appender {
    fn default() -> Self {
        Self {
            shape: Shape::Line,
            delimiter: Delimiter::Byte(b'\t'),
            has_quotes: false,
            allows_formulas: false,
        }
    }
}

impl Appender {
    pub(super) fn new(Parser { layout, options }: &Parser) -> Self {
        let mut new = Self {
            allows_formulas: options.allows_formulas,
            ..Self::default()
        };
        match layout {
            Layout::Lines | Layout::List(_) => {}
            &Layout::Field(_, delimiter @ Delimiter::Byte(b',' | b';' | b'|')) => {
                (new.delimiter, new.has_quotes) = (delimiter, !options.ignores_quotes);
            }
            Layout::Field(_, Delimiter::Blank) => new.delimiter = Delimiter::Blank,
            Layout::Field(..) => {}
            Layout::Json(paths) if paths[0].is_empty() => new.shape = Shape::Elements,
            Layout::Json(_) => {
                let has_comments = options.comment.is_some();
                new.shape = Shape::Objects { has_comments };
            }
            Layout::Table(table) => {
                new.shape = Shape::Table(table.splitter().into(), table.names().into());
                new.has_quotes = table.dialect().has_quotes;
                if table.dialect().delimiter != NO_DELIMITER {
                    new.delimiter = table.dialect().delimiter;
                }
            }
        }
        new
    }

    /// `header` with a name for the new column that no other has.
    pub(super) fn widened(mut self, header: &[u8]) -> Vec<u8> {
        let (mut name, mut number, mut widened) = (String::from("value"), 1, Vec::new());
        while matches!(&self.shape, Shape::Table(_, names) if !cells_named(names, &name).is_empty())
        {
            number += 1;
            name = format!("value_{number}");
        }
        self.write(header, Value::Text(&name), &mut widened);
        widened
    }

    /// Appends `row` with `value` to `output`, as a line.
    pub fn write(&mut self, row: &[u8], value: Value, output: &mut Vec<u8>) {
        let line = without_line_end(row);
        let (mut at, mut delimiter_count) = (line.len(), 1);
        match &mut self.shape {
            Shape::Line => {}
            // A row may lack empty cells at its end, or have more of them, or a comment.
            Shape::Table(splitter, names) => {
                if splitter.split(row, true).is_ok() && splitter.comment_in(row).is_none() {
                    at = splitter.end_of_cells(names.len()).unwrap_or(at);
                    delimiter_count += names.len().saturating_sub(splitter.cell_count());
                }
            }
            Shape::Objects { has_comments } => {
                let object = if *has_comments {
                    first_json(line)
                } else {
                    line
                };
                at = memrchr(b'}', object).unwrap_or(at);
            }
            Shape::Elements => output.extend(br#"{"key":"#),
        }
        output.extend(&row[..at]);
        match (&self.shape, self.delimiter) {
            (Shape::Objects { .. } | Shape::Elements, _) => write_member(line, value, output),
            (_, delimiter) => {
                let byte = match delimiter {
                    Delimiter::Byte(byte) => byte,
                    Delimiter::Blank => b'\t',
                };
                output.extend(std::iter::repeat_n(byte, delimiter_count));
                match value {
                    Value::Int(int) => drop(write!(output, "{int}")),
                    Value::Text(text) => self.write_text(text, output),
                }
            }
        }
        output.extend(matches!(self.shape, Shape::Elements).then_some(b'}'));
        output.extend(&row[at..]);
        output.extend((!row.ends_with(b"\n")).then_some(b'\n'));
    }

    fn write_text(&self, text: &str, output: &mut Vec<u8>) {
        let delimiter = char::from(match self.delimiter {
            Delimiter::Byte(byte) => byte,
            Delimiter::Blank => b' ',
        });
        let is_plain = |it: char| it != delimiter && (it.is_alphanumeric() || "_.-".contains(it));
        if text.chars().all(is_plain) && !text.starts_with('-') {
            return output.extend(text.as_bytes());
        }
        output.extend(self.has_quotes.then_some(b'"'));
        let is_cell = self.has_quotes || matches!(self.shape, Shape::Table(..));
        output.extend((is_cell && !self.allows_formulas && is_formula(text)).then_some(b'\''));
        for character in text.chars() {
            match (character, self.has_quotes) {
                ('"', true) => output.extend(br#""""#),
                ('\t' | '\n' | '\r', true) => output.push(character as u8),
                ('\t' | '\n' | '\r' | '\\', false) => {
                    output.extend((character as u8).escape_ascii())
                }
                (_, has_quotes)
                    if is_control(character) || character == delimiter && !has_quotes =>
                {
                    output.extend(escaped(character).as_bytes())
                }
                _ => output.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        output.extend(self.has_quotes.then_some(b'"'));
    }
}

/// Whether a spreadsheet would run `cell`, as it does even in quotes, but not after an apostrophe.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start();
    cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err()
}

/// `line` without what follows its JSON.
fn first_json(line: &[u8]) -> &[u8] {
    let json = without_mark(line);
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => &line[..line.len() - json.len() + values.byte_offset()],
        _ => line,
    }
}

/// Appends a last member for `object`, which may have those of earlier runs.
fn write_member(object: &[u8], value: Value, output: &mut Vec<u8>) {
    let _ = match memmem::find_iter(object, JSON_NAME).count() {
        0 => write!(output, ",{JSON_NAME}\":"),
        taken => write!(output, ",{JSON_NAME}_{}\":", taken + 1),
    };
    let _ = match value {
        Value::Int(int) => write!(output, "{int}"),
        Value::Text(text) => {
            let string = serde_json::Value::from(text).to_string();
            output.write_all(without_controls(&string).as_bytes())
        }
    };
}

/// `text` with what a terminal would obey, or would reorder text by, as the escapes of JSON.
///
/// Notes and values come with a filter's file, so from anybody.
pub fn without_controls(text: &str) -> String {
    text.chars().fold(String::new(), |mut shown, character| {
        match is_control(character) {
            true => shown += &escaped(character),
            false => shown.push(character),
        }
        shown
    })
}

fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(character: char) -> String {
    format!("\\u{:04x}", u32::from(character))
}
