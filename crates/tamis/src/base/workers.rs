//! Spreading a build over threads, when the `rayon` feature is on.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{Result, error};

/// Below this many keys a thread, starting it costs more than it saves.
const KEYS_WORTH_A_THREAD: usize = 1 << 17;

/// The threads of one build.
///
/// They are its own and not rayon's global pool, which a forked process inherits dead.
pub(crate) struct Workers {
    count: usize,
    stop: Stop,
    #[cfg(feature = "rayon")]
    pool: std::sync::OnceLock<Option<rayon::ThreadPool>>,
}

impl Workers {
    /// At most `threads` threads, and no more than there are cores; 0 is all of those.
    #[cfg(feature = "rayon")]
    pub(crate) fn new(threads: usize) -> Self {
        // Asking reads files, which would show in the build time of a small filter.
        static CORES: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            std::thread::available_parallelism().map_or(1, usize::from)
        });
        let count = if threads == 0 {
            *CORES
        } else {
            threads.min(*CORES)
        };
        Self {
            count,
            stop: Stop::default(),
            pool: std::sync::OnceLock::new(),
        }
    }

    #[cfg(not(feature = "rayon"))]
    pub(crate) fn new(_threads: usize) -> Self {
        Self {
            count: 1,
            stop: Stop::default(),
        }
    }

    pub(crate) fn stopping_by(mut self, stop: Stop) -> Self {
        self.stop = stop;
        self
    }

    /// Fails if the build was told to stop. Long steps ask between their parts.
    pub(crate) fn check_stop(&self) -> Result<()> {
        self.stop.check()
    }

    /// Into how many tasks to cut a job of `keys` keys.
    pub(crate) fn tasks_for(&self, keys: usize) -> usize {
        (keys / KEYS_WORTH_A_THREAD).clamp(1, self.count)
    }

    /// The results of `run` on each task, in the order of the tasks.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        run: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        let tasks: Vec<T> = tasks.into_iter().collect();
        #[cfg(feature = "rayon")]
        if self.count > 1 && tasks.len() > 1 {
            use rayon::prelude::*;
            let start = || {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(self.count)
                    .build()
                    .ok()
            };
            if let Some(pool) = self.pool.get_or_init(start) {
                return pool.install(|| tasks.into_par_iter().map(run).collect());
            }
        }
        tasks.into_iter().map(run).collect()
    }
}

/// The flag by which another thread stops a build.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stop(pub(crate) Option<Arc<AtomicBool>>);

impl Stop {
    pub(crate) fn check(&self) -> Result<()> {
        match &self.0 {
            Some(flag) if flag.load(Ordering::Relaxed) => {
                Err(error!(Stopped, "the build was stopped"))
            }
            _ => Ok(()),
        }
    }
}
