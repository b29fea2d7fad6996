//! One field of each line, as `cut` or `awk` would find it.

use memchr::memchr;

use super::cells::unquote;
use crate::text::error::Fault;
use crate::text::options::{Delimiter, Options, Purpose};
use crate::text::rows::{Mark, Sink};
use crate::text::scan::{is_blank, words};

/// Adds the field at `index` of `line` as a key.
#[inline]
pub fn pick(
    line: &[u8],
    index: usize,
    delimiter: Delimiter,
    options: &Options,
    sink: &mut Sink,
) -> Result<(), Fault> {
    let bare = options.uncommented(line);
    match nth_field(bare, index, delimiter) {
        Ok(field) if !is_blank(field) => sink.key(match field {
            [b'\\', digest @ ..] if index == 0 && is_escaped_sum(digest, line) => digest,
            _ => field,
        }),
        _ if is_blank(bare) => {}
        Ok(_) => sink.mark(Mark::BlankField),
        Err(1) if options.purpose == Purpose::Except && options.format.part_count() == Some(1) => {
            sink.key(bare)
        }
        Err(found) => return Err(missing(index, found, delimiter)),
    }
    Ok(())
}

/// Adds the field at `index` of `line`, without the quotes that a spreadsheet gave it.
pub fn pick_value(
    line: &[u8],
    index: usize,
    delimiter: Delimiter,
    options: &Options,
    sink: &mut Sink,
) -> Result<(), Fault> {
    let field = nth_field(options.uncommented(line), index, delimiter)
        .map_err(|found| missing(index, found, delimiter))?;
    match field.trim_ascii() {
        field if options.ignores_quotes || !field.starts_with(b"\"") => sink.key(field),
        field @ [_, .., b'"'] => sink.key(&unquote(field)),
        _ => return Err(Fault::SplitValue),
    }
    Ok(())
}

fn missing(index: usize, found: usize, delimiter: Delimiter) -> Fault {
    Fault::MissingField {
        wanted: index + 1,
        found,
        delimiter,
    }
}

/// The field at `index`, or else the number of fields.
#[inline]
fn nth_field(mut line: &[u8], index: usize, delimiter: Delimiter) -> Result<&[u8], usize> {
    let Delimiter::Byte(delimiter) = delimiter else {
        return words(line).nth(index).ok_or_else(|| words(line).count());
    };
    for passed in 0..index {
        line = &line[memchr(delimiter, line).ok_or(passed + 1)? + 1..];
    }
    Ok(&line[..memchr(delimiter, line).unwrap_or(line.len())])
}

/// `sha256sum` and its kin put a backslash before the digest of a file whose name they escape.
#[cold]
fn is_escaped_sum(digest: &[u8], line: &[u8]) -> bool {
    const MD5_DIGITS: usize = 32;
    digest.len() >= MD5_DIGITS
        && digest.iter().all(u8::is_ascii_hexdigit)
        && matches!(line[1 + digest.len()..], [b' ', b' ' | b'*', _, ..])
}
