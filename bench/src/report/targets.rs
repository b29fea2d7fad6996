//! The speeds that tamis sets itself, and whether a run reached them.

use super::is_at_main_level;
use super::markdown::{Table, number};
use crate::contender::OUR_PREFIX;
use crate::options::format_count;
use crate::results::{FLOOR, JobTiming, Operation, Timing};
use crate::{IN_CACHE, IN_MEMORY};
use Against::{Floor, OneThread, OurBloom, Peers};
use Goal::{AsFast, AtMost};
use Task::{Avx2BatchQuery, BatchQuery, Build, SingleQuery, TwoThreadBuild};

const BLOOM_PEERS: Against = Peers(&["boost", "parquet", "sbbf-rs-safe", "fastbloom"]);
const RUST_BLOOM_PEERS: Against = Peers(&["parquet", "sbbf-rs-safe", "fastbloom"]);
const FUSE_PEERS: Against = Peers(&["xorf", "jdb_xorf", "sux"]);

/// Our filter, what it does, at how many `u64` keys, how fast, and against what.
type Target = (&'static str, Task, usize, Goal, Against);

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    ("bloom",     BatchQuery,     IN_CACHE,  AsFast(1.2), BLOOM_PEERS),
    ("bloom",     BatchQuery,     IN_MEMORY, AsFast(2.5), RUST_BLOOM_PEERS),
    ("bloom",     BatchQuery,     IN_MEMORY, AsFast(1.0), Peers(&["boost"])),
    ("bloom",     BatchQuery,     IN_MEMORY, AtMost(1.3), Floor),
    ("bloom",     Build,          IN_CACHE,  AsFast(1.0), BLOOM_PEERS),
    ("bloom",     Build,          IN_MEMORY, AsFast(3.0), RUST_BLOOM_PEERS),
    ("bloom",     Build,          IN_MEMORY, AsFast(1.0), Peers(&["boost"])),
    ("bloom",     SingleQuery,    IN_CACHE,  AsFast(1.0), Peers(&["sbbf-rs-safe"])),
    ("bloom",     SingleQuery,    IN_MEMORY, AsFast(1.0), Peers(&["sbbf-rs-safe"])),
    ("prefix",    BatchQuery,     IN_CACHE,  AtMost(3.0), OurBloom),
    ("prefix",    BatchQuery,     IN_MEMORY, AtMost(2.0), Floor),
    ("prefix",    Build,          IN_CACHE,  AsFast(2.0), Peers(&["qfilter"])),
    ("prefix",    Build,          IN_MEMORY, AtMost(4.0), Floor),
    ("fuse",      BatchQuery,     IN_CACHE,  AsFast(1.0), FUSE_PEERS),
    ("fuse",      BatchQuery,     IN_MEMORY, AsFast(1.3), FUSE_PEERS),
    ("fuse",      BatchQuery,     IN_MEMORY, AtMost(1.2), Floor),
    ("fuse",      SingleQuery,    IN_CACHE,  AsFast(1.0), Peers(&["xorf"])),
    ("fuse",      SingleQuery,    IN_MEMORY, AsFast(1.0), Peers(&["xorf"])),
    ("fuse",      Build,          IN_CACHE,  AsFast(1.3), Peers(&["xorf", "jdb_xorf"])),
    ("fuse",      Build,          IN_MEMORY, AsFast(2.0), FUSE_PEERS),
    ("threshold", BatchQuery,     IN_CACHE,  AsFast(2.0), Peers(&["fastbloom"])),
    ("threshold", BatchQuery,     IN_MEMORY, AtMost(2.2), Floor),
    ("threshold", Build,          IN_MEMORY, AsFast(2.0), Peers(&["fastbloom"])),
    ("line",      BatchQuery,     IN_CACHE,  AsFast(0.9), FUSE_PEERS),
    ("line",      BatchQuery,     IN_MEMORY, AsFast(2.2), FUSE_PEERS),
    ("line",      BatchQuery,     IN_MEMORY, AtMost(1.8), Floor),
    ("line",      Build,          IN_CACHE,  AsFast(1.0), Peers(&["xorf"])),
    ("line",      Build,          IN_MEMORY, AsFast(4.0), FUSE_PEERS),
    ("line",      TwoThreadBuild, IN_MEMORY, AsFast(1.7), OneThread),
    ("bloom",     Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
    ("prefix",    Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
    ("growing",   Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
    ("fuse",      Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
    ("threshold", Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
    ("line",      Avx2BatchQuery, IN_MEMORY, AsFast(0.7), Against::Avx512),
];

/// Queries are of absent keys.
#[derive(Clone, Copy)]
enum Task {
    Build,
    TwoThreadBuild,
    BatchQuery,
    Avx2BatchQuery,
    SingleQuery,
}

#[derive(Clone, Copy)]
enum Goal {
    /// At least so many times as fast.
    AsFast(f64),
    /// At most so many times the cost.
    AtMost(f64),
}

#[derive(Clone, Copy)]
enum Against {
    /// The fastest of these.
    Peers(&'static [&'static str]),
    /// The floor of the filter's own size.
    Floor,
    OurBloom,
    OneThread,
    Avx512,
}

impl Task {
    /// Its name, our operation, and the operations of which a peer may use its fastest.
    fn details(self) -> (&'static str, Operation, &'static [Operation]) {
        use Operation::{Batch, BuildSingle, BuildTwoThreads, Single};
        match self {
            Build => ("build", Operation::Build, &[Operation::Build, BuildSingle]),
            TwoThreadBuild => ("build, 2 threads", BuildTwoThreads, &[BuildTwoThreads]),
            BatchQuery => ("batch query", Batch, &[Batch, Single]),
            Avx2BatchQuery => ("batch query, AVX2", Batch, &[Batch, Single]),
            SingleQuery => ("single query", Single, &[Single]),
        }
    }
}

impl Goal {
    /// The target, the ratio reached and the verdict.
    fn judge(self, our_cost: f64, their_cost: f64) -> [String; 3] {
        let (target, ratio, is_met) = match self {
            AsFast(least) => {
                let ratio = their_cost / our_cost;
                (format!("at least {least}x as fast"), ratio, ratio >= least)
            }
            AtMost(most) => {
                let ratio = our_cost / their_cost;
                (format!("at most {most}x as much"), ratio, ratio <= most)
            }
        };
        let verdict = if is_met { "met" } else { "**missed**" };
        [target, format!("{ratio:.2}x"), verdict.to_owned()]
    }
}

/// The targets for which the run has both sides.
pub fn library(timings: &[Timing]) -> Option<String> {
    let rows: Vec<_> = TARGETS
        .iter()
        .filter_map(|&target| judge(target, timings))
        .collect();
    let title = format!(
        "Library targets: {} of {} measured",
        rows.len(),
        TARGETS.len()
    );
    let header = [
        "Filter", "Task", "Keys", "ns", "Against", "Their ns", "Target", "Reached", "Verdict",
    ];
    let mut table = Table::new(title, header);
    rows.into_iter().for_each(|row| table.push(row));
    table.render()
}

fn judge(target: Target, timings: &[Timing]) -> Option<Vec<String>> {
    let (family, task, key_count, goal, against) = target;
    let (task_name, our_operation, their_operations) = task.details();
    let race = || timings.iter().filter(|t| t.is_on_integers(key_count));
    let ours = |family: &str, operation, level: Option<&str>| {
        race().find(|t| {
            let is_at_level = level.map_or(is_at_main_level(t, timings), |name| t.variant == name);
            t.is_ours() && t.family == family && t.operation == operation && is_at_level
        })
    };

    let our = ours(
        family,
        our_operation,
        matches!(task, Avx2BatchQuery).then_some("avx2"),
    )?;
    let (their, their_name) = match against {
        Peers(names) => {
            let rivals = || {
                race().filter(|t| {
                    names.contains(&&*t.name) && their_operations.contains(&t.operation)
                })
            };
            let fastest = rivals().min_by(|a, b| a.best_ns.total_cmp(&b.best_ns))?;
            let mut absent = names.to_vec();
            absent.retain(|name| rivals().all(|t| t.name != *name));
            let caveat = match absent.join(", ") {
                absent if !absent.is_empty() => format!(" (not run: {absent})"),
                _ if names.len() > 1 => format!(", fastest of {}", names.len()),
                _ => String::new(),
            };
            (fastest, format!("{}{caveat}", fastest.name))
        }
        Floor => (
            race().find(|t| t.name == FLOOR && t.family == family)?,
            FLOOR.to_owned(),
        ),
        OurBloom => (
            ours("bloom", our_operation, None)?,
            format!("{OUR_PREFIX}bloom"),
        ),
        OneThread => (
            ours(family, Operation::Build, None)?,
            "one thread".to_owned(),
        ),
        Against::Avx512 => (
            ours(family, our_operation, Some("avx512"))?,
            "AVX-512".to_owned(),
        ),
    };

    let mut row = vec![
        family.to_owned(),
        task_name.to_owned(),
        format_count(key_count),
        number(our.best_ns),
        their_name,
        number(their.best_ns),
    ];
    row.extend(goal.judge(our.best_ns, their.best_ns));
    Some(row)
}

/// The targets of the command line, which hold for its default options on 5M lines.
pub fn jobs(timings: &[JobTiming]) -> Option<String> {
    type Cost = (&'static str, fn(&JobTiming) -> f64);
    const TIME: Cost = ("time", |t| t.seconds);
    const MEMORY: Cost = ("peak memory", |t| t.peak_bytes as f64);
    const LINE_COUNT: usize = 5_000_000;
    const JOB_TARGETS: [(&str, Cost, Goal, &str); 4] = [
        ("build", TIME, AsFast(5.0), "DCSO bloom"),
        ("check", TIME, AsFast(5.0), "DCSO bloom"),
        ("dedup", TIME, AsFast(4.0), "awk"),
        ("dedup", MEMORY, AtMost(0.2), "awk"),
    ];

    let header = ["Job", "Measure", "Against", "Target", "Reached", "Verdict"];
    let mut table = Table::new("Command line targets", header);
    for (job, (measure, cost), goal, peer) in JOB_TARGETS {
        let cost_of = |program: &str| {
            let mut runs = timings.iter().filter(|t| t.line_count == LINE_COUNT);
            runs.find(|t| t.job == job && t.program == program)
                .map(cost)
        };
        if let (Some(ours), Some(theirs)) = (cost_of("tamis"), cost_of(peer)) {
            let subject = [job, measure, peer].map(str::to_owned);
            table.push(subject.into_iter().chain(goal.judge(ours, theirs)));
        }
    }
    table.render()
}
