//! Building a filter: options by name, then keys, then the filter or its file.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use tamis::{Builder, CheckedHasher, OpenOptions, OutputFile, StreamBuilder, Value};

use crate::arguments::{about_file, file_path, invalid, required, result, string};
use crate::filter::{handle, tamis_filter};
use crate::keys::{Checked, Keys, tamis_keys};
use crate::status::{Result, guard, tamis_status, warn};

/// The build of one filter. It takes options, then keys, and is then finished or saved.
pub struct tamis_builder {
    options: Builder,
    /// `None` before the first key, and after the end.
    build: Option<Build>,
    has_started: bool,
}

struct Build {
    stream: StreamBuilder,
    /// It lasts from batch to batch, because some warnings compare a key with those before it.
    hasher: CheckedHasher,
    key_count: u64,
}

impl tamis_builder {
    fn start(&mut self) -> Result<&mut Option<Build>> {
        if !self.has_started {
            let stream = self.options.stream()?;
            self.build = Some(Build {
                hasher: CheckedHasher::for_inserts(*stream.hasher()),
                stream,
                key_count: 0,
            });
            self.has_started = true;
        }
        Ok(&mut self.build)
    }

    fn in_progress(&mut self) -> Result<&mut Build> {
        self.start()?.as_mut().ok_or_else(|| invalid(ENDED))
    }

    fn end(&mut self) -> Result<Build> {
        self.start()?.take().ok_or_else(|| invalid(ENDED))
    }
}

const ENDED: &str = "the build has ended; a builder makes one filter";

impl Build {
    fn insert(&mut self, keys: Keys<'_>) -> Result<()> {
        // On a copy, so that a batch that is refused settles nothing. An exception may have
        // settled the type since the last batch.
        let mut hasher = match self.hasher.hasher() == self.stream.hasher() {
            true => self.hasher.clone(),
            false => CheckedHasher::for_inserts(*self.stream.hasher()),
        };
        let keys = keys.check(&mut hasher)?;
        self.stream.adopt(hasher.hasher())?;
        match keys {
            Checked::Strings(keys) => self.stream.insert_many(keys),
            Checked::Ints(keys) => self.stream.insert_many(keys),
            Checked::Hashes(hashes) => self.stream.insert_hash_many(&hashes),
        }?;
        warn(hasher.take_warnings());
        self.hasher = hasher;
        Ok(())
    }

    fn exclude(&mut self, keys: Keys<'_>) -> Result<()> {
        // The keys themselves go on, and not their hashes: a domain name's parents count too.
        keys.check_to_find(self.stream.hasher())?;
        Ok(match keys {
            Keys::Texts(texts) => self.stream.exclude_text_many(texts),
            Keys::Bytes(keys) => self.stream.exclude_many(keys),
            Keys::Ints(keys) => self.stream.exclude_many(keys),
            Keys::Uints(keys) => self.stream.exclude_many(keys),
            Keys::Hashes(hashes) => self.stream.exclude_hash_many(hashes),
        }?)
    }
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
#[unsafe(no_mangle)]
pub extern "C" fn tamis_builder_new(
    builder: Option<&mut MaybeUninit<*mut tamis_builder>>,
) -> tamis_status {
    guard(|| {
        required(builder, "builder")?.write(Box::into_raw(Box::new(tamis_builder {
            options: Builder::new(),
            build: None,
            has_started: false,
        })));
        Ok(())
    })
}

/// Sets an option that is a text: "kind", "keys" (their type, such as "uuid" or "int,text"), "note"
/// or "layout". Whether the options are in range and suit each other shows with the first keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_text(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: *const c_char,
) -> tamis_status {
    // SAFETY: the caller gives two strings.
    guard(|| unsafe { set(builder, name, string(value, "value")?.into()) })
}

/// Sets an option that is a whole number, such as "capacity", "seed", "threads" or "memory".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_set_uint(
    builder: Option<&mut tamis_builder>,
    name: *const c_char,
    value: u64,
) -> tamis_status {
    // SAFETY: the caller gives a string.
    guard(|| unsafe { set(builder, name, value.into()) })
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

/// Sets "trim" or "ignore_case".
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
/// A batch with a bad key is refused whole, and the build can go on. Running out of memory or disk
/// ends it. Too many keys for a "capacity" show only at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_insert_many(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
) -> tamis_status {
    guard(|| {
        let build = required(builder, "builder")?.in_progress()?;
        // SAFETY: the caller gives the keys.
        build.insert(unsafe { keys.read()? })?;
        build.key_count += keys.count as u64;
        Ok(())
    })
}

/// Makes `keys` exceptions, which never match, even if they are also inserted. Only the kinds that
/// take no inserts can have them: line, fuse and threshold filters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_builder_exclude_many(
    builder: Option<&mut tamis_builder>,
    keys: tamis_keys,
) -> tamis_status {
    guard(|| {
        let build = required(builder, "builder")?.in_progress()?;
        // SAFETY: the caller gives the keys.
        build.exclude(unsafe { keys.read()? })
    })
}

/// Ends the build, and gives the filter. The builder must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_builder_finish(
    builder: Option<&mut tamis_builder>,
    filter: Option<&mut MaybeUninit<*mut tamis_filter>>,
) -> tamis_status {
    guard(|| {
        let filter = result(filter, null_mut(), "filter")?;
        let builder = required(builder, "builder")?;
        let build = builder.end()?;
        let built = build.stream.finish()?;
        warn(build.hasher.finish());
        warn(builder.options.warnings(&built));
        *filter = handle(built.into(), build.key_count);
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
        OutputFile::new(path).map_err(about_file(path))?;
        let build = builder.end()?;
        build.stream.save(path).map_err(about_file(path))?;
        warn(build.hasher.finish());
        // SAFETY: the file was just made, and tamis only ever replaces one.
        if let Ok(saved) = unsafe { OpenOptions::new().verify(false).open(path) } {
            warn(builder.options.warnings(&saved));
        }
        Ok(())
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
