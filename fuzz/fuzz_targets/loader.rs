//! Whatever loads can be queried, written again and, if its kind allows, added to and removed from.

#![no_main]

use std::hint::black_box;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use tamis::{AnyFilter, Filter, Insert, KeyRef, QuotientFilter, Remove, WindowFilter};
use xxhash_rust::xxh3::xxh3_64;

// Offsets in the header, from docs/format.md.
const VERSION: usize = 8;
const PAYLOAD_LENGTH: usize = 32;
const PAYLOAD_CHECKSUM: usize = 40;
const GEOMETRY_WORDS: usize = 48;
const SECTIONS_LENGTH: usize = 56;
const SECTIONS_CHECKSUM: usize = 64;

const MAX_INVENTED_PAYLOAD: usize = 1 << 16;

fuzz_target!(|input: &[u8]| {
    _ = AnyFilter::from_bytes(input);
    let Some(file) = repaired(input) else { return };
    if let Ok(window) = window_in(&file) {
        return slide(window, &hashes(xxh3_64(input)));
    }
    let borrowed = AnyFilter::from_bytes(&file);
    let owned = AnyFilter::read_from(file.as_slice());
    let Ok(borrowed) = borrowed else { return };
    let owned = owned.expect("a reader refused what loads from a slice");

    black_box((format!("{owned:?}"), owned.fpr(), owned.bits_per_key()));
    _ = black_box((owned.check_capacity(), owned.contains_text("17")));
    black_box(owned.facts());
    assert_eq!(owned.to_bytes().len() as u64, owned.size_in_bytes());
    let names = [input, b"www.h1.example", b"www.h2.example."];
    let mut covered = [false; 3];
    if owned.covers_domain_many(&names, &mut covered).is_ok() {
        assert_eq!(
            names.map(|name| borrowed.covers_domain(name).unwrap()),
            covered
        );
    }

    let addresses = [
        &b"10.1.2.4"[..],
        b"2001:db8::1",
        b"0.0.0.0/0",
        b"x.cdn.example",
        input,
    ];
    check_values(&borrowed, &addresses.map(KeyRef::Spelled));

    let hashes = hashes(xxh3_64(input));
    let expected = answers(&borrowed, &hashes);
    assert_eq!(answers(&reloaded(&owned), &hashes), expected);
    if let AnyFilter::Quotient(filter) = &owned {
        unite_and_remove(filter, &hashes);
    }
    if owned.kind().takes_inserts() {
        insert(owned, &hashes);
    }
});

/// `input` with the lengths that its header states, if they are small, and right checksums.
fn repaired(input: &[u8]) -> Option<Vec<u8>> {
    let word = |at| usize::try_from(u64::from_le_bytes(*input.get(at..)?.first_chunk()?)).ok();
    let has_sections = *input.get(VERSION)? == 2;
    let (other_words, sections_length) = match has_sections {
        true => (10, word(SECTIONS_LENGTH)?),
        false => (8, 0),
    };
    let header_words = word(GEOMETRY_WORDS)?.checked_add(other_words)?;
    let header_length = header_words.checked_mul(8)?.checked_next_multiple_of(64)?;
    input.get(..header_length)?;

    let mut file = input.to_vec();
    if let stated @ ..=MAX_INVENTED_PAYLOAD = word(PAYLOAD_LENGTH)?.checked_add(sections_length)? {
        file.resize(header_length + stated, input[input.len() - 1]);
    }
    let (header, body) = file.split_at_mut(header_length);
    let (payload, sections) = body.split_at(word(PAYLOAD_LENGTH)?.min(body.len()));
    header[PAYLOAD_CHECKSUM..][..8].copy_from_slice(&xxh3_64(payload).to_le_bytes());
    if has_sections {
        header[SECTIONS_CHECKSUM..][..8].copy_from_slice(&xxh3_64(sections).to_le_bytes());
    }
    let checksum = xxh3_64(&file[..header_length - 8]);
    file[header_length - 8..][..8].copy_from_slice(&checksum.to_le_bytes());
    Some(file)
}

/// The extremes, which reach the first and the last block, and enough others for a ragged batch.
fn hashes(seed: u64) -> Vec<u64> {
    let spread = (0..130).map(|index| xxh3_64(&seed.wrapping_add(index).to_le_bytes()));
    let extremes = [0, u64::MAX, u64::MAX >> 32, u64::MAX << 32, 1 << 63];
    spread.chain(extremes).collect()
}

fn answers(filter: &impl Filter, hashes: &[u64]) -> Vec<bool> {
    let mut answers = vec![false; hashes.len()];
    filter.contains_hash_many(hashes, &mut answers);
    for (&hash, &answer) in hashes.iter().zip(&answers) {
        assert_eq!(filter.contains_hash(hash), answer, "a batch disagrees");
    }
    // Again with those that pass first, as a batch then reads their values in another way.
    let passing = hashes.iter().filter(|&&hash| filter.contains_hash(hash));
    let asked = Vec::from_iter(passing.cycle().take(300).chain(hashes).copied());
    let mut values = vec![None; asked.len()];
    filter.get_hash_many(&asked, &mut values);
    for (&hash, &value) in asked.iter().zip(&values) {
        assert_eq!(filter.get_hash(hash), value, "a batch of values disagrees");
        let passes = filter.contains_hash(hash);
        assert_eq!(value.is_some(), passes && filter.has_values());
        check_value(filter, value, passes);
    }
    answers
}

fn check_values(filter: &impl Filter, keys: &[KeyRef]) {
    let mut values = vec![None; keys.len()];
    filter.get_many(keys, &mut values);
    for (key, value) in keys.iter().zip(values) {
        assert_eq!(filter.get(key), value, "a batch of values disagrees");
        check_value(filter, value, filter.contains(key));
    }
}

fn check_value(filter: &impl Filter, value: Option<u32>, passes: bool) {
    let labels = filter.labels();
    assert!(passes || value.is_none());
    assert!(labels.is_empty() || value.is_none_or(|index| (index as usize) < labels.len()));
}

fn reloaded(filter: &AnyFilter) -> AnyFilter {
    AnyFilter::read_from(filter.to_bytes().as_slice()).expect("a written filter does not load")
}

fn insert(mut filter: AnyFilter, hashes: &[u64]) {
    let (singles, batch) = hashes.split_at(hashes.len() / 2);
    let mut accepted = singles.to_vec();
    accepted.retain(|&hash| filter.insert_hash(hash).is_ok());
    if filter.insert_hash_many(batch).is_ok() {
        accepted.extend(batch);
    }
    let found = answers(&reloaded(&filter), &accepted);
    assert!(!found.contains(&false), "an accepted key is denied");
}

/// Of the two copies that a filter united with itself has, removals leave one.
fn unite_and_remove(filter: &QuotientFilter, hashes: &[u64]) {
    let (mut doubled, before) = (filter.clone(), answers(filter, hashes));
    let count = filter.key_count();
    if doubled.union(filter).is_err() {
        return;
    }
    assert_eq!(answers(&doubled, hashes), before);
    if let Some(index) = before.iter().position(|&maybe| maybe)
        && let Ok(was_there) = doubled.remove_hash(hashes[index])
    {
        assert!(was_there && doubled.key_count() == 2 * count - 1);
        assert_eq!(answers(&reloaded(&doubled.clone().into()), hashes), before);
    }
    _ = black_box(doubled.remove_hash_many(hashes));
}

fn slide(mut window: WindowFilter, hashes: &[u64]) {
    black_box((
        format!("{window:?}"),
        window.fpr(),
        answers(&window, hashes),
    ));
    // Else it may read the system's clock, and forget between two of the lookups below.
    (window.advance_to(window.now().unwrap_or_default())).expect("its own time is refused");
    for &hash in &hashes[..20] {
        let now = window.now().unwrap_or_default();
        _ = window.advance_to(now + Duration::from_nanos(hash >> (hash % 64)));
        assert!(window.insert_hash(hash).is_err() || window.contains_hash(hash));
    }
    _ = window.insert_hash_many(hashes);
    let loaded = window_in(&window.to_bytes()).expect("a written window does not load");
    assert_eq!(answers(&loaded, hashes), answers(&window, hashes));
}

fn window_in(file: &[u8]) -> Result<WindowFilter, tamis::Error> {
    let options = tamis::OpenOptions::new().allow_window(true);
    options.from_bytes(file)?.try_into()
}
