//! However `dedup --state` is stopped, lines may repeat but none is lost.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use crate::common::{Run, Scratch, TAMIS, keys};

/// The limit only turns a hang into a failure.
#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120));
        thread::sleep(Duration::from_millis(1));
    }
}

fn saved_count(dir: &Scratch) -> u64 {
    match dir.path("seen").exists() {
        true => dir.info("seen")["keys"].as_u64().unwrap(),
        false => 0,
    }
}

#[test]
fn a_kill_or_a_bad_row_leaves_the_last_checkpoint() {
    for is_killed in [true, false] {
        let dir = Scratch::new();
        let mut dedup = dir.start("dedup --keys int --state seen --checkpoint 10ms");
        for count in 1..=2 {
            dedup.send(&format!("{count}\n"));
            assert_eq!(dedup.next_line(), count.to_string());
            wait_until(|| saved_count(&dir) == count);
        }
        if is_killed {
            dedup.signal("KILL");
            assert_eq!(dedup.ends().code, None);
        } else {
            dedup.send("three\n");
            dedup.ends().fails("line 3");
        }
        dir.pipe("1\n2\n3\n", "dedup --state seen").prints("3\n");
    }
}

#[test]
fn without_checkpoints_a_failed_run_saves_nothing() {
    let dir = Scratch::new();
    dir.pipe("1\nx\n", "dedup --keys int --state seen --checkpoint never")
        .fails("seen was not written");
    assert!(dir.names().is_empty());
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let dir = Scratch::new();
    let script = "trap '' INT HUP; exec \"$0\" dedup --state seen";
    let mut child = dir
        .program("sh")
        .args(["-c", script, TAMIS])
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for signal in ["INT", "HUP"] {
        writeln!(child.stdin.as_ref().unwrap(), "{signal}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), signal);
        dir.shell(&format!("kill -{signal} {}", child.id()))
            .succeeds();
    }
    Run::from(child.wait_with_output().unwrap()).succeeds();
    assert_eq!(saved_count(&dir), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn the_state_is_not_saved_while_its_lines_are_unread() {
    let dir = Scratch::new();
    dir.write("list", keys(0..1000));
    for options in ["", "--checkpoint 1ms"] {
        let dedup = format!("tamis dedup list --state seen {options}");
        dir.shell(&format!("({dedup}; echo status $? >&2) | sleep 0.3"))
            .says("seen was not written")
            .says("status 2");
        assert_eq!(dir.names(), ["list"]);
    }
    dir.shell("tamis dedup list --state seen | (sleep 0.3; test ! -e seen && cat)")
        .prints(&keys(0..1000));
    assert_eq!(saved_count(&dir), 1000);
}

#[test]
#[cfg(target_os = "linux")]
fn a_checkpoint_that_waits_for_the_reader_does_not_hold_up_the_input() {
    let dir = Scratch::new();
    let mut command = dir.command("dedup --state seen --checkpoint 1ms");
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // Far more than a pipe holds, and all before any output is read.
    for _ in 0..20 {
        stdin.write_all("a\n".repeat(20_000).as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(2));
    }
    assert_eq!(saved_count(&dir), 0);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "a");
    wait_until(|| saved_count(&dir) == 1);
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_line_that_a_crash_cut_short_does_not_swallow_the_next() {
    let dir = Scratch::new();
    dir.write("out", "ash\nel");
    dir.pipe("elm\n", "dedup -o out").warns_once("cut it short");
    assert_eq!(dir.read("out"), b"ash\nel\nelm\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_the_shell_appends_to_is_mended_too() {
    let dir = Scratch::new();
    for options in ["--state seen", ""] {
        let script = format!("printf part > out; echo partial | tamis dedup {options} >> out");
        dir.shell(&script).warns_once("cut it short");
        assert_eq!(dir.read("out"), b"part\npartial\n");
    }
    dir.shell("{ printf 'first: '; echo a | tamis dedup; } > out");
    assert_eq!(dir.read("out"), b"first: a\n");
    let state = dir.read("seen");
    dir.shell("echo a | tamis dedup --state seen >> seen")
        .fails("plain text");
    assert_eq!(dir.read("seen"), state);
}

#[test]
fn a_table_that_a_crash_cut_short_is_carried_on_or_refused() {
    let (dir, table) = (Scratch::new(), "id,x\n1,\"a,b\"\n");
    for (cut, mended) in [(2, table), (6, "id,x\n1\n1,\"a,b\"\n")] {
        dir.write("out", &table[..cut]);
        dir.pipe(table, "dedup --column id -o out").succeeds();
        assert_eq!(dir.read("out"), mended.as_bytes());
    }
    dir.write("out", &table[..9]);
    dir.pipe(table, "dedup --column id -o out")
        .fails("quoted cell");
    assert_eq!(dir.read("out"), &table.as_bytes()[..9]);
}

#[test]
fn an_output_that_fills_up_loses_no_line() {
    let dir = Scratch::new();
    dir.write("list", keys(0..20_000));
    let dedup = "dedup list --state seen -o out --checkpoint 1ms";
    dir.shell(&format!("trap '' XFSZ; ulimit -f 64; tamis {dedup}"))
        .fails("File too large");
    dir.run(dedup).succeeds();
    assert_has_every_line(&dir, &keys(0..20_000));
}

#[track_caller]
fn assert_has_every_line(dir: &Scratch, input: &str) {
    let output = String::from_utf8(dir.read("out")).unwrap();
    let printed: HashSet<_> = output.lines().collect();
    assert_eq!(input.lines().find(|line| !printed.contains(line)), None);
}

#[test]
fn killed_at_random_and_restarted_on_the_same_input_it_loses_no_line() {
    const KILLS: usize = 12;
    const PIECE: usize = 4096;
    let input = String::from_iter((0..40_000).map(|n| format!("<{}>\n", n - n % 3 * n % 7)));
    let mut seed = 15_u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    for options in ["", "--window 1h", "--window 5000"] {
        let dir = Scratch::new();
        let dedup = format!("dedup --state seen -o out --checkpoint 1ms {options}");
        for kill in 0..KILLS {
            let mut command = dir.command(&dedup);
            let mut child = command.stderr(Stdio::null()).spawn().unwrap();
            // Each run gets further than the last, so that new lines are under way at every kill.
            let share = input.len() / KILLS;
            let (old, new) =
                input.as_bytes()[..kill * share + random(share)].split_at(kill * share);
            let mut stdin = child.stdin.take().unwrap();
            stdin.write_all(old).unwrap();
            if kill == KILLS / 2 {
                wait_until(|| dir.path("seen").exists());
            }
            for piece in new.chunks(PIECE) {
                stdin.write_all(piece).unwrap();
                thread::sleep(Duration::from_micros(random(8000) as u64));
            }
            child.kill().unwrap();
            assert_eq!(child.wait().unwrap().code(), None);
        }
        assert!(saved_count(&dir) > 0);
        dir.pipe(&input, &dedup).succeeds();
        assert_has_every_line(&dir, &input);
    }
}

#[test]
fn lines_are_not_appended_to_a_compressed_file_or_a_filter() {
    let dir = Scratch::new();
    for contents in [crate::common::gzip(b"old\n"), dir.built("old\n", "")] {
        dir.write("out", &contents);
        dir.pipe("", "dedup -o out").fails("plain text");
        assert_eq!(dir.read("out"), contents);
    }
    dir.pipe("", "dedup -o new.gz").fails("plain text");
}

#[test]
fn a_file_whose_end_cannot_be_seen_is_refused() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    let dir = Scratch::new();
    dir.shell("printf part > out; chmod 222 out; chmod 777 .; cp \"$(command -v tamis)\" tamis")
        .succeeds();
    let mut shell = dir.program("sh");
    shell.args(["-c", "./tamis dedup --state seen >> out"]);
    // Root may read any file.
    if dir.path("out").metadata().unwrap().uid() == 0 {
        shell.uid(65534);
    }
    crate::common::Run::of(&mut shell, b"partial\n").fails("with -o");
    assert_eq!(dir.path("out").metadata().unwrap().len(), 4);
    assert!(!dir.path("seen").exists());
}
