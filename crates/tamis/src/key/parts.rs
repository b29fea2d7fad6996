//! Keys of several parts.

use core::fmt;
use core::panic::RefUnwindSafe;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Key, KeyHasher, KeyRef, KeyType, KeyTypes};
use crate::base::hash::remix;

/// The parts of one key, in order: those of a tuple, or of a slice whose length varies.
///
/// A key of one part is that part. A part cannot have parts itself.
///
/// ```
/// use tamis::{Builder, Filter, KeyRef};
///
/// let filter = Builder::new().build(&[("ab", 7)])?;
/// let parts = [KeyRef::Str("ab"), KeyRef::Int(7)];
/// assert!(filter.contains(&KeyRef::Parts(parts[..].into())));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct KeyParts<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    Slice(&'a [KeyRef<'a>]),
    Tuple(&'a dyn Tuple),
}

/// The bounds keep [`KeyRef`] free to cross threads and `catch_unwind`.
trait Tuple: Sync + RefUnwindSafe {
    fn get(&self, index: usize) -> Option<KeyRef<'_>>;
}

impl<'a> KeyParts<'a> {
    /// Each part, in order.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = KeyRef<'a>> {
        (0..).map_while(move |index| match self.0 {
            Source::Slice(parts) => parts.get(index).copied(),
            Source::Tuple(tuple) => tuple.get(index),
        })
    }

    /// The types that the parts have by themselves, if there are 2 to 16 of them.
    #[inline(always)]
    pub(super) fn own_types(self) -> Option<KeyTypes> {
        let mut parts = self.iter().map(KeyRef::own_type);
        let mut types = KeyTypes::from(parts.next()?).with(1, parts.next()?);
        for (index, part) in (2..).zip(parts) {
            types = (index < KeyTypes::MAX_PARTS).then(|| types.with(index, part))?;
        }
        Some(types)
    }
}

impl<'a> From<&'a [KeyRef<'a>]> for KeyParts<'a> {
    fn from(parts: &'a [KeyRef<'a>]) -> Self {
        Self(Source::Slice(parts))
    }
}

impl PartialEq for KeyParts<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for KeyParts<'_> {}

impl fmt::Debug for KeyParts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

macro_rules! tuple_keys {
    ([$($index:tt $part:ident)+]) => {};
    ([$($index:tt $part:ident)*] $next_index:tt $next:ident $($rest:tt)*) => {
        tuple_keys!(@with $($index $part)* $next_index $next);
        tuple_keys!([$($index $part)* $next_index $next] $($rest)*);
    };
    (@with $($index:tt $part:ident)+) => {
        impl<$($part: Key + Sync + RefUnwindSafe),+> Tuple for ($($part,)+) {
            #[inline(always)]
            fn get(&self, index: usize) -> Option<KeyRef<'_>> {
                match index {
                    $($index => Some(self.$index.as_exact_key()),)+
                    _ => None,
                }
            }
        }

        impl<$($part: Key + Sync + RefUnwindSafe),+> Key for ($($part,)+) {
            #[inline(always)]
            fn as_key(&self) -> KeyRef<'_> {
                KeyRef::Parts(KeyParts(Source::Tuple(self)))
            }
        }
    };
}
tuple_keys!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);

impl KeyHasher {
    /// The hash of a key with one more part, from the hash of its parts so far and that of the next.
    ///
    /// With [`CheckedHasher::split`](crate::CheckedHasher::split), a table is hashed a column at a time.
    #[inline(always)]
    pub fn join(so_far: u64, next: u64) -> u64 {
        remix(next, so_far)
    }

    #[inline]
    pub(super) fn hash_parts(&self, parts: KeyParts<'_>) -> u64 {
        let is_exact_text = |index| {
            let part = self.key_types().and_then(|types| types.get(index));
            part == Some(KeyType::Text) && !self.trims() && !self.ignores_case()
        };
        let hash = |(index, part)| match part {
            KeyRef::Int(int) | KeyRef::Uint(int @ ..0x8000_0000_0000_0000) => self.hash_int(int),
            KeyRef::Str(text) if is_exact_text(index) => {
                xxh3_64_with_seed(text.as_bytes(), self.seed())
            }
            _ => self.part(index).hash_apart(part),
        };
        let hashes = parts.iter().enumerate().map(hash);
        hashes.reduce(Self::join).unwrap_or_default()
    }

    /// Out of line, so that [`Self::hash`] does not contain itself.
    #[inline(never)]
    fn hash_apart(&self, key: KeyRef<'_>) -> u64 {
        self.hash(&key)
    }

    /// The types that the parts of a key must have, if they are known.
    #[inline]
    pub(super) fn part_types(&self) -> Option<KeyTypes> {
        self.key_types()
            .filter(|&types| types != KeyType::Tuple.into())
    }
}
