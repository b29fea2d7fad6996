use crate::common::{Scratch, keys};

#[test]
fn each_line_is_printed_the_first_time() {
    let dir = Scratch::new();
    dir.pipe("b\na\n\nb\r\n\n a\na\nc", "dedup")
        .succeeds()
        .prints("b\na\n\n\n a\nc\n")
        .says("4 of 6")
        .says("the chance that any new one was dropped");
    dir.pipe("1,x\n2,x\n3,y\n", "dedup --field 2 --delimiter ,")
        .prints("1,x\n3,y\n");
    dir.run("dedup").succeeds().prints("");
}

#[test]
fn the_summary_bounds_the_new_lines_dropped() {
    let dir = Scratch::new();
    let run = dir
        .pipe(keys(0..300_000).repeat(2), "dedup --fpr 1%")
        .succeeds();
    let numbers: Vec<u64> = run
        .stdout
        .lines()
        .map(|line| line[4..].parse().unwrap())
        .collect();
    assert!(numbers.is_sorted_by(|a, b| a < b));
    let dropped = 300_000.0 - numbers.len() as f64;
    let stated = run
        .stderr
        .split_once("at most ")
        .unwrap()
        .1
        .split(' ')
        .next()
        .unwrap();
    let stated: f64 = stated.replace(',', "").parse().unwrap();
    assert!(
        dropped > 0.0 && dropped <= stated + 5.0 * stated.sqrt(),
        "{dropped}: {}",
        run.stderr
    );
    assert!(stated <= 3000.0);
}

#[test]
fn state_carries_on_across_runs() {
    let dir = Scratch::new();
    dir.pipe("a\nb\n", "dedup --state seen --fpr 1e-8")
        .prints("a\nb\n");
    dir.pipe("b\nc\n", "dedup --state seen").prints("c\n");
    dir.pipe("a\nc\nd\n", "dedup --state seen --fpr 1e-8")
        .prints("d\n");
    dir.pipe("e\n", "dedup --state seen --fpr 1%")
        .fails("--fpr")
        .prints("");
    dir.pipe("a\nd\ne\n", "check seen").prints("a\nd\n");
}

#[test]
fn state_brings_its_key_rules_and_must_be_able_to_grow() {
    let dir = Scratch::new();
    dir.run("build -o seen --kind growing --ignore-case")
        .succeeds();
    dir.pipe("a\nA\n", "dedup --state seen").prints("a\n");
    dir.run("build -o fixed").succeeds();
    dir.start("dedup --state fixed")
        .ends()
        .fails("--kind growing");
    assert!(!dir.path("fixed.lock").exists());
    dir.start("dedup --state absent/seen")
        .ends()
        .fails("cannot write");
}

#[test]
fn a_signal_during_a_blocked_read_saves_the_state() {
    for signal in ["INT", "TERM"] {
        let dir = Scratch::new();
        let mut dedup = dir.start("dedup --state seen");
        dedup.send("a\nunfinished");
        assert_eq!(dedup.next_line(), "a");
        dedup.signal(signal);
        assert_eq!(dedup.ends().code, None);
        dir.pipe("a\nunfinished\n", "dedup --state seen")
            .prints("unfinished\n");
    }
}

#[test]
fn a_signal_in_a_busy_stream_saves_exactly_what_was_printed() {
    let dir = Scratch::new();
    dir.shell(
        "seq 1000000000 | sh -c 'echo $$ > pid; exec tamis dedup --state seen' |
         { read first; echo $first; kill $(cat pid); cat; } > printed",
    )
    .says("kept");
    dir.run("verify seen printed").succeeds();
    let printed = dir.read("printed");
    let line_count = printed.iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(dir.info("seen")["keys"], line_count);
}

#[test]
fn state_is_not_saved_after_an_error() {
    let dir = Scratch::new();
    dir.pipe("a\n", "dedup --state seen").succeeds();
    let before = dir.read("seen");
    dir.write("list", keys(0..200_000));
    dir.shell("tamis dedup list --state seen | head -n 1")
        .says("seen was not written");
    dir.pipe(b"\0", "dedup list - --state seen")
        .fails("seen was not written");
    if cfg!(target_os = "linux") {
        dir.shell("tamis dedup list --state seen > /dev/full")
            .fails("No space left");
    }
    assert!(dir.read("seen") == before);
}
