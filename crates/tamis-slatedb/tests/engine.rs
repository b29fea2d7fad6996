//! The policy inside the real engine.

mod store;

use std::ops::Bound;
use std::sync::Arc;

use slatedb::{BloomFilterPolicy, Error, FilterPolicy, FilterQuery, RowEntry, ValueDeletable};
use tamis_slatedb::TamisFilterPolicy;

use store::{ORDERS_A_USER, Store, UpToSlash, key, prefix};

fn policy(whole_keys: bool, prefixes: bool) -> Arc<dyn FilterPolicy> {
    let mut policy = TamisFilterPolicy::new(10.0)
        .unwrap()
        .with_whole_key_filtering(whole_keys);
    if prefixes {
        policy = policy.with_prefix_extractor(Arc::new(UpToSlash));
    }
    Arc::new(policy)
}

fn every_policy() -> [Arc<dyn FilterPolicy>; 4] {
    [(true, false), (true, true), (false, true), (false, false)]
        .map(|(keys, prefixes)| policy(keys, prefixes))
}

async fn assert_finds_all(store: &Store, users: usize) -> Result<(), Error> {
    for user in (0..users).step_by(2) {
        let key = key(user, user % ORDERS_A_USER);
        assert_eq!(store.db.get(&key).await?, Some(key.clone().into()));
        assert_eq!(store.count_with_prefix(&prefix(user)).await?, ORDERS_A_USER);
        assert_eq!(store.count_with_prefix(&key).await?, 1);
    }
    // This is too short to have a prefix that the filter holds.
    assert_eq!(
        store.count_with_prefix("user").await?,
        users / 2 * ORDERS_A_USER
    );
    Ok(())
}

#[tokio::test]
async fn every_key_and_prefix_is_found_after_reopening() -> Result<(), Error> {
    // Tables of 600 keys need more than the one record of a small filter.
    for (policy, users) in every_policy().into_iter().zip([40, 1200, 40, 40]) {
        let store = Store::written(policy.clone(), users).await?;
        assert_finds_all(&store.reopened(policy).await?, users).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_change_of_policy_loses_nothing() -> Result<(), Error> {
    let bloom: Arc<dyn FilterPolicy> = Arc::new(BloomFilterPolicy::new(10));
    let policies = Vec::from_iter(every_policy().into_iter().chain([bloom]));
    for writer in &policies {
        let mut store = Store::written(writer.clone(), 8).await?;
        for reader in &policies {
            store = store.reopened(reader.clone()).await?;
            assert_finds_all(&store, 8).await?;
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_deletion_in_a_newer_table_hides_its_key() -> Result<(), Error> {
    let store = Store::written(policy(true, true), 8).await?;
    store.db.delete(key(2, 0)).await?;
    store.db.put("no slash", "no prefix").await?;
    store.flush().await?;

    let store = store.reopened(policy(true, true)).await?;
    assert_eq!(store.db.get(key(2, 0)).await?, None);
    assert_eq!(
        store.count_with_prefix(&prefix(2)).await?,
        ORDERS_A_USER - 1
    );
    assert_eq!(store.db.get("no slash").await?, Some("no prefix".into()));
    Ok(())
}

#[tokio::test]
async fn absent_keys_and_prefixes_read_a_third_of_the_blocks_that_bloom_filters_do()
-> Result<(), Error> {
    const USERS: usize = 8000;
    let bloom = Arc::new(BloomFilterPolicy::new(10).with_prefix_extractor(Arc::new(UpToSlash)));
    let mut costs = Vec::new();
    for policy in [policy(true, true), bloom] {
        let store = Store::written(policy.clone(), USERS)
            .await?
            .reopened(policy.clone())
            .await?;
        costs.push((
            store.filter_bytes() as usize - store::TABLES * policy.name().len(),
            store.blocks_for_absent_keys(USERS).await?,
            store.blocks_for_absent_prefixes(USERS).await?,
        ));
    }
    let (ours, bloom) = (costs[0], costs[1]);
    assert_eq!(ours.0, bloom.0);
    assert!(bloom.1 > 80 && 3 * ours.1 <= bloom.1, "{costs:?}");
    assert!(bloom.2 > 80 && 3 * ours.2 <= bloom.2, "{costs:?}");
    Ok(())
}

#[test]
fn the_names_that_tables_store_never_change() {
    let names = [
        "tamis:keys",
        "tamis:keys:prefixes=slash",
        "tamis:prefixes=slash",
        "tamis",
    ];
    assert_eq!(every_policy().map(|policy| policy.name().to_owned()), names);
}

#[test]
fn a_filter_that_an_earlier_release_stored_answers_the_same() {
    // Of the one key "a/1".
    const STORED: [u8; 5] = [129, 1, 16, 16, 33];
    let filter = policy(true, true).decode(&STORED);
    assert!(filter.might_match(&FilterQuery::point("a/1".into())));
    assert!(filter.might_match(&FilterQuery::prefix("a/".into())));
    assert!(filter.might_match(&FilterQuery::range(
        Bound::Included("b".into()),
        Bound::Unbounded
    )));
    assert!(!filter.might_match(&FilterQuery::point("a/".into())));
    assert!(!filter.might_match(&FilterQuery::prefix("b/".into())));
}

#[test]
fn versions_of_a_key_take_no_room_and_the_estimate_is_exact() {
    let policy = policy(true, false);
    let mut builder = policy.builder();
    for seq in 0..3000 {
        builder.add_entry(&RowEntry {
            key: key(seq as usize / 3, 0).into(),
            value: ValueDeletable::Tombstone,
            seq,
            create_ts: None,
            expire_ts: None,
        });
    }
    assert_eq!(
        (builder.build().size(), policy.estimate_size(1000)),
        (1252, 1252)
    );
}

#[test]
fn bits_a_key_out_of_range_are_refused() {
    for bits in [0.0, -1.0, 64.5, f64::NAN] {
        let error = TamisFilterPolicy::new(bits).unwrap_err().to_string();
        assert!(error.contains("above 0 and at most 64"), "{error}");
    }
}
