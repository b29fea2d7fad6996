//! What the entries of published lists look like.

use std::net::{IpAddr, SocketAddr};

use super::scan::all_bytes;

/// The number of digits in MD5, in SHA-1 and in the SHA-2 family.
const DIGEST_LENGTHS: [usize; 6] = [32, 40, 56, 64, 96, 128];

/// Top-level names that are in use outside the root zone, or that it has in punycode.
const OTHER_ENDINGS: &str =
    "example test invalid localhost local onion internal lan рф укр 中国 한국";

/// Top-level names that more often end the name of a file.
const FILE_ENDINGS: &str = "am cc java md mk mov pm ps py rs sh so zip";

/// Those that end the names of files and of domains about as often.
const SHARED_ENDINGS: &str = "ai ml pl pub tf";

/// The keys that can be told from other text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Ip,
    Digest,
    Domain,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Ip, Self::Digest, Self::Domain];

    /// What `text` plainly is. A list may hold odder entries, but they are no evidence.
    pub fn of(text: &[u8]) -> Option<Self> {
        let text = text.trim_ascii();
        // A name that was made harmless, as `a[.]example`, is better refused than taken as text.
        if text.contains(&b'[')
            && let Ok(text) = str::from_utf8(text)
            && text.contains("[.]")
        {
            return Self::of(text.replace("[.]", ".").as_bytes());
        }
        Self::ALL.into_iter().find(|kind| match kind {
            Self::Ip => is_network(text),
            Self::Digest => is_digest(text),
            Self::Domain => is_domain(beneath(text).unwrap_or(text), beneath(text).is_some()),
        })
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Ip => "IP addresses",
            Self::Digest => "digests",
            Self::Domain => "domain names",
        }
    }
}

/// Whether `text` starts with a mark that lists open a comment with.
#[inline]
pub fn opens_note(text: &[u8]) -> bool {
    matches!(
        text,
        [b'#' | b';' | b'!', ..] | [b'/', b'/'] | [b'/', b'/', b' ' | b'\t' | b'/', ..]
    )
}

/// The name of `*.name`, `+.name` or `.name`, as programs write "and all beneath it".
#[inline]
pub fn beneath(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'*' | b'+', b'.', name @ ..] | [b'.', name @ ..] => Some(name),
        _ => None,
    }
}

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'-') | (byte == b'.') | (byte == b'_') | (byte > 0x7f)
}

/// Whether `text` is labels with dots between them. Lists are laxer than DNS about the labels.
#[inline]
pub fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|&first| first != b'.') && all_bytes(text, is_name_byte)
}

/// The last label of a name that has several.
pub fn ending(name: &[u8]) -> Option<&[u8]> {
    let name = name.strip_suffix(b".").unwrap_or(name);
    Some(&name[name.iter().rposition(|&byte| byte == b'.')? + 1..])
}

/// Whether `names` may as well be those of files, as `logo.ai` and `setup.pl` are. One name of three
/// labels, such as `www.a.pl`, settles it.
pub fn may_be_files(names: &[&[u8]]) -> bool {
    let is_among = |endings: &str, name: &[u8]| {
        let ending = ending(name.trim_ascii()).unwrap_or_default();
        (endings.split(' ')).any(|it| it.as_bytes().eq_ignore_ascii_case(ending))
    };
    let shows_domain = |name: &&[u8]| match is_among(SHARED_ENDINGS, name) {
        true => name.iter().filter(|it| b".=:,".contains(it)).count() > 1,
        false => Kind::of(name) == Some(Kind::Domain),
    };
    let shared = names.iter().filter(|name| is_among(SHARED_ENDINGS, name));
    2 * shared.count() > names.len() && !names.iter().any(shows_domain)
}

fn is_domain(text: &[u8], may_be_top_level: bool) -> bool {
    let ending = ending(text).or(may_be_top_level.then_some(text));
    let Some(Ok(ending)) = ending.filter(|_| is_name(text)).map(str::from_utf8) else {
        return false;
    };
    let is_among = |endings: &str| endings.split(' ').any(|it| it.eq_ignore_ascii_case(ending));
    tld::exist_case_insensitive(ending) && !is_among(FILE_ENDINGS) || is_among(OTHER_ENDINGS)
}

pub fn address(text: &[u8]) -> Option<IpAddr> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Whether `text` is like the `/24` of a block.
pub fn is_prefix_length(text: &[u8]) -> bool {
    matches!(text, [b'/', bits @ ..] if matches!(bits.len(), 1..=3) && bits.iter().all(u8::is_ascii_digit))
}

/// An address, a block or a range. Spellings that the library refuses count too, such as `192.0.2.*`,
/// `192.000.002.001` and a range after a label, or their lists would silently be text.
fn is_network(text: &[u8]) -> bool {
    let is_address = |text: &[u8]| {
        let is_octet =
            |it: &[u8]| it == b"*" || str::from_utf8(it).is_ok_and(|it| it.parse::<u8>().is_ok());
        let mut octets = text.split(|&byte| byte == b'.');
        address(text).is_some() || octets.clone().count() == 4 && octets.all(is_octet)
    };
    let at = text.iter().rposition(|byte| matches!(byte, b'/' | b'-'));
    let (first, rest) = text.split_at(at.unwrap_or(text.len()));
    let unlabelled = first.rsplit(|&byte| byte == b':').next().unwrap_or(first);
    match rest {
        [] => is_address(first) || has_port(first),
        [b'-', last @ ..] => (is_address(first) || is_address(unlabelled)) && is_address(last),
        [_, mask @ ..] => is_address(first) && (is_prefix_length(rest) || is_address(mask)),
    }
}

fn has_port(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| text.parse::<SocketAddr>().is_ok())
}

/// Digits alone are more likely a long number.
fn is_digest(text: &[u8]) -> bool {
    DIGEST_LENGTHS.contains(&text.len())
        && text.iter().all(u8::is_ascii_hexdigit)
        && text.iter().any(u8::is_ascii_alphabetic)
}
