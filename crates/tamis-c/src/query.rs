//! Asking a filter.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use tamis::{AnyFilter, Filter, KeyRef};

use crate::arguments::{required, result, results};
use crate::filter::tamis_filter;
use crate::keys::{Checked, Slice, bytes_key, check_pointers, tamis_keys, text_key};
use crate::status::{Result, guard, tamis_status};

/// So many keys of a batch, and their answers, stay in the cache.
pub(crate) const PIECE: usize = 4096;

#[inline(always)]
fn contains(
    filter: Option<&tamis_filter>,
    key: Result<KeyRef<'_>>,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    guard(
        #[inline(always)]
        || {
            let maybe = result(maybe, true, "maybe")?;
            *maybe = required(filter, "filter")?.0.contains(key?)?;
            Ok(())
        },
    )
}

/// Sets `maybe` to whether the key that `text` spells may be in the filter; false is certain.
/// See TAMIS_FORM_TEXT. A key that cannot be of the filter's type is a failure, never a "no".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_contains_text(
    filter: Option<&tamis_filter>,
    text: *const c_char,
    size: usize,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    contains(filter, unsafe { text_key(text, size) }, maybe)
}

/// As tamis_filter_contains_text(), for a key in TAMIS_FORM_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_contains_bytes(
    filter: Option<&tamis_filter>,
    bytes: *const c_void,
    size: usize,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    contains(filter, unsafe { bytes_key(bytes, size) }, maybe)
}

/// As tamis_filter_contains_text(), for a key in TAMIS_FORM_INT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_contains_int(
    filter: Option<&tamis_filter>,
    key: i64,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    contains(filter, Ok(KeyRef::Int(key.cast_unsigned())), maybe)
}

/// As tamis_filter_contains_text(), for a key in TAMIS_FORM_UINT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_contains_uint(
    filter: Option<&tamis_filter>,
    key: u64,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    contains(filter, Ok(KeyRef::Uint(key)), maybe)
}

/// As tamis_filter_contains_text(), for a key in TAMIS_FORM_HASH.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_contains_hash(
    filter: Option<&tamis_filter>,
    hash: u64,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    contains(filter, Ok(KeyRef::Hash(hash)), maybe)
}

/// Sets `answers[i]` to whether key i may be in the filter. On a large filter this is several
/// times as fast as single calls. One bad key fails the whole batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_contains_many(
    filter: Option<&tamis_filter>,
    keys: tamis_keys,
    answers: *mut bool,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives the keys, and room for as many answers.
        let (answers, keys) =
            unsafe { (results(answers, keys.count, true, "answers")?, keys.read()?) };
        let filter = &required(filter, "filter")?.0;
        let mut hasher = filter.hasher_for_queries();
        match keys.check_types(&mut hasher)? {
            Checked::Strings(keys) => {
                contains_strings(filter, keys, answers).inspect_err(|_| answers.fill(true))?
            }
            Checked::Ints(keys) => filter.contains_many(keys, answers),
            Checked::Hashes(hashes) => filter.contains_hashed(&hasher, &hashes, answers),
        }
        Ok(())
    })
}

/// Checks each piece's pointers after its lookups, which have brought them into the cache. A pass
/// of its own, beforehand, cost a third more.
fn contains_strings(filter: &AnyFilter, keys: &[Slice], answers: &mut [bool]) -> Result<()> {
    let pieces = keys.chunks(PIECE).zip(answers.chunks_mut(PIECE));
    for (first, (keys, answers)) in (0..).step_by(PIECE).zip(pieces) {
        filter.contains_many(keys, answers);
        check_pointers(keys, first)?;
    }
    Ok(())
}

/// Sets `maybe` to whether the domain name `text`, or a parent of it, may be in this filter of
/// domain keys. A top-level name such as "com" is never asked as a parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_covers_domain(
    filter: Option<&tamis_filter>,
    text: *const c_char,
    size: usize,
    maybe: Option<&mut MaybeUninit<bool>>,
) -> tamis_status {
    guard(|| {
        let maybe = result(maybe, true, "maybe")?;
        // SAFETY: the caller gives so many bytes.
        let name = unsafe { text_key(text, size)? };
        *maybe = required(filter, "filter")?.0.covers_domain(name)?;
        Ok(())
    })
}
