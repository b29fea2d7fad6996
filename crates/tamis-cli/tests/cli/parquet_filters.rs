//! `tamis parquet` on single files. Directories are tested beside pyarrow, in `tamis-parquet`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::sync::Arc;

use parquet::data_type::Int64Type;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::common::Scratch;

const IN_PLACE: &str = "parquet add f --column id -o f";

/// The table `f` has three row groups and no filters. `id` counts from 0, and `debt` is `-id`.
fn with_table(rows_per_group: i64) -> Scratch {
    let dir = Scratch::new();
    let schema = parse_message_type("message m { required int64 id; required int64 debt; }");
    let file = File::create(dir.path("f")).unwrap();
    let mut writer =
        SerializedFileWriter::new(file, Arc::new(schema.unwrap()), Arc::default()).unwrap();
    for first in [0, rows_per_group, 2 * rows_per_group] {
        let mut group = writer.next_row_group().unwrap();
        for sign in [1, -1] {
            let values: Vec<_> = (first..first + rows_per_group)
                .map(|id| sign * id)
                .collect();
            let mut column = group.next_column().unwrap().unwrap();
            column
                .typed::<Int64Type>()
                .write_batch(&values, None, None)
                .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.close().unwrap();
    dir
}

#[test]
fn every_command_has_help_with_examples() {
    for command in [
        "parquet",
        "parquet add",
        "parquet index",
        "parquet info",
        "parquet probe",
    ] {
        let help = Scratch::new()
            .run(&format!("{command} --help"))
            .succeeds()
            .stdout;
        assert!(
            help.split_once("Examples:")
                .unwrap()
                .1
                .contains(&format!("tamis {command}"))
        );
    }
}

#[test]
fn probe_prints_the_row_groups_that_added_filters_leave() {
    let dir = with_table(100);
    dir.run("parquet add f --column id debt --fpr 1e-6 -o g")
        .succeeds()
        .prints("")
        .says("g: 6 Bloom filters");
    let found = dir
        .run("parquet probe g --column id --value 150")
        .succeeds()
        .prints("g\t1\n");
    assert_eq!(found.stderr, "");
    dir.run("parquet probe g --column debt --value -299 -1 --value=-2")
        .succeeds()
        .prints("g\t0\ng\t2\n");
    dir.run("parquet probe g --column id --value 300")
        .exits(1)
        .prints("");
}

#[test]
fn a_row_group_without_a_filter_is_printed_with_a_note() {
    let dir = with_table(100);
    dir.run("parquet add f --column id -o g").succeeds();
    dir.run("parquet probe g f --column id --value 300")
        .succeeds()
        .prints("f\t0\nf\t1\nf\t2\n")
        .says("f: column \"id\": cannot rule out row groups 0, 1, 2: no Bloom filter");
}

#[test]
fn a_bad_file_is_an_error_that_hides_no_other_answer() {
    let dir = with_table(100);
    dir.run(IN_PLACE).succeeds();
    dir.write("cut", &dir.read("f")[..500]);
    dir.run("parquet probe cut absent f --column id --value 7")
        .fails("cut: truncated")
        .says("absent: No such file")
        .prints("f\t0\n");
    dir.shell("cp f 'a\tb'; tamis parquet probe a?b --column id --value 7")
        .fails("a tab")
        .prints("");
}

#[test]
fn a_mistyped_probe_is_never_a_silent_miss() {
    let dir = with_table(100);
    dir.run("parquet probe f --column id --value 1,2")
        .fails("f: cannot read \"1,2\" as int64");
    dir.run("parquet probe f --column key --value 1")
        .fails("the columns are \"id\", \"debt\"");
    dir.write("g.parquet", dir.read("f"));
    dir.run("parquet probe f --column id --value 1 g.parquet")
        .fails("name it before --value");
}

#[test]
fn the_output_may_be_the_input_under_any_name() {
    let dir = with_table(100);
    let old = dir.read("f");
    dir.run("parquet add f --column id -o expected").succeeds();
    assert!(dir.read("f") == old);
    symlink("f", dir.path("link")).unwrap();
    fs::set_permissions(dir.path("f"), Permissions::from_mode(0o640)).unwrap();
    for output in ["f", "./f", "link"] {
        dir.write("f", &old);
        dir.run(&format!("parquet add f --column id -o {output}"))
            .succeeds()
            .does_not_warn();
        assert!(dir.read("f") == dir.read("expected"), "{output}");
    }
    assert!(dir.path("link").is_symlink());
    assert_eq!(
        fs::metadata(dir.path("f")).unwrap().permissions().mode() & 0o777,
        0o640
    );
    // Any other file, even a lock, would break readers of the whole folder.
    dir.shell("ls -A").prints("expected\nf\nlink\n");
}

#[test]
fn a_dangling_link_as_output_is_followed() {
    let dir = with_table(100);
    symlink("unmade", dir.path("link")).unwrap();
    dir.run("parquet add f --column id -o link").succeeds();
    assert!(dir.path("link").is_symlink());
    dir.run("parquet probe unmade --column id --value 7")
        .prints("unmade\t0\n");
}

#[test]
fn hadoops_checksums_go_with_the_old_file() {
    let dir = with_table(1);
    dir.write(".f.crc", "someone's notes");
    dir.run(IN_PLACE).succeeds();
    assert_eq!(dir.read(".f.crc"), b"someone's notes");
    dir.write(".f.crc", b"crc\0\0\0\x02\0");
    dir.run("parquet add f --column key -o f")
        .fails("no column");
    assert!(dir.path(".f.crc").exists());
    dir.run(IN_PLACE).succeeds().does_not_warn();
    assert_eq!(dir.names(), ["f"]);
}

#[test]
fn a_copy_is_no_more_open_than_its_source_or_the_umask() {
    let dir = with_table(1);
    for (source, copy) in [(600, 600), (640, 640), (666, 644), (444, 644)] {
        dir.shell(&format!(
            "umask 022; chmod {source} f; tamis parquet add f --column id -o g{source}"
        ))
        .succeeds();
        let mode = dir.path(&format!("g{source}")).metadata().unwrap().mode();
        assert_eq!(format!("{:o}", mode & 0o777), copy.to_string());
    }
}

#[test]
fn a_refused_add_changes_nothing() {
    let dir = with_table(100);
    let old = dir.read("f");
    dir.write("list", "id\n1\n");
    for (arguments, cause) in [
        ("f --column id key -o f", "no column \"key\""),
        ("f --column id --fpr 1e-30 -o f", "128 MiB"),
        ("f --column id --fpr 1 -o f", "below 1"),
        ("list --column id -o f", "list: not a Parquet file"),
        ("f --column id -o list", "list would be written over"),
        ("f --column id -o absent/f", "no directory"),
    ] {
        dir.run(&format!("parquet add {arguments}")).fails(cause);
        assert!(dir.read("f") == old, "{arguments}");
        assert_eq!(dir.names(), ["f", "list"]);
    }
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_file_or_the_new() {
    with_table(20_000).assert_kills_leave_old_or_new("f", IN_PLACE);
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let dir = with_table(2000);
    let old = dir.read("f");
    // A limit on file size fails a write as a full disk does: among the pages, then among the filters.
    for limit in [old.len() / 2, old.len() + 1024] {
        dir.shell(&format!(
            "trap '' XFSZ; ulimit -f {}; tamis {IN_PLACE}",
            limit / 512
        ))
        .fails("f was not written");
        assert!(dir.read("f") == old);
        assert_eq!(dir.names(), ["f"]);
    }
}

#[test]
#[ignore = "mounts a small disk, which needs Linux user namespaces"]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let dir = with_table(20_000);
    fs::create_dir(dir.path("disk")).unwrap();
    let old_size = dir.read("f").len();
    for size in [old_size + 32_768, 2 * old_size + 32_768] {
        let script = format!(
            "mount -t tmpfs -o size={size} none disk && cp f disk && cd disk && tamis {IN_PLACE}
             echo $?; cmp f ../f && ls -A"
        );
        dir.shell(&format!("unshare -rm sh -c '{script}'"))
            .says("No space left")
            .prints("2\nf\n");
    }
}

#[test]
#[ignore = "needs root"]
fn as_root_adding_in_place_keeps_the_owner_and_the_acl() {
    let dir = with_table(10);
    dir.shell("chown 1001:2000 f && setfacl --set u::rw,u:1234:rw,g::-,o::- f")
        .succeeds();
    let (bytes, access) = (dir.read("f"), dir.shell("getfacl -n f").succeeds().stdout);
    dir.run("parquet add f --column id --in-place").succeeds();
    assert!(dir.read("f") != bytes);
    dir.shell("getfacl -n f").prints(&access);
}
