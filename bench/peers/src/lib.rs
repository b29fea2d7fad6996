//! The peers, each with its fastest hash and calls, at a false positive rate near 1/256.
//!
//! They live in a shared library so that they can be compiled for the CPU at hand, with link-time
//! optimisation, while tamis is not. Whole loops run on this side, so single calls are inlined.

mod abi;
#[cfg(boost)]
mod boost;
mod crates;
mod export;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "sux")]
mod sux;

use std::ffi::CStr;

use abi::{Call, PeerTable};
use export::table;

const FPR: f64 = 1.0 / 256.0;

const PEERS: &[PeerTable] = &[
    #[cfg(boost)]
    table::<boost::Boost>(),
    #[cfg(feature = "parquet")]
    table::<::parquet::bloom_filter::Sbbf>(),
    table::<sbbf_rs_safe::Filter>(),
    table::<fastbloom::BloomFilter>(),
    table::<qfilter::Filter>(),
    table::<xorf::BinaryFuse8>(),
    table::<jdb_xorf::Bf8>(),
    #[cfg(feature = "sux")]
    table::<sux::Fuse>(),
    table::<pleat::filter::Ribbon<8>>(),
];

/// Another library's filter. It is only given the calls that it lists.
trait Peer: Sync {
    const NAME: &CStr;
    /// The tamis filter beside which it is shown.
    const FAMILY: &CStr;
    const BUILDS: &[Call];
    const QUERIES: &[Call];

    fn build(call: Call, keys: &[u64]) -> Self;
    fn query(&self, call: Call, keys: &[u64], answers: &mut [bool]);
    fn size_in_bytes(&self) -> usize;
}

/// The hash for peers that take the caller's: one folded multiplication, as in Boost.
#[inline]
fn hash(key: u64) -> u64 {
    let product = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Hashes in groups. In a plain loop, Zen 4 may hold each key's load until the address of the last
/// insert is known, which makes a filter in the cache three times slower.
#[inline]
fn insert_each<R>(keys: &[u64], mut insert_hash: impl FnMut(u64) -> R) {
    let (groups, rest) = keys.as_chunks::<8>();
    for group in groups {
        for hash in group.map(hash) {
            insert_hash(hash);
        }
    }
    for &key in rest {
        insert_hash(hash(key));
    }
}

#[inline]
fn answer_each(keys: &[u64], answers: &mut [bool], contains: impl Fn(u64) -> bool) {
    for (&key, answer) in keys.iter().zip(answers) {
        *answer = contains(key);
    }
}

/// The size of a split-block Bloom filter that reaches [`FPR`]: 12.9 bits a key, in whole blocks.
fn split_block_bytes(key_count: usize) -> usize {
    (key_count * 129).div_ceil(80).next_multiple_of(32)
}
