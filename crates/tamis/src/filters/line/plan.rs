//! Putting a line filter together from its shards, wherever they were built.

use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;

use super::build::{LaterLayers, build_shard};
use super::directory::{self, Overflow};
use super::{LineFilter, Shape};
use crate::base::error::{Error, error};
use crate::base::sort::{ALL_HASHES, sort_distinct};
use crate::base::storage::{Aligned, Buffer, try_with_capacity};
use crate::base::workers::Workers;
use crate::container::kind::Kind;
use crate::container::{Extent, Header, require};
use crate::key::KeyHasher;
use crate::traits::common::Common;

/// How to build a line filter in pieces, on many machines, from [`Builder::line_plan`](crate::Builder::line_plan).
///
/// Each machine makes the same plan from the same options and count. Hashes go
/// to the shard that their top bits name, each shard becomes a piece, and the
/// pieces join into the very bytes that one machine would have built. A piece
/// is for this release to join, not for keeping.
///
/// ```
/// use tamis::{Builder, Filter, KeyType};
///
/// let keys: Vec<u64> = (0..1000).collect();
/// let builder = Builder::new().key_type(KeyType::Int);
/// let plan = builder.line_plan(1000)?;
///
/// let mut shards = vec![Vec::new(); plan.shard_count()];
/// for hash in keys.iter().map(|key| plan.hasher().hash(key)) {
///     shards[plan.shard_of(hash)].push(hash);
/// }
/// let pieces = shards.iter().enumerate().map(|(shard, hashes)| plan.build_piece(shard, hashes));
/// let filter = plan.join(pieces.collect::<Result<Vec<_>, _>>()?)?;
/// assert_eq!(filter.to_bytes(), builder.build(&keys)?.to_bytes());
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LinePlan {
    pub(super) common: Common,
    pub(super) shape: Shape,
    key_count: u64,
}

/// A piece has a file's header, with too many geometry words for any filter: the
/// plan's shape, the shard's overflow, the shard's number and its count of keys.
const PIECE_WORDS: usize = 3 + Overflow::WORDS + 2;

impl LinePlan {
    pub(crate) fn new(common: Common, bits: u32, key_count: u64) -> Self {
        Self {
            common,
            shape: Shape::new(bits, key_count),
            key_count,
        }
    }

    /// What to hash the keys with.
    pub fn hasher(&self) -> &KeyHasher {
        &self.common.hasher
    }

    /// How many shards there are: the least power of two that leaves them 2^20 keys on average.
    pub fn shard_count(&self) -> usize {
        self.shape.shard_count()
    }

    /// The shard of `hash`: the number in its top bits.
    pub fn shard_of(&self, hash: u64) -> usize {
        self.shape.shard_of(hash)
    }

    /// The piece for `shard`, from all its hashes, in any order and with any repeats.
    ///
    /// # Errors
    ///
    /// If there is no such shard, a hash belongs to another, or memory runs out.
    pub fn build_piece(&self, shard: usize, hashes: &[u64]) -> Result<Vec<u8>, Error> {
        if shard >= self.shard_count() {
            return Err(error!(
                InvalidOption,
                "there is no shard {shard} among {}",
                self.shard_count()
            ));
        }
        if let Some(index) = hashes.iter().position(|&hash| self.shard_of(hash) != shard) {
            return Err(
                error!(InvalidOption, "a hash does not belong to shard {shard}").at_key(index),
            );
        }
        let mut sorted = Aligned::zeroed(hashes.len() as u64)?;
        sorted.copy_from_slice(hashes);
        let distinct = sort_distinct(self.common.level, &mut sorted, ALL_HASHES, &Workers::new(1))?;

        let mut payload = alloc::vec![0; self.shape.first_bytes as usize];
        let later = build_shard(
            self.common.level,
            self.shape,
            &sorted[..distinct],
            &mut payload,
        )?;
        payload.extend(later.bytes);
        let mut header = self.header(
            [later.overflow].into_iter(),
            payload.len() as u64,
            xxh3_64(&payload),
        );
        header.sections = None;
        header.geometry.extend([shard as u64, distinct as u64]);
        Ok([header.encode(), payload].concat())
    }

    /// The filter that `pieces` make. They may come in any order, and more than once.
    ///
    /// # Errors
    ///
    /// If a piece is missing, damaged or of another plan, or the pieces do not
    /// hold exactly the planned number of distinct keys.
    pub fn join<P: AsRef<[u8]>>(
        &self,
        pieces: impl IntoIterator<Item = P>,
    ) -> Result<LineFilter, Error> {
        let mut memory = self.first_layers()?;
        // Each shard's later layers, and the checksum of its piece.
        let mut joined: Vec<Option<(LaterLayers, u64)>> =
            (0..self.shard_count()).map(|_| None).collect();
        let mut key_count = 0_u64;
        for piece in pieces {
            let piece = self.read_piece(piece.as_ref())?;
            match &joined[piece.shard] {
                Some((_, checksum)) if *checksum == piece.checksum => continue,
                Some(_) => {
                    return Err(error!(
                        Incompatible,
                        "two pieces differ for shard {}", piece.shard
                    ));
                }
                None => {}
            }
            memory[piece.shard * piece.first.len()..][..piece.first.len()]
                .copy_from_slice(piece.first);
            key_count = key_count.saturating_add(piece.key_count);
            joined[piece.shard] = Some((piece.later, piece.checksum));
        }
        if let Some(shard) = joined.iter().position(Option::is_none) {
            return Err(error!(
                Incompatible,
                "the piece for shard {shard} is missing"
            ));
        }
        if key_count != self.key_count {
            return Err(error!(
                Incompatible,
                "the pieces hold {key_count} distinct keys, but the plan is for {}", self.key_count
            ));
        }
        self.finish(
            memory,
            joined
                .into_iter()
                .flatten()
                .map(|(later, _)| later)
                .collect(),
        )
    }

    fn read_piece<'a>(&self, bytes: &'a [u8]) -> Result<Piece<'a>, Error> {
        let header = Header::decode(bytes)?;
        let [shape @ .., o0, o1, o2, o3, shard, key_count] =
            header.fixed_geometry::<PIECE_WORDS>()?;
        // A piece has no sections, and so does not say what the parts of a tuple are.
        let key_types = self
            .hasher()
            .key_types()
            .filter(|types| types.part_count() > 1);
        let hasher = key_types.map_or(header.hasher, |types| header.hasher.or_typed(types));
        if (header.kind, hasher, header.key_count, shape)
            != (
                Kind::Line,
                self.stored_hasher(),
                self.key_count,
                self.shape.words(),
            )
        {
            return Err(error!(
                Incompatible,
                "a piece was built by another plan: the seed, key rules, rate or count differ"
            ));
        }
        let payload = &bytes[header.bytes()..];
        if xxh3_64(payload) != header.payload_checksum {
            return Err(error!(
                InvalidFile,
                "the piece for shard {shard} is truncated or damaged"
            ));
        }
        let overflow = Overflow::from_words([o0, o1, o2, o3]);
        require(shard < self.shard_count() as u64)?;
        require(payload.len() as u64 == self.shape.first_bytes + overflow.bytes(self.shape))?;
        let (first, later) = payload.split_at(self.shape.first_bytes as usize);
        let later = LaterLayers {
            overflow,
            bytes: later.into(),
        };
        Ok(Piece {
            shard: shard as usize,
            key_count,
            checksum: header.payload_checksum,
            first,
            later,
        })
    }

    /// Builds every shard here. `hashes` are sorted and distinct, and as many as planned.
    pub(crate) fn build(&self, mut hashes: &[u64], workers: &Workers) -> Result<LineFilter, Error> {
        let mut memory = self.first_layers()?;
        let first_layers = memory
            .chunks_mut(self.shape.first_bytes as usize)
            .take(self.shard_count());
        let shards = first_layers.enumerate().map(|(shard, first)| {
            let own;
            (own, hashes) =
                hashes.split_at(hashes.partition_point(|&hash| self.shard_of(hash) == shard));
            (own, first)
        });
        let built = workers.map(shards, |(hashes, first)| {
            workers.check_stop()?;
            build_shard(self.common.level, self.shape, hashes, first)
        });
        self.finish(memory, built.into_iter().collect::<Result<_, _>>()?)
    }

    fn first_layers_bytes(&self) -> u64 {
        self.shape.first_bytes * self.shard_count() as u64
    }

    /// Memory for the first layers, and after them for the later ones of all but chosen keys.
    fn first_layers(&self) -> Result<Aligned<u8>, Error> {
        Aligned::zeroed(self.first_layers_bytes() + self.first_layers_bytes() / 8)
    }

    fn finish(
        &self,
        mut memory: Aligned<u8>,
        later: Vec<LaterLayers>,
    ) -> Result<LineFilter, Error> {
        let mut length = self.first_layers_bytes() as usize;
        let total = length as u64
            + later
                .iter()
                .map(|layers| layers.bytes.len() as u64)
                .sum::<u64>();
        if total > memory.len() as u64 {
            let first_layers = core::mem::replace(&mut memory, Aligned::zeroed(total)?);
            memory[..length].copy_from_slice(&first_layers[..length]);
        }
        let mut overflows = try_with_capacity(later.len())?;
        for layers in later {
            memory[length..][..layers.bytes.len()].copy_from_slice(&layers.bytes);
            length += layers.bytes.len();
            overflows.push(layers.overflow);
        }
        let (shape, shards) = directory::from_words(
            &directory::to_words(self.shape, overflows.into_iter()),
            total,
        )?;
        let common = Common {
            hasher: self.stored_hasher(),
            ..self.common.clone()
        };
        let storage = crate::base::storage::Bytes::narrow(Buffer::owning(memory), 0..length);
        Ok(LineFilter {
            shortcut: super::Shortcut::new(shape, common.level),
            common,
            shape,
            shards,
            key_count: self.key_count,
            storage,
        })
    }

    /// Only hashes reach a plan, so without a stated key type that is what the filter holds.
    fn stored_hasher(&self) -> KeyHasher {
        if self.key_count == 0 {
            self.common.hasher
        } else {
            self.common.hasher.admitting_hashes()
        }
    }

    pub(super) fn header(
        &self,
        overflows: impl Iterator<Item = Overflow>,
        payload_bytes: u64,
        payload_checksum: u64,
    ) -> Header {
        Header {
            kind: Kind::Line,
            is_window: false,
            hasher: self.stored_hasher(),
            key_count: self.key_count,
            payload_bytes,
            payload_checksum,
            sections: Extent::of(&self.common.sections.encode(&self.common.hasher)),
            geometry: directory::to_words(self.shape, overflows),
        }
    }
}

struct Piece<'a> {
    shard: usize,
    key_count: u64,
    checksum: u64,
    first: &'a [u8],
    later: LaterLayers,
}
