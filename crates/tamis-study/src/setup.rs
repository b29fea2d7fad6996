//! Seeded keys, and the library's filters with the essays' parameters.

use std::f64::consts::LN_2;

use tamis::unstable::threshold::closing_late;
use tamis::{AnyFilter, Builder, Kind, ThresholdFilter, ThresholdLayout, ThresholdOptions};

/// The size of most experiments.
pub const BITS_PER_KEY: f64 = 16.0;
/// The key count of the first essay's filters.
pub const ESSAY_KEYS: usize = 2_048;

/// How much of the study to run.
#[derive(Clone, Copy)]
pub struct Scale(usize);

impl Scale {
    /// The scale of the documented figures.
    pub const FULL: Self = Self(1);
    /// Enough to see that everything works.
    pub const QUICK: Self = Self(20);

    /// A count of filters, keys or lookups, given what it is at full scale.
    pub fn of(self, count: usize) -> usize {
        count.div_ceil(self.0)
    }
}

/// An endless stream of random hashes: the library's own hashes of consecutive
/// integers. Streams of different seeds have none in common.
pub fn stream(seed: u64) -> impl Iterator<Item = u64> {
    let hasher = tamis::KeyHasher::default();
    (seed << 40..).map(move |key| hasher.hash(&key))
}

/// The hashes of one filter's keys.
pub fn stored(seed: u64, count: usize) -> Vec<u64> {
    stream(2 * seed).take(count).collect()
}

/// Hashes that [`stored`] never gives.
pub fn absent(seed: u64, count: usize) -> Vec<u64> {
    stream(2 * seed + 1).take(count).collect()
}

/// Absent hashes that differ from one key set to the next, so that their luck averages out.
pub fn absent_from(hashes: &[u64], count: usize) -> Vec<u64> {
    absent(hashes[0] >> 44, count)
}

/// `measure` of each of `filters` sets of `keys` hashes.
pub fn each_set<T>(filters: usize, keys: usize, measure: impl Fn(&[u64]) -> T) -> Vec<T> {
    (0..filters as u64)
        .map(|seed| measure(&stored(seed, keys)))
        .collect()
}

/// The mean of `measure` over those sets.
pub fn mean_of_sets(filters: usize, keys: usize, measure: impl Fn(&[u64]) -> f64) -> f64 {
    mean(&each_set(filters, keys, measure), |&value| value)
}

/// The mean of `value` over `items`.
pub fn mean<T>(items: &[T], value: impl FnMut(&T) -> f64) -> f64 {
    items.iter().map(value).sum::<f64>() / items.len() as f64
}

/// The share of `items` for which `test` holds.
pub fn share<T>(items: &[T], mut test: impl FnMut(&T) -> bool) -> f64 {
    mean(items, |item| test(item).into())
}

/// The probes that suit a classic Bloom filter, which the essays use everywhere.
pub fn classic_probes(bits_per_key: f64) -> u32 {
    (bits_per_key * LN_2).round() as u32
}

/// A threshold filter's size and shape.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The budget for blocks and table together.
    pub bits_per_key: f64,
    /// Where the thresholds are kept.
    pub layout: ThresholdLayout,
    /// The width of a block.
    pub block_bits: u32,
    /// The width of a threshold.
    pub threshold_bits: u32,
}

impl Shape {
    /// The first essay's design: 512-bit blocks and a table of 8-bit thresholds.
    pub const ESSAY: Self = Self {
        threshold_bits: 8,
        ..Self::of(ThresholdLayout::Plain)
    };
    /// The library's default layout.
    pub const INLINE: Self = Self::of(ThresholdLayout::Inline);

    /// 16 bits a key, in 512-bit blocks with 4-bit thresholds.
    pub const fn of(layout: ThresholdLayout) -> Self {
        Self {
            bits_per_key: BITS_PER_KEY,
            layout,
            block_bits: 512,
            threshold_bits: 4,
        }
    }

    /// This shape at another size.
    pub const fn sized(self, bits_per_key: f64) -> Self {
        Self {
            bits_per_key,
            ..self
        }
    }

    /// The options that leave the capacity and the probes to the library.
    pub fn options(self) -> ThresholdOptions {
        ThresholdOptions::new()
            .layout(self.layout)
            .block_bits(self.block_bits)
            .threshold_bits(self.threshold_bits)
    }

    /// The essays' parameters, and their late closing.
    pub fn essay_options(self, keys: usize) -> ThresholdOptions {
        closing_late(self.essay_parameters(keys))
    }

    /// A classic filter's probes, and the mean load as the capacity.
    pub fn essay_parameters(self, keys: usize) -> ThresholdOptions {
        let table_bits = if self.layout == ThresholdLayout::Inline {
            0
        } else {
            self.threshold_bits
        };
        let blocks = keys as f64 * self.bits_per_key / f64::from(self.block_bits + table_bits);
        let capacity = (keys as f64 / blocks.floor()).round() as u32;
        self.options()
            .block_capacity(capacity)
            .probes(classic_probes(self.bits_per_key))
    }

    /// The filter of `hashes` with the essays' options.
    pub fn as_published(self, hashes: &[u64]) -> ThresholdFilter {
        self.build(hashes, self.essay_options(hashes.len()))
    }

    /// The filter of `hashes` with the library's capacity and probes.
    pub fn tuned(self, hashes: &[u64]) -> ThresholdFilter {
        self.build(hashes, self.options())
    }

    /// The filter of `hashes`, of this size.
    ///
    /// # Panics
    ///
    /// If the library refuses the options.
    pub fn build(self, hashes: &[u64], options: ThresholdOptions) -> ThresholdFilter {
        let builder = Builder::new().kind(Kind::Threshold).threshold(options);
        let built = builder
            .bits_per_key(self.bits_per_key)
            .stream()
            .and_then(|mut stream| {
                stream.insert_hash_many(hashes)?;
                stream.finish()
            });
        match built.expect("the study's options are valid") {
            AnyFilter::Threshold(filter) => filter,
            _ => unreachable!("the kind was given"),
        }
    }
}
