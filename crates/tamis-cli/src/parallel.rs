//! A stream of jobs that several threads work on, and that end in the order in which they began.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result};

/// So many jobs are done before any thread is started, as a short stream would not repay it.
const JOBS_ALONE: usize = 8;

/// How many jobs each thread may have under way, so that it need not wait for a slower one.
const JOBS_PER_THREAD: usize = 3;

/// The three steps of a job. Its storage, `J`, is reused.
pub struct Steps<'a, J> {
    /// Fills a job, and says whether there was one. One thread at a time runs it.
    pub begin: &'a mut (dyn FnMut(&mut J) -> bool + Send),
    /// Runs on several threads at once.
    pub work: &'a (dyn Fn(&mut J) + Sync),
    /// Runs on the caller's thread, in order.
    pub end: &'a mut dyn FnMut(&mut J) -> Result<ControlFlow<()>>,
}

impl<J: Default + Send> Steps<'_, J> {
    /// Runs jobs until `begin` has none or `end` breaks. With several threads, jobs are begun ahead
    /// of their turn and waited for, so `begin` must not wait for input that may never come.
    pub fn run(self, thread_count: usize) -> Result<ControlFlow<()>> {
        let mut job = J::default();
        let mut done_count = 0usize;
        while thread_count == 1 || done_count < JOBS_ALONE {
            if !(self.begin)(&mut job) {
                return Ok(Continue(()));
            }
            (self.work)(&mut job);
            if (self.end)(&mut job)?.is_break() {
                return Ok(Break(()));
            }
            done_count = done_count.saturating_add(1);
        }
        drop(job);
        self.run_on_threads(thread_count)
    }

    /// As [`run`](Self::run), for jobs so long that even the first repays a thread.
    pub fn run_on_threads(self, thread_count: usize) -> Result<ControlFlow<()>> {
        let (recycle, spares) = mpsc::channel();
        for _ in 0..thread_count * JOBS_PER_THREAD {
            recycle.send(J::default()).expect("the receiver is here");
        }
        let intake = &Mutex::new(Some(Intake {
            begin: self.begin,
            spares,
        }));
        thread::scope(move |scope| {
            let (queue, turns) = mpsc::channel();
            for _ in 0..thread_count {
                let queue = queue.clone();
                let worker = move || {
                    while let Some((mut job, turn)) = take_job(intake, &queue) {
                        (self.work)(&mut job);
                        // Nobody listens after a break.
                        let _ = turn.send(job);
                    }
                };
                (thread::Builder::new().spawn_scoped(scope, worker))
                    .context("cannot start a thread; try --threads 1")?;
            }
            drop(queue);
            // A turn stays empty only if its worker panicked, which the scope passes on.
            for mut job in turns.into_iter().map_while(|turn| turn.recv().ok()) {
                if (self.end)(&mut job)?.is_break() {
                    return Ok(Break(()));
                }
                let _ = recycle.send(job);
            }
            Ok(Continue(()))
        })
    }
}

struct Intake<'a, J> {
    begin: &'a mut (dyn FnMut(&mut J) -> bool + Send),
    /// Waiting for these keeps the workers from running far ahead.
    spares: Receiver<J>,
}

/// Begins the next job, and takes its turn in `queue`.
fn take_job<J>(
    intake: &Mutex<Option<Intake<J>>>,
    queue: &Sender<Receiver<J>>,
) -> Option<(J, Sender<J>)> {
    let mut slot = intake.lock().ok()?;
    // It is put back only if there may be more.
    let intake = slot.take()?;
    let mut job = intake.spares.recv().ok()?;
    if !(intake.begin)(&mut job) {
        return None;
    }
    let (turn, waiting) = mpsc::channel();
    queue.send(waiting).ok()?;
    *slot = Some(intake);
    Some((job, turn))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;

    use super::*;

    /// Squares the numbers from 1 to `count`, and breaks after `last`.
    fn squares(thread_count: usize, count: u64, last: u64, work: impl Fn(u64) + Sync) -> Vec<u64> {
        let (mut numbers, mut results) = (1..=count, Vec::new());
        let steps = Steps {
            begin: &mut |job: &mut u64| numbers.next().map(|number| *job = number).is_some(),
            work: &|job| {
                work(*job);
                *job *= *job;
            },
            end: &mut |job| {
                results.push(*job);
                Ok(if *job == last * last {
                    Break(())
                } else {
                    Continue(())
                })
            },
        };
        assert_eq!(steps.run(thread_count).unwrap().is_break(), last <= count);
        results
    }

    #[test]
    fn jobs_end_in_order_up_to_a_break() {
        for thread_count in [1, 2, 5] {
            for (count, last) in [(0, 1), (8, 9), (9, 10), (500, 501), (u64::MAX, 300)] {
                let expected: Vec<_> = (1..=count.min(last)).map(|n| n * n).collect();
                assert_eq!(squares(thread_count, count, last, drop), expected);
            }
        }
    }

    #[test]
    fn only_a_long_stream_is_shared() {
        let (threads, all_three) = (Mutex::new(HashSet::new()), Barrier::new(3));
        let work = |number| {
            threads.lock().unwrap().insert(thread::current().id());
            if number > JOBS_ALONE as u64 {
                all_three.wait();
            }
        };
        squares(3, JOBS_ALONE as u64, 99, work);
        assert_eq!(threads.lock().unwrap().len(), 1);
        squares(3, JOBS_ALONE as u64 + 3, 99, work);
        assert_eq!(threads.lock().unwrap().len(), 4);
    }

    #[test]
    #[should_panic(expected = "a scoped thread panicked")]
    fn a_panic_in_a_worker_is_no_early_end() {
        squares(2, 500, 501, |number| assert_ne!(number, 100));
    }
}
