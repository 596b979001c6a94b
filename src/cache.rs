//! A least-recently-used cache that is bounded by entry count and by size.

use std::{borrow::Borrow, hash::Hash};

use lru::LruCache;

pub struct BoundedCache<K, V> {
    /// Each value with its size in bytes.
    entries: LruCache<K, (V, usize)>,
    total_bytes: usize,
    max_entries: usize,
    max_bytes: usize,
}

impl<K: Hash + Eq, V> BoundedCache<K, V> {
    pub fn new(max_entries: usize, max_bytes: usize) -> Self {
        Self { entries: LruCache::unbounded(), total_bytes: 0, max_entries, max_bytes }
    }

    pub fn with_max_entries(max_entries: usize) -> Self {
        Self::new(max_entries, usize::MAX)
    }

    /// Evicts other entries until both bounds hold. The new entry stays even if it exceeds `max_bytes` alone.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        self.remove(&key);
        self.entries.put(key, (value, bytes));
        self.total_bytes += bytes;
        while self.entries.len() > self.max_entries || (self.total_bytes > self.max_bytes && self.entries.len() > 1) {
            self.total_bytes -= self.entries.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }

    /// Does not count as a use.
    pub fn peek<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.entries.peek(key).map(|(value, _)| value)
    }

    /// A value that `create` makes counts as zero bytes.
    pub fn get_or_insert_with(&mut self, key: K, create: impl FnOnce() -> V) -> &mut V {
        if !self.entries.contains(&key) && self.entries.len() >= self.max_entries {
            self.total_bytes -= self.entries.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
        &mut self.entries.get_or_insert_mut(key, || (create(), 0)).0
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (value, bytes) = self.entries.pop(key)?;
        self.total_bytes -= bytes;
        Some(value)
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.total_bytes = 0;
    }

    /// Most recently used first.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, (value, _))| (key, value))
    }
}

#[test]
fn the_least_recently_used_entry_is_evicted_by_either_bound() {
    let get_keys = |cache: &BoundedCache<char, ()>| cache.iter().map(|(key, ())| *key).collect::<String>();
    let mut cache = BoundedCache::new(3, 10);
    "abc".chars().for_each(|key| cache.insert(key, (), 3));
    cache.get_or_insert_with('a', || ());
    cache.get_or_insert_with('d', || ());
    assert_eq!(get_keys(&cache), "dac");
    cache.insert('e', (), 8);
    assert_eq!(get_keys(&cache), "ed");
    cache.insert('f', (), 11);
    assert_eq!(get_keys(&cache), "f");
}
