//! A filter for each run of a log-structured store, so that a lookup searches
//! only the run that has its key.
//!
//! `cargo run --release --example log_structured_store`

use tamis::{AnyFilter, Error, Filter, KeyHasher, LineFilter};

const RUNS: u64 = 8;
const KEYS_A_RUN: u64 = 50_000;

/// A run as it would lie on disk: its filter, then its sorted keys, a line each.
fn write_run(mut keys: Vec<String>) -> Result<Vec<u8>, Error> {
    keys.sort();
    let mut file = LineFilter::build(&keys, 1.0 / 256.0)?.to_bytes();
    file.extend(keys.join("\n").bytes());
    Ok(file)
}

struct Run<'a> {
    /// Borrows the run's bytes; nothing is copied.
    filter: LineFilter<&'a [u8]>,
    keys: Vec<&'a [u8]>,
}

impl<'a> Run<'a> {
    fn open(file: &'a [u8]) -> Result<Self, Error> {
        let filter = LineFilter::try_from(AnyFilter::from_bytes(file)?)?;
        let after_filter = &file[filter.size_in_bytes() as usize..];
        let keys = after_filter.split(|&byte| byte == b'\n').collect();
        Ok(Self { filter, keys })
    }
}

/// The newest run that has `key`. Each search stands for a read from disk.
fn find(runs: &[Run<'_>], hasher: &KeyHasher, key: &str, searches: &mut u64) -> Option<usize> {
    // The runs share a seed, so one hash serves them all.
    let hash = hasher.hash(key);
    runs.iter().rposition(|run| {
        run.filter.contains_hash(hash) && {
            *searches += 1;
            run.keys.binary_search(&key.as_bytes()).is_ok()
        }
    })
}

fn main() -> Result<(), Error> {
    let key = |number: u64| format!("order/{number}");
    let files = (0..RUNS)
        .map(|run| write_run((0..KEYS_A_RUN).map(|n| key(n * RUNS + run)).collect()))
        .collect::<Result<Vec<_>, _>>()?;
    let runs = files
        .iter()
        .map(|file| Run::open(file))
        .collect::<Result<Vec<_>, _>>()?;
    let hasher = runs[0].filter.hasher();
    assert!(runs.iter().all(|run| run.filter.hasher() == hasher));

    let (lookups, mut searches) = (100_000, 0);
    for number in 0..lookups {
        let found = find(&runs, hasher, &key(number), &mut searches);
        assert_eq!(found, Some((number % RUNS) as usize));
    }
    println!(
        "{:.3} of {RUNS} runs searched a lookup, for {:.2} bits a key",
        searches as f64 / lookups as f64,
        runs[0].filter.bits_per_key()
    );
    Ok(())
}
