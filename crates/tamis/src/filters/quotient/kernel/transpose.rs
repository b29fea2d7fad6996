//! Turning a block's planes into its slots' values, and back.

/// A block's planes, or its slots' values.
pub(in crate::filters::quotient) type Square = [u64; 64];

/// Turns the first `count` words, which are planes, into 64 values. The other words are 0.
#[inline(always)]
pub(in crate::filters::quotient) fn to_values(square: &mut Square, count: u32) {
    match count {
        ..=16 => unpack::<16>(square),
        17..=32 => unpack::<32>(square),
        _ => unpack::<64>(square),
    }
}

/// Turns values of `count` bits into that many planes. The words after them are left over.
#[inline(always)]
pub(in crate::filters::quotient) fn to_planes(square: &mut Square, count: u32) {
    match count {
        ..=16 => pack::<16>(square),
        17..=32 => pack::<32>(square),
        _ => pack::<64>(square),
    }
}

#[inline(always)]
fn unpack<const SIDE: usize>(square: &mut Square) {
    let (packed, rest) = square.split_at_mut(SIDE);
    transpose::<SIDE>(packed);
    let mask = u64::MAX >> (64 - SIDE);
    for (part, values) in rest.chunks_exact_mut(SIDE).enumerate() {
        for (value, word) in values.iter_mut().zip(&*packed) {
            *value = word >> (SIDE * (part + 1)) & mask;
        }
    }
    packed.iter_mut().for_each(|word| *word &= mask);
}

#[inline(always)]
fn pack<const SIDE: usize>(square: &mut Square) {
    let (packed, rest) = square.split_at_mut(SIDE);
    for (part, values) in rest.chunks_exact(SIDE).enumerate() {
        for (word, value) in packed.iter_mut().zip(values) {
            *word |= value << (SIDE * (part + 1));
        }
    }
    transpose::<SIDE>(packed);
}

/// Transposes each of the squares of `SIDE` bits a side that lie side by side in `SIDE` words,
/// by halving them (Warren, Hacker's Delight).
#[inline(always)]
fn transpose<const SIDE: usize>(words: &mut [u64]) {
    if SIDE > 32 {
        swap_corners::<32>(words);
    }
    if SIDE > 16 {
        swap_corners::<16>(words);
    }
    swap_corners::<8>(words);
    swap_corners::<4>(words);
    swap_corners::<2>(words);
    swap_corners::<1>(words);
}

/// In each square of twice `HALF` bits a side, swaps the two corners that are off its diagonal.
#[inline(always)]
fn swap_corners<const HALF: usize>(words: &mut [u64]) {
    let low_halves = u64::MAX / ((1 << HALF) + 1);
    for square in words.chunks_exact_mut(2 * HALF) {
        let (upper, lower) = square.split_at_mut(HALF);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let change = (*upper >> HALF ^ *lower) & low_halves;
            *upper ^= change << HALF;
            *lower ^= change;
        }
    }
}
