//! Lays a tree out in the order that the table needs.

use crate::inlining::Tree;
use crate::inlining::tree::slot;

/// A node at its place in preorder.
#[derive(Clone, Copy, Default)]
pub struct Item {
    pub index: i32,
    pub cost: u32,
    pub benefit: f64,
    /// The budget less the cost of its ancestors.
    pub most_left: u32,
    /// Itself and its descendants.
    pub size: u32,
    pub is_last_child: bool,
}

/// What is known of a node on the way to its place.
#[derive(Clone, Copy, Default)]
struct Shape {
    /// The budget less its own cost and its ancestors', unless they overdraw it.
    left: Option<u32>,
    size: u32,
    /// The size and slot of the child with the most nodes.
    largest_child: (u32, u32),
    /// The place for the next of its other children.
    next_place: u32,
    end: u32,
}

/// The root and the nodes that fit the budget along with their ancestors, in preorder.
///
/// A node's largest child goes last. A last child skips to the same row as its parent, so however
/// deep the tree, only about log2(nodes) rows are live at once.
pub fn affordable_items(tree: &Tree) -> Vec<Item> {
    let budget = tree.root().budget();
    let nodes = tree.nodes();
    let links = || {
        let nodes = nodes.iter().enumerate();
        nodes.filter_map(|(at, node)| Some((at, slot(node.parent()?))))
    };

    let mut shapes = vec![Shape { left: Some(budget), size: 1, ..Shape::default() }; nodes.len()];
    for (at, parent) in links() {
        shapes[at].left = shapes[parent].left.and_then(|left| left.checked_sub(nodes[at].cost()));
    }
    for (at, parent) in links().rev() {
        if let Shape { left: Some(_), size, .. } = shapes[at] {
            let parent = &mut shapes[parent];
            parent.size += size;
            parent.largest_child = parent.largest_child.max((size, at as u32));
        }
    }

    let size = shapes[0].size;
    let root = Item { index: tree.root().index(), size, most_left: budget, ..Item::default() };
    let mut items = vec![root; size as usize];
    (shapes[0].next_place, shapes[0].end) = (1, size);
    for (at, parent) in links() {
        let Shape { left: Some(left), size, .. } = shapes[at] else { continue };
        let parent = &mut shapes[parent];
        let is_last_child = parent.largest_child.1 == at as u32;
        let place = if is_last_child {
            parent.end - size
        } else {
            parent.next_place += size;
            parent.next_place - size
        };
        (shapes[at].next_place, shapes[at].end) = (place + 1, place + size);
        let (index, cost, benefit) = (nodes[at].index(), nodes[at].cost(), nodes[at].benefit());
        items[place as usize] =
            Item { index, cost, benefit, most_left: left + cost, size, is_last_child };
    }
    items
}
