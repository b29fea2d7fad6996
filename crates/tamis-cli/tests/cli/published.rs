//! Lists as they are published: each gets one warning, and the options that it names give the keys.

use crate::common::{Scratch, keys};

const HOSTS: &str = "\
# title
127.0.0.1 localhost
::1 ip6-localhost ip6-loopback
fe80::1%lo0 LocalHost.
0.0.0.0 0.0.0.0

0.0.0.0  a.example\t# why
0.0.0.0 b.example c.example#and why
#0.0.0.0 off.example
";

const ADBLOCK: &str = "\
[Adblock Plus 2.0]
! title
||a.example^
@@||ok.example^
b.example##.banner
||c.example^$third-party
||d.example/ads^
||*.e.example^
||f.example^$important
";

const DIGEST: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

/// Asserts that `list` is warned of by `advice`, and that it then has exactly the keys `expected`.
#[track_caller]
fn assert_cured(list: &str, advice: &str, expected: &str) {
    let dir = Scratch::new();
    dir.pipe(list, "build -o f").succeeds().warns_once(advice);
    dir.pipe(list, "check -c f").succeeds().warns_once(advice);
    dir.pipe(list, "dedup").succeeds().does_not_warn();
    dir.write("list", list);
    dir.shell(&format!("tamis build list -o f --fpr 1e-9 {advice}"))
        .succeeds()
        .does_not_warn();
    assert_eq!(dir.info("f")["keys"], expected.lines().count());
    dir.pipe(expected, "verify f").succeeds();
}

#[test]
fn a_hosts_file() {
    assert_cured(HOSTS, "--format hosts", "a.example\nb.example\nc.example\n");
    let banner = "# A long banner,  \n".repeat(300);
    assert_cured(
        &format!("{banner}127.0.0.1\ta.example\r\n"),
        "--format hosts",
        "a.example",
    );
}

#[test]
fn adblock_rules() {
    let dir = Scratch::new();
    let short = "! title\n||a.example^\n@@||ok.example^\nb.example##.banner\n";
    for rules in [ADBLOCK, short] {
        dir.pipe(rules, "build -o f").warns_once("--format hosts");
    }
    dir.pipe(ADBLOCK, "build -o f --format hosts")
        .warns_once("left out 5 rules")
        .says("line 4: \"@@||ok.example^\"");
    assert!(dir.read("f") == dir.built("a.example\nf.example\n", "--format hosts"));
    assert_eq!(dir.info("f")["keys"], 2);
}

#[test]
fn hosts_also_reads_a_name_a_line() {
    let dir = Scratch::new();
    let list = "# title\n a.example # why\nlocalhost\n*.b.example\n.c.example\n";
    assert!(dir.built(list, "--format hosts") == dir.built(HOSTS, "--format hosts"));
    dir.run("build -o f --format hosts --field 2")
        .fails("--field");
}

#[test]
fn the_words_of_a_note_are_no_names() {
    let dir = Scratch::new();
    let expected = dir.built("a.example\nb.example\n", "--format hosts");
    for mark in ["#", ";", "!", "//"] {
        let note = format!("{mark} as shop.example says\n");
        let list = format!("{note}0.0.0.0 a.example {note}b.example\t{note}");
        dir.pipe(list, "build -o f --format hosts").does_not_warn();
        assert!(dir.read("f") == expected, "{mark}");
    }
}

#[test]
fn a_line_of_several_names_goes_by_any_of_them() {
    let dir = Scratch::new();
    dir.built("b.example\n", "--fpr 1e-9");
    let (both, other) = ("0.0.0.0 a.example b.example\n", "0.0.0.0 c.example\n");
    let hosts = format!("{both}{other}");
    dir.pipe(&hosts, "check built.tamis --format hosts")
        .prints(both);
    dir.pipe(&hosts, "check -v built.tamis --format hosts")
        .prints(other);
    dir.pipe(&hosts, "verify built.tamis --format hosts")
        .prints(&hosts)
        .says("2 of 3 keys");
}

#[test]
fn blank_fields_between_spaces_are_counted() {
    let dir = Scratch::new();
    dir.write(
        "list",
        "0.0.0.0  a.example\n\n0.0.0.0 b.example\n0.0.0.0  c.example\n",
    );
    dir.shell("tamis build list -o f --field 2 --delimiter ' '")
        .warns_once("--delimiter blank")
        .says("on 2 lines");
    dir.pipe("1\ta\n22\t\tb\n", "build -o f --field 2")
        .warns_once("--delimiter blank");
    dir.pipe("1\ta\tx\n2\t\ty\n", "build -o f --field 2")
        .does_not_warn();
}

#[test]
fn lines_of_several_fields() {
    let other = DIGEST.replace('9', "1");
    let sums = format!("{DIGEST}  a.txt\n\\{other}  b\\\\c.txt\n");
    assert_cured(
        &sums,
        "--field 1 --delimiter blank",
        &format!("{DIGEST}\n{other}\n"),
    );
    assert_cured("192.0.2.1\t7\n", "--field 1", "192.0.2.1");
    assert_cured(
        &format!("{DIGEST};a note\n"),
        "--field 1 --delimiter ';'",
        DIGEST,
    );
    assert_cured(
        &format!("{DIGEST}:12\r\n"),
        "--field 1 --delimiter ':'",
        DIGEST,
    );
    assert_cured("1,a.example\n", "--field 2 --delimiter ','", "a.example");
    assert_cured(
        "# ip\tcount\n192.0.2.1\t7\n",
        "--field 1 --comment '#'",
        "192.0.2.1",
    );
}

#[test]
fn comments() {
    assert_cured("a # note\nb\t# note\n", "--comment '#'", "a\nb\n");
    assert_cured("#########\n#Title\n  # more\na#b\n", "--comment '#'", "a#b");
    assert_cured(
        "; DROP\n192.0.2.0/24 ; SBL1\n",
        "--comment ';'",
        "192.0.2.0/24",
    );
    assert_cured("// A title\nco.uk\n", "--comment '//'", "co.uk");

    let dir = Scratch::new();
    let digests = format!("####\n# title\n{DIGEST}\n");
    dir.pipe(&digests, "build -o f --keys hex")
        .fails("--comment '#'");
    assert!(dir.built(&digests, "--keys hex --comment #") == dir.built(DIGEST, "--keys hex"));
    dir.pipe("# a\nb # c\n\nb\n", "dedup --comment #")
        .prints("b # c\n\n");
    dir.pipe("# a\tb\n1\t2\n", "build -o f --field 1")
        .warns_once("--comment '#'");
    dir.shell("tamis dedup --comment ''").fails("--comment");
}

#[test]
fn json_lines() {
    let dir = Scratch::new();
    dir.pipe("{\"url\": \"a\", \"n\": 1}\n", "build -o f")
        .warns_once("--column");
}

#[test]
fn digests_in_upper_case() {
    assert_cured(&DIGEST.to_uppercase(), "--keys hex", DIGEST);
    let dir = Scratch::new();
    dir.pipe(
        format!("sum\n{}\n", DIGEST.to_uppercase()),
        "build -o f --column sum",
    )
    .warns_once("--keys hex");
    dir.pipe(DIGEST.to_uppercase(), "build -o f --ignore-case")
        .does_not_warn();
}

#[test]
fn an_error_page() {
    let dir = Scratch::new();
    let page = "\n<!DOCTYPE html>\n<html>\n  <title>Not found</title>\n</html>\n";
    for options in ["", "--field 1", "--format hosts"] {
        dir.pipe(page, &format!("build -o f {options}"))
            .warns_once("HTML");
    }
}

#[test]
fn many_parts_of_one_shape_get_one_warning() {
    let dir = Scratch::new();
    dir.write("hosts", HOSTS);
    dir.run("build hosts hosts -o f")
        .warns_once("--format hosts");
}

#[test]
fn clean_lists_get_no_warning() {
    let dir = Scratch::new();
    let passwords = format!(
        "#x\n#1dad\n!!!\n||^\n{{\"\n<3\na,b\np;w\n1 2\n{}",
        keys(0..20)
    );
    for list in [
        &passwords,
        "#rust\n#filters\n#ff0000\n",
        "a.example\nb.example\n",
        "192.0.2.1\n192.0.2.0/24\n192.0.2.1:80\n",
        "2001:db8::1\n2001:db8::2\nfe80::1\n",
        "00:1a:2b:3c:4d:5e\n00:1a:2b:3c:4d:5f\n00:1a:2b:3c:4d:60\n",
        "Doe, Jo\nRoe, Al\nPoe, Ed\n",
        "12 Main Street\n3 High Road\n7 Mill Lane\n",
        "1,5\n2,5\n1,000\n",
        "https://a.example/?a=1,b;c#d\nhttps://b.example/?e,f\nhttps://c.example/g,h\n",
        "{123e4567-e89b-12d3-a456-426614174000}\n",
        "2026-01-02 03:04:05\n2026-01-02 03:04:06\n2026-01-02 03:04:07\n",
        DIGEST,
    ] {
        dir.pipe(list, "build -o f").succeeds().does_not_warn();
        assert_eq!(dir.info("f")["keys"], list.lines().count());
    }
}
