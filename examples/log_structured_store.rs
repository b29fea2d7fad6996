//! A filter for each run of a log-structured store, so that a lookup searches
//! only the run that has its key.
//!
//! `cargo run --release --example log_structured_store`

use tamis::embedded::{self, Builder};

const RUNS: usize = 8;
const KEYS_A_RUN: usize = 50_000;
const FPR: f64 = 0.002;

/// A run as it would lie on disk: its filter's length, the filter, and its sorted keys, a line each.
fn write_run(builder: &mut Builder, mut keys: Vec<String>) -> Vec<u8> {
    keys.sort();
    keys.iter().for_each(|key| builder.insert(key));
    let filter_bytes = embedded::bytes_for(builder.key_count(), FPR);

    let mut file = filter_bytes.to_le_bytes().to_vec();
    file.resize(8 + filter_bytes as usize, 0);
    builder.finish(&mut file[8..]);
    file.extend(keys.join("\n").bytes());
    file
}

/// A run's filter and its keys. The filter is only bytes: there is nothing to open.
fn split(file: &[u8]) -> (&[u8], Vec<&[u8]>) {
    let (length, rest) = file
        .split_first_chunk()
        .expect("a run starts with a length");
    let (filter, keys) = rest.split_at(u64::from_le_bytes(*length) as usize);
    (filter, keys.split(|&byte| byte == b'\n').collect())
}

fn main() {
    let key = |number: usize| format!("order/{number}");
    let mut builder = Builder::new();
    let files: Vec<_> = (0..RUNS)
        .map(|run| {
            write_run(
                &mut builder,
                (0..KEYS_A_RUN).map(|n| key(n * RUNS + run)).collect(),
            )
        })
        .collect();
    let (filters, runs): (Vec<_>, Vec<_>) = files.iter().map(|file| split(file)).unzip();

    let (lookups, mut searches) = (100_000, 0);
    for number in 0..lookups {
        // One hash serves every run.
        let (key, mut maybe) = (key(number), [false; RUNS]);
        embedded::contains_in_each(&filters, embedded::hash(&key), &mut maybe);

        // The newest run that has the key wins. Each search stands for a read from disk.
        let found = (0..RUNS).rev().filter(|&run| maybe[run]).find(|&run| {
            searches += 1;
            runs[run].binary_search(&key.as_bytes()).is_ok()
        });
        assert_eq!(found, Some(number % RUNS));
    }
    println!(
        "{:.3} of {RUNS} runs searched a lookup, for {:.2} bits a key",
        f64::from(searches) / lookups as f64,
        8.0 * filters[0].len() as f64 / KEYS_A_RUN as f64
    );
}
