//! Entries that cover other keys: rules for domains, and blocks of addresses.

use crate::common::Scratch;

/// Asserts that `list`, built with `options`, matches each of `hits` and none of `misses`.
#[track_caller]
fn assert_matches(dir: &Scratch, list: &str, options: &str, hits: &str, misses: &str) {
    let run = dir.pipe(list, &format!("build -o f {options}"));
    run.succeeds().does_not_warn();
    let lines = |keys: &str| String::from_iter(keys.split_whitespace().flat_map(|it| [it, "\n"]));
    let run = dir.pipe(lines(hits) + &lines(misses), "check f");
    assert_eq!(run.stdout, lines(hits), "{list}: {}", run.stderr);
}

#[test]
fn a_plain_name_matches_however_it_is_asked() {
    let hits = "Trash.Example https://trash.example/x?a,b.example trash.example:443 kim@trash.example \
                xn--bcher-kva.example";
    let (dir, list) = (Scratch::new(), "trash.example\nbücher.example\n");
    assert_matches(&dir, list, "", hits, "www.trash.example kim@other.example");
    dir.pipe("https://trash.example/?a,b.example\n", "check f")
        .succeeds();
}

#[test]
fn a_rule_covers_the_names_beneath_it_and_a_hosts_line_does_not() {
    let dir = Scratch::new();
    for rule in [
        "||a.example^",
        "||a.example^$document,popup",
        "*.a.example",
        ".a.example",
        "address=/a.example/0.0.0.0",
        "server=/c.example/a.example/",
        "local-zone: \"a.example\" static",
        "a.example CNAME .\n*.a.example CNAME .",
        "DOMAIN-SUFFIX,a.example",
        "HOST-SUFFIX,a.example,REJECT",
        "domain:a.example",
        "zone \"a.example\" { type master; };",
        "||a.example",
        "  - '+.a.example'",
    ] {
        let list = format!("{rule}\n0.0.0.0 b.example\n|d.example^\n");
        let hits = "a.example www.a.example b.example d.example";
        for options in ["", "--format hosts"] {
            assert_matches(
                &dir,
                &list,
                options,
                hits,
                "www.b.example www.d.example aa.example",
            );
        }
        dir.pipe("www.b.example\n", "check --subdomains f")
            .succeeds();
        dir.pipe(&list, "verify f").succeeds();
    }
    assert_matches(&dir, "||zip^\n", "", "a.zip", "a.example");
    assert_matches(
        &dir,
        "id,site\n1,*.a.example\n",
        "",
        "www.a.example",
        "b.example",
    );
}

#[test]
fn an_exception_lets_its_names_through_unless_the_rule_is_important() {
    let dir = Scratch::new();
    let (hits, misses) = (
        "cdn.example x.cdn.example",
        "login.cdn.example x.login.cdn.example",
    );
    for exception in [
        "@@||login.cdn.example^",
        "*.login.cdn.example CNAME rpz-passthru.\nlogin.cdn.example CNAME rpz-passthru.",
        "local-zone: login.cdn.example transparent",
        "server=/login.cdn.example/#",
    ] {
        assert_matches(
            &dir,
            &format!("{exception}\n||cdn.example^\n"),
            "",
            hits,
            misses,
        );
        dir.write("allowed", exception);
        assert_matches(&dir, "||cdn.example^", "--except allowed", hits, misses);
    }
    let firm = "||cdn.example^$important\n@@||login.cdn.example^";
    assert_matches(&dir, firm, "", misses, "");
    assert_matches(&dir, &format!("{firm}$important"), "", hits, misses);
    dir.pipe(
        "||cdn.example^\n@@||login.cdn.example^",
        "build -o f --capacity 9",
    )
    .fails("exceptions");
}

#[test]
fn a_badfilter_cancels_only_its_own_rule() {
    let dir = Scratch::new();
    dir.write(
        "later",
        "||A.example^$badfilter\n||b.example^$badfilter\n||x.c.example^$badfilter\n",
    );
    let list = "||a.example^\n||b.example^$important\n||c.example^\n||x.c.example^\n\
                @@||y.c.example^\n@@||y.c.example^$badfilter\n";
    assert_matches(
        &dir,
        list,
        "- later",
        "b.example x.c.example y.c.example",
        "a.example",
    );
}

#[test]
fn rules_with_a_condition_are_left_out_and_counted() {
    let dir = Scratch::new();
    let list = "[Adblock Plus 2.0]\n! title\n||a.example^\nb.example,c.example##.banner\n\
                ||d.example^$third-party\n||e.example/ads^\n||f.example^$popup\n.adserver.php\n/ads/*\n";
    dir.pipe(list, "build -o f")
        .says("left out 6 rules")
        .says("line 4");
    assert!(dir.read("f") == dir.built("||a.example^", ""));
}

#[test]
fn a_rule_is_added_and_removed_as_it_is_listed() {
    let dir = Scratch::new();
    dir.built("b.example\n", "--kind quotient");
    dir.pipe("||a.example^\n", "add built.tamis").succeeds();
    dir.pipe("www.a.example\n", "check built.tamis").succeeds();
    dir.pipe("||a.example^\n", "remove built.tamis").succeeds();
    dir.pipe("www.a.example\n", "check built.tamis").exits(1);
}

#[test]
fn an_address_matches_in_any_spelling_and_within_a_block() {
    let dir = Scratch::new();
    let list = "; DROP\n192.0.2.0/24 ; note\n198.51.100.7/32\n2001:DB8:0:0:0:0:0:1\n\
                ::ffff:203.0.113.7\n10.0.0.5 - 10.0.0.9\n10.1.0.1-10.1.0.3\n10.2.0.1;65\n";
    let hits = "192.0.2.9 198.51.100.7 2001:db8::1 203.0.113.7 10.0.0.7 10.1.0.2 10.2.0.1";
    assert_matches(&dir, list, "", hits, "192.0.3.0 2001:db8::2 10.0.0.10");
    dir.pipe(list, "verify f").succeeds();
    dir.write("allowed", "# ours\n192.0.2.8/29\n");
    assert_matches(&dir, list, "--except allowed", "192.0.2.7", "192.0.2.9");
    for list in [
        "192.0.2.1\t7\n",
        "ip\n192.0.2.1\n",
        "seen,ip\n2026-01-02,192.0.2.1\n",
    ] {
        assert_matches(&dir, list, "", "::ffff:192.0.2.1", "192.0.2.2");
    }
    dir.pipe("192.0.2.1\t192.0.2.9\n", "build -o f")
        .fails("--field 2");
    let late = "192.0.2.1\n".repeat(600) + "a.example\n";
    dir.pipe(late, "build -o f").fails("line 601");
}

#[test]
fn exceptions_and_rare_spellings_do_not_hide_a_list() {
    let dir = Scratch::new();
    for list in [
        "*.a.com CNAME .\nok.a.com CNAME rpz-passthru.\n",
        "address=/a.com/0.0.0.0\nserver=/ok.a.com/#\n",
        "!old1.com\n!old2.com\n||w.a.com^\n",
        "w.a.com\t1\nb.com\t2\n",
    ] {
        assert_matches(&dir, list, "", "w.a.com", "ok.a.com");
    }
    assert_matches(
        &dir,
        "192.0.2.0/255.255.255.0\n",
        "",
        "192.0.2.9",
        "192.0.3.9",
    );
    let rare_first = format!("evil.sh\tmalware\n{}", "b.com\tphish\n".repeat(5));
    assert_matches(&dir, &rare_first, "", "evil.sh", "");
    let table = "url,reporter\nhttp://a.com/a,z.com\nhttp://b.com/b,z.com\n";
    for command in ["check f", "build -o f"] {
        dir.pipe(table, command).fails("--column url");
    }
    dir.pipe("[[\"a.com\",1]]", "build -o f").fails("element 1");
    dir.built("a.com,1\n", "--format lines");
    dir.pipe("a.com,1\n", "check -q built.tamis").succeeds();
    dir.pipe("[\"a\"]\n", "check -q built.tamis")
        .fails("--format lines");
}

#[test]
fn what_would_miss_is_refused() {
    let dir = Scratch::new();
    for (list, cause) in [
        ("a[.]com\nb[.]com\n", "line 1"),
        ("a.com.rpz.local. CNAME .\n", "its zone"),
        (
            "{\"name\":\"x.org\",\"domains\":[\"a.com\"]}\n",
            "--column domains",
        ),
        ("network,prefix\n192.0.2.0,24\n", "--column network"),
        ("10.0.0.0 /8\n", "--field 1"),
        ("192.0.2.*\n", "line 1"),
        ("192.000.002.000 - 192.000.002.255\n", "line 1"),
        ("Org:192.0.2.0-192.0.2.255\n", "line 1"),
    ] {
        dir.pipe(list, "build -o f").fails(cause);
    }
    assert_matches(&dir, "*.ru\n.xyz\n", "", "a.ru a.xyz", "a.com");
}

#[test]
fn a_filter_with_the_old_rules_takes_a_wildcard_as_text() {
    let dir = Scratch::new();
    let old = include_bytes!("../../../tamis/tests/golden/files/keys-domain.tamis");
    dir.write("old", old);
    dir.pipe("*.h1.example\nh1.example\n", "check old")
        .prints("h1.example\n");
}

#[test]
fn an_exception_for_the_names_beneath_one_never_frees_that_name() {
    let dir = Scratch::new();
    let zone = "b.com CNAME .\n*.b.com CNAME rpz-passthru.\n";
    dir.pipe(zone, "build -o f").fails("beneath \"b.com\"");
    dir.pipe(zone, "build -o f --skip-bad")
        .warns_once("skipped 1 exception");
    dir.pipe("b.com\n", "check f").succeeds();
}
