//! Files that earlier releases wrote still load, answer the same and are written back unchanged.
//!
//! A file is added, never made again. To add one, give it a recipe and run
//! `cargo test -p tamis --test golden -- --ignored`.

mod embedded;
mod recipes;
mod record;
mod values;
mod windows;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tamis::{AnyFilter, Filter, Insert, KeyType, Kind, ThresholdLayout};

use record::{geometry, members, passing, record};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/files")
}

fn file(name: &str) -> Vec<u8> {
    fs::read(folder().join(name).with_extension("tamis")).unwrap()
}

/// The name and the record of each file.
fn records() -> Vec<(String, Value)> {
    let paths = fs::read_dir(folder()).unwrap().map(|e| e.unwrap().path());
    let records: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|end| end == "tamis"))
        .map(|path| {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let json = fs::read(path.with_extension("json")).unwrap();
            (name, serde_json::from_slice(&json).unwrap())
        })
        .collect();
    assert!(!records.is_empty());
    records
}

#[test]
fn every_file_holds_its_keys_and_answers_as_recorded() {
    for (name, recorded) in records() {
        let (bytes, members) = (file(&name), members(&recorded));
        let filter = AnyFilter::from_bytes(&bytes).expect(&name);
        assert!(passing(&filter, &members) == members, "{name} denies keys");
        assert_eq!(record(&filter, &members), recorded, "{name}");
    }
}

#[test]
fn every_file_is_written_back_byte_for_byte() {
    for (name, _) in records() {
        let bytes = file(&name);
        let borrowed = AnyFilter::from_bytes(&bytes).expect(&name);
        assert!(borrowed.to_bytes() == bytes, "{name}, borrowed");
        #[cfg(feature = "std")]
        {
            let read = AnyFilter::read_from(bytes.as_slice()).expect(&name);
            assert!(read.to_bytes() == bytes, "{name}, read");
        }
    }
}

#[test]
fn old_files_take_new_keys_and_keep_their_own() {
    for name in [
        "bloom",
        "bloom-regions",
        "prefix-half-full",
        "growing",
        "quotient-shards",
    ] {
        let mut filter = AnyFilter::from_shared(file(name)).unwrap();
        let keys = (300..1000).map(|number| record::spell(Some(KeyType::Int), number));
        // The Bloom filters were sized for fewer. They keep the keys, and say so.
        let refusal = filter.insert_text_many(&Vec::from_iter(keys)).err();
        let overfills = filter.kind() == Kind::Bloom && filter.capacity() < Some(1000);
        assert_eq!(
            refusal.map(|it| it.kind()),
            overfills.then_some(tamis::ErrorKind::Overfull),
            "{name}"
        );
        let all = Vec::from_iter(0..1000);
        assert!(passing(&filter, &all) == all, "{name}");
    }
}

/// scripts/cross runs it without the tables too.
#[test]
fn a_key_that_needs_unicode_is_found_or_refused_and_never_missed() {
    for (name, ascii, other) in [
        ("caseless", "STRASSE", "ÉLODIE"),
        ("names", "xn--bcher-kva.example", "BÜCHER.example"),
    ] {
        let bytes = file(&format!("../../covering/files/{name}"));
        let (filter, mut answers) = (AnyFilter::from_bytes(&bytes).unwrap(), [false; 2]);
        filter.contains_many(&[ascii, other], &mut answers);
        assert!(answers == [true; 2] && filter.contains(other));
        assert!(filter.try_contains(ascii).unwrap());
        let expected = cfg!(feature = "unicode").then_some(true);
        assert_eq!(filter.try_contains(other).ok(), expected);
    }
}

#[test]
fn every_kind_and_layout_has_a_file() {
    let records = records();
    let files_of = |kind: Kind| {
        let of_kind = records
            .iter()
            .filter(move |(_, r)| r["kind"] == kind.name());
        of_kind.map(|(name, _)| file(name))
    };
    for &kind in Kind::ALL {
        assert!(files_of(kind).count() > 1, "{kind:?}");
    }
    for layout in 0..ThresholdLayout::ALL.len() as u64 {
        let mut layouts = files_of(Kind::Threshold).map(|file| geometry(&file, 0));
        assert!(layouts.any(|word| word == layout), "layout {layout}");
    }
}

#[test]
fn the_rare_shapes_are_what_their_names_say() {
    let word = |name, index| geometry(&file(name), index);
    let stages = (u64::from(file("growing-stages")[48]) - 1) / 3;
    assert_eq!(stages, 3);
    assert!(word("bloom-regions", 0) > 1);
    assert!(word("fuse-retried", 3) > 1);
    assert_eq!(word("line-shards", 1), 1);
    assert!(word("line-stash", 6) >> 32 > 1);
    assert_eq!([file("line-8")[10], file("line-banded-8")[10]], [6, 9]);
    assert!(word("line-banded-8", 2) > 1);
    assert!(word("line-banded-stash", 3) > 0 && word("line-banded-stash", 4) > 0);
    assert!(word("threshold-indexed-64", 5) > 30 * 64);
    for name in ["packed", "offsets", "ranked"] {
        let file = file(&format!("threshold-{name}-64"));
        assert!(geometry(&file, 6) > 512, "{name}");
    }
}

/// With `GOLDEN_OUTPUT`, scripts/cross compares what different CPUs build.
#[test]
#[ignore = "writes files"]
fn add_missing_files() {
    let output = std::env::var_os("GOLDEN_OUTPUT").map(PathBuf::from);
    #[cfg(feature = "std")]
    values::add_missing_files(output.clone());
    let folder = output.unwrap_or_else(folder);
    windows::add_missing_files(folder.clone());
    for recipe in recipes::all() {
        let path = |extension| folder.join(&recipe.name).with_extension(extension);
        // Every build must make the same files, and some have no tables for Unicode.
        if path("tamis").exists() || recipe.needs_unicode() {
            continue;
        }
        let filter = recipe.build();
        let json = format!("{}\n", record(&filter, &recipe.members));
        for (extension, bytes) in [("json", json.into_bytes()), ("tamis", filter.to_bytes())] {
            let mut file = File::create_new(path(extension)).unwrap();
            file.write_all(&bytes).unwrap();
        }
    }
}
