//! Whatever stops a command, the old file or the new one is there, whole.

use std::process::Stdio;
use std::thread;
use std::time::Instant;

use crate::common::{Scratch, keys};

/// How to make the file `f`, and a command that then replaces it.
const UPDATES: [(&str, &str); 5] = [
    ("build old -o f", "build new -o f"),
    ("build old -o f", "build new -o f --capacity 2M"),
    ("build old -o f --capacity 2M", "add f new"),
    ("build old -o f --capacity 2M", "merge f shard -o f"),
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
    const KILLS: u32 = 20;
    let dir = with_lists();
    for (first, update) in UPDATES {
        let old = prepare(&dir, first);
        let start = || dir.command(update).stdout(Stdio::null()).spawn().unwrap();
        let started = Instant::now();
        assert!(start().wait().unwrap().success());
        let (duration, new) = (started.elapsed(), dir.read("f"));
        assert!(new != old);

        // The delays span one run; the scheduler scatters them further.
        let mut killed = 0;
        for step in 0..KILLS {
            dir.write("f", &old);
            let mut child = start();
            thread::sleep(duration * step / KILLS);
            child.kill().unwrap();
            killed += u32::from(!child.wait().unwrap().success());
            let found = dir.read("f");
            assert!(found == old || found == new, "{update}, step {step}");
        }
        assert!(killed > 0);
        assert!(start().wait().unwrap().success(), "no stale lock is left");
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
