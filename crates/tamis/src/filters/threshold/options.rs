//! The choices that a threshold filter leaves to its user.

use core::fmt;
use core::ops::RangeInclusive;
use core::str::FromStr;

use super::choices::MAX_PROBES;
use super::layout::inline;
use crate::base::error::{Error, Result, error};
use crate::base::names::by_name;

/// Where a [`ThresholdFilter`](crate::ThresholdFilter) keeps its thresholds.
///
/// [`Inline`](Self::Inline) is the fastest by far, and its thresholds take only
/// 0.8% of its size. The others allow narrow blocks and other widths of threshold.
///
/// ```
/// use tamis::ThresholdLayout;
///
/// assert_eq!("ranked".parse::<ThresholdLayout>()?, ThresholdLayout::Ranked);
/// assert_eq!(ThresholdLayout::default().to_string(), "inline");
/// # Ok::<(), tamis::Error>(())
/// ```
// The discriminants are stored in files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThresholdLayout {
    /// Four bits inside each 512-bit block. About 1.1 cache lines a lookup.
    #[default]
    Inline = 0,
    /// A separate table of 2 to 16 bits a block. Two lines a lookup.
    Plain = 1,
    /// Huffman-coded thresholds of 3 or 4 bits, with an index. Three lines a lookup.
    Indexed = 2,
    /// Huffman-coded thresholds of 3 or 4 bits, a fixed number to a line. Two
    /// lines a lookup, which decodes half of one.
    Packed = 3,
    /// As [`Packed`](Self::Packed), with offsets that shorten the decoding.
    Offsets = 4,
    /// One bit a block, and 3 or 4 more if the block closed. Two lines a lookup.
    Ranked = 5,
}

impl ThresholdLayout {
    /// Every layout.
    pub const ALL: &[Self] = &[
        Self::Inline,
        Self::Plain,
        Self::Indexed,
        Self::Packed,
        Self::Offsets,
        Self::Ranked,
    ];

    /// The lower-case name, which [`FromStr`] reads back.
    pub fn name(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Plain => "plain",
            Self::Indexed => "indexed",
            Self::Packed => "packed",
            Self::Offsets => "offsets",
            Self::Ranked => "ranked",
        }
    }

    pub(super) fn threshold_widths(self) -> RangeInclusive<u32> {
        match self {
            Self::Inline => inline::THRESHOLD_BITS..=inline::THRESHOLD_BITS,
            Self::Plain => 2..=16,
            Self::Indexed | Self::Packed | Self::Offsets | Self::Ranked => 3..=4,
        }
    }
}

impl fmt::Display for ThresholdLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for ThresholdLayout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        by_name("threshold layout", Self::ALL, Self::name, name)
    }
}

/// The shape of a [`ThresholdFilter`](crate::ThresholdFilter), for
/// [`Builder::threshold`](crate::Builder::threshold).
///
/// The defaults give the fastest filter and very nearly the lowest rate. Values
/// out of range, or that do not suit the layout, are an error when building.
///
/// ```
/// use tamis::{Builder, Filter, Kind, ThresholdLayout, ThresholdOptions};
///
/// let options = ThresholdOptions::new().layout(ThresholdLayout::Plain).block_bits(64);
/// let builder = Builder::new().kind(Kind::Threshold).threshold(options);
/// let filter = builder.bits_per_key(16.0).build(&["ash", "elm", "yew"])?;
/// assert!(filter.contains("elm"));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ThresholdOptions {
    pub(super) layout: ThresholdLayout,
    pub(super) block_bits: u32,
    pub(super) threshold_bits: u32,
    pub(super) block_capacity: Option<u32>,
    pub(super) probes: Option<u32>,
    /// The published way to close a block, which only the study asks for.
    pub(super) closes_late: bool,
}

impl Default for ThresholdOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl ThresholdOptions {
    /// The inline layout, with the capacity and probes that give the lowest rate.
    pub const fn new() -> Self {
        Self {
            layout: ThresholdLayout::Inline,
            block_bits: 512,
            threshold_bits: inline::THRESHOLD_BITS,
            block_capacity: None,
            probes: None,
            closes_late: false,
        }
    }

    /// Where the thresholds are kept.
    pub const fn layout(self, layout: ThresholdLayout) -> Self {
        Self { layout, ..self }
    }

    /// The width of a block: 64, 128, 256 or 512, the default. The inline layout needs 512.
    pub const fn block_bits(self, block_bits: u32) -> Self {
        Self { block_bits, ..self }
    }

    /// The width of a threshold. The default, 4, suits every [`ThresholdLayout`].
    pub const fn threshold_bits(self, threshold_bits: u32) -> Self {
        Self {
            threshold_bits,
            ..self
        }
    }

    /// How many keys a block accepts before it closes, from 1 to 65,535. By
    /// default, the number that gives the lowest rate, which is near the mean load.
    pub const fn block_capacity(self, keys: u32) -> Self {
        Self {
            block_capacity: Some(keys),
            ..self
        }
    }

    /// How many bits a key sets, from 1 to 32. By default, the number that gives the lowest rate.
    pub const fn probes(self, probes: u32) -> Self {
        Self {
            probes: Some(probes),
            ..self
        }
    }

    /// The bits of a block that probes can fall on.
    #[inline]
    pub(super) fn probed_bits(&self) -> u32 {
        match self.layout {
            ThresholdLayout::Inline => inline::WIDTH,
            _ => self.block_bits,
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self {
            layout,
            block_bits,
            threshold_bits,
            block_capacity,
            probes,
            ..
        } = *self;
        if ![64, 128, 256, 512].contains(&block_bits) {
            return Err(error!(
                InvalidOption,
                "a block has 64, 128, 256 or 512 bits, not {block_bits}"
            ));
        }
        if layout == ThresholdLayout::Inline && block_bits != 512 {
            return Err(error!(
                InvalidOption,
                "the inline layout needs blocks of 512 bits; the plain layout takes {block_bits}"
            ));
        }
        if !layout.threshold_widths().contains(&threshold_bits) {
            let widths = match layout {
                ThresholdLayout::Inline => "4",
                ThresholdLayout::Plain => "2 to 16",
                _ => "3 or 4",
            };
            return Err(error!(
                InvalidOption,
                "the {layout} layout takes thresholds of {widths} bits, not {threshold_bits}"
            ));
        }
        if let Some(keys) = block_capacity.filter(|keys| !(1..=u16::MAX.into()).contains(keys)) {
            return Err(error!(
                InvalidOption,
                "a block's capacity is 1 to 65535 keys, not {keys}"
            ));
        }
        if let Some(probes) = probes.filter(|probes| !(1..=MAX_PROBES).contains(probes)) {
            return Err(error!(
                InvalidOption,
                "a key has 1 to {MAX_PROBES} probes, not {probes}"
            ));
        }
        Ok(())
    }
}
