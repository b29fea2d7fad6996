//! The keys that a static filter turns away, although its structure lets them pass.

use alloc::vec::Vec;

use crate::base::error::Result;
use crate::base::storage::try_with_capacity;

/// The contents of the section of exceptions: their hashes, as words in ascending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exceptions(Vec<[u8; 8]>);

impl Exceptions {
    /// `hashes` are distinct and ascending.
    pub(crate) fn of_sorted(hashes: Vec<u64>) -> Self {
        Self(hashes.into_iter().map(u64::to_le_bytes).collect())
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let ascends = words.is_sorted_by(|&a, &b| u64::from_le_bytes(a) < u64::from_le_bytes(b));
        if words.is_empty() || !rest.is_empty() || !ascends {
            return Err(super::sections::malformed());
        }
        let mut copy = try_with_capacity(words.len())?;
        copy.extend(words);
        Ok(Self(copy))
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// Turns each "maybe" for an exception into "no". Absent keys are passed over many at a time.
    pub(crate) fn turn_away(&self, hash_at: &dyn Fn(usize) -> u64, answers: &mut [bool]) {
        const GROUP: usize = 32;
        for (first, group) in (0..).step_by(GROUP).zip(answers.chunks_mut(GROUP)) {
            if !group.iter().fold(false, |any, &maybe| any | maybe) {
                continue;
            }
            for (index, answer) in (first..).zip(group).filter(|(_, maybe)| **maybe) {
                *answer = !self.hold(hash_at(index));
            }
        }
    }

    #[inline(never)]
    pub(crate) fn hold(&self, hash: u64) -> bool {
        let found = self
            .0
            .binary_search_by_key(&hash, |&word| u64::from_le_bytes(word));
        found.is_ok()
    }
}
