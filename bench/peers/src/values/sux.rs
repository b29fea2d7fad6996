//! The static function of `sux`. Unsharded is its fastest form to ask, and sharded the fastest to build.

use dsi_progress_logger::no_logs;
use sux::func::shard_edge::{Fuse3NoShards, Fuse3Shards};
use sux::func::{VBuilder, VFunc};
use tamis_bench_contest::loops::answer_each;
use tamis_bench_contest::{Call, Keys, Result};

use super::{Map, build_from_integers, get_by_integers};
use crate::sux::Key;

pub type Unsharded = VFunc<Key, Box<[u8]>, [u64; 1], Fuse3NoShards>;
pub type Sharded = VFunc<Key, Box<[u8]>, [u64; 2], Fuse3Shards>;

macro_rules! sux_peer {
    ($function:ty, $name:literal) => {
        impl Map for $function {
            const NAME: &str = $name;
            const GETS: &[Call] = &[Call::Single];

            fn build(keys: Keys, values: &[u8]) -> Result<Self> {
                let builder = VBuilder::default().max_num_threads(1);
                Ok(build_from_integers(keys, |keys| {
                    Self::try_par_new_with_builder(keys, values, builder, no_logs![])
                })?)
            }

            fn get(&self, _: Call, keys: Keys, answers: &mut [Option<u32>]) {
                get_by_integers(keys, answers, |keys, answers| {
                    answer_each(keys, answers, |key| Some(self.get(*key).into()));
                });
            }

            fn size_in_bytes(&self) -> usize {
                mem_dbg::MemSize::mem_size(self, mem_dbg::SizeFlags::default())
            }
        }
    };
}
sux_peer!(Unsharded, "sux VFunc");
sux_peer!(Sharded, "sux VFunc in shards");
