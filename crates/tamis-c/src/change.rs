//! Inserting and removing keys, and telling a window filter the time.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use tamis::{CheckedHasher, Filter, Insert, OverfillWatch, Remove, StoredFilter};

use crate::arguments::{required, results};
use crate::filter::{by_kind, tamis_filter, without_filter};
use crate::keys::{Checked, Key, MakeKey, hash_to_find, tamis_keys};
use crate::status::tamis_status::TAMIS_WRONG_KIND;
use crate::status::{Failure, Result, guard, tamis_status, warn};

/// Runs a change of one key, and gives its outcome to a caller who wants it.
#[inline(always)]
fn reporting(
    report: Option<&mut MaybeUninit<bool>>,
    change: impl FnOnce() -> Result<bool>,
) -> tamis_status {
    let mut outcome = false;
    let status = guard(
        #[inline(always)]
        || change().map(|changed| outcome = changed),
    );
    if let Some(report) = report {
        report.write(outcome);
    }
    status
}

/// The flags of a batch, if the caller wants them.
unsafe fn wanted<'a>(flags: *mut bool, count: usize, name: &str) -> Result<Option<&'a mut [bool]>> {
    // SAFETY: the caller keeps the contract of `results`.
    (!flags.is_null())
        .then(|| unsafe { results(flags, count, false, name) })
        .transpose()
}

#[inline(always)]
fn insert<'a>(
    filter: Option<&mut tamis_filter>,
    key: impl MakeKey<'a>,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    let Some(tamis_filter { stored, watch }) = filter else {
        return without_filter(is_new, false);
    };
    by_kind!(stored, Bloom | Prefix | Quotient, |filter| insert_into(
        filter, key, is_new, watch
    ))
}

/// It is `extern` so that it cannot unwind, which lets its caller jump here.
#[inline(never)]
extern "C" fn insert_into<'a>(
    filter: &mut impl Insert,
    key: impl MakeKey<'a>,
    is_new: Option<&mut MaybeUninit<bool>>,
    watch: &mut OverfillWatch,
) -> tamis_status {
    reporting(
        is_new,
        #[inline(always)]
        || {
            let hash = match key()?.hash_if_plain(filter.hasher()) {
                Some(hash) => hash,
                None => admit(filter, key()?)?,
            };
            let is_new = filter.insert_hash(hash)?;
            warn(watch.count(filter, is_new.into()));
            Ok(is_new)
        },
    )
}

/// The hash of `key`, once `filter` has taken over what the key settles, such as its type.
#[inline(never)]
fn admit(filter: &mut impl Insert, key: Key<'_>) -> Result<u64> {
    let mut hasher = CheckedHasher::for_inserts(*filter.hasher());
    let hash = key.hash(&mut hasher)?;
    filter.adopt(hasher.hasher())?;
    warn(hasher.take_warnings());
    Ok(hash)
}

#[inline(always)]
fn remove<'a>(
    filter: Option<&mut tamis_filter>,
    key: impl MakeKey<'a>,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    let Some(filter) = filter else {
        return without_filter(was_there, false);
    };
    by_kind!(&mut filter.stored, Quotient, |filter| reporting(
        was_there,
        || Ok(filter.remove_hash(hash_to_find(key, filter.hasher())?)?)
    ))
}

/// Adds the key that `text` spells to a Bloom, prefix, growing, quotient or window filter.
/// `is_new`, unless it is NULL, is set to whether the filter would have denied the key before.
///
/// An empty filter takes its key type from its first key. Past its capacity a Bloom filter warns,
/// and a prefix or quotient filter fails. No failure loses a key that was accepted before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_insert_text(
    filter: Option<&mut tamis_filter>,
    text: *const c_char,
    size: usize,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    insert(filter, move || unsafe { Key::text(text, size) }, is_new)
}

/// As tamis_filter_insert_text(), for a key in TAMIS_FORM_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_insert_bytes(
    filter: Option<&mut tamis_filter>,
    bytes: *const c_void,
    size: usize,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    insert(filter, move || unsafe { Key::bytes(bytes, size) }, is_new)
}

/// As tamis_filter_insert_text(), for a key in TAMIS_FORM_INT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_insert_int(
    filter: Option<&mut tamis_filter>,
    key: i64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    insert(filter, move || Ok(Key::Int(key)), is_new)
}

/// As tamis_filter_insert_text(), for a key in TAMIS_FORM_UINT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_insert_uint(
    filter: Option<&mut tamis_filter>,
    key: u64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    insert(filter, move || Ok(Key::Uint(key)), is_new)
}

/// As tamis_filter_insert_text(), for a key in TAMIS_FORM_HASH.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_insert_hash(
    filter: Option<&mut tamis_filter>,
    hash: u64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    insert(filter, move || Ok(Key::Hash(hash)), is_new)
}

/// Adds each key. `is_new` is NULL, or gets a flag for each, as single calls would set it.
///
/// A batch that fails adds nothing, unless a growing or window filter runs out of room in the
/// middle of it. The flags are then true for the new keys that did go in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_insert_many(
    filter: Option<&mut tamis_filter>,
    keys: tamis_keys,
    is_new: *mut bool,
) -> tamis_status {
    guard(|| {
        let count = keys.count;
        // SAFETY: the caller gives the keys, and null or room for as many flags.
        let (is_new, keys) = unsafe { (wanted(is_new, count, "is_new")?, keys.read()?) };
        let tamis_filter { stored, watch } = required(filter, "filter")?;
        let mut hasher = CheckedHasher::for_inserts(*stored.hasher());
        let keys = keys.check(&mut hasher)?;
        stored.adopt(hasher.hasher())?;
        match (keys, is_new) {
            (Checked::Strings(keys), None) => stored.insert_many(keys),
            (Checked::Ints(keys), None) => stored.insert_many(keys),
            (Checked::Hashes(hashes), None) => stored.insert_hash_many(&hashes),
            (Checked::Strings(keys), Some(flags)) => stored.insert_many_reporting(keys, flags),
            (Checked::Ints(keys), Some(flags)) => stored.insert_many_reporting(keys, flags),
            (Checked::Hashes(hashes), Some(flags)) => {
                stored.insert_hash_many_reporting(&hashes, flags)
            }
        }?;
        warn(hasher.take_warnings());
        warn(watch.count(stored, count as u64));
        Ok(())
    })
}

/// Takes one copy of the key that `text` spells out of a quotient filter. `was_there`, unless it
/// is NULL, is set to whether there was one.
///
/// Remove only keys that were added: removing any other key can remove one that was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_remove_text(
    filter: Option<&mut tamis_filter>,
    text: *const c_char,
    size: usize,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    remove(filter, move || unsafe { Key::text(text, size) }, was_there)
}

/// As tamis_filter_remove_text(), for a key in TAMIS_FORM_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_remove_bytes(
    filter: Option<&mut tamis_filter>,
    bytes: *const c_void,
    size: usize,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    remove(
        filter,
        move || unsafe { Key::bytes(bytes, size) },
        was_there,
    )
}

/// As tamis_filter_remove_text(), for a key in TAMIS_FORM_INT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_remove_int(
    filter: Option<&mut tamis_filter>,
    key: i64,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    remove(filter, move || Ok(Key::Int(key)), was_there)
}

/// As tamis_filter_remove_text(), for a key in TAMIS_FORM_UINT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_remove_uint(
    filter: Option<&mut tamis_filter>,
    key: u64,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    remove(filter, move || Ok(Key::Uint(key)), was_there)
}

/// As tamis_filter_remove_text(), for a key in TAMIS_FORM_HASH.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_remove_hash(
    filter: Option<&mut tamis_filter>,
    hash: u64,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    remove(filter, move || Ok(Key::Hash(hash)), was_there)
}

/// Removes each key. `was_there` is NULL, or gets a flag for each. A batch that fails removes
/// nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_remove_many(
    filter: Option<&mut tamis_filter>,
    keys: tamis_keys,
    was_there: *mut bool,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives the keys, and null or room for as many flags.
        let (was_there, keys) =
            unsafe { (wanted(was_there, keys.count, "was_there")?, keys.read()?) };
        let filter = &mut required(filter, "filter")?.stored;
        Ok(match (keys.check_to_find(filter.hasher())?, was_there) {
            (Checked::Strings(keys), None) => filter.remove_many(keys).map(drop),
            (Checked::Ints(keys), None) => filter.remove_many(keys).map(drop),
            (Checked::Hashes(hashes), None) => filter.remove_hash_many(&hashes).map(drop),
            (Checked::Strings(keys), Some(flags)) => filter.remove_many_reporting(keys, flags),
            (Checked::Ints(keys), Some(flags)) => filter.remove_many_reporting(keys, flags),
            (Checked::Hashes(hashes), Some(flags)) => {
                filter.remove_hash_many_reporting(&hashes, flags)
            }
        }?)
    })
}

/// Tells a window filter the time, in nanoseconds since 1970 UTC, so that it forgets the keys that
/// are too old. The library reads no clock, so call this before you insert or ask. An earlier time
/// changes nothing, and neither does any time in a window that counts keys.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_advance_to(
    filter: Option<&mut tamis_filter>,
    unix_nanos: u64,
) -> tamis_status {
    guard(|| match &mut required(filter, "filter")?.stored {
        StoredFilter::Window(window) => Ok(window.advance_to(Duration::from_nanos(unix_nanos))?),
        other => Err(Failure::new(
            TAMIS_WRONG_KIND,
            format_args!("a {} filter has no window", other.kind_name()),
        )),
    })
}
