//! Domain names as keys, exceptions, and digests of the wrong length.

use crate::common::{Scratch, keys};

fn names(range: std::ops::Range<u64>) -> String {
    keys(range).replace('\n', ".example\n")
}

/// `count` distinct keys of `length` hexadecimal digits.
fn digests(count: u64, length: usize) -> String {
    (1..=count).map(|n| format!("{n:0length$x}\n")).collect()
}

#[test]
fn a_domain_is_one_key_in_either_case_and_with_its_final_dot() {
    let dir = Scratch::new();
    let expected = dir.built("ads.example\n", "--keys domain");
    assert!(dir.built("0.0.0.0 Ads.EXAMPLE.\n", "--format hosts") == expected);
    let info = dir.info("built.tamis");
    assert_eq!(info["key_type"], "domain");
    assert!(info["fpr"].as_f64().unwrap() <= 1e-9);
    dir.pipe("ADS.example.\ncdn.ads.example\n", "check built.tamis")
        .prints("ADS.example.\n")
        .does_not_warn();
    dir.built("0.0.0.0 ads.example\n", "--format hosts --keys text");
    assert_eq!(dir.info("built.tamis")["key_type"], "text");
}

#[test]
fn subdomains_match_through_any_parent_but_a_top_level_one() {
    let dir = Scratch::new();
    dir.built("ads.example\ntest\n", "--keys domain");
    let (covered, others) = (
        "ads.example\na.b.Ads.example.\ntest\n",
        "badads.example\nexample\nads.example.org\na.test\n\n",
    );
    let asked = format!("{covered}{others}");
    dir.pipe(&asked, "check --subdomains built.tamis")
        .prints(covered);
    dir.pipe(&asked, "check -v --subdomains built.tamis")
        .prints(others);
    dir.built("ads.example\n", "--keys text");
    dir.run("check --subdomains built.tamis")
        .fails("--keys domain");
}

#[test]
fn a_name_may_be_in_any_script_or_in_a_url_and_other_texts_are_refused() {
    let dir = Scratch::new();
    dir.built("bücher.example\n", "--keys domain");
    let asked = "xn--bcher-kva.example\nhttps://BÜCHER.example/\n";
    dir.pipe(asked, "check built.tamis").prints(asked);
    let list = format!("{}a b\n", names(0..20_000));
    for command in ["build --keys domain -o f", "check -c built.tamis"] {
        dir.pipe(&list, &format!("{command} --format lines"))
            .fails("line 20001");
    }
}

#[test]
fn exceptions_never_match() {
    let dir = Scratch::new();
    dir.write("denied", names(0..5000));
    dir.write("allowed", names(4990..30_000));
    for kind in ["line", "fuse", "threshold"] {
        let build = format!("build denied -o f --keys domain --fpr 1/256 --kind {kind}");
        dir.run(&build).succeeds();
        assert!(dir.run("check -c f allowed").count() > 50);
        dir.run(&format!("{build} --except allowed"))
            .succeeds()
            .does_not_warn();
        for check in ["check", "check --subdomains"] {
            dir.run(&format!("{check} f allowed")).exits(1);
            let found = dir.run(&format!("{check} f denied")).stdout;
            assert!(found == names(0..4990));
        }
    }
}

#[test]
fn an_exception_wins_over_its_parent() {
    let dir = Scratch::new();
    dir.write("allowed", "# ours\nCDN.ads.example\n");
    dir.built("||ads.example^\n", "--format hosts --except allowed");
    let asked = "cdn.ads.example\nx.ads.example\n";
    dir.pipe(asked, "check --subdomains built.tamis")
        .prints("x.ads.example\n");
}

#[test]
fn exceptions_are_a_plain_list_or_a_file_like_the_input() {
    let dir = Scratch::new();
    dir.write("one", "1\n");
    for (input, options, like_input) in [
        ("n,k\na,1\nb,2\nc,3\n", "--column k", "k;n\n02;x\n"),
        (
            "{\"k\":1}\n{\"k\":2}\n{\"k\":3}\n",
            "--column k",
            "{\"k\":2}",
        ),
        ("a\t1\nb\t2\nc\t3\n", "--field 2", "x\t2\n"),
    ] {
        dir.write("two", like_input);
        let build = format!("build -o f --keys int --fpr 1e-9 {options} --except one --except two");
        dir.pipe(input, &build).succeeds().does_not_warn();
        dir.pipe("1\n2\n3\n", "check f").prints("3\n");
    }
    dir.write("two", "n,other\nx,2\n");
    dir.pipe("n,k\na,1\n", "build -o f --column k --except two")
        .fails("two: no column \"k\"");
}

#[test]
fn a_slip_with_exceptions_is_named() {
    let dir = Scratch::new();
    dir.write("allowed", "a\n");
    dir.write("empty", "\n");
    for (options, message) in [
        ("-o f --except allowed --kind bloom", "--except"),
        ("-o f --except absent", "absent"),
        ("-o f --except -", "standard input"),
        (
            "-o allowed --except allowed",
            "both an input and the output",
        ),
    ] {
        dir.start(&format!("build {options}")).ends().fails(message);
    }
    dir.pipe("1\n", "build -o f --keys int --except allowed")
        .fails("allowed: line 1");
    assert_eq!(dir.names(), ["allowed", "empty"]);
    dir.pipe("a\n", "build -o f --except empty")
        .fails("empty is empty");
    dir.write("none", "# none today\n");
    for file in ["none", "/dev/null"] {
        dir.pipe("a.example\n", &format!("build -o f --except {file}"))
            .succeeds()
            .warns_once("--except gave no keys");
    }
}

#[test]
fn a_digest_of_another_length_is_an_error() {
    let dir = Scratch::new();
    dir.built(digests(3, 40), "--keys hex --capacity 99 --fpr 1e-9");
    for asked in [digests(2, 64), "123456\n".into()] {
        let run = dir.pipe(asked, "check built.tamis");
        run.fails("length").says("line 1");
    }
    dir.pipe(digests(5, 40), "check built.tamis")
        .does_not_warn();

    // Lists may mix digests.
    dir.pipe(digests(2, 64), "add built.tamis").does_not_warn();
    dir.pipe(digests(3, 64), "check -c built.tamis")
        .prints("2\n")
        .does_not_warn();
    dir.write("allowed", digests(1, 32));
    dir.pipe(digests(3, 40), "build -o f --keys hex --except allowed")
        .fails("length");
}

#[test]
fn a_last_digest_that_is_cut_short_gets_a_warning() {
    let dir = Scratch::new();
    dir.write("whole", digests(9, 40));
    // What remains of a SHA-1 may have the length of an MD5.
    for (count, lost) in [(3, 11), (40_000, 11), (40_000, 9)] {
        let list = digests(count, 40);
        dir.write("cut", &list[..list.len() - lost]);
        dir.run("build cut whole -o f --keys hex")
            .succeeds()
            .warns_once("cut short")
            .says("warning: cut: ");
    }
}

#[test]
fn threads_and_a_memory_cap_change_no_byte() {
    let dir = Scratch::new();
    dir.write("denied", names(0..100_000));
    dir.write("allowed", names(99_000..110_000));
    let build = |options| {
        dir.built(
            "",
            &format!("denied --keys domain --except allowed {options}"),
        )
    };
    assert!(build("--threads 4") == build("--threads 1 --memory 32M"));
}

#[test]
fn a_list_of_exceptions_beside_a_table_is_read_as_a_list() {
    let dir = Scratch::new();
    dir.write("table", "id,name\n1,shop.example\n2,ads.example\n");
    for exceptions in [
        "# ours, all\nshop.example # our own\n",
        "0.0.0.0 shop.example\n",
    ] {
        dir.write("allowed", exceptions);
        for options in ["", "--column name", "--field 2 --delimiter , --keys domain"] {
            dir.built("", &format!("table --except allowed {options}"));
            dir.pipe("shop.example\nads.example\n", "check built.tamis")
                .prints("ads.example\n");
        }
    }
}

#[test]
fn an_empty_feed_among_others_is_named() {
    let dir = Scratch::new();
    dir.write("feed", names(0..3));
    dir.write("failed", "");
    dir.run("build feed failed -o f")
        .warns_once("failed has no keys");
    let old = dir.read("f");
    dir.run("build feed --except feed --except failed -o f")
        .fails("failed is empty");
    assert_eq!(dir.read("f"), old);
}
