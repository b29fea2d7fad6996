//! What a pass costs: nanoseconds, or instructions under Valgrind's callgrind.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

const DUMP_NAME: &str = "dump";

pub enum Meter {
    Clock,
    /// Callgrind writes a numbered profile into `dir` after each pass.
    Callgrind {
        dir: PathBuf,
        passes: Cell<usize>,
    },
}

impl Meter {
    /// The command that the harness must run under for [`Meter::Callgrind`].
    pub fn callgrind_command(dir: &Path) -> Vec<OsString> {
        let mut out_file = OsString::from("--callgrind-out-file=");
        out_file.push(dir.join(DUMP_NAME));
        let words = [
            "valgrind",
            "--quiet",
            "--tool=callgrind",
            "--dump-instr=yes",
            "--toggle-collect=*tamis_bench_pass*",
            "--dump-after=tamis_bench_pass",
        ];
        let words = words.into_iter().map(OsString::from);
        words.chain([out_file]).collect()
    }

    pub fn counts_instructions(&self) -> bool {
        matches!(self, Self::Callgrind { .. })
    }

    /// The cost of `pass`. Its profile, if there is one, is kept as `name`.
    pub fn measure(&self, name: &str, mut pass: impl FnMut()) -> Result<f64> {
        let start = Instant::now();
        tamis_bench_pass(&mut pass);
        let elapsed = start.elapsed();
        let Self::Callgrind { dir, passes } = self else {
            return Ok(elapsed.as_nanos() as f64);
        };
        passes.set(passes.get() + 1);
        let kept = dir.join(name);
        fs::rename(dir.join(format!("{DUMP_NAME}.{}", passes.get())), &kept)
            .context("callgrind wrote no profile")?;
        let profile = fs::read_to_string(kept)?;
        let total = profile.lines().find_map(|l| l.strip_prefix("totals: "));
        Ok(total.context("the profile has no total")?.trim().parse()?)
    }
}

/// Callgrind counts only inside this function, which it knows by name.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
#[inline(never)]
fn tamis_bench_pass(pass: &mut dyn FnMut()) {
    std::hint::black_box(pass)();
    // Keeps the call from becoming a jump.
    std::hint::black_box(());
}
