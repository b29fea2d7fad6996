//! Untimed lookups, and what the answers for members must be.

use anyhow::{Result, ensure};
use tamis_bench_contest::{Built, Call, Keys};

use crate::keys::values_of;

/// No key has this value, so an answer that was left unwritten is noticed.
pub const UNWRITTEN: Option<u32> = Some(u32::MAX);

pub fn ask(filter: &dyn Built, call: Call, keys: Keys) -> Vec<bool> {
    let mut answers = vec![false; keys.count()];
    filter.query(call, keys, &mut answers);
    answers
}

pub fn get(filter: &dyn Built, call: Call, keys: Keys) -> Vec<Option<u32>> {
    let mut answers = vec![UNWRITTEN; keys.count()];
    filter.get(call, keys, &mut answers);
    answers
}

pub fn expect_all_found(answers: &[bool]) -> Result<()> {
    let (lost, asked) = (answers.iter().filter(|&&a| !a).count(), answers.len());
    ensure!(lost == 0, "{lost} of {asked} members were not found");
    Ok(())
}

pub fn expect_own_values(members: Keys, answers: &[Option<u32>]) -> Result<()> {
    let pairs = values_of(members).into_iter().zip(answers);
    let wrong = pairs.filter(|&(value, &answer)| answer != Some(value.into()));
    let (wrong, asked) = (wrong.count(), answers.len());
    ensure!(
        wrong == 0,
        "{wrong} of {asked} members did not get their values"
    );
    Ok(())
}
