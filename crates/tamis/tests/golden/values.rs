//! Stored filters with values. Each has a record of how it was made and of what keys get from it.
//!
//! To add one, write its record, and make the file as for the others.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tamis::{AnyFilter, Filter, KeyRef};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/values")
}

fn records() -> Vec<(PathBuf, Value)> {
    let paths = fs::read_dir(folder()).unwrap().map(|it| it.unwrap().path());
    let records = paths.filter(|path| path.extension().is_some_and(|end| end == "json"));
    let read = |path: &Path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    Vec::from_iter(records.map(|path| (path.with_extension("tamis"), read(&path))))
}

/// The keys of a list of pairs, and their values.
fn pairs(list: &Value) -> (Vec<KeyRef<'_>>, Vec<&Value>) {
    let pairs = list.as_array().unwrap().iter();
    pairs
        .map(|pair| {
            (
                KeyRef::Spelled(pair[0].as_str().unwrap().as_bytes()),
                &pair[1],
            )
        })
        .unzip()
}

#[test]
fn every_file_gives_the_recorded_values_and_is_written_back() {
    assert!(!records().is_empty());
    for (path, record) in records() {
        let bytes = fs::read(&path).unwrap();
        let filter = AnyFilter::from_bytes(&bytes).unwrap();
        assert!(filter.has_values() && filter.to_bytes() == bytes);

        let (keys, recorded) = pairs(&record["answers"]);
        let mut batch = vec![None; keys.len()];
        filter.try_get_many(&keys, &mut batch).unwrap();
        for ((key, recorded), in_batch) in keys.iter().zip(recorded).zip(batch) {
            let value = match (filter.get(key), filter.labels()) {
                (Some(index), labels @ [_, ..]) => json!(labels[index as usize]),
                (int, _) => json!(int),
            };
            assert_eq!(&value, recorded, "{path:?}");
            assert_eq!(in_batch, filter.get(key), "{path:?}");
            assert_eq!(filter.contains(key), !recorded.is_null(), "{path:?}");
        }
    }
}

/// They go beside the records, or with `output` into that folder.
#[cfg(feature = "std")]
pub fn add_missing_files(output: Option<PathBuf>) {
    use tamis::{Builder, ValueRef};

    let output = output.map_or_else(folder, |output| output.join("values"));
    fs::create_dir_all(&output).unwrap();
    for (path, record) in records() {
        let path = output.join(path.file_name().unwrap());
        if path.exists() {
            continue;
        }
        let builder = Builder::new().seed(7).fpr(record["fpr"].as_f64().unwrap());
        let builder = builder.option("keys", record["keys"].as_str()).unwrap();
        let mut stream = builder.stream_with_values().unwrap();
        let (keys, values) = pairs(&record["entries"]);
        let values = values.iter().map(|value| match value.as_str() {
            Some(text) => ValueRef::Text(text),
            None => ValueRef::Int(value.as_u64().unwrap().into()),
        });
        (stream.insert_many_with_values(&keys, &Vec::from_iter(values))).unwrap();
        for exception in record["exceptions"].as_array().unwrap() {
            (stream.exclude_text_many(&[exception.as_str().unwrap()])).unwrap();
        }
        stream.save(path).unwrap();
    }
}
