//! C's pointers as Rust's references, after every check that can be made of them.
//!
//! Each takes the `name` that the header gives the argument, for the message.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::path::Path;
use std::slice;

use crate::status::tamis_status::{
    TAMIS_BUFFER_TOO_SMALL, TAMIS_INVALID_ARGUMENT, TAMIS_OUT_OF_MEMORY,
};
use crate::status::{Failure, Result};

#[cold]
pub(crate) fn invalid(message: impl Display) -> Failure {
    Failure::new(TAMIS_INVALID_ARGUMENT, message)
}

#[cold]
#[inline(never)]
pub(crate) fn null(name: &str) -> Failure {
    invalid(format_args!("`{name}` is null"))
}

#[inline(always)]
pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

/// Sets a result to what it must be if the call fails. So it comes before any other check.
#[inline(always)]
pub(crate) fn result<'a, T>(
    place: Option<&'a mut MaybeUninit<T>>,
    on_failure: T,
    name: &str,
) -> Result<&'a mut T> {
    Ok(required(place, name)?.write(on_failure))
}

/// Whether `count` items can be at `items`. A length of -1 is caught here.
#[inline(always)]
pub(crate) fn can_be_array<T>(items: *const T, count: usize) -> bool {
    !items.is_null() & items.is_aligned() & (count <= isize::MAX as usize / size_of::<T>())
}

#[cold]
#[inline(never)]
fn no_array<T>(items: *const T, count: usize, name: &str) -> Failure {
    if items.is_null() {
        null(name)
    } else if !items.is_aligned() {
        invalid(format_args!("`{name}` is not aligned"))
    } else {
        invalid(format_args!("`{name}` cannot have a length of {count}"))
    }
}

/// An empty array may be null, as those of C++ and Go are.
///
/// # Safety
///
/// Unless it is null, `items` points to `count` items that stay as they are for `'a`.
#[inline(always)]
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match can_be_array(items, count) {
        // SAFETY: the pointer and the length were just checked, and the caller vouches for the items.
        true => Ok(unsafe { slice::from_raw_parts(items, count) }),
        false if count == 0 => Ok(&[]),
        false => Err(no_array(items, count, name)),
    }
}

/// As [`result`], for an array.
///
/// # Safety
///
/// Unless it is null, `items` points to room for `count` items that nothing else uses for `'a`.
pub(crate) unsafe fn results<'a, T: Copy>(
    items: *mut T,
    count: usize,
    on_failure: T,
    name: &str,
) -> Result<&'a mut [T]> {
    match can_be_array(items, count) {
        // SAFETY: as in `array`. The items are written before they are taken to be valid.
        true => Ok(unsafe {
            slice::from_raw_parts_mut(items.cast(), count).fill(MaybeUninit::new(on_failure));
            slice::from_raw_parts_mut(items, count)
        }),
        false if count == 0 => Ok(&mut []),
        false => Err(no_array(items, count, name)),
    }
}

/// The first `needed` bytes of a buffer, or `None` if the caller only asks how many are needed.
///
/// # Safety
///
/// As [`results`], for `capacity` bytes.
pub(crate) unsafe fn room<'a>(
    buffer: *mut u8,
    capacity: usize,
    needed: usize,
) -> Result<Option<&'a mut [u8]>> {
    match (buffer.is_null(), capacity) {
        (true, 0) => Ok(None),
        (false, _) if capacity < needed => Err(Failure::new(
            TAMIS_BUFFER_TOO_SMALL,
            format_args!("the buffer has {capacity} bytes, and needs {needed}"),
        )),
        // SAFETY: the buffer is null, or has at least so many bytes.
        _ => unsafe { results(buffer, needed, 0, "buffer") }.map(Some),
    }
}

/// # Safety
///
/// Unless it is null, `text` ends in a zero byte, and stays as it is for `'a`.
pub(crate) unsafe fn string<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller keeps the same contract.
    let text = unsafe { terminated(text, name)? };
    (text.to_str()).map_err(|_| invalid(format_args!("`{name}` is not UTF-8")))
}

/// Any bytes on Unix, and UTF-8 elsewhere.
///
/// # Safety
///
/// As [`string`].
pub(crate) unsafe fn file_path<'a>(path: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    let path: &std::ffi::OsStr = {
        // SAFETY: the caller keeps the same contract.
        let path = unsafe { terminated(path, "path")? };
        std::os::unix::ffi::OsStrExt::from_bytes(path.to_bytes())
    };
    #[cfg(not(unix))]
    // SAFETY: the caller keeps the same contract.
    let path = unsafe { string(path, "path")? };
    Ok(Path::new(path))
}

unsafe fn terminated<'a>(text: *const c_char, name: &str) -> Result<&'a CStr> {
    if text.is_null() {
        return Err(null(name));
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    Ok(unsafe { CStr::from_ptr(text) })
}

/// Room for an item for each of a caller's, who decides their `count`.
pub(crate) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    (items.try_reserve_exact(count)).map_err(|error| Failure::new(TAMIS_OUT_OF_MEMORY, error))?;
    Ok(items)
}

/// Words an error as being about the file at `path`.
pub(crate) fn about_file(path: &Path) -> impl Fn(tamis::Error) -> Failure {
    move |error| Failure::from(error).about(path.display())
}
