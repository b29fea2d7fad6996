//! Builds under `--memory`. A binary of its own, as a child's peak memory includes its parent's.

#![cfg(target_os = "linux")]

mod common;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;

use common::{Scratch, gzip, zstd};
use wait4::Wait4;

const KEY_COUNT: u64 = 20_000_000;
const DISTINCT_KEYS: &str = "seq 20000000";
const ONE_KEY: &str = "yes 7 | head -n 20000000";
const CAP_BYTES: u64 = 64 << 20;

/// Pipes the output of `script` into `tamis`, and returns its peak resident memory or its message.
fn peak_bytes(dir: &Scratch, script: &str, arguments: &str) -> Result<u64, String> {
    let mut keys = dir.program("sh").args(["-c", script]).spawn().unwrap();
    let mut child = dir
        .command(arguments)
        .stdin(keys.stdout.take().unwrap())
        .spawn()
        .unwrap();
    let stderr = io::read_to_string(child.stderr.take().unwrap()).unwrap();
    let usage = child.wait4().unwrap();
    keys.wait().unwrap();
    if usage.status.success() {
        Ok(usage.rusage.maxrss)
    } else {
        Err(stderr)
    }
}

fn assert_capped_build_equals_uncapped(keys: &str, options: &str) -> Scratch {
    let (dir, build) = (Scratch::new(), format!("build --keys int {options}"));
    let capped = peak_bytes(&dir, keys, &format!("{build} -o capped --memory 64M")).unwrap();
    assert!(capped < CAP_BYTES, "{capped} bytes");
    peak_bytes(&dir, keys, &format!("{build} -o free --memory 1T")).unwrap();
    dir.shell("cmp capped free").succeeds();
    assert_eq!(dir.names(), ["capped", "free"]);
    dir
}

#[test]
fn distinct_keys_build_under_the_cap() {
    let dir = assert_capped_build_equals_uncapped(DISTINCT_KEYS, "");
    assert_eq!(dir.info("capped")["keys"], KEY_COUNT);
    let peak = peak_bytes(&dir, DISTINCT_KEYS, "verify capped").unwrap();
    assert!(
        peak < CAP_BYTES,
        "reading takes constant memory, not {peak} bytes"
    );
}

#[test]
fn keys_with_values_build_under_the_cap() {
    // Each key is its own value. Keys and values alone would take 96 MB.
    let dir = assert_capped_build_equals_uncapped("seq 8000000", "--field 1 --value 1");
    dir.pipe("1\n7654321\n", "get capped")
        .prints("1\t1\n7654321\t7654321\n");
}

#[test]
fn a_build_spills_under_a_limit_on_its_address_space() {
    // The hashes alone would take 160 MB.
    for limit in ["-v 150000", "-d 150000"] {
        let dir = Scratch::new();
        let build = format!("ulimit {limit}; {DISTINCT_KEYS} | tamis build --keys int -o f");
        dir.shell(&build).succeeds();
        assert_eq!(dir.info("f")["keys"], KEY_COUNT);
    }
}

#[test]
fn one_key_many_times_builds_under_the_cap() {
    let dir = assert_capped_build_equals_uncapped(ONE_KEY, "");
    assert_eq!(dir.info("capped")["keys"], 1);
}

#[test]
fn without_a_cap_memory_follows_the_distinct_keys() {
    let dir = Scratch::new();
    let three_keys = "yes \"$(seq 3)\" | head -n 20000000";
    let peak = peak_bytes(&dir, three_keys, "build -o f").unwrap();
    // The hashes of all the lines would take 160 MB.
    assert!(peak < CAP_BYTES, "{peak} bytes");
    assert_eq!(dir.info("f")["keys"], 3);
}

#[test]
fn another_kind_fails_and_names_the_line_filter() {
    let dir = Scratch::new();
    for options in [
        "--kind fuse",
        "--kind threshold",
        "--kind bloom",
        "--capacity 1G",
    ] {
        let build = format!("{DISTINCT_KEYS} | tamis build --keys int -o f --memory 32M {options}");
        dir.shell(&build).fails("memory cap").says("line filter");
        assert!(dir.names().is_empty());
    }
}

#[test]
fn no_spill_survives_a_failure_or_a_kill() {
    let dir = Scratch::new();
    let build = "build --keys int -o f --memory 32M";
    dir.shell(&format!(
        "trap '' XFSZ; ulimit -f 8; {DISTINCT_KEYS} | tamis {build}"
    ))
    .fails("File too large");
    dir.shell(&format!("{DISTINCT_KEYS} | TMPDIR=absent tamis {build}"))
        .fails("absent (TMPDIR)");

    // More hashes than fit under the cap, and then an input that stays open.
    let mut child = dir.command(build).spawn().unwrap();
    let input = OwnedFd::from(child.stdin.take().unwrap());
    let fed = dir
        .program("seq")
        .arg("5000000")
        .stdout(input.try_clone().unwrap())
        .status();
    assert!(fed.unwrap().success());
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert!(dir.names().is_empty());
}

#[test]
fn a_small_file_that_unpacks_to_endless_lines_is_refused_under_the_cap() {
    let dir = Scratch::new();
    let lines = "a\n".repeat(1 << 19);
    // The fast level of gzip does not pack tightly enough to pass the limit.
    let tight_gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    for pack in [tight_gzip, zstd, common::xz, common::bzip2] {
        dir.write("bomb", pack(lines.as_bytes()).repeat(512));
        let mut child = dir.command("build bomb -o f --memory 32M").spawn().unwrap();
        let stderr = io::read_to_string(child.stderr.take().unwrap()).unwrap();
        let peak = child.wait4().unwrap().rusage.maxrss;
        assert!(stderr.contains("limit of 500 times"), "{stderr}");
        assert!(peak < 32 << 20, "{peak}");
    }
}

#[test]
fn a_small_file_that_unpacks_to_an_endless_line_is_refused_under_the_cap() {
    let dir = Scratch::new();
    let line = vec![b'a'; 4 << 20];
    for member in [gzip(&line), zstd(&line)] {
        // Four gibibytes, of which the first 16 MiB are read.
        // Written in pieces, since a child's peak memory includes its parent's.
        let mut bomb = File::create(dir.path("bomb")).unwrap();
        (0..1024).for_each(|_| bomb.write_all(&member).unwrap());
        for options in ["", "--column k", "--format hosts --skip-bad"] {
            let build = format!("build bomb -o f --memory 32M {options}");
            let mut child = dir.command(&build).spawn().unwrap();
            let stderr = io::read_to_string(child.stderr.take().unwrap()).unwrap();
            let usage = child.wait4().unwrap();
            assert_eq!(usage.status.code(), Some(2));
            let is_named = stderr.contains("limit of 16 MiB") || stderr.contains("no column");
            assert!(is_named, "{stderr}");
            assert!(usage.rusage.maxrss < 32 << 20, "{}", usage.rusage.maxrss);
        }
    }
}
