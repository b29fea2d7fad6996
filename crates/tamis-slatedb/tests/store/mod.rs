//! A real SlateDB in memory that counts the blocks it reads. The benchmark uses it too.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use slatedb::config::{FlushOptions, FlushType};
use slatedb::db_cache::{CachedEntry, CachedKey, DbCache};
use slatedb::object_store::memory::InMemory;
use slatedb::{Db, Error, FilterPolicy, PrefixExtractor, PrefixTarget, Settings, WriteBatch};

pub const TABLES: usize = 4;
pub const ORDERS_A_USER: usize = 4;

/// What all the keys of a user start with. Tables hold the even users.
pub fn prefix(user: usize) -> String {
    format!("user{user:08}/")
}

pub fn key(user: usize, order: usize) -> String {
    format!("{}order{order}", prefix(user))
}

/// A key up to its first slash.
pub struct UpToSlash;

impl PrefixExtractor for UpToSlash {
    fn name(&self) -> &str {
        "slash"
    }

    fn prefix_len(&self, target: &PrefixTarget) -> Option<usize> {
        let (PrefixTarget::Point(bytes) | PrefixTarget::Prefix(bytes)) = target;
        Some(bytes.iter().position(|&byte| byte == b'/')? + 1)
    }
}

pub struct Store {
    pub db: Db,
    objects: Arc<InMemory>,
    cache: Arc<NoBlockCache>,
}

impl Store {
    /// Writes the even users below `users`, each key its own value, in tables whose ranges all overlap.
    pub async fn written(policy: Arc<dyn FilterPolicy>, users: usize) -> Result<Self, Error> {
        let store = Self::open(Arc::new(InMemory::new()), policy).await?;
        for table in 0..TABLES {
            let mut batch = WriteBatch::new();
            for user in (2 * table..users).step_by(2 * TABLES) {
                for key in (0..ORDERS_A_USER).map(|order| key(user, order)) {
                    batch.put(&key, &key);
                }
            }
            store.db.write(batch).await?;
            store.flush().await?;
        }
        Ok(store)
    }

    /// Writes what is in memory as a table.
    pub async fn flush(&self) -> Result<(), Error> {
        self.db
            .flush_with_options(FlushOptions {
                flush_type: FlushType::MemTable,
            })
            .await
    }

    /// The same tables in a new engine, which must decode their filters.
    pub async fn reopened(self, policy: Arc<dyn FilterPolicy>) -> Result<Self, Error> {
        self.db.close().await?;
        Self::open(self.objects, policy).await
    }

    async fn open(objects: Arc<InMemory>, policy: Arc<dyn FilterPolicy>) -> Result<Self, Error> {
        let settings = Settings {
            min_filter_keys: 1,
            compactor_options: None,
            garbage_collector_options: None,
            ..Settings::default()
        };
        let cache = Arc::new(NoBlockCache::default());
        let db = Db::builder("store", objects.clone())
            .with_settings(settings)
            .with_db_cache(cache.clone(), 0)
            .with_filter_policies(vec![policy])
            .build()
            .await?;
        Ok(Self { db, objects, cache })
    }

    /// The stored size of all filters, with the policy's name and SlateDB's framing.
    pub fn filter_bytes(&self) -> u64 {
        self.db
            .manifest()
            .l0()
            .iter()
            .map(|table| table.sst.info.filter_len)
            .sum()
    }

    pub async fn count_with_prefix(&self, prefix: &str) -> Result<usize, Error> {
        let (mut rows, mut count) = (self.db.scan_prefix(prefix, ..).await?, 0);
        while rows.next().await?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// The blocks that it takes to get an absent order of each user that is there.
    pub async fn blocks_for_absent_keys(&self, users: usize) -> Result<u64, Error> {
        let before = self.blocks_read();
        for user in (0..users).step_by(2) {
            assert_eq!(self.db.get(key(user, ORDERS_A_USER)).await?, None);
        }
        Ok(self.blocks_read() - before)
    }

    /// The blocks that it takes to scan for each user that is not there.
    pub async fn blocks_for_absent_prefixes(&self, users: usize) -> Result<u64, Error> {
        let before = self.blocks_read();
        for user in (1..users).step_by(2) {
            assert_eq!(self.count_with_prefix(&prefix(user)).await?, 0);
        }
        Ok(self.blocks_read() - before)
    }

    fn blocks_read(&self) -> u64 {
        self.cache.block_misses.load(Ordering::Relaxed)
    }
}

/// Has every filter and index but never a block of data, as in a store far larger than its cache.
#[derive(Default)]
struct NoBlockCache {
    entries: Mutex<HashMap<CachedKey, CachedEntry>>,
    block_misses: AtomicU64,
}

type Found = Result<Option<CachedEntry>, Error>;

#[async_trait]
impl DbCache for NoBlockCache {
    async fn get_block(&self, _: &CachedKey) -> Found {
        self.block_misses.fetch_add(1, Ordering::Relaxed);
        Ok(None)
    }

    async fn get_index(&self, key: &CachedKey) -> Found {
        Ok(self.entries.lock().unwrap().get(key).cloned())
    }

    async fn get_filter(&self, key: &CachedKey) -> Found {
        self.get_index(key).await
    }

    async fn get_stats(&self, key: &CachedKey) -> Found {
        self.get_index(key).await
    }

    async fn insert(&self, key: CachedKey, value: CachedEntry) {
        self.entries.lock().unwrap().insert(key, value);
    }

    async fn remove(&self, key: &CachedKey) {
        self.entries.lock().unwrap().remove(key);
    }

    fn entry_count(&self) -> u64 {
        self.entries.lock().unwrap().len() as u64
    }
}
