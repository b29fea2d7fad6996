//! Noticing that inserts have overfilled a Bloom filter, without reading its bits after each.

use alloc::string::ToString;

use super::filter::Filter;
use super::insert::Insert;
use crate::base::warning::{Warning, WarningKind};

/// Warns when inserts have overfilled a Bloom filter, without slowing each of them.
///
/// [`Insert::check_capacity`] reads every bit of the filter, so this counts the inserts and calls it
/// seldom. Between two checks it waits for at least 2% of the capacity or, once the filter is
/// overfull, until its keys have doubled.
///
/// ```
/// use tamis::{BlockedBloomFilter, Insert, OverfillWatch};
///
/// let mut filter = BlockedBloomFilter::new(1000, 0.01)?;
/// let mut watch = OverfillWatch::new(&filter, 0);
/// let mut warning_count = 0;
/// for key in 0..2000 {
///     let is_new = filter.insert(&key)?;
///     warning_count += watch.count(&filter, is_new.into()).iter().count();
/// }
/// assert_eq!(warning_count, 1);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OverfillWatch {
    /// How many more keys the filter can take before it is worth asking whether it is overfull.
    unchecked_room: u64,
}

impl OverfillWatch {
    /// Starts to watch `filter`, which now holds at most `most_keys`. If that is unknown, give [`u64::MAX`].
    pub fn new(filter: &impl Filter, most_keys: u64) -> Self {
        let capacity = filter.capacity();
        Self {
            unchecked_room: capacity.map_or(u64::MAX, |room| room.saturating_sub(most_keys)),
        }
    }

    /// Notes that at most `added` new keys have gone into `filter`, and may warn that it is overfull.
    #[inline]
    pub fn count(&mut self, filter: &impl Insert, added: u64) -> Option<Warning> {
        match self.unchecked_room.checked_sub(added) {
            Some(room) => self.unchecked_room = room,
            None => return self.check(filter),
        }
        None
    }

    #[cold]
    fn check(&mut self, filter: &impl Insert) -> Option<Warning> {
        let (keys, capacity) = (filter.key_count(), filter.capacity().unwrap_or(u64::MAX));
        let overfull = filter.check_capacity().err();
        self.unchecked_room = match overfull {
            Some(_) => keys,
            None => capacity.saturating_sub(keys).max(capacity / 50),
        };
        overfull.map(|error| Warning::new(WarningKind::Overfull, error.to_string(), None))
    }
}
