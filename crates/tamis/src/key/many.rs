//! Hashing keys in batches.

use super::{Key, KeyHasher, KeyRef};
use crate::base::cpu::{Level, bits_of, dispatch, prefetch};

/// Strings are hashed this many at a time: a bit for each fits in a word.
const AT_ONCE: usize = 64;

impl KeyHasher {
    #[inline(always)]
    pub(crate) fn hash_many_at<K: Key>(&self, level: Level, keys: &[K], hashes: &mut [u64]) {
        assert_eq!(keys.len(), hashes.len(), "one hash for each key");
        // For one concrete type of key, only one of the two is compiled.
        if keys.first().is_some_and(|key| !is_string(key)) {
            return self.hash_values(level, keys, hashes);
        }
        for (keys, hashes) in keys.chunks(AT_ONCE).zip(hashes.chunks_mut(AT_ONCE)) {
            self.hash_strings(keys, hashes);
        }
    }

    #[inline(always)]
    fn hash_values<K: Key>(&self, level: Level, keys: &[K], hashes: &mut [u64]) {
        if self.keeps_signs {
            return (hashes.iter_mut().zip(keys)).for_each(|(hash, key)| *hash = self.hash(key));
        }
        dispatch!(level, |_isa, keys, hashes| {
            // Said again where the compiler sees it, so that the loop has no branch.
            let mut hasher = *self;
            hasher.keeps_signs = false;
            for (hash, key) in hashes.iter_mut().zip(keys) {
                *hash = hasher.hash(key);
            }
        });
    }

    /// XXH3 takes another path from 9 bytes and from 17, and among words and names that branch is
    /// mispredicted for one key in two. So the keys of each path are hashed together.
    fn hash_strings<K: Key>(&self, keys: &[K], hashes: &mut [u64]) {
        // A length that wraps only lands in the wrong company.
        let (mut lengths, hashes) = ([0; AT_ONCE], &mut hashes[..keys.len()]);
        for (length, key) in lengths.iter_mut().zip(keys) {
            *length = bytes_of(key).len() as u8;
        }
        let from_9 = bits_of(&lengths.map(|length| length >= 9));
        let from_17 = bits_of(&lengths.map(|length| length >= 17));
        let all = u64::MAX >> (AT_ONCE - keys.len());
        let hasher = *self;
        for mut waiting in [all & !from_9, from_9 & !from_17, from_17] {
            while waiting != 0 {
                let index = waiting.trailing_zeros() as usize;
                hashes[index] = hasher.hash(&keys[index]);
                waiting &= waiting - 1;
            }
        }
    }
}

/// Prefetches the bytes that `keys` point to. For other keys than strings it does nothing.
#[inline(always)]
pub(crate) fn prefetch_bytes<K: Key>(keys: &[K]) {
    for key in keys {
        if is_string(key) {
            prefetch(bytes_of(key).as_ptr());
        }
    }
}

#[inline(always)]
fn bytes_of<K: Key>(key: &K) -> &[u8] {
    match key.as_key() {
        KeyRef::Bytes(bytes) => bytes,
        KeyRef::Str(text) => text.as_bytes(),
        _ => &[],
    }
}

#[inline(always)]
fn is_string<K: Key>(key: &K) -> bool {
    matches!(key.as_key(), KeyRef::Bytes(_) | KeyRef::Str(_))
}
