//! The speeds that tamis sets itself, and whether a run reached them.

use tamis_bench_contest::{NO_VALUES, VALUES};

use super::distinct;
use super::markdown::{Table, number};
use crate::operation::Operation::{self, *};
use crate::options::Workload::{self, Integers, LowRate};
use crate::options::{format_count, name_of};
use crate::results::{Flags, JobTiming, Side, Timing};
use crate::{IN_CACHE, IN_MEMORY};
use Against::{Own, Peers, PeersOf, Released, WithoutValues};
use Goal::{AsFast, AsFastByLevel, AtMost};

const MET: &str = "met";

/// The same code, timed twice in one run, differs by this much.
const AS_FAST_BUT_FOR_NOISE: f64 = 0.95;

const QUOTIENTS: &str = "quotient quotient-grown";

/// Our filters, what they do to how many integers, how fast, and against what.
type Target = (&'static str, Operation, usize, Goal, Against);

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    ("line",       Hash,            IN_CACHE,  AsFast(1.6),  Released),
    ("line",       Hash,            IN_MEMORY, AsFast(1.6),  Released),
    ("line",       Hash,            IN_CACHE,  AsFast(0.9),  PeersOf("fuse")),
    ("line",       Hash,            IN_MEMORY, AsFast(1.1),  PeersOf("fuse")),
    ("line",       AnySingle,       IN_CACHE,  AtMost(1.15), Own(Single)),
    ("line",       AnySingle,       IN_MEMORY, AtMost(1.15), Own(Single)),
    ("line",       Batch,           IN_CACHE,  AsFastByLevel { best: 1.25, avx2: 1.8 }, Released),
    ("line",       Batch,           IN_MEMORY, AsFast(1.0),  Released),
    ("line",       Build,           IN_CACHE,  AsFast(1.1),  Peers),
    ("line",       Build,           IN_MEMORY, AsFast(2.2),  Peers),
    ("line",       BuildTwoThreads, IN_MEMORY, AsFast(1.7),  Own(Build)),
    (VALUES,       GetBatch,        IN_CACHE,  AsFast(1.0),  Peers),
    (VALUES,       GetBatch,        IN_MEMORY, AsFast(2.0),  Peers),
    (VALUES,       Build,           IN_CACHE,  AsFast(2.0),  Peers),
    (VALUES,       Build,           IN_MEMORY, AsFast(3.0),  Peers),
    (VALUES,       Batch,           IN_CACHE,  AsFast(AS_FAST_BUT_FOR_NOISE), WithoutValues),
    (VALUES,       Batch,           IN_MEMORY, AsFast(AS_FAST_BUT_FOR_NOISE), WithoutValues),
    (VALUES,       Single,          IN_CACHE,  AsFast(AS_FAST_BUT_FOR_NOISE), WithoutValues),
    (VALUES,       Single,          IN_MEMORY, AsFast(AS_FAST_BUT_FOR_NOISE), WithoutValues),
    ("bloom",      Batch,           IN_CACHE,  AsFast(1.1),  Peers),
    ("bloom",      Batch,           IN_MEMORY, AsFast(1.3),  Peers),
    ("bloom",      Build,           IN_CACHE,  AsFast(1.1),  Peers),
    ("bloom",      Build,           IN_MEMORY, AsFast(1.3),  Peers),
    ("bloom fuse", Hash,            IN_CACHE,  AsFast(1.0),  Peers),
    ("bloom fuse", Hash,            IN_MEMORY, AsFast(1.0),  Peers),
    ("fuse",       Batch,           IN_CACHE,  AsFast(1.2),  Peers),
    ("fuse",       Batch,           IN_MEMORY, AsFast(1.5),  Peers),
    ("fuse",       Build,           IN_CACHE,  AsFast(1.5),  Peers),
    ("fuse",       Build,           IN_MEMORY, AsFast(3.0),  Peers),
    (QUOTIENTS,    Build,           IN_CACHE,  AsFast(1.5),  Released),
    (QUOTIENTS,    Build,           IN_MEMORY, AsFast(1.4),  Released),
    ("quotient",   Single,          IN_CACHE,  AsFast(1.0),  Released),
    ("quotient",   Single,          IN_MEMORY, AsFast(1.25), Released),
];

/// The most bits a key of a line filter, whose fingerprints have 8 and 20 bits in these workloads.
const LINE_SIZES: [(Workload, f64); 2] = [(Integers, 8.25), (LowRate, 20.6)];

#[derive(Clone, Copy)]
enum Goal {
    /// At least so many times as fast.
    AsFast(f64),
    /// The same, with a goal of its own for AVX2.
    AsFastByLevel { best: f64, avx2: f64 },
    /// At most so many times the cost.
    AtMost(f64),
}

#[derive(Clone, Copy)]
enum Against {
    /// The fastest other library of the family.
    Peers,
    /// The fastest other library of another family.
    PeersOf(&'static str),
    /// The last release, at the same SIMD level.
    Released,
    /// Another operation of the same filter.
    Own(Operation),
    /// The same filter, built without its values.
    WithoutValues,
}

/// Whether this is the filter that is raced only for [`WithoutValues`].
fn has_no_values(timing: &Timing) -> bool {
    timing.name.ends_with(NO_VALUES)
}

impl Against {
    /// Whether `ours` must stand up to `theirs`, which is of the same race.
    fn includes(self, ours: &Timing, theirs: &Timing) -> bool {
        let is_like = (theirs.operation, theirs.flags) == (ours.operation, ours.flags);
        let is_rival = match ours.operation {
            // A peer may use whichever call is its fastest.
            Batch => matches!(theirs.operation, Batch | Single),
            GetBatch => matches!(theirs.operation, GetBatch | GetSingle),
            Build => matches!(theirs.operation, Build | BuildSingle),
            BatchPresent => matches!(theirs.operation, BatchPresent | SinglePresent),
            Remove => matches!(theirs.operation, Remove | RemoveSingle),
            Refill => matches!(theirs.operation, Refill | RefillSingle),
            _ if ours.operation.is_like_for_like() => is_like,
            _ => theirs.operation == ours.operation,
        };
        match self {
            PeersOf(family) => theirs.side == Side::Peer && theirs.family == family && is_rival,
            _ if theirs.family != ours.family => false,
            Peers => theirs.side == Side::Peer && is_rival,
            Released => theirs.side == Side::Released && theirs.level == ours.level && is_like,
            WithoutValues => has_no_values(theirs) && theirs.level == ours.level && is_like,
            Own(operation) => {
                theirs.is_ours() && theirs.level == ours.level && theirs.operation == operation
            }
        }
    }
}

impl Goal {
    /// The target, the ratio reached and the verdict.
    fn judge(self, our_cost: f64, their_cost: f64) -> [String; 3] {
        let (target, ratio, is_met) = match self {
            AsFast(least) | AsFastByLevel { best: least, .. } => {
                let ratio = their_cost / our_cost;
                (format!("at least {least}x as fast"), ratio, ratio >= least)
            }
            AtMost(most) => {
                let ratio = our_cost / their_cost;
                (format!("at most {most}x as much"), ratio, ratio <= most)
            }
        };
        let verdict = if is_met { MET } else { "**missed**" };
        [target, format!("{ratio:.2}x"), verdict.to_owned()]
    }
}

/// What `ours` must reach. Without a target of its own, that is the speed of the last release.
fn goals_of(ours: &Timing) -> Vec<(Goal, Against)> {
    let listed = TARGETS
        .iter()
        .filter(|&&(families, operation, key_count, ..)| {
            families.split(' ').any(|family| family == ours.family)
                && (operation, key_count, Integers)
                    == (ours.operation, ours.key_count, ours.workload)
        });
    let mut goals = Vec::from_iter(listed.map(|&(.., goal, against)| (goal, against)));
    // The line filter gave up some speed of building for that of single lookups.
    let is_exempt = ours.family == "line" && ours.operation.is_build();
    if !is_exempt && !goals.iter().any(|goal| matches!(goal, (_, Released))) {
        goals.push((AsFast(AS_FAST_BUT_FOR_NOISE), Released));
    }
    goals
}

/// The line filter's size in each of its races.
pub fn sizes(timings: &[Timing]) -> Option<String> {
    let header = ["Keys", "Bits a key", "At most", "Verdict"];
    let mut table = Table::new("Size targets of the line filter", header);
    for (workload, most) in LINE_SIZES {
        for key_count in [IN_CACHE, IN_MEMORY] {
            let mut lines = timings.iter().filter(|t| t.is_ours() && t.family == "line");
            if let Some(ours) = lines.find(|t| (t.workload, t.key_count) == (workload, key_count)) {
                let [.., verdict] = AtMost(1.0).judge(ours.bits_per_key, most);
                let keys = format!("{} {workload}", format_count(key_count));
                let bits = format!("{:.2}", ours.bits_per_key);
                table.push([keys, bits, most.to_string(), verdict]);
            }
        }
    }
    table.render()
}

/// The targets for which there are both sides, at the best SIMD level and at AVX2.
pub fn library(timings: &[Timing]) -> Option<String> {
    let mut rows = Vec::new();
    let own = || timings.iter().filter(|t| t.is_ours() && !has_no_values(t));
    let levels = distinct(own().map(|t| t.level.as_str()));
    for ours in own().filter(|t| t.level == levels[0] || t.level == "avx2") {
        for (goal, against) in goals_of(ours) {
            let rivals = timings.iter().filter(|theirs| {
                (theirs.workload, theirs.key_count) == (ours.workload, ours.key_count)
                    && against.includes(ours, theirs)
            });
            let fastest = rivals.min_by(|a, b| a.best.total_cmp(&b.best));
            rows.extend(fastest.map(|theirs| judge(ours, theirs, goal)));
        }
    }
    let met = rows
        .iter()
        .filter(|row| row.ends_with(&[MET.to_owned()]))
        .count();
    let title = format!("Library targets: {met} met of {} measured", rows.len());
    let header = [
        "Filter", "Task", "Keys", "Level", "ns", "Against", "Their ns", "Target", "Reached",
        "Verdict",
    ];
    let mut table = Table::new(title, header);
    rows.into_iter().for_each(|row| table.push(row));
    table.render()
}

fn judge(ours: &Timing, theirs: &Timing, goal: Goal) -> Vec<String> {
    let flags = if ours.flags == Flags::Native {
        ", native"
    } else {
        ""
    };
    let their_name = if theirs.name == ours.name {
        format!("own {}", name_of(&theirs.operation))
    } else {
        theirs.name.clone()
    };
    let mut row = vec![
        ours.family.clone(),
        format!("{}{flags}", name_of(&ours.operation)),
        format!("{} {}", format_count(ours.key_count), ours.workload),
        ours.level.clone(),
        number(ours.best),
        their_name,
        number(theirs.best),
    ];
    let goal = match goal {
        AsFastByLevel { avx2, .. } if ours.level == "avx2" => AsFast(avx2),
        other => other,
    };
    row.extend(goal.judge(ours.best, theirs.best));
    row
}

/// The targets of the command line, which hold for its default options on 5M lines.
pub fn jobs(timings: &[JobTiming]) -> Option<String> {
    type Cost = (&'static str, fn(&JobTiming) -> f64);
    const TIME: Cost = ("time", |t| t.seconds);
    const MEMORY: Cost = ("peak memory", |t| t.peak_bytes as f64);
    const LINE_COUNT: usize = 5_000_000;
    const JOB_TARGETS: [(&str, Cost, Goal, &str); 5] = [
        ("build", TIME, AsFast(5.0), "DCSO bloom"),
        ("check", TIME, AsFast(5.0), "DCSO bloom"),
        ("dedup", TIME, AsFast(4.0), "awk"),
        ("dedup, distinct", TIME, AsFast(5.0), "huniq"),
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
