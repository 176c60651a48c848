//! A measure by all of its keys at once, for a reader who narrows it later, as the page does.
//!
//! A small build gives one table by every key. A large one would give too many rows, so it gives
//! several tables by a few keys each. Any row of any of them is exact.

mod crossing;
mod keys;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;

use self::crossing::Crossing;
use super::flame::Flame;
use super::gather::Asker;
use super::order;
use super::pairing::Pairing;
use super::totals::{Query, Table, Totals};
use crate::names::key::{self, Key};
use crate::pair::{Pair, Side};
use crate::read::cursor::Cursor;
use crate::read::declaration::Declaration;

/// The most rows of a table that can be done without.
const MAX_ROWS: usize = 400_000;

/// One measure of one build, or of two.
pub struct Sliced {
    pub measure: &'static str,
    /// Each build's declarations, with no rows.
    pub declared: Vec<Totals>,
    pub slices: Vec<Slice>,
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
    /// Its rows have inclusive totals, which do not add up.
    Inclusive,
    /// It has only the largest rows, or those that changed most.
    Largest,
}

/// The tags of the queries.
const EVERY_KEY: usize = 0;
const HISTOGRAMS: usize = 1;
const INCLUSIVE: usize = 2;
const CHAINS: usize = 3;
/// Of the tables that take over from the one by every key.
const PARTS: usize = 4;

/// Gathers one build.
pub struct Slicer {
    /// Without it, every measure.
    only: Option<&'static str>,
    measures: Mutex<BTreeMap<&'static str, Gathered>>,
}

#[derive(Default)]
struct Gathered {
    declared: Totals,
    /// By tag and keys. One that outgrew its limit has been given up.
    tables: BTreeMap<(usize, Vec<Key>), Option<Table>>,
    crossings: BTreeMap<Vec<Key>, Crossing>,
}

impl Asker for Slicer {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        let flat = |tag, keys: Vec<Key>| (tag, Query::flat(declared.name, &keys));
        let inclusive = |keys: Vec<Key>| (INCLUSIVE, Query::new(declared.name, &keys));
        let mut queries = vec![flat(EVERY_KEY, keys::all(declared))];
        queries.extend(keys::of_histograms(declared).map(|keys| flat(HISTOGRAMS, keys)));
        queries.extend(keys::inclusive(declared).into_iter().map(inclusive));
        queries.extend(keys::chains(declared).map(|(_, whole)| flat(CHAINS, vec![whole])));
        queries.retain(|_| self.only.is_none_or(|only| only == declared.name));
        queries
    }

    fn take(&self, _: usize, _: &Cursor, answers: Vec<(usize, Totals)>) {
        for (tag, mut totals) in answers {
            let (table, declared) = (mem::take(&mut totals.table), totals.declarations[0].clone());
            let overflow = self.with(&declared, |gathered| {
                gathered.declared.merge(totals);
                gathered.add(tag, table)
            });
            if let Some(table) = overflow.filter(|_| tag == EVERY_KEY) {
                // Other threads go on while this one regroups.
                let parts = split(&declared, &table);
                self.with(&declared, |gathered| gathered.add_parts(parts));
            }
        }
    }
}

/// The parts, and the tables that are to be crossed.
fn split(declared: &Declaration, table: &Table) -> [Vec<Table>; 2] {
    [keys::parts(declared), keys::crossed(declared)]
        .map(|all| all.iter().map(|keys| table.regrouped(keys)).collect())
}

impl Gathered {
    /// Returns the rows that there is no room for, which are all of them once it has given up.
    fn add(&mut self, tag: usize, rows: Table) -> Option<Table> {
        let is_limited = tag == EVERY_KEY || tag == INCLUSIVE && rows.column(Key::UNIT).is_some();
        // Files of different compilers may have different keys.
        let keys = if tag == EVERY_KEY { Vec::new() } else { rows.keys().into() };
        let table = self.tables.entry((tag, keys)).or_insert_with(|| Some(Table::default()));
        let Some(kept) = table else { return Some(rows) };
        kept.merge(rows);
        table.take_if(|kept| is_limited && kept.len() > MAX_ROWS)
    }

    fn add_parts(&mut self, [parts, crossed]: [Vec<Table>; 2]) {
        parts.into_iter().for_each(|part| _ = self.add(PARTS, part));
        for table in crossed {
            self.crossings.entry(table.keys().into()).or_default().add(&table);
        }
    }

    fn by_every_key(&mut self) -> &mut Option<Table> {
        self.tables.entry((EVERY_KEY, Vec::new())).or_default()
    }
}

impl Slicer {
    pub fn new(only: Option<&'static str>) -> Self {
        Self { only, measures: Mutex::default() }
    }

    fn with<T>(&self, declared: &Declaration, work: impl FnOnce(&mut Gathered) -> T) -> T {
        work(self.measures.lock().unwrap().entry(declared.name).or_default())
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
    fn new(measure: &'static str, mut sides: Vec<Gathered>, pairing: &Pairing) -> Self {
        sides.iter_mut().for_each(|side| side.declared.settle(&Query::new(measure, &[])));
        if sides.iter_mut().any(|side| side.by_every_key().is_none()) {
            for side in &mut sides {
                if let Some(table) = side.by_every_key().take() {
                    side.add_parts(split(&side.declared.declarations[0], &table));
                }
            }
        }
        let declared: Vec<_> = sides.iter_mut().map(|side| mem::take(&mut side.declared)).collect();
        let is_exact = declared.iter().flat_map(|it| &it.declarations).all(|it| it.is_exact);
        let is_known = |key: &Key| declared.iter().all(|side| side.is_saved_by(*key));
        let mut sliced =
            Self { measure, declared: Vec::new(), slices: Vec::new(), flames: Vec::new() };
        for name in sides[0].tables.keys().cloned().collect::<Vec<_>>() {
            let take = |side: &mut Gathered| side.tables.remove(&name)?;
            let Some(mut tables) = sides.iter_mut().map(take).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let (tag, mut keys) = name;
            if tag == CHAINS {
                let mut chains = keys::chains(&declared[0].declarations[0]);
                let key = chains.find(|chain| chain.1 == keys[0]).map_or(keys[0], |chain| chain.0);
                sliced.flames.push((key, flame(&tables)));
                continue;
            }
            if tag == EVERY_KEY {
                let all = declared.iter().flat_map(|it| &it.declarations).flat_map(keys::all);
                keys = key::union(&all.filter(is_known).collect::<Vec<_>>(), &[]);
                tables = tables.into_iter().map(|table| table.into_by(&keys)).collect();
            }
            let kind = if tag == INCLUSIVE { Kind::Inclusive } else { Kind::Whole };
            sliced.slices.push(Slice { sides: paired(tables, pairing, is_exact), kind });
        }
        for keys in sides[0].crossings.keys().cloned().collect::<Vec<_>>() {
            let crossings = sides.iter_mut().map(|side| side.crossings.remove(&keys));
            if let Some(crossings) = crossings.collect::<Option<Vec<_>>>() {
                let sides = crossing::largest(&keys, &crossings, |it| paired(it, pairing, false));
                sliced.slices.push(Slice { sides, kind: Kind::Largest });
            }
        }
        Self { declared, ..sliced }
    }
}

fn paired(sides: Vec<Table>, pairing: &Pairing, is_exact: bool) -> Vec<Table> {
    match <[Table; 2]>::try_from(sides) {
        Ok([old, new]) => {
            let paired = pairing.pair_tables(Pair { old, new }.map(Cow::Owned), is_exact);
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
