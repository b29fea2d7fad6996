//! The fuse filter of `sux`, in its fastest form for queries: unsharded, with 64-bit signatures.

use std::{borrow::Borrow, sync::Once};

use dsi_progress_logger::no_logs;
use ref_cast::RefCast;
use sux::dict::VFilter;
use sux::func::{VBuilder, shard_edge::Fuse3NoShards};
use sux::utils::ToSig;
use tamis_bench_contest::Call;

use crate::{Peer, multiply_and_fold};

pub struct Fuse(VFilter<Key, Box<[u8]>, [u64; 1], Fuse3NoShards>);

/// A key with a cheaper hash than the XXH3 that sux applies to integers.
#[derive(Debug, RefCast)]
#[repr(transparent)]
pub struct Key(u64);

impl Borrow<Key> for u64 {
    #[inline]
    fn borrow(&self) -> &Key {
        Key::ref_cast(self)
    }
}

impl ToSig<[u64; 1]> for Key {
    #[inline]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; 1] {
        [multiply_and_fold(key.borrow().0 ^ seed)]
    }
}

impl ToSig<[u64; 2]> for Key {
    #[inline]
    fn to_sig(key: impl Borrow<Self>, seed: u64) -> [u64; 2] {
        let seeded = key.borrow().0 ^ seed;
        [seeded, seeded.rotate_left(32)].map(multiply_and_fold)
    }
}

/// Parts of a build use the global pool, whatever `max_num_threads` says. So does the sort of
/// `ptr_hash`, once sux has turned on the threads of the crate that both sort with.
pub fn keep_rayon_to_one_thread() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.build_global().expect("nothing has used the pool yet");
    });
}

impl Peer for Fuse {
    const NAME: &str = "sux";
    const FAMILY: &str = "fuse";
    const BUILDS: &[Call] = &[Call::Batch];
    const HASHES_ITSELF: bool = true;

    fn build<const HASHED: bool>(_: Call, keys: &[u64], _: f64) -> Self {
        let builder = VBuilder::default().max_num_threads(1);
        let filter =
            <VFilter<Key, Box<[u8]>, _, _>>::try_par_new_with_builder(keys, builder, no_logs![]);
        Self(filter.expect("sux builds from distinct keys"))
    }

    #[inline]
    fn contains(&self, key: u64) -> bool {
        self.0.contains(Key(key))
    }

    fn size_in_bytes(&self) -> usize {
        mem_dbg::MemSize::mem_size(&self.0, mem_dbg::SizeFlags::default())
    }
}
