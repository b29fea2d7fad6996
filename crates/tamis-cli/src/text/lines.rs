//! The formats in which each line is a row.

use memchr::{memchr, memchr_iter};

use super::{Comment, Error, Fault, Sink, check_length, without_line_end, without_mark};

/// Calls `pick` with each line that is no comment, less its line end, for it to add the keys.
#[inline]
pub fn split(
    sink: &mut Sink,
    comment: Option<&Comment>,
    mut pick: impl FnMut(&[u8], &mut Sink) -> Result<(), Fault>,
) -> Result<(), Error> {
    let text = sink.rest();
    if sink.is_first_line() {
        refuse_carriage_returns(&text[..memchr(b'\n', text).unwrap_or(text.len())])?;
    }
    let mut newlines = memchr_iter(b'\n', text);
    let mut start = 0;
    while start < text.len() {
        let end = newlines.next().map_or(text.len(), |newline| newline + 1);
        let row = &text[start..end];
        start = end;
        check_length(row).map_err(|fault| sink.error(fault))?;
        let line = without_mark(without_line_end(row));
        if comment.is_some_and(|comment| comment.text_of(line).is_some()) {
            sink.pass_over(row.len());
            continue;
        }
        match pick(line, sink) {
            Ok(()) => sink.end_row(row.len()),
            Err(fault) => sink.reject_row(row.len(), fault)?,
        }
    }
    Ok(())
}

/// A file with the line ends of classic Mac OS would otherwise be one long key.
fn refuse_carriage_returns(first_line: &[u8]) -> Result<(), Error> {
    match memchr(b'\r', first_line.trim_ascii_end()) {
        Some(_) => Err(Error::CarriageReturns),
        None => Ok(()),
    }
}
