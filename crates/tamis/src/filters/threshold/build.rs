//! From hashes to a payload: size, place, encode, fill.

use alloc::vec::Vec;

use super::bits::{BitString, LINE_BITS};
use super::block;
use super::choices::probe_word;
use super::geometry::Geometry;
use super::huffman::Code;
use super::layout::{Table, inline};
use super::options::{ThresholdLayout, ThresholdOptions};
use super::placement::Queue;
use super::tuning::{MOST_BITS_PER_KEY, Tuning, growth, mean_load_for};
use crate::base::cpu::prefetch;
use crate::base::error::{Result, error};
use crate::base::hash::remix;
use crate::base::memory::Budget;
use crate::base::shown::shown;
use crate::base::storage::{Aligned, out_of_memory};
use crate::traits::batch::{Hashes, is_far};
use crate::traits::pipeline::{self, Column, Stages};
use crate::traits::rate::{Target, whole_blocks};

/// The share of a requested rate to aim for, so that a large filter, whose rate
/// varies little, meets it at the first attempt.
const AIM: f64 = 0.99;

/// Random hashes need a few. Only hashes that crowd into a few blocks use them all.
const MAX_ATTEMPTS: usize = 24;

/// The pilot build that a Huffman code is fitted to has four times the filter's keys, up to this.
const PILOT_KEYS: usize = 1 << 17;

/// A block's threshold, its demand during the placement, and the threshold's two encoded copies.
const WORKING_BYTES_A_BLOCK: u64 = 8;

/// The filter of `hashes`, which are distinct. It is fastest if they ascend.
pub(super) fn build(
    hashes: &[u64],
    scratch: Aligned<u64>,
    options: &ThresholdOptions,
    target: Target,
    budget: Budget,
) -> Result<(Geometry, Aligned<u8>)> {
    let queue_bytes = size_of_val(&*scratch) as u64;
    budget.check(queue_bytes)?;
    let job = Job {
        hashes,
        options,
        memory: budget.holding(queue_bytes),
        queue: Queue::new(hashes, scratch, options),
    };
    match target {
        Target::Fpr(fpr) => job.for_rate(fpr),
        Target::BitsPerKey(bits_per_key) => job.within_budget(bits_per_key)?.fill(hashes),
    }
}

struct Job<'a> {
    hashes: &'a [u64],
    options: &'a ThresholdOptions,
    memory: Budget,
    queue: Queue,
}

impl Job<'_> {
    /// Sizes the filter by the model, and enlarges it until its exact rate is at most `fpr`.
    fn for_rate(&self, fpr: f64) -> Result<(Geometry, Aligned<u8>)> {
        let mean_load = mean_load_for(self.options, AIM * fpr).ok_or_else(|| {
            error!(
                InvalidOption,
                "with these options a threshold filter cannot reach a rate of {:e} in \
                 {} bits a key; use the default options, or a line filter",
                shown(fpr),
                shown(MOST_BITS_PER_KEY)
            )
        })?;
        let mut blocks = self.hashes.len() as f64 / mean_load;
        for _ in 0..MAX_ATTEMPTS {
            blocks = libm::ceil(blocks);
            let (geometry, payload) = self.draft(blocks as u64)?.fill(self.hashes)?;
            if geometry.rate <= fpr {
                return Ok((geometry, payload));
            }
            blocks *= growth(geometry.rate, AIM * fpr).min(1.05);
        }
        Err(error!(
            InvalidOption,
            "a threshold filter cannot reach a rate of {:e} with these keys, as their hashes \
             are far from random; use another seed, or a line filter",
            shown(fpr)
        ))
    }

    /// The most blocks, or very nearly, that fit in the budget along with their table.
    fn within_budget(&self, bits_per_key: f64) -> Result<Draft> {
        let lines = self.hashes.len() as f64 * bits_per_key / LINE_BITS as f64;
        let budget = whole_blocks(lines) * LINE_BITS;
        let block_bits = u64::from(self.options.block_bits);
        let least_table_bits = match self.options.layout {
            ThresholdLayout::Inline => 0,
            ThresholdLayout::Plain => self.options.threshold_bits.into(),
            _ => 1,
        };
        let mut blocks = budget / (block_bits + least_table_bits);
        // A coded table's length is known only once it is built, and changes with
        // the number of blocks. The room left for that change doubles each time,
        // so the search ends within a few attempts.
        let mut spare_thousandths = 0;
        loop {
            let draft = self.draft(blocks)?;
            let table_bits = draft.geometry.table_bits;
            if blocks <= 1 || blocks * block_bits + table_bits <= budget {
                return Ok(draft);
            }
            let reserved = table_bits + table_bits * spare_thousandths / 1000;
            blocks = budget.saturating_sub(reserved) / block_bits;
            spare_thousandths = 2 * spare_thousandths + 1;
        }
    }

    fn draft(&self, blocks: u64) -> Result<Draft> {
        let ThresholdOptions {
            layout,
            threshold_bits,
            block_bits,
            ..
        } = *self.options;
        let bytes = blocks * (u64::from(block_bits / 8) + WORKING_BYTES_A_BLOCK);
        self.memory.check(bytes)?;
        let block_count = usize::try_from(blocks.max(1)).map_err(|_| out_of_memory(bytes))?;
        let mean_load = self.hashes.len().max(1) as f64 / block_count as f64;
        let tuning = Tuning::best(self.options, mean_load);
        let thresholds = self.queue.thresholds(block_count, tuning.capacity)?;
        let pilot_code = || {
            let keys = 4 * self.hashes.len().min(PILOT_KEYS / 4);
            let pilot_blocks = libm::round(keys as f64 / mean_load).max(1.0) as usize;
            let hashes: Vec<u64> = (1..=keys as u64).map(|key| remix(0, key)).collect();
            let queue = Queue::new(&hashes, Aligned::zeroed(keys as u64)?, self.options);
            Ok(Code::fitted_to(
                &queue.thresholds(pilot_blocks, tuning.capacity)?,
                threshold_bits,
            ))
        };
        let (table, encoded) = Table::encode(layout, &thresholds, threshold_bits, pilot_code)?;
        let geometry = Geometry::new(
            self.options,
            tuning,
            block_count,
            table,
            encoded.bit_count(),
        );
        Ok(Draft {
            geometry,
            thresholds,
            encoded,
        })
    }
}

/// A filter with its thresholds decided and its blocks still empty.
struct Draft {
    geometry: Geometry,
    thresholds: Aligned<u16>,
    encoded: BitString,
}

impl Draft {
    fn fill(mut self, hashes: &[u64]) -> Result<(Geometry, Aligned<u8>)> {
        let mut memory = Aligned::zeroed(self.geometry.payload_bytes())?;
        let (geometry, thresholds, payload) = (&self.geometry, &*self.thresholds, &mut *memory);
        payload[..self.encoded.as_bytes().len()].copy_from_slice(self.encoded.as_bytes());

        let far = is_far(payload.len());
        pipeline::run(
            &mut Filling {
                geometry,
                thresholds,
                payload,
            },
            Hashes::Given(hashes),
            far,
        );
        self.geometry.rate = self.exact_rate(payload);
        if self.geometry.layout == ThresholdLayout::Inline {
            inline::encode(&self.thresholds, payload);
        }
        Ok((self.geometry, memory))
    }

    /// The sum over blocks of the chance that an absent key is looked up there,
    /// times the chance that its probes all find set bits.
    fn exact_rate(&self, payload: &[u8]) -> f64 {
        let geometry = &self.geometry;
        // By the number of set bits: the blocks, and the order values that they accept.
        let mut tallies = [(0u64, 0u64); LINE_BITS as usize + 1];
        for (index, &threshold) in self.thresholds.iter().enumerate() {
            let ones = block::count_ones(&payload[geometry.block_range(payload.len(), index)]);
            let (blocks, accepted) = &mut tallies[ones as usize];
            *blocks += 1;
            *accepted += u64::from(threshold) + 1;
        }
        let all_blocks = geometry.block_count as f64;
        let all_values = all_blocks * f64::from(1u32 << geometry.threshold_bits);
        let sent_on = 1.0 - tallies.iter().map(|tally| tally.1).sum::<u64>() as f64 / all_values;
        let seen = (0u32..).zip(tallies).filter(|(_, (blocks, _))| *blocks > 0);
        let rates = seen.map(|(ones, (blocks, accepted))| {
            let exposure = accepted as f64 / all_values + sent_on * blocks as f64 / all_blocks;
            let fill = f64::from(ones) / f64::from(geometry.probed_bits);
            exposure * libm::pow(fill, geometry.probes.into())
        });
        rates.sum::<f64>().min(1.0)
    }
}

/// Sets each key's bits in the block that the thresholds give it.
struct Filling<'a> {
    geometry: &'a Geometry,
    thresholds: &'a [u16],
    payload: &'a mut [u8],
}

impl Stages for Filling<'_> {
    /// Each key's block.
    type Work = Column<usize>;

    #[inline(always)]
    fn locate(&self, hashes: &mut [u64], homes: &mut Column<usize>) {
        for (home, &hash) in homes.iter_mut().zip(&*hashes) {
            *home = self.geometry.home(hash, |block| self.thresholds[block]);
        }
    }

    #[inline(always)]
    fn fetch(&self, homes: &Column<usize>, key: usize) {
        let place = self.geometry.block_range(self.payload.len(), homes[key]);
        prefetch(self.payload.as_ptr().wrapping_add(place.start));
    }

    #[inline(always)]
    fn visit(&mut self, hash: u64, homes: &mut Column<usize>, key: usize) {
        let place = self.geometry.block_range(self.payload.len(), homes[key]);
        let (probes, width) = (self.geometry.probes, self.geometry.probed_bits);
        block::insert(&mut self.payload[place], probe_word(hash), probes, width);
    }

    fn finish(&mut self, _: usize, _: &[u64], _: &mut Column<usize>) {}
}
