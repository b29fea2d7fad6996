//! What a line filter is built from.

/// Distinct hashes in ascending order, and the codes of their values if they have any.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'a> {
    pub(crate) hashes: &'a [u64],
    pub(crate) codes: &'a [u32],
}

impl<'a> Keys<'a> {
    pub(crate) fn bare(hashes: &'a [u64]) -> Self {
        Self { hashes, codes: &[] }
    }

    /// Takes the keys at the front for which `is_own` holds.
    pub(super) fn take_while(&mut self, is_own: impl Fn(u64) -> bool) -> Self {
        let count = self.hashes.partition_point(|&hash| is_own(hash));
        let (hashes, codes);
        (hashes, self.hashes) = self.hashes.split_at(count);
        (codes, self.codes) = self.codes.split_at(count.min(self.codes.len()));
        Self { hashes, codes }
    }
}
