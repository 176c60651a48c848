//! What the original keeps between snapshots, in flat tables that one lookup reaches.
//!
//! Graphs, classes and permutations are told apart by address, as the original does. The nesting
//! and order of its text are worked out only when a snapshot asks, in `sections`.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::event::{BlockKey, ClassKey, Description, Event, Names, Part, PermKey, Shape};
use super::index::{Hashed, Index, near_hash};

/// The ready counts and lengths that have a place of their own in a block or permutation.
pub const USUAL_KEYS: RangeInclusive<i32> = 1..=5;

/// The counts of the usual keys.
pub type UsualCounts = [u32; 5];

/// When a record was made: how many came before it.
pub type Moment = u32;

pub struct Ready {
    pub key: BlockKey,
    pub made: Moment,
    pub counts: UsualCounts,
}

pub struct Pressure {
    pub key: ClassKey,
    pub made: Moment,
    pub value: i32,
}

pub struct Perm {
    pub key: PermKey,
    pub made: Moment,
    pub description: Description,
    /// When that was given, or 0: the latest number of registers holds for the whole class.
    pub described_at: u64,
    /// By `Shape`: exchanges or copies.
    pub operations: [i32; 2],
    /// By `Shape`.
    pub lengths: [UsualCounts; 2],
}

/// One distribution: a `Ready`'s or a `Perm`'s, by number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Distribution {
    Ready(u32),
    Lengths(u32, Shape),
}

/// The count of a key that is not one of the usual.
pub struct Unusual {
    pub of: Distribution,
    pub key: i32,
    pub count: u32,
    /// Which usual keys came before it: that decides the order when two share a bucket.
    pub is_after: [bool; 5],
    /// The latest snapshot before it, which gave the blocks of that time every usual ready key.
    pub snapshot: Moment,
}

#[derive(Default)]
pub struct Statistics {
    pub ready: Index<Ready>,
    pub pressures: Index<Pressure>,
    pub perms: Index<Perm>,
    pub unusual: Index<Unusual>,
    pub graphs: Named,
    pub classes: Named,
    latest_snapshot: Moment,
    descriptions: u64,
}

impl Statistics {
    /// Applies an event if that takes no new record.
    #[inline(always)]
    pub fn try_apply(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Ready(key, nodes) => increment(usual(&mut self.ready(key)?.1.counts, nodes)?),
            // The first pressure of a block and class stands.
            Event::Pressure(key, _) => {
                _ = self.pressures.find(|| key.hash(), |it| it.key == key)?
            }
            Event::Perm(key, description) => {
                self.descriptions += 1;
                let now = self.descriptions;
                let (_, perm) = self.perm(key)?;
                (perm.description, perm.described_at) = (description, now);
            }
            Event::Part(key, part) => {
                let (_, perm) = self.perm(key)?;
                increment(usual(&mut perm.lengths[part.shape as usize], part.length)?);
                perm.add_operations(part);
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn apply(&mut self, event: Event, names: impl Names) {
        if self.try_apply(event).is_some() {
            return;
        }
        let (of, key) = match event {
            Event::Pressure(key, value) => {
                let made = self.note(key, names);
                self.pressures.insert(Pressure { key, made, value });
                return;
            }
            Event::Perm(key, description) => {
                let made = self.note(key.within, names);
                self.perms.insert(Perm {
                    description,
                    described_at: self.descriptions,
                    ..Perm::new(key, made)
                });
                return;
            }
            Event::Ready(key, nodes) => {
                let ready = self.ready(key).map(|(number, _)| number).unwrap_or_else(|| {
                    self.graphs.note(key.graph, || names.function());
                    self.ready.insert(Ready {
                        key,
                        made: self.now(),
                        counts: UsualCounts::default(),
                    })
                });
                (Distribution::Ready(ready), nodes)
            }
            Event::Part(key, part) => {
                let perm = self.perm(key).map(|(number, _)| number).unwrap_or_else(|| {
                    let made = self.note(key.within, names);
                    self.perms.insert(Perm::new(key, made))
                });
                self.perms[perm].add_operations(part);
                (Distribution::Lengths(perm, part.shape), part.length)
            }
        };
        let counts = match of {
            Distribution::Ready(block) => &mut self.ready[block].counts,
            Distribution::Lengths(perm, shape) => &mut self.perms[perm].lengths[shape as usize],
        };
        match usual(counts, key) {
            Some(count) => increment(count),
            None => self.count_unusual(of, key),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.now() == 0
    }

    pub fn note_snapshot(&mut self) {
        self.latest_snapshot = self.now();
    }

    pub fn usual_counts(&self, of: Distribution) -> UsualCounts {
        match of {
            Distribution::Ready(block) => self.ready[block].counts,
            Distribution::Lengths(perm, shape) => self.perms[perm].lengths[shape as usize],
        }
    }

    #[inline(always)]
    fn ready(&mut self, key: BlockKey) -> Option<(u32, &mut Ready)> {
        self.ready.find(|| key.hash(), |ready| ready.key == key)
    }

    #[inline(always)]
    fn perm(&mut self, key: PermKey) -> Option<(u32, &mut Perm)> {
        self.perms.find(|| key.hash(), |perm| perm.key == key)
    }

    fn now(&self) -> Moment {
        self.ready.len() + self.pressures.len() + self.perms.len()
    }

    /// Keeps the names that a new record will need, and returns its moment.
    #[inline]
    fn note(&mut self, key: ClassKey, names: impl Names) -> Moment {
        self.graphs.note(key.block.graph, || names.function());
        self.classes.note(key.class, || Some(names.class()));
        self.now()
    }

    fn count_unusual(&mut self, of: Distribution, key: i32) {
        match self.unusual.find(|| unusual_hash(of, key), |it| it.of == of && it.key == key) {
            Some((_, unusual)) => increment(&mut unusual.count),
            None => {
                let is_after = self.usual_counts(of).map(|count| count != 0);
                self.unusual.insert(Unusual {
                    of,
                    key,
                    count: 1,
                    is_after,
                    snapshot: self.latest_snapshot,
                });
            }
        }
    }
}

impl Perm {
    fn new(key: PermKey, made: Moment) -> Self {
        Self {
            key,
            made,
            description: Description::default(),
            described_at: 0,
            operations: [0; 2],
            lengths: Default::default(),
        }
    }

    #[inline(always)]
    fn add_operations(&mut self, part: Part) {
        let operations = &mut self.operations[part.shape as usize];
        *operations = operations.wrapping_add(part.operations);
    }
}

#[inline(always)]
fn increment(count: &mut u32) {
    *count = count.wrapping_add(1);
}

#[inline]
fn usual(counts: &mut UsualCounts, key: i32) -> Option<&mut u32> {
    counts.get_mut(key.wrapping_sub(*USUAL_KEYS.start()) as u32 as usize)
}

/// Copies of names, by address.
#[derive(Default)]
pub struct Named {
    names: HashMap<usize, Option<Box<[u8]>>>,
    latest: Option<usize>,
}

impl Named {
    pub fn get(&self, address: usize) -> Option<&[u8]> {
        self.names.get(&address)?.as_deref()
    }

    #[inline]
    fn note<'a>(&mut self, address: usize, name: impl FnOnce() -> Option<&'a [u8]>) {
        if self.latest.replace(address) != Some(address) {
            self.names.entry(address).or_insert_with(|| name().map(Box::from));
        }
    }
}

impl Hashed for BlockKey {
    #[inline]
    fn hash(&self) -> u32 {
        near_hash(self.graph as u64, self.number as u64)
    }
}

impl Hashed for ClassKey {
    #[inline]
    fn hash(&self) -> u32 {
        near_hash((self.block.graph ^ self.class.rotate_left(16)) as u64, self.block.number as u64)
    }
}

impl Hashed for PermKey {
    /// Nodes that were allocated together stay together, too.
    #[inline]
    fn hash(&self) -> u32 {
        let (ClassKey { block, class }, perm) = (self.within, self.perm as u64);
        let group = (block.graph ^ class.rotate_left(16)) as u64
            ^ perm << 60
            ^ (block.number >> 8 << 32) as u64;
        near_hash(group, (perm >> 4).wrapping_add(block.number as u64))
    }
}

impl Hashed for Ready {
    fn hash(&self) -> u32 {
        self.key.hash()
    }
}

impl Hashed for Perm {
    fn hash(&self) -> u32 {
        self.key.hash()
    }
}

impl Hashed for Pressure {
    fn hash(&self) -> u32 {
        self.key.hash()
    }
}

impl Hashed for Unusual {
    fn hash(&self) -> u32 {
        unusual_hash(self.of, self.key)
    }
}

fn unusual_hash(of: Distribution, key: i32) -> u32 {
    let (owner, kind) = match of {
        Distribution::Ready(block) => (block, 2),
        Distribution::Lengths(perm, shape) => (perm, shape as u64),
    };
    near_hash(u64::from(key as u32) << 2 | kind, owner.into())
}
