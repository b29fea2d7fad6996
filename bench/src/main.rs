//! Times tamis against its last release, other filter libraries and the memory floor.
//! `README.md` describes the method.

mod compile;
mod floor;
mod jobs;
mod keys;
mod machine;
mod memory;
mod meter;
mod operation;
mod options;
mod race;
mod report;
mod results;
mod roster;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::Parser;
use tamis_bench_contest::VALUES;

use meter::Meter;
use options::{Mode, Options, Workload};
use race::Race;
use results::Timing;

/// The false positive rate that contenders are usually asked for.
const FPR: f64 = 1.0 / 256.0;

/// How far above the rate asked for a measured one may be: for peers that cannot be set to it exactly.
const MAX_RATE_EXCESS: f64 = 1.5;

/// The sizes at which the targets are set: a filter in the L2 cache, and one in main memory.
const IN_CACHE: usize = 100_000;
const IN_MEMORY: usize = 100_000_000;

/// From this size up, tamis maps its memory directly and asks for huge pages.
const HUGE_PAGE_BYTES: usize = 2 << 20;

fn main() -> Result<()> {
    let mut options = Options::parse();
    let out = match &options.out {
        Some(dir) => dir.clone(),
        None => compile::bench_dir()?.join("target/results"),
    };
    if options.mode == Mode::Report {
        return report::publish(&out, &compile::bench_dir()?);
    }
    let profiles = out.join("callgrind");
    fs::create_dir_all(&profiles).with_context(|| format!("cannot create {}", out.display()))?;
    if !options.restarted && !options.compile_only {
        return restart(&options, &profiles);
    }
    let meter = match options.mode {
        Mode::Instructions => Meter::Callgrind {
            dir: profiles,
            passes: 0.into(),
        },
        _ => Meter::Clock,
    };

    // The whole jobs go first, so that a missing program stops the run before the long part.
    let modes = match options.mode {
        Mode::All => vec![Mode::Cli, Mode::Filters, Mode::Scaling],
        mode => vec![mode],
    };
    let run = machine::describe_run()?;
    let mut sections = Vec::new();
    for mode in modes {
        options.mode = mode;
        if options.compile_only && mode == Mode::Cli {
            compile::cli(&options)?;
        } else if options.compile_only {
            roster::load(&options)?;
        } else if mode == Mode::Cli {
            let timings = jobs::run(&options, &run)?;
            results::save(&out.join(mode.file_name()), &timings)?;
            sections.extend(report::of_jobs(&timings));
        } else {
            sections.extend(report::of_races(
                mode,
                &races(&options, &meter, &run, &out)?,
            ));
        }
    }
    if !options.compile_only {
        if !meter.counts_instructions() {
            fs::write(out.join(results::MACHINE_FILE), machine::describe()?)?;
        }
        print!("{}", sections.join("\n"));
    }
    Ok(())
}

/// Starts the harness anew, with what must be there from the start of a process: `malloc`'s
/// setting for huge pages, or Valgrind.
fn restart(options: &Options, profiles: &Path) -> Result<()> {
    let mut words = match options.mode {
        Mode::Instructions => Meter::callgrind_command(profiles),
        _ => Vec::new(),
    };
    words.push(env::current_exe()?.into());
    words.extend(env::args_os().skip(1));
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).arg("--restarted");
    if !options.small_pages {
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    }
    Err(command.exec()).with_context(|| format!("cannot start {}", words[0].display()))
}

/// Runs the races of one mode, and adds each to the saved results as it ends.
fn races(options: &Options, meter: &Meter, run: &str, out: &Path) -> Result<Vec<Timing>> {
    const SCALING: [usize; 6] = [1_000, 10_000, IN_CACHE, 1_000_000, 10_000_000, IN_MEMORY];

    let mut members = roster::load(options)?;
    let (sizes, workloads) = match options.mode {
        Mode::Scaling => {
            members.retain(|member| member.is_at_main_level && member.label.family != VALUES);
            (options.sizes_or(&SCALING), &[Workload::Integers][..])
        }
        Mode::Instructions => (options.sizes_or(&[IN_CACHE]), &*options.workloads),
        _ => (
            options.sizes_or(&[IN_CACHE, IN_MEMORY]),
            &*options.workloads,
        ),
    };
    let mut all = Vec::new();
    for &key_count in sizes {
        for &workload in workloads {
            let race = Race {
                options,
                meter,
                run,
                workload,
                key_count,
            };
            race.run(&members, |timings| {
                results::add(&out.join(options.mode.file_name()), &timings)?;
                all.extend(timings);
                Ok(())
            })?;
        }
    }
    Ok(all)
}
