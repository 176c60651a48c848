//! The lazy priority queue over a tree's nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Node, children, slot};

/// Benefit, cost and index. Floats without a sign are in the same order as their bits.
type Priority = Reverse<(u64, u32, i32)>;

fn priority(node: &Node) -> Priority {
    Reverse((node.benefit().abs().to_bits(), node.cost(), node.index()))
}

#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// The order so far.
    removed: Vec<i32>,
    /// The children of removed nodes that are not removed themselves.
    ready: BinaryHeap<Priority>,
}

impl Queue {
    pub fn restart(&mut self) {
        self.removed.clear();
        self.ready.clear();
    }

    /// `nodes` must not have changed since the last restart.
    pub fn get<'a>(&mut self, nodes: &'a [Node], position: usize) -> Option<&'a Node> {
        if position >= nodes.len() {
            return None;
        }
        while self.removed.len() <= position {
            if self.removed.is_empty() {
                self.ready.push(priority(&nodes[0]));
            }
            let Reverse((_, _, index)) = self.ready.pop()?;
            self.removed.push(index);
            self.ready.extend(children(nodes, &nodes[slot(index)]).map(priority));
        }
        Some(&nodes[slot(self.removed[position])])
    }
}
