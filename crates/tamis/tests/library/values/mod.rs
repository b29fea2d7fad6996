//! A line filter with a value for each key.

mod covering;
mod map;
mod merging;
mod pieces;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tamis::binding::{CheckedBuild, CheckedFilter};
use tamis::unstable::{simd_levels, with_simd_level};
use tamis::{
    AnyFilter, AsValue, Builder, Error, ErrorKind, Filter, Key, KeyRef, KeyType, Kind, LineFilter,
    Merge, ValueRef,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::*;

const LEAST_MEMORY: u64 = 32 << 20;
/// Under that cap, this many distinct keys spill in more than one run.
const SPILLING: usize = 1_300_000;

fn random(seed: u64, index: usize) -> u64 {
    xxh3_64_with_seed(&(index as u64).to_le_bytes(), seed)
}

/// Asks in a batch, and some of the keys singly and in a short batch.
#[track_caller]
fn values_of<K: Key>(filter: &AnyFilter, keys: &[K]) -> Vec<Option<u32>> {
    let (mut batch, mut short) = (vec![Some(77); keys.len()], vec![None; keys.len().min(5)]);
    filter.get_many(keys, &mut batch);
    filter.get_many(&keys[..short.len()], &mut short);
    assert_eq!(short, batch[..short.len()]);
    let mut singles = keys.iter().zip(&batch).step_by(1 + keys.len() / 5000);
    assert!(singles.all(|(key, value)| filter.get(key) == *value));
    assert!(batch.iter().map(Option::is_some).eq(answers(filter, keys)));
    batch
}

fn labels_of<'a, K: Key>(filter: &'a AnyFilter, keys: &[K]) -> Vec<&'a str> {
    let label = |index: Option<u32>| index.map_or("none", |it| &filter.labels()[it as usize]);
    Vec::from_iter(values_of(filter, keys).into_iter().map(label))
}

fn value_bits(filter: AnyFilter) -> u32 {
    LineFilter::try_from(filter).unwrap().value_bits()
}

fn spelled<'a>(texts: &'a [impl AsRef<[u8]>]) -> Vec<ValueRef<'a>> {
    Vec::from_iter(texts.iter().map(|text| ValueRef::Spelled(text.as_ref())))
}

fn refusal<V: AsValue>(builder: Builder, values: &[V]) -> Error {
    let error = builder
        .build_with_values(&keys(0, values.len()), values)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidValue, "{error}");
    error
}

fn saved<V: AsValue>(builder: &Builder, keys: &[u64], values: &[V]) -> Vec<u8> {
    let (folder, mut stream) = (
        tempfile::tempdir().unwrap(),
        builder.stream_with_values().unwrap(),
    );
    for (keys, values) in keys.chunks(70_001).zip(values.chunks(70_001)) {
        stream.insert_many_with_values(keys, values).unwrap();
    }
    stream.save(folder.path().join("filter")).unwrap();
    std::fs::read(folder.path().join("filter")).unwrap()
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..ProptestConfig::default()
    }
}
