//! A join that drops most rows of its large side before they reach the hash table.
//!
//! `cargo run --release --example join_prefilter`

use std::collections::HashMap;

use tamis::{BlockedBloomFilter, Error, Filter, Insert};

/// Rows a batch, as a query engine would pass them.
const BATCH: usize = 8192;

fn main() -> Result<(), Error> {
    // One customer in fifty is in the region that the query asks about.
    let discounts: HashMap<u64, u64> = (0..20_000).map(|n| (50 * n, n % 30)).collect();
    let order_customers: Vec<u64> = (0..2_000_000).map(|n| n * 7919 % 1_000_000).collect();

    let customers: Vec<u64> = discounts.keys().copied().collect();
    let mut filter = BlockedBloomFilter::new(customers.len() as u64, 0.01)?;
    filter.insert_many(&customers)?;

    let (mut probed, mut total_discount) = (0, 0);
    let mut may_match = [false; BATCH];
    for batch in order_customers.chunks(BATCH) {
        let may_match = &mut may_match[..batch.len()];
        filter.contains_many(batch, may_match);
        for (customer, _) in batch.iter().zip(may_match).filter(|(_, maybe)| **maybe) {
            probed += 1;
            // The hash table has the last word, so false positives cost only time.
            total_discount += discounts.get(customer).unwrap_or(&0);
        }
    }

    let unfiltered = order_customers
        .iter()
        .filter_map(|customer| discounts.get(customer));
    assert_eq!(total_discount, unfiltered.sum());
    println!(
        "{probed} of {} orders reached the hash table, past a filter of {} bytes",
        order_customers.len(),
        filter.size_in_bytes()
    );
    Ok(())
}
