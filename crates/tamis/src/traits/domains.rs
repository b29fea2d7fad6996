//! Matching a domain name through its parents.

use alloc::vec::Vec;

use super::batch::CHUNK;
use super::filter::Filter;
use crate::base::error::{Result, error};
use crate::key::{KeyType, domain};

pub(super) fn covers<F: Filter + ?Sized>(filter: &F, name: &[u8]) -> Result<bool> {
    require_domains(filter)?;
    let hashes = || domain::lineage(filter.hasher(), name);
    let listed = hashes().position(|hash| filter.contains_hash(hash));
    Ok(listed.is_some_and(|nearer| !is_any_exception(filter, hashes().take(nearer))))
}

pub(super) fn covers_many<F: Filter + ?Sized, T: AsRef<[u8]>>(
    filter: &F,
    names: &[T],
    answers: &mut [bool],
) -> Result<()> {
    assert_eq!(names.len(), answers.len(), "one answer for each name");
    require_domains(filter)?;
    let (mut hashes, mut ends, mut maybes) = (Vec::new(), Vec::new(), Vec::new());
    for (names, answers) in names.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
        hashes.clear();
        ends.clear();
        for name in names {
            hashes.extend(domain::lineage(filter.hasher(), name.as_ref()));
            ends.push(hashes.len());
        }
        maybes.resize(hashes.len(), false);
        filter.contains_hash_many(&hashes, &mut maybes);

        let mut start = 0;
        for (answer, &end) in answers.iter_mut().zip(&ends) {
            let listed = maybes[start..end].iter().position(|&maybe| maybe);
            *answer = listed.is_some_and(|nearer| {
                !is_any_exception(filter, hashes[start..][..nearer].iter().copied())
            });
            start = end;
        }
    }
    Ok(())
}

fn is_any_exception<F: Filter + ?Sized>(filter: &F, mut hashes: impl Iterator<Item = u64>) -> bool {
    let exceptions = &filter.common().sections.exceptions;
    exceptions.count() > 0 && hashes.any(|hash| exceptions.hold(hash))
}

/// An empty filter with no type covers nothing, but may yet become a filter of texts.
fn require_domains<F: Filter + ?Sized>(filter: &F) -> Result<()> {
    match filter.hasher().key_type() {
        Some(KeyType::Domain) => Ok(()),
        other => Err(error!(
            KeyMismatch,
            "only a filter of domain keys matches subdomains, and this one holds {} keys",
            other.map_or("no", KeyType::name)
        )),
    }
}
