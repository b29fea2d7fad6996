//! `--keys` for the types of tables, and keys of several fields or columns.

use crate::common::Scratch;

const ORDERS: &str = "day,user,price\n2024-03-01,7,19.90\n2024-03-02,,5\n2024-03-02,8,0.50\n";

fn with_orders() -> Scratch {
    let dir = Scratch::new();
    dir.write("orders.csv", ORDERS);
    dir.run("build orders.csv --column day --column user --keys date,int --fpr 1e-9 -o f")
        .succeeds()
        .does_not_warn();
    dir
}

#[test]
fn a_key_of_several_parts_is_the_same_in_every_format() {
    let dir = with_orders();
    assert_eq!(dir.info("f")["key_type"], "date,int");
    assert_eq!(dir.info("f")["keys"], 2);
    for (member, others, options) in [
        ("2024-03-01\t+07\n", "2024-03-01\t8\n", ""),
        (
            "7;x;2024-03-01\n",
            "8;x;2024-03-01\n;x;2024-03-02\n",
            "--field 3,1 --delimiter ;",
        ),
        (
            "{\"u\":{\"id\":8},\"d\":\"2024-03-02\"}\n",
            "{\"d\":\"2024-03-02\"}\n{\"u\":{\"id\":\"\"},\"d\":\"2024-03-02\"}\n",
            "--column d --column u.id",
        ),
    ] {
        dir.pipe(format!("{others}{member}"), &format!("check f {options}"))
            .succeeds()
            .prints(member);
    }
}

#[test]
fn parts_are_text_by_default_and_do_not_run_together() {
    let run = Scratch::new().pipe("ab\tc\t1\na\tbc\t2\nab\tc\t3\n", "dedup --field 1,2");
    run.prints("ab\tc\t1\na\tbc\t2\n");
}

#[test]
fn a_mismatch_is_an_error_that_says_where() {
    let dir = with_orders();
    dir.run("check f orders.csv --column day")
        .fails("date,int keys, so give --column or --field for 2 parts, not 1");
    dir.run("check f orders.csv --column day --column price")
        .fails("line 2: \"19.90\" is not an integer");
    dir.run("check f orders.csv --column day --column id")
        .fails("no column \"id\"");
    dir.pipe("2024-03-01,7\n", "check f")
        .fails("a tab between its parts");
    dir.run("build orders.csv --keys date,float -o g")
        .fails("unknown key type \"float\"");
}

#[test]
fn a_bad_part_skips_its_whole_row() {
    let rows = "2024-03-01\tx\n2024-03-01\n2024-03-01\t7\n";
    with_orders()
        .pipe(rows, "check f --field 1,2 --skip-bad")
        .prints("2024-03-01\t7\n")
        .says("skipped 2 malformed rows");
}

#[test]
fn the_first_timestamp_settles_whether_there_is_a_zone() {
    let (dir, zoned, local) = (Scratch::new(), "2024-03-01T12:00Z\n", "2024-03-01 12:00\n");
    for (first, other, key_type) in [(zoned, local, "timestamptz"), (local, zoned, "timestamp")] {
        dir.pipe(first, "build --keys timestamp -o f").succeeds();
        assert_eq!(dir.info("f")["key_type"], key_type);
        dir.pipe(other, "check f").fails("a zone");
        dir.pipe([first, other].concat(), "build --keys timestamp -o g")
            .fails("line 2");
    }
}

#[test]
fn only_a_text_part_is_doubted_for_its_spaces() {
    let dir = Scratch::new();
    let build = "build --field 1,2 --delimiter , --keys text,int -o f";
    dir.pipe("ash, 7\n", build).succeeds().does_not_warn();
    dir.pipe("ash ,7\n", build).warns_once("--trim");
}
