//! What is known of a golden file: NAME.json, beside NAME.tamis.

use serde_json::{Value, json};
use tamis::{Filter, KeyType};
use xxhash_rust::xxh3::xxh3_64;

/// The numbers of the keys that no file holds.
pub const ABSENT: std::ops::Range<u64> = 1 << 40..(1 << 40) + 4096;

/// The bits of the key with a given number. Every file depends on this and on [`spell`].
pub fn bits_of(number: u64) -> u64 {
    xxh3_64(&number.to_le_bytes())
}

/// The key with a given number, in writing.
pub fn spell(key_type: Option<KeyType>, number: u64) -> String {
    let bits = bits_of(number);
    match key_type {
        Some(KeyType::Int) if number % 2 == 1 => bits.cast_signed().to_string(),
        Some(KeyType::Int | KeyType::Hash) => bits.to_string(),
        Some(KeyType::Hex) => format!("{bits:016X}"),
        Some(KeyType::Domain) if number < ABSENT.start => format!("H{number}.Example."),
        Some(KeyType::Domain) => format!("www.h{}.example", number - ABSENT.start),
        // The key rules each change it, and its lengths reach every branch of XXH3.
        _ => format!(" É{number}{}\t", "K".repeat((number % 300) as usize)),
    }
}

/// Those of `numbers` whose keys pass, asked both singly and as a batch.
pub fn passing(filter: &impl Filter, numbers: &[u64]) -> Vec<u64> {
    let hasher = filter.hasher();
    let hash = |&number| match hasher.key_type() {
        Some(KeyType::Hash) => bits_of(number),
        key_type => hasher.hash_text(spell(key_type, number)).unwrap(),
    };
    let hashes: Vec<u64> = numbers.iter().map(hash).collect();
    let mut answers = vec![false; hashes.len()];
    filter.contains_hash_many(&hashes, &mut answers);
    let singly = hashes.iter().map(|&hash| filter.contains_hash(hash));
    assert!(singly.eq(answers.iter().copied()), "a batch disagrees");
    let passed = numbers.iter().zip(answers).filter(|&(_, maybe)| maybe);
    passed.map(|(&number, _)| number).collect()
}

/// The record of `filter`. A list of members that counts from 0 is written as its length.
pub fn record(filter: &impl Filter, members: &[u64]) -> Value {
    let counts_from_zero = members.iter().copied().eq(0..members.len() as u64);
    let hasher = filter.hasher();
    let false_positives = passing(filter, &Vec::from_iter(ABSENT));
    let mut record = json!({
        "kind": filter.kind().name(),
        "key_type": hasher.key_type().map(KeyType::name),
        "trim": hasher.trims(),
        "ignore_case": hasher.ignores_case(),
        "seed": hasher.seed(),
        "key_count": filter.key_count(),
        "members": if counts_from_zero { json!(members.len()) } else { json!(members) },
        "absent": [ABSENT.start, ABSENT.end],
        "false_positives": false_positives,
    });
    if let Some(note) = filter.note() {
        record["note"] = note.into();
    }
    if let Some(lengths) = hasher.key_lengths() {
        record["key_lengths"] = lengths.into();
    }
    if let key_type @ Some(KeyType::Domain) = hasher.key_type() {
        let is_covered = |&number: &u64| filter.covers_domain(spell(key_type, number)).unwrap();
        record["covered"] = Vec::from_iter(ABSENT.filter(is_covered)).into();
    }
    record
}

pub fn members(record: &Value) -> Vec<u64> {
    match &record["members"] {
        Value::Array(numbers) => numbers.iter().map(|n| n.as_u64().unwrap()).collect(),
        count => (0..count.as_u64().unwrap()).collect(),
    }
}

/// A geometry word of a file.
pub fn geometry(file: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(*file[56 + 8 * index..].first_chunk().unwrap())
}
