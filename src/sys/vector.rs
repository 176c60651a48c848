//! The inner loop of a knapsack table, for each kind of vector unit.
//!
//! Every path does the same additions and comparisons, so all give the same bits.

use std::cell::Cell;

pub use super::arch::step::{Block, LANES, Step};
use super::arch::vector::Unit;

/// A way to run a [`Step`] that this CPU supports.
#[derive(Clone, Copy, Debug)]
pub struct VectorPath(Option<Unit>);

impl VectorPath {
    /// Fastest first. The last is portable code.
    pub fn available() -> impl Iterator<Item = Self> {
        Unit::available().map(Some).chain([None]).map(Self)
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self(None))
    }

    pub fn run(self, step: Step) {
        match self.0 {
            Some(unit) => unit.run(step),
            None => portable(step),
        }
    }
}

fn portable(step: Step) {
    let gain = step.gain;
    step.for_each_block(|best, skip, take| {
        let skip = skip.each_ref().map(Cell::get);
        let take = take.each_ref().map(|cell| cell.get() + gain);
        let mut taken = 0;
        for lane in 0..LANES {
            let better = take[lane] > skip[lane];
            best[lane].set(if better { take[lane] } else { skip[lane] });
            taken |= u8::from(better) << lane;
        }
        taken
    });
}
