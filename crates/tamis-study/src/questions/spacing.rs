//! How far apart should an index's entries be, and how much does a faster decoder help?

use anyhow::Result;
use tamis::ThresholdLayout;
use tamis::unstable::threshold::{self, HuffmanCode};

use crate::layouts::{essay_keys, shape};
use crate::report::{Report, one_place, two_places};
use crate::setup::{mean, stored};

/// Code words from one index entry to the next.
pub const SPACINGS: [usize; 5] = [16, 32, 64, 128, 256];

/// The indexed layout with any spacing, for tables of under 65,536 bits.
pub struct Spaced {
    /// What the table holds.
    pub thresholds: Vec<u16>,
    code: HuffmanCode,
    words: Vec<u8>,
    index: Vec<u16>,
    spacing: usize,
}

impl Spaced {
    /// The table of one of the essay's filters of 64-bit blocks.
    pub fn new(spacing: usize) -> Self {
        let hashes = stored(0, essay_keys(64));
        let filter = shape((ThresholdLayout::Indexed, 4), 64).as_published(&hashes);
        let code = HuffmanCode::of(&filter).expect("the layout is coded");
        let thresholds = threshold::thresholds(&filter);
        let position = |block| {
            code.bit_count(&thresholds[..block])
                .try_into()
                .expect("16 bits")
        };
        let index = (0..thresholds.len())
            .step_by(spacing)
            .map(position)
            .collect();
        let mut words = code
            .encode(&thresholds)
            .expect("a small table fits in memory");
        // Lets the last word be read with a whole 8-byte load.
        words.extend([0; 8]);
        Self {
            thresholds,
            code,
            words,
            index,
            spacing,
        }
    }

    fn start(&self, block: usize) -> (u64, usize) {
        (
            self.index[block / self.spacing].into(),
            block % self.spacing,
        )
    }

    /// The threshold of `block`, by the library's decoder, which takes a byte at a step.
    #[inline]
    pub fn by_bytes(&self, block: usize) -> u16 {
        let (position, skip) = self.start(block);
        self.code.read(&self.words, position, skip).0
    }

    /// The threshold of `block`, decoding one word at a step as the essay does.
    #[inline]
    pub fn by_words(&self, block: usize) -> u16 {
        let (mut position, mut skip) = self.start(block);
        loop {
            let bytes = self.words[position as usize / 8..]
                .first_chunk()
                .expect("padded");
            let window = u64::from_le_bytes(*bytes) >> (position % 8);
            let mut used = 0;
            // 57 bits of the window are good, and a word has at most 15.
            while used <= 42 {
                let (threshold, length) = self.code.first_word(window >> used);
                if skip == 0 {
                    return threshold;
                }
                skip -= 1;
                used += length;
            }
            position += u64::from(used);
        }
    }

    /// The lines that a lookup reads: the index, the code words and the block.
    fn lines(&self, block: usize) -> f64 {
        let (start, skip) = self.start(block);
        let (_, end) = self.code.read(&self.words, start, skip);
        ((end - 1) / 512 - start / 512 + 3) as f64
    }

    /// With the 64 bits of the code's lengths.
    fn bits_a_block(&self) -> f64 {
        let bits = self.code.bit_count(&self.thresholds) + 16 * self.index.len() as u64 + 64;
        bits as f64 / self.thresholds.len() as f64
    }
}

pub(super) fn run(report: &mut Report) -> Result<()> {
    report.table(
        "The index's spacing, with 64-bit blocks",
        "Words an entry",
        SPACINGS,
    )?;
    let tables = SPACINGS.map(Spaced::new);
    let blocks: Vec<usize> = (0..tables[0].thresholds.len()).collect();
    let skipped = |table: &Spaced| mean(&blocks, |&block| table.start(block).1 as f64);
    let lines = |table: &Spaced| mean(&blocks, |&block| table.lines(block));
    report.row(
        "Table bits a block",
        tables.iter().map(Spaced::bits_a_block).map(two_places),
    )?;
    report.row("Lines read", tables.iter().map(lines).map(two_places))?;
    report.row(
        "Code words skipped",
        tables.iter().map(skipped).map(one_place),
    )
}
