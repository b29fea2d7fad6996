//! A list of addresses, digests or domain names: an entry to a line, with comments and notes.

use memchr::memmem;

use super::hosts::{self, Entry, Syntax, unquoted, url_host};
use super::lines;
use crate::text::entry::{
    Kind, beneath, ending, is_name, is_name_byte, is_prefix_length, opens_note,
};
use crate::text::error::{Error, Fault};
use crate::text::options::{Format, Options, Purpose};
use crate::text::rows::{Mark, Sink};
use crate::text::scan::all_bytes;

/// Shorter hexadecimal before a colon or a blank is more likely the start of one key than a digest.
const NOTED_DIGITS: usize = 16;

pub struct List {
    pub kind: Kind,
    /// Whether a line that names no domain is a pattern for a browser, and no mistake.
    pub is_adblock: bool,
}

impl List {
    pub fn split(&self, options: &Options, sink: &mut Sink) -> Result<(), Error> {
        let is_lenient = self.is_adblock || matches!(options.format, Format::Hosts);
        let comment = options.comment.as_ref();
        if !is_lenient && self.is_bare(sink.rest()) {
            return lines::split_whole(sink, comment);
        }
        lines::split(sink, comment, |line, sink| {
            let line = options.uncommented(line).trim_ascii();
            match self.kind {
                Kind::Domain => self.pick_names(line, is_lenient, options, sink),
                Kind::Ip if is_negated(line) && options.purpose != Purpose::Query => {
                    Err(Fault::Negated)
                }
                _ if line.is_empty() || opens_note(line) => Ok(()),
                kind => pick_entry(line, kind, sink),
            }
        })
    }

    /// Whether each line of `text` is its own key, as in most lists, which saves reading them.
    fn is_bare(&self, text: &[u8]) -> bool {
        let is_end = |byte| (byte == b'\n') | (byte == b'\r');
        match self.kind {
            Kind::Ip => all_bytes(text, |it| is_name_byte(it) | is_end(it) | (it == b':')),
            Kind::Digest => all_bytes(text, |it| it.is_ascii_hexdigit() | is_end(it)),
            Kind::Domain => {
                all_bytes(text, |it| is_name_byte(it) & it.is_ascii() | is_end(it))
                    && !text.starts_with(b".")
                    && memmem::find(text, b"\n.").is_none()
            }
        }
    }

    #[inline]
    fn pick_names(
        &self,
        line: &[u8],
        is_lenient: bool,
        options: &Options,
        sink: &mut Sink,
    ) -> Result<(), Fault> {
        // A query is the library's to judge.
        let is_query = options.purpose == Purpose::Query && !is_lenient;
        let is_opaque = options.lacks_covering && !is_lenient && beneath(line).is_some();
        if is_opaque || is_query && hosts::has_host(line) {
            sink.key(line);
            return Ok(());
        }
        let (lists_entries, mut is_left_out) = (options.lists_entries(), false);
        let is_pattern = self.is_adblock && (is_name(line) || line.starts_with(b"."));
        let syntax = match is_pattern && Kind::of(line.strip_prefix(b".").unwrap_or(line)).is_none()
        {
            true => Syntax::LeftOut,
            false => hosts::read(line, &mut |entry| match entry {
                Entry::Name(name) if is_lenient && hosts::is_local(name) => {}
                Entry::Tree(name) if lists_entries => sink.copied_key(b".", name),
                Entry::Rule(rule) if lists_entries => sink.rule(rule),
                Entry::Rule(rule) if rule.allows || rule.cancels => is_left_out = true,
                Entry::Rule(rule) => sink.key(rule.name),
                Entry::Name(name) | Entry::Tree(name) => sink.key(name),
            }),
        };
        if syntax == Syntax::Unknown && !self.is_adblock && !sink.row_has_key() {
            let (name, note) = split_note(line, Kind::Domain);
            let noted = Some(name).filter(|it| is_name(it) && ending(it).is_some());
            let noted = noted.filter(|_| !holds(note, Kind::Domain));
            // One page of a host is no reason to list all of it, unless the options say so.
            let is_page = line
                .split(|&byte| byte == b'/')
                .nth(3)
                .is_some_and(|it| !it.is_empty());
            let host = url_host(line).filter(|_| is_lenient || is_query || !is_page);
            if let Some(name) = host.or(noted).or(is_query.then_some(line)) {
                sink.key(name);
                return Ok(());
            }
        }
        match syntax {
            Syntax::Absolute => return Err(Fault::AbsoluteName),
            Syntax::Unknown if !is_lenient => return Err(Fault::Unfit(Kind::Domain)),
            Syntax::Unknown | Syntax::LeftOut => sink.mark(Mark::LeftOut),
            _ if is_left_out => sink.mark(Mark::LeftOut),
            _ => {}
        }
        Ok(())
    }
}

/// Whether `line` is like `!10.1.0.0/16`, which to pf and Postfix is an exception.
#[inline]
fn is_negated(line: &[u8]) -> bool {
    line.strip_prefix(b"!").is_some_and(|rest| {
        let rest = rest.trim_ascii_start();
        let (entry, note) = split_note(rest, Kind::Ip);
        let is_prose = rest.len() + 1 < line.len() && note.len() > 1;
        !is_prose && Kind::of(entry) == Some(Kind::Ip)
    })
}

/// Whether the entry is well spelled is the library's to judge.
#[inline]
fn pick_entry(line: &[u8], kind: Kind, sink: &mut Sink) -> Result<(), Fault> {
    let (entry, note) = split_note(line, kind);
    match entry {
        _ if kind == Kind::Digest && entry.len() < NOTED_DIGITS && !note.is_empty() => {
            sink.key(line)
        }
        [] => sink.key(line),
        _ if is_prefix_length(note.trim_ascii_start()) => sink.key(line),
        _ if holds(note, kind) => return Err(Fault::Unfit(kind)),
        _ => sink.key(entry),
    }
    Ok(())
}

#[inline]
fn ends_entry(byte: u8, kind: Kind) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'#') || byte == b':' && kind == Kind::Digest
}

/// The entry that `line` starts with, and what follows it unless that is marked as a comment.
#[inline]
pub fn split_note(line: &[u8], kind: Kind) -> (&[u8], &[u8]) {
    let end_from = |start: usize| {
        let length = line[start..]
            .iter()
            .position(|&byte| ends_entry(byte, kind));
        length.map_or(line.len(), |length| start + length)
    };
    let mut end = end_from(0);
    if kind == Kind::Ip
        && matches!(
            line[end..],
            [b' ', b'-', b' ', b'0'..=b':' | b'a'..=b'f', ..]
        )
    {
        end = end_from(end + 3);
    }
    // `sha256sum` puts a backslash before the digest of a file whose name it escapes.
    let start = usize::from(kind == Kind::Digest && line.starts_with(b"\\"));
    let (entry, note) = (unquoted(&line[start..end]), &line[end..]);
    match !note.starts_with(b";") && opens_note(note.trim_ascii_start()) {
        true => (entry, b""),
        false => (entry, note),
    }
}

/// Whether `note` has a second entry, which would be lost. A file may be named after its digest.
#[inline]
fn holds(note: &[u8], kind: Kind) -> bool {
    let is_file_name = kind == Kind::Digest && matches!(note, [b' ', b' ' | b'*', ..]);
    let mut parts = note.split(|&byte| ends_entry(byte, kind));
    !note.is_empty() && !is_file_name && parts.any(|part| Kind::of(unquoted(part)) == Some(kind))
}
