//! The blocks of IP addresses that a build has met so far.

use crate::base::error::Result;
use crate::base::memory::Budget;
use crate::container::ranges::Ranges;
use crate::key::Span;
use crate::traits::batch::CHUNK;

#[derive(Default)]
pub(super) struct Blocks {
    ranges: Ranges,
    /// How many the last merge left.
    merged_count: u64,
}

impl Blocks {
    /// It merges whenever they have doubled, so that repeats take no memory and the work stays linear.
    pub(super) fn extend(&mut self, spans: &[Span], budget: Budget) -> Result<()> {
        self.ranges.extend(spans)?;
        if self.ranges.count() > 2 * self.merged_count + CHUNK as u64 {
            self.ranges.merge();
            self.merged_count = self.ranges.count();
            // They double before the next merge, and the filter and its file each get a copy.
            budget.check(6 * self.ranges.bytes())?;
        }
        Ok(())
    }

    pub(super) fn take(&mut self) -> Ranges {
        self.ranges.merge();
        core::mem::take(self).ranges
    }
}

/// Each distinct block of a build with values, where blocks that touch must stay apart.
#[cfg(feature = "std")]
#[derive(Default)]
pub(super) struct ValuedBlocks {
    pub(super) spans: alloc::vec::Vec<Span>,
    /// How many there were when repeats were last dropped.
    distinct_count: usize,
}

#[cfg(feature = "std")]
impl ValuedBlocks {
    pub(super) fn extend(&mut self, spans: &[Span], budget: Budget) -> Result<()> {
        crate::base::storage::try_reserve(&mut self.spans, spans.len())?;
        self.spans.extend(spans);
        if self.spans.len() > 2 * self.distinct_count + CHUNK {
            self.spans.sort_unstable();
            self.spans.dedup();
            self.distinct_count = self.spans.len();
            // They double before the next sort, and are then copied and cut into up to twice as many.
            budget.check(8 * size_of_val(&self.spans[..]) as u64)?;
        }
        Ok(())
    }
}
