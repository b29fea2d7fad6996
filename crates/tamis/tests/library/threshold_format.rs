//! A second reader of threshold filters, written from `docs/format-threshold.md` alone.

use tamis::{AnyFilter, Builder, ErrorKind, Filter, Kind, ThresholdLayout, ThresholdOptions};
use xxhash_rust::xxh3::xxh3_64;

const GEOMETRY_START: usize = 56;
const HEADER_BYTES: usize = 192;

const SALTS: [u32; 32] = [
    0xe220a839, 0x6e789e6b, 0x06c45d19, 0xf88bb8a9, 0x1b39896b, 0x53cb9f0d, 0x2c829abf, 0xc584133b,
    0x3ee57891, 0xf3b8488d, 0x657eecdd, 0xc2d326e1, 0x8621a03f, 0x8e1f7555, 0xb54e0f17, 0x84bb3f97,
    0x7d29825d, 0xc3cf1711, 0x3466e9a1, 0xd81a8d2b, 0xdb01602b, 0xa9038a93, 0xedf5f1d9, 0x54496ad7,
    0xdd7c01d5, 0x935e82f1, 0x69b82ebd, 0x40d29eb5, 0xa2f09dab, 0xee521d7b, 0xf16952ef, 0x377d35df,
];

struct Reader<'a> {
    geometry: [u64; 10],
    payload: &'a [u8],
}

impl<'a> Reader<'a> {
    fn new(file: &'a [u8]) -> Self {
        let words = file[GEOMETRY_START..].as_chunks().0;
        let geometry: [u64; 10] = std::array::from_fn(|index| u64::from_le_bytes(words[index]));
        let [_, block_bits, _, _, _, blocks, table_bits, ..] = geometry;
        let length = (table_bits.div_ceil(8) + blocks * block_bits / 8).next_multiple_of(64);
        assert_eq!(file.len(), HEADER_BYTES + length as usize);
        Self {
            geometry,
            payload: &file[HEADER_BYTES..],
        }
    }

    fn field(&self, position: u64, width: u64) -> u64 {
        let bit = |at: u64| u64::from(self.payload[at as usize / 8] >> (at % 8) & 1);
        (0..width).map(|index| bit(position + index) << index).sum()
    }

    /// Passes over `skip` code words, a bit at a time, and decodes the next.
    fn decode(&self, mut position: u64, skip: u64) -> u64 {
        let mut next_word = || {
            let (mut word, mut candidate) = (0, 0);
            for length in 1..=15 {
                word = word << 1 | self.field(position, 1);
                position += 1;
                candidate <<= 1;
                for symbol in (0..16).filter(|s| self.geometry[8] >> (4 * s) & 15 == length) {
                    if word == candidate {
                        return symbol;
                    }
                    candidate += 1;
                }
            }
            panic!("the code is not complete");
        };
        (0..=skip).fold(0, |_, _| next_word())
    }

    fn threshold(&self, block: u64) -> u64 {
        let [layout, _, bits, _, _, _, _, per_line, ..] = self.geometry;
        let (line, slot) = (512 * (block / per_line.max(1)), block % per_line.max(1));
        match layout {
            0 => self.field(512 * block + 508, 4),
            1 => self.field(block * bits, bits),
            2 => {
                let (line, entry) = (512 * (block / 64 / 30), block / 64 % 30);
                let distance = if entry > 0 {
                    self.field(line + 32 + 16 * entry, 16)
                } else {
                    0
                };
                self.decode(self.field(line, 48) + distance, block % 64)
            }
            3 => self.decode(line, slot),
            4 if slot < 16 => self.decode(line + 9 * (per_line.div_ceil(16) - 1), slot),
            4 => self.decode(line + self.field(line + 9 * (slot / 16 - 1), 9), slot % 16),
            5 if self.field(line + slot, 1) == 0 => (1 << bits) - 1,
            5 => {
                let rank: u64 = (0..slot).map(|flag| self.field(line + flag, 1)).sum();
                self.field(line + per_line + bits * rank, bits)
            }
            _ => panic!("layout {layout}"),
        }
    }

    fn contains(&self, hash: u64) -> bool {
        let [layout, block_bits, bits, probes, _, blocks, ..] = self.geometry;
        let reduce = |x: u64| ((u128::from(x) * u128::from(blocks)) >> 64) as u64;
        let stir = |x: u64, multiplier: u64| (x ^ x >> 32).wrapping_mul(multiplier);
        let word = stir(hash, 0xbf58476d1ce4e5b9);
        let (first, second) = (reduce(hash), reduce(stir(word, 0x94d049bb133111eb)));
        let block = if hash % (1 << bits) <= self.threshold(first) {
            first
        } else {
            second
        };
        let start = 8 * self.payload.len() as u64 - (blocks - block) * block_bits;
        let width = if layout == 0 { 508 } else { block_bits };
        (0..probes).all(|probe| {
            let product = ((word >> (probe % 2 * 32)) as u32).wrapping_mul(SALTS[probe as usize]);
            self.field(start + ((u64::from(product >> 16) * width) >> 16), 1) == 1
        })
    }
}

fn file(options: ThresholdOptions, key_count: u32) -> Vec<u8> {
    let keys: Vec<u32> = (0..key_count).collect();
    let builder = Builder::new().kind(Kind::Threshold).threshold(options);
    builder.bits_per_key(16.0).build(&keys).unwrap().to_bytes()
}

#[test]
fn the_specification_gives_the_library_answers() {
    // 9,000 keys in narrow blocks take a second line of the index.
    let mut cases = vec![
        (ThresholdOptions::new(), 2_000),
        (ThresholdOptions::new().probes(32), 500),
    ];
    for &layout in &ThresholdLayout::ALL[1..] {
        let options = ThresholdOptions::new().layout(layout);
        cases.push((options.block_bits(64).probes(2), 9_000));
        cases.push((options.block_bits(256).threshold_bits(3), 1_000));
    }
    for (options, key_count) in cases {
        let file = file(options, key_count);
        let (reader, filter) = (Reader::new(&file), AnyFilter::from_bytes(&file).unwrap());
        for key in 0..key_count + 2_000 {
            let found = reader.contains(filter.hasher().hash(&key));
            assert!(
                found == filter.contains(&key) && (found || key >= key_count),
                "{options:?}"
            );
        }
    }
}

/// Headers that pass their checksum, each with one geometry word changed.
#[test]
fn altered_geometry_is_refused_or_safe_to_query() {
    let keys: Vec<u32> = (0..300).collect();
    for &layout in ThresholdLayout::ALL {
        let original = file(ThresholdOptions::new().layout(layout), 3_000);
        for (index, word) in Reader::new(&original).geometry.into_iter().enumerate() {
            let near = [word.wrapping_sub(1), word + 1, word / 2, word + (1 << 32)];
            for value in (0..7).chain([64, 512, 513, 1 << 43, u64::MAX]).chain(near) {
                let mut file = original.clone();
                file[GEOMETRY_START + 8 * index..][..8].copy_from_slice(&value.to_le_bytes());
                let (covered, checksum) = file[..HEADER_BYTES].split_at_mut(HEADER_BYTES - 8);
                checksum.copy_from_slice(&xxh3_64(covered).to_le_bytes());
                match AnyFilter::from_bytes(&file) {
                    Ok(filter) => {
                        assert_ne!(value, u64::MAX, "{layout}, word {index}");
                        let mut answers = [false; 300];
                        filter.contains_many(&keys, &mut answers);
                        let single = keys.iter().map(|key| filter.contains(key));
                        assert!(single.eq(answers), "{layout}, word {index}");
                    }
                    Err(error) => {
                        assert_ne!(value, word, "{layout}, word {index}");
                        assert_eq!(error.kind(), ErrorKind::InvalidFile);
                    }
                }
            }
        }
    }
}
