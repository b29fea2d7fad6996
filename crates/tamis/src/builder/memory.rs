//! The memory cap.

use crate::error::{Error, Result, error};
use crate::kind::Kind;

const MIB: u64 = 1 << 20;
/// One shard of a line filter, the buffers of a merge, and the rest of a small process.
const LEAST_CAP: u64 = 32 * MIB;

/// The cap as a number; `u64::MAX` is none.
pub(super) fn checked_cap(cap: Option<u64>) -> Result<u64> {
    match cap {
        Some(bytes @ ..LEAST_CAP) => Err(error!(
            InvalidOption,
            "the memory cap must be at least 32 MiB, not {bytes} bytes"
        )),
        _ => Ok(cap.unwrap_or(u64::MAX)),
    }
}

/// What a build may take of `cap`. The rest is for code, stacks and the caller's input.
pub(super) fn working_bytes(cap: u64) -> u64 {
    cap - cap / 8 - 12 * MIB
}

/// Fails if a build of `kind` cannot take `bytes` under `cap`.
pub(crate) fn check_memory(kind: Kind, bytes: u64, cap: u64) -> Result<()> {
    if bytes <= working_bytes(cap) {
        Ok(())
    } else {
        Err(over_cap(kind, cap))
    }
}

pub(super) fn over_cap(kind: Kind, cap: u64) -> Error {
    let advice = if kind == Kind::Line {
        ""
    } else {
        ", or build a line filter, which spills to disk"
    };
    error!(
        OutOfMemory,
        "this {kind} filter would pass the memory cap of {} MiB; raise it{advice}",
        cap / MIB
    )
}
