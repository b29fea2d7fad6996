//! The loop that every batch goes through.
//!
//! Keys go in groups. Each turn hashes one group and locates it with vector code, and then
//! prefetches its places one by one while it visits those of an earlier group. So the stream of
//! prefetches is never drained, and the next hashing runs while they are still on their way.
//!
//! Locating eight keys at a time between the visits spreads the prefetches more evenly still,
//! but takes a tenth more instructions, and measured no faster.

use core::mem::swap;
use core::ops::{Deref, DerefMut};

use super::batch::Hashes;
use crate::base::cpu::bits_of;

/// Keys a group. Their flags fit in a word.
pub(crate) const GROUP: usize = 64;

/// Keys a turn of the inner loop.
const UNROLLED: usize = 4;

/// One value for each key of a group. Those past the group's end are left over from earlier ones.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Column<T>([T; GROUP]);

impl<T: Copy + Default> Default for Column<T> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); GROUP])
    }
}

impl<T> Deref for Column<T> {
    type Target = [T; GROUP];

    #[inline(always)]
    fn deref(&self) -> &[T; GROUP] {
        &self.0
    }
}

impl<T> DerefMut for Column<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; GROUP] {
        &mut self.0
    }
}

impl Column<bool> {
    /// A bit for each of the first `count` flags, the first lowest. `count` is not 0.
    #[inline(always)]
    pub(crate) fn bits(&self, count: usize) -> u64 {
        bits_of(&self.0) & u64::MAX >> (GROUP - count)
    }

    /// Fills `output`, which is no longer than a group.
    #[inline(always)]
    pub(crate) fn copy_to(&self, output: &mut [bool]) {
        match output.first_chunk_mut() {
            // At a known length it is a vector move and not a call.
            Some(whole) => *whole = self.0,
            None => self.copy_part_to(output),
        }
    }

    #[inline(never)]
    fn copy_part_to(&self, output: &mut [bool]) {
        output.copy_from_slice(&self.0[..output.len()]);
    }
}

/// The keys of a group whose bits are set, lowest first.
#[inline(always)]
pub(crate) fn keys_of(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let key = bits.trailing_zeros() as usize;
        bits &= bits.wrapping_sub(1);
        (key < GROUP).then_some(key)
    })
}

/// What a filter does to the keys of a batch. `key` is an index within a group.
///
/// Implementations are `#[inline(always)]`, so that they get the caller's instruction set.
pub(crate) trait Stages {
    /// What is known of a group's keys: a [`Column`] for each thing.
    type Work: Default;

    /// Whether a group takes less time than memory needs to answer, and so is prefetched two ahead.
    ///
    /// Work that reads several cache lines a key is slower that way.
    const IS_BRIEF: bool = false;

    /// Works out where the keys are, in loops that vectorise. It may change their hashes.
    ///
    /// It is given a whole group even at the end of a batch, as loops of a known length are shorter.
    fn locate(&self, hashes: &mut [u64], work: &mut Self::Work);

    /// Prefetches what [`Self::visit`] will read. The key may be past the end of the batch.
    fn fetch(&self, work: &Self::Work, key: usize);

    /// Reads or changes the key's place. Keys are visited in the order of the batch.
    fn visit(&mut self, hash: u64, work: &mut Self::Work, key: usize);

    /// Follows the visits of the group that starts at index `first` of the batch.
    fn finish(&mut self, first: usize, hashes: &[u64], work: &mut Self::Work);
}

#[derive(Default)]
struct Group<W> {
    hashes: Column<u64>,
    work: W,
}

/// Takes all of `hashes` through `stages`, prefetching if the filter is `far`.
#[inline(always)]
pub(crate) fn run<S: Stages>(stages: &mut S, hashes: Hashes<'_>, far: bool) {
    let (mut one, mut other) = (Group::<S::Work>::default(), Group::default());
    let (mut current, mut ahead) = (&mut one, &mut other);
    // A group that is prefetched but not yet due, and its length.
    let mut third = None;
    let is_deep = S::IS_BRIEF && far && hashes.count() > 2 * GROUP;
    let mut between = is_deep.then(|| (third.insert(Group::default()), 0));
    // The indices of the first keys of `current` and of `ahead`, and how many keys `current` has.
    let (mut first, mut next, mut length) = (0, 0, 0);
    loop {
        let coming = (hashes.count() - next).min(GROUP);
        if coming > 0 {
            hashes.write(next, &mut ahead.hashes[..coming]);
            stages.locate(&mut ahead.hashes[..], &mut ahead.work);
        }
        let fetched = if far { coming } else { 0 };
        // In WebAssembly the copies of `visit` would only add to the download.
        let unrolled = if cfg!(target_family = "wasm") {
            0
        } else {
            length / UNROLLED
        };
        for turn in 0..unrolled.min(GROUP / UNROLLED) {
            let keys = UNROLLED * turn..UNROLLED * (turn + 1);
            if keys.start < fetched {
                for key in keys.clone() {
                    stages.fetch(&ahead.work, key);
                }
            }
            for key in keys {
                stages.visit(current.hashes[key], &mut current.work, key);
            }
        }
        for key in UNROLLED * unrolled..fetched {
            stages.fetch(&ahead.work, key);
        }
        for key in UNROLLED * unrolled..length {
            stages.visit(current.hashes[key], &mut current.work, key);
        }
        if length > 0 {
            stages.finish(first, &current.hashes[..length], &mut current.work);
        }
        first += length;
        if first == hashes.count() {
            return;
        }
        swap(&mut current, &mut ahead);
        (next, length) = (next + coming, coming);
        if let Some((group, its_length)) = &mut between {
            swap(&mut current, group);
            swap(&mut length, its_length);
        }
    }
}

/// [`run`] for work that has nothing to vectorise: `visit(index, hash)` for each key in order,
/// each well after its `fetch(hash)`.
#[inline(always)]
pub(crate) fn for_each(
    hashes: Hashes<'_>,
    far: bool,
    fetch: impl Fn(u64),
    visit: impl FnMut(usize, u64),
) {
    struct Plain<F, V> {
        fetch: F,
        visit: V,
        first: usize,
    }

    impl<F: Fn(u64), V: FnMut(usize, u64)> Stages for Plain<F, V> {
        type Work = Column<u64>;

        #[inline(always)]
        fn locate(&self, hashes: &mut [u64], work: &mut Column<u64>) {
            work[..hashes.len()].copy_from_slice(hashes);
        }

        #[inline(always)]
        fn fetch(&self, work: &Column<u64>, key: usize) {
            (self.fetch)(work[key]);
        }

        #[inline(always)]
        fn visit(&mut self, hash: u64, _: &mut Column<u64>, key: usize) {
            (self.visit)(self.first + key, hash);
        }

        #[inline(always)]
        fn finish(&mut self, _: usize, hashes: &[u64], _: &mut Column<u64>) {
            self.first += hashes.len();
        }
    }

    let first = 0;
    run(
        &mut Plain {
            fetch,
            visit,
            first,
        },
        hashes,
        far,
    );
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;
    use core::cell::RefCell;

    use super::*;

    /// Each key's hash is its index in the batch.
    #[derive(Default)]
    struct Recording<const IS_BRIEF: bool> {
        fetched: RefCell<Vec<u64>>,
        /// A key, and how many prefetches came before its visit.
        visited: Vec<(u64, usize)>,
        finished: Vec<u64>,
    }

    impl<const IS_BRIEF: bool> Stages for Recording<IS_BRIEF> {
        type Work = Column<u64>;
        const IS_BRIEF: bool = IS_BRIEF;

        fn locate(&self, hashes: &mut [u64], work: &mut Column<u64>) {
            work.copy_from_slice(hashes);
        }

        fn fetch(&self, work: &Column<u64>, key: usize) {
            self.fetched.borrow_mut().push(work[key]);
        }

        fn visit(&mut self, hash: u64, work: &mut Column<u64>, key: usize) {
            assert_eq!(hash, work[key]);
            self.visited.push((hash, self.fetched.borrow().len()));
        }

        fn finish(&mut self, first: usize, hashes: &[u64], _: &mut Column<u64>) {
            assert_eq!(first, self.finished.len());
            self.finished.extend(hashes);
            assert_eq!(self.finished.len(), self.visited.len());
        }
    }

    fn check_every_length<const IS_BRIEF: bool>(lead: usize) {
        for count in 0..=5 * GROUP + 1 {
            let keys: Vec<u64> = (0..count as u64).collect();
            let mut stages = Recording::<IS_BRIEF>::default();
            run(&mut stages, Hashes::Given(&keys), true);
            assert_eq!(stages.finished, keys);
            assert_eq!(stages.fetched.borrow()[..count], keys);
            for (index, &(key, fetched)) in stages.visited.iter().enumerate() {
                assert_eq!(key, index as u64);
                let due = if count > lead { lead } else { GROUP };
                assert!(fetched >= count.min(index + due), "key {key} of {count}");
            }
        }
    }

    #[test]
    fn keys_are_visited_in_order_and_well_after_their_prefetches() {
        check_every_length::<false>(GROUP);
        check_every_length::<true>(2 * GROUP);
    }
}
