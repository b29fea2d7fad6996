use std::fmt::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tamis::{AnyFilter, Builder, Filter, Insert, Kind, Window};

use crate::input::{InputArgs, Inputs, Piece, Purpose};
use crate::progress::Progress;
use crate::units::{self, Count, Size, counted};
use crate::{Outcome, console, parse};

/// Past this many keys no figure changes much, and the comparison would take minutes and gigabytes.
const MAX_KEYS: usize = 20_000_000;

/// Enough absent keys to meet this many false positives, within the bounds below.
const WANTED_FALSE_POSITIVES: f64 = 1000.0;
const MIN_QUERIES: u64 = 1 << 20;
const MAX_QUERIES: u64 = 1 << 25;

const BATCH_KEYS: u64 = 1 << 12;

/// Build every kind of filter from your keys, and measure them
///
/// Times are in nanoseconds a key, on one thread. They leave out reading the keys and hashing
/// their text, which cost the same for every kind. Queries are of absent keys. The quotient filter
/// has room for just these keys, and the window filter remembers as many.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis compare denied.txt
  tamis compare users.csv --column email --fpr 1e-5")]
pub struct Args {
    /// The highest false-positive rate to accept
    #[arg(long, value_name = "P", value_parser = parse::rate, default_value = "1/256")]
    fpr: f64,

    #[command(flatten)]
    input: InputArgs,
}

/// The kinds that cover nearly every job, as the manual gives them.
const ADVICE: [(Kind, &str); 3] = [
    (Kind::Line, "For a fixed set"),
    (Kind::Bloom, "For the fastest inserts, up to a known number"),
    (Kind::Quotient, "For a set that grows, shrinks or forgets"),
];

struct Measured {
    kind: Kind,
    size_in_bytes: u64,
    bits_per_key: f64,
    expected_rate: f64,
    measured_rate: f64,
    build_ns: f64,
    batch_query_ns: f64,
    single_query_ns: f64,
}

pub fn run(args: Args) -> Result<Outcome> {
    let keys = distinct_hashes(&args.input.resolve()?)?;
    ensure!(!keys.is_empty(), "the input has no keys");
    let query_count = ((WANTED_FALSE_POSITIVES / args.fpr) as u64).clamp(MIN_QUERIES, MAX_QUERIES);
    let query_count = query_count.next_multiple_of(BATCH_KEYS);

    let mut report = format!(
        "{}, a rate of at most {}, {} absent keys asked\n\n\
         kind             size  bits a key   expected   measured  build ns  batch ns  single ns\n",
        counted(keys.len() as u64, "distinct key"),
        units::rate(args.fpr),
        Count(query_count),
    );
    let progress = Progress::working("measuring");
    let mut measured = Vec::new();
    for kind in kinds() {
        let name = kind.name();
        match measure(kind, args.fpr, &keys, query_count) {
            Ok(row) => {
                writeln!(
                    report,
                    "{name:<9} {:>11} {:>11.2} {:>10} {:>10} {:>9.1} {:>9.1} {:>10.1}",
                    Size(row.size_in_bytes).to_string(),
                    row.bits_per_key,
                    units::rate(row.expected_rate),
                    units::rate(row.measured_rate),
                    row.build_ns,
                    row.batch_query_ns,
                    row.single_query_ns,
                )?;
                measured.push(row);
            }
            Err(error) => writeln!(report, "{name:<9} not built: {error}")?,
        }
    }
    drop(progress);
    ensure!(
        !measured.is_empty(),
        "no kind of filter reaches a rate of {}",
        units::rate(args.fpr)
    );
    console::print(report + "\n" + &advice(&measured))?;
    Ok(Outcome::Success)
}

/// Every kind, beginning with those of the advice.
fn kinds() -> impl Iterator<Item = Kind> {
    let first = ADVICE.map(|(kind, _)| kind);
    let others = Kind::ALL.iter().filter(move |kind| !first.contains(kind));
    let first_and_window = first.into_iter().chain([Kind::Window]);
    first_and_window.chain(others.copied())
}

/// The hashes stand in for the keys: as integer keys they are hashed again, which undoes their order.
fn distinct_hashes(inputs: &Inputs) -> Result<Vec<u64>> {
    let options = Builder::new().key_types(inputs.infer_key_types()?);
    let mut hashes = Vec::new();
    inputs.read(
        tamis::binding::CheckedBuild::new(options)?.hasher_for_inserts(),
        Purpose::Insert,
        |piece| {
            if let Piece::Keys(keys) = piece {
                hashes.extend_from_slice(keys.hashes);
            }
            Ok(if hashes.len() > MAX_KEYS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        },
    )?;
    if hashes.len() > MAX_KEYS {
        console::warn(format_args!(
            "only the first {} are used",
            counted(MAX_KEYS as u64, "key")
        ));
        hashes.truncate(MAX_KEYS);
    }
    hashes.sort_unstable();
    hashes.dedup();
    Ok(hashes)
}

fn build(kind: Kind, fpr: f64, keys: &[u64]) -> Result<AnyFilter, tamis::Error> {
    let (builder, count) = (Builder::new().fpr(fpr).threads(1), keys.len() as u64);
    let mut filter: AnyFilter = match kind {
        Kind::Window => builder.window(Window::Keys(count))?.into(),
        // By default it has room for billions, and pays for that in bits a key.
        Kind::Quotient => builder.kind(kind).capacity(count).stream()?.finish()?,
        _ => return builder.kind(kind).build(keys),
    };
    filter.insert_many(keys).map(|()| filter)
}

/// `keys` is sorted.
fn measure(kind: Kind, fpr: f64, keys: &[u64], query_count: u64) -> Result<Measured, tamis::Error> {
    let started = Instant::now();
    let filter = build(kind, fpr, keys)?;
    let build_time = started.elapsed();

    let (batch_time, passed) = time_queries(query_count, |queries, answers| {
        filter.contains_many(queries, answers)
    });
    let (single_time, _) = time_queries(MIN_QUERIES, |queries, answers| {
        ask_singly(&filter, queries, answers)
    });
    // The queries count up from 0, so few if any are among the keys.
    let present = keys.partition_point(|&key| key < query_count) as u64;
    let per_key = |time: Duration, count: u64| time.as_secs_f64() * 1e9 / count as f64;
    Ok(Measured {
        kind,
        size_in_bytes: filter.size_in_bytes(),
        bits_per_key: filter.bits_per_key(),
        expected_rate: filter.fpr(),
        measured_rate: (passed - present) as f64 / (query_count - present) as f64,
        build_ns: per_key(build_time, keys.len() as u64),
        batch_query_ns: per_key(batch_time, query_count),
        single_query_ns: per_key(single_time, MIN_QUERIES),
    })
}

fn ask_singly(filter: &AnyFilter, queries: &[u64], answers: &mut [bool]) {
    for (answer, query) in answers.iter_mut().zip(queries) {
        *answer = filter.contains(query);
    }
}

/// The time that `ask` takes for the integers below `count`, and how many of them pass.
fn time_queries(count: u64, ask: impl Fn(&[u64], &mut [bool])) -> (Duration, u64) {
    let (mut time, mut passed) = (Duration::ZERO, 0);
    let mut answers = [false; BATCH_KEYS as usize];
    for first in (0..count).step_by(answers.len()) {
        let queries: Vec<u64> = (first..first + BATCH_KEYS).collect();
        let started = Instant::now();
        ask(&queries, &mut answers);
        time += started.elapsed();
        passed += answers.iter().filter(|&&answer| answer).count() as u64;
    }
    (time, passed)
}

/// The usual advice, for the kinds that reach the rate, and then the winners on these keys.
fn advice(measured: &[Measured]) -> String {
    let row = |what: &str, kind: Kind| format!("{:<47}{}\n", format!("{what}:"), kind.name());
    let best = |what: &str, cost: fn(&Measured) -> f64| {
        let winner = measured.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)));
        winner.map(|winner| row(what, winner.kind))
    };
    let usual = ADVICE
        .into_iter()
        .filter(|(kind, _)| measured.iter().any(|it| it.kind == *kind))
        .map(|(kind, need)| row(need, kind));
    let winners = [
        best("Smallest here", |it| it.size_in_bytes as f64),
        best("Fastest here to build", |it| it.build_ns),
        best("Fastest here to ask in batches", |it| it.batch_query_ns),
        best("Fastest here to ask singly", |it| it.single_query_ns),
    ];
    usual
        .chain(["\n".into()])
        .chain(winners.into_iter().flatten())
        .collect()
}
