//! What `get` prints.

use serde_json::{Value, json};

use crate::common::Scratch;

const AWKWARD: &str = "a,b;c|\"d\"\te\r\nf \\ #é";

/// A directory with the filter `f`, in which `ash` has `value`.
fn with_value(value: impl Into<Value>) -> Scratch {
    let (dir, row) = (Scratch::new(), json!({ "k": "ash", "v": value.into() }));
    dir.pipe(
        row.to_string(),
        "build -o f --column k --value v --fpr 1e-9",
    )
    .succeeds();
    dir
}

#[test]
fn each_shape_of_row_gains_one_field() {
    let dir = with_value(7);
    for (options, input, output) in [
        ("", "ash\r\nelm\n\nash", "ash\t7\r\nash\t7\n"),
        ("--field 2", "1\tash\n", "1\tash\t7\n"),
        ("--field 1 --delimiter :", "ash:1\n", "ash:1\t7\n"),
        ("--field 1 --delimiter ;", "ash;1\n", "ash;1;7\n"),
        ("--column k", "k\nash\n", "k\tvalue\nash\t7\n"),
        (
            "--column k",
            "k;Value\r\nelm;1\r\nash;\"a\nb\"\r\n",
            "k;Value;value_2\r\nash;\"a\nb\";7\r\n",
        ),
        (
            "--column k",
            "k,a,b\nash,1\nash,1,2,,\n",
            "k,a,b,value\nash,1,,7\nash,1,2,7,,\n",
        ),
        (
            "--column k --comment #",
            "# k,a\nash,1 # why\n",
            "# k,a,value\nash,1,7 # why\n",
        ),
        (
            "--column k",
            "{\"k\":\"ash\",\"value\":{}} \r\n",
            "{\"k\":\"ash\",\"value\":{},\"tamis_value\":7} \r\n",
        ),
        (
            "--column k --comment #",
            "{\"k\":\"ash\"} # {}\n",
            "{\"k\":\"ash\",\"tamis_value\":7} # {}\n",
        ),
        (
            "--column k",
            "[{\"k\":\"ash\",\"tamis_value\":1}]",
            "{\"k\":\"ash\",\"tamis_value\":1,\"tamis_value_2\":7}\n",
        ),
        (
            "",
            "[\"ash\", \"elm\"]",
            "{\"key\":\"ash\",\"tamis_value\":7}\n",
        ),
    ] {
        dir.pipe(input, &format!("get f {options}"))
            .succeeds()
            .prints(output);
    }
    dir.pipe("elm\n", "get f").exits(1).prints("");
    dir.pipe("ash\n", "check f").prints("ash\n");
}

#[test]
fn a_value_stays_one_field_whatever_it_holds() {
    let dir = with_value(AWKWARD);
    dir.pipe("ash\n", "get f")
        .prints("ash\ta,b;c|\"d\"\\te\\r\\nf \\\\ #é\n");
    dir.pipe("k,x\nash,1\n", "get f --column k --no-quotes")
        .prints("k,x,value\nash,1,a\\u002cb;c|\"d\"\\te\\r\\nf \\\\ #é\n");
    for delimiter in [',', ';', '\t', '|'] {
        let table = dir
            .pipe(
                format!("k{delimiter}x\nash{delimiter}1\n"),
                "get f --column k",
            )
            .stdout;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter as u8)
            .from_reader(table.as_bytes());
        assert_eq!(reader.headers().unwrap(), vec!["k", "x", "value"]);
        assert_eq!(
            reader.records().next().unwrap().unwrap(),
            vec!["ash", "1", AWKWARD]
        );
    }
    let line = dir.pipe("{\"k\":\"ash\"}", "get f --column k").stdout;
    assert_eq!(
        line.parse::<Value>().unwrap(),
        json!({ "k": "ash", "tamis_value": AWKWARD })
    );
}

#[test]
fn a_value_cannot_be_a_formula_in_a_table() {
    for (value, cell) in [
        ("=1+2", "'=1+2"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-A1", "'-A1"),
        ("-1.5", "-1.5"),
        ("-", "-"),
    ] {
        let dir = with_value(value);
        dir.pipe("k,x\nash,1\n", "get f --column k")
            .prints(&format!("k,x,value\nash,1,\"{cell}\"\n"));
        dir.pipe("k,x\nash,1\n", "get f --column k --allow-formulas")
            .prints(&format!("k,x,value\nash,1,\"{value}\"\n"));
        dir.pipe("ash\n", "get f")
            .prints(&format!("ash\t{value}\n"));
    }
}

#[test]
fn a_value_cannot_steer_a_terminal() {
    let dir = with_value("\u{1b}[2J\u{9b}\u{202e}");
    for (input, options) in [
        ("ash", ""),
        ("k,x\nash,1", "--column k"),
        ("{\"k\":\"ash\"}", "--column k"),
    ] {
        let printed = dir.pipe(input, &format!("get f {options}")).stdout;
        assert!(printed.contains(r"\u001b[2J\u009b\u202e"), "{printed:?}");
    }
}

#[test]
fn a_slow_pipe_is_answered_at_once() {
    let dir = with_value("tree");
    let mut get = dir.start("get f");
    get.send("ash\n");
    assert_eq!(get.next_line(), "ash\ttree");
    get.close().succeeds();
}

#[test]
fn a_filter_without_values_is_refused() {
    let dir = Scratch::new();
    dir.built("ash\n", "");
    for command in ["get built.tamis", "verify built.tamis --field 1 --value 2"] {
        dir.pipe("ash\t1\n", command).fails("has no values");
    }
}

#[test]
fn help_and_completions_know_of_values() {
    let dir = Scratch::new();
    let script = dir.run("completions bash").succeeds().stdout;
    for words in ["--label-inputs", "first max join", "tamis,get"] {
        assert!(script.contains(words), "{words}");
    }
    let help = dir.run("get --help").stdout;
    assert!(help.contains("then a valid one") && help.contains("Examples:"));
}
