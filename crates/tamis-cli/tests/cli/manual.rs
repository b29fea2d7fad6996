//! Help and completions.

use crate::common::Scratch;

const COMMANDS: [&str; 11] = [
    "build",
    "check",
    "get",
    "add",
    "remove",
    "merge",
    "dedup",
    "info",
    "verify",
    "compare",
    "completions",
];

#[test]
fn every_command_has_help_with_examples() {
    let dir = Scratch::new();
    dir.run("").fails("Usage");
    for command in COMMANDS {
        let help = dir.run(&format!("{command} --help")).succeeds().stdout;
        assert!(
            help.split_once("Examples:")
                .unwrap()
                .1
                .contains(&format!("tamis {command}"))
        );
    }
}

/// What `check -v` leaves out includes the false positives, so its output is not all that is new.
#[test]
fn no_example_keeps_the_absent_rows_as_the_new_ones() {
    let help = Scratch::new().run("check --help").succeeds().stdout;
    let pages = [
        include_str!("../../../../docs/cli.md"),
        include_str!("../../../../docs/recipes.md"),
    ];
    for line in pages.into_iter().chain([&*help]).flat_map(str::lines) {
        assert!(
            !(line.contains("check -v") && line.contains(" > ")),
            "{line}"
        );
    }
}

#[test]
fn completions_know_the_options_and_their_values() {
    let script = Scratch::new().run("completions bash").succeeds().stdout;
    assert!(script.contains("--no-verify") && script.contains("auto bloom prefix"));
}
