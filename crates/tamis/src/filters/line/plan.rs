//! Putting a line filter together from its shards, wherever they were built.

use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;

use super::build::{Shard, build_shard};
use super::keys::Keys;
use super::place::Entry;
use super::shape::{Geometry, Shape, Sharding};
use super::{Layout, LineFilter};
use crate::base::error::{Error, error};
use crate::base::memory::Budget;
use crate::base::sort::{ALL_HASHES, sort_distinct};
use crate::base::storage::{Aligned, Buffer, padded, try_with_capacity};
use crate::base::workers::Workers;
use crate::container::kind::Kind;
use crate::container::sections::Tag;
use crate::container::{Extent, Header, inconsistent, require};
use crate::key::{KeyHasher, KeyType, Schema};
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
    pub(crate) common: Common,
    pub(super) shape: Shape,
    sharding: Sharding,
    key_count: u64,
}

/// A piece has a file's header, with too many geometry words for any filter: those of the
/// shard's own parts, and then the count of shards, the shard's number, its count of keys, and
/// the checksum of the section of values.
const PIECE_WORDS: usize = Geometry::WORDS + 4;

impl LinePlan {
    pub(crate) fn new(common: Common, bits: u32, key_count: u64) -> Self {
        let sharding = Sharding::new(key_count);
        let buckets = sharding.buckets();
        let needed_bits = common
            .sections
            .codebook
            .as_ref()
            .map_or(0, |book| book.bits());
        // A block has at least one plane.
        let value_bits = needed_bits.max((bits == 0).into());
        Self {
            common,
            shape: Shape {
                bits,
                value_bits,
                buckets,
            },
            sharding,
            key_count,
        }
    }

    /// What to hash the keys with.
    pub fn hasher(&self) -> &KeyHasher {
        &self.common.schema.hasher
    }

    /// How many shards there are: the least power of two that leaves them 2^20 keys on average.
    pub fn shard_count(&self) -> usize {
        self.sharding.count()
    }

    /// The shard of `hash`: the number in its top bits.
    pub fn shard_of(&self, hash: u64) -> usize {
        self.sharding.shard_of(hash)
    }

    /// The piece for `shard`, from all its hashes, in any order and with any repeats.
    ///
    /// # Errors
    ///
    /// If there is no such shard, a hash belongs to another, the plan has values, or memory runs out.
    pub fn build_piece(&self, shard: usize, hashes: &[u64]) -> Result<Vec<u8>, Error> {
        if self.common.sections.codebook.is_some() {
            return Err(error!(
                InvalidValue,
                "the plan has values, and so must each piece"
            ));
        }
        self.check_shard(shard, hashes)?;
        let mut sorted = Aligned::zeroed(hashes.len() as u64)?;
        sorted.copy_from_slice(hashes);
        let distinct = sort_distinct(self.common.level, &mut sorted, ALL_HASHES, &Workers::new(1))?;
        self.piece_of(shard, Keys::bare(&sorted[..distinct]))
    }

    pub(crate) fn check_shard(&self, shard: usize, hashes: &[u64]) -> Result<(), Error> {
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
        Ok(())
    }

    pub(crate) fn piece_of(&self, shard: usize, keys: Keys<'_>) -> Result<Vec<u8>, Error> {
        let built = self.build_shard(shard, keys)?;
        let mut payload = [
            &built.heads[..],
            &built.tails,
            &built.stash,
            &built.table(0),
        ]
        .concat();
        payload.resize(padded(payload.len() as u64) as usize, 0);
        let geometry = self.geometry_of(&[built]);
        let mut header = self.header(geometry, payload.len() as u64, xxh3_64(&payload));
        header.sections = None;
        (header.geometry)
            .extend([self.shard_count(), shard, keys.hashes.len()].map(|word| word as u64));
        header.geometry.push(self.values_checksum());
        Ok([header.encode(), payload].concat())
    }

    fn values_checksum(&self) -> u64 {
        self.common.sections.get(Tag::VALUES).map_or(0, xxh3_64)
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
        let mut joined = Vec::from_iter((0..self.shard_count()).map(|_| None));
        let mut key_count = 0_u64;
        for piece in pieces {
            let piece = self.read_piece(piece.as_ref())?;
            match &joined[piece.shard] {
                Some(built) if *built == piece.built => continue,
                Some(_) => {
                    return Err(error!(
                        Incompatible,
                        "two pieces differ for shard {}", piece.shard
                    ));
                }
                None => {}
            }
            key_count = key_count.saturating_add(piece.key_count);
            joined[piece.shard] = Some(piece.built);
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
        self.assemble(joined.into_iter().flatten().collect())
    }

    fn read_piece(&self, bytes: &[u8]) -> Result<Piece, Error> {
        let header = Header::decode(bytes)?;
        let [
            geometry @ ..,
            shard_count,
            shard,
            key_count,
            values_checksum,
        ] = header.fixed_geometry::<PIECE_WORDS>()?;
        let geometry = Geometry::from_words(geometry)?;
        // A piece has no sections, and so does not say what the parts of a tuple are.
        let key_types = self
            .hasher()
            .key_types()
            .filter(|types| types.part_count() > 1);
        let is_tuple = header.hasher.key_type() == Some(KeyType::Tuple);
        let hasher = (key_types.filter(|_| is_tuple))
            .map_or(header.hasher, |types| header.hasher.with_types(types));
        if (header.kind, hasher, header.key_count, geometry.shape)
            != (
                Kind::Line,
                self.stored_schema().hasher,
                self.key_count,
                self.shape,
            )
            || values_checksum != self.values_checksum()
        {
            return Err(error!(
                Incompatible,
                "a piece was built by another plan: the seed, key rules, rate, values or count differ"
            ));
        }
        let payload = &bytes[header.bytes()..];
        if xxh3_64(payload) != header.payload_checksum {
            return Err(error!(
                InvalidFile,
                "the piece for shard {shard} is truncated or damaged"
            ));
        }
        require(shard_count == self.shard_count() as u64 && shard < shard_count)?;
        let mut rest = payload;
        let mut take = |count: u64, bytes_each: usize| -> Result<Vec<u8>, Error> {
            let length = usize::try_from(count * bytes_each as u64).ok();
            let part = length.and_then(|length| rest.split_off(..length));
            let part = part.ok_or_else(inconsistent)?;
            let mut copy = try_with_capacity(part.len())?;
            copy.extend_from_slice(part);
            Ok(copy)
        };
        let heads = take(geometry.blocks, self.shape.head_bytes())?;
        let tails = take(geometry.blocks, self.shape.tail_bytes())?;
        let stash = take(geometry.stashed, self.shape.stashed_bytes())?;
        let table = take(self.sharding.buckets_of(0).len() as u64, 8)?;
        let entries = table.as_chunks().0.iter();
        let built = Shard {
            heads,
            tails,
            stash,
            entries: entries
                .map(|&word| Entry(u64::from_le_bytes(word)))
                .collect(),
        };
        Ok(Piece {
            shard: shard as usize,
            key_count,
            built,
        })
    }

    /// `keys` are all those of `shard`.
    pub(super) fn build_shard(&self, shard: usize, keys: Keys<'_>) -> Result<Shard, Error> {
        let buckets = self.sharding.buckets_of(shard);
        build_shard(self.common.level, self.shape, buckets, keys)
    }

    /// Builds every shard here. `keys` are as many as planned.
    pub(crate) fn build(
        &self,
        mut keys: Keys<'_>,
        workers: &Workers,
        budget: Budget,
    ) -> Result<LineFilter, Error> {
        let shards = (0..self.shard_count())
            .map(|shard| (shard, keys.take_while(|hash| self.shard_of(hash) == shard)));
        let built = workers.map(shards, |(shard, keys)| {
            workers.check_stop()?;
            self.build_shard(shard, keys)
        });
        let built: Vec<Shard> = built.into_iter().collect::<Result<_, _>>()?;
        // Hashes take at most half of the budget, and two copies of their blocks about as much.
        // Two copies of a stash may not fit.
        budget.check(2 * self.shape.stashed_bytes() as u64 * self.geometry_of(&built).stashed)?;
        self.assemble(built)
    }

    pub(super) fn geometry_of(&self, shards: &[Shard]) -> Geometry {
        let mut geometry = Geometry {
            shape: self.shape,
            blocks: 0,
            stashed: 0,
        };
        (shards.iter()).for_each(|shard| shard.count_in(&mut geometry));
        geometry
    }

    fn assemble(&self, shards: Vec<Shard>) -> Result<LineFilter, Error> {
        let (offsets, mut geometry) = (self.geometry_of(&shards).offsets(), self.geometry_of(&[]));
        let mut memory = Aligned::zeroed(offsets.end)?;
        let mut ends = [0, offsets.tails, offsets.stash, offsets.table].map(|end| end as usize);
        for shard in shards {
            let table = shard.table(geometry.blocks);
            let parts = [&shard.heads, &shard.tails, &shard.stash, &table];
            for (part, end) in parts.into_iter().zip(&mut ends) {
                memory[*end..][..part.len()].copy_from_slice(part);
                *end += part.len();
            }
            shard.count_in(&mut geometry);
        }
        Ok(LineFilter {
            common: Common {
                schema: self.stored_schema(),
                ..self.common.clone()
            },
            layout: Layout::new(geometry, self.common.level),
            key_count: self.key_count,
            storage: Buffer::owning(memory),
        })
    }

    /// Only hashes reach a plan, so without a stated key type that is what the filter holds.
    fn stored_schema(&self) -> Schema {
        let mut schema = self.common.schema;
        let stated_lengths = schema.lengths().known();
        if self.key_count > 0 {
            schema.admit_hashes();
        }
        stated_lengths.map_or(schema, |lengths| schema.with_lengths(lengths))
    }

    pub(super) fn header(
        &self,
        geometry: Geometry,
        payload_bytes: u64,
        payload_checksum: u64,
    ) -> Header {
        Header {
            kind: Kind::Line,
            hasher: self.stored_schema().hasher,
            key_count: self.key_count,
            payload_bytes,
            payload_checksum,
            sections: Extent::of(&self.common.encode_sections()),
            geometry: geometry.words().into(),
        }
    }
}

struct Piece {
    shard: usize,
    key_count: u64,
    built: Shard,
}
