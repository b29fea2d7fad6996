//! Enough of Thrift's compact protocol to take a struct apart and put it together again.
//!
//! The `parquet` crate drops the fields it has no use for, so a footer that it has parsed and
//! written is no longer the same footer. Here a value stays bytes unless somebody asks for more.

use crate::error::{Error, Result};

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const I8: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// Parquet's own structs nest less than ten deep.
const MAX_DEPTH: u32 = 64;

/// One field of a struct.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub id: i16,
    pub wire_type: u8,
    pub value: &'a [u8],
}

/// Splits the struct at the front of `input` into its fields, and moves `input` past it.
pub(crate) fn read_struct<'a>(input: &mut &'a [u8]) -> Result<Vec<Field<'a>>> {
    let mut fields = Vec::new();
    let mut previous_id = 0;
    while let Some(field) = read_field(input, previous_id, MAX_DEPTH)? {
        previous_id = field.id;
        fields.push(field);
    }
    Ok(fields)
}

fn read_field<'a>(input: &mut &'a [u8], previous_id: i16, depth: u32) -> Result<Option<Field<'a>>> {
    let header = take(input, 1)?[0];
    if header == 0 {
        return Ok(None);
    }
    let id = match header >> 4 {
        0 => i16::try_from(read_int(input)?).ok(),
        delta => previous_id.checked_add(delta.into()),
    };
    let wire_type = header & 0xf;
    let start = *input;
    // A boolean field keeps its value in the header.
    if !matches!(wire_type, TRUE | FALSE) {
        skip(input, wire_type, depth)?;
    }
    Ok(Some(Field {
        id: id.ok_or_else(malformed)?,
        wire_type,
        value: &start[..start.len() - input.len()],
    }))
}

/// Every value takes at least a byte, so a false element count ends with the input.
fn skip(input: &mut &[u8], wire_type: u8, depth: u32) -> Result<()> {
    let depth = depth.checked_sub(1).ok_or_else(malformed)?;
    match wire_type {
        TRUE | FALSE | I8 => _ = take(input, 1)?,
        I16 | I32 | I64 => _ = read_varint(input)?,
        DOUBLE => _ = take(input, 8)?,
        UUID => _ = take(input, 16)?,
        BINARY => {
            let size = read_varint(input)?;
            take(input, size)?;
        }
        LIST | SET => {
            let (element_type, count) = read_list_header(input)?;
            for _ in 0..count {
                skip(input, element_type, depth)?;
            }
        }
        MAP => {
            let count = read_varint(input)?;
            let types = if count > 0 { take(input, 1)?[0] } else { 0 };
            for _ in 0..count {
                skip(input, types >> 4, depth)?;
                skip(input, types & 0xf, depth)?;
            }
        }
        STRUCT => while read_field(input, 0, depth)?.is_some() {},
        _ => return Err(malformed()),
    }
    Ok(())
}

fn read_list_header(input: &mut &[u8]) -> Result<(u8, u64)> {
    let header = take(input, 1)?[0];
    let count = match header >> 4 {
        15 => read_varint(input)?,
        small => small.into(),
    };
    Ok((header & 0xf, count))
}

/// Reads a zigzag integer.
pub(crate) fn read_int(input: &mut &[u8]) -> Result<i64> {
    let zigzag = read_varint(input)?;
    Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

fn read_varint(input: &mut &[u8]) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = take(input, 1)?[0];
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(malformed())
}

fn take<'a>(input: &mut &'a [u8], size: u64) -> Result<&'a [u8]> {
    let size = usize::try_from(size).map_err(|_| malformed())?;
    input.split_off(..size).ok_or_else(malformed)
}

fn malformed() -> Error {
    Error::corrupt("malformed Thrift data")
}
