//! A measure by all of its keys at once, for a reader who groups it later, as the page does.
//!
//! A small build gives one table by every key. A large one would give too many rows, so it gives
//! several tables by a few keys each. Any row of any of them is exact.

mod crossing;
mod shape;
mod tree;

use std::sync::Mutex;

use self::crossing::Crossing;
pub use self::shape::Shape;
pub use self::tree::Tree;
use super::diff::pairing;
use super::totals::{self, Query, Table};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::read::input::Input;

/// The most rows of a table that can be done without.
const MAX_ROWS: usize = 400_000;

/// One measure of one build, or of two.
pub struct Cube {
    pub shape: Shape,
    pub slices: Vec<Slice>,
    pub trees: Vec<Tree>,
}

pub struct Slice {
    /// One for each build, with the same keys. The old one has the new one's names for its clones
    /// and counters.
    pub sides: Vec<Table>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It has every row, and so may be regrouped by fewer keys.
    Whole,
    /// Its rows have inclusive totals, which do not add up.
    Inclusive,
    /// It has only the largest rows, or those that changed most.
    Largest,
}

/// Reads each build twice: first for the measures' declarations, and then for their rows.
/// A measure that some build lacks is left out.
pub fn read(builds: &[Input], measures: &[&'static str]) -> Vec<Cube> {
    let shapes = Shape::survey(builds, measures);
    let mut gathered: Vec<_> = builds.iter().map(|&it| gather(it, &shapes).into_iter()).collect();
    let cube = |shape| Cube::new(shape, gathered.iter_mut().flat_map(Iterator::next).collect());
    shapes.into_iter().map(cube).collect()
}

fn gather(input: Input, shapes: &[Shape]) -> Vec<Gathered> {
    let all: Vec<_> = shapes.iter().map(Gathered::new).collect();
    let (mut queries, mut takers) = (Vec::new(), Vec::new());
    for (shape, gathered) in shapes.iter().zip(&all) {
        queries.push(Query::new(shape.measure, &shape.keys_to_read()));
        takers.push((shape, gathered, None));
        for (pile, _) in &gathered.extras {
            queries.push(Query::new(shape.measure, &pile.keys));
            takers.push((shape, gathered, Some(pile)));
        }
    }
    totals::read_apart(input, &queries, |_, _, tables| {
        for (&taker, table) in takers.iter().zip(tables) {
            match taker {
                (shape, gathered, None) => gathered.add(shape, table),
                (.., Some(pile)) => drop(pile.add(table)),
            }
        }
    });
    all
}

/// A table that files add to, and that is given up if it outgrows its limit.
struct Pile {
    keys: Vec<Key>,
    limit: usize,
    table: Mutex<Option<Table>>,
}

impl Pile {
    fn new(keys: Vec<Key>, limit: usize) -> Self {
        Self { table: Mutex::new(Some(Table::new(keys.clone()))), keys, limit }
    }

    /// Returns the rows that it has no room for, which are all of them once it has given up.
    fn add(&self, rows: Table) -> Option<Table> {
        let mut table = self.table.lock().unwrap();
        let Some(kept) = table.as_mut() else { return Some(rows) };
        kept.merge(rows);
        table.take_if(|kept| kept.len() > self.limit)
    }

    fn add_regrouped(&self, rows: &Table) {
        self.add(rows.regrouped(&self.keys));
    }

    fn take(&self) -> Option<Table> {
        self.table.lock().unwrap().take()
    }
}

/// What one build has given so far.
struct Gathered {
    by_every_key: Pile,
    /// These two take over from that one.
    parts: Vec<Pile>,
    crossings: Vec<Crossing>,
    chains: Vec<Pile>,
    /// Each needs a query of its own.
    extras: Vec<(Pile, Kind)>,
}

impl Gathered {
    fn new(shape: &Shape) -> Self {
        let unlimited = |keys| Pile::new(keys, usize::MAX);
        let inclusive = shape.inclusive().into_iter().map(|keys| {
            let limit = if keys.contains(&Key::UNIT) { MAX_ROWS } else { usize::MAX };
            (Pile::new(keys, limit), Kind::Inclusive)
        });
        let histograms = shape.histograms().map(|keys| (unlimited(keys), Kind::Whole));
        Self {
            by_every_key: Pile::new(shape.recorded.clone(), MAX_ROWS),
            parts: shape.parts().into_iter().map(unlimited).collect(),
            crossings: shape
                .crossings()
                .map(|(outer, inner)| Crossing::new(outer, inner))
                .collect(),
            chains: shape.chains.iter().map(|&(_, whole)| unlimited(vec![whole])).collect(),
            extras: inclusive.chain(histograms).collect(),
        }
    }

    fn add(&self, shape: &Shape, mut table: Table) {
        if !self.chains.is_empty() {
            self.chains.iter().for_each(|pile| pile.add_regrouped(&table));
            table = table.rewritten(&shape.recorded, |row, group| {
                for (label, key) in group.iter_mut().zip(&shape.recorded) {
                    if let Some(&(_, whole)) = shape.chains.iter().find(|chain| chain.0 == *key) {
                        *label = row.label(whole).frames().pop().unwrap_or_default().into();
                    }
                }
                true
            });
        }
        if let Some(table) = self.by_every_key.add(table) {
            self.split(&table);
        }
    }

    fn split(&self, table: &Table) {
        self.parts.iter().for_each(|pile| pile.add_regrouped(table));
        self.crossings.iter().for_each(|crossing| crossing.add(table));
    }
}

impl Cube {
    fn new(shape: Shape, sides: Vec<Gathered>) -> Self {
        let take = |pile: &dyn Fn(&Gathered) -> &Pile| -> Option<Vec<_>> {
            sides.iter().map(|side| pile(side).take()).collect()
        };
        let mut slices = Vec::new();
        let mut add = |sides: Option<Vec<Table>>, kind| {
            slices.extend(sides.map(|sides| Slice { sides, kind }));
        };
        for (at, &(_, kind)) in sides[0].extras.iter().enumerate() {
            add(take(&|side| &side.extras[at].0).map(aligned), kind);
        }
        let complete = |sides| aligned(sides).iter().map(|it| with_derived(&shape, it)).collect();
        let fine: Vec<_> = sides.iter().map(|side| side.by_every_key.take()).collect();
        if fine.iter().all(Option::is_some) {
            add(Some(complete(fine.into_iter().flatten().collect())), Kind::Whole);
        } else {
            for (side, table) in sides.iter().zip(fine) {
                table.inspect(|table| side.split(table));
            }
            for at in 0..sides[0].parts.len() {
                add(take(&|side| &side.parts[at]).map(complete), Kind::Whole);
            }
            for at in 0..sides[0].crossings.len() {
                let crossings: Vec<_> = sides.iter().map(|side| &side.crossings[at]).collect();
                add(Some(crossing::largest(&crossings)), Kind::Largest);
            }
        }
        let tree = |(at, &(key, _))| Some(Tree::new(key, &take(&|side| &side.chains[at])?));
        let trees = shape.chains.iter().enumerate().filter_map(tree).collect();
        Self { shape, slices, trees }
    }
}

fn aligned(mut sides: Vec<Table>) -> Vec<Table> {
    if let [old, new] = &sides[..]
        && let Some((aligned, _)) = pairing::align([old, new])
    {
        sides[0] = aligned;
    }
    sides
}

/// The same rows, with each further key that follows from theirs.
fn with_derived(shape: &Shape, table: &Table) -> Table {
    let is_known = |bases: &[Key]| bases.iter().all(|&base| table.column(base).is_some());
    let derived: Vec<_> = shape.derived.iter().filter(|it| is_known(&it.bases)).collect();
    let keys = key::union(table.keys(), &derived.iter().map(|it| it.key).collect::<Vec<_>>());
    let mut known = foldhash::HashMap::default();
    table.rewritten(&keys, |row, group| {
        for (label, derived) in group[table.keys().len()..].iter_mut().zip(&derived) {
            let mut bases = derived.bases.iter().map(|&base| row.name(base));
            if let Some(base) = bases.find(|name| !name.is_empty()) {
                let derive = || Label::from((derived.derive)(base.as_str()));
                *label = *known.entry((derived.key, base)).or_insert_with(derive);
            }
        }
        true
    })
}
