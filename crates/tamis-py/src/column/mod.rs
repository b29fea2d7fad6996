//! Columns of keys, hashed a block at a time, and columns of their values.

mod arrow;
mod block;
mod c_data;
mod chunk;
mod numpy;
mod typed;
mod uuids;
mod values;

use std::ops::Range;

use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyTuple};
use tamis::CheckedHasher;

pub use self::block::Block;
pub use self::chunk::Chunk;
pub use self::values::ValueColumn;
use crate::error::{at_row, exception, in_part};
use crate::interrupt::Signals;
use crate::key::{Key, with_key};

/// So many hashes stay in the cache between being made and being used. Smaller blocks are
/// slower, above all of objects: taking the GIL back can mean waiting for another thread.
pub const BLOCK_ROWS: usize = 1 << 15;

/// What `tamis._keys.plain_column` returns.
pub enum Column<'py> {
    /// Arrow or NumPy memory, which is read in place and without the GIL.
    Arrays(Vec<Chunk>),
    Objects(Bound<'py, PyIterator>),
    /// Two or more columns of one length, of which some hold objects.
    Mixed(Vec<Self>),
}

impl<'py> FromPyObject<'_, 'py> for Column<'py> {
    type Error = PyErr;

    fn extract(column: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if column.is_instance_of::<PyTuple>() {
            let (values, validity, is_utc) = column.extract()?;
            return Ok(Self::Arrays(vec![numpy::import(
                &values, validity, is_utc,
            )?]));
        }
        if column.is_instance_of::<PyList>() {
            return Self::of_table(column.extract()?);
        }
        match c_data::import(&column)? {
            Some(chunks) => Ok(Self::Arrays(chunks)),
            None => column.try_iter().map(Self::Objects),
        }
    }
}

impl Column<'_> {
    fn of_table(mut columns: Vec<Self>) -> PyResult<Self> {
        if columns.len() < 2 {
            return columns.pop().ok_or_else(no_columns);
        }
        let arrays = columns.iter().map(|column| match column {
            Self::Arrays(chunks) if chunks.iter().all(|it| it.part_count() == 1) => {
                Some(&chunks[..])
            }
            _ => None,
        });
        Ok(match arrays.collect::<Option<Vec<_>>>() {
            Some(arrays) => Self::Arrays(Chunk::side_by_side(&arrays)),
            None => Self::Mixed(columns),
        })
    }

    /// How many rows there are, or 0 if only reading them would tell.
    pub fn size_hint(&self) -> usize {
        match self {
            Self::Arrays(chunks) => chunks.iter().map(Chunk::row_count).sum(),
            Self::Objects(_) | Self::Mixed(_) => 0,
        }
    }

    /// Calls `consume`, without the GIL, with a block full of each part of the rows in turn.
    pub fn for_each_block(
        self,
        py: Python<'_>,
        hasher: &mut CheckedHasher,
        mut consume: impl FnMut(&CheckedHasher, &mut Block) -> PyResult<()> + Send,
    ) -> PyResult<()> {
        let (mut block, mut first_row) = (Block::default(), 0);
        let mut consume = |hasher: &mut CheckedHasher, block: &mut Block| {
            consume(hasher, block).map(|()| hasher.end_batch())
        };
        match self {
            Self::Arrays(chunks) => py.detach(|| {
                let mut signals = Signals::new();
                for chunk in &chunks {
                    for rows in blocks_of(chunk.row_count()) {
                        let hashed = chunk.hash(rows, hasher, &mut block);
                        hashed.map_err(|(error, row)| at_row(error, first_row + row))?;
                        consume(hasher, &mut block)?;
                        signals.check()?;
                    }
                    first_row += chunk.row_count();
                }
                Ok(())
            }),
            Self::Objects(mut objects) => loop {
                block.clear();
                for (row, object) in (first_row..).zip(objects.by_ref().take(BLOCK_ROWS)) {
                    with_key(&object?, |key| block.push(hasher, key))
                        .map_err(|error| at_row(error, row))?;
                }
                let row_count = block.hashes.len();
                py.detach(|| consume(hasher, &mut block))?;
                if row_count < BLOCK_ROWS {
                    return Ok(());
                }
                first_row += row_count;
                py.check_signals()?;
            },
            Self::Mixed(columns) => {
                let mut all = Self::hash_table(py, columns, hasher)?;
                py.detach(|| consume(hasher, &mut all))
            }
        }
    }

    /// A column at a time, so that those in arrays need no objects.
    fn hash_table(
        py: Python<'_>,
        columns: Vec<Self>,
        hasher: &mut CheckedHasher,
    ) -> PyResult<Block> {
        let mut hashers = hasher.split(columns.len()).map_err(exception)?;
        let mut all = Block::default();
        for (index, (column, hasher)) in columns.into_iter().zip(&mut hashers).enumerate() {
            let next = column
                .hash_all(py, hasher)
                .map_err(|error| in_part(error, index))?;
            match index {
                0 => all = next,
                _ => all.join(&next),
            }
        }
        hasher.rejoin(hashers).map_err(exception)?;
        Ok(all)
    }

    /// Calls `then` with the `earlier` parts and those of the key in `row`, if there is such a row.
    pub fn with_parts_in(
        self,
        mut row: usize,
        earlier: &[Key<'_>],
        then: &mut dyn FnMut(&[Key<'_>]) -> PyResult<()>,
    ) -> PyResult<()> {
        match self {
            Self::Arrays(chunks) => {
                for chunk in &chunks {
                    if row < chunk.row_count() {
                        let own = Vec::from_iter(chunk.readers().iter().map(|key_in| key_in(row)));
                        return then(&[earlier, &own].concat());
                    }
                    row -= chunk.row_count();
                }
                Ok(())
            }
            Self::Objects(mut objects) => objects.nth(row).map_or(Ok(()), |object| {
                with_key(&object?, |key| match key {
                    Key::Parts(own) => then(&[earlier, own].concat()),
                    _ => then(&[earlier, &[key]].concat()),
                })
            }),
            Self::Mixed(mut columns) => {
                let first = columns.remove(0);
                let mut rest = Some(Self::of_table(columns)?);
                first.with_parts_in(row, earlier, &mut |parts| {
                    (rest.take()).map_or(Ok(()), |rest| rest.with_parts_in(row, parts, then))
                })
            }
        }
    }

    /// All the rows as one block.
    pub fn hash_all(self, py: Python<'_>, hasher: &mut CheckedHasher) -> PyResult<Block> {
        let mut all = Block::default();
        all.reserve(self.size_hint())?;
        self.for_each_block(py, hasher, |_, block| {
            all.reserve(block.hashes.len())?;
            all.hashes.extend(&block.hashes);
            all.is_present.extend(&block.is_present);
            Ok(())
        })?;
        Ok(all)
    }
}

fn no_columns() -> PyErr {
    PyTypeError::new_err("a table without columns holds no keys")
}

pub fn blocks_of(row_count: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..row_count).step_by(BLOCK_ROWS);
    starts.map(move |start| start..row_count.min(start + BLOCK_ROWS))
}

/// As `Vec::reserve`, but running out of memory is an exception and not the end of the process.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> PyResult<()> {
    items
        .try_reserve(more)
        .map_err(|error| PyMemoryError::new_err(error.to_string()))
}
