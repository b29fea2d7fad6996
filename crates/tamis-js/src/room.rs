//! The buffer that JavaScript writes a key into.
//!
//! It is a static and not an object of wasm-bindgen's, whose checks would slow every lookup, and
//! which a trap would leave borrowed for good.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::cell::UnsafeCell;

use wasm_bindgen::prelude::*;

use crate::host::{Result, keep};
use crate::key::Key;
use crate::memory::reserve;

struct Room(UnsafeCell<Vec<u8>>);

// SAFETY: the module's memory is not shared, so it has one thread.
unsafe impl Sync for Room {}

static ROOM: Room = Room(UnsafeCell::new(Vec::new()));

/// Makes the room `length` bytes long, keeps what it holds, and tells where it now is.
#[wasm_bindgen(js_name = growRoom)]
pub fn grow_room(length: f64) -> Result<*mut u8> {
    // SAFETY: only JavaScript calls this, and none of the module's imports calls back into it.
    let (bytes, length) = (unsafe { &mut *ROOM.0.get() }, length as usize);
    reserve(bytes, length.saturating_sub(bytes.len()), "so long a key")?;
    bytes.resize(length, 0);
    Ok(bytes.as_mut_ptr())
}

/// What `call` says of the key in the room: 1 for yes, 0 for no, a value's code, or -1 if the host now keeps a failure.
///
/// A `Result` would reach JavaScript as an array, which takes longer to make than a lookup does.
#[inline(always)]
pub fn with_key<A: Into<N>, N: From<i8>>(
    length: usize,
    call: impl FnOnce(Key<'_>) -> Result<A>,
) -> N {
    // SAFETY: JavaScript writes and grows the room only between its calls of the module.
    let bytes = unsafe { &*ROOM.0.get() };
    match call(Key::new(&bytes[..length])) {
        Ok(answer) => answer.into(),
        Err(failure) => {
            keep(failure);
            N::from(-1)
        }
    }
}
