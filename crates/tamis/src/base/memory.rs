//! The memory cap.

use crate::base::error::{Error, Result, error};

const MIB: u64 = 1 << 20;
/// One shard of a line filter, the buffers of a merge, and the rest of a small process.
const LEAST_CAP: u64 = 32 * MIB;

/// The memory that a build may still take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    cap: u64,
    held_bytes: u64,
    /// For the error: the name of the kind that is being built, and what else to try.
    kind: &'static str,
    advice: &'static str,
}

impl Budget {
    pub(crate) const UNLIMITED: Self = Self {
        cap: u64::MAX,
        held_bytes: 0,
        kind: "",
        advice: "",
    };

    pub(crate) fn new(cap: Option<u64>, kind: &'static str, advice: &'static str) -> Result<Self> {
        match cap.unwrap_or(u64::MAX) {
            cap @ ..LEAST_CAP => Err(error!(
                InvalidOption,
                "the memory cap must be at least 32 MiB, not {cap} bytes"
            )),
            cap => Ok(Self {
                cap,
                held_bytes: 0,
                kind,
                advice,
            }),
        }
    }

    /// What is left while `bytes` more are in use.
    pub(crate) fn holding(self, bytes: u64) -> Self {
        Self {
            held_bytes: self.held_bytes + bytes,
            ..self
        }
    }

    /// What the build may take. Part of the cap is for code, stacks and the caller's input.
    pub(crate) fn bytes(self) -> u64 {
        (self.cap - self.cap / 8 - 12 * MIB).saturating_sub(self.held_bytes)
    }

    /// Fails if the build cannot take `bytes`.
    pub(crate) fn check(self, bytes: u64) -> Result<()> {
        if bytes <= self.bytes() {
            Ok(())
        } else {
            Err(self.exceeded())
        }
    }

    pub(crate) fn exceeded(self) -> Error {
        error!(
            OutOfMemory,
            "this {} filter would pass the memory cap of {} MiB; raise it{}",
            self.kind,
            self.cap / MIB,
            self.advice
        )
    }
}
