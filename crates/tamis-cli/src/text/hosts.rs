//! The names in the three shapes that lists of domains are published in: hosts files, a name a
//! line, and Adblock's rules. Each line is read on its own, so one file may mix them.

use std::net::IpAddr;

use memchr::memchr;

use super::{Mark, Sink, words};

/// What hosts files say of the machine itself, before they come to their list.
const LOCAL_NAMES: [&str; 19] = [
    "localhost",
    "localhost.localdomain",
    "localhost4",
    "localhost4.localdomain4",
    "localhost6",
    "localhost6.localdomain6",
    "local",
    "localdomain",
    "broadcasthost",
    "ip6-localhost",
    "ip6-loopback",
    "ip6-localnet",
    "ip6-mcastprefix",
    "ip6-allnodes",
    "ip6-allrouters",
    "ip6-allhosts",
    "ipv6-localhost",
    "0.0.0.0",
    "127.0.0.1",
];

/// The options of an Adblock rule that leave it blocking the whole domain.
const WHOLE_DOMAIN_OPTIONS: [&[u8]; 4] = [b"all", b"doc", b"document", b"important"];

/// Adds the names that `line` lists as keys.
pub fn pick(line: &[u8], sink: &mut Sink) {
    let line = line.trim_ascii();
    let is_understood = match line {
        // Rules that hide parts of every page.
        [b'#', b'#', b'.' | b'[', ..] => false,
        [] | [b'#', ..] | [b'[', .., b']'] => true,
        _ if opens_note(line) => true,
        [b'|', b'|', rule @ ..] => {
            blocked_domain(rule).is_some_and(|name| add_with_subdomains(name, sink))
        }
        _ => add_listed(line, sink),
    };
    if !is_understood {
        sink.mark(Mark::OtherRule);
    }
}

/// Adds the names after an address, or a name on its own, and says whether that was all.
fn add_listed(line: &[u8], sink: &mut Sink) -> bool {
    let first = words(line).next().unwrap_or(line);
    let rest = &line[first.len()..];
    let names = words(&rest[..memchr(b'#', rest).unwrap_or(rest.len())]);
    let mut names = names.take_while(|word| !opens_note(word)).peekable();
    if names.peek().is_none() {
        // Resolvers and proxies write "and all beneath it" in these two ways.
        return match first.strip_prefix(b"*.").or(first.strip_prefix(b".")) {
            Some(name) => add_with_subdomains(name, sink),
            None => add(first, sink),
        };
    }
    is_address(first) && names.filter(|name| !add(name, sink)).count() == 0
}

/// The marks of a comment other than `#`. Adblock has rules that start with `//`, but no space.
fn opens_note(text: &[u8]) -> bool {
    matches!(
        text,
        [b';' | b'!', ..] | [b'/', b'/'] | [b'/', b'/', b' ' | b'\t', ..]
    )
}

/// The name of a rule `||name^`, given what follows the bars.
fn blocked_domain(rule: &[u8]) -> Option<&[u8]> {
    let (name, rest) = rule.split_at(memchr(b'^', rule)?);
    let is_whole = match words(&rest[1..]).next().unwrap_or_default() {
        [] | [b'|'] | [b'#' | b'!', ..] => true,
        [b'$', options @ ..] => (options.split(|&byte| byte == b','))
            .all(|option| WHOLE_DOMAIN_OPTIONS.contains(&option)),
        _ => false,
    };
    is_whole.then_some(name)
}

/// As [`add`], but leaves out a top-level name: no check asks for one, so it would block nothing.
fn add_with_subdomains(name: &[u8], sink: &mut Sink) -> bool {
    name.strip_suffix(b".").unwrap_or(name).contains(&b'.') && add(name, sink)
}

/// Adds `name` unless it is local, and says whether it is a name at all.
fn add(name: &[u8], sink: &mut Sink) -> bool {
    let bare = name.strip_suffix(b".").unwrap_or(name);
    if !is_name(bare) {
        return false;
    }
    if !(LOCAL_NAMES.iter()).any(|local| bare.eq_ignore_ascii_case(local.as_bytes())) {
        sink.key(name);
    }
    true
}

/// Whether `text` is labels with dots between them. Lists are laxer than DNS about the labels.
pub fn is_name(text: &[u8]) -> bool {
    let is_allowed =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0x80..);
    (text.split(|&byte| byte == b'.'))
        .all(|label| !label.is_empty() && label.iter().all(is_allowed))
}

/// Whether `text` is an IP address, perhaps with a zone, or the `0` that some lists shorten it to.
pub fn is_address(text: &[u8]) -> bool {
    let address = &text[..memchr(b'%', text).unwrap_or(text.len())];
    matches!(address, b"0.0.0.0" | b"127.0.0.1" | b"0")
        || str::from_utf8(address).is_ok_and(|address| address.parse::<IpAddr>().is_ok())
}
