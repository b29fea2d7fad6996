//! Builds from a caller's own hashes.

use tamis::{Builder, Filter, KeyHasher, KeyType, Kind, StreamBuilder};

use crate::support::*;

fn hashes(set: u64, weaken: fn(u64) -> u64) -> Vec<u64> {
    let hash = |key| weaken(KeyHasher::default().hash(key));
    keys(set, 100_000).iter().map(hash).collect()
}

fn passing_hashes(filter: &impl Filter, hashes: &[u64]) -> usize {
    hashes
        .iter()
        .filter(|&&hash| filter.contains_hash(hash))
        .count()
}

#[test]
fn a_filter_built_from_hashes_is_asked_with_them() {
    let members = hashes(1, |hash| hash);
    for &kind in Kind::ALL {
        let filter = Builder::new()
            .kind(kind)
            .build_from_hashes(&members)
            .unwrap();
        assert_eq!(passing_hashes(&filter, &members), members.len());
        assert_eq!(filter.hasher().key_type(), Some(KeyType::Hash));
    }
}

#[test]
fn weak_hashes_give_an_error_or_a_true_rate() {
    let weaknesses: [fn(u64) -> u64; 3] = [|h| h >> 32, |h| h << 32, |h| h >> 4 | 0xa << 60];
    for (weaken, &kind) in weaknesses
        .iter()
        .flat_map(|&w| Kind::ALL.iter().map(move |k| (w, k)))
    {
        let (mut members, mut absent) = (hashes(1, weaken), hashes(2, weaken));
        members.sort_unstable();
        absent.retain(|hash| members.binary_search(hash).is_err());
        let builder = Builder::new().kind(kind);
        match builder.build_from_hashes(&members) {
            Ok(filter) => {
                let hits = passing_hashes(&filter, &absent) as f64;
                // Five standard errors above the stated rate.
                let expected = filter.fpr() * absent.len() as f64;
                assert!(hits <= expected + 5.0 * expected.sqrt(), "{kind}: {hits}");
            }
            Err(error) => {
                let causes = ["no fuse filter fits", "far from random"];
                assert!(
                    causes.iter().any(|cause| error.to_string().contains(cause)),
                    "{error}"
                );
            }
        }
        // As integer keys, which is what the error advises.
        let mixed = builder.build(&members).unwrap();
        assert_hits_match(passing(&mixed, &absent), absent.len(), mixed.fpr());
    }
}

#[test]
fn a_few_hashes_repeated_often_are_not_called_weak() {
    let few = hashes(1, |hash| hash)[..3].repeat(1000);
    let filter = Builder::new().capacity(10).build_from_hashes(&few).unwrap();
    assert_eq!(filter.key_count(), 3);
}

#[test]
fn a_slice_of_sorted_hashes_is_not_called_weak_where_it_has_room() {
    let mut sorted = hashes(1, |hash| hash);
    sorted.sort_unstable();
    let (most, last) = sorted.split_at(sorted.partition_point(|&hash| hash >> 60 < 15));
    for &kind in Kind::ALL.iter().filter(|kind| kind.takes_inserts()) {
        let whole = Builder::new().kind(kind).capacity(100_000);
        let partition = whole.build_from_hashes(last).unwrap();
        assert_eq!(passing_hashes(&partition, last), last.len());

        let mut resumed = StreamBuilder::resume(whole.build_from_hashes(most).unwrap()).unwrap();
        resumed.insert_hash_many(last).unwrap();
        assert_eq!(
            passing_hashes(&resumed.finish().unwrap(), &sorted),
            sorted.len()
        );
    }
}
