//! The three widths of a slot.

/// A little-endian slot of `BYTES` bytes.
#[derive(Clone, Copy)]
pub(super) struct Width<const BYTES: usize>;

impl<const BYTES: usize> Width<BYTES> {
    #[inline(always)]
    pub(super) fn slots(self, bytes: &[u8]) -> &[[u8; BYTES]] {
        bytes.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn slots_mut(self, bytes: &mut [u8]) -> &mut [[u8; BYTES]] {
        bytes.as_chunks_mut().0
    }

    #[inline(always)]
    pub(super) fn read(self, slots: &[[u8; BYTES]], place: u32) -> u32 {
        let mut wide = [0; 4];
        wide[..BYTES].copy_from_slice(&slots[place as usize]);
        u32::from_le_bytes(wide)
    }

    /// What `fingerprint` and the three slots XOR to: zero for a key of the filter.
    #[inline(always)]
    pub(super) fn residue(self, slots: &[[u8; BYTES]], places: [u32; 3], fingerprint: u32) -> u32 {
        let read = |place| self.read(slots, place);
        (fingerprint ^ read(places[0]) ^ read(places[1]) ^ read(places[2]))
            & u32::MAX >> (32 - 8 * BYTES)
    }

    #[inline(always)]
    pub(super) fn matches(self, slots: &[[u8; BYTES]], places: [u32; 3], fingerprint: u32) -> bool {
        self.residue(slots, places, fingerprint) == 0
    }
}

/// Evaluates `$body` with `$width` as the [`Width`] of `$bits` bits.
macro_rules! with_width {
    ($bits:expr, |$width:ident| $body:expr) => {
        match $bits {
            8 => {
                let $width = $crate::filters::fuse::slot::Width::<1>;
                $body
            }
            16 => {
                let $width = $crate::filters::fuse::slot::Width::<2>;
                $body
            }
            _ => {
                let $width = $crate::filters::fuse::slot::Width::<4>;
                $body
            }
        }
    };
}
pub(super) use with_width;
