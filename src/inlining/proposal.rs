//! A set of nodes to inline.

use super::{Error, Tree};

/// A set of one tree's nodes, with its totals as they were when it was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    indices: Vec<i32>,
    cost: u64,
    benefit: f64,
}

impl Proposal {
    /// Any set of nodes, to log or weigh a choice made elsewhere. Unlike the result of
    /// [`Tree::pack`], it need not fit the budget or hold each node's parent.
    pub fn new(tree: &Tree, indices: impl IntoIterator<Item = i32>) -> Result<Self, Error> {
        let mut indices = Vec::from_iter(indices);
        indices.sort_unstable();
        indices.dedup();
        let (mut cost, mut benefit) = (0, 0.0);
        for &index in &indices {
            let node = tree.node(index)?;
            cost += u64::from(node.cost());
            benefit += node.benefit();
        }
        Ok(Self { indices, cost, benefit })
    }

    /// The nodes in ascending order, which puts callers before their callees.
    pub fn indices(&self) -> &[i32] {
        &self.indices
    }

    /// Whether the node is in the set.
    pub fn contains(&self, index: i32) -> bool {
        self.indices.binary_search(&index).is_ok()
    }

    /// The sum of the nodes' costs.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// The sum of the nodes' benefits, the root's included.
    pub fn benefit(&self) -> f64 {
        self.benefit
    }
}
