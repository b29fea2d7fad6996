//! Lists as they are published, read with no option, or refused with the option to use.

use crate::common::{Scratch, keys};

const HOSTS: &str = "\
# title
127.0.0.1 localhost
::1 ip6-localhost ip6-loopback
fe80::1%lo0 LocalHost.
0.0.0.0 0.0.0.0

0.0.0.0  a.example\t# why
0.0.0.0 b.example c.example#and why
#0.0.0.0 off.example
";

const NAMES: &str = "a.example\nb.example\nc.example\n";
const DIGEST: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

/// Asserts that each of `lists` makes the filter that the whole lines `entries` make as `key_type`,
/// and that the other commands find its keys in the same way.
#[track_caller]
fn assert_read_as(key_type: &str, entries: &str, lists: &[&str]) {
    let dir = Scratch::new();
    let expected = dir.built(entries, &format!("--format lines --keys {key_type}"));
    for list in lists {
        let run = dir.pipe(list, "build -o f").succeeds().does_not_warn();
        run.says(&format!("--keys {key_type}"));
        assert!(dir.read("f") == expected, "{list}");
        let run = dir.pipe(list, "verify f").succeeds();
        run.says("all found").does_not_warn();
    }
}

#[test]
fn lists_of_names() {
    let banner = "# A long banner,  \n".repeat(10_000) + HOSTS;
    let zone = "$TTL 300\n@ IN SOA localhost. root.localhost. (\n  2026010101 ; serial\n  1h ; refresh\n  60 )\n  \
        NS localhost.\na.example CNAME .\nb.example 60 IN CNAME *. ; why\nc.example A 0.0.0.0\n";
    let lists = [
        NAMES,
        HOSTS,
        &banner,
        zone,
        "192.168.1.2 a.example\r192.168.1.3 b.example\r192.168.1.4 c.example\r",
        "# title\n A.example # why\nb.example.\t; as shop.example says\nc.example // why\r\n",
        "Domain name\n\"a.example\"\n\"b.example\"\n\"c.example\"\n",
        "payload:\n  - DOMAIN,a.example\n  - 'b.example'\n  - c.example # why\n",
        "DOMAIN,a.example\nDOMAIN,b.example,REJECT\nDOMAIN,c.example\nIP-CIDR,192.0.2.0/24\n",
        "server:\nlocal-data: \"a.example A 0.0.0.0\"\nlocal-data: 'b.example. A 0.0.0.0'\nc.example\n",
        "a.example\nb.example;65\nc.example\n",
    ];
    assert_read_as("domain", NAMES, &lists);
}

#[test]
fn the_one_column_of_names() {
    let lists = [
        "1,a.example\n2,b.example\n3,c.example\n",
        "a.example\t7\nb.example\t8\nc.example\t9\n",
        "  7 a.example\n 80 b.example\n900 c.example\n",
        "\"1\",\"a.example\"\n\"2\",\"b.example\"\n\"3\",\"c.example\"\n",
        "Blocked;;\n\nid;site;note\n1;a.example;1,5\n2;b.example;\"x\ny\"\n;;\n3;;\n4;c.example;\n",
        "# A feed\n# seen,site\n2026,a.example\n2026,b.example\n2026,c.example\n# END\n",
        ",site,file\n0,a.example,x.pdf\n1,b.example,y.py\n2,c.example,z.zip\n",
        "{\"n\":NaN,\"q\":{\"h\":\"a.example\"}}\n{\"q\":{\"h\":\"b.example\"}}\n{\"q\":{\"h\":\"c.example\"}}",
        "[{\"h\":\"a.example\"},\n {\n\"h\": \"b.example\"},{\"h\":\"c.example\"}]\n",
        "[\"a.example\", \"b.example\", null, \"c.example\"]",
    ];
    assert_read_as("domain", NAMES, &lists);
}

#[test]
fn lists_of_digests() {
    let (upper, other) = (DIGEST.to_uppercase(), &DIGEST[..40]);
    let lists = [
        format!("{upper}\n{other}\n"),
        format!("####\n# title\nsha256\n{DIGEST}\n{other} # why\n"),
        format!("{DIGEST}  a.example\n\\{other}  b\\\\c.example\n"),
        format!("{DIGEST} *{other}\n{other} *{DIGEST}\n"),
        format!("{upper}:12\r\n{other}:7\r\n"),
        format!("{DIGEST};a note\n{other};more, and more\n"),
        format!("SHA256 (a) = {DIGEST}\nSHA1 (b) = {other}\n"),
        format!("name,size,sum\na.exe,5,{upper}\nb.exe,6,{other}\n"),
    ];
    let lists = lists.each_ref().map(String::as_str);
    assert_read_as("hex", &format!("{DIGEST}\n{other}\n"), &lists);

    let dir = Scratch::new();
    dir.pipe(format!("id,sum\n1,{upper}\n"), "build -o f --column sum")
        .says("read as digests");
    dir.pipe(DIGEST, "check -q f").succeeds();
}

#[test]
fn a_late_line_is_read_or_is_an_error() {
    let dir = Scratch::new();
    let names = keys(0..20_000).replace('\n', ".example\n");
    for (late, key) in [
        ("0.0.0.0 late.example", "late.example"),
        ("late.example,65", "late.example"),
        ("192.0.2.1;65", "192.0.2.1"),
        ("https://kim@late.example:8080/", "late.example"),
        ("intranet", "intranet"),
    ] {
        dir.built(format!("{names}{late}\n"), "");
        assert_eq!(dir.info("built.tamis")["keys"], 20_001);
        dir.pipe(key, "check built.tamis").succeeds();
    }
    let digests = format!("{DIGEST}\n").repeat(20_000);
    for (list, late) in [
        (&names, "1,late.example"),
        (&names, "a.example b.example"),
        (&names, "kim@late.example"),
        (&names, "0.0.0.0 a.example b/c"),
        (&names, "<html>"),
        (&names, "https://sites.example/evil"),
        (&names, "@late.example"),
        (&digests, "none"),
        (&digests, &format!("{DIGEST},{DIGEST}")),
    ] {
        let list = format!("{list}{late}\n");
        dir.pipe(&list, "build -o f").fails("line 20001");
        dir.pipe(&list, "build -o f --skip-bad")
            .warns_once("skipped 1 ");
        dir.pipe(&list, "build -o f --format lines").succeeds();
    }
}

#[test]
fn a_table_without_one_such_column_is_refused_with_options_that_work() {
    let dir = Scratch::new();
    for (table, options, first_value) in [
        ("id,e mail\n1,a@x\n2,b@x\n", "--column 'e mail'", "a@x"),
        ("7\tash\n8\telm\n", "--field 2", "ash"),
        (
            "# feed\n7|ash\n8|elm\n",
            "--field 2 --delimiter '|' --comment '#'",
            "ash",
        ),
        ("from;to\na.example;b.example\n", "--column to", "b.example"),
        (
            "192.0.2.1 a.example\n192.0.2.2 b.example\n",
            "--field 2 --delimiter blank",
            "a.example",
        ),
        (
            "{\"n\":1,\"u\":{\"it's\":\"ash\"}}\n",
            r"--column 'u.it'\''s'",
            "ash",
        ),
        ("[{\"id\":7}]", "--column id", "7"),
    ] {
        dir.write("table", table);
        dir.run("build table -o f")
            .fails(&format!("\n  {options}  such as {first_value:?}\n"));
        assert_eq!(dir.names(), ["table"]);
        dir.shell(&format!("tamis build table -o f {options}"))
            .succeeds();
        dir.pipe(first_value, "check f").succeeds();

        dir.run("build table -o f --format lines --kind quotient")
            .succeeds();
        for command in ["check", "add", "remove"] {
            dir.run(&format!("{command} f table"))
                .fails("--format lines");
        }
        dir.run("verify f table --format lines").succeeds();
        let printed = dir.run("dedup table").succeeds().does_not_warn().stdout;
        assert_eq!(printed.trim_end(), table.trim_end());
        std::fs::remove_file(dir.path("f")).unwrap();
    }
}

#[test]
fn the_filter_says_which_column_is_meant() {
    let dir = Scratch::new();
    dir.built("a.example\n", "--kind quotient");
    let (header, known) = ("client,site\n", "192.0.2.1,A.example\n");
    let table = format!("{header}{known}192.0.2.2,b.example\n");
    dir.pipe(&table, "check built.tamis")
        .prints(&format!("{header}{known}"));
    let mut check = dir.start("check built.tamis");
    check.send(header);
    check.send(known);
    assert_eq!(
        [check.next_line(), check.next_line()],
        [header, known].map(str::trim)
    );
    check.close().succeeds();

    dir.pipe(HOSTS, "add built.tamis").succeeds();
    dir.pipe(&table, "remove built.tamis").succeeds();
    dir.pipe("b.example\nc.example\n", "check built.tamis")
        .prints("c.example\n");
}

#[test]
fn a_slow_pipe_is_answered_at_once_whatever_the_keys() {
    let dir = Scratch::new();
    for key in ["a.example", DIGEST, "#1fan", "[x"] {
        dir.built(key, "");
        let mut check = dir.start("check built.tamis");
        check.send(&format!("{key}\n"));
        assert_eq!(check.next_line(), key);
        check.close().succeeds();
    }
}

#[test]
fn the_first_input_with_keys_decides_their_type() {
    let dir = Scratch::new();
    dir.write("empty", "# none today\n");
    dir.write("hosts", HOSTS);
    dir.write("words", "ash tree\nelm\n");
    assert!(dir.built(NAMES, "empty - hosts") == dir.built(NAMES, ""));
    dir.run("build hosts words -o f").fails("words: line 1");
    dir.run("build words hosts -o f").fails("--format hosts");
    dir.run("build hosts -o f --keys text")
        .fails("--format hosts");
}

#[test]
fn format_hosts_takes_urls_and_counts_what_it_leaves_out() {
    let dir = Scratch::new();
    let list = "https://a.example/x\nlocalhost\nb.example\nsome words\nc.example\n";
    dir.pipe(list, "build -o f --format hosts")
        .says("left out 1 rule")
        .says("line 4");
    assert!(dir.read("f") == dir.built(HOSTS, ""));
    dir.run("build -o f --format hosts --field 2")
        .fails("--field");
}

#[test]
fn a_line_of_several_names_goes_by_any_of_them() {
    let dir = Scratch::new();
    dir.built("b.example\n", "");
    let (both, other) = ("0.0.0.0 a.example b.example\n", "0.0.0.0 c.example\n");
    let hosts = format!("{both}{other}");
    dir.pipe(&hosts, "check built.tamis").prints(both);
    dir.pipe(&hosts, "check -v built.tamis").prints(other);
    dir.pipe(&hosts, "verify built.tamis")
        .prints(&hosts)
        .says("2 of 3 keys");
}

#[test]
fn comments_in_other_text_need_the_option() {
    let dir = Scratch::new();
    let list = "#########\n  # more\na # note\na#b\n";
    dir.pipe(list, "build -o f").says("--comment '#'");
    assert!(dir.built(list, "--comment #") == dir.built("a\na#b\n", ""));
    dir.pipe("# a\nb # c\n\nb\n", "dedup --comment #")
        .prints("b # c\n\n");
    dir.shell("tamis dedup --comment ''").fails("--comment");
}

#[test]
fn a_failed_download_leaves_the_old_filter() {
    let dir = Scratch::new();
    let old = dir.built(NAMES, "--capacity 9");
    let page = "\n<!DOCTYPE html>\n<html>\n  <title>Not found</title>\n</html>\n";
    for answer in [page, "404: Not Found", "404 page not found\n"] {
        for options in ["", "--field 1", "--column site", "--format hosts"] {
            for command in ["build -o built.tamis", "add built.tamis"] {
                dir.pipe(answer, &format!("{command} {options}"))
                    .fails("did a download fail?");
            }
        }
    }
    for (answer, cause) in [
        ("id,site,note\n", "a table"),
        ("// feed\n[\"a.example\"]", "below a comment"),
        ("```\na.example\n```\n", "Markdown"),
    ] {
        dir.pipe(answer, "build -o built.tamis").fails(cause);
    }
    dir.run("build https://feeds.example/hosts -o built.tamis")
        .fails("fetches no URL");
    assert_eq!(dir.read("built.tamis"), old);
}

#[test]
fn any_other_list_is_text() {
    let dir = Scratch::new();
    let passwords = format!(
        "#x\n#1dad\n!!!\n||^\n{{\"\n<3\na,b\np;w\n1 2\na.com\n{}",
        keys(0..20)
    );
    let lists = [
        &passwords,
        "#rust\n#filters\n#ff0000\nsocket.io\n",
        "report.pdf\nnotes.txt\n",
        "main.rs\nsetup.py\nREADME.md\n",
        "kim@a.example\njo@b.example\n",
        "00:1a:2b:3c:4d:5e\n00:1a:2b:3c:4d:5f\n00:1a:2b:3c:4d:60\n",
        "Doe, Jo\nRoe, Al\nPoe, Ed\n",
        "12 Main Street\n3 High Road\n7 Mill Lane\n",
        "1,5\n2,5\n1,000\n",
        "https://a.example/?a=1,b;c#d\nhttps://b.example/?e,f\nhttps://c.example/g,h\n",
        "{123e4567-e89b-12d3-a456-426614174000}\n",
        "[2026-01-02] a\n[1] b\n",
        "2026-01-02 03:04:05\n2026-01-02 03:04:06\n2026-01-02 03:04:07\n",
        "12345678901234567890123456789012\n",
    ];
    for list in lists {
        let expected = dir.built(list, "--format lines");
        dir.pipe(list, "build -o f").succeeds().does_not_warn();
        assert!(dir.read("f") == expected, "{list}");
    }
    let bytes = b"#1fan\na b\nx;y\ncaf\xe9\n";
    assert!(dir.built(bytes, "") == dir.built(bytes, "--format lines"));
}

#[test]
fn addresses_with_ports() {
    let lists = [
        "192.0.2.1:80\n[2001:db8::1]:8080\n",
        "[2001:db8::1]:443 # why\n192.0.2.1:80\n192.0.2.1:81\n",
        "proxy,speed\n192.0.2.1:80,5\n[2001:db8::1]:80,7\n",
    ];
    assert_read_as("ip", "192.0.2.1\n2001:db8::1\n", &lists);
    let dir = Scratch::new();
    dir.built(lists[0], "--keys text");
    dir.pipe("192.0.2.1:80\n192.0.2.1:81\n", "check built.tamis")
        .prints("192.0.2.1:80\n");
}

#[test]
fn a_negated_address_is_not_taken_for_a_comment() {
    let dir = Scratch::new();
    let expected = dir.built("! 10.0.0.1 was ours\n10.0.0.0/8\n", "");
    for line in ["!10.1.0.0/16", "! 10.1.0.1 # ours", "!2001:db8::/32 ours"] {
        let list = format!("10.0.0.0/8\n{line}\n");
        dir.pipe(&list, "build -o f")
            .fails("line 2")
            .says("--except");
        assert!(dir.built(&list, "--comment !") == expected);
    }
}

#[test]
fn names_that_may_be_of_files_or_of_domains_need_their_type() {
    let dir = Scratch::new();
    for list in [
        "Logo.ai\nsetup.pl\n",
        "id,name\n1,Logo.ai\n2,setup.pl\n",
        "Logo.ai\na.ai\nb.ai\nc.ai\nd.png\n",
    ] {
        dir.pipe(list, "build -o f")
            .fails("--keys text or --keys domain");
        dir.built(list, "--keys domain");
        dir.pipe("logo.ai", "check built.tamis").succeeds();
    }
    dir.built("Logo.ai\nsetup.pl\n", "--keys text");
    dir.pipe("logo.ai", "check built.tamis").exits(1);
    for list in [
        "a.pl\nwww.b.pl\n",
        "a.pl\nb.ai\nc.com\n",
        "0.0.0.0 a.pl\n",
        "||a.pl^\n",
        "a.pl CNAME .\n",
    ] {
        dir.pipe(list, "build -o f").succeeds().says("domain names");
    }
}
