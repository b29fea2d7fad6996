//! Adblock's rules. A later one can cancel an earlier one, so they are gathered, and become entries
//! only after the last input.

use std::collections::HashSet;

use memchr::memchr_iter;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Rule<Text> {
    pub name: Text,
    /// Whether it applies to the names beneath too.
    pub covers: bool,
    pub allows: bool,
    /// Whether it is a zone's `*.name`, which is not meant for the name itself.
    pub is_wildcard: bool,
    /// Whether it is a `$badfilter`, which only cancels the rule that is otherwise the same.
    pub cancels: bool,
    /// A bit for each of [`OPTIONS`].
    pub options: u8,
}

/// The options that can leave a rule applying to a whole domain.
pub const OPTIONS: [&[u8]; 5] = [b"important", b"popup", b"all", b"doc", b"document"];
pub const IMPORTANT: u8 = 1;
pub const POPUP: u8 = 2;

#[derive(Default)]
pub struct Rules {
    /// A line `.name` for each `||name^`, which nearly all rules are.
    plain: Vec<u8>,
    others: Vec<Rule<Vec<u8>>>,
}

/// What the rules of several lists come to, with an entry to a line.
#[derive(Debug, Default, PartialEq)]
pub struct Settled {
    /// For each list.
    pub listed: Vec<Vec<u8>>,
    pub allowed: Vec<u8>,
    /// Each name that stays as it is while all beneath it are allowed, which no entry can say.
    pub unsayable: Vec<Vec<u8>>,
}

impl Rules {
    #[inline]
    pub fn add(&mut self, rule: Rule<&[u8]>) {
        if rule.is_plain() && !rule.cancels {
            return write_entry(rule.name, true, &mut self.plain);
        }
        self.others.push(Rule {
            name: rule.name.to_ascii_lowercase(),
            covers: rule.covers,
            allows: rule.allows,
            is_wildcard: rule.is_wildcard,
            cancels: rule.cancels,
            options: rule.options,
        });
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.others.is_empty()
    }

    pub fn extend(&mut self, later: &Self) {
        self.plain.extend(&later.plain);
        self.others.extend_from_slice(&later.others);
    }

    /// A rule of any list may cancel or outrank one of another.
    pub fn settle(lists: Vec<Self>) -> Settled {
        let (plain, others): (Vec<_>, Vec<_>) =
            lists.into_iter().map(|it| (it.plain, it.others)).unzip();
        let cancelling = others.iter().flatten().filter(|rule| rule.cancels);
        let cancelled = HashSet::<_>::from_iter(cancelling.map(|rule| Rule {
            cancels: false,
            ..rule.clone()
        }));
        let rules = (others.iter().enumerate())
            .flat_map(|(list, rules)| rules.iter().map(move |rule| (list, rule)))
            .filter(|(_, rule)| !rule.cancels && !cancelled.contains(rule));
        let mut settled = Settled {
            listed: plain,
            ..Settled::default()
        };
        let names = cancelled.iter().filter(|rule| rule.is_plain());
        let names: HashSet<_> = names.map(|rule| &rule.name).collect();
        for entries in settled.listed.iter_mut().filter(|_| !names.is_empty()) {
            let lines = entries.split_inclusive(|&byte| byte == b'\n');
            let is_kept =
                |line: &&[u8]| !names.contains(&line[1..line.len() - 1].to_ascii_lowercase());
            *entries = lines.filter(is_kept).flatten().copied().collect();
        }
        let is_important = |rule: &Rule<_>| rule.options & IMPORTANT != 0;
        let (mut firm, mut freed) = (HashSet::new(), HashSet::new());
        for (_, rule) in rules.clone() {
            if is_important(rule) && !rule.allows {
                firm.insert((&rule.name[..], rule.covers));
            } else if rule.allows && !rule.is_wildcard {
                freed.insert(&rule.name);
            }
        }
        for (list, rule @ Rule { name, covers, .. }) in rules {
            let parents = memchr_iter(b'.', name).map(|dot| (&name[dot + 1..], true));
            let mut above = [(&name[..], true), (name, *covers)]
                .into_iter()
                .chain(parents);
            if !rule.allows {
                write_entry(name, *covers, &mut settled.listed[list]);
            } else if rule.is_wildcard && !freed.contains(name) {
                settled.unsayable.push(name.clone());
            } else if is_important(rule) || !above.any(|it| firm.contains(&it)) {
                write_entry(name, *covers, &mut settled.allowed);
            }
        }
        settled
    }
}

impl<Text> Rule<Text> {
    fn is_plain(&self) -> bool {
        self.covers && !self.allows && self.options == 0
    }
}

#[inline]
fn write_entry(name: &[u8], covers: bool, lines: &mut Vec<u8>) {
    lines.extend(covers.then_some(b'.'));
    lines.extend_from_slice(name);
    lines.push(b'\n');
}
