//! Whole jobs on the command line: tamis against DCSO's `bloom`, awk and huniq.

mod input;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::options::Options;
use crate::results::JobTiming;
use crate::{FPR, MAX_RATE_EXCESS, compile};
use input::Input;

const PASSES: usize = 3;

struct Entry<'a> {
    job: &'static str,
    program: &'static str,
    executable: &'a Path,
    /// Run in the scratch directory, with the input on standard input.
    arguments: Vec<String>,
    input: &'a Input,
}

pub fn run(options: &Options, run: &str) -> Result<Vec<JobTiming>> {
    let tamis: PathBuf = match &options.tamis {
        Some(path) => path
            .canonicalize()
            .with_context(|| format!("cannot find {}", path.display()))?,
        None => compile::cli(options)?,
    };
    let scratch = tempfile::tempdir()?;
    let dir = scratch.path();
    let lines = options.lines;
    let members = Input::members(dir, lines)?;
    let queries = Input::half_members(dir, lines)?;
    let repeats = Input::with_repeats(dir, lines)?;

    let entry = |job, program, executable, arguments: &str, input| Entry {
        job,
        program,
        executable,
        arguments: arguments.split_whitespace().map(str::to_owned).collect(),
        input,
    };
    let [bloom, awk, huniq] = ["bloom", "awk", "huniq"].map(Path::new);
    let build_bloom = format!("build -o bloom.tamis --kind bloom --capacity {lines}");
    let create = format!("create -p {FPR} -n {lines} dcso.bloom");
    let mut entries = vec![
        entry("build", "tamis", &tamis, "build -o auto.tamis", &members),
        entry(
            "build",
            "tamis --kind bloom",
            &tamis,
            &build_bloom,
            &members,
        ),
        entry("build", "DCSO bloom", bloom, &create, &members),
        entry("check", "tamis", &tamis, "check auto.tamis", &queries),
        entry(
            "check",
            "tamis --kind bloom",
            &tamis,
            "check bloom.tamis",
            &queries,
        ),
        entry("check", "DCSO bloom", bloom, "check dcso.bloom", &queries),
        entry("dedup", "tamis", &tamis, "dedup", &repeats),
        entry("dedup", "awk", awk, "!seen[$0]++", &repeats),
        entry("dedup", "huniq", huniq, "", &repeats),
        entry("dedup, distinct", "tamis", &tamis, "dedup", &members),
        entry("dedup, distinct", "huniq", huniq, "", &members),
    ];
    for optional in [bloom, huniq] {
        if Command::new(optional).arg("--version").output().is_err() {
            eprintln!(
                "`{}` is not installed, and is left out.",
                optional.display()
            );
            entries.retain(|entry| entry.executable != optional);
        }
    }

    let mut timings: Vec<JobTiming> = Vec::new();
    for pass in 1..=PASSES {
        eprintln!("whole jobs: pass {pass} of {PASSES}");
        for (index, entry) in entries.iter().enumerate() {
            let timing = entry.time(dir, lines, run);
            let timing = timing.with_context(|| format!("{}: {}", entry.job, entry.program))?;
            match timings.get_mut(index) {
                Some(best) if timing.seconds < best.seconds => *best = timing,
                Some(_) => {}
                None => timings.push(timing),
            }
        }
    }
    Ok(timings)
}

impl Entry<'_> {
    fn time(&self, dir: &Path, line_count: usize, run: &str) -> Result<JobTiming> {
        let (output_path, usage_path) = (dir.join("output"), dir.join("usage"));
        // A child of this large process would inherit its peak memory; a child of `time` does not.
        let mut command = Command::new("time");
        command
            .args(["--format", "%U %S %M", "--output"])
            .arg(&usage_path);
        command
            .arg(self.executable)
            .args(&self.arguments)
            .current_dir(dir)
            // Programs are timed as users run them.
            .env_remove("GLIBC_TUNABLES");
        command
            .stdin(File::open(&self.input.path)?)
            .stdout(File::create(&output_path)?);

        let start = Instant::now();
        let outcome = command.output().context("cannot start GNU time")?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(
            outcome.status.success(),
            "failed: {}",
            String::from_utf8_lossy(&outcome.stderr)
        );
        self.check(&output_path, line_count)?;
        // Removed at once, so that the next program does not compete with writing it to disk.
        fs::remove_file(output_path)?;

        let usage = fs::read_to_string(usage_path)?;
        let usage: Vec<f64> = usage.split_whitespace().flat_map(str::parse).collect();
        let [user, system, peak_kib] = usage[..].try_into().context("`time` is not GNU time")?;
        Ok(JobTiming {
            job: self.job.to_owned(),
            program: self.program.to_owned(),
            line_count,
            seconds,
            cpu_seconds: user + system,
            peak_bytes: peak_kib as u64 * 1024,
            run: run.to_owned(),
        })
    }

    /// A build prints nothing; the check that reads its file vouches for it.
    fn check(&self, output: &Path, line_count: usize) -> Result<()> {
        let lines = line_count as f64;
        let (max_missing, max_extra) = match self.job {
            "check" => (0.0, MAX_RATE_EXCESS * FPR * lines / 2.0 + 10.0),
            "dedup" | "dedup, distinct" => (0.0, 0.0),
            _ => return Ok(()),
        };
        let (missing, extra) = self.input.compare(output)?;
        ensure!(
            missing as f64 <= max_missing,
            "{missing} lines are missing from the output"
        );
        ensure!(
            extra as f64 <= max_extra,
            "{extra} lines should not be in the output"
        );
        Ok(())
    }
}
