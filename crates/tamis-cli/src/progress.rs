//! A progress bar on standard error, if that is a terminal and the work turns out to be long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// The bar on the terminal. There is at most one at a time.
fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the bar out of the way of what `write` puts on the terminal.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match &*shown() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Erases the bar for good, from any thread.
pub fn erase() {
    if let Some(bar) = shown().take() {
        bar.finish_and_clear();
    }
}

/// The bar is erased when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn hidden() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            painter: None,
        }
    }

    /// Counts bytes, towards a total if there is one.
    pub fn reading(total_bytes: Option<u64>) -> Self {
        let template = match total_bytes {
            Some(_) => "reading {wide_bar} {bytes} of {total_bytes}, {eta} left",
            None => "reading {spinner} {bytes} in {elapsed}",
        };
        Self::start(template, total_bytes)
    }

    /// Counts the files that are done.
    pub fn over_files(activity: &str, file_count: u64) -> Self {
        let counts = "{wide_bar} {human_pos} of {human_len} files, {eta} left";
        Self::start(&format!("{activity} {counts}"), Some(file_count))
    }

    /// Work of unknown length.
    pub fn working(activity: &str) -> Self {
        Self::start(&format!("{activity} {{spinner}} {{elapsed}}"), None)
    }

    fn start(template: &str, total: Option<u64>) -> Self {
        if !io::stderr().is_terminal() {
            return Self::hidden();
        }
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar =
            ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        *shown() = Some(bar.clone());
        let (stop, stopped) = mpsc::channel();
        let painted = bar.clone();
        let painter = thread::spawn(move || {
            if stopped.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                painted.set_draw_target(ProgressDrawTarget::stderr());
                while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    painted.tick();
                }
            }
        });
        Self {
            bar,
            painter: Some((stop, painter)),
        }
    }

    pub fn bar(&self) -> &ProgressBar {
        &self.bar
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
            erase();
        }
    }
}
