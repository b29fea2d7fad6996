//! Notes, and sections that a later release may write.

use tamis::{AnyFilter, BlockedBloomFilter, Builder, ErrorKind, Filter, Insert, Kind};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::*;

const HEADER_BYTES: usize = 128;
const REQUIRED: u64 = 1 << 63;

fn bloom(note: &str) -> AnyFilter {
    let builder = Builder::new().capacity(100).note(note);
    builder.build(&[1_u64]).unwrap()
}

/// A Bloom filter's file whose sections are `words`, under correct checksums.
fn with_sections(words: [u64; 8]) -> Vec<u8> {
    replacing_sections(&bloom("x"), words)
}

/// As [`with_sections`], for any filter whose own sections are as long.
fn replacing_sections(filter: &AnyFilter, words: [u64; 8]) -> Vec<u8> {
    let (mut file, sections) = (filter.to_bytes(), words.map(u64::to_le_bytes).concat());
    file.truncate(file.len() - sections.len());
    file[64..72].copy_from_slice(&xxh3_64(&sections).to_le_bytes());
    let checksum = xxh3_64(&file[..HEADER_BYTES - 8]);
    file[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
    [file, sections].concat()
}

#[test]
fn only_a_file_with_a_note_leaves_version_1() {
    for &kind in Kind::ALL {
        for (note, version) in [("", 1), ("from Monday's feed", 2)] {
            let built = Builder::new()
                .kind(kind)
                .note(note)
                .build(&keys(1, 100))
                .unwrap();
            let (file, filter) = (built.to_bytes(), reloaded(&built));
            assert_eq!(
                (file[8], file.len() as u64),
                (version, built.size_in_bytes())
            );
            assert_eq!(filter.note(), Some(note).filter(|note| !note.is_empty()));
            assert!(filter.to_bytes() == file, "{kind}");
            assert_holds(&filter, &keys(1, 100));
        }
    }
}

#[test]
fn a_union_has_each_line_of_both_notes() {
    let of = |note| BlockedBloomFilter::try_from(bloom(note)).unwrap();
    let mut union = of("");
    for note in ["east", "west\neast", "", "west"] {
        union.union(&of(note)).unwrap();
    }
    assert_eq!(reloaded(&union).note(), Some("east\nwest"));
}

#[test]
fn a_note_has_a_limit() {
    let build = |length| Builder::new().note("a".repeat(length)).build(&[1_u64]);
    assert_eq!(
        reloaded(&build(65_536).unwrap()).note().unwrap().len(),
        65_536
    );
    assert_eq!(build(65_537).unwrap_err().kind(), ErrorKind::InvalidOption);
}

#[test]
fn an_unknown_section_is_kept_unless_it_is_required() {
    let file = with_sections([99, 3, 0x63_6261, 0, 0, 0, 0, 0]);
    let mut filter = AnyFilter::from_shared(file.clone()).unwrap();
    filter.insert(&2_u64).unwrap();
    assert!(filter.to_bytes().ends_with(&file[file.len() - 64..]));

    let required = with_sections([REQUIRED | 99, 0, 0, 0, 0, 0, 0, 0]);
    let refused = unverified().from_bytes(&required).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::NewerFormat);
}

#[test]
fn malformed_damaged_and_truncated_sections_are_refused() {
    let malformed = [
        [0; 8],
        [1, u64::MAX, 0, 0, 0, 0, 0, 0],
        [1, 1, 0xff, 0, 0, 0, 0, 0],
        [9, 0, 8, 0, 0, 0, 0, 0],
    ];
    let whole = bloom("x").to_bytes();
    let mut damaged = whole.clone();
    damaged[whole.len() - 48] ^= 1;
    let others = [damaged, whole[..whole.len() - 1].to_vec()];
    for file in malformed.map(with_sections).iter().chain(&others) {
        let errors = [
            unverified().from_bytes(file).unwrap_err(),
            AnyFilter::from_shared(file.clone()).unwrap_err(),
        ];
        assert!(
            errors
                .iter()
                .all(|error| error.kind() == ErrorKind::InvalidFile)
        );
    }
}

#[test]
fn values_that_are_malformed_or_do_not_suit_their_filter_are_refused() {
    const VALUES: u64 = REQUIRED | 10;
    let two_planes = Builder::new()
        .build_with_values(&[1, 2, 3, 4], &[0, 3, 1, 2])
        .unwrap();
    let load = |words| AnyFilter::from_shared(replacing_sections(&two_planes, words));
    let section = |form: u8, rest: &[u8]| {
        let mut bytes = [&[form, 0, 0, 0], rest].concat();
        let length = bytes.len() as u64;
        bytes.resize(16, 0);
        let [low, high] = [0, 1].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
        [VALUES, length, low, high, 0, 0, 0, 0]
    };
    let range = section(0, &[5, 0, 0, 0, 8, 0, 0, 0]);
    assert_eq!(load(range).unwrap().get(&2), Some(8));
    assert_eq!(load(section(1, &[9, 0, 0, 0])).unwrap().get(&2), Some(9));
    assert_eq!(
        load(section(2, b"a\xffb\xff")).unwrap().labels(),
        ["a", "b"]
    );

    let mut with_owners = range;
    with_owners[4..6].copy_from_slice(&[REQUIRED | 11, 8]);
    for words in [
        section(0, &[5, 0, 0, 0, 4, 0, 0, 0]),
        section(0, &[5, 0, 0, 0, 9, 0, 0, 0]),
        section(1, &[]),
        section(1, &[9, 0, 0, 0, 1]),
        section(2, b""),
        section(2, b"a\xffb"),
        section(2, b"\xc3\xff"),
        section(3, &[9, 0, 0, 0]),
        [1, 1, 0, 0, 0, 0, 0, 0],
        with_owners,
    ] {
        assert_eq!(
            load(words).unwrap_err().kind(),
            ErrorKind::InvalidFile,
            "{words:x?}"
        );
    }
    assert!(AnyFilter::from_shared(with_sections(section(1, &[9, 0, 0, 0]))).is_err());
}
