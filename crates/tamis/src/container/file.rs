//! Reading a file from a stream.

use alloc::vec::Vec;
use std::io::{self, Read};

use super::Header;
use crate::base::error::Result;
use crate::base::storage::{Aligned, LINE_BYTES};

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
