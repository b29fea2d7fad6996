//! Enough of Thrift's compact protocol to take a struct apart and put it together again.
//!
//! The `parquet` crate drops the fields it has no use for, so a footer that it has parsed and
//! written is no longer the same footer. Here a value stays bytes unless somebody asks for more.

use crate::error::{Error, Result};

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const I8: u8 = 3;
pub(crate) const I16: u8 = 4;
pub(crate) const I32: u8 = 5;
pub(crate) const I64: u8 = 6;
const DOUBLE: u8 = 7;
pub(crate) const BINARY: u8 = 8;
pub(crate) const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub(crate) const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// Parquet's own structs nest less than ten deep.
const MAX_DEPTH: u32 = 64;

/// One field of a struct.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// Writes `fields` as a struct, in the order given.
pub(crate) fn write_struct(fields: &[Field<'_>], output: &mut Vec<u8>) {
    let mut previous_id = 0;
    for field in fields {
        write_field_header(field.id, field.wire_type, previous_id, output);
        output.extend_from_slice(field.value);
        previous_id = field.id;
    }
    output.push(0);
}

pub(crate) fn write_field_header(id: i16, wire_type: u8, previous_id: i16, output: &mut Vec<u8>) {
    match id.checked_sub(previous_id) {
        Some(delta @ 1..=15) => output.push((delta as u8) << 4 | wire_type),
        _ => {
            output.push(wire_type);
            output.extend(int(id.into()));
        }
    }
}

/// The value of field `id` of the struct at the front of `input`, which is read only that far.
pub(crate) fn find_field<'a>(input: &mut &'a [u8], id: i16) -> Result<Option<&'a [u8]>> {
    let mut previous_id = 0;
    while let Some(field) = read_field(input, previous_id, MAX_DEPTH)? {
        if field.id == id {
            return Ok(Some(field.value));
        }
        previous_id = field.id;
    }
    Ok(None)
}

/// Copies the struct at the front of `input`, with `edit` rewriting the value of field `id`.
pub(crate) fn edit_field(
    input: &mut &[u8],
    id: i16,
    output: &mut Vec<u8>,
    edit: impl FnOnce(&mut &[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut edited = Vec::new();
    let mut fields = read_struct(input)?;
    let field = fields
        .iter_mut()
        .find(|field| field.id == id)
        .ok_or_else(malformed)?;
    edit(&mut field.value, &mut edited)?;
    field.value = &edited;
    write_struct(&fields, output);
    Ok(())
}

/// Copies the list at the front of `input`, with `edit` consuming and rewriting each element.
pub(crate) fn edit_list(
    input: &mut &[u8],
    output: &mut Vec<u8>,
    mut edit: impl FnMut(usize, &mut &[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let start = *input;
    let (_, count) = read_list_header(input)?;
    output.extend_from_slice(&start[..start.len() - input.len()]);
    (0..count as usize).try_for_each(|index| edit(index, input, output))
}

/// The id and type of the next field, or `None` at the end of its struct.
pub(crate) fn read_field_header(input: &mut &[u8], previous_id: i16) -> Result<Option<(i16, u8)>> {
    let header = take(input, 1)?[0];
    if header == 0 {
        return Ok(None);
    }
    let id = match header >> 4 {
        0 => i16::try_from(read_int(input)?).ok(),
        delta => previous_id.checked_add(delta.into()),
    };
    Ok(Some((id.ok_or_else(malformed)?, header & 0xf)))
}

/// Takes the value that follows a field's header.
pub(crate) fn take_value<'a>(input: &mut &'a [u8], wire_type: u8) -> Result<&'a [u8]> {
    take_nested_value(input, wire_type, MAX_DEPTH)
}

fn take_nested_value<'a>(input: &mut &'a [u8], wire_type: u8, depth: u32) -> Result<&'a [u8]> {
    let start = *input;
    // A boolean field keeps its value in the header.
    if !matches!(wire_type, TRUE | FALSE) {
        skip(input, wire_type, depth)?;
    }
    Ok(&start[..start.len() - input.len()])
}

fn read_field<'a>(input: &mut &'a [u8], previous_id: i16, depth: u32) -> Result<Option<Field<'a>>> {
    let Some((id, wire_type)) = read_field_header(input, previous_id)? else {
        return Ok(None);
    };
    Ok(Some(Field {
        id,
        wire_type,
        value: take_nested_value(input, wire_type, depth)?,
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

/// Returns the type of the elements, and their number.
pub(crate) fn read_list_header(input: &mut &[u8]) -> Result<(u8, u64)> {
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

/// Encodes a zigzag integer.
pub(crate) fn int(value: i64) -> Vec<u8> {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    let mut bytes = Vec::new();
    while zigzag >= 0x80 {
        bytes.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    bytes.push(zigzag as u8);
    bytes
}

pub(crate) fn read_varint(input: &mut &[u8]) -> Result<u64> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_round_trip() {
        assert_eq!(int(1024), [0x80, 0x10]);
        for value in [0, -1, 63, 64, -65, 1 << 31, 5 << 32, i64::MAX, i64::MIN] {
            assert_eq!(read_int(&mut &int(value)[..]).unwrap(), value);
        }
    }

    #[test]
    fn a_struct_of_every_type_is_rewritten_unchanged() {
        let fields: [&[u8]; 12] = [
            b"\x11",
            b"\x12",
            b"\x13\xff",
            b"\x14\x80\x01",
            b"\x17abcdefgh",
            b"\x18\x02hi",
            b"\x19\x21\x01\x02",
            b"\x1a\xf3\x0fabcdefghijklmno",
            b"\x1b\x01\x58\x02\x01x",
            b"\x1b\x00",
            b"\x0c\xc8\x01\x15\x00\x00",
            b"\x1dabcdefghijklmnop",
        ];
        let bytes = [&fields.concat()[..], b"\x00"].concat();
        let parsed = read_struct(&mut &bytes[..]).unwrap();
        let ids: Vec<_> = parsed.iter().map(|field| field.id).collect();
        assert_eq!(ids, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 100, 101]);
        let mut rewritten = Vec::new();
        write_struct(&parsed, &mut rewritten);
        assert_eq!(rewritten, bytes);
        for size in 0..bytes.len() {
            assert!(read_struct(&mut &bytes[..size]).is_err());
        }
    }

    #[test]
    fn endless_nesting_is_refused() {
        assert!(read_struct(&mut &vec![0x1c; 1 << 20][..]).is_err());
    }
}
