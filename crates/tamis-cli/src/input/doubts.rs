//! Rows that are valid and yet probably not what the user meant. Only the user can tell.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use memchr::{memchr, memmem};
use tamis::{KeyHasher, KeyType};

use crate::text::{Block, Delimiter, Format, Mark, Options, Purpose, Row, ValueAt, comment_advice};

/// What parts the fields of tables, logs and lists of digests.
const SEPARATORS: &[u8] = b",;\t|: ";

/// The doubts that have had their warning, a bit for each, so that no thread looks for them again.
#[derive(Default)]
pub struct Raised(AtomicU32);

impl Raised {
    /// Whether the doubt of this `bit` is raised for the first time.
    pub fn insert(&self, bit: u32) -> bool {
        self.0.fetch_or(bit, Relaxed) & bit == 0
    }
}

/// The first row of `block` for each doubt not yet `raised`, with its bit and what to say of its key.
pub fn find<'b>(
    block: &'b Block,
    options: &Options,
    rules: &KeyHasher,
    raised: &Raised,
) -> Vec<(u32, Row<'b>, &'static str)> {
    let (mut found, mut bit) = (Vec::new(), 1);
    let mut doubt = |applies: bool, find: &dyn Fn() -> Option<Row<'b>>, explanation| {
        if applies && raised.0.load(Relaxed) & bit == 0 {
            found.extend(find().map(|row| (bit, row, explanation)));
        }
        bit <<= 1;
    };
    let marked = |mark| move || block.marked(mark).map(|(_, row)| row);
    let may_hold = |byte| {
        memchr(byte, block.text())
            .or(memchr(byte, block.decoded_keys()))
            .is_some()
    };
    let row_where = |test: &dyn Fn(&[u8]) -> bool| {
        (block.rows()).find(|row| !row.key_indices().is_empty() && test(row.text()))
    };

    let (last_field, delimiter) = match &options.format {
        Format::Field(indices, Delimiter::Byte(byte)) => (indices.iter().max().copied(), *byte),
        _ => (None, 0),
    };
    let last_field = match options.value {
        Some(ValueAt::Field(index)) => last_field.map(|last| last.max(index)),
        _ => last_field,
    };
    let is_undivided = |row: &[u8]| memchr(delimiter, row).is_none() && has_separator(row);
    let has_open_quote = |row: &[u8]| {
        let mut fields = row
            .split(|&byte| byte == delimiter)
            .take(last_field.unwrap_or(0) + 1);
        fields.any(|it| matches!(it.trim_ascii(), [b'"', rest @ ..] if !rest.contains(&b'"')))
    };
    doubt(
        last_field == Some(0),
        &|| row_where(&is_undivided),
        "is the whole line, which lacks the --delimiter",
    );
    doubt(
        last_field.is_some() && !options.ignores_quotes && may_hold(b'"'),
        &|| row_where(&has_open_quote),
        "may be the wrong field, as --field splits inside quotes; --column reads CSV",
    );
    doubt(
        delimiter == b' ',
        &marked(Mark::BlankField),
        "is blank; to split at runs of spaces, use --delimiter blank",
    );
    doubt(
        true,
        &marked(Mark::Uneven),
        "may be the wrong cell, as its row and the header differ in their number of cells",
    );
    doubt(
        true,
        &marked(Mark::SpansRows),
        "is in a row whose quoted cell spans what look like rows; if quotes are text, use --no-quotes",
    );
    let dotted = || {
        block
            .values()
            .enumerate()
            .filter(|(_, it)| it.contains(&b'.'))
    };
    doubt(
        options.weighs_values && dotted().all(|(_, value)| may_be_thousands(value)),
        &|| Some(block.row_of(dotted().next()?.0 * block.part_count())),
        "has a value whose dot is read as a decimal point; if it marks thousands, remove it",
    );

    // A misspelled key of another type is an error.
    let types = Vec::from_iter(rules.key_types().into_iter().flat_map(|it| it.parts()));
    let is_text = |index| {
        types
            .get(index % block.part_count())
            .is_none_or(|&it| it == KeyType::Text)
    };
    let has_text = types.is_empty() || types.contains(&KeyType::Text);
    let is_compared = has_text && options.purpose != Purpose::Dedup;
    macro_rules! key_where {
        ($test:expr) => {
            &|| {
                let mut keys = block.keys().enumerate();
                let (index, _) = keys.find(|&(index, key)| $test(key) && is_text(index))?;
                Some(block.row_of(index))
            }
        };
    }
    doubt(
        matches!(block.unit(), "value" | "key") && has_text,
        key_where!(|key| memchr(b'\n', key).is_some()),
        "has a line end, so a list of lines cannot spell it",
    );
    doubt(
        is_compared && !rules.trims(),
        key_where!(|key: &[u8]| key.trim_ascii().len() != key.len()),
        "has spaces at either end, which count unless the filter is built with --trim",
    );
    doubt(
        is_compared && !options.ignores_quotes && may_hold(b'"'),
        key_where!(is_quoted),
        match options.format {
            Format::Column(..) => {
                "keeps its quotes; CSV doubles a quote, and puts no backslash before it"
            }
            _ => "is in quotes, which are part of the key; --column reads CSV",
        },
    );
    doubt(
        is_compared && matches!(options.format, Format::Auto) && may_hold(b'#'),
        key_where!(|key| [b" # ", b"\t# "]
            .iter()
            .any(|it| memmem::find(key, *it).is_some())),
        "is taken whole; to drop a note, use --comment '#'",
    );
    doubt(
        is_compared && str::from_utf8(block.text()).is_err(),
        key_where!(|key| str::from_utf8(key).is_err()),
        "is not UTF-8, and matches only these bytes; to convert it, use --encoding",
    );
    doubt(
        is_compared && !rules.ignores_case() && (may_hold(0xcc) || may_hold(0xcd)),
        key_where!(has_loose_accent),
        "has an accent apart from its letter (NFD), and will not match the joined form",
    );
    // Rounding makes distinct ids equal, so it matters to `dedup` as well. Shorter numbers, such as
    // 2.0, are more often versions than ids.
    doubt(
        is_compared || has_text && matches!(options.format, Format::Column(..)),
        key_where!(|key: &[u8]| key.len() > 4 && is_rewritten_number(key)),
        "is how a spreadsheet or a data frame rewrites an id; export ids as text",
    );
    found
}

fn has_separator(text: &[u8]) -> bool {
    (text.trim_ascii().iter()).any(|byte| SEPARATORS.contains(byte))
}

fn may_be_thousands(number: &[u8]) -> bool {
    number.len() <= 7 && matches!(number, [b'1'..=b'9', .., b'.', _, _, _])
}

/// `="007"` is how exports keep a spreadsheet from dropping the zeros.
fn is_quoted(key: &[u8]) -> bool {
    matches!(key.trim_ascii(), [b'"', .., b'"'] | [b'=', b'"', .., b'"'])
}

/// The combining marks U+0300 to U+036F, which names of files on macOS have.
fn has_loose_accent(key: &[u8]) -> bool {
    (key.windows(2)).any(|pair| matches!(pair, [0xcc, 0x80..=0xbf] | [0xcd, 0x80..=0xaf]))
}

/// Whether `key` is like `1.23E+11` or `1234.0`, which is what becomes of an id read as a float.
#[inline]
fn is_rewritten_number(key: &[u8]) -> bool {
    match key {
        [b'1'..=b'9', mantissa @ .., b'E' | b'e', b'+', _, _] => {
            mantissa.iter().all(|byte| b"0123456789.,".contains(byte))
        }
        [whole @ .., b'.', b'0'] => !whole.is_empty() && whole.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// The likely reason why `key` is not of the filter's type, to end the error with.
pub fn why_malformed(key: &[u8], row: Row, options: &Options) -> &'static str {
    let after_blank = key.trim_ascii().splitn(2, u8::is_ascii_whitespace).nth(1);
    if let Some(advice) = comment_advice(row.text()) {
        advice
    } else if after_blank.is_some_and(|rest| rest.trim_ascii().starts_with(b"#")) {
        "; to drop the note after it, use --comment '#'"
    } else if is_rewritten_number(key.trim_ascii()) {
        "; a spreadsheet or a data frame wrote it as a float, which can lose digits: export the ids as text"
    } else if matches!(options.format, Format::Column(..)) {
        ""
    } else if has_separator(key) {
        "; to take one part of each line, use --field and --delimiter, or --column"
    } else if row.number() == 1 {
        "; if this line is a header, name it with --column"
    } else {
        ""
    }
}
