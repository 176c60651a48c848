//! Chooses what to inline, with the exact dynamic program for a knapsack over a tree.
//!
//! With the nodes in preorder, let `best[i][b]` be the most benefit that nodes `i..` can give for
//! a budget `b`. Node `i` is either taken, or skipped with its whole subtree:
//!
//! ```text
//! best[i][b] = max(best[end of i's subtree][b], benefit(i) + best[i + 1][b - cost(i)])
//! ```

mod preorder;
mod table;
#[cfg(test)]
mod tests;

use super::{Error, Proposal, Tree};
use crate::sys::vector::VectorPath;

/// The limit on nodes x budget for a tree that does not fit whole. It counts the nodes that fit
/// the budget along with their ancestors.
pub const MAX_PACKING_CELLS: u64 = 1 << 31;
/// The limit on the budget of a tree that does not fit whole.
pub const MAX_PACKING_BUDGET: u32 = 1 << 22;

impl Tree {
    /// The set with the most benefit that fits the root's budget and holds the parent of each of
    /// its nodes. It always holds the root, and is the same on every CPU.
    ///
    /// Time grows as nodes x budget, and memory by one bit for each of those cells. Past
    /// [`MAX_PACKING_CELLS`] or [`MAX_PACKING_BUDGET`] it returns [`Error::TooLarge`] at once.
    pub fn pack(&self) -> Result<Proposal, Error> {
        pack(self, VectorPath::fastest())
    }
}

fn pack(tree: &Tree, path: VectorPath) -> Result<Proposal, Error> {
    let budget = tree.root().budget();
    let items = preorder::affordable_items(tree);
    if items.iter().map(|item| u64::from(item.cost)).sum::<u64>() <= budget.into() {
        return Proposal::new(tree, items.iter().map(|item| item.index));
    }
    if budget > MAX_PACKING_BUDGET || items.len() as u64 * u64::from(budget) > MAX_PACKING_CELLS {
        return Err(Error::TooLarge);
    }
    Proposal::new(tree, table::choose(&items, budget as usize, path)?)
}
