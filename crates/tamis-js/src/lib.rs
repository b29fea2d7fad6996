//! The WebAssembly half of the npm package. Only the JavaScript in `js/` calls it.
//!
//! A key crosses the boundary through [`room`], a buffer that JavaScript writes in place, so
//! a call on one key allocates nothing on either side. No code of the user's runs during a call.

#![no_std]

extern crate alloc;

#[cfg(not(target_feature = "simd128"))]
compile_error!("build with ./package, and with no RUSTFLAGS, which would hide .cargo/config.toml");

mod batch;
mod build;
mod file;
mod filter;
mod host;
mod key;
mod memory;
mod named;
mod room;
mod values;

/// Unlike the standard library's, it reads no message and no location, so none is in the download.
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}
