//! A filter's handle: loading, saving and freeing it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use tamis::{AnyFilter, ErrorKind, Filter, OpenOptions, OverfillWatch, StoredFilter, WindowFilter};

use crate::arguments::{about_file, array, file_path, invalid, null, required, result, room};
use crate::status::{Result, guard, tamis_status};

/// Use the file or the bytes where they lie. Until the filter is freed, the bytes must stay, and
/// nobody may change them or shorten the file. The file may be renamed, deleted or replaced, as
/// tamis_filter_save() does. The library never writes there: the first change makes a copy.
pub const TAMIS_NO_COPY: u32 = 1;
/// Check only the header. Damage elsewhere then gives wrong answers, though never a crash.
pub const TAMIS_NO_VERIFY: u32 = 2;
/// Accept a window filter, which forgets old keys; see tamis_filter_advance_to(). From bytes, one
/// is always copied and verified.
pub const TAMIS_ALLOW_WINDOW: u32 = 4;

/// A filter of any kind.
pub struct tamis_filter {
    pub(crate) stored: StoredFilter,
    pub(crate) watch: OverfillWatch,
}

/// Evaluates `$body` with `$inner` as the filter inside `$stored` if that is one of these kinds,
/// and otherwise as `$stored` itself.
///
/// A single call thus branches on the kind once, and jumps to code for that kind alone. Through
/// `StoredFilter` it would branch twice, and save the registers that the largest kind needs.
macro_rules! by_kind {
    ($stored:expr, $($kind:ident)|+, |$inner:ident| $body:expr) => {
        match $stored {
            $(tamis::StoredFilter::Lasting(tamis::AnyFilter::$kind($inner)) => $body,)+
            $inner => $body,
        }
    };
}
pub(crate) use by_kind;

// The header promises it.
const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<tamis_filter>();
};

/// The handle of a filter that holds at most `most_keys`.
pub(crate) fn handle(stored: StoredFilter, most_keys: u64) -> *mut tamis_filter {
    let watch = OverfillWatch::new(&stored, most_keys);
    Box::into_raw(Box::new(tamis_filter { stored, watch }))
}

/// Ends a single call whose filter is null.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn without_filter(
    flag: Option<&mut MaybeUninit<bool>>,
    on_failure: bool,
) -> tamis_status {
    if let Some(flag) = flag {
        flag.write(on_failure);
    }
    guard(|| Err(null("filter")))
}

struct Flags {
    copies: bool,
    verifies: bool,
    allows_window: bool,
}

impl Flags {
    fn of(bits: u32) -> Result<Self> {
        match bits & !(TAMIS_NO_COPY | TAMIS_NO_VERIFY | TAMIS_ALLOW_WINDOW) {
            0 => Ok(Self {
                copies: bits & TAMIS_NO_COPY == 0,
                verifies: bits & TAMIS_NO_VERIFY == 0,
                allows_window: bits & TAMIS_ALLOW_WINDOW != 0,
            }),
            unknown => Err(invalid(format_args!("the flags {unknown:#x} are unknown"))),
        }
    }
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
        let (path, flags) = (unsafe { file_path(path)? }, Flags::of(flags)?);
        let options = OpenOptions::new()
            .mmap(!flags.copies)
            .verify(flags.verifies);
        // SAFETY: the file is mapped only if the caller has promised that it stays as it is.
        let opened = unsafe {
            match flags.allows_window {
                true => options.open_stored(path),
                false => options.open(path).map(StoredFilter::from),
            }
        };
        *filter = handle(opened.map_err(about_file(path))?, u64::MAX);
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
        let flags = Flags::of(flags)?;
        // SAFETY: the filter that borrows them is dropped in this call, unless the caller has
        // promised that they outlive it.
        let bytes: &'static [u8] = unsafe { array(bytes.cast(), size, "bytes")? };
        let borrowed = match flags.verifies {
            true => AnyFilter::from_shared(bytes),
            false => AnyFilter::from_shared_unverified(bytes),
        };
        let stored = match borrowed {
            Err(error) if error.kind() == ErrorKind::WrongKind && flags.allows_window => {
                WindowFilter::from_bytes(bytes)?.into()
            }
            _ if flags.copies => borrowed?.try_clone()?.into(),
            _ => borrowed?.into(),
        };
        *filter = handle(stored, u64::MAX);
        Ok(())
    })
}

/// Writes the filter's file to `path`. An old file there is replaced whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tamis_filter_save(
    filter: Option<&tamis_filter>,
    path: *const c_char,
) -> tamis_status {
    guard(|| {
        // SAFETY: the caller gives a string.
        let (filter, path) = (required(filter, "filter")?, unsafe { file_path(path)? });
        filter.stored.save(path).map_err(about_file(path))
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
        let filter = &required(filter, "filter")?.stored;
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
