//! Embedded filters that earlier releases built. Their hashes are the numbers from 0 up.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tamis::embedded;

/// Each file's name, keys and bytes, and how many absent keys its record covers.
const RECIPES: [(&str, u64, usize, u64); 13] = [
    ("empty", 0, 1, 100),
    ("no-room", 10, 2, 20),
    ("band-under-a-word", 3, 5, 3000),
    ("band-narrow", 30, 37, 20_000),
    ("band-under-a-plane", 100, 10, 200),
    ("band-wide", 500, 400, 5000),
    ("band-32-planes", 60, 300, 1000),
    ("layer-too-few-lines", 2000, 150, 200),
    ("layer-2-bits", 1000, 250, 500),
    ("layer-7-bits", 1000, 950, 10_000),
    ("layers-10-bits", 5000, 6250, 30_000),
    ("layer-20-bits", 600, 1500, 1000),
    ("layer-32-planes", 600, 3000, 1000),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/embedded")
}

fn record(filter: &[u8], keys: u64, absent: u64) -> Value {
    let passing = (keys..keys + absent).filter(|&hash| embedded::contains(filter, hash));
    json!({"members": keys, "absent": [keys, keys + absent], "false_positives": Vec::from_iter(passing)})
}

#[test]
fn every_file_holds_its_keys_and_answers_as_recorded() {
    for (name, keys, _, absent) in RECIPES {
        let read = |extension| fs::read(folder().join(name).with_extension(extension)).unwrap();
        let filter = read("embedded");
        assert!(
            (0..keys).all(|hash| embedded::contains(&filter, hash)),
            "{name} denies keys"
        );
        let recorded: Value = serde_json::from_slice(&read("json")).unwrap();
        assert_eq!(record(&filter, keys, absent), recorded, "{name}");
    }
}

#[test]
#[ignore = "writes files"]
fn add_missing_files() {
    let folder = std::env::var_os("GOLDEN_OUTPUT").map_or_else(folder, PathBuf::from);
    for (name, keys, bytes, absent) in RECIPES {
        let path = |extension| folder.join(name).with_extension(extension);
        if path("embedded").exists() {
            continue;
        }
        let mut filter = vec![0; bytes];
        embedded::build(&Vec::from_iter(0..keys), &mut filter);
        let json = format!("{}\n", record(&filter, keys, absent));
        for (extension, bytes) in [("json", json.into_bytes()), ("embedded", filter)] {
            File::create_new(path(extension))
                .unwrap()
                .write_all(&bytes)
                .unwrap();
        }
    }
}
