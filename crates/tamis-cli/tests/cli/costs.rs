//! Jobs whose work must grow in proportion. It is counted in instructions, which no load disturbs.

use std::fs::File;
use std::sync::Arc;

use parquet::data_type::Int64Type;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::common::{Scratch, keys};

fn instructions(dir: &Scratch, arguments: &str) -> u64 {
    let counter = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts";
    dir.shell(&format!("{counter} tamis {arguments}"))
        .succeeds();
    dir.shell("sed -n 's/^summary: //p' counts").count()
}

fn assert_linear(size: u64, cost: impl Fn(u64) -> u64) {
    let (small, large) = (cost(size), cost(10 * size));
    assert!(large < 15 * small, "{small} instructions, and then {large}");
}

#[test]
#[ignore = "needs Valgrind"]
fn merging_quotient_filters_is_linear() {
    let dir = Scratch::new();
    for part in 0..3000 {
        let build = format!("build --kind quotient -o part{part}");
        dir.pipe(keys(100 * part..100 * (part + 1)), &build)
            .succeeds();
    }
    assert_linear(300, |count| {
        let cost = instructions(
            &dir,
            &format!("merge -o all $(seq -f part%g 0 {})", count - 1),
        );
        assert_eq!(dir.info("all")["keys"], 100 * count);
        cost
    });
}

#[test]
#[ignore = "needs Valgrind"]
fn adding_filters_to_parquet_columns_is_linear() {
    assert_linear(800, |count| {
        let dir = Scratch::new();
        let fields = String::from_iter((1..=count).map(|n| format!("required int64 c{n};")));
        let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
        let file = File::create(dir.path("wide")).unwrap();
        let mut writer = SerializedFileWriter::new(file, schema, Arc::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            (column.typed::<Int64Type>().write_batch(&[1], None, None)).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
        writer.close().unwrap();
        let columns = format!("$(seq -f --column=c%g {count})");
        instructions(&dir, &format!("parquet add wide -o copy {columns}"))
    });
}
