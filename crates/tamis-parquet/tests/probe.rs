//! Probing filters that the `parquet` crate wrote, whole and damaged.

mod common;

use common::{metadata, open, plain, with_filters, write};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type, Int96, Int96Type,
};
use tamis_parquet::{ErrorKind, ParquetFile, Probe};

fn probe(file: &[u8], value: &str) -> Probe {
    open(file).unwrap().probe("c", &[value]).unwrap()
}

#[track_caller]
fn assert_found<T: DataType>(field: &str, stored: T::T, value: &str, other: &str) {
    let file = write::<T>(
        &format!("required {field};"),
        &[&[Some(stored)]],
        with_filters(),
    );
    let found = probe(&file, value);
    assert_eq!(
        (found.row_groups(), found.notes()),
        (&[0][..], &[][..]),
        "{field}"
    );
    assert!(probe(&file, other).row_groups().is_empty(), "{field}");
}

#[test]
fn older_annotations_are_understood() {
    assert_found::<Int32Type>("int32 c (INT_8)", -1, "-1", "255");
    assert_found::<Int32Type>("int32 c (UINT_32)", -1, "4294967295", "-1");
    assert_found::<Int32Type>("int32 c (TIME_MILLIS)", 1500, "00:00:01.5Z", "00:00:01Z");
    assert_found::<Int32Type>("int32 c (TIME_MILLIS)", 0, "23:00-01:00", "23:00+01:00");
    assert_found::<Int64Type>(
        "int64 c (TIMESTAMP_MILLIS)",
        1,
        "1970-01-01T01:00:00.001+01:00",
        "1970-01-01T01:00:00.001Z",
    );
}

#[test]
fn every_way_that_writers_store_a_value_is_probed() {
    for stored in [255, -1] {
        assert_found::<Int32Type>("int32 c (UINT_8)", stored, "255", "254");
    }
    for stored in [
        vec![0x85],
        vec![0xff, 0x85],
        [vec![0xff; 15], vec![0x85]].concat(),
    ] {
        assert_found::<ByteArrayType>("binary c (DECIMAL(20,2))", stored.into(), "-1.23", "1.33");
    }
    for (nanos, day) in [
        (86_399_000_000_000i64, 2_440_587),
        (-1_000_000_000, 2_440_588),
    ] {
        let stored = Int96::from(vec![nanos as u32, (nanos >> 32) as u32, day]);
        assert_found::<Int96Type>(
            "int96 c",
            stored,
            "1969-12-31T23:59:59Z",
            "1970-01-01T23:59:59Z",
        );
    }
    assert_found::<DoubleType>("double c", -0.0, "0", "1");
    assert_found::<DoubleType>("double c", 0.0, "-0", "1");
}

#[test]
fn nan_and_booleans_exclude_nothing() {
    let floats = write::<DoubleType>("required double c;", &[&[Some(1.0)]], with_filters());
    let booleans = write::<BoolType>("required boolean c;", &[&[Some(true)]], with_filters());
    for (probe, cause) in [
        (probe(&floats, "NaN"), "NaN"),
        (probe(&booleans, "false"), "boolean"),
    ] {
        assert_eq!(probe.row_groups(), [0]);
        assert!(probe.notes()[0].contains(cause));
    }
}

#[test]
fn row_groups_without_values_are_excluded() {
    let file = write::<Int64Type>(
        "optional int64 c;",
        &[&[], &[None], &[Some(7)]],
        with_filters(),
    );
    let found = probe(&file, "7");
    assert_eq!((found.row_groups(), found.notes()), (&[2][..], &[][..]));
}

#[test]
fn a_filter_in_doubt_keeps_its_row_group() {
    let file = write::<Int64Type>(
        "required int64 c;",
        &[&[Some(1)], &[Some(2)]],
        with_filters(),
    );
    assert!(probe(&file, "3").row_groups().is_empty());
    let chunk = metadata(&file).row_group(0).column(0).clone();
    let start = chunk.bloom_filter_offset().unwrap() as usize;
    let end = start + chunk.bloom_filter_length().unwrap() as usize;
    assert_eq!(end - start, 15 + 32);

    for (range, byte, cause) in [
        (end - 32..end, 0, "all zeros"),
        (start..start + 1, 0xff, "not the header"),
        (start + 1..start + 2, 0x42, "33 bytes"),
        (start + 7..start + 8, 0x2c, "unknown hash"),
    ] {
        let mut damaged = file.clone();
        damaged[range].fill(byte);
        let probe = probe(&damaged, "3");
        assert_eq!(probe.row_groups(), [0]);
        assert!(probe.notes()[0].contains(cause), "{probe:?}");
    }
}

#[test]
fn pages_are_never_read() {
    let mut file = write::<Int64Type>("required int64 c;", &[&[Some(1)]], with_filters());
    let (start, size) = metadata(&file).row_group(0).column(0).byte_range();
    file[start as usize..][..size as usize].fill(0xff);
    assert_eq!(probe(&file, "1").row_groups(), [0]);
    assert!(probe(&file, "2").row_groups().is_empty());
}

#[test]
fn a_malformed_value_is_an_error_even_without_filters() {
    let file = write::<Int64Type>("required int64 c;", &[&[Some(1)]], plain());
    let error = open(&file).unwrap().probe("c", &["1", "one"]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
}

#[test]
fn every_truncation_is_refused_and_no_damaged_byte_gives_an_unreadable_output() {
    let file = write::<Int64Type>("optional int64 c;", &[&[Some(1), None]], with_filters());
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out");
    for index in 0..file.len() {
        assert_eq!(open(&file[..index]).unwrap_err().kind(), ErrorKind::Corrupt);
        let mut damaged = file.clone();
        damaged[index] ^= 1;
        let Ok(mut opened) = open(&damaged) else {
            continue;
        };
        // Any answer will do, short of a panic.
        let _ = opened.probe("c", &["1"]);
        if opened.add_filters(&["c"], 0.01, &output).is_ok() {
            ParquetFile::open(&output).unwrap();
        }
    }
}
