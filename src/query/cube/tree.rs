//! Chains as a tree, for a flame graph.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::{self, Sum, Table};

/// Past this many frames, the smallest count only towards the totals of those outside them.
const MAX_FRAMES: usize = 100_000;

pub struct Tree {
    pub key: Key,
    /// Largest first, and each after its parent.
    pub frames: Vec<Frame>,
    /// How many were left out.
    pub folded: usize,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub name: Name,
    /// Its place among the frames. An outermost one has none.
    pub parent: Option<usize>,
    /// On each side, its value with that of all inside it.
    pub totals: [Sum; 2],
}

impl Tree {
    /// Each side is grouped by whole chains alone.
    pub(super) fn new(key: Key, sides: &[Table]) -> Self {
        let (mut all, mut places) = (Vec::<Frame>::new(), HashMap::default());
        for (side, table) in sides.iter().enumerate() {
            for place in totals::ranked(table, |row| row.sum()) {
                let (row, mut parent) = (table.row(place), None);
                for name in row.labels()[0].frames() {
                    let place = *places.entry((parent, name)).or_insert_with(|| {
                        all.push(Frame { name, parent, totals: [0; 2] });
                        all.len() - 1
                    });
                    all[place].totals[side] += row.sum().max(0);
                    parent = Some(place);
                }
            }
        }
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_key(|&at| Reverse(all[at].totals.into_iter().max()));
        order.truncate(MAX_FRAMES);
        let moved: HashMap<_, _> = order.iter().zip(0..).collect();
        let frame = |&at: &usize| Frame { parent: all[at].parent.map(|it| moved[&it]), ..all[at] };
        Self { key, frames: order.iter().map(frame).collect(), folded: all.len() - order.len() }
    }
}
