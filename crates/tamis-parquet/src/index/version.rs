//! Telling whether a file is still the one that was indexed, without opening it.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What the file system says of a file. Times are in nanoseconds since 1970, modulo 2^64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub size: u64,
    pub modified: u64,
    /// No program can set this time back. No copy keeps it either, so a copy counts as changed:
    /// nothing short of reading all of it would show that it is not.
    pub status_changed: u64,
}

impl Version {
    pub fn of(status: &Metadata) -> Self {
        let modified = status.modified().map_or(0, nanos);
        Self {
            size: status.len(),
            modified,
            status_changed: status_changed(status).unwrap_or(modified),
        }
    }

    /// Leaves out the status, which also changes when another file takes this one's name.
    pub fn is_like(self, other: Self) -> bool {
        (self.size, self.modified) == (other.size, other.modified)
    }

    /// Waits until the file system's clock has moved on, so that any later write shows in the times.
    pub fn settle(self) {
        let is_coarse = self.status_changed.is_multiple_of(1_000_000_000);
        let tick = Duration::from_millis(if is_coarse { 2000 } else { 20 });
        let age = Duration::from_nanos(nanos(SystemTime::now()).wrapping_sub(self.status_changed));
        std::thread::sleep(tick.saturating_sub(age));
    }
}

fn nanos(time: SystemTime) -> u64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_nanos() as u64,
        Err(before) => (before.duration().as_nanos() as u64).wrapping_neg(),
    }
}

#[cfg(unix)]
fn status_changed(status: &Metadata) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    Some((i128::from(status.ctime()) * 1_000_000_000 + i128::from(status.ctime_nsec())) as u64)
}

#[cfg(not(unix))]
fn status_changed(_: &Metadata) -> Option<u64> {
    None
}
