//! Building a filter: options by name, then keys, then the filter or its file.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use tamis::binding::{CheckedBuild, CheckedFilter, Value, filter_output};
use tamis::{AsValue, Builder};

use crate::arguments::{about_file, array, file_path, invalid, required, reserved, result, string};
use crate::filter::{handle, tamis_filter};
use crate::keys::{Checked, Keys, tamis_keys, tamis_slice};
use crate::status::tamis_status::TAMIS_INVALID_VALUE;
use crate::status::{Failure, Result, guard, tamis_status, warn};

/// The build of one filter. It takes options, then keys, and is then finished or saved.
pub struct tamis_builder {
    options: Builder,
    /// `None` before the first key, and after the end.
    build: Option<CheckedBuild>,
    has_started: bool,
    /// The first batch settles it, even if the options then turn out not to suit it.
    has_values: Option<bool>,
}

impl tamis_builder {
    fn start(&mut self) -> Result<&mut Option<CheckedBuild>> {
        if !self.has_started {
            self.build = Some(match self.has_values {
                Some(true) => CheckedBuild::with_values(self.options.clone())?,
                _ => CheckedBuild::new(self.options.clone())?,
            });
            self.has_started = true;
        }
        Ok(&mut self.build)
    }

    fn in_progress(&mut self) -> Result<&mut CheckedBuild> {
        self.start()?.as_mut().ok_or_else(|| invalid(ENDED))
    }

    fn end(&mut self) -> Result<CheckedBuild> {
        self.start()?.take().ok_or_else(|| invalid(ENDED))
    }
}

const ENDED: &str = "the build has ended; a builder makes one filter";

/// What the keys of a batch are to a build.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Members,
    MembersWithValues,
    Exceptions,
}

/// Has `change` give `keys` to the build, which ends if they are refused: a program that missed the
/// status would otherwise get a filter without them.
unsafe fn give(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
    role: Role,
    change: impl FnOnce(&mut CheckedBuild, Keys<'_>) -> Result<()>,
) -> tamis_status {
    guard(|| {
        let builder = required(builder, "builder")?;
        let has_values = *(builder.has_values).get_or_insert(role == Role::MembersWithValues);
        let build = builder.in_progress()?;
        let outcome = match (role, has_values) {
            (Role::Members, true) => Err(invalid(
                "the first batch had values, so every key needs one",
            )),
            (Role::MembersWithValues, false) => Err(invalid(
                "the first batch had no values; in a build with values it has them, and exceptions follow",
            )),
            // SAFETY: the caller gives the keys.
            _ => unsafe { keys.read() }.and_then(|keys| change(build, keys)),
        };
        outcome.inspect_err(|_| build.abandon())
    })
}

unsafe fn set(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: Value<'_>,
) -> Result<()> {
    // SAFETY: the caller gives a string.
    let (builder, name) = (required(builder, "builder")?, unsafe {
        string(name, "name")?
    });
    if builder.has_started {
        return Err(invalid("options must be set before the first key"));
    }
    builder.options = builder.options.clone().option(name, value)?;
    Ok(())
}

/// Starts a build. With no options it makes the smallest filter of a fixed set, at a rate of 1/256.
/// For a filter to insert into later, set "capacity", or a "kind" such as "quotient".
///
/// The options mean what they do in `tamis build`, and equal keys and options give its bytes.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_builder_new(
    builder: Option<&mut MaybeUninit<*mut tamis_builder>>,
) -> tamis_status {
    guard(|| {
        required(builder, "builder")?.write(Box::into_raw(Box::new(tamis_builder {
            options: Builder::new(),
            build: None,
            has_started: false,
            has_values: None,
        })));
        Ok(())
    })
}

/// Sets an option that is a text: "kind", "keys" (their type, such as "uuid" or "int,text"), "note",
/// "layout" or "merge". Whether the options are in range and suit each other shows with the first
/// keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_text(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: *const c_char,
) -> tamis_status {
    // SAFETY: the caller gives two strings.
    guard(|| unsafe { set(builder, name, string(value, "value")?.into()) })
}

/// Sets an option that is a whole number: "capacity", "seed", "threads", "memory" (in bytes; no cap
/// by default), or a threshold filter's "block_bits", "threshold_bits", "block_capacity", "probes".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_uint(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: u64,
) -> tamis_status {
    // SAFETY: the caller gives a string.
    guard(|| unsafe { set(builder, name, value.into()) })
}

/// Sets "bands", which are `count` rising numbers. Each key's value is rounded down to one of them,
/// so that it takes fewer bits. A value below the first is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_uints(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    values: *const u64,
    count: usize,
) -> tamis_status {
    // SAFETY: the caller gives a string, and so many numbers.
    guard(|| unsafe {
        set(
            builder,
            name,
            array(values, count, "values")?.to_vec().into(),
        )
    })
}

/// Sets "fpr", the rate of false positives, or else "bits_per_key".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_double(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: f64,
) -> tamis_status {
    // SAFETY: the caller gives a string.
    guard(|| unsafe { set(builder, name, value.into()) })
}

/// Sets "trim", "ignore_case", "allow_overfill" or "ignore_repeats". The last makes the filter for
/// telling new keys from seen ones: without an "fpr" it keeps whole hashes, as `tamis dedup` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_bool(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: bool,
) -> tamis_status {
    // SAFETY: the caller gives a string.
    guard(|| unsafe { set(builder, name, value.into()) })
}

/// Adds keys, which may repeat. Unless the option "keys" has set their type, the first one does.
///
/// A batch that fails ends the build: every later call fails too, so no filter lacks its keys.
/// Only a first batch that finds the options at fault can be given again, once they are mended.
/// Too many keys for a "capacity" show only at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_insert_many(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
) -> tamis_status {
    let insert = |build: &mut CheckedBuild, keys: Keys<'_>| {
        let mut hasher = build.hasher_for_inserts();
        Ok(match keys.check(&mut hasher)? {
            Checked::Strings(keys) => build.insert_plain(keys),
            Checked::Ints(keys) => build.insert_plain(keys),
            Checked::Hashes(hashes) => build.insert_hashed(hasher, &hashes),
        }?)
    };
    // SAFETY: the caller gives the keys.
    unsafe { give(builder, keys, Role::Members, insert) }
}

/// Adds keys as tamis_builder_insert_many() does, key i with `values[i]`; see
/// tamis_filter_get_text(). A value is below 2^32, unless the option "bands" rounds it. Only a
/// line filter has values, and it then takes "fpr" and not "bits_per_key". A key takes as many
/// more bits as the range of the values needs, or their number if at most 256 are distinct.
///
/// Either every batch of members has values or none has. The first batch decides, so exceptions
/// come after it. It may be empty.
///
/// A key with two different values is TAMIS_INVALID_VALUE, here or at the end, unless the option
/// "merge" is "first", "max", or "join", which makes a text of them, sorted, with commas between.
/// So are two keys that share a 64-bit hash, as in one build in 37 of a billion strings, and never
/// among integers; another "seed" cures that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_insert_with_uints(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
    values: *const u64,
) -> tamis_status {
    // SAFETY: the caller gives the keys, and as many values.
    unsafe {
        give(builder, keys, Role::MembersWithValues, |build, read| {
            insert_with(build, read, array(values, keys.count, "values")?)
        })
    }
}

/// As tamis_builder_insert_with_uints(), for values that are texts in UTF-8; the two do not mix.
/// Each text is stored once. At most 2^20 may be distinct, of 64 MiB in all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_insert_with_texts(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
    values: *const tamis_slice,
) -> tamis_status {
    // SAFETY: the caller gives the keys, and as many texts.
    unsafe {
        give(builder, keys, Role::MembersWithValues, |build, read| {
            insert_with(build, read, &texts(array(values, keys.count, "values")?)?)
        })
    }
}

/// # Safety
///
/// As [`array`], for each of `values`.
unsafe fn texts(values: &[tamis_slice]) -> Result<Vec<&str>> {
    let no_text = |_| Failure::new(TAMIS_INVALID_VALUE, "it is not UTF-8");
    let mut texts = reserved(values.len())?;
    for (index, value) in values.iter().enumerate() {
        // SAFETY: the caller keeps the same contract.
        let text = unsafe { value.bytes() }.and_then(|it| str::from_utf8(it).map_err(no_text));
        texts.push(text.map_err(|failure| at_value(failure, index))?);
    }
    Ok(texts)
}

fn insert_with(build: &mut CheckedBuild, keys: Keys<'_>, values: &[impl AsValue]) -> Result<()> {
    let mut hasher = build.hasher_for_inserts();
    let hashes = keys.hashes(&mut hasher)?;
    (build.insert_hashed_with_values(hasher, &hashes, values)).map_err(|error| {
        match error.key_index() {
            Some(index) => at_value(error.into(), index),
            None => error.into(),
        }
    })
}

fn at_value(failure: Failure, index: usize) -> Failure {
    failure.about(format_args!("values[{index}]"))
}

/// Makes `keys` exceptions, which never match, even if they are also inserted. Only the kinds that
/// take no inserts can have them: line, fuse and threshold filters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_exclude_many(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
) -> tamis_status {
    let exclude = |build: &mut CheckedBuild, keys: Keys<'_>| {
        let mut hasher = build.hasher_for_exceptions()?;
        let hashes = keys.hashes(&mut hasher)?;
        Ok(build.exclude_hashed(&hasher, &hashes)?)
    };
    // SAFETY: the caller gives the keys.
    unsafe { give(builder, keys, Role::Exceptions, exclude) }
}

/// Ends the build, and gives the filter. The builder must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_builder_finish(
    builder: Option<&mut tamis_builder>,
    filter: Option<&mut MaybeUninit<*mut tamis_filter>>,
) -> tamis_status {
    guard(|| {
        let filter = result(filter, null_mut(), "filter")?;
        let built = required(builder, "builder")?.end()?.finish(warn)?;
        *filter = handle(CheckedFilter::new(built));
        Ok(())
    })
}

/// Ends the build, and saves the filter as tamis_filter_save() does. Under the option "memory", a
/// line filter may be larger than memory. If `path` cannot be written at all, the build goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_save(
    builder: Option<&mut tamis_builder>,
    path: *const c_char,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives a string.
        let (builder, path) = (required(builder, "builder")?, unsafe { file_path(path)? });
        filter_output(path).map_err(about_file(path))?;
        builder.end()?.save(path, warn).map_err(about_file(path))
    })
}

/// Frees `builder`, which may be NULL. A filter that it made lives on.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_builder_free(builder: Option<Box<tamis_builder>>) {
    guard(|| {
        drop(builder);
        Ok(())
    });
}
