//! Which block gives its value to each address that blocks cover.
//!
//! The blocks are cut into *stretches* that have one *owner*: the smallest block over them. The
//! section has each stretch's first address and its owner's hash, whose value is in the filter.

use crate::key::Span;

/// The hash of the owner of the first address of `span`, which some block must cover.
pub(crate) fn owner_of(section: &[u8], span: Span) -> Option<u64> {
    let (&count, rest) = section.split_first_chunk()?;
    let count = usize::try_from(u64::from_le_bytes(count)).ok()?;
    let (v4, v6) = rest.split_at_checked(count.checked_mul(12)?)?;
    match span.as_v4() {
        Some([first, _]) => find::<12>(v4, first.into()),
        None => find::<24>(v6, span.first),
    }
}

fn find<const N: usize>(family: &[u8], address: u128) -> Option<u64> {
    let stretches = family.as_chunks::<N>().0;
    let after = stretches.partition_point(|stretch| {
        let mut first = [0; 16];
        first[..N - 8].copy_from_slice(&stretch[..N - 8]);
        u128::from_le_bytes(first) <= address
    });
    Some(u64::from_le_bytes(
        *stretches[..after].last()?.last_chunk()?,
    ))
}

/// The section for `blocks`, which have these hashes.
#[cfg(feature = "std")]
pub(crate) fn encode(blocks: &[Span], hash_of: impl Fn(Span) -> u64) -> alloc::vec::Vec<u8> {
    let mut section = alloc::vec![0; 8];
    for (is_v4, address_bytes) in [(true, 4), (false, 16)] {
        let family = blocks.iter().filter(|it| it.as_v4().is_some() == is_v4);
        let mut count = 0_u64;
        for_each_stretch(family.copied().collect(), |first, owner| {
            section.extend(&first.to_le_bytes()[..address_bytes]);
            section.extend(hash_of(owner).to_le_bytes());
            count += 1;
        });
        if is_v4 {
            section[..8].copy_from_slice(&count.to_le_bytes());
        }
    }
    section
}

/// Sweeps over the addresses at which a block starts or has ended, with the open blocks in a heap.
#[cfg(feature = "std")]
fn for_each_stretch(mut blocks: alloc::vec::Vec<Span>, mut visit: impl FnMut(u128, Span)) {
    use core::cmp::Reverse;

    blocks.sort_unstable();
    let (mut coming, mut open) = (&blocks[..], alloc::collections::BinaryHeap::new());
    let (mut next, mut last_owner) = (coming.first().map(|block| block.first), None);
    while let Some(address) = next {
        while let [block, later @ ..] = coming
            && block.first == address
        {
            open.push((Reverse(block.last - block.first), *block));
            coming = later;
        }
        while open.peek().is_some_and(|(_, block)| block.last < address) {
            open.pop();
        }
        let owner = open.peek().map(|&(_, block)| block);
        if let Some(owner) = owner.filter(|_| owner != last_owner) {
            visit(address, owner);
        }
        last_owner = owner;
        let past_owner = owner.and_then(|owner| owner.last.checked_add(1));
        next = past_owner
            .into_iter()
            .chain(coming.first().map(|it| it.first))
            .min();
    }
}
