//! Rows as stacks of frames, and those as a tree: the one shape behind every flame graph.

use dropstat::record::Combine;
use foldhash::HashMap;

use super::totals::{Query, Row, Sum};
use crate::names::key::{self, Key};
use crate::names::label::Content;
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::read::declaration::Declaration;

/// The keys that are known to lie inside one another, in that order.
const NESTED: [Key; 8] = [
    Key::UNIT,
    Key::PHASE,
    Key::SECTION,
    Key::HEADER,
    Key::TEMPLATE,
    Key::FUNCTION,
    Key::PASS,
    Key::COUNTER,
];

/// Asks for stacks by these keys, outermost first, or else by those that suit the measure.
pub fn query(measure: &'static str, by: &[Key]) -> Query {
    let choose = |declared: &Declaration, by: &[Key]| {
        let mut usual = key::union(&NESTED, declared.brief_keys());
        // Under each of its units, a shared symbol would count many times.
        usual.retain(|&key| {
            declared.has(key) && (key, declared.combine) != (Key::UNIT, Combine::Once)
        });
        usual.extend(usual.is_empty().then_some(Key::UNIT));
        let keys = if by.is_empty() { &usual } else { by };
        let whole = keys.iter().map(|&key| declared.whole_chain(key).unwrap_or(key));
        key::union(&whole.collect::<Vec<_>>(), &[])
    };
    Query { choose, ..Query::flat(measure, by) }
}

pub struct Flame {
    /// The first is the whole, and each of the others comes after its parent.
    pub frames: Vec<Frame>,
    /// How many frames were too narrow to keep.
    pub folded: usize,
    places: HashMap<(usize, Name), usize>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub key: Key,
    pub name: Name,
    pub parent: usize,
    pub depth: usize,
    /// The value of the stack that ends here.
    pub own: Sum,
    /// With all that lies inside, less any row below zero. One build alone is the new side.
    pub totals: Pair<Sum>,
}

impl Default for Flame {
    fn default() -> Self {
        let (name, totals) = Default::default();
        let whole = Frame { key: Key::UNIT, name, parent: 0, depth: 0, own: 0, totals };
        Self { frames: vec![whole], folded: 0, places: HashMap::default() }
    }
}

impl Flame {
    /// A key that does not apply to the row gives no frame.
    pub fn add(&mut self, side: Side, row: Row, keys: &[Key]) {
        let mut place = 0;
        self.frames[place].totals[side] += row.sum().max(0);
        for (key, name) in
            keys.iter().flat_map(|&key| names(row, key).into_iter().map(move |it| (key, it)))
        {
            let (parent, depth) = (place, self.frames[place].depth + 1);
            place = *self.places.entry((parent, name)).or_insert_with(|| {
                self.frames.push(Frame {
                    key,
                    name,
                    parent,
                    depth,
                    own: 0,
                    totals: Pair::default(),
                });
                self.frames.len() - 1
            });
            self.frames[place].totals[side] += row.sum().max(0);
        }
        self.frames[place].own += row.sum();
    }

    /// The names of a frame and of those that it lies in, outermost first.
    pub fn stack(&self, place: usize) -> Vec<Name> {
        let outwards = std::iter::successors(Some(place), |&at| Some(self.frames[at].parent));
        let mut names: Vec<_> =
            outwards.take_while(|&at| at > 0).map(|at| self.frames[at].name).collect();
        names.reverse();
        names
    }
}

fn names(row: Row, key: Key) -> Vec<Name> {
    let label = row.label(key);
    match label.content() {
        Content::Chain(_) => {
            // A chain of includes starts at the main file, which the unit has already named.
            let mut chain = label.frames();
            chain.drain(..usize::from(chain[0] == row.name(Key::UNIT)));
            chain
        }
        Content::Flag(is_set) => Vec::from_iter(is_set.then(|| Name::of_text(key.name()))),
        _ => Vec::from_iter((!label.is_empty()).then(|| label.name())),
    }
}
