//! Files that are flawed, damaged or extreme.

mod common;
#[path = "common/exercise.rs"]
mod exercise;

use common::{footer_offset, metadata, open, plain, saved, text, write};
use exercise::exercise;
use parquet::basic::Encoding;
use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnChunkMetaDataBuilder, ParquetMetaDataReader, ParquetMetaDataWriter,
};
use parquet::file::properties::WriterVersion;
use tamis_parquet::{Error, ErrorKind, ParquetFile};

fn indexed(file: &[u8]) -> Result<ParquetFile, Error> {
    let output = saved(b"");
    open(file)?.add_filters(&["c"], 1e-6, &output)?;
    ParquetFile::open(&output)
}

#[track_caller]
fn assert_refused(file: &[u8], kind: ErrorKind, cause: &str) {
    let error = indexed(file).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}

/// 7, 8 and 9, as a dictionary and a page of indices.
fn three_integers() -> Vec<u8> {
    let rows = [Some(7), Some(8), Some(9)];
    write::<Int64Type>("required int64 c;", &[&rows], plain())
}

#[track_caller]
fn assert_holds_three_integers(file: &[u8]) {
    let probe = indexed(file).unwrap().probe("c", &["6", "7", "8", "9"]);
    assert!(probe.unwrap().values_in(0).eq([1, 2, 3]));
}

#[track_caller]
fn replaced(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = file.windows(old.len()).position(|bytes| bytes == old);
    let (before, after) = file.split_at(at.expect("the bytes to replace"));
    [before, new, &after[new.len()..]].concat()
}

fn with_chunk(
    file: &[u8],
    edit: impl FnOnce(&ColumnChunkMetaData, ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let mut footer = metadata(file).into_builder();
    let mut groups = footer.take_row_groups();
    let chunk = &mut groups[0].columns_mut()[0];
    *chunk = edit(chunk, chunk.clone().into_builder()).build().unwrap();
    let footer = footer.set_row_groups(groups).build();
    let mut edited = file[..footer_offset(file)].to_vec();
    let writer = ParquetMetaDataWriter::new(&mut edited, &footer);
    writer.finish().unwrap();
    edited
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// A file without rows, whose `leaf_count` columns lie under `depth` groups, the root among them.
fn nested(depth: usize, group_name: &str, leaf_count: usize) -> Vec<u8> {
    let group = |child_count: usize| {
        let (size, name) = (varint(group_name.len()), group_name.as_bytes());
        let children = varint(2 * child_count);
        [b"\x35\x00\x18", &size[..], name, b"\x15", &children, b"\0"].concat()
    };
    let footer = [
        &b"\x15\x02\x19\xfc"[..],
        &varint(depth + leaf_count),
        &group(1).repeat(depth - 1),
        &group(leaf_count),
        &b"\x15\x04\x25\x00\x18\x01c\0".repeat(leaf_count),
        b"\x16\x00\x19\x0c\0",
    ]
    .concat();
    let size = (footer.len() as u32).to_le_bytes();
    [b"PAR1", &footer[..], &size, b"PAR1"].concat()
}

#[test]
fn a_schema_is_read_up_to_its_limits_and_refused_past_them() {
    let deepest = open(&nested(256, "g", 1)).unwrap().column_filters();
    assert_eq!(deepest.unwrap()[0].name(), "g.".repeat(255) + "c");
    for depth in [257, 100_000] {
        assert_refused(&nested(depth, "g", 1), ErrorKind::Unsupported, "256 levels");
    }
    let wide = nested(2, &"g".repeat(100_000), 10_000);
    assert_refused(&wide, ErrorKind::Unsupported, "256 MiB");
}

#[test]
fn a_list_of_the_wrong_type_in_a_field_that_we_do_not_need_is_no_damage() {
    // The chunk's type, then its two encodings as 16-bit integers.
    let file = replaced(&three_integers(), b"\x15\x04\x19\x25", b"\x15\x04\x19\x24");
    assert!(ParquetMetaDataReader::decode_metadata(&file[footer_offset(&file)..]).is_err());
    assert_holds_three_integers(&file);
}

#[test]
fn a_chunk_may_leave_the_header_of_its_dictionary_out_of_its_length_and_no_more() {
    let short_by = |extra: i64| {
        with_chunk(&three_integers(), |chunk, edited| {
            let start = chunk.dictionary_page_offset().unwrap();
            let header_bytes = chunk.data_page_offset() - start - 3 * 8;
            (edited.set_dictionary_page_offset(None))
                .set_data_page_offset(start)
                .set_total_compressed_size(chunk.compressed_size() - header_bytes - extra)
        })
    };
    assert_holds_three_integers(&short_by(0));
    assert_refused(&short_by(1), ErrorKind::Corrupt, "past the end");
}

#[test]
fn a_wrong_count_of_values_is_refused() {
    for count in [-1, 0, 2, 4] {
        let file = with_chunk(&three_integers(), |_, edited| edited.set_num_values(count));
        assert_refused(&file, ErrorKind::Corrupt, "number of values");
    }
}

#[test]
fn sizes_that_a_page_cannot_have_are_never_allocated() {
    // The dictionary's header: its type, its two sizes, and a struct that starts with the count.
    let header = b"\x15\x04\x15\x30\x15\x30\x4c\x15\x06";
    let huge_page = b"\x15\x04\x15\xfe\xff\xff\xff\x0f\x15\x02\0";
    let file = replaced(&three_integers(), header, huge_page);
    assert_refused(&file, ErrorKind::Corrupt, "more bytes than its chunk");
    let huge_count = b"\x15\x04\x15\x30\x15\x30\x4c\x15\xfe\xff\xff\xff\x0f\x15\0\0\0";
    let file = replaced(&three_integers(), header, huge_count);
    assert_refused(&file, ErrorKind::Corrupt, "shorter than its contents");

    for encoding in [
        Encoding::DELTA_LENGTH_BYTE_ARRAY,
        Encoding::DELTA_BYTE_ARRAY,
    ] {
        let properties = plain().set_dictionary_enabled(false).set_encoding(encoding);
        let rows = [text("a long enough string")];
        let file = write::<ByteArrayType>("required binary c (STRING);", &[&rows], properties);
        // The run of lengths: blocks of 128, 4 miniblocks, 1 value, which is 20.
        let huge_run = b"\x80\x01\x04\xff\xff\xff\xff\xff\x7f";
        let file = replaced(&file, b"\x80\x01\x04\x01\x28", huge_run);
        assert_refused(&file, ErrorKind::Corrupt, "number of values");
    }
}

#[test]
fn no_damaged_byte_of_a_list_of_strings_gives_a_panic_or_loses_a_value() {
    let scratch = tempfile::tempdir().unwrap();
    let rows = [text("Oslo"), None, text("Osaka")];
    for properties in [
        plain(),
        (plain().set_dictionary_enabled(false)).set_writer_version(WriterVersion::PARQUET_2_0),
    ] {
        let file = write::<ByteArrayType>("repeated binary c (STRING);", &[&rows], properties);
        assert_eq!(exercise(&file, scratch.path()), 2);
        let mut survived_count = 0;
        for index in 0..file.len() {
            let mut damaged = file.clone();
            damaged[index] ^= 0x42;
            survived_count += usize::from(exercise(&damaged, scratch.path()) > 0);
        }
        // The strings themselves, the statistics and the writer's name may hold any bytes.
        assert!((file.len() / 5..file.len()).contains(&survived_count));
    }
}
