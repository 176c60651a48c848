//! The inner loop of a knapsack table, as every vector unit sees it.

use std::cell::Cell;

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
    pub fn for_each_block(self, choose: impl Fn(&Block, &Block, &Block) -> u8) {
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
