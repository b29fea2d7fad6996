//! The library's own source files for two kernels, with a test of each that `test/kernels.test.js` runs.
//!
//! The library's tests cannot be built for bare WebAssembly, and its module has no portable level.

#![allow(
    unused,
    unexpected_cfgs,
    reason = "it takes only a part of the library"
)]

#[path = "../../../tamis/src/base"]
mod base {
    pub(crate) mod cpu;
}
mod filters;
