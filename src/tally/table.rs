//! One pass's counters, in the order that GCC dumps them.
//!
//! That is the slot order of an open-addressing table with double hashing, so the hash, the sizes
//! and the moment of growth are all part of the dump format.

const FIRST_SIZE: usize = 31;
const VACANT: u32 = u32::MAX;

pub struct Entry {
    pub id: Box<[u8]>,
    /// A histogram's bucket. A plain counter takes the place of bucket 0.
    pub bucket: Option<i32>,
    pub total: i64,
    /// The part of the total that no later dump of one function or pass may repeat.
    pub settled: i64,
    hash: u32,
}

#[derive(Default)]
pub struct Table {
    slots: Vec<u32>,
    entries: Vec<Entry>,
}

impl Table {
    /// Returns the entry's index, which never changes.
    pub fn find_or_insert(&mut self, id: &[u8], bucket: Option<i32>) -> u32 {
        self.find_or_insert_by(id, bucket, |other| other.unwrap_or(0) == bucket.unwrap_or(0))
    }

    /// The same, with `is_same` to say which buckets of the id match.
    pub fn find_or_insert_by(
        &mut self,
        id: &[u8],
        bucket: Option<i32>,
        is_same: impl Fn(Option<i32>) -> bool,
    ) -> u32 {
        if self.grows_at_next_lookup() {
            self.grow();
        }
        let hash = hash(id, bucket.unwrap_or(0));
        let slot = self
            .probe(hash, |entry| entry.hash == hash && is_same(entry.bucket) && *entry.id == *id);
        if self.slots[slot] == VACANT {
            self.slots[slot] = self.entries.len() as u32;
            self.entries.push(Entry { id: id.into(), bucket, total: 0, settled: 0, hash });
        }
        self.slots[slot]
    }

    /// A lookup that leaves the order of rows alone.
    pub fn find(&self, id: &[u8], bucket: Option<i32>) -> Option<u32> {
        if self.slots.is_empty() {
            return None;
        }
        let matches = |entry: &Entry| entry.bucket == bucket && *entry.id == *id;
        let index = self.slots[self.probe(hash(id, bucket.unwrap_or(0)), matches)];
        (index != VACANT).then_some(index)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// A table that is three quarters full grows at the next lookup, even one that finds its key.
    pub fn grows_at_next_lookup(&self) -> bool {
        self.slots.len() * 3 <= self.entries.len() * 4
    }

    pub fn entry(&mut self, index: u32) -> &mut Entry {
        &mut self.entries[index as usize]
    }

    pub fn in_dump_order(&self) -> impl Iterator<Item = &Entry> {
        self.slots.iter().filter_map(|&index| self.entries.get(index as usize))
    }

    pub fn settle(&mut self) {
        for entry in &mut self.entries {
            entry.settled = entry.total;
        }
    }

    /// The first slot on the hash's path that is vacant or holds a match.
    fn probe(&self, hash: u32, matches: impl Fn(&Entry) -> bool) -> usize {
        let size = self.slots.len() as u32;
        let mut slot = (hash % size) as usize;
        while self.entries.get(self.slots[slot] as usize).is_some_and(|entry| !matches(entry)) {
            slot = (slot + 1 + (hash % (size - 2)) as usize) % size as usize;
        }
        slot
    }

    #[cold]
    fn grow(&mut self) {
        let size = table_size(FIRST_SIZE.max(2 * self.entries.len()));
        for index in std::mem::replace(&mut self.slots, vec![VACANT; size]) {
            if let Some(entry) = self.entries.get(index as usize) {
                let slot = self.probe(entry.hash, |_| false);
                self.slots[slot] = index;
            }
        }
    }
}

/// Sizes are the largest primes below the powers of two.
fn table_size(at_least: usize) -> usize {
    let is_prime = |n: &usize| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    (at_least.ilog2() + 1..)
        .filter_map(|bits| (2..1 << bits).rev().find(is_prime))
        .find(|&size| size >= at_least)
        .unwrap_or(at_least)
}

fn hash(id: &[u8], value: i32) -> u32 {
    let step =
        |hash: u32, &byte: &u8| hash.wrapping_mul(67).wrapping_add_signed(i32::from(byte) - 113);
    id.iter().fold(0, step).wrapping_add_signed(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_gccs() {
        let sizes = [31, 61, 127, 251, 509, 1021, 2039, 4093, 8191, 16381, 32749, 65521, 131071];
        for pair in sizes.windows(2) {
            assert_eq!(table_size(pair[0]), pair[0]);
            assert_eq!(table_size(pair[0] + 1), pair[1]);
        }
    }
}
