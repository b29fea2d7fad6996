//! Asking a filter for its keys' values.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use tamis::binding::CheckedFilter;
use tamis::{Filter, Key, KeyRef};

use crate::arguments::{invalid, required, reserved, result, results};
use crate::filter::tamis_filter;
use crate::keys::{Checked, Keys, bytes_key, check_pointers, tamis_keys, tamis_slice, text_key};
use crate::query::PIECE;
use crate::status::{Result, guard, tamis_status};

/// The value of a key that is certainly not in the filter.
pub const TAMIS_NO_VALUE: i64 = -1;

#[inline(always)]
fn or_none(value: Option<u32>) -> i64 {
    value.map_or(TAMIS_NO_VALUE, i64::from)
}

#[inline(always)]
fn get(
    filter: Option<&tamis_filter>,
    key: Result<KeyRef<'_>>,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    guard(
        #[inline(always)]
        || {
            let value = result(value, 0, "value")?;
            *value = or_none(required(filter, "filter")?.0.get(key?)?);
            Ok(())
        },
    )
}

/// Sets `value` to that of the key that `text` spells, or to TAMIS_NO_VALUE exactly when
/// tamis_filter_contains_text() gives false. A value is an integer from 0 to 2^32 - 1, or stands
/// for a text; see tamis_filter_label(). A filter without values is TAMIS_WRONG_KIND.
///
/// A member always gets its own value. An absent key gets none, except at the filter's rate, and
/// then one that is valid: a stored text, or an integer from the least to the greatest stored. If
/// at most 256 integers are stored, it is one of them. After a failure the value is 0.
///
/// Among domain names the nearest entry gives the value, and on one name the exact entry before
/// the covering one. Among addresses it is the address's own entry, or else the smallest block. A
/// key that is only covered may get a wrong value, at the filter's rate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_get_text(
    filter: Option<&tamis_filter>,
    text: *const c_char,
    size: usize,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    get(filter, unsafe { text_key(text, size) }, value)
}

/// As tamis_filter_get_text(), for a key in TAMIS_FORM_BYTES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_get_bytes(
    filter: Option<&tamis_filter>,
    bytes: *const c_void,
    size: usize,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    // SAFETY: the caller gives so many bytes.
    get(filter, unsafe { bytes_key(bytes, size) }, value)
}

/// As tamis_filter_get_text(), for a key in TAMIS_FORM_INT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_get_int(
    filter: Option<&tamis_filter>,
    key: i64,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    get(filter, Ok(KeyRef::Int(key.cast_unsigned())), value)
}

/// As tamis_filter_get_text(), for a key in TAMIS_FORM_UINT.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_get_uint(
    filter: Option<&tamis_filter>,
    key: u64,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    get(filter, Ok(KeyRef::Uint(key)), value)
}

/// As tamis_filter_get_text(), for a key in TAMIS_FORM_HASH.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_get_hash(
    filter: Option<&tamis_filter>,
    hash: u64,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    get(filter, Ok(KeyRef::Hash(hash)), value)
}

/// Sets `values[i]` to the value of key i, as tamis_filter_get_text() does. On a large filter this
/// is much faster than single calls. One bad key fails the whole batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_get_many(
    filter: Option<&tamis_filter>,
    keys: tamis_keys,
    values: *mut i64,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives the keys, and room for as many values.
        let (values, keys) = unsafe { (results(values, keys.count, 0, "values")?, keys.read()?) };
        get_many(&required(filter, "filter")?.0, keys, values).inspect_err(|_| values.fill(0))
    })
}

fn get_many(filter: &CheckedFilter, keys: Keys<'_>, values: &mut [i64]) -> Result<()> {
    filter.check_has_values()?;
    let mut hasher = filter.hasher_for_queries();
    match keys.check_types(&mut hasher)? {
        Checked::Strings(keys) => get_plain(filter, keys, values, check_pointers),
        Checked::Ints(keys) => get_plain(filter, keys, values, |_, _| Ok(())),
        Checked::Hashes(hashes) => fill(values, |answers| {
            Ok(filter.get_hashed(&hasher, &hashes, answers)?)
        }),
    }
}

/// `check` gets each piece, and the index of its first key, while that is in the cache.
fn get_plain<K: Key>(
    filter: &CheckedFilter,
    keys: &[K],
    values: &mut [i64],
    check: impl Fn(&[K], usize) -> Result<()>,
) -> Result<()> {
    let pieces = keys.chunks(PIECE).zip(values.chunks_mut(PIECE));
    for (first, (keys, values)) in (0..).step_by(PIECE).zip(pieces) {
        fill(values, |answers| {
            filter.get_many(keys, answers);
            check(keys, first)
        })?;
    }
    Ok(())
}

/// Sets `values` to the answers that `ask` gives.
fn fill(values: &mut [i64], ask: impl FnOnce(&mut [Option<u32>]) -> Result<()>) -> Result<()> {
    let mut answers = reserved(values.len())?;
    answers.resize(values.len(), None);
    ask(&mut answers)?;
    (values.iter_mut().zip(answers)).for_each(|(value, answer)| *value = or_none(answer));
    Ok(())
}

/// As tamis_filter_get_text(), but every entry covers the names beneath it, as in
/// tamis_filter_covers_domain().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_get_covering(
    filter: Option<&tamis_filter>,
    text: *const c_char,
    size: usize,
    value: Option<&mut MaybeUninit<i64>>,
) -> tamis_status {
    guard(|| {
        let value = result(value, 0, "value")?;
        // SAFETY: the caller gives so many bytes.
        let name = unsafe { text_key(text, size)? };
        *value = or_none(required(filter, "filter")?.0.get_covering(name)?);
        Ok(())
    })
}

/// Sets `count` to the number of the filter's labels: the distinct texts that its values, from 0
/// up, stand for, in the order of their bytes. It is 0 unless the values are texts.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_label_count(
    filter: Option<&tamis_filter>,
    count: Option<&mut MaybeUninit<usize>>,
) -> tamis_status {
    guard(|| {
        let count = result(count, 0, "count")?;
        *count = required(filter, "filter")?.0.labels().len();
        Ok(())
    })
}

/// Sets `label` to the text that `value` stands for. It is UTF-8 with no final zero, and is valid
/// until the filter is freed. After a failure, as for TAMIS_NO_VALUE, it is empty.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_label(
    filter: Option<&tamis_filter>,
    value: i64,
    label: Option<&mut MaybeUninit<tamis_slice>>,
) -> tamis_status {
    guard(|| {
        let label = result(label, tamis_slice::of(""), "label")?;
        let labels = required(filter, "filter")?.0.labels();
        let text = (usize::try_from(value).ok()).and_then(|index| labels.get(index));
        let count = labels.len();
        let missing = || {
            invalid(format_args!(
                "{value} is none of the filter's {count} labels"
            ))
        };
        *label = tamis_slice::of(text.ok_or_else(missing)?);
        Ok(())
    })
}
