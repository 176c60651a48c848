//! Where counts and pass times add up before they become rows.
//!
//! They far outnumber the groups that anyone asks for, so each counter or pass has a slot, which is
//! emptied only when the unit changes, or a function that someone asked for.

use super::Sum;

/// A histogram's values below this have slots too. Nearly all of GCC's are.
const SMALL_VALUES: i64 = 256;
/// The counters of a unit of middling size.
const USUAL_SLOTS: usize = 512;

#[derive(Default)]
pub struct Slots {
    sums: Vec<Option<Sum>>,
    /// The slots that have a sum.
    touched: Vec<u32>,
    /// The same two for histograms, by slot and then by value.
    buckets: Vec<Vec<Option<Sum>>>,
    touched_buckets: Vec<(u32, u16)>,
}

impl Slots {
    #[inline(always)]
    pub fn add(&mut self, slot: u32, amount: Sum) {
        match self.sums.get_mut(slot as usize) {
            Some(Some(sum)) => *sum += amount,
            _ => self.open(slot, amount),
        }
    }

    #[inline(never)]
    fn open(&mut self, slot: u32, amount: Sum) {
        if self.sums.len() <= slot as usize {
            self.sums.resize(slot as usize + USUAL_SLOTS, None);
        }
        self.sums[slot as usize] = Some(amount);
        self.touched.push(slot);
    }

    /// Returns whether the value is one that has a slot.
    #[inline]
    pub fn add_to_bucket(&mut self, slot: u32, value: i64, events: Sum) -> bool {
        if !(0..SMALL_VALUES).contains(&value) {
            return false;
        }
        if self.buckets.len() <= slot as usize {
            self.buckets.resize(slot as usize + 1, Vec::new());
        }
        let buckets = &mut self.buckets[slot as usize];
        if buckets.len() <= value as usize {
            buckets.resize(value as usize + 1, None);
        }
        *buckets[value as usize].get_or_insert_with(|| {
            self.touched_buckets.push((slot, value as u16));
            0
        }) += events;
        true
    }

    /// Empties each slot into `take`, with its histogram value if it has one.
    pub fn drain(&mut self, mut take: impl FnMut(u32, Option<i64>, Sum)) {
        for (slot, value) in self.touched_buckets.drain(..) {
            let events = self.buckets[slot as usize][usize::from(value)].take();
            take(slot, Some(value.into()), events.unwrap_or(0));
        }
        for slot in self.touched.drain(..) {
            take(slot, None, self.sums[slot as usize].take().unwrap_or(0));
        }
    }
}
