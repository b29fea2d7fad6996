//! Naming the key that was given two values, of which a build knows only the hash.

use pyo3::exceptions::{PyException, PyStopIteration};
use pyo3::prelude::*;
use tamis::binding::naming_key;
use tamis::{CheckedHasher, Error, KeyRef};

use crate::column::Column;
use crate::error::{at_row, exception};
use crate::hasher::with_key_ref;
use crate::key::Key;

pub struct KeyFinder {
    /// Returns the column of keys anew, unless that can be read only once.
    pub read_again: Option<Py<PyAny>>,
    /// As it was before the first key.
    pub hasher: CheckedHasher,
}

impl KeyFinder {
    /// As [`exception`], with the key and its first row if they can be found.
    pub fn exception(&self, error: Error) -> PyErr {
        let (Some(hash), Some(read_again)) = (error.key_hash(), &self.read_again) else {
            return exception(error);
        };
        Python::attach(|py| {
            let (mut error, hasher) = (Some(error), self.hasher.hasher());
            let row = self.name_key(read_again.bind(py), hash, &mut |key| {
                error = error.take().map(|error| naming_key(error, hasher, key));
            });
            let error = exception(error.expect("it is put back"));
            match row {
                Ok(Some(row)) => at_row(error, row),
                Err(interrupt) if !interrupt.is_instance_of::<PyException>(py) => interrupt,
                _ => error,
            }
        })
    }

    /// Calls `name` with the first key that has `hash`, and returns its row.
    fn name_key(
        &self,
        read_again: &Bound<'_, PyAny>,
        hash: u64,
        name: &mut dyn FnMut(KeyRef<'_>),
    ) -> PyResult<Option<usize>> {
        let keys = || read_again.call0()?.extract::<Column<'_>>();
        let (mut hasher, mut first_row, mut found) = (self.hasher.clone(), 0, None);
        let search = keys()?.for_each_block(read_again.py(), &mut hasher, |_, block| {
            let mut rows = block.hashes.iter().zip(&block.is_present);
            found = (rows.position(|row| row == (&hash, &true))).map(|row| first_row + row);
            first_row += block.hashes.len();
            found.map_or(Ok(()), |_| Err(PyStopIteration::new_err(())))
        });
        let Some(row) = found else {
            return search.map(|()| None);
        };
        keys()?.with_parts_in(row, &[], &mut |parts| with_whole_key(&[], parts, name))?;
        Ok(Some(row))
    }
}

/// Each part may borrow from the call that converts it, so those calls nest.
fn with_whole_key(
    converted: &[KeyRef<'_>],
    rest: &[Key<'_>],
    then: &mut dyn FnMut(KeyRef<'_>),
) -> PyResult<()> {
    let Some((&next, rest)) = rest.split_first() else {
        then(match converted {
            &[key] => key,
            parts => KeyRef::Parts(parts),
        });
        return Ok(());
    };
    let go_on = |next: KeyRef<'_>| with_whole_key(&[converted, &[next]].concat(), rest, then);
    with_key_ref(next, None, go_on)?.unwrap_or(Ok(()))
}
