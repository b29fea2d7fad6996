//! Adding and removing a whole column.
//!
//! Every key is hashed before the filter changes, so a bad key changes nothing. From then on, the
//! mask of what changed must reach the caller whatever is raised: a retry would call the added
//! keys seen, and would remove the others twice. So the mask is not returned, but put in a list of
//! the caller's before any signal handler or warning can run.

use pyo3::prelude::*;
use pyo3::types::PyList;
use tamis::{CheckedHasher, Filter, Insert, Kind, Remove, StoredFilter, Warning, WarningKind};

use crate::array::to_numpy;
use crate::column::{Block, Column, reserve};
use crate::error::{exception, warn};
use crate::shared::SharedFilter;

/// From a call on a column up to its caller: `_reporting`, the method, and the user's code.
const STACK_LEVEL: i32 = 3;

/// The kinds that are meant for telling new keys from seen ones also report which rows were new.
pub fn add_many(
    shared: &SharedFilter,
    keys: Column<'_>,
    report: &Bound<'_, PyList>,
) -> PyResult<()> {
    let py = report.py();
    shared.writable(py)?;
    let (hasher, kind) = (shared.readable(py)?).read(py, |it| (*it.hasher(), it.kind()));
    let mut hasher = CheckedHasher::for_inserts(hasher);
    let block = hash_keys(py, keys, &mut hasher)?;
    let is_reported = matches!(kind, Kind::Growing | Kind::Quotient);
    let mut is_new = is_reported.then(|| flags_for(&block)).transpose()?;

    // Asked for anew, as an iterator may have taken long, and a window must know the time now.
    let writable = shared.writable(py)?;
    let (outcome, mask) = py.detach(|| {
        let mut locked = writable.lock_detached();
        let outcome = insert(&mut locked.filter, &hasher, &block, is_new.as_deref_mut());
        let outcome = outcome.map(|()| locked.count_added(block.hashes.len()));
        drop(locked);
        let is_new = is_new.filter(|is_new| outcome.is_ok() || is_new.contains(&true));
        (outcome, is_new.map(|is_new| by_row(block, is_new)))
    });
    if let Some(mask) = mask {
        report.append(to_numpy(py, mask)?)?;
    }
    let overfull = outcome.map_err(exception)?;
    let warnings = of_adding(hasher).into_iter().chain(overfull);
    warn(py, warnings, STACK_LEVEL)
}

/// Reports which rows were there.
pub fn remove_many(
    shared: &SharedFilter,
    keys: Column<'_>,
    report: &Bound<'_, PyList>,
) -> PyResult<()> {
    let (py, writable) = (report.py(), shared.writable(report.py())?);
    let mut hasher = CheckedHasher::for_queries(shared.readable(py)?.read(py, |it| *it.hasher()));
    let block = hash_keys(py, keys, &mut hasher)?;
    let mut was_there = flags_for(&block)?;
    warn(py, hasher.finish(), STACK_LEVEL)?;
    let mask = py.detach(|| {
        (writable.lock_detached().filter)
            .remove_hash_many_reporting(&block.hashes, &mut was_there)
            .map_err(exception)?;
        PyResult::Ok(by_row(block, was_there))
    })?;
    report.append(to_numpy(py, mask)?)
}

/// The warnings about added keys. The one about letters is for the build, where the rule is chosen.
pub fn of_adding(hasher: CheckedHasher) -> Vec<Warning> {
    let mut warnings = hasher.finish();
    warnings.retain(|warning| warning.kind() != WarningKind::OtherLetters);
    warnings
}

/// It ends with the last moment at which Ctrl-C changes nothing.
fn hash_keys(py: Python<'_>, keys: Column<'_>, hasher: &mut CheckedHasher) -> PyResult<Block> {
    let mut block = keys.hash_all(py, hasher)?;
    block.drop_nulls();
    py.check_signals().map(|()| block)
}

fn flags_for(block: &Block) -> PyResult<Vec<bool>> {
    let mut flags = Vec::new();
    reserve(&mut flags, block.hashes.len())?;
    flags.resize(block.hashes.len(), false);
    Ok(flags)
}

/// After an error too, `is_new` is set for just the keys that were new and are now in the filter.
fn insert(
    filter: &mut StoredFilter,
    hasher: &CheckedHasher,
    block: &Block,
    is_new: Option<&mut [bool]>,
) -> Result<(), tamis::Error> {
    filter.adopt(hasher.hasher())?;
    match is_new {
        Some(is_new) => filter.insert_hash_many_reporting(&block.hashes, is_new),
        None => filter.insert_hash_many(&block.hashes),
    }
}

/// Spreads the flags of the keys over the rows, where a null gets false. It allocates nothing.
fn by_row(block: Block, flags: Vec<bool>) -> Vec<bool> {
    if flags.len() == block.is_present.len() {
        return flags;
    }
    let (mut rows, mut flags) = (block.is_present, flags.into_iter());
    for row in &mut rows {
        *row = *row && flags.next() == Some(true);
    }
    rows
}
