//! The C library. cbindgen makes `include/tamis.h` of the public items and their comments.
//!
//! Types and constants have their C names. A pointer to one value arrives as an `Option` of a
//! reference, so that only arrays and strings need `unsafe`. What each `unsafe` call here asks of
//! its caller is the contract at the top of the header.

#![allow(unsafe_code, non_camel_case_types)]

mod arguments;
mod keys;

// The header declares the calls in this order.
mod status;

mod filter;

mod query;

mod values;

mod change;

mod facts;

mod builder;

mod embedded;
