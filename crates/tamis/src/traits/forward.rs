//! The trait methods that would read the same in several filters.
//!
//! The forwarding macros take the name of a macro `with!(outer, |inner| expression)`, which
//! evaluates the expression with the filter that is inside. They use the names in scope where they
//! are called, as the other methods of the same `impl` do.

/// The accessors of `Core`, for a type that has a field `common`.
macro_rules! common_accessors {
    () => {
        #[inline]
        fn common(&self) -> &Common {
            &self.common
        }

        #[inline]
        fn common_mut(&mut self) -> &mut Common {
            &mut self.common
        }
    };
}

/// All that a type must implement of `Filter`.
macro_rules! forward_filter {
    ($with:ident) => {
        fn kind(&self) -> Kind {
            $with!(self, |filter| filter.kind())
        }

        fn key_count(&self) -> u64 {
            $with!(self, |filter| filter.key_count())
        }

        fn capacity(&self) -> Option<u64> {
            $with!(self, |filter| filter.capacity())
        }

        fn fpr(&self) -> f64 {
            $with!(self, |filter| filter.fpr())
        }

        #[inline]
        fn contains_hash(&self, hash: u64) -> bool {
            $with!(self, |filter| filter.contains_hash(hash))
        }

        #[inline]
        fn prefetch_hash(&self, hash: u64) {
            $with!(self, |filter| filter.prefetch_hash(hash));
        }
    };
}

/// The methods of `Core`, but for those that describe the header.
macro_rules! forward_core {
    ($with:ident) => {
        #[inline]
        fn common(&self) -> &Common {
            $with!(self, |filter| filter.common())
        }

        #[inline]
        fn common_mut(&mut self) -> &mut Common {
            $with!(self, |filter| filter.common_mut())
        }

        fn payload_parts(&self) -> Vec<&[u8]> {
            $with!(self, |filter| filter.payload_parts())
        }

        fn contains_few(&self, hashes: &[u64], answers: &mut [bool]) {
            $with!(self, |filter| filter.contains_few(hashes, answers));
        }

        fn contains_batch(&self, hashes: Hashes<'_>, answers: &mut [bool]) {
            $with!(self, |filter| filter.contains_batch(hashes, answers));
        }
    };
}

pub(crate) use {common_accessors, forward_core, forward_filter};
