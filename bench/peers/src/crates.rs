//! The peers from crates.io that need no feature.

use std::ffi::CStr;

use crate::abi::Call;
use crate::{FPR, Peer, answer_each, hash, insert_each, split_block_bytes};

impl Peer for sbbf_rs_safe::Filter {
    const NAME: &CStr = c"sbbf-rs-safe";
    const FAMILY: &CStr = c"bloom";
    const BUILDS: &[Call] = &[Call::Single];
    const QUERIES: &[Call] = &[Call::Single];

    fn build(_: Call, keys: &[u64]) -> Self {
        // It takes whole bits a key, so the size goes in as a count of 8-bit keys.
        let mut filter = Self::new(8, split_block_bytes(keys.len()));
        insert_each(keys, |hash| filter.insert_hash(hash));
        filter
    }

    fn query(&self, _: Call, keys: &[u64], answers: &mut [bool]) {
        answer_each(keys, answers, |key| self.contains_hash(hash(key)));
    }

    fn size_in_bytes(&self) -> usize {
        self.as_bytes().len()
    }
}

impl Peer for fastbloom::BloomFilter {
    const NAME: &CStr = c"fastbloom";
    const FAMILY: &CStr = c"bloom";
    const BUILDS: &[Call] = &[Call::Single];
    const QUERIES: &[Call] = &[Call::Single];

    fn build(_: Call, keys: &[u64]) -> Self {
        let mut filter = Self::with_false_pos(FPR).expected_items(keys.len());
        insert_each(keys, |hash| filter.insert_hash(hash));
        filter
    }

    fn query(&self, _: Call, keys: &[u64], answers: &mut [bool]) {
        answer_each(keys, answers, |key| self.contains_hash(hash(key)));
    }

    fn size_in_bytes(&self) -> usize {
        self.num_bits() / 8
    }
}

impl Peer for qfilter::Filter {
    const NAME: &CStr = c"qfilter";
    const FAMILY: &CStr = c"prefix";
    const BUILDS: &[Call] = &[Call::Single];
    const QUERIES: &[Call] = &[Call::Single];

    fn build(_: Call, keys: &[u64]) -> Self {
        let mut filter = Self::new(keys.len() as u64, FPR).expect("qfilter takes this size");
        insert_each(keys, |hash| {
            let inserted = filter.insert_fingerprint(true, hash);
            inserted.expect("qfilter has room for its capacity")
        });
        filter
    }

    fn query(&self, _: Call, keys: &[u64], answers: &mut [bool]) {
        answer_each(keys, answers, |key| self.contains_fingerprint(hash(key)));
    }

    fn size_in_bytes(&self) -> usize {
        self.memory_usage()
    }
}

impl Peer for xorf::BinaryFuse8 {
    const NAME: &CStr = c"xorf";
    const FAMILY: &CStr = c"fuse";
    const BUILDS: &[Call] = &[Call::Batch];
    const QUERIES: &[Call] = &[Call::Single];

    fn build(_: Call, keys: &[u64]) -> Self {
        Self::try_from(keys).expect("xorf builds from distinct keys")
    }

    fn query(&self, _: Call, keys: &[u64], answers: &mut [bool]) {
        answer_each(keys, answers, |key| xorf::Filter::contains(self, &key));
    }

    fn size_in_bytes(&self) -> usize {
        self.fingerprints.len()
    }
}

impl Peer for jdb_xorf::Bf8 {
    const NAME: &CStr = c"jdb_xorf";
    const FAMILY: &CStr = c"fuse";
    const BUILDS: &[Call] = &[Call::Batch];
    const QUERIES: &[Call] = &[Call::Single, Call::Batch];

    fn build(_: Call, keys: &[u64]) -> Self {
        Self::try_from_slice(keys).expect("jdb_xorf builds from distinct keys")
    }

    fn query(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        match call {
            Call::Single => answer_each(keys, answers, |key| self.has_key(key)),
            _ => self.contains_batch(keys, answers),
        }
    }

    fn size_in_bytes(&self) -> usize {
        self.fingerprints.len()
    }
}

impl Peer for pleat::filter::Ribbon<8> {
    const NAME: &CStr = c"pleat";
    const FAMILY: &CStr = c"line";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];
    const QUERIES: &[Call] = &[Call::Single, Call::Batch];

    fn build(call: Call, keys: &[u64]) -> Self {
        match call {
            Call::TwoThreads => Self::from_keys_parallel(keys, 2),
            _ => Self::from_keys_pleated(keys),
        }
    }

    fn query(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        match call {
            Call::Single => answer_each(keys, answers, |key| self.contains(key)),
            _ => self.contains_batch(keys, answers),
        }
    }

    fn size_in_bytes(&self) -> usize {
        self.size_bytes()
    }
}
