//! The peers from crates.io that need no feature.

use bytemuck::Pod;
use tamis_bench_contest::Call;

use crate::{Peer, split_block_bytes};

const EVERY_QUERY: &[Call] = &[Call::Single, Call::Chain, Call::Batch];

/// A filter of fixed-width fingerprints is raced at the lowest of the benchmark's rates that it meets.
const fn rate_for_bits(bits: usize) -> Option<f64> {
    Some(if bits < 20 { 1.0 / 256.0 } else { 1e-6 })
}

impl Peer for sbbf_rs_safe::Filter {
    const NAME: &str = "sbbf-rs-safe";
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single];

    fn build<const HASHED: bool>(_: Call, keys: &[u64], _: f64) -> Self {
        // It takes whole bits a key, so the size goes in as a count of 8-bit keys.
        let mut filter = Self::new(8, split_block_bytes(keys.len()));
        Self::insert_each::<HASHED, _>(keys, |hash| filter.insert_hash(hash));
        filter
    }

    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }

    fn size_in_bytes(&self) -> usize {
        self.as_bytes().len()
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(self.as_bytes().to_vec())
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
    }
}

impl Peer for fastbloom::BloomFilter {
    const NAME: &str = "fastbloom";
    const FAMILY: &str = "bloom";
    const BUILDS: &[Call] = &[Call::Single];
    const RATE: Option<f64> = None;

    fn build<const HASHED: bool>(_: Call, keys: &[u64], fpr: f64) -> Self {
        let mut filter = Self::with_false_pos(fpr).expected_items(keys.len());
        Self::insert_each::<HASHED, _>(keys, |hash| filter.insert_hash(hash));
        filter
    }

    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }

    fn size_in_bytes(&self) -> usize {
        self.num_bits() / 8
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(pack(self.num_hashes(), self.as_slice()))
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (hash_count, words) = unpack(bytes)?;
        Some(Self::from_vec(words.into()).hashes(hash_count))
    }
}

macro_rules! xorf_peer {
    ($filter:ty, $bits:literal) => {
        impl Peer for $filter {
            const NAME: &str = "xorf";
            const FAMILY: &str = "fuse";
            const BUILDS: &[Call] = &[Call::Batch];
            const RATE: Option<f64> = rate_for_bits($bits);
            const HASHES_ITSELF: bool = true;

            fn build<const HASHED: bool>(_: Call, keys: &[u64], _: f64) -> Self {
                Self::try_from(keys).expect("xorf builds from distinct keys")
            }

            #[inline]
            fn contains(&self, key: u64) -> bool {
                xorf::Filter::contains(self, &key)
            }

            fn size_in_bytes(&self) -> usize {
                size_of_val(&*self.fingerprints)
            }

            fn to_bytes(&self) -> Option<Vec<u8>> {
                let shape = &self.descriptor;
                let lengths = [shape.segment_length, shape.segment_count_length];
                let head: [u64; 2] = [shape.seed, bytemuck::cast(lengths)];
                Some(pack(head, &self.fingerprints))
            }

            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let ([seed, lengths], fingerprints): ([u64; 2], _) = unpack(bytes)?;
                let mut filter = Self::try_from(&[1, 2][..]).ok()?;
                let shape = &mut filter.descriptor;
                shape.seed = seed;
                [shape.segment_length, shape.segment_count_length] = bytemuck::cast(lengths);
                shape.segment_length_mask = shape.segment_length - 1;
                filter.fingerprints = fingerprints;
                Some(filter)
            }
        }
    };
}
xorf_peer!(xorf::BinaryFuse8, 8);
xorf_peer!(xorf::BinaryFuse32, 32);

macro_rules! jdb_xorf_peer {
    ($filter:ty, $bits:literal) => {
        impl Peer for $filter {
            const NAME: &str = "jdb_xorf";
            const FAMILY: &str = "fuse";
            const BUILDS: &[Call] = &[Call::Batch];
            const QUERIES: &[Call] = EVERY_QUERY;
            const RATE: Option<f64> = rate_for_bits($bits);
            const HASHES_ITSELF: bool = true;

            fn build<const HASHED: bool>(_: Call, keys: &[u64], _: f64) -> Self {
                Self::try_from_slice(keys).expect("jdb_xorf builds from distinct keys")
            }

            #[inline]
            fn contains(&self, key: u64) -> bool {
                self.has_key(key)
            }

            fn contains_batch<const HASHED: bool>(&self, keys: &[u64], answers: &mut [bool]) {
                Self::contains_batch(self, keys, answers);
            }

            fn size_in_bytes(&self) -> usize {
                size_of_val(&*self.fingerprints)
            }

            fn to_bytes(&self) -> Option<Vec<u8>> {
                let lengths = [self.desc.seg_len, self.desc.seg_count_len];
                let head: [u64; 2] = [self.desc.seed, bytemuck::cast(lengths)];
                Some(pack(head, &self.fingerprints))
            }

            fn from_bytes(bytes: &[u8]) -> Option<Self> {
                let ([seed, lengths], fingerprints): ([u64; 2], _) = unpack(bytes)?;
                let mut filter = Self::try_from_slice(&[1, 2]).ok()?;
                filter.desc.seed = seed;
                [filter.desc.seg_len, filter.desc.seg_count_len] = bytemuck::cast(lengths);
                filter.desc.seg_len_mask = filter.desc.seg_len - 1;
                filter.fingerprints = fingerprints;
                Some(filter)
            }
        }
    };
}
jdb_xorf_peer!(jdb_xorf::Bf8, 8);
jdb_xorf_peer!(jdb_xorf::Bf32, 32);

impl<const BITS: usize> Peer for pleat::filter::Ribbon<BITS> {
    const NAME: &str = "pleat";
    const FAMILY: &str = "line";
    const BUILDS: &[Call] = &[Call::Batch, Call::TwoThreads];
    const QUERIES: &[Call] = EVERY_QUERY;
    const RATE: Option<f64> = rate_for_bits(BITS);
    const HASHES_ITSELF: bool = true;

    fn build<const HASHED: bool>(call: Call, keys: &[u64], _: f64) -> Self {
        match call {
            Call::TwoThreads => Self::from_keys_parallel(keys, 2),
            _ => Self::from_keys_pleated(keys),
        }
    }

    #[inline]
    fn contains(&self, key: u64) -> bool {
        Self::contains(self, key)
    }

    fn contains_batch<const HASHED: bool>(&self, keys: &[u64], answers: &mut [bool]) {
        Self::contains_batch(self, keys, answers);
    }

    fn size_in_bytes(&self) -> usize {
        self.size_bytes()
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(Self::to_bytes(self))
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes).ok()
    }
}

fn pack<Head: Pod, Item: Pod>(head: Head, items: &[Item]) -> Vec<u8> {
    [bytemuck::bytes_of(&head), bytemuck::cast_slice(items)].concat()
}

fn unpack<Head: Pod, Item: Pod>(bytes: &[u8]) -> Option<(Head, Box<[Item]>)> {
    let (head, items) = bytes.split_at_checked(size_of::<Head>())?;
    let items = items.chunks_exact(size_of::<Item>());
    Some((
        bytemuck::pod_read_unaligned(head),
        items.map(bytemuck::pod_read_unaligned).collect(),
    ))
}
