//! What a row may have besides its labels and its sum.

use std::sync::Mutex;

use crate::names::key::Key;
use crate::names::label::Label;
use crate::read::Sum;

/// The half-width of a 95% interval, in standard deviations.
const CONFIDENCE: f64 = 1.96;

/// What some measures know of a group besides its value.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// The value with that of all that lies inside, when grouped by a chain's frames.
    pub total: Sum,
    /// In how many files the group appears, likewise.
    pub units: u32,
    /// Of the value and of the total, unless they are exact.
    pub variance: f64,
    pub total_variance: f64,
    /// How far its largest single row may differ in another run of the same work.
    pub drift: f64,
    /// The most files that hold one symbol of the group. 0 if none is shared.
    pub copies: u32,
    /// What the copies add up to, beyond the one that counts.
    pub repeated: Sum,
    pub flags: Flags,
    /// The largest value that has a path, with that path from its end.
    pub deepest: (u64, Label),
}

impl Detail {
    /// How far the true value may lie from the sampled one, 19 times in 20.
    pub fn error(&self) -> Sum {
        (CONFIDENCE * self.variance.sqrt()) as Sum
    }

    pub fn total_error(&self) -> Sum {
        (CONFIDENCE * self.total_variance.sqrt()) as Sum
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.total += other.total;
        self.units += other.units;
        self.variance += other.variance;
        self.total_variance += other.total_variance;
        self.add_drift(other.drift);
        self.copies = self.copies.max(other.copies);
        self.repeated += other.repeated;
        self.flags.add(other.flags);
        self.add_path(other.deepest);
    }

    pub fn add_drift(&mut self, other: f64) {
        self.drift = self.drift.max(other);
    }

    pub fn add_path(&mut self, other: (u64, Label)) {
        let is_first =
            || self.deepest.1.is_empty() || other.1.to_string() < self.deepest.1.to_string();
        if !other.1.is_empty()
            && (other.0 > self.deepest.0 || other.0 == self.deepest.0 && is_first())
        {
            self.deepest = other;
        }
    }
}

/// A set of flag keys.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags(u32);

impl Flags {
    /// The set of this one. Past 32 different flags in all the input, it is empty.
    pub fn of(flag: Key) -> Self {
        static KNOWN: Mutex<Vec<Key>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap();
        let place = known.iter().position(|&key| key == flag).unwrap_or_else(|| {
            known.push(flag);
            known.len() - 1
        });
        Self(1_u32.checked_shl(place as u32).unwrap_or(0))
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, flag: Key) -> bool {
        self.0 & Self::of(flag).0 != 0
    }
}

/// By place. A row that has none takes at most four bytes.
#[derive(Clone, Default)]
pub(super) struct Details {
    /// Each is a place in `held`, or past its end. They end at the last row that has any.
    places: Vec<u32>,
    held: Vec<Detail>,
}

impl Details {
    #[inline]
    pub fn get(&self, row: u32) -> Option<&Detail> {
        self.held.get(*self.places.get(row as usize)? as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, row: u32) -> &mut Detail {
        if self.get(row).is_none() {
            self.places.resize(self.places.len().max(row as usize + 1), u32::MAX);
            self.places[row as usize] = self.held.len() as u32;
            self.held.push(Detail::default());
        }
        &mut self.held[self.places[row as usize] as usize]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Detail> {
        self.held.iter_mut()
    }
}
