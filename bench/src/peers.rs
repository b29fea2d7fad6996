//! Loads the peers from their shared library.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::hash::{BuildHasher, Hasher};

use anyhow::Result;
use libloading::Library;

use crate::abi::{Call, PeerTable};
use crate::contender::{Built, Contender, Label};
use crate::keys::{Keys, SEED};

/// Words hashed at a time for a query: enough to fill any peer's pipeline, few enough for L1.
const CHUNK_WORDS: usize = 2048;

pub fn contenders(with_sux: bool) -> Result<Vec<Box<dyn Contender>>> {
    type PeerAt = extern "C" fn(usize) -> Option<&'static PeerTable>;

    let path = crate::cargo::build_peers(with_sux)?;
    // SAFETY: the library was just built from `peers/`, where the symbol has this type. It is
    // leaked, so its tables, names and functions stay valid for good.
    let peer_at = unsafe {
        let library = Box::leak(Box::new(Library::new(path)?));
        *library.get::<PeerAt>(b"tamis_bench_peer")?
    };
    let peers = (0..).map_while(|index| peer_at(index));
    Ok(peers.map(|table| Box::new(Peer(table)) as _).collect())
}

/// Peers get strings as integers, through foldhash, which on short keys is faster than our XXH3.
fn hash_word(word: &&str) -> u64 {
    let mut hasher = const { &foldhash::fast::FixedState::with_seed(SEED) }.build_hasher();
    hasher.write(word.as_bytes());
    hasher.finish()
}

struct Peer(&'static PeerTable);

impl Peer {
    fn build_integers(&self, call: Call, keys: &[u64]) -> Box<dyn Built> {
        // SAFETY: the pointer and the length are those of one slice.
        let filter = unsafe { (self.0.build)(call, keys.as_ptr(), keys.len()) };
        Box::new(PeerFilter {
            table: self.0,
            filter,
        })
    }
}

impl Contender for Peer {
    fn label(&self) -> Label {
        // SAFETY: a table's names are static C strings.
        let text = |name: *const c_char| unsafe { CStr::from_ptr(name) }.to_string_lossy().into();
        Label {
            name: text(self.0.name),
            family: text(self.0.family),
            variant: String::new(),
        }
    }

    fn can_build(&self, call: Call) -> bool {
        (self.0.can_build)(call)
    }

    fn can_query(&self, call: Call) -> bool {
        (self.0.can_query)(call)
    }

    fn build(&self, call: Call, keys: Keys) -> Result<Box<dyn Built>> {
        Ok(match keys {
            Keys::Integers(keys) => self.build_integers(call, keys),
            Keys::Words(words) => {
                let hashes: Vec<u64> = words.iter().map(hash_word).collect();
                self.build_integers(call, &hashes)
            }
        })
    }
}

/// Owns a filter made by `table.build`.
struct PeerFilter {
    table: &'static PeerTable,
    filter: *mut c_void,
}

// SAFETY: the library requires `Sync` of every peer's filter, and the table is never written.
unsafe impl Sync for PeerFilter {}

impl PeerFilter {
    fn query_integers(&self, call: Call, keys: &[u64], answers: &mut [bool]) {
        let count = keys.len();
        assert_eq!(count, answers.len());
        // SAFETY: the filter lives until `drop`, and both slices hold `count` items.
        unsafe {
            (self.table.query)(
                self.filter,
                call,
                keys.as_ptr(),
                answers.as_mut_ptr(),
                count,
            )
        }
    }
}

impl Built for PeerFilter {
    fn query(&self, call: Call, keys: Keys, answers: &mut [bool]) {
        match keys {
            Keys::Integers(keys) => self.query_integers(call, keys, answers),
            Keys::Words(words) => {
                let mut hashes = Vec::with_capacity(CHUNK_WORDS);
                for (words, answers) in words
                    .chunks(CHUNK_WORDS)
                    .zip(answers.chunks_mut(CHUNK_WORDS))
                {
                    hashes.clear();
                    hashes.extend(words.iter().map(hash_word));
                    self.query_integers(call, &hashes, answers);
                }
            }
        }
    }

    fn size_in_bytes(&self) -> usize {
        // SAFETY: the filter lives until `drop`.
        unsafe { (self.table.size_in_bytes)(self.filter) }
    }
}

impl Drop for PeerFilter {
    fn drop(&mut self) {
        // SAFETY: the filter came from this table's `build`, and nothing else frees it.
        unsafe { (self.table.free)(self.filter) }
    }
}
