//! Containers that take all their memory at the start, so that a signal handler may fill them.
//! They fill it from the front, and the system provides only the pages that are touched.

use std::hash::{BuildHasher, Hash};
use std::ops::{Deref, DerefMut};

use foldhash::fast::FixedState;

/// A table is seldom more than a tenth full.
const ROOM_PER_BUCKET: usize = 8;

/// A vector that refuses to grow past its capacity.
pub struct List<T>(Vec<T>);

impl<T> List<T> {
    pub fn new(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub fn push(&mut self, item: T) -> Option<()> {
        (self.0.len() < self.0.capacity()).then(|| self.0.push(item))
    }

    /// Adds as many of the items as fit, and says whether that was all.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Option<()> {
        items.into_iter().try_for_each(|item| self.push(item))
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// A hash table whose entries are numbered from 1 in the order they came.
pub struct Table<K, V> {
    /// The latest entry of each bucket, or 0.
    buckets: Vec<u32>,
    entries: List<Entry<K, V>>,
}

pub struct Entry<K, V> {
    pub key: K,
    pub value: V,
    earlier: u32,
}

impl<K: Hash + Eq, V> Table<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { buckets: vec![0; capacity.div_ceil(ROOM_PER_BUCKET)], entries: List::new(capacity) }
    }

    pub fn find(&self, key: &K) -> Option<u32> {
        let mut number = self.buckets[self.bucket(key)];
        while self.get(number)?.key != *key {
            number = self.get(number)?.earlier;
        }
        Some(number)
    }

    /// The number of the key's entry, which is made if there is none and there is room.
    pub fn intern(&mut self, key: K, value: V) -> Option<u32> {
        self.find(&key).or_else(|| {
            let bucket = self.bucket(&key);
            let latest = &mut self.buckets[bucket];
            self.entries.push(Entry { key, value, earlier: *latest })?;
            *latest = self.entries.len() as u32;
            Some(*latest)
        })
    }

    pub fn value(&self, key: &K) -> Option<&V> {
        Some(&self.get(self.find(key)?)?.value)
    }

    pub fn get(&self, number: u32) -> Option<&Entry<K, V>> {
        self.entries.get(number.checked_sub(1)? as usize)
    }

    pub fn value_mut(&mut self, number: u32) -> Option<&mut V> {
        Some(&mut self.entries.get_mut(number.checked_sub(1)? as usize)?.value)
    }

    pub fn entries(&self) -> &[Entry<K, V>] {
        &self.entries
    }

    pub fn clear(&mut self) {
        self.buckets.fill(0);
        self.entries.truncate(0);
    }

    fn bucket(&self, key: &K) -> usize {
        FixedState::default().hash_one(key) as usize % self.buckets.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_keeps_what_it_has_and_takes_no_more() {
        const ROOM: u32 = 1000;
        let mut table = Table::new(ROOM as usize);
        for _ in 0..2 {
            assert!((1..=ROOM).all(|number| table.intern(7 * number, ()) == Some(number)));
        }
        assert_eq!(table.intern(1, ()), None);
    }
}
