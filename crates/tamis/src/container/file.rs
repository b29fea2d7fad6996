//! Reading and writing through the operating system.

use alloc::vec::Vec;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Header;
use crate::base::error::Result;
use crate::base::storage::{Aligned, LINE_BYTES};

/// Makes `path` hold what `write` writes, or leaves it as it was.
#[cfg(not(target_os = "unknown"))]
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    // Renaming would put the new file in place of a link, or of a device.
    let path = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
    if std::fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file").into());
    }
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    write(file.as_file_mut())?;
    Ok(file.commit()?)
}

#[cfg(target_os = "unknown")]
pub(crate) fn replace(_: &Path, _: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this target has no files").into())
}

pub(crate) fn read_header(reader: &mut dyn Read) -> Result<Header> {
    let mut bytes = Vec::new();
    reader.take(LINE_BYTES as u64).read_to_end(&mut bytes)?;
    let rest = Header::length(&bytes)? - LINE_BYTES;
    reader.take(rest as u64).read_to_end(&mut bytes)?;
    Header::decode(&bytes)
}

/// Reads `wanted` bytes, or up to the end, and tells how many came.
pub(crate) fn read_up_to(reader: &mut dyn Read, wanted: u64) -> Result<(Aligned<u8>, usize)> {
    // A header can claim any size, so room is made in steps, each earned by
    // filling the one before. They end at `wanted`, so the last copy is a small one.
    const GROWTH_BITS: u32 = 4;
    const FIRST_STEP_BITS: u32 = 20;
    let steps = (wanted >> FIRST_STEP_BITS)
        .checked_ilog2()
        .map_or(0, |bits| bits / GROWTH_BITS + 1);

    let (mut memory, mut length) = (Aligned::zeroed(0)?, 0);
    for step in (0..=steps).rev() {
        let mut larger = Aligned::zeroed(wanted >> (step * GROWTH_BITS))?;
        larger[..length].copy_from_slice(&memory);
        memory = larger;
        while length < memory.len() {
            match reader.read(&mut memory[length..]) {
                Ok(0) => return Ok((memory, length)),
                Ok(count) => length += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok((memory, length))
}
