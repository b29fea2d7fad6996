//! The speeds that tamis sets itself, and whether a run reached them.

use super::distinct;
use super::markdown::{Table, number};
use crate::operation::Operation::{self, *};
use crate::options::Workload::{self, Integers, Strings};
use crate::options::{format_count, name_of};
use crate::results::{Flags, JobTiming, Side, Timing};
use crate::{IN_CACHE, IN_MEMORY};
use Against::{Family, Floor, Own, Peer, Peers, Released};
use Goal::{AsFast, AtMost};

const MET: &str = "met";

const SBBF: Against = Peer("sbbf-rs-safe");
const GROWN: &str = "quotient-grown";
const ONE_LINE: &str = "prefix threshold line";
const NOT_FUSE: &str = "bloom prefix growing threshold line";
const EVERY_KIND: &str = "bloom prefix growing fuse threshold line";

/// Our filters, what they do to which keys and how many, how fast, and against what.
type Target = (&'static str, Operation, Workload, usize, Goal, Against);

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    ("bloom",       Batch,           Integers, IN_CACHE,  AsFast(1.1),  Peers),
    ("bloom",       Batch,           Integers, IN_MEMORY, AsFast(1.1),  Peers),
    ("bloom",       Batch,           Integers, IN_MEMORY, AtMost(1.15), Floor),
    ("bloom",       Build,           Integers, IN_CACHE,  AsFast(1.1),  Peers),
    ("bloom",       Build,           Integers, IN_MEMORY, AsFast(1.1),  Peers),
    ("bloom",       BuildTwoThreads, Integers, IN_CACHE,  AsFast(1.0),  Own(Build)),
    ("bloom",       BuildTwoThreads, Integers, IN_MEMORY, AsFast(1.0),  Own(Build)),
    ("bloom",       Hash,            Integers, IN_CACHE,  AsFast(1.0),  SBBF),
    ("bloom",       Hash,            Integers, IN_MEMORY, AsFast(1.0),  SBBF),
    ("bloom",       HashInsert,      Integers, IN_CACHE,  AsFast(1.0),  SBBF),
    ("bloom",       HashInsert,      Integers, IN_MEMORY, AsFast(1.0),  SBBF),
    ("fuse",        Batch,           Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("fuse",        Batch,           Integers, IN_MEMORY, AsFast(1.1),  Peers),
    ("fuse",        Batch,           Integers, IN_MEMORY, AtMost(1.1),  Floor),
    ("fuse",        Hash,            Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("fuse",        Hash,            Integers, IN_MEMORY, AsFast(1.0),  Peers),
    ("fuse",        Build,           Integers, IN_CACHE,  AsFast(1.2),  Peers),
    ("fuse",        Build,           Integers, IN_MEMORY, AsFast(2.0),  Peers),
    (ONE_LINE,      Batch,           Integers, IN_CACHE,  AsFast(1.4),  Released),
    (ONE_LINE,      Batch,           Integers, IN_MEMORY, AtMost(1.5),  Floor),
    ("prefix line", Single,          Integers, IN_CACHE,  AsFast(1.5),  Released),
    ("prefix line", Single,          Integers, IN_MEMORY, AsFast(1.25), Released),
    ("line",        Build,           Integers, IN_CACHE,  AsFast(1.3),  Released),
    ("line",        Build,           Integers, IN_MEMORY, AsFast(1.3),  Released),
    ("line",        BuildTwoThreads, Integers, IN_MEMORY, AsFast(1.7),  Own(Build)),
    (EVERY_KIND,    Batch16,         Integers, IN_CACHE,  AsFast(1.0),  Own(Single)),
    (NOT_FUSE,      Batch16,         Integers, IN_MEMORY, AsFast(1.8),  Own(Single)),
    ("fuse",        Batch16,         Integers, IN_MEMORY, AsFast(1.2),  Own(Single)),
    (EVERY_KIND,    Batch128,        Integers, IN_CACHE,  AtMost(1.2),  Own(Batch)),
    (EVERY_KIND,    Batch128,        Integers, IN_MEMORY, AtMost(1.6),  Own(Batch)),
    ("bloom fuse",  Batch,           Strings,  IN_CACHE,  AsFast(1.0),  Peers),
    ("bloom fuse",  Batch,           Strings,  IN_MEMORY, AsFast(1.3),  Peers),
    ("quotient",    Batch,           Integers, IN_MEMORY, AtMost(1.8),  Floor),
    ("quotient",    Batch,           Integers, IN_MEMORY, AsFast(4.0),  Peers),
    ("quotient",    BatchPresent,    Integers, IN_MEMORY, AsFast(2.5),  Peers),
    ("quotient",    Build,           Integers, IN_MEMORY, AsFast(2.5),  Peers),
    ("quotient",    Refill,          Integers, IN_MEMORY, AsFast(2.5),  Peers),
    ("quotient",    Remove,          Integers, IN_MEMORY, AsFast(2.5),  Peers),
    ("quotient",    Single,          Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("quotient",    Single,          Integers, IN_MEMORY, AsFast(1.0),  Peers),
    ("quotient",    SinglePresent,   Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("quotient",    SinglePresent,   Integers, IN_MEMORY, AsFast(1.0),  Peers),
    ("quotient",    BuildSingle,     Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("quotient",    BuildSingle,     Integers, IN_MEMORY, AsFast(1.0),  Peers),
    ("quotient",    RemoveSingle,    Integers, IN_CACHE,  AsFast(1.0),  Peers),
    ("quotient",    RemoveSingle,    Integers, IN_MEMORY, AsFast(1.0),  Peers),
    (GROWN,         Batch,           Integers, IN_MEMORY, AsFast(4.0),  Family("growing")),
    (GROWN,         Build,           Integers, IN_MEMORY, AsFast(1.5),  Family("growing")),
];

#[derive(Clone, Copy)]
enum Goal {
    /// At least so many times as fast.
    AsFast(f64),
    /// At most so many times the cost.
    AtMost(f64),
}

#[derive(Clone, Copy)]
enum Against {
    /// The fastest other library of the family.
    Peers,
    Peer(&'static str),
    /// The last release, at the same SIMD level.
    Released,
    /// The floor of the filter's own size.
    Floor,
    /// Another operation of the same filter.
    Own(Operation),
    /// The same operation of another of our filters.
    Family(&'static str),
}

impl Against {
    /// Whether `ours` must stand up to `theirs`, which is of the same race.
    fn includes(self, ours: &Timing, theirs: &Timing) -> bool {
        let is_like = (theirs.operation, theirs.flags) == (ours.operation, ours.flags);
        let is_rival = match ours.operation {
            // A peer may use whichever call is its fastest.
            Batch => matches!(theirs.operation, Batch | Single),
            Build => matches!(theirs.operation, Build | BuildSingle),
            BatchPresent => matches!(theirs.operation, BatchPresent | SinglePresent),
            Remove => matches!(theirs.operation, Remove | RemoveSingle),
            Refill => matches!(theirs.operation, Refill | RefillSingle),
            _ if ours.operation.is_like_for_like() => is_like,
            _ => theirs.operation == ours.operation,
        };
        match self {
            Family(family) => {
                theirs.is_ours() && theirs.family == family && theirs.level == ours.level && is_like
            }
            _ if theirs.family != ours.family => false,
            Peers => theirs.side == Side::Peer && is_rival,
            Peer(name) => theirs.name == name && is_rival,
            Released => theirs.side == Side::Released && theirs.level == ours.level && is_like,
            Floor => theirs.side == Side::Floor,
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
            AsFast(least) => {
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

/// The targets for which there are both sides, at the best SIMD level and at AVX2.
pub fn library(timings: &[Timing]) -> Option<String> {
    let mut rows = Vec::new();
    for &(families, operation, workload, key_count, goal, against) in TARGETS {
        for family in families.split(' ') {
            let mut race: Vec<_> = timings.iter().collect();
            race.retain(|t| (t.workload, t.key_count) == (workload, key_count));
            let own = || {
                race.iter()
                    .filter(|t| t.is_ours() && t.family == family && t.operation == operation)
            };
            let levels = distinct(own().map(|t| t.level.as_str()));
            for ours in own().filter(|t| t.level == levels[0] || t.level == "avx2") {
                let rivals = race.iter().filter(|theirs| against.includes(ours, theirs));
                let fastest = rivals.min_by(|a, b| a.best.total_cmp(&b.best));
                rows.extend(fastest.map(|theirs| judge(ours, theirs, goal)));
            }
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
    let their_name = if theirs.is_ours() && theirs.family == ours.family {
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
    row.extend(goal.judge(ours.best, theirs.best));
    row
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
