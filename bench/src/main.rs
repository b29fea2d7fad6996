//! Times tamis against other filter libraries and against the memory floor.
//! `README.md` describes the method.

#[path = "../peers/src/abi.rs"]
mod abi;
mod cargo;
mod contender;
mod floor;
mod jobs;
mod keys;
mod machine;
mod memory;
mod options;
mod ours;
mod peers;
mod race;
mod report;
mod results;

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use contender::Contender;
use keys::{Integers, Words};
use options::{KeyKind, Mode, Options};
use race::Race;
use results::{Operation, Timing};

/// The false positive rate that every contender is asked for.
const FPR: f64 = 1.0 / 256.0;

/// The most that a contender may be measured to have. The slack over [`FPR`] is for sampling error
/// and for peers that cannot be set to that rate exactly.
const MAX_MEASURED_FPR: f64 = 1.5 * FPR;

/// The sizes at which the targets are set: a filter in the L2 cache, and one in main memory.
const IN_CACHE: usize = 100_000;
const IN_MEMORY: usize = 100_000_000;

/// From this size up, tamis maps its memory directly and asks for huge pages.
const HUGE_PAGE_BYTES: usize = 2 << 20;

const SYSTEM_WORD_LIST: &str = "/usr/share/dict/words";

fn main() -> Result<()> {
    let options = Options::parse();
    let out = &options.out;
    let runs = |mode| options.mode == mode || options.mode == Mode::All;

    if options.mode != Mode::Report {
        fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
        fs::write(out.join(results::MACHINE_FILE), machine::describe()?)?;
    }
    // The whole jobs go first, so that a missing program stops the run before the long part.
    if runs(Mode::Cli) {
        results::save(&out.join(results::JOBS_FILE), &jobs::run(&options)?)?;
    }
    if runs(Mode::Filters) {
        results::save(&out.join(results::FILTERS_FILE), &filters(&options)?)?;
    }
    if runs(Mode::Scaling) {
        results::save(&out.join(results::SCALING_FILE), &scaling(&options)?)?;
    }
    print!("{}", report::render(out, options.mode)?);
    Ok(())
}

/// Every contender and operation, on integers and on words.
fn filters(options: &Options) -> Result<Vec<Timing>> {
    let mut contenders = ours::contenders(&options.simd_levels()?);
    if options.wants_peers() {
        contenders.extend(peers::contenders(options.sux)?);
    }
    let contenders = select(contenders, &options.only)?;
    let race = Race::new(&contenders, &options.operations, options);
    let sizes = options.sizes_or(&[IN_CACHE, IN_MEMORY]);

    let mut timings = Vec::new();
    if options.keys.contains(&KeyKind::Words) {
        let path = options.words.as_deref();
        let path = path.unwrap_or(Path::new(SYSTEM_WORD_LIST));
        if options.words.is_some() || path.exists() {
            let text = keys::read_shuffled_words(path)?;
            let words: Vec<&str> = text.lines().collect();
            // Half of the list is kept back for absent queries.
            let mut sizes: Vec<_> = sizes.iter().map(|&n| n.min(words.len() / 2)).collect();
            sizes.dedup();
            for size in sizes {
                timings.extend(race.run(&mut Words::new(&words, size))?);
            }
        } else {
            eprintln!("There is no {SYSTEM_WORD_LIST}: pass --words FILE to time strings.");
        }
    }
    if options.keys.contains(&KeyKind::Integers) {
        for &size in sizes {
            timings.extend(race.run(&mut Integers::new(size))?);
        }
    }
    Ok(timings)
}

/// Our filters and their floors, from a thousand keys up.
fn scaling(options: &Options) -> Result<Vec<Timing>> {
    const SIZES: [usize; 6] = [1_000, 10_000, IN_CACHE, 1_000_000, 10_000_000, IN_MEMORY];
    const OPERATIONS: [Operation; 3] = [Operation::Build, Operation::Batch, Operation::Single];

    let mut contenders = ours::contenders(&options.simd_levels()?[..1]);
    contenders.retain(|contender| contender.label().is_among(&options.only));
    let race = Race::new(&contenders, &OPERATIONS, options);
    let mut timings = Vec::new();
    for &size in options.sizes_or(&SIZES) {
        timings.extend(race.run(&mut Integers::new(size))?);
    }
    Ok(timings)
}

fn select(mut all: Vec<Box<dyn Contender>>, only: &[String]) -> Result<Vec<Box<dyn Contender>>> {
    for name in only {
        let known = all.iter().any(|contender| contender.label().is(name));
        ensure!(known, "--only: no contender or family is called {name}");
    }
    all.retain(|contender| contender.label().is_among(only));
    Ok(all)
}
