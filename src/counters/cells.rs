//! One thread's cells for registered counters, indexed by handle.
//!
//! Only the owner adds to a cell, with a plain load and store. Any thread that holds the shard may
//! take a cell's gain and leave 0 there, which sends the owner's next count the long way. Should the
//! owner's store undo that, nothing is lost, since the amount taken is noted. A cell is 0 until a
//! count arms it, so a change of pass visits only the cells that were used.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::names::Name;
use crate::sys::arch::words;

/// Where an armed cell starts: too far from 0 for any count to lead there.
const ARMED: u64 = 0x8000_0000_5bd1_e995;
/// Unused cells at each end keep other data off the cache lines.
const PADDING: usize = 16;

/// Adds to the calling thread's cell, if that is armed.
#[inline(always)]
pub fn add(handle: usize, increment: i64) -> bool {
    let Some(cell) = words::get(handle) else { return false };
    let value = cell.load(Relaxed);
    if value != 0 {
        cell.store(value.wrapping_add_signed(increment), Relaxed);
    }
    value != 0
}

/// Leaves the calling thread without cells.
pub fn detach() {
    words::set(&[]);
}

#[derive(Clone, Copy, Default)]
struct Slot {
    counter: Option<&'static Name>,
    /// The cell's value when its gain was last taken, or 0 if it is not among the armed.
    taken: u64,
}

#[derive(Default)]
pub struct Cells {
    cells: &'static [AtomicU64],
    /// Each block is at least twice the last. They are listed for the sake of leak checkers.
    blocks: Vec<&'static [AtomicU64]>,
    slots: Vec<Slot>,
    armed: Vec<&'static Name>,
}

impl Cells {
    /// The counter of a handle that has been armed here before.
    pub fn counter(&self, handle: usize) -> Option<&'static Name> {
        self.slots.get(handle)?.counter
    }

    /// For the owner only.
    pub fn arm(&mut self, counter: &'static Name) {
        let handle = counter.number as usize;
        if handle >= self.cells.len() {
            self.grow((handle + 1).next_power_of_two().max(64));
        }
        words::set(self.cells);
        if self.slots[handle].taken == 0 {
            self.armed.push(counter);
        }
        self.slots[handle] = Slot { counter: Some(counter), taken: ARMED };
        self.cells[handle].store(ARMED, Relaxed);
    }

    /// For the owner only, once it has taken everything.
    pub fn disarm(&mut self) {
        for counter in self.armed.drain(..) {
            self.slots[counter.number as usize].taken = 0;
        }
    }

    pub fn armed(&self) -> usize {
        self.armed.len()
    }

    /// What the `nth` armed cell has gained since it was last asked.
    pub fn take(&mut self, nth: usize) -> (&'static Name, i64) {
        let counter = self.armed[nth];
        let handle = counter.number as usize;
        let gain = match self.cells[handle].swap(0, Relaxed) {
            0 => 0,
            value => value.wrapping_sub(std::mem::replace(&mut self.slots[handle].taken, value)),
        };
        (counter, gain.cast_signed())
    }

    fn grow(&mut self, length: usize) {
        let zeroes = (0..length + 2 * PADDING).map(|_| AtomicU64::new(0));
        let block = &*Vec::leak(zeroes.collect());
        let cells = &block[PADDING..][..length];
        for (new, old) in cells.iter().zip(self.cells) {
            new.store(old.load(Relaxed), Relaxed);
        }
        self.cells = cells;
        self.blocks.push(block);
        self.slots.resize(length, Slot::default());
    }
}
