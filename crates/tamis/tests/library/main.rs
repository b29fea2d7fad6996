//! The library as its users see it. One binary, because linking is most of a test's cost.

mod bloom;
mod every_kind;
mod support;
