//! A filter's handle: loading, saving and freeing it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use tamis::binding::CheckedFilter;
use tamis::{Filter, OpenOptions};

use crate::arguments::{about_file, array, file_path, invalid, required, result, room};
use crate::status::{Result, guard, tamis_status};

/// Use the file or the bytes where they lie. Until the filter is freed, the bytes must stay, and
/// nobody may change them or shorten the file. The file may be renamed, deleted or replaced, as
/// tamis_filter_save() does. The library never writes there: the first change makes a copy.
pub const TAMIS_NO_COPY: u32 = 1;
/// Check only the header. Damage elsewhere then gives wrong answers, though never a crash.
pub const TAMIS_NO_VERIFY: u32 = 2;
/// Accept a window filter, which forgets old keys; see tamis_filter_advance_to().
pub const TAMIS_ALLOW_WINDOW: u32 = 4;

/// A filter of any kind.
pub struct tamis_filter(pub(crate) CheckedFilter);

// The header promises it.
const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<tamis_filter>();
};

pub(crate) fn handle(filter: CheckedFilter) -> *mut tamis_filter {
    Box::into_raw(Box::new(tamis_filter(filter)))
}

/// The options that `flags` stand for, and whether the filter is to have a copy of its bytes.
fn options_of(flags: u32) -> Result<(OpenOptions, bool)> {
    let unknown = flags & !(TAMIS_NO_COPY | TAMIS_NO_VERIFY | TAMIS_ALLOW_WINDOW);
    if unknown != 0 {
        return Err(invalid(format_args!("the flags {unknown:#x} are unknown")));
    }
    let options = OpenOptions::new()
        .verify(flags & TAMIS_NO_VERIFY == 0)
        .allow_window(flags & TAMIS_ALLOW_WINDOW != 0);
    Ok((options, flags & TAMIS_NO_COPY == 0))
}

/// Reads the file at `path` into memory, and verifies it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_load(
    path: *const c_char,
    filter: Option<&mut MaybeUninit<*mut tamis_filter>>,
) -> tamis_status {
    // SAFETY: the caller keeps the same contract.
    unsafe { tamis_filter_open(path, 0, filter) }
}

/// As tamis_filter_load(). `flags` is 0, or any of TAMIS_NO_COPY, which maps the file,
/// TAMIS_NO_VERIFY and TAMIS_ALLOW_WINDOW, joined by |.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_open(
    path: *const c_char,
    flags: u32,
    filter: Option<&mut MaybeUninit<*mut tamis_filter>>,
) -> tamis_status {
    guard(|| {
        let filter = result(filter, null_mut(), "filter")?;
        // SAFETY: the caller gives a string.
        let (path, (options, copies)) = (unsafe { file_path(path)? }, options_of(flags)?);
        let opened = CheckedFilter::from_file(path, |path| match copies {
            true => options.load(path),
            // SAFETY: the caller has promised that the file stays as it is.
            false => unsafe { options.open(path) },
        });
        *filter = handle(opened.map_err(about_file(path))?);
        Ok(())
    })
}

/// As tamis_filter_open(), for a file that is in memory. With TAMIS_NO_COPY the bytes are
/// borrowed: any alignment works, and 64 is fastest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_from_bytes(
    bytes: *const c_void,
    size: usize,
    flags: u32,
    filter: Option<&mut MaybeUninit<*mut tamis_filter>>,
) -> tamis_status {
    guard(|| {
        let filter = result(filter, null_mut(), "filter")?;
        let (options, copies) = options_of(flags)?;
        // SAFETY: the filter that borrows them is dropped in this call, unless the caller has
        // promised that they outlive it.
        let bytes: &'static [u8] = unsafe { array(bytes.cast(), size, "bytes")? };
        let borrowed = options.from_shared(bytes)?;
        let loaded = if copies {
            borrowed.try_clone()?
        } else {
            borrowed
        };
        *filter = handle(CheckedFilter::new(loaded));
        Ok(())
    })
}

/// Writes the filter's file to `path`. An old filter there is replaced whole or not at all, and
/// any other file never.
///
/// It fails if the filter came from that file or was saved to it, and another writer has changed it
/// since; or if the command line is updating the file and does not end within five seconds. A fixed
/// set of no keys, as a failed download gives, never replaces a filter that has some.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_save(
    filter: Option<&tamis_filter>,
    path: *const c_char,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives a string.
        let (filter, path) = (required(filter, "filter")?, unsafe { file_path(path)? });
        filter.0.save(path).map_err(about_file(path))
    })
}

/// Writes the filter's file into `buffer`, and sets `size` to its length, even if it does not fit.
/// To learn only the length, pass NULL and a `capacity` of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_to_bytes(
    filter: Option<&tamis_filter>,
    buffer: *mut c_void,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> tamis_status {
    guard(|| {
        let size = result(size, 0, "size")?;
        let filter = &required(filter, "filter")?.0;
        *size = filter.size_in_bytes() as usize;
        // SAFETY: the caller gives a buffer of that capacity.
        if let Some(buffer) = unsafe { room(buffer.cast(), capacity, *size)? } {
            filter.write_to(buffer)?;
        }
        Ok(())
    })
}

/// Frees `filter`, which may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn tamis_filter_free(filter: Option<Box<tamis_filter>>) {
    guard(|| {
        drop(filter);
        Ok(())
    });
}
