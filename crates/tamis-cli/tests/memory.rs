//! Builds under `--memory`. A binary of its own, as a child's peak memory includes its parent's.

#![cfg(target_os = "linux")]

mod common;

use std::io::{self, BufWriter, Read, Write};

use common::Scratch;
use wait4::Wait4;

const KEY_COUNT: u64 = 20_000_000;
const CAP_BYTES: u64 = 64 << 20;

fn feed(input: impl Write, keys: impl Iterator<Item = u64>) -> io::Result<()> {
    let (mut input, mut digits) = (BufWriter::new(input), itoa::Buffer::new());
    for key in keys {
        input.write_all(digits.format(key).as_bytes())?;
        input.write_all(b"\n")?;
    }
    input.flush()
}

/// Runs `tamis` on `keys`, and returns its peak resident memory or its error message.
fn peak_bytes(
    dir: &Scratch,
    arguments: &str,
    keys: impl Iterator<Item = u64>,
) -> Result<u64, String> {
    let mut child = dir.command(arguments).spawn().unwrap();
    let fed = feed(child.stdin.take().unwrap(), keys);
    let mut stderr = String::new();
    child
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut stderr)
        .unwrap();
    let usage = child.wait4().unwrap();
    if fed.is_ok() && usage.status.success() {
        Ok(usage.rusage.maxrss)
    } else {
        Err(stderr)
    }
}

fn assert_capped_build_equals_uncapped(keys: impl Iterator<Item = u64> + Clone) -> Scratch {
    let dir = Scratch::new();
    let peak = peak_bytes(
        &dir,
        "build --keys int -o capped --memory 64M",
        keys.clone(),
    )
    .unwrap();
    assert!(peak < CAP_BYTES, "{peak} bytes");
    peak_bytes(&dir, "build --keys int -o free --memory 1T", keys).unwrap();
    dir.shell("cmp capped free").succeeds();
    assert_eq!(dir.names(), ["capped", "free"]);
    dir
}

#[test]
fn distinct_keys_build_under_the_cap() {
    let dir = assert_capped_build_equals_uncapped(0..KEY_COUNT);
    assert_eq!(dir.info("capped")["keys"], KEY_COUNT);
    let peak = peak_bytes(&dir, "verify capped", 0..KEY_COUNT).unwrap();
    assert!(
        peak < CAP_BYTES,
        "reading takes constant memory, not {peak} bytes"
    );
}

#[test]
fn one_key_many_times_builds_under_the_cap() {
    let dir = assert_capped_build_equals_uncapped((0..KEY_COUNT).map(|_| 7));
    assert_eq!(dir.info("capped")["keys"], 1);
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
        let arguments = format!("build --keys int -o f --memory 64M {options}");
        let message = peak_bytes(&dir, &arguments, 0..KEY_COUNT).unwrap_err();
        assert!(message.contains("line"), "{message}");
        assert!(dir.names().is_empty());
    }
}

#[test]
fn no_spill_survives_a_failure_or_an_interrupt() {
    let dir = Scratch::new();
    let build = "tamis build --keys int -o f --memory 64M";
    dir.shell(&format!(
        "trap '' XFSZ; ulimit -f 8; seq {KEY_COUNT} | {build}"
    ))
    .fails("File too large");
    dir.shell(&format!("seq {KEY_COUNT} | TMPDIR=absent {build}"))
        .fails("absent");

    let mut child = dir.command(&build["tamis".len()..]).spawn().unwrap();
    feed(child.stdin.as_ref().unwrap(), 0..KEY_COUNT / 2).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(dir.names().is_empty());
}
