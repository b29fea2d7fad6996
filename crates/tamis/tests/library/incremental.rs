//! What holds for every kind that takes inserts.

use tamis::{AnyFilter, Builder, Filter, Insert, Kind};

use crate::support::*;

fn kinds() -> impl Iterator<Item = Kind> {
    let all = Kind::ALL.iter().copied();
    all.filter(|kind| kind.takes_inserts())
}

#[test]
fn every_way_of_inserting_writes_the_same_bytes() {
    let members = keys(1, 10_000);
    let texts: Vec<String> = members.iter().map(u64::to_string).collect();
    for kind in kinds() {
        let builder = Builder::new().kind(kind).seed(9);
        // A growing filter starts small, so that it grows on the way.
        let builder = builder.capacity(if kind == Kind::Growing { 1 } else { 10_000 });
        let expected = builder.build(&members).unwrap();
        let hash = |key| expected.hasher().hash(key);
        let hashes: Vec<u64> = members.iter().map(hash).collect();

        let check = |insert: &dyn Fn(&mut AnyFilter, usize, usize)| {
            let mut filter = builder.build(&members[..1]).unwrap();
            // Lengths on both sides of the smallest batch and of a chunk, each into shared bytes.
            for ends in [1, 1, 32, 64, 1088, 2113, 4095, 4098, 10_000].windows(2) {
                filter = AnyFilter::from_shared(filter.to_bytes()).unwrap();
                insert(&mut filter, ends[0], ends[1]);
            }
            assert!(filter.to_bytes() == expected.to_bytes(), "{kind}");
        };
        check(&|filter, from, to| filter.insert_many(&members[from..to]).unwrap());
        check(&|filter, from, to| filter.insert_hash_many(&hashes[from..to]).unwrap());
        check(&|filter, from, to| filter.insert_text_many(&texts[from..to]).unwrap());
        check(&|filter, from, to| (from..to).for_each(|i| _ = filter.insert(&members[i])));
        check(&|filter, from, to| (from..to).for_each(|i| _ = filter.insert_hash(hashes[i])));
        check(&|filter, from, to| (from..to).for_each(|i| _ = filter.insert_text(&texts[i])));
    }
}

#[test]
fn key_rules_outlast_saving_an_empty_filter() {
    for kind in kinds() {
        let builder = Builder::new().kind(kind).capacity(10);
        let empty = builder.trim(true).ignore_case(true).build::<&str>(&[]);
        let mut filter = reloaded(&empty.unwrap());
        filter.insert(" Ash").unwrap();
        filter.insert_text("ELM\t").unwrap();
        assert_holds(&reloaded(&filter), &["ash", " ASH ", "Elm"]);
    }
}
