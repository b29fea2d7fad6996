//! Building filters with values, and verifying them.

use std::fmt::Write;
use std::fs::File;
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use tamis::{AnyFilter, Filter};

use crate::common::{Scratch, gzip};

const CLEAN: &str = "ash\t7\nelm\t1200\n";
const FIELDS: &str = "--field 1 --value 2";
const COLUMNS: &str = "--column tree --value count";

#[test]
fn every_shape_of_input_gives_the_same_filter() {
    let dir = Scratch::new();
    let expected = dir.built(CLEAN, FIELDS);
    let filter = AnyFilter::from_bytes(&expected).unwrap();
    assert_eq!(
        ["ash", "elm"].map(|key| filter.get(key)),
        [Some(7), Some(1200)]
    );
    for (input, options) in [
        (
            "\u{feff}ash: 7 \r\n\r\nelm:\"1200\"\r\nash:7",
            "--field 1 --value 2 --delimiter :",
        ),
        (
            "   7 ash\n1200 elm # why\n",
            "--field 2 --value 1 --delimiter blank --comment #",
        ),
        ("tree,count\nash,7\n,\n,5\nelm,1200\n", COLUMNS),
        (
            "Trees;;\r\n\r\nCount;x;Tree\r\n\" 7\";\"a\nb\";ash\r\n1200;;elm;\r\n",
            COLUMNS,
        ),
        ("tree,count\nash,7\ntree,count\nelm,1200\n", COLUMNS),
        (
            "{\"count\":7,\"tree\":\"ash\"}\n{}\n{\"tree\":\"elm\",\"count\":\"1200\"}",
            COLUMNS,
        ),
        (
            r#"[{"tree":"ash","n":[7]}, {"tree":"elm","n":[1200]}]"#,
            "--column tree --value n.0",
        ),
    ] {
        assert!(dir.built(input, options) == expected, "{input}");
        dir.pipe(input, &format!("verify built.tamis {options}"))
            .succeeds()
            .says("all found with their values");
    }
    assert!(dir.built(gzip(CLEAN.as_bytes()), FIELDS) == expected);
    let info = dir.info("built.tamis");
    assert!(
        info["value_type"] == "int" && info["value_bits"] == 1,
        "{info}"
    );
}

#[test]
fn a_key_of_several_parts_and_the_rows_that_are_skipped_keep_to_their_values() {
    let dir = Scratch::new();
    let table = "1,a,one\nx,b,bad key\n3,c,\n4,,no key\n5,e\n6,f,six\n";
    let key = "--field 1,2 --delimiter ,";
    dir.pipe(
        table,
        &format!("build -o f {key} --keys int,text --value 3 --skip-bad"),
    )
    .says("2 keys with 2 text values")
    .warns_once("skipped 3 malformed rows, the first at standard input: line 2");
    dir.pipe("6,f\n1,a\n", &format!("get f {key}"))
        .prints("6,f,six\n1,a,one\n");
}

#[test]
fn a_missing_or_bad_value_is_an_error_with_its_line() {
    let dir = Scratch::new();
    let (csv, bands) = (
        "--field 1 --value 2 --delimiter ,",
        "--column tree --value count --bands 1,10",
    );
    for (input, options, cause) in [
        (&b"tree,count\nash, \n"[..], COLUMNS, "has no value"),
        (b"tree,x,count\nash,1\n", COLUMNS, "has no value"),
        (b"tree,count\nash,caf\xe9\n", COLUMNS, "--encoding"),
        (b"tree,count\nash,1,200\n", COLUMNS, "not quoted"),
        (b"tree,count,x\ntree,x,count\n", COLUMNS, "second header"),
        (b"{}\n{\"tree\":\"ash\"}", COLUMNS, "has no value"),
        (
            b"{}\n{\"tree\":\"ash\",\"count\":null}",
            COLUMNS,
            "has no value",
        ),
        (b"{}\n{\"tree\":\"ash\",\"count\":[1]}", COLUMNS, "an array"),
        (b"elm,1\nash\n", csv, "no field 2"),
        (b"elm,1\nash,\r\n", csv, "has no value"),
        (b"elm,1\nash,\"1,200\"\n", csv, "opens a quote"),
        (b"tree;count\nash;1,5\n", bands, "\"1,5\" is not a number"),
        (
            b"tree;count\nash;1 200\n",
            bands,
            "\"1 200\" is not a number",
        ),
        (b"tree;count\nash;0.5\n", bands, "below the first band"),
    ] {
        dir.pipe(input, &format!("build -o f {options}"))
            .fails("standard input: line 2: ")
            .says(cause);
    }
    dir.pipe("tree,n\n", &format!("build -o f {COLUMNS}"))
        .fails("no column \"count\"");
    assert!(dir.names().is_empty());
    let skipping = format!("{bands} --skip-bad");
    assert!(
        dir.built("tree;count\nash;n/a\nelm;12.5\n", &skipping) == dir.built("elm\t10\n", FIELDS)
    );
    dir.pipe(
        "tree;count\nelm;7\nash;1.200\n",
        &format!("build -o f {bands}"),
    )
    .warns_once("if it marks thousands");
}

#[test]
fn the_greatest_value_is_the_one_that_a_person_means_or_an_error() {
    let (dir, max) = (Scratch::new(), format!("build -o f {FIELDS} --merge max"));
    let rows = |values: &[&str]| String::from_iter(values.iter().map(|it| format!("ash\t{it}\n")));
    for values in [
        ["10.5", "9", "-11"],
        ["2026-01-02", "2025-12-31", "2026-01-02"],
        ["low", "high", "less"],
    ] {
        dir.pipe(rows(&values), &max).succeeds();
        dir.pipe("ash", "get f").prints(&rows(&values[..1]));
    }
    for values in [
        ["9", "n/a"],
        ["9,5", "10,5"],
        ["9%", "10%"],
        ["$9", "$10"],
        ["1,200", "900"],
    ] {
        dir.pipe(rows(&values), &max).fails("plain numbers");
    }
    dir.pipe(rows(&["900", "1.200"]), &max)
        .warns_once("if it marks thousands");
    dir.pipe(rows(&["NA"]), &format!("verify f {FIELDS} --merge max"))
        .exits(1)
        .prints("ash\tNA\n");
}

#[test]
fn a_stray_word_among_integers_is_named() {
    let (dir, build) = (Scratch::new(), format!("build -o f {FIELDS}"));
    let rows = String::from_iter((0..20).map(|row| format!("key{row}\t{row}\n")));
    for stray in ["NA", "007"] {
        dir.pipe(format!("{rows}elm\t{stray}\n"), &build)
            .warns_once(&format!("{stray:?} is no plain integer"));
    }
}

#[test]
fn options_that_do_not_suit_are_refused_before_any_input() {
    let dir = Scratch::new();
    for (options, cause) in [
        ("--value 2", "--field"),
        ("--field 1 --value count", "numbered from 1"),
        ("--merge max", "--value"),
        ("--field 1 --bands 1", "--value"),
        ("--field 1 --value 2 --bands 1,1,000", "written as 1000"),
        ("--field 1 --value 2 --label-inputs", "cannot be used with"),
        ("--field 1 --value 2 --kind bloom", "only a line filter"),
        ("--label-inputs", "standard input has no name"),
        ("/dev/stdin --label-inputs", "has no name"),
    ] {
        dir.start(&format!("build -o f {options}"))
            .ends()
            .fails(cause);
    }
}

#[test]
fn a_key_with_two_values_is_named_unless_they_merge() {
    let dir = Scratch::new();
    dir.write("a", "elm \t1\nash\t20\nash\t20\n");
    dir.write("b.gz", gzip(b"ash\t100\nash\t3\n"));
    dir.run(&format!("build a b.gz -o f {FIELDS}"))
        .fails("(--merge)\n  a: line 2: \"ash\" has \"20\"\n  b.gz: line 1: \"ash\" has \"100\"\n")
        .warns_once("spaces");
    dir.pipe("ash\t1\nash\t2\n", &format!("build -o f {FIELDS}"))
        .fails("can be read again");
    for (options, value) in [
        ("--merge first", "20"),
        ("--merge max", "100"),
        ("--merge join", "3,20,100"),
        ("--merge join --bands 1,10", "1,10"),
        ("--bands 2,1", "2"),
    ] {
        dir.run(&format!("build a b.gz -o f {FIELDS} {options}"))
            .succeeds();
        dir.pipe("ash", "get f").prints(&format!("ash\t{value}\n"));
        dir.run(&format!("verify f a b.gz {FIELDS} {options}"))
            .succeeds();
        let wrong = if options.contains("bands") {
            "elm \t10\n"
        } else {
            "ash\t101\n"
        };
        dir.pipe(wrong, &format!("verify f {FIELDS} {options}"))
            .exits(1)
            .prints(wrong);
    }
    dir.pipe("ash\t1\n", &format!("verify f {FIELDS}")).exits(1);
    dir.pipe("ash\n", "verify f")
        .succeeds()
        .says("only with --value");
}

#[test]
fn digests_with_counts_are_recognised_and_never_shown() {
    let (dir, digest) = (Scratch::new(), "C0FFEE00".repeat(5));
    let build = "build list -o f --field 1 --delimiter : --value 2 --bands 1,10,100";
    dir.write("list", format!("{digest}:42\r\n"));
    dir.run(build).succeeds();
    let asked = digest.to_lowercase();
    dir.pipe(&asked, "get f").prints(&format!("{asked}\t10\n"));
    dir.write("list", format!("{digest}:42\r\n{digest}:420\r\n"));
    let run = dir.run(build).fails("list: line 2: the key has \"420\"");
    assert!(!run.stderr.to_lowercase().contains("c0ffee"));
}

#[test]
fn lists_of_any_syntax_are_labelled_by_their_names() {
    let dir = Scratch::new();
    dir.write(
        "ads.txt",
        "||a.example^\n||off.example^\n|c.example^\n@@||ok.a.example^\n",
    );
    dir.write(
        "hosts.txt.gz",
        gzip(b"0.0.0.0 b.example c.example x.a.example no.example\n"),
    );
    dir.write("spam", "||off.example^$badfilter\n||a.example^\n");
    dir.write("allowed", "no.example\n");
    let lists = "ads.txt ./hosts.txt.gz spam --label-inputs";
    dir.run(&format!("build {lists} --except allowed -o f"))
        .succeeds();
    let names = "w.a.example\nx.a.example\nok.a.example\nc.example\noff.example\nno.example\n";
    dir.pipe(names, "get f")
        .prints("w.a.example\tads,spam\nx.a.example\thosts\nc.example\tads,hosts\n");
    dir.pipe("w.b.example\n", "get f --subdomains")
        .prints("w.b.example\thosts\n");
    assert_eq!(dir.info("f")["labels"], 3);

    dir.run(&format!("build {lists} -o f")).succeeds();
    dir.run(&format!("verify f {lists}")).succeeds();
    dir.write("other", "c.example\n");
    dir.run("verify f other --label-inputs").exits(1);

    dir.run(&format!("build {lists} --merge first -o f"))
        .fails("name them last");
    dir.run("build other spam ads.txt --label-inputs --merge first -o f")
        .succeeds();
    dir.pipe("a.example\nc.example\n", "get f")
        .prints("a.example\tspam\nc.example\tother\n");

    dir.write("ads.csv", "");
    dir.write("a,b", "");
    dir.run("build ads.txt ads.csv --label-inputs -o f")
        .fails("ads.txt and ads.csv would both have the label \"ads\"");
    dir.run("build a,b --label-inputs -o f").fails("commas");
}

#[test]
fn the_smallest_block_gives_the_value() {
    let dir = Scratch::new();
    dir.write("wide", "; feed\n10.0.0.0/8 ; note\n10.1.0.0/16\n");
    dir.write("narrow", "10.1.0.0/16\n10.1.2.3\n");
    dir.write("allowed", "10.9.0.0/16\n");
    dir.run("build wide narrow --label-inputs -o f").succeeds();
    dir.run("verify f wide narrow --label-inputs").succeeds();
    dir.run("build wide narrow --label-inputs --except allowed -o f")
        .succeeds();
    dir.pipe("10.2.0.1\n10.1.0.1\n10.1.2.3\n10.9.0.1\n", "get f")
        .prints("10.2.0.1\twide\n10.1.0.1\tnarrow,wide\n10.1.2.3\tnarrow\n");
}

#[test]
fn exceptions_need_no_values() {
    let dir = Scratch::new();
    for allowed in ["elm\n", "tree\nelm\n", "tree,count\nelm,\n"] {
        dir.write("allowed", allowed);
        dir.built(
            "tree,count\nash,1\nelm,2\n",
            &format!("{COLUMNS} --except allowed"),
        );
        dir.pipe("ash\nelm\n", "get built.tamis").prints("ash\t1\n");
    }
}

#[test]
fn threads_and_spilling_change_no_byte() {
    let dir = Scratch::new();
    // Each of the first keys comes again at the end, past a spill.
    let table = (0..2_200_000).fold(String::new(), |mut text, row| {
        writeln!(text, "{}\t{}", row % 2_100_000, row % 11).unwrap();
        text
    });
    dir.write("table", table);
    let options = format!("table {FIELDS} --keys int --merge first");
    let expected = dir.built("", &format!("{options} --threads 1"));
    for limit in ["--threads 3", "--memory 32M"] {
        assert!(
            dir.built("", &format!("{options} {limit}")) == expected,
            "{limit}"
        );
    }
    let filter = AnyFilter::from_bytes(&expected).unwrap();
    assert!((0..2_100_000).all(|key| filter.get(&key) == Some(key % 11)));
}

/// The rows `1, a, 7.0`, then `null, b, 8.0`, then `2, c, null`.
fn write_parquet(dir: &Scratch) {
    let schema =
        "message m { optional int64 id; required binary name (STRING); optional double n; }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let file = File::create(dir.path("t.parquet")).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    macro_rules! column {
        ($type:ty, $values:expr, $levels:expr) => {
            let mut column = group.next_column().unwrap().unwrap();
            column
                .typed::<$type>()
                .write_batch($values, $levels, None)
                .unwrap();
            column.close().unwrap();
        };
    }
    column!(Int64Type, &[1, 2], Some(&[1, 0, 1]));
    column!(ByteArrayType, &["a", "b", "c"].map(Into::into), None);
    column!(DoubleType, &[7.0, 8.0], Some(&[1, 1, 0]));
    group.close().unwrap();
    writer.close().unwrap();
}

#[test]
fn parquet_has_values_too() {
    let dir = Scratch::new();
    write_parquet(&dir);
    let expected = dir.built("1\ta\n2\tc\n", &format!("{FIELDS} --keys int"));
    assert!(dir.built("", "t.parquet --column id --value name") == expected);
    dir.run("get built.tamis t.parquet --column id")
        .prints("1\ta\n2\tc\n");
    dir.run("build t.parquet --column name --value n -o f")
        .fails("t.parquet: key 3: the key has no value");
    let expected = dir.built("a\t7\nb\t8\n", FIELDS);
    assert!(dir.built("", "t.parquet --column name --value n --skip-bad") == expected);
    dir.built("", "t.parquet --column id --label-inputs");
    dir.pipe("2\n", "get built.tamis").prints("2\tt\n");
}
