//! A measure by all of its keys at once, for a reader who narrows it later, as the page does.
//!
//! A small build gives one table by every key. A large one would give too many rows, so it gives
//! several tables by a few keys each. Any row of any of them is exact.
//!
//! The totals of different headers or templates overlap, but those of one add up over any other
//! key. So each key of a chain has tables of its own, with totals along it.

mod crossing;
mod keys;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};

use self::crossing::Crossing;
use super::flame::Flame;
use super::gather::Asker;
use super::order;
use super::pairing::{Basis, Pairing};
use super::totals::{Query, Table, Totals};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::read::cursor::Cursor;
use crate::read::declaration::Declaration;
use crate::read::filter::Filter;

/// The usual limit on the rows of a table that can be done without.
pub const MOST_ROWS: usize = 1_000_000;
/// One with totals, of which a measure has many, has one part in this many of that.
const PART_ALONG: usize = 5;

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
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It has every row, and so may be regrouped by fewer keys.
    Whole,
    /// So may this, as long as its first key stays. Its rows have totals along that one.
    Inclusive,
    /// The same by the keys of one chain alone. Only these rows know how many units they are in.
    Frames,
    /// It has only the largest rows, or those that changed most.
    Largest,
}

/// The tags of the queries.
const EVERY_KEY: usize = 0;
const HISTOGRAMS: usize = 1;
const ALONG: usize = 2;
const CHAINS: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// With totals along a key, or without. Files of different compilers may have different keys.
    EveryKey(Option<Key>),
    /// One of the tables that take over from that one.
    Part(Option<Key>, Vec<Key>),
    /// Likewise, but it is given up in its turn.
    BesideChains,
    Histograms,
    Frames(Key),
    Chains(Key),
}

impl Role {
    fn limit(&self, most_rows: usize) -> usize {
        match self {
            Self::EveryKey(None) | Self::BesideChains => most_rows,
            Self::EveryKey(Some(_)) | Self::Part(Some(_), _) => most_rows / PART_ALONG,
            _ => usize::MAX,
        }
    }

    fn kind(&self) -> Kind {
        match self {
            Self::EveryKey(Some(_)) | Self::Part(Some(_), _) => Kind::Inclusive,
            Self::Frames(_) => Kind::Frames,
            _ => Kind::Whole,
        }
    }
}

/// Gathers one build.
pub struct Slicer {
    /// Without it, every measure.
    only: Option<&'static str>,
    most_rows: usize,
    measures: Mutex<BTreeMap<&'static str, Gathered>>,
}

#[derive(Default)]
struct Gathered {
    most_rows: usize,
    declared: Totals,
    /// One that outgrew its limit has been given up.
    tables: BTreeMap<Role, Option<Table>>,
    crossings: BTreeMap<Vec<Key>, Crossing>,
}

impl Asker for Slicer {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        if self.only.is_some_and(|only| only != declared.name) {
            return Vec::new();
        }
        let flat = |tag, keys: Vec<Key>| (tag, Query::flat(declared.name, &keys));
        let mut queries = vec![flat(EVERY_KEY, keys::all(declared))];
        queries.extend(keys::of_histograms(declared).map(|keys| flat(HISTOGRAMS, keys)));
        queries.extend(keys::chains(declared).map(|(_, whole)| flat(CHAINS, vec![whole])));
        for along in keys::of_frames(declared).concat() {
            let keys = self.with(declared, |gathered| gathered.wanted_along(declared, along));
            queries.push((ALONG, Query::new(declared.name, &keys)));
        }
        queries
    }

    fn take(&self, _: usize, _: &Cursor, answers: Vec<(usize, Totals)>) {
        for (tag, mut totals) in answers {
            let (table, declared) = (mem::take(&mut totals.table), totals.declarations[0].clone());
            let (role, frames) = match (tag, table.keys().first()) {
                (HISTOGRAMS, _) => (Role::Histograms, None),
                (CHAINS, Some(&key)) => (Role::Chains(key), None),
                (ALONG, Some(&key)) => {
                    let frames = table.of_one_file_by(&keys::leading(&declared, key));
                    (Role::EveryKey(Some(key)), Some((Role::Frames(key), frames)))
                }
                _ => (Role::EveryKey(None), None),
            };
            let overflow = self.with(&declared, |gathered| {
                if tag == EVERY_KEY {
                    gathered.declared.merge(totals);
                }
                frames.map(|(role, table)| gathered.add(role, table));
                gathered.add(role.clone(), table)
            });
            if let (Role::EveryKey(along), Some(table)) = (role, overflow) {
                // Other threads go on while this one regroups.
                let parts = Parts::new(&declared, along, &table);
                self.with(&declared, |gathered| gathered.add_parts(parts));
            }
        }
    }
}

/// What a table by every key is split into.
struct Parts {
    tables: Vec<(Role, Table)>,
    to_cross: Vec<Table>,
}

impl Parts {
    fn new(declared: &Declaration, along: Option<Key>, table: &Table) -> Self {
        let part = |keys: Vec<Key>| (Role::Part(along, keys.clone()), table.regrouped(&keys));
        if let Some(along) = along {
            let tables = keys::parts_along(declared, along).into_iter().map(part).collect();
            return Self { tables, to_cross: Vec::new() };
        }
        let beside =
            keys::beside_chains(declared).map(|it| (Role::BesideChains, table.regrouped(&it)));
        Self {
            tables: keys::parts(declared).into_iter().map(part).chain(beside).collect(),
            to_cross: keys::crossed(declared).iter().map(|keys| table.regrouped(keys)).collect(),
        }
    }
}

impl Gathered {
    /// Returns the rows that there is no room for, which are all of them once it has given up.
    fn add(&mut self, role: Role, rows: Table) -> Option<Table> {
        let limit = role.limit(self.most_rows);
        let table = self.tables.entry(role).or_insert_with(|| Some(Table::default()));
        let Some(kept) = table else { return Some(rows) };
        kept.merge(rows);
        table.take_if(|kept| kept.len() > limit)
    }

    fn add_parts(&mut self, Parts { tables, to_cross }: Parts) {
        tables.into_iter().for_each(|(role, part)| _ = self.add(role, part));
        for table in to_cross {
            self.crossings.entry(table.keys().into()).or_default().add(&table);
        }
    }

    fn has_given_up(&self, role: &Role) -> bool {
        matches!(self.tables.get(role), Some(None))
    }

    /// The keys of the tables along this one that are still kept.
    fn wanted_along(&self, declared: &Declaration, along: Key) -> Vec<Key> {
        if !self.has_given_up(&Role::EveryKey(Some(along))) {
            return keys::all_along(declared, along);
        }
        let mut parts = keys::parts_along(declared, along);
        parts.retain(|keys| !self.has_given_up(&Role::Part(Some(along), keys.clone())));
        key::union(&keys::leading(declared, along), &parts.concat())
    }
}

impl Slicer {
    pub fn new(only: Option<&'static str>, most_rows: usize) -> Self {
        Self { only, most_rows, measures: Mutex::default() }
    }

    fn with<T>(&self, declared: &Declaration, work: impl FnOnce(&mut Gathered) -> T) -> T {
        let empty = || Gathered { most_rows: self.most_rows, ..Gathered::default() };
        work(self.measures.lock().unwrap().entry(declared.name).or_insert_with(empty))
    }
}

/// Of one build, or of the old and the new. A measure that either lacks is left out.
pub fn finish(builds: Vec<Slicer>, pairing: &Pairing) -> Vec<Sliced> {
    let mut builds: Vec<_> =
        builds.into_iter().map(|it| it.measures.into_inner().unwrap()).collect();
    let measures: Vec<_> = builds[0].keys().copied().collect();
    let slice = |measure| {
        let sides = builds.iter_mut().map(|build| build.remove(measure)).collect::<Option<_>>()?;
        Some(Sliced::new(measure, sides, pairing))
    };
    measures.into_iter().filter_map(slice).collect()
}

impl Sliced {
    /// Whether it has rows, and the filter could narrow them.
    pub fn is_telling(&self, filter: &Filter) -> bool {
        let knows = |key| self.declared.iter().all(|side| side.knows(key));
        filter.keys().into_iter().all(knows)
            && self.slices.iter().flat_map(|it| &it.sides).any(|it| !it.is_empty())
    }

    fn new(measure: &'static str, mut sides: Vec<Gathered>, pairing: &Pairing) -> Self {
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
        let is_known = |key: &Key| declared.iter().all(|side| side.is_saved_by(*key));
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
                Some((key, _)) => sliced.flames.push((key, flame(&sides))),
                None => sliced.slices.push(Slice { sides, kind: role.kind() }),
            }
        }
        for keys in sides[0].crossings.keys().cloned().collect::<Vec<_>>() {
            let crossings = sides.iter_mut().map(|side| side.crossings.remove(&keys));
            if let Some(crossings) = crossings.collect::<Option<Vec<_>>>() {
                let sides = crossing::largest(&keys, &crossings, sides[0].most_rows, |it| {
                    paired(it, pairing, basis.of_names())
                });
                sliced.slices.push(Slice { sides, kind: Kind::Largest });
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

/// Each side is grouped by whole chains alone.
fn flame(sides: &[Table]) -> Flame {
    let mut flame = Flame::default();
    for (table, side) in sides.iter().rev().zip([Side::New, Side::Old]) {
        for place in order::ranked(table, |row| row.sum()) {
            flame.add(side, table.row(place), table.keys());
        }
    }
    flame
}
