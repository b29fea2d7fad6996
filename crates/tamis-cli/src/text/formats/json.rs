//! JSON lines: an object a line, with one field as its key. The other fields are only skipped.

use std::fmt;

use memchr::{memchr, memchr2};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::de::{SliceRead, StrRead};
use serde_json::value::RawValue;

use crate::text::bytes::Buffer;
use crate::text::error::{Error, Fault};
use crate::text::options::{Comment, Options};
use crate::text::rows::{Mark, Sink};
use crate::text::scan::{SEARCH_BYTES, is_blank, without_mark};

/// Adds the value at `path` in `line` as a key: a string decoded, and a number as it is spelled.
pub fn pick(
    line: &[u8],
    path: &str,
    comment: Option<&Comment>,
    sink: &mut Sink,
) -> Result<(), Fault> {
    if is_blank(line) {
        return Ok(());
    }
    let strict;
    let found = match find(line, path, comment) {
        Err(_) => {
            strict = without_nan(line);
            find(&strict, path, comment)
        }
        found => found,
    };
    let Some(value) = found? else {
        sink.mark(Mark::AbsentField);
        return Ok(());
    };
    match value.get().as_bytes() {
        b"null" => {}
        [b'"', string @ .., b'"'] if memchr(b'\\', string).is_none() => {
            sink.key_unless_blank(string)
        }
        [b'"', ..] => {
            let string: String = serde_json::from_str(value.get()).map_err(|error| {
                Fault::Json(format!("{path:?} is not Unicode: {}", cause(&error)))
            })?;
            sink.key_unless_blank(string.as_bytes());
        }
        [b'{', ..] => {
            return Err(Fault::Json(format!(
                "{path:?} is an object, not a key or a value; name a field of it after a dot"
            )));
        }
        [b'[', ..] => {
            return Err(Fault::Json(format!(
                "{path:?} is an array, not a key or a value"
            )));
        }
        spelling => sink.key(spelling),
    }
    Ok(())
}

fn find<'t>(
    line: &'t [u8],
    path: &str,
    comment: Option<&Comment>,
) -> Result<Option<&'t RawValue>, Fault> {
    if path.is_empty() {
        let value = serde_json::from_slice(line).map(Some);
        return value.map_err(|error| Fault::Json(format!("not JSON: {}", cause(&error))));
    }
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(Fault::Json("not a JSON object".into()));
    }
    // One check of the whole line is quicker than one of each name. A line that fails it may still
    // have a good key.
    match str::from_utf8(line) {
        Ok(text) => find_with(StrRead::new(text), line, path, comment),
        Err(_) => find_with(SliceRead::new(line), line, path, comment),
    }
}

fn find_with<'t>(
    reader: impl serde_json::de::Read<'t>,
    line: &[u8],
    path: &str,
    comment: Option<&Comment>,
) -> Result<Option<&'t RawValue>, Fault> {
    let mut parser = serde_json::Deserializer::new(reader);
    let found = parser.deserialize_map(Path(path.as_bytes()));
    let starts_comment = |error: &serde_json::Error| {
        let at = error.column().saturating_sub(1).min(line.len());
        comment.is_some_and(|comment| comment.find(line, at) == Some(at))
    };
    found
        .and_then(|value| match parser.end() {
            Err(error) if !starts_comment(&error) => Err(error),
            _ => Ok(value),
        })
        .map_err(|error| match error.is_data() {
            true => Fault::Json(format!("an array lies on the way to {path:?}; give the number of an element after a dot, from 0")),
            false => Fault::Json(format!(
                "not JSON: {} at column {}",
                cause(&error),
                error.column()
            )),
        })
}

/// `line` with a null for each `NaN` and `Infinity`, which Python writes and JSON lacks.
#[cold]
fn without_nan(mut line: &[u8]) -> Vec<u8> {
    let (mut strict, mut in_string) = (Vec::new(), false);
    while let [byte, ..] = *line {
        let word = ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|it| line.starts_with(it.as_bytes()));
        let word = word.filter(|_| !in_string);
        let length = word.map_or(1 + usize::from(byte == b'\\' && line.len() > 1), str::len);
        strict.extend(word.map_or(&line[..length], |_| b"null"));
        (line, in_string) = (&line[length..], in_string ^ (byte == b'"'));
    }
    strict
}

/// The message of `error` without its line, which is always the first.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.split(" at line ").next().unwrap_or_default().into()
}

/// Finds the value at a path such as `user.id` or `tags.0`. A dot may also be part of a name, as in the logs
/// of Zeek. Of two fields that fit, the last counts, as in `jq`.
struct Path<'p>(&'p [u8]);

impl<'de> DeserializeSeed<'de> for Path<'_> {
    type Value = Option<&'de RawValue>;

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<Self::Value, D::Error> {
        value.deserialize_any(self)
    }
}

/// A path leads nowhere through a value that has no fields.
macro_rules! no_fields_in {
    ($($visit:ident($($value:ty)?)),+) => {$(
        fn $visit<E: de::Error>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok(None)
        }
    )+};
}

impl<'de> Visitor<'de> for Path<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(rest) = object.next_key_seed(Name(self.0))? {
            match rest {
                Some([]) => found = Some(object.next_value()?),
                Some([b'.', rest @ ..]) => found = object.next_value_seed(Path(rest))?.or(found),
                _ => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut steps = self.0.splitn(2, |&byte| byte == b'.');
        let index = steps
            .next()
            .and_then(|it| str::from_utf8(it).ok()?.parse::<usize>().ok());
        let index = index.ok_or_else(|| de::Error::custom("no index"))?;
        for _ in 0..index {
            if array.next_element::<IgnoredAny>()?.is_none() {
                return Ok(None);
            }
        }
        let found = match steps.next() {
            Some(rest) => array.next_element_seed(Path(rest))?.flatten(),
            None => array.next_element()?,
        };
        while array.next_element::<IgnoredAny>()?.is_some() {}
        Ok(found)
    }

    no_fields_in!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}

/// Reads the name of a field, and gives what follows it in a path that starts with it.
struct Name<'p>(&'p [u8]);

impl<'de, 'p> DeserializeSeed<'de> for Name<'p> {
    type Value = Option<&'p [u8]>;

    fn deserialize<D: Deserializer<'de>>(self, name: D) -> Result<Self::Value, D::Error> {
        name.deserialize_bytes(self)
    }
}

impl<'p> Visitor<'_> for Name<'p> {
    type Value = Option<&'p [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    #[inline]
    fn visit_bytes<E: de::Error>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(self.0.strip_prefix(name))
    }
}

/// The path of each field of the object in `row`, with its value or, of an array, its first string.
pub fn fields(row: &[u8]) -> Vec<(String, String)> {
    fn collect(value: Value, path: String, fields: &mut Vec<(String, String)>) {
        match value {
            Value::Object(object) if path.len() < 200 => {
                for (name, value) in object {
                    collect(value, format!("{path}.{name}"), fields);
                }
            }
            _ if path.is_empty() => {}
            Value::String(text) => fields.push((path[1..].into(), text)),
            Value::Number(number) => fields.push((path[1..].into(), number.to_string())),
            Value::Array(items) if matches!(items[..], [Value::String(_), ..]) => {
                fields.push((
                    path[1..].into(),
                    items[0].as_str().unwrap_or_default().into(),
                ));
            }
            _ => fields.push((path[1..].into(), String::new())),
        }
    }
    let mut fields = Vec::new();
    // An object in memory is many times the size of its text.
    if row.len() <= SEARCH_BYTES {
        let object = serde_json::from_slice(&without_nan(without_mark(row)));
        collect(object.unwrap_or_default(), String::new(), &mut fields);
    }
    fields
}

/// The first paths of [`fields`], for a message.
pub fn field_names(row: &[u8]) -> Vec<String> {
    Vec::from_iter(
        fields(row)
            .iter()
            .take(40)
            .map(|(path, _)| format!("{path:.80}")),
    )
}

/// Whether `line` starts as a JSON object does.
pub fn opens_object(line: &[u8]) -> bool {
    let inside = without_mark(line).trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| matches!(inside.trim_ascii_start(), [] | [b'"' | b'}', ..]))
}

/// Whether at least half of the lines of `text` are objects.
pub fn prevails(text: &[u8]) -> bool {
    let lines = || filled_lines(text, None);
    2 * lines().filter(|line| opens_object(line)).count() >= lines().count()
}

/// Whether the input is JSON lines. It reads as little as it takes to tell, and takes nothing.
pub fn starts(buffer: &mut Buffer, path: &str, options: &Options) -> Result<bool, Error> {
    let comment = options.comment.as_ref();
    loop {
        let text = buffer.pending();
        let is_last_look = buffer.at_end() || text.len() >= SEARCH_BYTES;
        let is_whole = |line: &&[u8]| is_last_look || memchr2(b'\n', b'\r', line).is_some();
        let mut lines = filled_lines(text, comment).take_while(is_whole);
        match (lines.next(), lines.next()) {
            (Some(first), _) if !opens_object(first) => return Ok(false),
            (Some(first), _) if !matches!(find(without_mark(first), path, comment), Ok(None)) => {
                return Ok(true);
            }
            // One object that lacks the field may be a note above a CSV header.
            (Some(_), Some(second)) => return Ok(opens_object(second)),
            (first, _) if is_last_look => return Ok(first.is_some()),
            _ => {}
        }
        drop(lines);
        buffer.fill()?;
    }
}

fn filled_lines<'t>(text: &'t [u8], comment: Option<&Comment>) -> impl Iterator<Item = &'t [u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
        .filter(move |line| {
            let line = without_mark(line);
            !is_blank(line) && comment.is_none_or(|comment| comment.text_of(line).is_none())
        })
}
