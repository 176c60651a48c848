//! The inner loop of a knapsack table, for each kind of vector unit.
//!
//! Every path does the same additions and comparisons, so all give the same bits.

use std::cell::Cell;

use super::arch::vector::Unit;

/// The cells that share one byte of decisions, and one cache line.
pub const LANES: usize = 8;

/// Cells, because a row is often updated in place.
pub type Block = [Cell<f64>; LANES];

/// One step from two rows to a third: `best = max(skip, take + gain)`.
///
/// Blocks are read before they are written, from the last to the first. So `best` may be `skip`,
/// and may overlap `take` if it starts no earlier.
pub struct Step<'a> {
    pub best: &'a [Block],
    pub skip: &'a [Block],
    pub take: &'a [Block],
    pub gain: f64,
    /// Gets a bit for each cell, set where taking is strictly better.
    pub taken: &'a mut [u8],
}

impl Step<'_> {
    #[inline(always)]
    pub(super) fn for_each_block(self, choose: impl Fn(&Block, &Block, &Block) -> u8) {
        let blocks = self.taken.len();
        let (best, skip, take) = (&self.best[..blocks], &self.skip[..blocks], &self.take[..blocks]);
        // Unrolled by hand: the loop's own instructions rival its body.
        let (first, rest) = self.taken.as_rchunks_mut::<4>();
        let [best, skip, take] = [best, skip, take].map(<[Block]>::as_rchunks::<4>);
        for at in (0..rest.len()).rev() {
            for k in (0..4).rev() {
                rest[at][k] = choose(&best.1[at][k], &skip.1[at][k], &take.1[at][k]);
            }
        }
        for at in (0..first.len()).rev() {
            first[at] = choose(&best.0[at], &skip.0[at], &take.0[at]);
        }
    }
}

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
