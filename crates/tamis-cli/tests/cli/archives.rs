//! zip archives and xlsx workbooks.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::common::{Scratch, gzip, keys};

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A workbook of the sheets One and Two, whose only shared string is `shared`. Style 1 is a date.
fn workbook(shared: &str, rows: [&str; 2]) -> Vec<u8> {
    let [one, two] =
        rows.map(|rows| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    let link = |id: &str, kind: &str, to: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{to}"/>"#)
    };
    let links = |links: String| format!("<Relationships>{links}</Relationships>");
    let sheets = ["1", "2"].map(|n| link(n, "worksheet", &format!("worksheets/{n}.xml")));
    zip(&[
        (
            "_rels/.rels",
            &links(link("0", "officeDocument", "xl/workbook.xml")),
        ),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="One" r:id="1"/><sheet name="Two" r:id="2"/></sheets></workbook>"#,
        ),
        ("xl/_rels/workbook.xml.rels", &links(sheets.concat())),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#,
        ),
        (
            "xl/sharedStrings.xml",
            &format!("<sst><si><t>{shared}</t></si></sst>"),
        ),
        ("xl/worksheets/1.xml", &one),
        ("xl/worksheets/2.xml", &two),
    ])
}

fn text_cell(at: &str, text: &str) -> String {
    format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

#[test]
fn the_one_file_of_a_zip_archive_is_read() {
    let dir = Scratch::new();
    let list = keys(0..30_000);
    let archive = zip(&[
        ("a/", ""),
        ("a/list.txt", &list),
        ("__MACOSX/a/._list.txt", "\0"),
    ]);
    dir.write("list", &archive);
    assert!(dir.built("", "list") == dir.built(&list, ""));
    assert!(dir.pipe(&archive, "check built.tamis").stdout == list);

    dir.pipe(&archive[..archive.len() / 2], "build -o f")
        .fails("the zip data is");
    let mut damaged = archive.clone();
    damaged[archive.len() / 2] ^= 1;
    dir.pipe(damaged, "build -o f").fails("the zip data is");
    dir.pipe(zip(&[("a", "1"), ("b", "2")]), "build -o f")
        .fails(r#"2 files, not one: ["a", "b"]"#);
}

#[test]
fn a_tar_archive_is_named() {
    let mut tar = vec![0; 1024];
    tar[..4].copy_from_slice(b"list");
    tar[257..262].copy_from_slice(b"ustar");
    for archive in [gzip(&tar), tar] {
        Scratch::new()
            .pipe(archive, "build -o f")
            .fails("a tar archive");
    }
}

#[test]
fn a_sheet_is_a_table() {
    let dir = Scratch::new();
    let header = [("A1", "name"), ("B1", "id"), ("C1", "day")].map(|(at, it)| text_cell(at, it));
    let rows = format!(
        r#"<row r="1">{}</row>
        <row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2"><v>1001</v></c><c r="C2" s="1"><v>45352</v></c></row>
        <row r="4">{}</row>
        <row r="5"><c r="B5"><v>1.2345678901234567E+17</v></c></row>"#,
        header.concat(),
        text_cell("A4", "\"a\"\tb"),
    );
    dir.write("book", workbook("Zoë", ["", &rows]));
    dir.run("dedup book --column name --encoding latin1").prints(
        "name\tid\tday\nZoë\t1001\t2024-03-01\n\n\"\"\"a\"\"\tb\"\t\t\n\t1.2345678901234566E+17\t\n",
    );
    assert!(dir.built("", "book --column name") == dir.built("Zoë\n\"a\"\tb\n", "--format lines"));
    dir.run("build book --column id --keys int -o f")
        .fails("line 5")
        .says("can lose digits");
}

#[test]
fn of_several_sheets_one_is_picked() {
    let dir = Scratch::new();
    let [one, two] =
        ["a.example", "Doe, Jo"].map(|it| format!("<row>{}</row>", text_cell("A1", it)));
    dir.write("book", workbook("", [&one, &two]));
    dir.run("build book -o f")
        .fails(r#"["One", "Two"]; pick one with --sheet"#);
    assert!(dir.built("", "book --sheet One") == dir.built("a.example", ""));
    assert!(dir.built("", "book --sheet Two") == dir.built("Doe, Jo", ""));
}

#[test]
fn a_small_workbook_cannot_fill_the_memory() {
    let book = workbook(&"a".repeat(5 << 20), ["", ""]);
    Scratch::new()
        .pipe(book, "build -o f")
        .fails("limit of 100 times");
}

#[test]
fn a_sheet_of_one_column_is_a_list_until_it_has_a_second() {
    let dir = Scratch::new();
    let rows = String::from_iter(
        (1..9).map(|row| format!("<row>{}</row>", text_cell(&format!("A{row}"), "\"a"))),
    );
    assert!(dir.built(workbook("", [&rows, ""]), "") == dir.built("\"a\n", ""));
    let noted = workbook(
        "",
        [&format!("{rows}<row>{}</row>", text_cell("B9", "why")), ""],
    );
    dir.pipe(noted, "build -o f")
        .fails("row 9 has a second column");
}

#[test]
fn a_sheet_has_values_too() {
    let dir = Scratch::new();
    let header = text_cell("A1", "tree") + &text_cell("B1", "count");
    let row = text_cell("A2", "ash") + r#"<c r="B2"><v>1200.0</v></c>"#;
    let book = workbook("", [&format!("<row>{header}</row><row>{row}</row>"), ""]);
    let expected = dir.built("ash\t1200\n", "--field 1 --value 2");
    assert!(dir.built(&book, "--column tree --value count") == expected);
    dir.pipe(&book, "get built.tamis --column tree")
        .prints("tree\tcount\tvalue\nash\t1200\t1200\n");
}
