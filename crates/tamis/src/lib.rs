//! Approximate-membership filters.
