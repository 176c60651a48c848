//! A measure by all of its keys at once, for a reader who narrows it later, as the page does.
//!
//! A small build gives one table by every key. A large one would give too many rows, so it gives
//! several tables by a few keys each. Any row of any of them is exact.
//!
//! The totals of different headers or templates overlap, but those of one add up over any other
//! key. So each key of a chain has tables of its own, with totals along it.

mod chains;
mod crossing;
mod keys;
mod slicer;

use std::borrow::Cow;
use std::mem;

use foldhash::{HashMap, HashSet};

use self::slicer::{Gathered, Parts, Role};
pub use self::slicer::{Kind, MOST_ROWS, Slicer};
use super::flame::Flame;
use super::pairing::{Basis, Pairing};
use super::totals::{Query, Table, Totals};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::read::filter::Filter;

/// One measure of one build, or of two.
pub struct Sliced {
    pub measure: &'static str,
    /// Each build's declarations, with no rows.
    pub declared: Vec<Totals>,
    pub slices: Vec<Slice>,
    /// For each chain, the keys that name its frames, the finest first.
    pub frame_keys: Vec<Vec<Key>>,
    /// The names that unrelated functions of several units share, if two builds' exact rows are compared.
    pub namesakes: HashSet<Name>,
    /// For each key that is a chain.
    pub flames: Vec<(Key, Flame)>,
}

pub struct Slice {
    /// One for each build, with the same keys and the new one's names.
    pub sides: Vec<Table>,
    pub kind: Kind,
    /// The filtered chains, by their keys. It answers only for a grouping that shows each of them.
    pub needs: Vec<Vec<Key>>,
}

/// Of one build, or of the old and the new. A measure that either lacks is left out.
pub fn finish(builds: Vec<Slicer>, pairing: &Pairing) -> Vec<Sliced> {
    let filtered = builds[0].filtered.clone();
    let mut builds: Vec<_> =
        builds.into_iter().map(|it| it.measures.into_inner().unwrap()).collect();
    // A measure is asked about before its file proves to hold it.
    builds
        .iter_mut()
        .for_each(|it| it.retain(|_, gathered| gathered.declared.declaration().is_some()));
    let mut all = Vec::<Sliced>::new();
    for variant in builds[0].keys().cloned().collect::<Vec<_>>() {
        let Some(sides) = builds.iter_mut().map(|it| it.remove(&variant)).collect() else {
            continue;
        };
        let mut sliced = Sliced::new(variant.0, &variant.1, sides, pairing);
        let is_needed = |chain: &&Vec<Key>| {
            !variant.1.contains(&chain[0]) && chain.iter().any(|key| filtered.contains(key))
        };
        let needs = Vec::from_iter(sliced.frame_keys.iter().filter(is_needed).cloned());
        sliced.slices.iter_mut().for_each(|slice| slice.needs.clone_from(&needs));
        match all.last_mut().filter(|last| last.measure == sliced.measure) {
            Some(first) => first.slices.extend(sliced.slices),
            None => all.push(sliced),
        }
    }
    all
}

impl Sliced {
    /// Whether it has rows, and the filter could narrow them.
    pub fn is_telling(&self, filter: &Filter) -> bool {
        let knows = |key| self.declared.iter().all(|side| side.knows(key));
        filter.keys().into_iter().all(knows)
            && self.slices.iter().flat_map(|it| &it.sides).any(|it| !it.is_empty())
    }

    fn new(
        measure: &'static str,
        hidden: &[Key],
        mut sides: Vec<Gathered>,
        pairing: &Pairing,
    ) -> Self {
        sides.iter_mut().for_each(|side| side.declared.settle(&Query::new(measure, &[])));
        let declared: Vec<_> = sides.iter_mut().map(|side| mem::take(&mut side.declared)).collect();
        let declarations = || declared.iter().flat_map(|it| &it.declarations);
        let (main, basis) = (&declared[0].declarations[0], Basis::of(&declared));
        let frame_keys = keys::of_frames(main);
        for along in frame_keys.concat().into_iter().map(Some).chain([None]) {
            let role = Role::EveryKey(along);
            if sides.iter().any(|side| side.has_given_up(&role)) {
                for (side, own) in sides.iter_mut().zip(&declared) {
                    if let Some(table) = side.tables.remove(&role).flatten() {
                        side.add_parts(Parts::new(&own.declarations[0], along, &table));
                    }
                }
            }
        }
        let is_known =
            |key: &Key| !hidden.contains(key) && declared.iter().all(|side| side.is_saved_by(*key));
        let (slices, namesakes, flames) = Default::default();
        let mut sliced =
            Self { measure, declared: Vec::new(), slices, frame_keys, namesakes, flames };
        for role in sides[0].tables.keys().cloned().collect::<Vec<_>>() {
            let take = |side: &mut Gathered| side.tables.remove(&role)?;
            let Some(mut tables) = sides.iter_mut().map(take).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let mut keys = match role {
                Role::EveryKey(None) => declarations().flat_map(keys::all).collect(),
                Role::EveryKey(Some(along)) => {
                    declarations().flat_map(|it| keys::all_along(it, along)).collect()
                }
                _ => Vec::from_iter(tables.iter().flat_map(|it| it.keys()).copied()),
            };
            keys.retain(is_known);
            let keys = key::union(&keys, &[]);
            tables = tables.into_iter().map(|table| table.into_by(&keys)).collect();
            let sides = paired(tables, pairing, basis.clone());
            match keys::chains(main).find(|chain| role == Role::Chains(chain.1)) {
                Some((key, _)) => sliced.flames.push((key, chains::widest(&sides))),
                None => sliced.slices.push(Slice { sides, kind: role.kind(), needs: Vec::new() }),
            }
        }
        for keys in sides[0].crossings.keys().cloned().collect::<Vec<_>>() {
            let crossings = sides.iter_mut().map(|side| side.crossings.remove(&keys));
            if let Some(crossings) = crossings.collect::<Option<Vec<_>>>() {
                let sides = crossing::largest(&keys, &crossings, sides[0].most_rows, |it| {
                    paired(it, pairing, basis.of_names())
                });
                sliced.slices.push(Slice { sides, kind: Kind::Largest, needs: Vec::new() });
            }
        }
        if basis.is_exact && declared.len() == 2 && !main.is_of_counters() {
            sliced.find_namesakes(pairing);
        }
        Self { declared, ..sliced }
    }

    fn find_namesakes(&mut self, pairing: &Pairing) {
        for keys in [Key::FUNCTION, Key::SOURCE].map(|key| [key, Key::UNIT]) {
            let has_keys = |it: &&Slice| keys.iter().all(|&key| it.sides[0].column(key).is_some());
            let mut units = HashMap::default();
            for row in self
                .slices
                .iter()
                .find(has_keys)
                .iter()
                .flat_map(|it| &it.sides)
                .flat_map(Table::rows)
            {
                let [name, unit] = keys.map(|key| row.name(key));
                if *units.entry(name).or_insert(unit) != unit && pairing.is_private(name, true) {
                    self.namesakes.insert(name);
                }
            }
        }
    }
}

fn paired(sides: Vec<Table>, pairing: &Pairing, basis: Basis) -> Vec<Table> {
    match <[Table; 2]>::try_from(sides) {
        Ok([old, new]) => {
            let paired = pairing.pair_tables(Pair { old, new }.map(Cow::Owned), basis);
            paired.with_counters().tables.into_iter().map(Cow::into_owned).collect()
        }
        Err(one) => one,
    }
}
