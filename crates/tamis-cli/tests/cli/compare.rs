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
    assert_eq!(advised(&run.stdout, "Smallest"), ["line"]);
    assert_eq!(advised(&run.stdout, "For "), ["line", "bloom", "quotient"]);
}

/// The kinds at the ends of the rows that begin with `start`.
fn advised<'a>(report: &'a str, start: &str) -> Vec<&'a str> {
    let rows = report.lines().filter(|row| row.starts_with(start));
    rows.filter_map(|row| row.rsplit(' ').next()).collect()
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
