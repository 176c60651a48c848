//! What the original keeps between snapshots, in flat tables that one lookup reaches.
//!
//! Graphs, classes and permutations are told apart by address, as the original does. The nesting
//! and order of its text are worked out only when a snapshot asks, in `sections`.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::index::{Hashed, Index, near_hash};

/// The ready counts and lengths that have a place of their own in a block or permutation.
pub const USUAL_KEYS: RangeInclusive<i32> = 1..=5;

/// The counts of the usual keys.
pub type UsualCounts = [u32; 5];

#[derive(Clone, Copy, PartialEq)]
pub struct BlockKey {
    pub graph: usize,
    pub number: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct PermKey {
    pub block: BlockKey,
    pub class: usize,
    pub perm: usize,
}

pub struct Block {
    pub key: BlockKey,
    pub ready: UsualCounts,
}

pub struct Pressure {
    key: BlockKey,
    pub class: usize,
    pub block: u32,
    pub value: i32,
}

pub struct Perm {
    pub key: PermKey,
    pub block: u32,
    pub size: i32,
    pub real_size: i32,
    pub registers: i32,
    /// When `registers` was given, or 0: the latest in a block and class holds for them all.
    pub described_at: u64,
    /// By `Shape`: exchanges or copies.
    pub operations: [i32; 2],
    /// By `Shape`.
    pub lengths: [UsualCounts; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Cycle,
    Chain,
}

/// One distribution: a block's, or a permutation's, by number.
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
}

/// Gives the names behind addresses, which may be gone by the time of a snapshot.
pub trait Names: Copy {
    fn function(&self) -> Option<&[u8]>;
    fn class(&self) -> &[u8];
}

#[derive(Default)]
pub struct Statistics {
    pub blocks: Index<Block>,
    pub pressures: Index<Pressure>,
    pub perms: Index<Perm>,
    pub unusual: Index<Unusual>,
    pub graphs: Named,
    pub classes: Named,
    /// A snapshot gives the blocks before this one all of the usual ready keys.
    blocks_shown: u32,
    descriptions: u64,
}

impl Statistics {
    #[inline]
    pub fn ready(&mut self, key: BlockKey, nodes: i32, names: impl Names) {
        let block = self.find_block(key).unwrap_or_else(|| self.new_block(key, names));
        match usual(&mut self.blocks[block].ready, nodes) {
            Some(count) => *count = count.wrapping_add(1),
            None => self.count_unusual(Distribution::Ready(block), nodes),
        }
    }

    /// The first pressure of a block and class stands.
    #[inline]
    pub fn pressure(&mut self, key: BlockKey, class: usize, value: i32, names: impl Names) {
        let is_wanted = |held: &Pressure| held.key == key && held.class == class;
        if self.pressures.find(pressure_hash(key, class), is_wanted).is_none() {
            self.new_pressure(key, class, value, names);
        }
    }

    #[inline]
    pub fn perm(&mut self, key: PermKey, registers: i32, sizes: [i32; 2], names: impl Names) {
        let perm = self.perm_number(key, names);
        let perm = &mut self.perms[perm];
        self.descriptions += 1;
        [perm.size, perm.real_size] = sizes;
        (perm.registers, perm.described_at) = (registers, self.descriptions);
    }

    #[inline]
    pub fn part(&mut self, key: PermKey, part: Part, names: impl Names) {
        let number = self.perm_number(key, names);
        let perm = &mut self.perms[number];
        let operations = &mut perm.operations[part.shape as usize];
        *operations = operations.wrapping_add(part.operations);
        match usual(&mut perm.lengths[part.shape as usize], part.length) {
            Some(count) => *count = count.wrapping_add(1),
            None => self.count_unusual(Distribution::Lengths(number, part.shape), part.length),
        }
    }

    pub fn note_snapshot(&mut self) {
        self.blocks_shown = self.blocks.len();
    }

    pub fn usual_counts(&self, of: Distribution) -> UsualCounts {
        match of {
            Distribution::Ready(block) => self.blocks[block].ready,
            Distribution::Lengths(perm, shape) => self.perms[perm].lengths[shape as usize],
        }
    }

    #[inline]
    fn find_block(&self, key: BlockKey) -> Option<u32> {
        self.blocks.find(key.hash(), |block| block.key == key)
    }

    #[inline]
    fn perm_number(&mut self, key: PermKey, names: impl Names) -> u32 {
        let found = self.perms.find(key.hash(), |perm| perm.key == key);
        found.unwrap_or_else(|| self.new_perm(key, names))
    }

    #[inline(never)]
    fn new_block(&mut self, key: BlockKey, names: impl Names) -> u32 {
        self.graphs.note(key.graph, || names.function());
        self.blocks.insert(Block { key, ready: UsualCounts::default() })
    }

    #[inline(never)]
    fn new_pressure(&mut self, key: BlockKey, class: usize, value: i32, names: impl Names) {
        let block = self.find_block(key).unwrap_or_else(|| self.new_block(key, names));
        self.classes.note(class, || Some(names.class()));
        self.pressures.insert(Pressure { key, class, block, value });
    }

    #[inline(never)]
    fn new_perm(&mut self, key: PermKey, names: impl Names) -> u32 {
        let block = self.find_block(key.block).unwrap_or_else(|| self.new_block(key.block, names));
        self.classes.note(key.class, || Some(names.class()));
        self.perms.insert(Perm {
            key,
            block,
            size: 0,
            real_size: 0,
            registers: 0,
            described_at: 0,
            operations: [0; 2],
            lengths: Default::default(),
        })
    }

    #[inline(never)]
    fn count_unusual(&mut self, of: Distribution, key: i32) {
        let found = self.unusual.find(unusual_hash(of, key), |it| it.of == of && it.key == key);
        let number = found.unwrap_or_else(|| {
            let was_shown = matches!(of, Distribution::Ready(block) if block < self.blocks_shown);
            let is_after = self.usual_counts(of).map(|count| was_shown || count != 0);
            self.unusual.insert(Unusual { of, key, count: 0, is_after })
        });
        let count = &mut self.unusual[number].count;
        *count = count.wrapping_add(1);
    }
}

/// One chain or cycle of a permutation.
#[derive(Clone, Copy)]
pub struct Part {
    pub shape: Shape,
    pub length: i32,
    pub operations: i32,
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

impl Hashed for PermKey {
    #[inline]
    fn hash(&self) -> u32 {
        let group = self.block.graph ^ self.class.rotate_left(16) ^ self.perm.rotate_left(24);
        near_hash(group as u64, self.block.number as u64)
    }
}

impl Hashed for Block {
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
        pressure_hash(self.key, self.class)
    }
}

impl Hashed for Unusual {
    fn hash(&self) -> u32 {
        unusual_hash(self.of, self.key)
    }
}

#[inline]
fn pressure_hash(block: BlockKey, class: usize) -> u32 {
    near_hash((block.graph ^ class.rotate_left(16)) as u64, block.number as u64)
}

fn unusual_hash(of: Distribution, key: i32) -> u32 {
    let (owner, kind) = match of {
        Distribution::Ready(block) => (block, 2),
        Distribution::Lengths(perm, shape) => (perm, shape as u64),
    };
    near_hash(u64::from(key as u32) << 2 | kind, owner.into())
}
