//! Consecutive rows of a column or of a table.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::ArrowError;
use pyo3::prelude::*;
use tamis::{AnyFilter, CheckedHasher};

use super::Block;
use super::arrow::{Items, Reader, Values};
use crate::answer::Answer;
use crate::error::{exception, in_part};

/// An array for each part of the keys. There is at least one, and all have one length.
pub struct Chunk(Vec<Values>);

impl Chunk {
    pub(super) fn of_values(array: ArrayRef, items: Items) -> Self {
        Self(vec![Values { array, items }])
    }

    /// `items` has an entry for each field of a struct, or else one.
    pub(super) fn new(array: ArrayRef, items: &[Items]) -> Result<Self, ArrowError> {
        let Some(table) = array.as_struct_opt() else {
            return Ok(Self::of_values(array, items[0]));
        };
        let nulls = table.nulls().filter(|nulls| nulls.null_count() > 0);
        let part = |(field, &items): (&ArrayRef, &Items)| {
            let mut array = field.clone();
            // What lies under a null struct is arbitrary, and must not be read as a key.
            if nulls.is_some() && !array.data_type().is_null() {
                let nulls = NullBuffer::union(nulls, array.nulls());
                array = make_array(array.to_data().into_builder().nulls(nulls).build()?);
            }
            Ok(Values { array, items })
        };
        let parts = table.columns().iter().zip(items).map(part);
        parts.collect::<Result<_, _>>().map(Self)
    }

    /// The chunks of a table of `columns` of one length, cut wherever a chunk of any of them ends.
    pub(super) fn side_by_side(columns: &[&[Self]]) -> Vec<Self> {
        let (mut chunks, mut cursors) = (Vec::new(), vec![(0, 0); columns.len()]);
        loop {
            let mut length = usize::MAX;
            for (column, (index, row)) in columns.iter().zip(&mut cursors) {
                while column.get(*index).is_some_and(|it| it.row_count() == *row) {
                    (*index, *row) = (*index + 1, 0);
                }
                let Some(chunk) = column.get(*index) else {
                    return chunks;
                };
                length = length.min(chunk.row_count() - *row);
            }
            let parts = columns
                .iter()
                .zip(&mut cursors)
                .map(|(column, (index, row))| {
                    let Values { array, items } = &column[*index].0[0];
                    let (array, items) = (array.slice(*row, length), *items);
                    *row += length;
                    Values { array, items }
                });
            chunks.push(Self(parts.collect()));
        }
    }

    pub(super) fn part_count(&self) -> usize {
        self.0.len()
    }

    pub fn row_count(&self) -> usize {
        self.0[0].array.len()
    }

    /// One for each part.
    pub(super) fn readers(&self) -> Vec<Reader<'_>> {
        Vec::from_iter(self.0.iter().map(|part| part.reader(&part.array)))
    }

    /// Fills `block` with the hashes of `rows`. An error comes with its row.
    pub fn hash(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        block: &mut Block,
    ) -> Result<(), (PyErr, usize)> {
        if let [values] = &self.0[..] {
            return values.hash(rows, hasher, block);
        }
        let in_first_row = |error| (exception(error), rows.start);
        let mut hashers = hasher.split(self.0.len()).map_err(in_first_row)?;
        let mut spare = block.spare.take().unwrap_or_default();
        for (index, (values, hasher)) in self.0.iter().zip(&mut hashers).enumerate() {
            let target = if index == 0 { &mut *block } else { &mut *spare };
            let hashed = values.hash(rows.clone(), hasher, target);
            hashed.map_err(|(error, row)| (in_part(error, index), row))?;
            if index > 0 {
                block.join(&spare);
            }
        }
        block.spare = Some(spare);
        hasher.rejoin(hashers).map_err(in_first_row)
    }

    /// As [`Values::ask_in_place`].
    pub fn ask_in_place<A: Answer>(
        &self,
        rows: Range<usize>,
        hasher: &mut CheckedHasher,
        filter: &AnyFilter,
        answers: &mut [A],
    ) -> Result<bool, (PyErr, usize)> {
        match &self.0[..] {
            [values] => values.ask_in_place(rows, hasher, filter, answers),
            _ => Ok(false),
        }
    }
}
