//! Whatever stops a command, the old file or the new one is there, whole.

use crate::common::{Scratch, keys};

/// How to make the file `f`, and a command that then replaces it.
const UPDATES: [(&str, &str); 6] = [
    ("build old -o f", "build new -o f"),
    ("build old -o f", "build new -o f --capacity 2M"),
    ("build old -o f --capacity 2M", "add f new"),
    ("build old -o f --capacity 2M", "merge f shard -o f"),
    ("build old new -o f --kind quotient", "remove f old"),
    ("dedup old --state f", "dedup new --state f"),
];

fn with_lists() -> Scratch {
    let dir = Scratch::new();
    dir.write("old", keys(0..100));
    dir.write("new", keys(100..100_000));
    dir.run("build new -o shard --capacity 2M").succeeds();
    dir
}

fn prepare(dir: &Scratch, first: &str) -> Vec<u8> {
    let _ = std::fs::remove_file(dir.path("f"));
    dir.run(first).succeeds();
    dir.read("f")
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_file_or_the_new() {
    let dir = with_lists();
    for (first, update) in UPDATES {
        prepare(&dir, first);
        dir.assert_kills_leave_old_or_new("f", update);
    }
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let dir = with_lists();
    for (first, update) in UPDATES {
        let old = prepare(&dir, first);
        // A limit on file size fails a write part of the way, as a full disk does.
        dir.shell(&format!("trap '' XFSZ; ulimit -f 64; tamis {update}"))
            .fails("f was not written");
        assert!(dir.read("f") == old, "{update}");
        assert_eq!(dir.names(), ["f", "new", "old", "shard"]);
    }
}

#[test]
#[ignore = "mounts a small disk, which needs Linux user namespaces"]
fn a_full_disk_leaves_the_old_file_and_nothing_else() {
    let dir = with_lists();
    std::fs::create_dir(dir.path("disk")).unwrap();
    for (first, update) in UPDATES {
        let size = prepare(&dir, first).len() + 32_768;
        let update = update.replace(" f", " disk/f");
        let script = format!(
            "mount -t tmpfs -o size={size} none disk && cp f disk && tamis {update} > /dev/null
             echo $?; cmp f disk/f && ls -A disk"
        );
        dir.shell(&format!("unshare -rm sh -c '{script}'"))
            .says("No space left")
            .prints("2\nf\nf.lock\n");
    }
}
