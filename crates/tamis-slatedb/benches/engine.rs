//! SlateDB with its own Bloom filters and with tamis's, at the same bits a key. Prints a Markdown table.

#[path = "../tests/store/mod.rs"]
mod store;

use std::sync::Arc;
use std::time::Instant;

use slatedb::{BloomFilterPolicy, Error, FilterPolicy};
use tamis_slatedb::TamisFilterPolicy;

use store::{ORDERS_A_USER, Store, UpToSlash, key};

const USERS: usize = 20_000;
const PASSES: usize = 3;

/// What `job` gives, and the microseconds that it took for each user in the store.
async fn timed<T>(job: impl Future<Output = Result<T, Error>>) -> Result<(T, f64), Error> {
    let start = Instant::now();
    Ok((
        job.await?,
        1e6 * start.elapsed().as_secs_f64() / (USERS / 2) as f64,
    ))
}

async fn get_present_keys(store: &Store) -> Result<(), Error> {
    for user in (0..USERS).step_by(2) {
        assert!(store.db.get(key(user, 0)).await?.is_some());
    }
    Ok(())
}

/// The figures of one column, in the order of the rows.
async fn measure(policy: &Arc<dyn FilterPolicy>) -> Result<[f64; 7], Error> {
    let (store, write) = timed(Store::written(policy.clone(), USERS)).await?;
    let store = store.reopened(policy.clone()).await?;
    let ((), present_get) = timed(get_present_keys(&store)).await?;
    let (get_blocks, absent_get) = timed(store.blocks_for_absent_keys(USERS)).await?;
    let (scan_blocks, absent_scan) = timed(store.blocks_for_absent_prefixes(USERS)).await?;
    let bytes = store.filter_bytes() as f64;
    store.db.close().await?;
    let write = write / ORDERS_A_USER as f64;
    Ok([
        bytes,
        get_blocks as f64,
        scan_blocks as f64,
        absent_get,
        absent_scan,
        present_get,
        write,
    ])
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let policies: [Arc<dyn FilterPolicy>; 2] = [
        Arc::new(BloomFilterPolicy::new(10).with_prefix_extractor(Arc::new(UpToSlash))),
        Arc::new(TamisFilterPolicy::new(10.0)?.with_prefix_extractor(Arc::new(UpToSlash))),
    ];
    let mut best = [[f64::INFINITY; 7]; 2];
    for _ in 0..PASSES {
        for (policy, best) in policies.iter().zip(&mut best) {
            for (figure, best) in measure(policy).await?.into_iter().zip(best) {
                *best = figure.min(*best);
            }
        }
    }
    let rows = [
        ("Bytes of filters", 0),
        ("Blocks read by the gets of absent keys", 0),
        ("Blocks read by the scans of absent prefixes", 0),
        ("µs to get an absent key", 2),
        ("µs to scan an absent prefix", 2),
        ("µs to get a present key", 2),
        ("µs to write and flush a key", 2),
    ];
    println!("| | Bloom | tamis |\n|---|--:|--:|");
    for (row, (title, decimals)) in rows.into_iter().enumerate() {
        println!(
            "| {title} | {:.decimals$} | {:.decimals$} |",
            best[0][row], best[1][row]
        );
    }
    Ok(())
}
