use std::io::{self, Read};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Error, Format, Reader};

/// Yields at most `step` bytes a read, as a slow pipe does.
struct Trickle<'a> {
    bytes: &'a [u8],
    step: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.step);
        self.bytes.read(&mut buffer[..length])
    }
}

#[derive(Debug, Default, PartialEq)]
struct Contents {
    /// The header and the rows, as they would be printed.
    text: Vec<u8>,
    keys: Vec<Vec<u8>>,
    lines: Vec<u64>,
}

fn read(bytes: &[u8], format: &Format, step: usize) -> Result<Contents, Error> {
    let mut reader = Reader::new(Trickle { bytes, step }, format)?;
    let mut contents = Contents::default();
    contents
        .text
        .extend(reader.header().iter().flat_map(|header| &header.text));
    while let Some(batch) = reader.next_batch()? {
        for row in batch.rows() {
            contents.text.extend(row.text);
            contents.keys.extend(row.key.map(Vec::from));
            contents.lines.push(row.line);
        }
    }
    Ok(contents)
}

fn column() -> Format {
    Format::Column {
        name: "key".into(),
        delimiter: None,
    }
}

/// Text that is dense in the characters that mean something.
fn awkward_text(pieces: usize) -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a", "é", " ", ",", ";", "\t", "\"", "\n", "\n", "\r\n", "\r", "\u{feff}",
    ];
    vec(select(PIECES), 0..pieces).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_title_that_is_the_name_of_the_column_is_skipped_on_a_slow_pipe_too() {
    let input = b"key\nexported today\nid,key\n1,a\n";
    for step in [1, usize::MAX] {
        assert_eq!(read(input, &column(), step).unwrap().keys, [b"a"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rows_are_the_input_however_it_arrives(
        header in select(&["key,id\n", "key; id\r\n", "id,key\r", "key\n"][..]),
        body in awkward_text(16),
        format in select(vec![Format::Lines, Format::Field { index: 0, delimiter: b',' }, column()]),
        step in 1..4usize,
    ) {
        let input = format!("{header}{body}").into_bytes();
        let at_once = read(&input, &format, usize::MAX).map_err(|error| error.to_string());
        prop_assert_eq!(&at_once, &read(&input, &format, step).map_err(|error| error.to_string()));
        if let Ok(contents) = at_once {
            prop_assert_eq!(contents.text, input);
        }
    }

    #[test]
    fn cells_come_back_as_a_csv_writer_wrote_them(
        rows in vec([awkward_text(5), awkward_text(5), awkward_text(5)], 0..5),
        delimiter in select(&b",;\t|"[..]),
        quoting in select(vec![csv::QuoteStyle::Necessary, csv::QuoteStyle::Always]),
        step in 1..40usize,
    ) {
        // A mark at the very start of a row is dropped, so the first cell has none.
        let rows = rows.iter().map(|[first, key, last]| [first.replace('\u{feff}', ""), key.clone(), last.clone()]);
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(quoting).from_writer(Vec::new());
        writer.write_record(["first", "key", "last"])?;
        rows.clone().try_for_each(|row| writer.write_record(row))?;

        let keys = rows.map(|[_, key, _]| key.into_bytes()).filter(|key| !key.trim_ascii().is_empty());
        prop_assert_eq!(read(&writer.into_inner()?, &column(), step)?.keys, keys.collect::<Vec<_>>());
    }

    #[test]
    fn the_search_for_a_header_loses_no_row_below_it(above in awkward_text(10), step in 1..40usize) {
        let input = format!("{above}\n\nid,key\n1,a\n2,b\n");
        match read(input.as_bytes(), &column(), step) {
            Ok(contents) => prop_assert_eq!(contents.keys, [b"a", b"b"]),
            Err(_) => prop_assert!(above.contains('"')),
        }
    }
}
