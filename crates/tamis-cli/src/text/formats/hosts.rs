//! The syntaxes in which lists of domains are published. Each line is read on its own, so one file
//! may mix them.

use memchr::{memchr, memchr2, memmem, memrchr};

use crate::text::entry::{Kind, address, beneath, is_name, is_name_byte, opens_note};
use crate::text::rules::{IMPORTANT, OPTIONS, POPUP, Rule};
use crate::text::scan::words;

pub enum Entry<'a> {
    Name(&'a [u8]),
    /// A name and all beneath it.
    Tree(&'a [u8]),
    Rule(Rule<&'a [u8]>),
}

/// What a line turned out to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// A name, perhaps with a comment.
    Name,
    /// An address and its names.
    Hosts,
    /// A rule of a resolver or a proxy.
    Resolver,
    Adblock,
    /// A comment, or what a program needs around its rules.
    Frame,
    /// A rule that does not simply block or allow a domain.
    LeftOut,
    /// A record whose name has that of its zone appended, which a line alone does not give.
    Absolute,
    /// None of these. It has given no entry, or not all.
    Unknown,
}

/// Gives `add` the entries of `line`, which is trimmed.
#[inline]
pub fn read<'a>(line: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let name_length = line.iter().position(|&byte| !is_name_byte(byte));
    match line.split_at(name_length.unwrap_or(line.len())) {
        ([], [b'|', ..] | [b'@', b'@', ..]) => adblock(line, add),
        ([], [] | [b'[', .., b']'] | [b')', ..]) => Syntax::Frame,
        ([], [b'$', b'A'..=b'Z', ..] | [b'@', b' ' | b'\t', ..]) => Syntax::Frame,
        ([], _) if opens_note(line) => Syntax::Frame,
        (b"server" | b"payload", b":") => Syntax::Frame,
        (b"-", [b' ', item @ ..]) if !item.starts_with(b"-") => {
            match read_item(unquoted(words(item).next().unwrap_or(item)), add) {
                Syntax::Name => Syntax::Resolver,
                other => other,
            }
        }
        (b"address" | b"server" | b"local", [b'=', b'/', rest @ ..]) => dnsmasq(line, rest, add),
        (b"local-zone" | b"local-data", [b':', rest @ ..]) => unbound(line, rest, add),
        (b"zone", [b' ', b'"', rest @ ..]) => {
            let name = &rest[..memchr(b'"', rest).unwrap_or(0)];
            listed(name, true, Syntax::Resolver, add)
        }
        (kind @ (b"domain" | b"full"), [b':', rest @ ..]) if !rest.starts_with(b" ") => listed(
            words(rest).next().unwrap_or(rest),
            kind == b"domain",
            Syntax::Resolver,
            add,
        ),
        (_, [b',' | b'#', ..]) => read_item(line, add),
        _ => spaced(line, add),
    }
}

/// A line that is a name, or a rule with no blanks in it.
fn read_item<'a>(item: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let (item, note) = item.split_at(memchr(b'#', item).unwrap_or(item.len()));
    let mut cells = item.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    match (cells.next().unwrap_or(item), cells.next()) {
        // Adblock's rules for parts of pages.
        _ if matches!(note, [_, b'#' | b'@' | b'?' | b'$' | b'%', ..]) => Syntax::LeftOut,
        (b"DOMAIN" | b"HOST", Some(name)) => listed(name, false, Syntax::Resolver, add),
        (b"DOMAIN-SUFFIX" | b"HOST-SUFFIX", Some(name)) => {
            listed(name, true, Syntax::Resolver, add)
        }
        (name, None) => listed(name, false, Syntax::Name, add),
        (kind, _) if CLASH_KINDS.iter().any(|it| kind.starts_with(it)) => Syntax::LeftOut,
        _ => Syntax::Unknown,
    }
}

const CLASH_KINDS: [&[u8]; 6] = [
    b"DOMAIN-",
    b"HOST-",
    b"IP-",
    b"PROCESS-",
    b"URL-",
    b"USER-AGENT",
];

/// Adds `name`, and returns `syntax` if it could.
#[inline]
fn listed<'a>(
    name: &'a [u8],
    covers: bool,
    syntax: Syntax,
    add: &mut impl FnMut(Entry<'a>),
) -> Syntax {
    match beneath(name).or(covers.then_some(name)) {
        tree if !is_name(tree.unwrap_or(name)) => return Syntax::Unknown,
        Some(tree) => add(Entry::Tree(tree)),
        None => add(Entry::Name(name)),
    }
    syntax
}

/// A name on its own, a line of a hosts file, or a record of a response policy zone.
#[inline]
fn spaced<'a>(line: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let first = words(line).next().unwrap_or(line);
    let rest = &line[first.len()..];
    let rest = &rest[..memchr(b'#', rest).unwrap_or(rest.len())];
    let mut rest = words(rest).take_while(|word| !opens_note(word)).peekable();
    if rest.peek().is_none() {
        // The numbers of a zone's first record may each have a line, with a comment.
        return match is_duration(first) && line.contains(&b';') {
            true => Syntax::Frame,
            false => listed(unquoted(first), false, Syntax::Name, add),
        };
    }
    let unzoned = &first[..memchr(b'%', first).unwrap_or(first.len())];
    if matches!(first, b"0.0.0.0" | b"127.0.0.1" | b"0") || address(unzoned).is_some() {
        let names = rest.filter(|name| !is_local(name));
        let unknown = names.filter(|it| listed(it, false, Syntax::Hosts, add) == Syntax::Unknown);
        return if unknown.count() == 0 {
            Syntax::Hosts
        } else {
            Syntax::Unknown
        };
    }
    let is_filler = |word: &&[u8]| is_duration(word) || word.eq_ignore_ascii_case(b"IN");
    let mut record = rest.skip_while(is_filler);
    let (kind, target) = (record.next().unwrap_or_default(), record.next());
    let is = |word: &[u8], name: &str| word.eq_ignore_ascii_case(name.as_bytes());
    match target {
        _ if [first, kind].iter().any(|it| is(it, "SOA") || is(it, "NS")) => Syntax::Frame,
        None if is_duration(first) && matches!(kind, [] | b")") => Syntax::Frame,
        Some(_) if memmem::find(first, b".rpz-").is_some() => Syntax::LeftOut,
        Some(_) if first.ends_with(b".") && memmem::find(first, b".rpz").is_some() => {
            Syntax::Absolute
        }
        Some(b"rpz-passthru.") => allowed(first, false, add),
        Some(_) if is(kind, "CNAME") => listed(first, false, Syntax::Resolver, add),
        Some(to) if matches!(kind, b"A" | b"AAAA") && address(to).is_some() => {
            listed(first, false, Syntax::Resolver, add)
        }
        _ => Syntax::Unknown,
    }
}

/// As [`listed`], for an exception.
fn allowed<'a>(name: &'a [u8], covers: bool, add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let rule = Rule {
        name: beneath(name).unwrap_or(name),
        covers: covers || beneath(name).is_some(),
        allows: true,
        is_wildcard: !covers && beneath(name).is_some(),
        ..Rule::default()
    };
    listed(name, covers, Syntax::Resolver, &mut |_| {
        add(Entry::Rule(rule.clone()))
    })
}

fn is_duration(word: &[u8]) -> bool {
    matches!(word, [b'0'..=b'9', ..]) && word.iter().all(|it| b"0123456789smhdwSMHDW".contains(it))
}

/// What hosts files say of the machine itself, before they come to their list.
#[inline]
pub fn is_local(name: &[u8]) -> bool {
    const NAMES: &str = "localhost localhost.localdomain localhost4 localhost4.localdomain4 \
        localhost6 localhost6.localdomain6 local localdomain broadcasthost ipv6-localhost \
        ip6-localhost ip6-loopback ip6-localnet ip6-mcastprefix ip6-allnodes ip6-allrouters \
        ip6-allhosts 0.0.0.0 127.0.0.1";
    let name = name.strip_suffix(b".").unwrap_or(name);
    let start = name
        .first_chunk()
        .map(|start: &[u8; 3]| start.map(|it| it.to_ascii_lowercase()));
    matches!(
        start.as_ref(),
        Some(b"loc" | b"bro" | b"ip6" | b"ipv" | b"0.0" | b"127")
    ) && (NAMES.split(' ')).any(|local| name.eq_ignore_ascii_case(local.as_bytes()))
}

pub fn unquoted(text: &[u8]) -> &[u8] {
    match text {
        [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside,
        _ => text,
    }
}

/// `address=/a/b/target`, of which `rest` is `a/b/target`.
fn dnsmasq<'a>(line: &[u8], rest: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let mut names = words(rest)
        .next()
        .unwrap_or(rest)
        .rsplit(|&byte| byte == b'/');
    // The usual servers are asked for such a name after all.
    let allows = names.next() == Some(b"#") && line.starts_with(b"server");
    let read = names.map(|name| match allows {
        true => allowed(name, true, add),
        false => listed(name, true, Syntax::Resolver, add),
    });
    let worst = read.max_by_key(|&syntax| syntax as u8);
    worst.unwrap_or(Syntax::Unknown)
}

/// `local-zone: "name" type` or `local-data: "name A address"`.
fn unbound<'a>(line: &[u8], rest: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let mut words = (rest.split(|byte| b" \t\"'".contains(byte))).filter(|word| !word.is_empty());
    match (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    ) {
        (name, _) if line.starts_with(b"local-data") => listed(name, false, Syntax::Resolver, add),
        (name, kind) if kind.ends_with(b"transparent") => allowed(name, true, add),
        (_, b"inform" | b"nodefault" | b"noview") => Syntax::LeftOut,
        (name, _) => listed(name, true, Syntax::Resolver, add),
    }
}

/// `||name^` or `|name^`, perhaps after `@@` and before `$options`, as AdGuard's DNS filters have them.
#[inline]
fn adblock<'a>(line: &'a [u8], add: &mut impl FnMut(Entry<'a>)) -> Syntax {
    let pattern = line.strip_prefix(b"@@").unwrap_or(line);
    let (covers, rest) = match pattern {
        [b'|', b'|', b'*', b'.', rest @ ..] | [b'|', b'|', rest @ ..] => (true, rest),
        [b'|', rest @ ..] => (false, rest),
        _ => return Syntax::LeftOut,
    };
    let (name, rest) = match rest.split_at(memchr2(b'^', b'$', rest).unwrap_or(rest.len())) {
        (name, [b'^', rest @ ..]) => (name, rest),
        // Without its caret, a pattern may be the start of a name.
        (name, rest) if covers && !name.ends_with(b".") && Kind::of(name) == Some(Kind::Domain) => {
            (name, rest)
        }
        _ => return Syntax::LeftOut,
    };
    let mut rule = Rule {
        name,
        covers,
        allows: pattern.len() < line.len(),
        ..Rule::default()
    };
    let rest = rest.strip_prefix(b"|").unwrap_or(rest);
    match words(rest).next().unwrap_or_default() {
        [] | [b'#' | b'!', ..] => {}
        [b'$', options @ ..] => {
            for option in options.split(|&byte| byte == b',') {
                match OPTIONS.iter().position(|&known| known == option) {
                    Some(bit) => rule.options |= 1 << bit,
                    None if option == b"badfilter" => rule.cancels = true,
                    None => return Syntax::LeftOut,
                }
            }
        }
        _ => return Syntax::LeftOut,
    }
    if rule.options & !IMPORTANT == POPUP || !is_name(name) {
        return Syntax::LeftOut;
    }
    add(Entry::Rule(rule));
    Syntax::Adblock
}

/// Whether `line` is a URL or an e-mail address, which a filter is asked by its host.
pub fn has_host(line: &[u8]) -> bool {
    let mail_host = memrchr(b'@', line).map(|at| &line[at + 1..]);
    (url_host(line).is_some() || mail_host.is_some_and(is_name)) && words(line).count() == 1
}

/// The host of `line`, if that is a URL.
pub fn url_host(line: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) = line.split_at(memchr(b':', line)?);
    let rest = rest.strip_prefix(b"://").filter(|_| is_name(scheme))?;
    let authority = rest.split(|byte| b"/\\?# \t".contains(byte)).next()?;
    let host = authority.rsplit(|&byte| byte == b'@').next()?;
    host.split(|&byte| byte == b':')
        .next()
        .filter(|host| is_name(host))
}
