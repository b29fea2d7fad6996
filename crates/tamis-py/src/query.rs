//! Asking a filter for a whole column, on all cores if the column is long.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use tamis::CheckedHasher;
use tamis::binding::CheckedFilter;

use crate::answer::Answer;
use crate::column::{BLOCK_ROWS, Block, Chunk, Column, blocks_of, reserve};
use crate::error::{at_row, exception};
use crate::interrupt::Signals;
use crate::shared::Readable;

/// Below this many rows a thread, starting it costs more than it saves.
const ROWS_WORTH_A_THREAD: usize = 4 * BLOCK_ROWS;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub filter: Readable<'a>,
    /// Whether a name also matches through its parents.
    pub subdomains: bool,
    /// 0 for all cores.
    pub threads: usize,
}

/// Some rows of a chunk, and the place for their answers.
struct Task<'a, A> {
    chunk: &'a Chunk,
    rows: Range<usize>,
    /// The row of the column at which the chunk starts.
    chunk_start: usize,
    answers: &'a mut [A],
}

/// An error, and the row of the column that it is about if it is about a key.
type Failure = (PyErr, Option<usize>);

impl Query<'_> {
    /// The answer for each row.
    pub fn ask<A: Answer>(self, py: Python<'_>, keys: Column<'_>) -> PyResult<Vec<A>> {
        self.filter.read(py, A::check).map_err(exception)?;
        let mut hasher = self
            .filter
            .read(py, |filter| match self.subdomains {
                true => filter.hasher_for_subdomains(),
                false => Ok(filter.hasher_for_queries()),
            })
            .map_err(exception)?;
        let mut answers = Vec::new();
        if let Column::Arrays(chunks) = &keys {
            let row_count = keys.size_hint();
            // Zeroed by the system, so that each thread faults in its own pages.
            answers = bytemuck::allocation::try_zeroed_vec(row_count)
                .map_err(|()| PyMemoryError::new_err("there is no memory for the answers"))?;
            py.detach(|| self.ask_arrays(chunks, &hasher, &mut answers))
                .map_err(|(error, row)| match row {
                    Some(row) => at_row(error, row),
                    None => error,
                })?;
        } else {
            keys.for_each_block(py, &mut hasher, |hasher, block| {
                let start = answers.len();
                reserve(&mut answers, block.hashes.len())?;
                answers.resize(start + block.hashes.len(), A::NO);
                self.filter
                    .read_detached(|filter| answer(filter, hasher, block, &mut answers[start..]));
                Ok(())
            })?;
        }
        Ok(answers)
    }

    /// Each thread takes the next block of any chunk, reads it, hashes it and asks for it.
    ///
    /// The library's `par_contains_many` would not do. It takes one slice of keys, so reading Arrow's
    /// chunks, nulls and tables would stay on one thread; and Ctrl-C could not stop it. The
    /// threads are this call's own and not a pool's, which a forked process inherits dead.
    fn ask_arrays<A: Answer>(
        self,
        chunks: &[Chunk],
        hasher: &CheckedHasher,
        answers: &mut [A],
    ) -> Result<(), Failure> {
        let helper_count = self.thread_count(answers.len()) - 1;
        let tasks = Mutex::new(Some(tasks(chunks, answers)));
        let queue = || tasks.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |mut signals: Option<Signals>| {
            let (mut hasher, mut block) = (hasher.clone(), Block::default());
            std::iter::from_fn(|| queue().as_mut()?.next())
                .try_for_each(|task| {
                    self.run(task, &mut hasher, &mut block)?;
                    signals
                        .as_mut()
                        .map_or(Ok(()), Signals::check)
                        .map_err(|error| (error, None))
                })
                .inspect_err(|_| *queue() = None)
        };
        let mut outcomes: Vec<Result<_, Failure>> = thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let start = |_| {
                thread::Builder::new()
                    .spawn_scoped(scope, || work(None))
                    .ok()
            };
            let helpers = Vec::from_iter((0..helper_count).map_while(start));
            let own = work(Some(Signals::new()));
            let joined = helpers.into_iter().map(|helper| {
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.chain([own]).collect()
        });
        // Tasks start in order, so the least row is the one that a single thread would report.
        outcomes.sort_by_key(|outcome| {
            outcome
                .as_ref()
                .map_or_else(|(_, row)| *row, |_| Some(usize::MAX))
        });
        outcomes.into_iter().collect()
    }

    fn thread_count(self, row_count: usize) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        match (row_count / ROWS_WORTH_A_THREAD, self.threads) {
            (0 | 1, _) => 1,
            (useful, 0) => useful.min(*CORES),
            (useful, most) => useful.min(most).min(*CORES),
        }
    }

    fn run<A: Answer>(
        self,
        task: Task<'_, A>,
        hasher: &mut CheckedHasher,
        block: &mut Block,
    ) -> Result<(), Failure> {
        let Task {
            chunk,
            rows,
            chunk_start,
            answers,
        } = task;
        let in_column = |(error, row)| (error, Some(chunk_start + row));
        self.filter.read_detached(|filter| {
            if chunk
                .ask_in_place(rows.clone(), hasher, filter, answers)
                .map_err(in_column)?
            {
                return Ok(());
            }
            chunk.hash(rows, hasher, block).map_err(in_column)?;
            answer(filter, hasher, block, answers);
            hasher.end_batch();
            Ok(())
        })
    }
}

fn tasks<'a, A>(
    chunks: &'a [Chunk],
    mut answers: &'a mut [A],
) -> impl Iterator<Item = Task<'a, A>> {
    let row_count = answers.len();
    let blocks = chunks
        .iter()
        .flat_map(|chunk| blocks_of(chunk.row_count()).map(move |rows| (chunk, rows)));
    blocks.map(move |(chunk, rows)| Task {
        chunk,
        chunk_start: row_count - answers.len() - rows.start,
        answers: answers
            .split_off_mut(..rows.len())
            .expect("there is an answer for each row"),
        rows,
    })
}

fn answer<A: Answer>(
    filter: &CheckedFilter,
    hasher: &CheckedHasher,
    block: &mut Block,
    answers: &mut [A],
) {
    if hasher.keeps_keys() {
        block.drop_nulls();
        A::ask_hashed(
            filter,
            hasher,
            &block.hashes,
            &mut answers[..block.hashes.len()],
        );
        return block.spread(answers);
    }
    // Asking for the nulls too is quicker than leaving them out.
    A::ask_hashed(filter, hasher, &block.hashes, answers);
    for (answer, &is_present) in answers.iter_mut().zip(&block.is_present) {
        *answer = if is_present { *answer } else { A::NO };
    }
}
