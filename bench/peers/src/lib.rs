//! Other filter libraries, each with its fastest hash and calls.

#[cfg(boost)]
mod boost;
mod crates;
mod deleting;
mod entry;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "sux")]
mod sux;
mod values;

use tamis_bench_contest::loops::{answer_each, answer_in_chain};
use tamis_bench_contest::{Call, Contender};

use entry::enter;

tamis_bench_contest::export!(contenders);

fn contenders() -> Vec<Box<dyn Contender>> {
    #[cfg(feature = "sux")]
    sux::keep_rayon_to_one_thread();
    let mut contenders = vec![
        #[cfg(boost)]
        enter::<boost::Boost>(),
        #[cfg(feature = "parquet")]
        enter::<::parquet::bloom_filter::Sbbf>(),
        enter::<sbbf_rs_safe::Filter>(),
        enter::<fastbloom::BloomFilter>(),
        enter::<qfilter::Filter>(),
        enter::<deleting::Cuckoo>(),
        enter::<deleting::AtomicCuckoo>(),
        enter::<deleting::CuckooClock>(),
        enter::<xorf::BinaryFuse8>(),
        enter::<xorf::BinaryFuse32>(),
        enter::<jdb_xorf::Bf8>(),
        enter::<jdb_xorf::Bf32>(),
        #[cfg(feature = "sux")]
        enter::<sux::Fuse>(),
        enter::<pleat::filter::Ribbon<8>>(),
        enter::<pleat::filter::Ribbon<20>>(),
    ];
    contenders.extend(values::contenders());
    contenders
}

/// Another library's filter. It is only given the calls that it lists.
///
/// With `HASHED`, the keys are hashes already.
trait Peer: Sized + Sync + 'static {
    const NAME: &str;
    /// The tamis filter beside which it is shown.
    const FAMILY: &str;
    const BUILDS: &[Call];
    const QUERIES: &[Call] = &[Call::Single, Call::Chain];
    /// The one rate that this type is raced at, or none if it takes any.
    const RATE: Option<f64> = Some(1.0 / 256.0);
    /// Whether the library hashes whatever it is given, hashes too.
    const HASHES_ITSELF: bool = false;
    /// Whether it has [`Self::remove`] and [`Self::insert`].
    const REMOVES: bool = false;

    fn build<const HASHED: bool>(call: Call, keys: &[u64], fpr: f64) -> Self;
    fn size_in_bytes(&self) -> usize;

    fn contains(&self, _hash: u64) -> bool {
        unreachable!("{} lists no single call", Self::NAME)
    }

    fn remove(&mut self, _hash: u64) -> bool {
        unreachable!("{} lists no removal", Self::NAME)
    }

    fn insert(&mut self, _hash: u64) {
        unreachable!("{} lists no removal", Self::NAME)
    }

    fn contains_batch<const HASHED: bool>(&self, _keys: &[u64], _answers: &mut [bool]) {
        unreachable!("{} lists no batch call", Self::NAME)
    }

    fn query<const HASHED: bool>(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        let contains = |key| self.contains(Self::hash::<HASHED>(key));
        match call {
            Call::Single => answer_each(keys, answers, |&key| contains(key)),
            Call::Chain => answer_in_chain(keys, answers, contains),
            _ => self.contains_batch::<HASHED>(keys, answers),
        }
    }

    #[inline]
    fn hash<const HASHED: bool>(key: u64) -> u64 {
        if HASHED || Self::HASHES_ITSELF {
            key
        } else {
            multiply_and_fold(key)
        }
    }

    /// Hashes are inserted by a plain loop, as ours are. Keys are hashed eight at a time: in a
    /// plain loop, Zen 4 may hold each key's load until the address of the last insert is known,
    /// which makes a filter in the cache three times slower.
    #[inline]
    fn insert_each<const HASHED: bool, R>(keys: &[u64], mut insert_hash: impl FnMut(u64) -> R) {
        let (groups, rest) = if HASHED {
            (&[][..], keys)
        } else {
            keys.as_chunks::<8>()
        };
        for group in groups {
            for hash in group.map(Self::hash::<HASHED>) {
                insert_hash(hash);
            }
        }
        for &key in rest {
            insert_hash(Self::hash::<HASHED>(key));
        }
    }

    /// With [`Self::from_bytes`], this saves building a large filter again.
    fn to_bytes(&self) -> Option<Vec<u8>> {
        None
    }

    fn from_bytes(_bytes: &[u8]) -> Option<Self> {
        None
    }
}

/// The cheapest hash that will do, as in Boost.
#[inline]
fn multiply_and_fold(key: u64) -> u64 {
    let product = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// The size of a split-block Bloom filter at a rate of 1/256: 12.9 bits a key, in whole blocks.
fn split_block_bytes(key_count: usize) -> usize {
    (key_count * 129).div_ceil(80).next_multiple_of(32)
}
