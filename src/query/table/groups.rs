//! Numbers each different list of labels, in the order in which they come.
//!
//! One index of millions would miss the cache at every row. But names are numbered as they are met,
//! so the rows of one file or function have much the same highest number. That chooses one of many
//! small indexes, which is then in the cache for the rows that follow.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::names::label::Label;

/// So many groups share one index.
const FEW: u32 = 1 << 16;
const SHARDS: usize = 4096;
/// How many numbers in a row choose the same shard.
const NEIGHBOURS: usize = 64;
/// Every file makes small indexes, so they grow fourfold up to this length.
const SMALL_INDEX: usize = 256;

/// All of its groups have one length.
#[derive(Clone, Default)]
pub struct Groups {
    /// Each group's in turn.
    labels: Vec<Label>,
    len: u32,
    /// The last that was placed. Rows mostly come in runs.
    latest: u32,
    /// The places of the groups are here while they are few, and then in the shards.
    index: HashTable<u32>,
    shards: Vec<HashTable<u32>>,
}

impl Groups {
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn get(&self, place: u32, width: usize) -> &[Label] {
        labels_at(&self.labels, width, place)
    }

    #[inline]
    pub fn find(&self, group: &[Label]) -> Option<u32> {
        let index = if self.len <= FEW { &self.index } else { &self.shards[shard(group)] };
        index.find(hash(group), |&place| self.get(place, group.len()) == group).copied()
    }

    /// The place of a group, which is added if it is new.
    #[inline]
    pub fn place(&mut self, group: &[Label]) -> u32 {
        if self.len == 0 || self.get(self.latest, group.len()) != group {
            self.latest = self.find(group).unwrap_or_else(|| self.push(group));
        }
        self.latest
    }

    fn push(&mut self, group: &[Label]) -> u32 {
        let place = self.len;
        self.len = place.checked_add(1).expect("memory runs out before 4 billion groups");
        self.labels.extend_from_slice(group);
        if place == FEW {
            (self.index, self.shards) = (HashTable::new(), vec![HashTable::new(); SHARDS]);
            (0..place).for_each(|earlier| self.enter(earlier, group.len()));
        }
        self.enter(place, group.len());
        place
    }

    #[inline]
    fn enter(&mut self, place: u32, width: usize) {
        let group = |place| labels_at(&self.labels, width, place);
        let index =
            if self.len <= FEW { &mut self.index } else { &mut self.shards[shard(group(place))] };
        let rehash = |&place: &u32| hash(group(place));
        if index.len() == index.capacity() && index.len() < SMALL_INDEX {
            index.reserve((3 * index.len()).max(14), rehash);
        }
        index.insert_unique(rehash(&place), place, rehash);
    }
}

#[inline]
fn labels_at(labels: &[Label], width: usize, place: u32) -> &[Label] {
    &labels[place as usize * width..][..width]
}

#[inline]
fn shard(group: &[Label]) -> usize {
    group.iter().fold(0, |highest, label| label.serial().max(highest)) as usize / NEIGHBOURS
        % SHARDS
}

#[inline]
fn hash(group: &[Label]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    // The hasher takes a word at a time.
    let (pairs, rest) = group.as_chunks();
    let word = |label: Label| u64::from(label.bits());
    pairs.iter().for_each(|&[a, b]| hasher.write_u64(word(a) << 32 | word(b)));
    rest.iter().for_each(|&label| hasher.write_u64(word(label)));
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_group_keeps_its_place_as_the_index_is_split() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut groups, mut expected) = (Groups::default(), HashMap::new());
        while groups.len() < FEW + 5000 {
            let group = [random.i64(0..30_000), random.i64(0..5)].map(Label::from);
            assert_eq!(groups.find(&group), expected.get(&group).copied());
            let next = expected.len() as u32;
            assert_eq!(groups.place(&group), *expected.entry(group).or_insert(next));
        }
    }
}
