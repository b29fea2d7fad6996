use crate::common::{Scratch, assert_rate, keys};

#[test]
fn every_kind_gets_a_row_with_its_measured_rate() {
    let run = Scratch::new()
        .pipe(keys(0..20_000).repeat(2), "compare")
        .succeeds();
    assert!(
        run.stdout.starts_with("20,000 distinct keys"),
        "{}",
        run.stdout
    );
    for kind in [
        "bloom",
        "prefix",
        "growing",
        "fuse",
        "threshold",
        "line",
        "quotient",
        "window",
    ] {
        let row = run
            .stdout
            .lines()
            .find(|row| row.starts_with(kind))
            .unwrap();
        let percents = row
            .split_whitespace()
            .filter_map(|cell| cell.strip_suffix('%'));
        let rates: Vec<f64> = percents
            .map(|cell| cell.parse::<f64>().unwrap() / 100.0)
            .collect();
        assert_rate((rates[1] * 1e6) as u64, 1_000_000, rates[0]);
    }
    let smallest = run
        .stdout
        .lines()
        .find(|row| row.starts_with("Smallest:"))
        .unwrap();
    assert!(smallest.ends_with(" line"), "{smallest}");
    let removing = run.stdout.lines().find(|row| row.starts_with("To remove"));
    assert!(removing.unwrap().ends_with(" quotient"));
}

#[test]
fn a_kind_that_cannot_meet_the_rate_says_so() {
    let dir = Scratch::new();
    let run = dir.pipe(keys(0..100), "compare --fpr 1e-3").succeeds();
    assert!(
        run.stdout
            .lines()
            .any(|row| row.starts_with("prefix") && row.contains("not built"))
    );
    dir.pipe("a\n", "compare --fpr 1e-30")
        .fails("no kind of filter");
    dir.run("compare").fails("no keys");
}
