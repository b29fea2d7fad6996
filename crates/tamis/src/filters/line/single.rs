//! Single lookups.

use core::hint::select_unpredictable;

use super::LineFilter;
use super::kernel::Kernel;
use super::shape::{MAX_HEAD_WORDS, ROW_MASK, Shape, next_hash};
use crate::base::cpu::{Inlined, Level, dispatch};
use crate::base::storage::{Grid, Storage};

/// All that most lookups need to know of a filter whose heads are whole lines, worked out beforehand.
#[derive(Clone, Copy)]
pub(super) struct Shortcut {
    isa: Inlined,
    heads: Grid,
    has_tail: bool,
}

impl Shortcut {
    pub(super) fn new(shape: Shape, level: Level) -> Option<Self> {
        Some(Self {
            isa: level.inlined()?,
            heads: shape.first_heads()?,
            has_tail: shape.tail_words() > 0,
        })
    }
}

impl<S: Storage> LineFilter<S> {
    /// Only the first head is read in line. In a loop, the fewer instructions a lookup has, the
    /// more cache misses overlap.
    #[inline(always)]
    pub(super) fn holds(&self, hash: u64) -> bool {
        let Some(shortcut) = &self.shortcut else {
            return self.holds_from_the_start(hash);
        };
        let Some(heads) = shortcut.heads.over(self.storage.payload().as_chunks().0) else {
            return self.holds_from_the_start(hash);
        };
        let ((window, fraction), next) = (heads.pick(hash), next_hash(hash));
        let head = shortcut.isa.read(window, next & ROW_MASK);
        if (u64::from(fraction) * u64::from(u8::MAX)) >> 32 >= u64::from(head.tops) {
            return self.holds_in_later_layers(hash, next);
        }
        let matches = head.parities == hash as u8;
        if shortcut.has_tail && matches {
            return self.holds_in_first_tail(hash);
        }
        matches
    }

    /// A bumped key would wait for memory twice in a row. Nearly all are in the last quarter of
    /// their line, so for those keys the second head is asked for along with the first.
    ///
    /// In a lookup itself this loses: with more instructions, fewer lookups overlap.
    #[inline(always)]
    pub(super) fn prefetch_heads(&self, hash: u64) {
        let (shape, view) = (self.shape, self.view());
        let first = shape.first_probe(hash);
        let second = shape.probe(
            self.shards[shape.shard_of(hash)].layers[0],
            0,
            next_hash(hash),
        );
        let [first_head, second_head] = [shape.head_of(first), shape.head_of(second)];
        view.prefetch(first_head, shape.head_words());
        let is_late = first.fraction >= 3 << 30;
        view.prefetch(
            select_unpredictable(is_late, second_head, first_head),
            shape.head_words(),
        );
    }

    #[cold]
    #[inline(never)]
    fn holds_from_the_start(&self, hash: u64) -> bool {
        dispatch!(self.common.level, |isa| self
            .view()
            .finish(isa, self.view().first_head(hash)))
    }

    #[cold]
    #[inline(never)]
    fn holds_in_first_tail(&self, hash: u64) -> bool {
        dispatch!(self.common.level, |isa| self
            .view()
            .finish(isa, self.view().first_tail(hash)))
    }

    #[cold]
    #[inline(never)]
    fn holds_in_later_layers(&self, hash: u64, next: u64) -> bool {
        dispatch!(self.common.level, |isa| {
            let view = self.view();
            // With this, the compiler leaves out the code for narrow heads.
            assert!(view.shape.bits >= MAX_HEAD_WORDS);
            view.finish(
                isa,
                view.after_bump(view.shape.shard_of(hash) as u32, 0, next),
            )
        })
    }
}
