//! How a hasher changes as keys go into its filter.
//!
//! The first key settles the key type, and each later one must be of that type. Hex keys also leave
//! their lengths. Each call returns a new hasher, which a filter stores only if it takes the keys.

use core::mem::discriminant;

use super::KeyHasher;
use crate::base::error::{Error, Result, error};
use crate::key::{Key, KeyRef, KeyType, KeyTypes, Lengths, text};

impl KeyHasher {
    /// This hasher, with `key_types` if it had none or can still take them.
    #[inline]
    pub(crate) fn or_typed(self, key_types: impl Into<KeyTypes>) -> Self {
        let new = key_types.into();
        match self.key_types {
            Some(own) if own == new || !(self.is_open && own.can_become(new)) => self,
            _ => Self::new(self.seed, Some(new), self.trim, self.ignore_case),
        }
    }

    /// This hasher with `key_types`, unless it has others.
    #[inline]
    pub(crate) fn typed(self, key_types: impl Into<KeyTypes>) -> Result<Self> {
        let new = key_types.into();
        let typed = self.or_typed(new);
        match typed.key_types {
            Some(stored) if stored != new && !new.can_become(stored) => Err(mismatch(stored, new)),
            _ => Ok(typed),
        }
    }

    /// This hasher, with the types that it has for good.
    #[inline]
    pub(crate) fn settled(mut self) -> Self {
        self.is_open &= self.key_type.is_none();
        self
    }

    /// Whether [`Self::admitting`] would surely leave this hasher as it is. For an integer or a
    /// string it is one comparison.
    #[inline(always)]
    pub(crate) fn is_typed_for(&self, key: KeyRef<'_>) -> bool {
        match (key, self.key_type) {
            (KeyRef::Bytes(bytes), Some(KeyType::Hex)) => {
                self.lengths.includes(Lengths::of(bytes.len()))
            }
            (KeyRef::Int(_) | KeyRef::Bytes(_) | KeyRef::Str(_), _) => {
                self.key_type == Some(self.type_of(key))
            }
            _ => !self.is_open && self.key_types == key.own_types(),
        }
    }

    #[inline(always)]
    fn type_of(&self, key: KeyRef<'_>) -> KeyType {
        match key {
            KeyRef::Int(_) | KeyRef::Uint(_) => KeyType::Int,
            KeyRef::Bytes(_) if self.key_type == Some(KeyType::Hex) => KeyType::Hex,
            _ if self.key_type == Some(KeyType::Domain) => KeyType::Domain,
            _ => KeyType::Text,
        }
    }

    /// This hasher as it is once a caller's hash is in the filter.
    ///
    /// Only texts have rules, and dropping them would change the hashes made so far.
    #[inline]
    pub(crate) fn admitting_hashes(self) -> Self {
        if self.key_type.is_some() && self.lengths == Lengths::NONE {
            return self.with_unknown_lengths().settled();
        }
        self.or_typed(if self.trim | self.ignore_case {
            KeyType::Text
        } else {
            KeyType::Hash
        })
    }

    /// This hasher as it is once `key` is in the filter.
    ///
    /// Types do not mix: a reader who goes by the stored type would miss the odd ones out.
    #[inline]
    pub(crate) fn admitting(self, key: KeyRef<'_>) -> Result<Self> {
        if key.own_type().is_of_tables() || self.is_of_tables() {
            return self.admitting_value(key);
        }
        let typed = self.typed(self.type_of(key))?;
        Ok(match key {
            KeyRef::Bytes(bytes) => typed.with_lengths(Lengths::of(bytes.len())),
            _ => typed,
        })
    }

    #[inline(never)]
    fn admitting_value(self, key: KeyRef<'_>) -> Result<Self> {
        let (_, key_types) = self.read(key)?;
        Ok(self.or_typed(key_types).with_unknown_lengths().settled())
    }

    #[inline(always)]
    fn is_of_tables(&self) -> bool {
        self.key_type.is_some_and(KeyType::is_of_tables)
    }

    /// This hasher as it is once the keys that `texts` spell are in the filter.
    #[inline]
    pub(crate) fn admitting_texts<T: AsRef<[u8]>>(self, texts: &[T]) -> Self {
        if let Some(first) = texts.first().filter(|_| self.is_open) {
            // A text that cannot be read fails when it is hashed.
            if let Ok((_, key_types)) = self.read_text(first.as_ref()) {
                return self.or_typed(key_types).settled();
            }
        }
        if self.key_type != Some(KeyType::Hex) {
            return self.or_typed(KeyType::Text);
        }
        let length = |text: &T| Lengths::of(text::hex_digits(text.as_ref()).len() / 2);
        texts.iter().map(length).fold(self, Self::with_lengths)
    }

    /// This hasher as it is once keys that `other` hashed are in the filter.
    #[inline]
    pub(crate) fn adopting(self, other: &Self) -> Result<Self> {
        if self == *other {
            return Ok(self.with_record_of(other));
        }
        let typed = other.key_types.map_or(Ok(self), |types| self.typed(types));
        typed?.united(*other)
    }

    /// With what the keys of `other`, an equal hasher, have settled.
    #[inline]
    fn with_record_of(mut self, other: &Self) -> Self {
        self.is_open &= other.is_open;
        self.with_lengths(other.lengths)
    }

    #[inline]
    pub(crate) fn lengths(&self) -> Lengths {
        self.lengths
    }

    /// With `more` among the lengths, if the keys are hexadecimal.
    #[inline]
    pub(crate) fn with_lengths(mut self, more: Lengths) -> Self {
        if self.key_type == Some(KeyType::Hex) {
            self.lengths = self.lengths.with(more);
        }
        self
    }

    #[inline]
    pub(crate) fn with_unknown_lengths(self) -> Self {
        self.with_lengths(Lengths::UNKNOWN)
    }

    /// [`Self::admitting`] for a batch. For one concrete key type the loop folds away.
    pub(crate) fn admitting_all<K: Key>(self, keys: &[K]) -> Result<Self> {
        let Some(first) = keys.first().map(K::as_key) else {
            return Ok(self);
        };
        let mut typed = self.admitting(first).map_err(|error| error.at_key(0))?;
        let varies = typed.key_type == Some(KeyType::Hex)
            || typed.is_of_tables()
            || first.own_type().is_of_tables();
        for (index, key) in keys.iter().map(K::as_key).enumerate() {
            if discriminant(&key) != discriminant(&first) || varies && !typed.is_typed_for(key) {
                typed = typed.admitting(key).map_err(|error| error.at_key(index))?;
            }
        }
        Ok(typed)
    }

    /// The hasher of the union of two filters.
    pub(crate) fn united(self, other: Self) -> Result<Self> {
        let typed = |hasher: Self, by: Self| by.key_types.map_or(hasher, |by| hasher.or_typed(by));
        let (ours, theirs) = (typed(self, other), typed(other, self));
        if ours == theirs {
            return Ok(ours.with_record_of(&theirs));
        }
        if ours.seed != theirs.seed {
            return Err(error!(
                Incompatible,
                "the seeds differ: {} and {}", ours.seed, theirs.seed
            ));
        }
        let rules = |hasher: Self| {
            let key_type =
                (hasher.key_types).map_or("any".into(), |types| alloc::format!("{types}"));
            let trim = if hasher.trim { ", trim" } else { "" };
            let case = if hasher.ignore_case {
                ", ignore-case"
            } else {
                ""
            };
            alloc::format!("({key_type}{trim}{case})")
        };
        Err(error!(
            Incompatible,
            "the key rules differ: {} and {}",
            rules(ours),
            rules(theirs)
        ))
    }
}

#[cold]
pub(super) fn mismatch(stored: KeyTypes, given: KeyTypes) -> Error {
    let advice = match (stored.whole(), given.whole()) {
        (KeyType::Hex, KeyType::Text) => "; the `_text` calls read hexadecimal",
        (KeyType::Hash, _) => "; only the `_hash` calls take them",
        _ => "",
    };
    error!(
        KeyMismatch,
        "the filter holds {stored} keys, not {given} keys{advice}"
    )
}
