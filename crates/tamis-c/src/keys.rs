//! The forms in which C gives keys, and their way through the library's checked hasher.

use std::borrow::Cow;
use std::ffi::c_void;
use std::slice;

use tamis::{CheckedHasher, Key, KeyRef, KeyType};

use crate::arguments::{array, can_be_array, invalid, reserved};
use crate::status::{Failure, Result};

/// Text that spells a key of the filter's type, as on the command line: "42" for an integer,
/// "2024-05-17" for a date, and tabs between the parts of a key that has several.
pub const TAMIS_FORM_TEXT: u32 = 1;
/// The key's own bytes: a text or a domain name, the digest that a hex key spells, a UUID's 16.
pub const TAMIS_FORM_BYTES: u32 = 2;
/// An int64_t, for a filter of int, int128 or decimal keys.
pub const TAMIS_FORM_INT: u32 = 3;
/// A uint64_t, for the same filters.
pub const TAMIS_FORM_UINT: u32 = 4;
/// A uint64_t from a hash function of your own, for a filter that was built from such hashes.
/// All 64 bits must look random. Give a weaker hash as an integer, which is mixed first.
pub const TAMIS_FORM_HASH: u32 = 5;

/// A text or a string of bytes.
#[repr(C)]
pub struct tamis_slice {
    data: *const c_void,
    size: usize,
}

impl tamis_slice {
    pub(crate) fn of(text: &str) -> Self {
        let (data, size) = (text.as_ptr().cast(), text.len());
        Self { data, size }
    }

    /// # Safety
    ///
    /// As [`array`].
    #[inline(always)]
    pub(crate) unsafe fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: the caller keeps the same contract.
        unsafe { array(self.data.cast(), self.size, "data") }
    }
}

/// A batch of keys. Make one with tamis_texts(), tamis_ints() or the like, at the end of this file.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tamis_keys {
    /// A TAMIS_FORM_ constant.
    form: u32,
    /// An array of tamis_slice for texts and bytes, and otherwise of integers.
    items: *const c_void,
    pub(crate) count: usize,
}

/// A slice that the caller vouches for. Only [`tamis_keys::read`] makes references to one.
#[repr(transparent)]
pub(crate) struct Slice(tamis_slice);

// SAFETY: it stands for a `&[u8]`.
unsafe impl Sync for Slice {}

impl Slice {
    #[inline(always)]
    fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: the caller of `read` vouched for the bytes.
        unsafe { self.0.bytes() }
    }
}

/// A slice that cannot be one reads as empty, until [`check_pointers`] refuses it.
impl AsRef<[u8]> for Slice {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        let (data, size) = (self.0.data.cast::<u8>(), self.0.size);
        if !can_be_array(data, size) {
            return no_bytes();
        }
        // SAFETY: they were just checked, and the caller of `read` vouched for the bytes.
        unsafe { slice::from_raw_parts(data, size) }
    }
}

/// As a cold call it makes the test above a branch, which is cheaper than a choice of values.
#[cold]
fn no_bytes() -> &'static [u8] {
    &[]
}

impl Key for Slice {
    #[inline(always)]
    fn as_key(&self) -> impl Key {
        KeyRef::Bytes(self.as_ref())
    }
}

impl tamis_keys {
    /// # Safety
    ///
    /// As [`array`], for the items and for each slice among them.
    pub(crate) unsafe fn read<'a>(self) -> Result<Keys<'a>> {
        let Self { form, items, count } = self;
        // SAFETY: the caller keeps the same contract, and the form tells the type of the items.
        Ok(unsafe {
            match form {
                TAMIS_FORM_TEXT => Keys::Texts(array(items.cast(), count, "keys")?),
                TAMIS_FORM_BYTES => Keys::Bytes(array(items.cast(), count, "keys")?),
                TAMIS_FORM_INT => Keys::Ints(array(items.cast(), count, "keys")?),
                TAMIS_FORM_UINT => Keys::Uints(array(items.cast(), count, "keys")?),
                TAMIS_FORM_HASH => Keys::Hashes(array(items.cast(), count, "keys")?),
                _ => return Err(invalid(format_args!("keys have no form {form}"))),
            }
        })
    }
}

/// `first` is the index of the first of `keys` in their batch.
pub(crate) fn check_pointers(keys: &[Slice], first: usize) -> Result<()> {
    // With no branch: the top bit is set for every null pointer and impossible size.
    let doubt = |Slice(key): &Slice| (key.data.addr().wrapping_sub(1) | key.size).cast_signed();
    if keys.iter().fold(0, |all, key| all | doubt(key)) < 0 {
        for (index, key) in (first..).zip(keys) {
            key.bytes().map_err(at_key(index))?;
        }
    }
    Ok(())
}

/// The key of a single call in TAMIS_FORM_TEXT.
///
/// # Safety
///
/// As [`array`].
#[inline(always)]
pub(crate) unsafe fn text_key<'a, T>(text: *const T, size: usize) -> Result<KeyRef<'a>> {
    // SAFETY: the caller keeps the same contract.
    unsafe { array(text.cast(), size, "text") }.map(KeyRef::Spelled)
}

/// As [`text_key`], in TAMIS_FORM_BYTES.
#[inline(always)]
pub(crate) unsafe fn bytes_key<'a>(bytes: *const c_void, size: usize) -> Result<KeyRef<'a>> {
    // SAFETY: the caller keeps the same contract.
    unsafe { array(bytes.cast(), size, "bytes") }.map(KeyRef::Bytes)
}

/// The keys of a batch.
#[derive(Clone, Copy)]
pub(crate) enum Keys<'a> {
    Texts(&'a [Slice]),
    Bytes(&'a [Slice]),
    Ints(&'a [i64]),
    Uints(&'a [u64]),
    Hashes(&'a [u64]),
}

/// A batch whose keys are all of the filter's type.
///
/// Plain keys are left for the library to hash, which it does while it waits for memory.
pub(crate) enum Checked<'a> {
    Strings(&'a [Slice]),
    Ints(&'a [u64]),
    Hashes(Cow<'a, [u64]>),
}

impl<'a> Keys<'a> {
    pub(crate) fn check(self, hasher: &mut CheckedHasher) -> Result<Checked<'a>> {
        let checked = self.check_types(hasher)?;
        if let Checked::Strings(keys) = checked {
            check_pointers(keys, 0)?;
        }
        Ok(checked)
    }

    /// It leaves the pointers of [`Checked::Strings`] to be checked.
    pub(crate) fn check_types(self, hasher: &mut CheckedHasher) -> Result<Checked<'a>> {
        Ok(match self {
            Self::Texts(keys) | Self::Bytes(keys) if are_plain(keys, KeyType::Text, hasher)? => {
                Checked::Strings(keys)
            }
            Self::Ints(keys) if are_plain(keys, KeyType::Int, hasher)? => {
                Checked::Ints(bytemuck::cast_slice(keys))
            }
            Self::Uints(keys) if are_plain(keys, KeyType::Int, hasher)? => Checked::Ints(keys),
            _ => Checked::Hashes(self.hashes(hasher)?),
        })
    }

    pub(crate) fn hashes(self, hasher: &mut CheckedHasher) -> Result<Cow<'a, [u64]>> {
        match self {
            Self::Texts(keys) => hash_each(keys, |key| Ok(hasher.hash_text(key.bytes()?)?)),
            Self::Bytes(keys) => hash_each(keys, |key| Ok(hasher.hash(key.bytes()?)?)),
            Self::Ints(keys) => hash_each(keys, |key| Ok(hasher.hash(key)?)),
            Self::Uints(keys) => hash_each(keys, |key| Ok(hasher.hash(key)?)),
            // Any hash tells whether the filter takes hashes.
            Self::Hashes(hashes) => Ok(hasher.hash(&KeyRef::Hash(0)).map(|_| hashes.into())?),
        }
    }
}

/// The keys have one form, so the first speaks for all. It also settles an empty filter's type.
fn are_plain(keys: &[impl Key], key_type: KeyType, hasher: &mut CheckedHasher) -> Result<bool> {
    let Some(first) = keys.first() else {
        return Ok(false);
    };
    if hasher.hasher().key_type().is_none() {
        hasher.hash(first)?;
    }
    Ok(hasher.hasher().key_type() == Some(key_type)
        && first.with_key_ref(|key| hasher.is_plain(key)))
}

fn hash_each<K>(
    keys: &[K],
    mut hash: impl FnMut(&K) -> Result<u64>,
) -> Result<Cow<'static, [u64]>> {
    let mut hashes = reserved(keys.len())?;
    for (index, key) in keys.iter().enumerate() {
        hashes.push(hash(key).map_err(at_key(index))?);
    }
    Ok(hashes.into())
}

fn at_key(index: usize) -> impl Fn(Failure) -> Failure {
    move |failure| failure.about(format_args!("keys[{index}]"))
}
