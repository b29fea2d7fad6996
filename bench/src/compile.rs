//! Compiles what the benchmark needs besides itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::options::{Mode, Options};
use crate::results::{Flags, Side};

/// The `bench` directory of the checkout that the benchmark is run in.
pub fn bench_dir() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let mut candidates = here.ancestors().map(|dir| dir.join("bench"));
    let found = candidates.find(|dir| dir.join("contest").is_dir());
    found.context("run the benchmark inside a checkout of tamis")
}

/// The shared library that holds the contenders of `side`.
pub fn team(side: Side, flags: Flags, options: &Options) -> Result<PathBuf> {
    let bench = bench_dir()?;
    let package = match side {
        Side::Ours => "ours",
        Side::Released => "released",
        Side::Peer => "peers",
        Side::Floor => unreachable!("the floor is part of the harness"),
    };
    // Valgrind knows no AVX-512.
    let (profile, rustflags, target) = match (flags, options.mode) {
        (Flags::Default, _) => ("release", "", "target"),
        (Flags::Native, Mode::Instructions) => ("native", "-Ctarget-cpu=x86-64-v3", "target/v3"),
        (Flags::Native, _) => ("native", "-Ctarget-cpu=native", "target"),
    };
    let target = bench.join(target);

    if !options.no_compile {
        if side == Side::Released {
            let mut extract = Command::new(bench.join("../scripts/released"));
            run(extract.arg(bench.join("target/released")))?;
        }
        let mut cargo = cargo_build(&bench.join(package), &target);
        cargo.args(["--profile", profile]);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", rustflags);
        if side == Side::Peer && flags == Flags::Native {
            cargo.args(["--features", &options.with.join(",")]);
        }
        run(&mut cargo)?;
    }
    let library = libloading::library_filename(format!("tamis_bench_{package}"));
    Ok(target.join(profile).join(library))
}

/// The `tamis` program, built as a user would build it.
pub fn cli(options: &Options) -> Result<PathBuf> {
    let root = bench_dir()?.join("..");
    let target = root.join("target");
    if !options.no_compile {
        run(cargo_build(&root.join("crates/tamis-cli"), &target).arg("--release"))?;
    }
    Ok(target.join("release/tamis"))
}

/// Uses the toolchain that built the harness, as the contenders' interface requires.
fn cargo_build(package: &Path, target: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(package);
    cargo.args(["build", "--quiet", "--target-dir"]).arg(target);
    cargo
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status();
    let status = status.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
