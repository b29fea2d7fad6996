//! Builds what the benchmark needs besides itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const BENCH_DIR: &str = env!("CARGO_MANIFEST_DIR");

/// Builds the peers for this very CPU, and returns the shared library.
pub fn build_peers(with_sux: bool) -> Result<PathBuf> {
    let features = if with_sux { "parquet,sux" } else { "parquet" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args([
            "build",
            "--package",
            "tamis-bench-peers",
            "--profile",
            "peers",
        ])
        .args(["--features", features])
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=native");
    let target = run_in(Path::new(BENCH_DIR), cargo)?;
    Ok(target
        .join("peers")
        .join(libloading::library_filename("tamis_bench_peers")))
}

/// Builds the `tamis` program as a user would, and returns it.
pub fn build_cli() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--package", "tamis-cli", "--release"]);
    Ok(run_in(&Path::new(BENCH_DIR).join(".."), cargo)?.join("release/tamis"))
}

/// Returns the target directory.
fn run_in(workspace: &Path, mut cargo: Command) -> Result<PathBuf> {
    let target = workspace.join("target");
    cargo
        .current_dir(workspace)
        .arg("--target-dir")
        .arg(&target);
    let status = cargo.status().context("cannot start cargo")?;
    ensure!(status.success(), "{cargo:?} failed");
    Ok(target)
}
