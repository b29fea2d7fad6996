//! Choosing the kind from a builder's options, and handing the build to it.

use super::Builder;
use crate::any::AnyFilter;
use crate::base::error::{Result, error};
use crate::base::memory::Budget;
use crate::container::kind::Kind;
use crate::filters::bloom::BlockedBloomFilter as Bloom;
use crate::filters::fuse::BinaryFuseFilter as Fuse;
use crate::filters::growing::GrowingFilter as Growing;
use crate::filters::line::LineFilter as Line;
use crate::filters::prefix::PrefixFilter as Prefix;
use crate::filters::quotient::{self, QuotientFilter as Quotient};
use crate::filters::threshold::{self, ThresholdFilter as Threshold};
use crate::traits::build::{Build, Sorted};
use crate::traits::common::Common;
use crate::traits::rate::{DEFAULT_FPR, Target};

/// A kind of filter with its size settled, as far as it can be without the keys.
#[derive(Clone, Copy, Debug)]
pub(super) enum Recipe {
    Bloom(<Bloom as Build>::Recipe),
    Prefix(<Prefix as Build>::Recipe),
    Growing(<Growing as Build>::Recipe),
    Fuse(<Fuse as Build>::Recipe),
    Threshold(<Threshold as Build>::Recipe),
    Line(<Line as Build>::Recipe),
    Quotient(<Quotient as Build>::Recipe),
}

impl Recipe {
    fn new(kind: Kind, target: Target) -> Result<Self> {
        match kind {
            Kind::Bloom => Bloom::recipe(target).map(Self::Bloom),
            Kind::Prefix => Prefix::recipe(target).map(Self::Prefix),
            Kind::Growing => Growing::recipe(target).map(Self::Growing),
            Kind::Fuse => Fuse::recipe(target).map(Self::Fuse),
            Kind::Threshold => Threshold::recipe(target).map(Self::Threshold),
            Kind::Line => Line::recipe(target).map(Self::Line),
            Kind::Quotient => Quotient::recipe(target).map(Self::Quotient),
            Kind::Window => Err(error!(
                InvalidOption,
                "a window filter needs its window; make it with `Builder::window`"
            )),
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Bloom(_) => Kind::Bloom,
            Self::Prefix(_) => Kind::Prefix,
            Self::Growing(_) => Kind::Growing,
            Self::Fuse(_) => Kind::Fuse,
            Self::Threshold(_) => Kind::Threshold,
            Self::Line(_) => Kind::Line,
            Self::Quotient(_) => Kind::Quotient,
        }
    }

    /// As [`Build::start`].
    pub(super) fn start(
        self,
        common: &Common,
        room: Option<u64>,
        budget: Budget,
    ) -> Result<Option<AnyFilter>> {
        Ok(match self {
            Self::Bloom(it) => Bloom::start(it, common, room, budget)?.map(Into::into),
            Self::Prefix(it) => Prefix::start(it, common, room, budget)?.map(Into::into),
            Self::Growing(it) => Growing::start(it, common, room, budget)?.map(Into::into),
            Self::Fuse(it) => Fuse::start(it, common, room, budget)?.map(Into::into),
            Self::Threshold(it) => Threshold::start(it, common, room, budget)?.map(Into::into),
            Self::Line(it) => Line::start(it, common, room, budget)?.map(Into::into),
            Self::Quotient(it) => Quotient::start(it, common, room, budget)?.map(Into::into),
        })
    }

    /// As [`Build::of_sorted`].
    pub(super) fn of_sorted(
        self,
        common: &Common,
        keys: Sorted<'_>,
        budget: Budget,
    ) -> Result<AnyFilter> {
        Ok(match self {
            Self::Bloom(it) => Bloom::of_sorted(it, common, keys, budget)?.into(),
            Self::Prefix(it) => Prefix::of_sorted(it, common, keys, budget)?.into(),
            Self::Growing(it) => Growing::of_sorted(it, common, keys, budget)?.into(),
            Self::Fuse(it) => Fuse::of_sorted(it, common, keys, budget)?.into(),
            Self::Threshold(it) => Threshold::of_sorted(it, common, keys, budget)?.into(),
            Self::Line(it) => Line::of_sorted(it, common, keys, budget)?.into(),
            Self::Quotient(it) => Quotient::of_sorted(it, common, keys, budget)?.into(),
        })
    }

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
        let kind = options.kind.unwrap_or(if options.threshold.is_some() {
            Kind::Threshold
        } else if options.ignore_repeats {
            Kind::Quotient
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
                "a {kind} filter is sized by its keys and takes no capacity; a {} filter does",
                Kind::names_where(Kind::takes_inserts)
            ));
        }
        if options.allows_overfill && kind != Kind::Bloom {
            return Err(error!(
                InvalidOption,
                "only a bloom filter can be overfilled, not a {kind} filter"
            ));
        }
        if options.ignore_repeats && kind != Kind::Quotient {
            return Err(error!(
                InvalidOption,
                "ignore_repeats suits only a quotient filter; a {kind} filter keeps no copies"
            ));
        }
        #[cfg(feature = "std")]
        {
            options.check_values(kind)?;
            if options.has_only_values() {
                return Ok(Self::Line(0));
            }
        }
        let target = target.checked()?;
        if options.ignore_repeats {
            let asked = options.fpr.or(options.bits_per_key).map(|_| target);
            return quotient::Recipe::ignoring_repeats(asked).map(Self::Quotient);
        }
        let of_target = |target| match options.threshold {
            Some(shape) => threshold::Recipe::new(shape, target).map(Self::Threshold),
            None => Self::new(kind, target),
        };
        match options.final_fpr(kind) {
            Some(fpr) => of_target(Target::Fpr(fpr)).or_else(|_| of_target(target)),
            None => of_target(target),
        }
    }

    /// The budget of a build under `cap`.
    pub(super) fn budget(self, cap: Option<u64>) -> Result<Budget> {
        let advice = if self.kind() == Kind::Line {
            ""
        } else {
            ", or build a line filter, which spills to disk"
        };
        Budget::new(cap, self.kind().name(), advice)
    }
}
