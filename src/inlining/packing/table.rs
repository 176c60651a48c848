//! Fills the table from its last row to its first, keeping only the live rows and one decision
//! bit for each cell, and then follows the decisions.

use std::cell::Cell;
use std::ops::Range;

use super::preorder::Item;
use crate::inlining::Error;
use crate::sys::vector::{Block, LANES, Step, VectorPath};

/// How one item's row is made. Live rows form a stack, and are known by their level in it.
struct Plan {
    best: usize,
    skip: usize,
    take: usize,
    /// The blocks of budgets that can be left, but are too small for the item.
    too_small: Range<usize>,
    /// The blocks of budgets that can be left, and call for a decision.
    open: Range<usize>,
    /// Where the decisions start in the table of bits.
    first_byte: usize,
}

/// Plans the rows of `items`, in the order they are made: last first.
fn plan(items: &[Item], budget: usize) -> Vec<Plan> {
    let mut cost_before: usize = items.iter().map(|item| item.cost as usize).sum();
    let (mut top, mut bytes) = (0, 0);
    let plan_row = |item: &Item| {
        let take = top;
        let skip = if item.size == 1 { top } else { top - 1 };
        // The parent will skip to the same row as its last child. Any other's is free to reuse.
        top = skip + usize::from(item.is_last_child);

        cost_before -= item.cost as usize;
        let least_left = budget.saturating_sub(cost_before);
        let first_open = least_left.max(item.cost as usize) / LANES;
        let open = first_open..item.most_left as usize / LANES + 1;
        let first_byte = bytes;
        bytes += open.len();
        Plan { best: top, skip, take, too_small: least_left / LANES..first_open, open, first_byte }
    };
    items.iter().rev().map(plan_row).collect()
}

fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, Error> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity).map_err(|_| Error::OutOfMemory)?;
    Ok(vector)
}

/// The stack of live rows, each aligned to a cache line.
struct Rows {
    cells: Vec<Cell<f64>>,
    start: usize,
    stride: usize,
}

impl Rows {
    /// Each row starts as zeroes, after a block of budgets below zero that nothing can choose.
    fn new(levels: usize, budget: usize) -> Result<Self, Error> {
        let stride = (budget / LANES + 2) * LANES;
        let length = levels * stride + LANES;
        let mut cells = with_capacity(length)?;
        cells.resize(length, Cell::new(0.0));
        let start = cells.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LANES;
        for row in cells[start..].chunks_exact_mut(stride) {
            row[..LANES].fill(Cell::new(f64::NEG_INFINITY));
        }
        Ok(Self { cells, start, stride })
    }

    /// The cells for the budgets in `blocks`, each less `spent`.
    fn get(&self, level: usize, blocks: &Range<usize>, spent: usize) -> &[Block] {
        let first = self.start + level * self.stride + (blocks.start + 1) * LANES - spent;
        self.cells[first..][..blocks.len() * LANES].as_chunks().0
    }
}

/// The indices of the best set of `items`, of which the first is the root.
pub fn choose(items: &[Item], budget: usize, path: VectorPath) -> Result<Vec<i32>, Error> {
    let (root, items) = (items[0], &items[1..]);
    let plans = plan(items, budget);
    let rows = Rows::new(plans.iter().map(|plan| plan.best).max().unwrap_or(0) + 1, budget)?;
    let mut taken = with_capacity(plans.iter().map(|plan| plan.open.len()).sum())?;

    for (item, plan) in items.iter().rev().zip(&plans) {
        taken.resize(plan.first_byte + plan.open.len(), 0);
        path.run(Step {
            best: rows.get(plan.best, &plan.open, 0),
            skip: rows.get(plan.skip, &plan.open, 0),
            take: rows.get(plan.take, &plan.open, item.cost as usize),
            gain: item.benefit,
            taken: &mut taken[plan.first_byte..],
        });
        if plan.best != plan.skip {
            let [best, skip] =
                [plan.best, plan.skip].map(|row| rows.get(row, &plan.too_small, 0).as_flattened());
            best.iter().zip(skip).for_each(|(best, skip)| best.set(skip.get()));
        }
    }

    let mut chosen = vec![root.index];
    let (mut at, mut left) = (0, budget);
    while let Some(item) = items.get(at) {
        let plan = &plans[items.len() - 1 - at];
        let block = (left / LANES).checked_sub(plan.open.start);
        if block.is_some_and(|block| taken[plan.first_byte + block] >> (left % LANES) & 1 != 0) {
            chosen.push(item.index);
            left -= item.cost as usize;
            at += 1;
        } else {
            at += item.size as usize;
        }
    }
    Ok(chosen)
}

/// The most rows that are live at once.
#[cfg(test)]
pub fn live_rows(items: &[Item], budget: usize) -> usize {
    plan(&items[1..], budget).iter().map(|plan| plan.best + 1).max().unwrap_or(1)
}
