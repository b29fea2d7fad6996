//! The options and calls of a build with values.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::given::{AsValue, Merge};
use super::vocabulary::UNNAMED_KEY;
use crate::any::AnyFilter;
use crate::base::error::{Error, error};
use crate::builder::{Builder, StreamBuilder};
use crate::container::kind::Kind;
use crate::key::{Key, KeyHasher, KeyRef, KeyType, KeyTypes, Quoted};

impl Builder {
    /// What to do with a key that is given different values. By default that is an error.
    pub fn merge(mut self, merge: Merge) -> Self {
        self.values.merge = Some(merge);
        self
    }

    /// Rounds each value down to one of `bands`, so that counts take few bits. A value below all is an error.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let filter = Builder::new().bands(&[1, 10, 100]).build_with_values(&["a", "b"], &[7, 5000])?;
    /// assert_eq!((filter.get("a"), filter.get("b")), (Some(1), Some(100)));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn bands(mut self, bands: &[u32]) -> Self {
        self.values.bands.insert(bands.into()).sort_unstable();
        self
    }

    /// A line filter of `keys`, which also holds the value of each: see [`Filter::get`](crate::Filter::get).
    ///
    /// Values are integers from 0 to 2^32 - 1, or texts, which are stored once: at most 2^20
    /// distinct ones, of 64 MiB in all, with those that a join makes on the way.
    /// A key takes the bits that the range of the integers needs, or
    /// the count of the texts, or that of the integers if there are at most 256.
    ///
    /// With a [rate](Self::fpr) of 1 only the values are stored, for a caller who asks only for members.
    ///
    /// ```
    /// use tamis::{Builder, Filter};
    ///
    /// let ids = Vec::from_iter(0..100_000_u32);
    /// let files = Vec::from_iter(ids.iter().map(|id| id % 16));
    /// let filter = Builder::new().build_with_values(&ids, &files)?;
    /// assert_eq!(filter.get(&99_999), Some(15));
    /// assert!(filter.bits_per_key() < 12.4);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Self::build`]. Also if a value is missing or cannot be stored, or a key has two and there
    /// is no rule to [merge](Self::merge) them. Keys with one 64-bit hash count as one key, which
    /// happens in one build in 37 of a billion strings; another [seed](Self::seed) parts them.
    pub fn build_with_values<K: Key + Sync, V: AsValue>(
        &self,
        keys: &[K],
        values: &[V],
    ) -> Result<AnyFilter, Error> {
        let mut stream = self.stream_with_values()?;
        let inserted = stream.insert_many_with_values(keys, values);
        let schema = stream.schema();
        inserted.and_then(|()| stream.finish()).map_err(|error| {
            let index = (error.key_hash()).and_then(|hash| {
                keys.iter()
                    .position(|key| schema.hash(key).ok() == Some(hash))
            });
            match index {
                Some(index) => keys[index]
                    .with_key_ref(|key| naming_key(error, &schema.hasher, key).at_key(index)),
                None => error,
            }
        })
    }

    /// As [`Self::stream`], for [`StreamBuilder::insert_many_with_values`].
    ///
    /// # Errors
    ///
    /// If the options are not those of a line filter with a rate.
    pub fn stream_with_values(&self) -> Result<StreamBuilder, Error> {
        self.with_values().stream()
    }

    pub(crate) fn with_values(&self) -> Self {
        let mut options = self.clone();
        options.values.are_given = true;
        options
    }

    /// Whether the filter is to have values and no fingerprints.
    pub(crate) fn has_only_values(&self) -> bool {
        self.values.are_given && self.fpr == Some(1.0)
    }

    pub(in crate::builder) fn check_values(&self, kind: Kind) -> Result<(), Error> {
        let values = &self.values;
        let fault = if !values.are_given {
            let has_options = values.merge.is_some() || values.bands.is_some();
            has_options.then_some("merge and bands suit only keys that have values")
        } else if kind != Kind::Line {
            Some("only a line filter holds values, and it takes no capacity")
        } else if self.bits_per_key.is_some() {
            Some("a filter with values takes a false-positive rate, and no bits a key")
        } else if values.bands.as_ref().is_some_and(Vec::is_empty) {
            Some("there must be at least one band")
        } else if self.has_only_values() && self.has_covering_keys() {
            Some("a rate of 1 cannot tell which entry covers a name or an address")
        } else {
            None
        };
        fault.map_or(Ok(()), |fault| Err(error!(InvalidOption, "{fault}")))
    }
}

/// `error`, which has the [hash](Error::key_hash) of `key`, with that key in its message.
///
/// A hex key may be the digest of a secret, and is never shown. Nor is one that has no plain
/// spelling here, such as a time.
pub fn naming_key(error: Error, hasher: &KeyHasher, key: KeyRef<'_>) -> Error {
    let mut parts = hasher.key_types().into_iter().flat_map(KeyTypes::parts);
    let may_show = error.key_hash().is_some() && !parts.any(|part| part == KeyType::Hex);
    match shown(key).filter(|_| may_show) {
        Some(key) => error.replacing(UNNAMED_KEY, &format!("the key {key}")),
        None => error,
    }
}

fn shown(key: KeyRef<'_>) -> Option<String> {
    Some(match key {
        KeyRef::Int(int) => format!("{}", int.cast_signed()),
        KeyRef::Uint(int) => format!("{int}"),
        KeyRef::Int128(int) => format!("{int}"),
        KeyRef::Uint128(int) => format!("{int}"),
        KeyRef::Float { bits, .. } => format!("{}", f64::from_bits(bits)),
        KeyRef::Str(text) | KeyRef::DecimalText(text) => format!("{}", Quoted(text.as_bytes())),
        KeyRef::Bytes(bytes) if str::from_utf8(bytes).is_err() => {
            const_hex::encode_prefixed(&bytes[..bytes.len().min(64)])
        }
        KeyRef::Bytes(text) | KeyRef::Spelled(text) => format!("{}", Quoted(text)),
        KeyRef::Uuid(bytes) => const_hex::encode(bytes),
        KeyRef::Ip(address) => format!("{address}"),
        KeyRef::IpBlock {
            address,
            prefix_length,
        } => format!("{address}/{prefix_length}"),
        KeyRef::Parts(parts) => {
            let parts: Option<Vec<_>> = parts.iter().copied().map(shown).collect();
            format!("({})", parts?.join(", "))
        }
        _ => return None,
    })
}
