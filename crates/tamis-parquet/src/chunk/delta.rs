//! The counts inside a page of delta-encoded strings, which the `parquet` crate allocates unchecked.

use parquet::basic::Encoding;

use crate::thrift;

/// Whether `values` announce no more than `count` strings.
pub(super) fn has_at_most(count: u32, encoding: Encoding, mut values: &[u8]) -> bool {
    // The lengths of the strings, or those of their prefixes and then of their suffixes.
    let run_count = match encoding {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => 0,
    };
    values.is_empty() || (0..run_count).all(|_| skip_run(&mut values, count).is_some())
}

/// Moves past a run of `DELTA_BINARY_PACKED` integers, provided that they are at most `max_count`.
fn skip_run(input: &mut &[u8], max_count: u32) -> Option<()> {
    let number = |input: &mut &[u8]| thrift::read_varint(input).ok();
    let (block_size, miniblock_count, count) = (number(input)?, number(input)?, number(input)?);
    let _first_value = number(input)?;
    let miniblock_size = block_size.checked_div(miniblock_count)?;
    if count > max_count.into() {
        return None;
    }
    let mut deltas_left = count.saturating_sub(1);
    while deltas_left > 0 {
        let _least_delta = number(input)?;
        for &bit_width in input.split_off(..usize::try_from(miniblock_count).ok()?)? {
            // The miniblocks after the last value have a width but no bytes.
            if deltas_left > 0 {
                let size = miniblock_size.checked_mul(bit_width.into())? / 8;
                *input = &input[size.min(input.len() as u64) as usize..];
                deltas_left = deltas_left.saturating_sub(miniblock_size);
            }
        }
    }
    Some(())
}
