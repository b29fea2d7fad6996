//! Inputs that are of another shape than their options say, judged by their first lines.
//!
//! Any line is a valid key, so nothing here changes one. A shape is named only when most lines
//! have it: a list of passwords has a few of every shape.

use tamis::{KeyHasher, KeyType};

use crate::text::{
    Block, Comment, Delimiter, Format, Options, is_address, is_name, opens_object, uncommented,
};
use crate::units::excerpt;

const SAMPLE_LINES: usize = 500;
const SAMPLE_LINE_BYTES: usize = 300;

/// Fewer lines than this show a table only if their fields are of a kind that programs write.
const TABLE_LINES: usize = 3;

const COMMENT_PREFIXES: [&str; 3] = ["#", ";", "//"];

/// The number of digits in MD5, in SHA-1 and in the SHA-2 family.
const DIGEST_LENGTHS: [usize; 6] = [32, 40, 56, 64, 96, 128];

/// The two halves of a warning.
pub struct Shape {
    pub description: String,
    pub advice: String,
}

impl Shape {
    fn new(what: &str, example: &str, advice: impl Into<String>) -> Self {
        Self {
            description: format!("{} {what}", excerpt(example.as_bytes())),
            advice: advice.into(),
        }
    }
}

/// The start of the first lines that are not blank, and of their keys.
#[derive(Default)]
pub struct Sample {
    lines: Vec<String>,
    keys: Vec<String>,
    row_count: usize,
}

impl Sample {
    /// Takes from `block` what there is room for, and says whether there was any.
    pub fn extend(&mut self, block: &Block, comment: Option<&Comment>) -> bool {
        let start = |text: &[u8]| -> String {
            String::from_utf8_lossy(&text[..text.len().min(SAMPLE_LINE_BYTES)]).into()
        };
        let room = SAMPLE_LINES - self.row_count;
        for row in block.rows().take(room) {
            self.row_count += 1;
            let line = start(uncommented(row.text(), comment));
            let line = line.trim_start_matches('\u{feff}').trim_ascii();
            self.lines.extend((!line.is_empty()).then(|| line.into()));
            self.keys.extend(row.keys().next().map(start));
        }
        room > 0
    }

    /// The shape that the input seems to have, if `options` do not read it so.
    pub fn judge(&self, options: &Options, hasher: KeyHasher, at_end: bool) -> Option<Shape> {
        // With another type, a line that is no key is an error.
        let is_text = matches!(
            hasher.key_type(),
            None | Some(KeyType::Text | KeyType::Domain)
        );
        let minds_case =
            is_text && hasher.key_type() != Some(KeyType::Domain) && !hasher.ignores_case();
        let comment = self.comment().filter(|_| options.comment.is_none());
        let lines = self.without(comment.map(|(prefix, _)| prefix));
        // What follows a banner says more than the banner.
        if lines.is_empty() && !at_end && self.row_count < SAMPLE_LINES {
            return None;
        }
        let commented = || {
            let (prefix, example) = comment?;
            let advice = format!("to skip comments, use --comment '{prefix}'");
            Some(Shape::new("is taken as data", example, advice))
        };
        // Exceptions may be a plain list beside a table, and are then judged as one.
        let is_list = options.may_be_list
            && !matches!(options.format, Format::Hosts)
            && self.keys.iter().any(|key| self.lines.contains(key));
        let shape = match *if is_list {
            &Format::Lines
        } else {
            &options.format
        } {
            Format::Lines if is_text => web_page(&lines)
                .or_else(|| domain_list(&lines))
                .or_else(|| json_lines(&lines))
                .or_else(|| table(&lines, comment.map(|(prefix, _)| prefix)))
                .or_else(commented),
            Format::Field {
                ref indices,
                delimiter,
            } => web_page(&lines)
                .or_else(|| aligned_by_tabs(&lines, indices[0], delimiter))
                .or_else(|| commented().filter(|_| is_text && self.has_comment_in_a_key(comment))),
            Format::Hosts => web_page(&lines),
            Format::Lines | Format::Column { .. } => None,
        };
        shape.or_else(|| self.upper_case_digests().filter(|_| minds_case))
    }

    /// What comments start with, and a line that has one. Passwords and tags start with `#` too,
    /// so only a mark that stands apart counts, or a rule of them on the first line.
    fn comment(&self) -> Option<(&'static str, &str)> {
        COMMENT_PREFIXES.into_iter().find_map(|prefix| {
            let is_comment = |line: &&String| {
                let mut words = line.split_ascii_whitespace();
                match [words.next(), words.next(), words.next()] {
                    [Some(first), Some(_), _] if first == prefix => true,
                    [_, Some(second), Some(_)] => second == prefix,
                    _ => false,
                }
            };
            let is_rule = |line: &&String| {
                line.starts_with(&prefix.repeat(8))
                    || line.starts_with(prefix) && line.contains(' ')
            };
            let found = self.lines.iter().find(is_comment);
            Some((
                prefix,
                found.or(self.lines.first().filter(is_rule))?.as_str(),
            ))
        })
    }

    /// Whether a comment gave a key, or part of one, as opposed to lying in another field.
    fn has_comment_in_a_key(&self, comment: Option<(&str, &str)>) -> bool {
        comment.is_some_and(|(prefix, _)| {
            let within = format!(" {prefix}");
            self.lines.iter().any(|line| line.starts_with(prefix))
                || self.keys.iter().any(|key| key.contains(&within))
        })
    }

    /// The lines as they would be without comments that start with `prefix`.
    fn without(&self, prefix: Option<&str>) -> Vec<&str> {
        let comment_start = |line: &str| {
            let mut starts = line.match_indices(prefix?).map(|(at, _)| at);
            starts.find(|&at| at == 0 || line[..at].ends_with([' ', '\t']))
        };
        (self.lines.iter())
            .map(|line| line[..comment_start(line).unwrap_or(line.len())].trim_ascii_end())
            .filter(|line| !line.is_empty())
            .collect()
    }

    /// Most programs print digests in lower case, so these would be asked for in vain.
    fn upper_case_digests(&self) -> Option<Shape> {
        let keys: Vec<_> = self.keys.iter().map(String::as_str).collect();
        let example = most(&keys, |key| {
            DIGEST_LENGTHS.contains(&key.len())
                && is_hex(key)
                && key.contains(|c: char| c.is_ascii_uppercase())
        })?;
        Some(Shape::new(
            "looks like a digest, but as text it differs from the same one in lower case",
            example,
            "build the filter with --keys hex",
        ))
    }
}

/// The first of `lines` that passes `test`, if at least four in five do.
fn most<'s>(lines: &[&'s str], test: impl Fn(&str) -> bool) -> Option<&'s str> {
    let mut passing = lines.iter().filter(|line| test(line));
    let first = passing.next()?;
    (5 * (passing.count() + 1) >= 4 * lines.len()).then_some(first)
}

/// What a failed download leaves.
fn web_page(lines: &[&str]) -> Option<Shape> {
    const STARTS: [&str; 5] = ["<!doctype", "<html", "<head>", "<?xml", "404: not found"];
    let first = lines.first()?.to_ascii_lowercase();
    STARTS
        .iter()
        .any(|start| first.starts_with(start))
        .then(|| {
            let what = "starts what looks like an HTML page or a server's error, not a list";
            Shape::new(what, lines[0], "did a download fail?")
        })
}

fn domain_list(lines: &[&str]) -> Option<Shape> {
    let is_entry = |line: &str| {
        let mut words = line.split_ascii_whitespace().map(str::as_bytes);
        words
            .next()
            .is_some_and(|first| first.len() > 1 && is_address(first))
            && (words.next()).is_some_and(|name| {
                is_name(name.strip_suffix(b".").unwrap_or(name))
                    && name.iter().any(u8::is_ascii_alphabetic)
            })
    };
    // Lists for browsers have rules of many other kinds, so a fair share of these will do.
    let is_rule = |line: &&&str| line.starts_with("||") && line.contains('^');
    let rules = || lines.iter().filter(is_rule);
    let uncommented = lines.iter().filter(|line| !line.starts_with('!')).count();
    let first_rule = rules()
        .next()
        .filter(|_| 5 * rules().count() >= uncommented);
    let title = lines.first().filter(|line| line.starts_with("[Adblock"));

    let (what, example) = match (most(lines, is_entry), first_rule.or(title)) {
        (Some(entry), _) => ("a line of a hosts file", entry),
        (None, rule) => ("a line of an Adblock list", *rule?),
    };
    Some(Shape::new(
        &format!("looks like {what}, but is taken whole"),
        example,
        "for the names, use --format hosts",
    ))
}

fn json_lines(lines: &[&str]) -> Option<Shape> {
    Some(Shape::new(
        "looks like a JSON object, but is taken whole",
        most(lines, |line| opens_object(line.as_bytes()))?,
        "for one of its fields, use --column NAME",
    ))
}

fn table(lines: &[&str], comment: Option<&str>) -> Option<Shape> {
    let (delimiter, example) = ['\t', ' ', ',', ';', '|', ':'].into_iter().find_map(|it| {
        let is_row = |line: &str| is_row(line, it, lines.len() >= TABLE_LINES);
        Some((it, most(lines, is_row)?))
    })?;
    let (first, _) = example.split_once(delimiter)?;
    // Rankings start with the rank.
    let is_rank = first.len() < 8 && first.bytes().all(|byte| byte.is_ascii_digit());
    let mut options = format!("--field {}", if is_rank { 2 } else { 1 });
    match delimiter {
        '\t' => {}
        ' ' => options += " --delimiter blank",
        _ => options += &format!(" --delimiter '{delimiter}'"),
    }
    if let Some(prefix) = comment {
        options += &format!(" --comment '{prefix}'");
    }
    Some(Shape::new(
        "looks like a row of a table, but is taken whole",
        example,
        format!("for one part of it, use {options}, or --column NAME if there is a header"),
    ))
}

/// Names, addresses and sentences hold most delimiters too, so each needs its own evidence.
fn is_row(line: &str, delimiter: char, is_one_of_many: bool) -> bool {
    let Some((first, rest)) = line.split_once(delimiter) else {
        return false;
    };
    let first = first.trim_ascii_end().trim_start_matches('\\');
    let is_digest = first.len() >= 8 && is_hex(first);
    let network = first.split('/').next().unwrap_or(first);
    let is_network = network.len() > 1 && is_address(network.as_bytes());
    let has_letter = |text: &str| text.contains(char::is_alphabetic);
    let is_domain = |text: &str| text.contains('.') && has_letter(text) && is_name(text.as_bytes());
    match delimiter {
        '\t' => true,
        ' ' => is_digest && first.len() >= 16 || is_network,
        ':' => is_digest,
        _ if is_digest || is_network => true,
        _ if is_domain(first) || rest.split(delimiter).any(is_domain) => !first.contains('/'),
        _ => is_one_of_many && has_letter(line) && !rest.starts_with(' ') && !first.contains('/'),
    }
}

/// In a table, every line has as many tabs. Where they only line the fields up, the field that is
/// wanted is blank on some lines.
fn aligned_by_tabs(lines: &[&str], index: usize, delimiter: Delimiter) -> Option<Shape> {
    let filled_count = |line: &str| line.split('\t').filter(|it| !it.is_empty()).count();
    let is_gap = |line: &&&str| line.split('\t').nth(index) == Some("");
    let example = lines.iter().find(is_gap)?;
    let is_aligned = lines
        .iter()
        .all(|it| filled_count(it) == filled_count(example));
    (delimiter == Delimiter::Byte(b'\t') && is_aligned && filled_count(example) > index).then(
        || {
            let what = format!("has a blank field {}, and so no key", index + 1);
            Shape::new(
                &what,
                example,
                "to split at runs of tabs, use --delimiter blank",
            )
        },
    )
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
