//! The list of values that `probe --values` reads.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use tamis::KeyHasher;

use crate::console;
use crate::input::{Doubt, Sample};
use crate::text::{Block, Options, Reader, USUAL_DELIMITERS};
use crate::units::excerpt;

/// The spellings that look right and yet miss in a string column.
const DOUBTS: [Doubt; 6] = [
    Doubt::AppendedToUtf16,
    Doubt::QuotedValue,
    Doubt::NotUtf8,
    Doubt::Invisible,
    Doubt::LooseAccent,
    Doubt::RewrittenNumber,
];

/// Each line once, in order, read as the lines of any list are.
pub fn read(path: &Path) -> Result<Vec<Vec<u8>>> {
    let source: Box<dyn Read + Send> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let options = Options::default();
    let mut reader = Reader::new(source, &options)?;
    let (mut block, mut values) = (Block::default(), Vec::new());
    let (mut sample, mut misspelled) = (Sample::default(), None);
    while reader.read(&mut block)? {
        block.split()?;
        values.extend(block.keys().map(<[u8]>::to_vec));
        sample.extend(&block, None);
        misspelled = misspelled.or_else(|| first_misspelled(&block));
    }
    let other_shape = || sample.judge(&options, KeyHasher::default(), true);
    let doubt = (doubt(&values).map(String::from))
        .or_else(|| other_shape().map(|shape| shape.description))
        .or(misspelled);
    if let Some(doubt) = doubt {
        console::warn(format_args!("{}: {doubt}", path.display()));
    }
    let mut seen = HashSet::new();
    let is_first: Vec<_> = values.iter().map(|value| seen.insert(value)).collect();
    let firsts = values.into_iter().zip(is_first).filter(|(_, first)| *first);
    Ok(firsts.map(|(value, _)| value).collect())
}

fn first_misspelled(block: &Block) -> Option<String> {
    DOUBTS.into_iter().find_map(|doubt| {
        let row = doubt.find_in(block)?;
        let (value, explanation) = (excerpt(row.keys().next()?), doubt.explanation());
        Some(format!("line {}: {value} {explanation}", row.number()))
    })
}

/// A string column takes any line for a value, so a list of the wrong shape would just find nothing.
fn doubt(values: &[Vec<u8>]) -> Option<&'static str> {
    let mostly = |test: &dyn Fn(&[u8]) -> bool| {
        2 * values.iter().filter(|value| test(value)).count() > values.len()
    };
    let has_cells = |delimiter: &u8| mostly(&|value| value.contains(delimiter));
    if values.is_empty() {
        Some("holds no values")
    } else if USUAL_DELIMITERS.iter().any(has_cells) {
        Some("looks like a table, but each whole line is a value; cut out the column first")
    } else if values.iter().any(|value| value.trim_ascii() != &value[..]) {
        Some("a line starts or ends with white space, which counts in a string column")
    } else {
        None
    }
}
