//! The binary fuse filter. Its sizes and tries are tested beside the build.

use tamis::{BinaryFuseFilter, Filter};

use crate::support::*;

#[test]
fn a_million_keys_give_the_published_size_and_rate() {
    let absent = keys(2, 10_000_000);
    for (bits, bits_per_key) in [(8, 9.044), (16, 18.088), (32, 36.176)] {
        let filter = BinaryFuseFilter::build(&keys(1, 1_000_000), 0.5_f64.powi(bits)).unwrap();
        assert_eq!(filter.fingerprint_bits(), bits as u32);
        assert_close(filter.bits_per_key(), bits_per_key, 0.001);
        assert_hits_match(passing(&filter, &absent), absent.len(), 0.5_f64.powi(bits));
    }
}

#[test]
fn the_hardest_sizes_build_and_keep_their_keys_whichever_try_succeeds() {
    let sizes = (11_480..=11_521)
        .chain([3_551; 60])
        .chain([37_454; 10])
        .chain([126_131, 416_077, 1_383_538]);
    for (set, count) in (1..).zip(sizes) {
        let members = keys(set, count);
        assert_holds(
            &reloaded(&BinaryFuseFilter::build(&members, 0.004).unwrap()),
            &members,
        );
    }
}
