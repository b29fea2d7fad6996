//! Turning a block's planes into its slots' values, and back.

/// Swaps bit `j` of word `i` with bit `i` of word `j`, by halving squares (Warren, Hacker's Delight).
#[inline(always)]
pub(in crate::filters::quotient) fn transpose(words: &mut [u64; 64]) {
    swap_corners::<32>(words);
    swap_corners::<16>(words);
    swap_corners::<8>(words);
    swap_corners::<4>(words);
    swap_corners::<2>(words);
    swap_corners::<1>(words);
}

/// In each square of twice `SIDE` bits a side, swaps the two corners that are off its diagonal.
#[inline(always)]
fn swap_corners<const SIDE: usize>(words: &mut [u64; 64]) {
    let low_halves = u64::MAX / ((1 << SIDE) + 1);
    for square in words.chunks_exact_mut(2 * SIDE) {
        let (upper, lower) = square.split_at_mut(SIDE);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let change = (*upper >> SIDE ^ *lower) & low_halves;
            *upper ^= change << SIDE;
            *lower ^= change;
        }
    }
}
