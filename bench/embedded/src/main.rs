//! Embedded filters beside lsm-tree's Bloom filter, at 10 bits a key. Prints Markdown tables.
//!
//! The argument is `rates`, `builds`, `probes`, or `instructions`, which needs valgrind.

use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::Instant;

use lsm_tree::table::filter::standard_bloom::{Builder as BloomBuilder, StandardBloomFilterReader};
use tamis::embedded::{self, Builder};

const KEY_COUNTS: [usize; 8] = [10, 30, 100, 1000, 3000, 10_000, 100_000, 1_000_000];
/// Small filters are measured in numbers that have this many keys together, so that no branch is learnt.
const KEYS_A_PASS: usize = 200_000;
const PROBES: usize = 100_000;
const PASSES: usize = 15;

fn hashes(set: usize, count: usize) -> Vec<u64> {
    (0..count as u64)
        .map(|index| embedded::hash(&((set as u64) << 32 | index)))
        .collect()
}

fn key_sets(count: usize) -> Vec<Vec<u64>> {
    (1..=KEYS_A_PASS.div_ceil(count))
        .map(|set| hashes(set, count))
        .collect()
}

fn build_ours(hashes: &[u64]) -> Vec<u8> {
    let mut filter = vec![0; hashes.len() * 10 / 8];
    embedded::build(hashes, &mut filter);
    filter
}

fn build_bloom(hashes: &[u64]) -> Vec<u8> {
    let mut builder = BloomBuilder::with_bpk(hashes.len(), 10.0);
    hashes.iter().for_each(|&hash| builder.set_with_hash(hash));
    builder.build()
}

/// As lsm-tree does for every lookup: open the cached bytes, and ask.
fn bloom_contains(filter: &[u8], hash: u64) -> bool {
    StandardBloomFilterReader::new(filter)
        .expect("a filter")
        .contains_hash(hash)
}

fn passing(filter: &[u8], hashes: &[u64], contains: impl Fn(&[u8], u64) -> bool) -> usize {
    hashes
        .iter()
        .filter(|&&hash| contains(black_box(filter), hash))
        .count()
}

/// The best nanoseconds an item of each job, as table cells. The jobs take turns.
fn race<const JOBS: usize>(items: usize, mut jobs: [&mut dyn FnMut(); JOBS]) -> String {
    let mut best = [f64::INFINITY; JOBS];
    for _ in 0..PASSES {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let start = Instant::now();
            job();
            *best = best.min(1e9 * start.elapsed().as_secs_f64() / items as f64);
        }
    }
    best.map(|nanoseconds| format!("{nanoseconds:.1}"))
        .join(" | ")
}

fn rates() {
    const ABSENT: usize = 10_000_000;
    println!(
        "| Keys | Bytes | Rate | `fpr` | lsm-tree's bytes | Its rate |\n|--:|--:|--:|--:|--:|--:|"
    );
    let absent = hashes(0, ABSENT);
    for count in KEY_COUNTS {
        let sets = key_sets(count);
        let cells = |build: fn(&[u64]) -> Vec<u8>, contains: fn(&[u8], u64) -> bool| {
            let (mut bytes, mut hits) = (0, 0);
            for (keys, absent) in sets.iter().zip(absent.chunks(ABSENT.div_ceil(sets.len()))) {
                let filter = build(keys);
                assert_eq!(passing(&filter, keys, contains), count);
                (bytes, hits) = (filter.len(), hits + passing(&filter, absent, contains));
            }
            format!("{bytes} | {:.3}%", 100.0 * hits as f64 / ABSENT as f64)
        };
        let stated = 100.0 * embedded::fpr(count as u64, count as u64 * 10 / 8);
        let (ours, bloom) = (
            cells(build_ours, embedded::contains),
            cells(build_bloom, bloom_contains),
        );
        println!("| {count} | {ours} | {stated:.3}% | {bloom} |");
    }
}

fn builds() {
    println!("| Keys | `Builder` | `build` | lsm-tree |\n|--:|--:|--:|--:|");
    let mut builder = Builder::new();
    for count in KEY_COUNTS {
        let sets = key_sets(count);
        let mut reusing = || {
            for keys in &sets {
                let mut filter = vec![0; count * 10 / 8];
                builder.insert_hash_many(keys);
                builder.finish(black_box(&mut filter));
            }
        };
        let build_all = |build: fn(&[u64]) -> Vec<u8>| {
            sets.iter().for_each(|keys| drop(black_box(build(keys))))
        };
        let cells = race(
            sets.len() * count,
            [&mut reusing, &mut || build_all(build_ours), &mut || {
                build_all(build_bloom)
            }],
        );
        println!("| {count} | {cells} |");
    }
}

fn probes() {
    println!(
        "| Keys | Absent | In a batch | lsm-tree | Present | lsm-tree |\n|--:|--:|--:|--:|--:|--:|"
    );
    let (absent, mut answers) = (hashes(0, PROBES), vec![false; PROBES]);
    for count in KEY_COUNTS {
        let keys = hashes(1, count);
        let (ours, bloom) = (build_ours(&keys), build_bloom(&keys));
        let present = Vec::from_iter(keys.into_iter().cycle().take(PROBES));
        let cells = race(
            PROBES,
            [
                &mut || assert!(passing(&ours, &absent, embedded::contains) < PROBES),
                &mut || embedded::contains_many(&ours, &absent, black_box(&mut answers)),
                &mut || assert!(passing(&bloom, &absent, bloom_contains) < PROBES),
                &mut || assert_eq!(passing(&ours, &present, embedded::contains), PROBES),
                &mut || assert_eq!(passing(&bloom, &present, bloom_contains), PROBES),
            ],
        );
        println!("| {count} | {cells} |");
    }
}

/// What [`instructions`] has valgrind run: the same setup, and then some passes of probes.
fn probe_for_counting(contender: &str, keys: &str, count: usize, passes: usize) {
    let members = hashes(1, count);
    let (ours, bloom) = (build_ours(&members), build_bloom(&members));
    let asked = match keys {
        "absent" => hashes(0, PROBES),
        _ => members.into_iter().cycle().take(PROBES).collect(),
    };
    for _ in 0..passes {
        black_box(match contender {
            "tamis" => passing(&ours, &asked, embedded::contains),
            _ => passing(&bloom, &asked, bloom_contains),
        });
    }
}

/// The difference that one pass makes, so the calling loop is counted and nothing else.
fn instructions() {
    let total = |arguments: [&str; 4]| {
        let output = Command::new("valgrind")
            .args(["--tool=callgrind", "--callgrind-out-file=/dev/null"])
            .arg(std::env::current_exe().expect("this program's path"))
            .args(arguments)
            .output()
            .expect("valgrind is installed");
        let report = String::from_utf8_lossy(&output.stderr);
        let count = report
            .lines()
            .find_map(|line| line.split_once("Collected : ")?.1.parse::<f64>().ok());
        count.unwrap_or_else(|| panic!("valgrind counted nothing:\n{report}"))
    };
    println!("| Keys | Absent | lsm-tree | Present | lsm-tree |\n|--:|--:|--:|--:|--:|");
    for count in ["30", "3000"] {
        let cells = ["absent", "present"].map(|keys| {
            ["tamis", "lsm-tree"].map(|contender| {
                let [without, with] =
                    ["0", "1"].map(|passes| total([contender, keys, count, passes]));
                format!("{:.0}", (with - without) / PROBES as f64)
            })
        });
        println!("| {count} | {} |", cells.as_flattened().join(" | "));
    }
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["rates"] => rates(),
        ["builds"] => builds(),
        ["probes"] => probes(),
        ["instructions"] => instructions(),
        [contender @ ("tamis" | "lsm-tree"), keys, count, passes] => {
            let [count, passes] = [count, passes].map(|number| number.parse().expect("a number"));
            probe_for_counting(contender, keys, count, passes);
        }
        _ => {
            eprintln!("usage: tamis-bench-embedded rates|builds|probes|instructions");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
