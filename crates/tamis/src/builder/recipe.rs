//! Checking a builder's options, and making the filter they describe.

use super::Builder;
use super::memory::check_memory;
use crate::error::{Result, error};
use crate::filter::Common;
use crate::insert::InsertCore;
use crate::rate::{self, DEFAULT_FPR, Target};
use crate::storage::Aligned;
use crate::workers::Workers;
use crate::{
    AnyFilter, BinaryFuseFilter, BlockedBloomFilter, GrowingFilter, Kind, LinePlan, PrefixFilter,
    ThresholdFilter, ThresholdOptions, bloom, fuse, line, prefix, threshold,
};

/// A kind of filter with its size settled, as far as it can be without the keys.
#[derive(Clone, Copy, Debug)]
pub(super) enum Recipe {
    Bloom(Target),
    Prefix,
    Growing { fpr: f64 },
    Fuse { bits: u32 },
    Threshold(ThresholdOptions, Target),
    Line { bits: u32 },
}

impl Recipe {
    pub(super) fn of(options: &Builder) -> Result<Self> {
        let target = match (options.fpr, options.bits_per_key) {
            (Some(_), Some(_)) => {
                return Err(error!(
                    InvalidOption,
                    "give a false-positive rate or bits a key, not both"
                ));
            }
            (None, Some(bits)) => Target::BitsPerKey(bits),
            (fpr, None) => Target::Fpr(fpr.unwrap_or(DEFAULT_FPR)),
        };
        let target = target.checked()?;
        let kind = options.kind.unwrap_or(if options.threshold.is_some() {
            Kind::Threshold
        } else if options.capacity.is_some() {
            Kind::Bloom
        } else {
            Kind::Line
        });
        if options.threshold.is_some() && kind != Kind::Threshold {
            return Err(error!(
                InvalidOption,
                "threshold options suit only a threshold filter, not a {kind} filter"
            ));
        }
        if options.capacity.is_some() && !kind.takes_inserts() {
            return Err(error!(
                InvalidOption,
                "a {kind} filter is sized by its keys and takes no capacity; a bloom, prefix or growing filter does"
            ));
        }

        match (kind, target) {
            (Kind::Bloom, Target::Fpr(fpr)) => {
                rate::check_reachable(kind, fpr, bloom::LOWEST_FPR).map(|()| Self::Bloom(target))
            }
            (Kind::Bloom, Target::BitsPerKey(_)) => Ok(Self::Bloom(target)),
            (Kind::Prefix, Target::Fpr(fpr)) => {
                rate::check_reachable(kind, fpr, prefix::FPR).map(|()| Self::Prefix)
            }
            (Kind::Prefix, Target::BitsPerKey(bits)) => {
                check_bits(kind, bits, prefix::BITS_PER_KEY).map(|()| Self::Prefix)
            }
            (Kind::Growing, Target::Fpr(fpr)) => Ok(Self::Growing { fpr }),
            (Kind::Growing, Target::BitsPerKey(_)) => Err(error!(
                InvalidOption,
                "a growing filter has no fixed bits a key; give a false-positive rate"
            )),
            (Kind::Fuse, _) => {
                let size = |bits| fuse::OVERHEAD * f64::from(bits);
                fingerprint_bits(kind, target, fuse::FINGERPRINT_BITS.into_iter(), size)
                    .map(|bits| Self::Fuse { bits })
            }
            (Kind::Threshold, _) => {
                let shape = options.threshold.unwrap_or_default();
                threshold::check(&shape, target).map(|()| Self::Threshold(shape, target))
            }
            (Kind::Line, _) => {
                fingerprint_bits(kind, target, line::FINGERPRINT_BITS, line::bits_per_key)
                    .map(|bits| Self::Line { bits })
            }
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Bloom(_) => Kind::Bloom,
            Self::Prefix => Kind::Prefix,
            Self::Growing { .. } => Kind::Growing,
            Self::Fuse { .. } => Kind::Fuse,
            Self::Threshold(..) => Kind::Threshold,
            Self::Line { .. } => Kind::Line,
        }
    }

    /// The empty filter, if it can be sized before the keys are counted. `held_bytes` of the cap are in use.
    pub(super) fn empty(
        self,
        common: Common,
        capacity: Option<u64>,
        held_bytes: u64,
        cap: u64,
    ) -> Result<Option<AnyFilter>> {
        Ok(Some(match (self, capacity) {
            (Self::Bloom(target), Some(capacity)) => {
                let sizing = bloom::Sizing::new(capacity, target)?;
                check_memory(Kind::Bloom, held_bytes + sizing.shape.bytes(), cap)?;
                BlockedBloomFilter::empty(common, sizing)?.into()
            }
            (Self::Prefix, Some(capacity)) => {
                let shape = prefix::Shape::new(capacity)?;
                check_memory(Kind::Prefix, held_bytes + shape.bytes(), cap)?;
                PrefixFilter::empty(common, shape)?.into()
            }
            (Self::Growing { fpr }, _) => GrowingFilter::empty(common, fpr, capacity, cap)?.into(),
            _ => return Ok(None),
        }))
    }

    /// The filter of `hashes`, which are sorted and distinct. `held_bytes` of the cap are in use.
    ///
    /// A kind that needs a second array takes `scratch`, which saves faulting in new pages.
    pub(super) fn build(
        self,
        common: Common,
        hashes: &[u64],
        scratch: Aligned<u64>,
        workers: &Workers,
        held_bytes: u64,
        cap: u64,
    ) -> Result<AnyFilter> {
        let count = hashes.len() as u64;
        // After many repeats it is too long to be worth keeping.
        let scratch = Some(scratch).filter(|scratch| {
            scratch.len() <= hashes.len() + hashes.len() / 8
                && matches!(self, Self::Fuse { .. } | Self::Threshold(..))
        });
        let second_array = || scratch.map_or_else(|| Aligned::zeroed(count), Ok);
        match self {
            Self::Line { bits } => Ok(LinePlan::new(common, bits, count)
                .build(hashes, workers)?
                .into()),
            Self::Fuse { bits } => {
                check_memory(
                    Kind::Fuse,
                    held_bytes + count * fuse::WORKING_BYTES_A_KEY,
                    cap,
                )?;
                Ok(BinaryFuseFilter::from_sorted(
                    common,
                    hashes,
                    &mut second_array()?[..hashes.len()],
                    bits,
                    workers,
                )?
                .into())
            }
            Self::Threshold(shape, target) => {
                let check = |bytes| check_memory(Kind::Threshold, held_bytes + bytes, cap);
                Ok(ThresholdFilter::from_sorted(
                    common,
                    hashes,
                    second_array()?,
                    &shape,
                    target,
                    &check,
                )?
                .into())
            }
            Self::Bloom(_) | Self::Prefix | Self::Growing { .. } => {
                let mut filter = self
                    .empty(common, Some(count.max(1)), held_bytes, cap)?
                    .expect("it has a capacity");
                filter.insert_batch(crate::batch::Hashes::Given(hashes))?;
                Ok(filter)
            }
        }
    }
}

/// The narrowest of `widths` that reaches a rate, or the widest that fits a size.
fn fingerprint_bits(
    kind: Kind,
    target: Target,
    mut widths: impl Iterator<Item = u32> + Clone,
    bits_per_key: impl Fn(u32) -> f64,
) -> Result<u32> {
    let found = match target {
        Target::Fpr(fpr) => {
            rate::check_reachable(
                kind,
                fpr,
                widths.clone().last().map_or(1.0, rate::fpr_of_bits),
            )?;
            widths.find(|&bits| rate::fpr_of_bits(bits) <= fpr)
        }
        Target::BitsPerKey(budget) => {
            check_bits(
                kind,
                budget,
                widths.clone().next().map_or(0.0, &bits_per_key),
            )?;
            widths.filter(|&bits| bits_per_key(bits) <= budget).last()
        }
    };
    Ok(found.expect("the checks leave a width"))
}

fn check_bits(kind: Kind, budget: f64, least: f64) -> Result<()> {
    if budget >= least {
        return Ok(());
    }
    Err(error!(
        InvalidOption,
        "a {kind} filter needs at least {least:.2} bits a key, not {budget}; a bloom filter can have any size"
    ))
}
