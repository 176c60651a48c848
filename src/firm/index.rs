//! A hash table that remembers the order of insertion, which the original's text depends on.

use std::hint::cold_path;

/// An item that knows its own hash.
pub trait Hashed {
    fn hash(&self) -> u32;
}

/// Spreads keys over a table but leaves neighbours together, so that serial block numbers neither
/// collide nor miss the cache. `group` is the rest of the key.
#[inline]
pub fn near_hash(group: u64, position: u64) -> u32 {
    let product = u128::from(group ^ (position >> 10).rotate_left(40)) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u32 ^ (product >> 32) as u32).wrapping_add(position as u32)
}

/// Ends a chain, by being out of bounds.
const NONE: u32 = u32::MAX;

struct Slot<T> {
    item: T,
    next: u32,
}

/// Items numbered from 0 as they arrive, in one array, with chains running through it.
pub struct Index<T> {
    slots: Vec<Slot<T>>,
    /// The start of each chain. Their number is 0 or a power of two.
    heads: Vec<u32>,
    /// The item last found or added.
    latest: u32,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), heads: Vec::new(), latest: NONE }
    }
}

impl<T: Hashed> Index<T> {
    pub fn len(&self) -> u32 {
        self.slots.len() as u32
    }

    /// The items, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.slots.iter().map(|slot| &slot.item)
    }

    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.slots.into_iter().map(|slot| slot.item)
    }

    /// The item that `is_wanted`, and its number. A backend mostly asks for the same one again, or
    /// walks its blocks in the same order again, and neither needs a hash.
    #[inline(always)]
    pub fn find(
        &mut self,
        hash: impl FnOnce() -> u32,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Option<(u32, &mut T)> {
        for number in [self.latest, self.latest.wrapping_add(1)] {
            if self.slots.get(number as usize).is_some_and(|slot| is_wanted(&slot.item)) {
                self.latest = number;
                return Some((number, &mut self.slots[number as usize].item));
            }
        }
        let mut number = *self.heads.get(hash() as usize & self.heads.len().wrapping_sub(1))?;
        while !is_wanted(&self.slots.get(number as usize)?.item) {
            cold_path();
            number = self.slots[number as usize].next;
        }
        self.latest = number;
        Some((number, &mut self.slots[number as usize].item))
    }

    /// Adds an item that is not there yet, and returns its number.
    #[inline(always)]
    pub fn insert(&mut self, item: T) -> u32 {
        if self.slots.len() >= self.heads.len() / 2 {
            self.grow();
        }
        let (number, chain) = (self.len(), item.hash() as usize & (self.heads.len() - 1));
        let next = std::mem::replace(&mut self.heads[chain], number);
        self.slots.push(Slot { item, next });
        self.latest = number;
        number
    }

    #[cold]
    fn grow(&mut self) {
        let chains = (self.heads.len() * 4).max(16);
        self.heads.clear();
        self.heads.resize(chains, NONE);
        // Room that is never used is never paged in, whereas each move pages in a copy.
        self.slots.reserve_exact(chains / 2 - self.slots.len());
        for (number, slot) in (0..).zip(&mut self.slots) {
            let head = &mut self.heads[slot.item.hash() as usize & (chains - 1)];
            slot.next = std::mem::replace(head, number);
        }
    }
}

impl<T> std::ops::Index<u32> for Index<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.slots[number as usize].item
    }
}

impl<T> std::ops::IndexMut<u32> for Index<T> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.slots[number as usize].item
    }
}
