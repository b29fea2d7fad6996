use crate::common::{Scratch, keys};

fn with_filter() -> Scratch {
    let dir = Scratch::new();
    dir.pipe("a\nb\n", "build -o f --fpr 1e-9").succeeds();
    dir
}

#[test]
fn matching_lines_are_printed_unchanged() {
    let dir = with_filter();
    dir.pipe("b\r\nc\r\na\nb", "check f")
        .succeeds()
        .prints("b\r\na\nb\n");
    dir.pipe("1\ta\tx\n2\tc\ty\n", "check f --field 2")
        .succeeds()
        .prints("1\ta\tx\n");
    dir.pipe("c\n", "check f").exits(1).prints("");
}

#[test]
fn blank_lines_never_match_and_pass_through_an_inverted_check() {
    let dir = with_filter();
    dir.pipe("\n \n", "check f").exits(1).prints("");
    dir.pipe("a\n\nc\n \nb\n", "check -v f")
        .succeeds()
        .prints("\nc\n \n");
    dir.pipe("a\n\nc\n \nb\n", "check -vc f")
        .succeeds()
        .prints("3\n");
    dir.pipe("a\nb\n", "check -v f").exits(1).prints("");
}

#[test]
fn count_and_quiet_follow_grep() {
    let dir = with_filter();
    dir.pipe("a\nc\na\n", "check -c f").succeeds().prints("2\n");
    dir.pipe("c\n", "check -c f").exits(1).prints("0\n");
    dir.pipe("c\n", "check -q f").exits(1).prints("");
    dir.pipe("a\n", "check -qc f").succeeds().prints("");
    let mut check = dir.start("check -q f");
    check.send("a\n");
    check.ends().succeeds();
}

#[test]
fn the_rows_before_a_bad_one_are_answered() {
    let dir = Scratch::new();
    dir.pipe("1\n", "build -o f --keys int").succeeds();
    for (rows, options, printed) in [
        ("1\none\n1\n", "", "1\n"),
        ("a\t1\nb\n", "--field 2", "a\t1\n"),
        ("id,key\na,1\nb,1,c\n", "--column key", "id,key\na,1\n"),
    ] {
        dir.pipe(rows, &format!("check f {options}"))
            .fails("line")
            .prints(printed);
        dir.pipe(rows, &format!("check -q f {options}")).succeeds();
    }
}

#[test]
fn inputs_without_a_final_newline_stay_apart() {
    let dir = with_filter();
    dir.write("first", "a");
    dir.write("last", "a");
    dir.pipe("b", "check f first - last")
        .succeeds()
        .prints("a\nb\na\n");
}

#[test]
fn a_slow_pipe_is_answered_line_by_line() {
    let dir = with_filter();
    let mut check = dir.start("check f");
    check.send("a\n");
    assert_eq!(check.next_line(), "a");
    check.send("c\nb\na");
    assert_eq!(check.next_line(), "b");
    check.close().succeeds();

    let mut check = dir.start("check f --column key");
    check.send("id,key\n");
    assert_eq!(check.next_line(), "id,key");
    check.send("1,a\n2,\"b");
    assert_eq!(check.next_line(), "1,a");
    check.send("\"\n");
    assert_eq!(check.next_line(), "2,\"b\"");
    check.close().succeeds();
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let dir = with_filter();
    dir.write("list", keys(0..200_000));
    for command in ["check -v f list", "dedup list"] {
        let run = dir.shell(&format!("(tamis {command}; echo $? >&2) | head -n 1"));
        assert_eq!(run.prints("key-0\n").stderr, "0\n");
    }
}

#[test]
fn the_filter_may_come_through_a_pipe() {
    let dir = with_filter();
    dir.write("list", "a\nc\n");
    dir.shell("cat f | tamis check /dev/stdin list")
        .succeeds()
        .prints("a\n");
}

#[test]
fn a_list_and_a_filter_in_the_wrong_places_are_named() {
    let dir = with_filter();
    dir.write("list", "a\n");
    dir.run("check list f").fails("list: not a tamis filter");
    dir.run("check f f")
        .fails("f: this is a tamis filter, not a list");
    dir.run("check . list").fails("is a directory");
    dir.run("check absent list").fails("absent: No such file");
}

#[test]
fn output_into_an_input_is_refused() {
    let dir = with_filter();
    dir.write("list", "a\n");
    for command in ["check f list", "dedup list"] {
        dir.shell(&format!("tamis {command} >> list"))
            .fails("both an input and the output");
        assert_eq!(dir.read("list"), b"a\n");
    }
}

#[test]
fn no_verify_skips_the_checksum_of_the_payload() {
    let dir = Scratch::new();
    let mut bytes = dir.built(keys(0..10_000), "--kind bloom");
    let middle = bytes.len() / 2;
    bytes[middle..middle + 8].fill(0xff);
    dir.write("f", bytes);
    dir.pipe("key-1\n", "check f").fails("checksum");
    dir.pipe("key-1\n", "check f --no-verify")
        .succeeds()
        .prints("key-1\n");
}

#[test]
fn filters_from_the_library_are_asked_by_their_own_key_type() {
    use tamis::{Builder, Filter};

    let dir = Scratch::new();
    let builder = Builder::new().fpr(1e-9);
    builder
        .build(&[42i8, -1])
        .unwrap()
        .save(dir.path("ints"))
        .unwrap();
    dir.pipe("42\n43\n-1\n", "check ints")
        .succeeds()
        .prints("42\n-1\n");
    builder
        .build(&["42"])
        .unwrap()
        .save(dir.path("text"))
        .unwrap();
    dir.pipe("42\n042\n", "check text")
        .succeeds()
        .prints("42\n");
}

#[test]
fn threads_change_nothing_in_what_is_printed() {
    let dir = Scratch::new();
    dir.built(keys(0..200_000).replace("7\n", "7x\n"), "--fpr 1e-9");
    let list = keys(0..200_000) + "late \n";
    let rows = |format: fn(&str) -> String| list.lines().map(format).collect::<String>();
    dir.write("lines", &list);
    dir.write(
        "csv",
        format!("n,k\n{}", rows(|key| format!("\"a\n\"\"\",{key}\n"))),
    );
    dir.write("json", rows(|key| format!("{{\"k\":\"{key}\"}}\n")));
    for (input, late_line) in [
        ("lines lines", 200_001),
        ("csv --column k", 400_002),
        ("json --column k", 200_001),
    ] {
        let [one, several] = [1, 4].map(|threads| {
            let run = dir.run(&format!("check -v built.tamis {input} --threads {threads}"));
            run.succeeds().warns_once(&format!("line {late_line}:"))
        });
        assert!(one.stdout == several.stdout);
        let copies = input.matches("lines").count().max(1);
        assert_eq!(several.stdout.matches("key-").count(), 20_000 * copies);
    }
}

#[test]
fn threads_stop_at_the_first_bad_row_or_match() {
    let dir = Scratch::new();
    dir.pipe("1\n2\n", "build -o f --keys int").succeeds();
    let absent = "1000000\n".repeat(200_000);
    dir.write("list", format!("{absent}1\nx\n2\n{absent}y\n"));
    dir.run("check f list")
        .fails("list: line 200002")
        .prints("1\n");
    dir.run("check -q f list").succeeds();
    dir.run("check f list --threads 0").fails("--threads");
}
