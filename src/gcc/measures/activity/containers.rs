//! Containers that a signal handler may fill. They take their memory straight from the system.

#![allow(unsafe_code)]

use std::hash::{BuildHasher, Hash};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{iter, slice};

use foldhash::fast::FixedState;

use crate::sys::memory;

const FIRST_BYTES: usize = 16 << 10;
const FIRST_BUCKETS: usize = 1024;

static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Whether any container has lost an item for want of memory.
pub fn are_short() -> bool {
    WAS_REFUSED.load(Relaxed)
}

/// A vector that lasts as long as the process.
pub struct List<T> {
    start: NonNull<T>,
    length: usize,
    capacity: usize,
}

// SAFETY: it owns its items, like a `Vec`.
unsafe impl<T: Send> Send for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { start: NonNull::dangling(), length: 0, capacity: 0 }
    }
}

impl<T> List<T> {
    #[inline]
    pub fn push(&mut self, item: T) -> Option<()> {
        if self.length == self.capacity {
            self.grow()?;
        }
        // SAFETY: the place is within the capacity.
        unsafe { self.start.add(self.length).write(item) };
        self.length += 1;
        Some(())
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Option<()> {
        items.into_iter().try_for_each(|item| self.push(item))
    }

    pub fn append(&mut self, items: &[T]) -> Option<()>
    where
        T: Copy,
    {
        while self.capacity - self.length < items.len() {
            self.grow()?;
        }
        // SAFETY: there is room for them.
        unsafe { self.start.add(self.length).as_ptr().copy_from(items.as_ptr(), items.len()) };
        self.length += items.len();
        Some(())
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let bytes = self.capacity * size_of::<T>();
        let more = FIRST_BYTES.max(2 * bytes);
        let new = memory::map(more, libc::MAP_PRIVATE).map(NonNull::cast::<T>);
        WAS_REFUSED.fetch_or(new.is_none(), Relaxed);
        // SAFETY: the new mapping is larger, and the old one is not used again. Its pages are given
        // back but its addresses are not, since a `Peek` may have found them readable.
        unsafe {
            new?.copy_from_nonoverlapping(self.start, self.length);
            libc::madvise(self.start.as_ptr().cast(), bytes, libc::MADV_DONTNEED);
        }
        (self.start, self.capacity) = (new?, more / size_of::<T>());
        Some(())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: that many items have been written.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.length) }
    }
}

/// A hash table whose entries are numbered from 1 in the order they came.
pub struct Table<K, V> {
    /// The latest entry of each bucket, or 0.
    buckets: List<u32>,
    entries: List<Entry<K, V>>,
}

pub struct Entry<K, V> {
    pub key: K,
    pub value: V,
    earlier: u32,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { buckets: List::default(), entries: List::default() }
    }
}

impl<K: Hash + Eq> Table<K, u64> {
    pub fn add(&mut self, key: K, amount: u64) {
        if let Some(total) = self.intern(key, 0).and_then(|it| self.value_mut(it)) {
            *total += amount;
        }
    }
}

impl<K: Hash + Eq, V> Table<K, V> {
    pub fn find(&self, key: &K) -> Option<u32> {
        let mut number = self.buckets[self.bucket(key)?];
        while self.get(number)?.key != *key {
            number = self.get(number)?.earlier;
        }
        Some(number)
    }

    /// The number of the key's entry, which is made if there is none.
    pub fn intern(&mut self, key: K, value: V) -> Option<u32> {
        self.find(&key).or_else(|| {
            self.entries.push(Entry { key, value, earlier: 0 })?;
            let count = self.entries.len();
            let mut unlinked = count - 1..count;
            if count > self.buckets.len() {
                self.buckets.truncate(0);
                self.buckets.extend(iter::repeat_n(0, FIRST_BUCKETS.max(2 * count)));
                unlinked.start = 0;
            }
            for index in unlinked {
                let bucket = self.bucket(&self.entries[index].key)?;
                self.entries[index].earlier = self.buckets[bucket];
                self.buckets[bucket] = index as u32 + 1;
            }
            Some(count as u32)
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
        self.buckets.truncate(0);
        self.entries.truncate(0);
    }

    fn bucket(&self, key: &K) -> Option<usize> {
        (FixedState::default().hash_one(key) as usize).checked_rem(self.buckets.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_numbers_as_it_grows() {
        let mut table = Table::default();
        for _ in 0..2 {
            assert!((1..=100_000).all(|number| table.intern(7 * number, ()) == Some(number)));
        }
        assert_eq!(table.find(&1), None);
    }
}
