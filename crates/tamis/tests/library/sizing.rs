//! Filters that are sized in bits a key.

use tamis::{Builder, Filter, Kind};

use crate::support::*;

#[test]
fn small_filters_round_up_to_whole_blocks() {
    for (kind, count) in [(Kind::Bloom, 51), (Kind::Threshold, 100)] {
        let builder = Builder::new().kind(kind).bits_per_key(10.0);
        let filter = builder.build(&keys(1, count)).unwrap();
        assert!(filter.fpr() < 0.02, "{kind}: {}", filter.fpr());
    }
}

#[test]
fn a_size_that_is_too_small_names_the_kind_that_does_best_in_it() {
    let members = keys(1, 50_000);
    for (kind, bits) in [(Kind::Line, 3.0), (Kind::Fuse, 4.5), (Kind::Prefix, 10.0)] {
        let build = |kind| Builder::new().kind(kind).bits_per_key(bits).build(&members);
        let possible = Kind::ALL.iter().filter_map(|&kind| build(kind).ok());
        let best = possible.min_by(|a, b| a.fpr().total_cmp(&b.fpr())).unwrap();
        let message = build(kind).unwrap_err().to_string();
        let advice = format!("a {} filter has the lowest rate", best.kind());
        assert!(message.ends_with(&advice), "{message}");
    }
}
