//! Gathers one build's tables while it is read, and splits those that grow too large.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;

use super::crossing::Crossing;
use super::keys;
use crate::names::key::{self, Key};
use crate::query::gather::Asker;
use crate::query::totals::{Query, Table, Totals};
use crate::read::cursor::Cursor;
use crate::read::declaration::Declaration;
use crate::read::filter::Filter;
use crate::read::measures::DIRECTIVES;

/// The usual limit on the rows of a table that can be done without.
pub const MOST_ROWS: usize = 1_000_000;
/// One with totals, of which a measure has many, has one part in this many of that.
const PART_ALONG: usize = 5;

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
/// Each variant has this many.
const TAGS: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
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

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::EveryKey(Some(_)) | Self::Part(Some(_), _) => Kind::Inclusive,
            Self::Frames(_) => Kind::Frames,
            _ => Kind::Whole,
        }
    }
}

/// Gathers one build.
pub struct Slicer {
    /// Without it, every measure but the directives, which `include` tells better.
    only: Option<&'static str>,
    most_rows: usize,
    pub(super) filtered: Vec<Key>,
    /// By measure, and by the keys that the variant hides.
    pub(super) measures: Mutex<BTreeMap<(&'static str, Vec<Key>), Gathered>>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub most_rows: usize,
    pub declared: Totals,
    /// One that outgrew its limit has been given up.
    pub tables: BTreeMap<Role, Option<Table>>,
    pub crossings: BTreeMap<Vec<Key>, Crossing>,
    /// What to ask of each declaration, until another table is given up.
    asked: Vec<(Declaration, Vec<(usize, Query)>)>,
}

impl Asker for Slicer {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        if self.only.map_or(declared.name == DIRECTIVES, |only| only != declared.name) {
            return Vec::new();
        }
        let mut queries = Vec::new();
        for (variant, hidden) in self.variants(declared).into_iter().enumerate() {
            self.with(declared, &hidden, |gathered| {
                let own = gathered.queries(declared, &hidden).iter();
                queries.extend(own.map(|(tag, query)| (variant * TAGS + tag, query.clone())));
            });
        }
        queries
    }

    fn take(&self, _: usize, _: &Cursor, answers: Vec<(usize, Totals)>) {
        for (tag, mut totals) in answers {
            let (table, declared) = (mem::take(&mut totals.table), totals.declarations[0].clone());
            let (hidden, tag) = (self.variants(&declared).swap_remove(tag / TAGS), tag % TAGS);
            let (role, frames) = match (tag, table.keys().first()) {
                (HISTOGRAMS, _) => (Role::Histograms, None),
                (CHAINS, Some(&key)) => (Role::Chains(key), None),
                (ALONG, Some(&key)) => {
                    let frames = table.of_one_file_by(&keys::leading(&declared, key));
                    (Role::EveryKey(Some(key)), Some((Role::Frames(key), frames)))
                }
                _ => (Role::EveryKey(None), None),
            };
            let overflow = self.with(&declared, &hidden, |gathered| {
                if tag == EVERY_KEY {
                    gathered.declared.merge(totals);
                }
                frames.map(|(role, table)| gathered.add(role, table));
                gathered.add(role.clone(), table)
            });
            if let (Role::EveryKey(along), Some(table)) = (role, overflow) {
                // Other threads go on while this one regroups.
                let parts = Parts::new(&declared, along, &table);
                self.with(&declared, &hidden, |gathered| gathered.add_parts(parts));
            }
        }
    }
}

/// What a table by every key is split into.
pub(super) struct Parts {
    tables: Vec<(Role, Table)>,
    to_cross: Vec<Table>,
}

impl Parts {
    pub(super) fn new(declared: &Declaration, along: Option<Key>, table: &Table) -> Self {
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
    fn queries(&mut self, declared: &Declaration, hidden: &[Key]) -> &[(usize, Query)] {
        let known = self.asked.iter().position(|it| it.0 == *declared).unwrap_or_else(|| {
            self.asked.push((declared.clone(), self.plan(declared, hidden)));
            self.asked.len() - 1
        });
        &self.asked[known].1
    }

    fn plan(&self, declared: &Declaration, hidden: &[Key]) -> Vec<(usize, Query)> {
        let flat = |keys: Vec<Key>| Query::flat(declared.name, &keys);
        let mut queries = vec![(EVERY_KEY, flat(keys::all(declared)))];
        if hidden.is_empty() {
            queries.extend(keys::of_histograms(declared).map(|keys| (HISTOGRAMS, flat(keys))));
            queries.extend(keys::chains(declared).map(|(_, whole)| (CHAINS, flat(vec![whole]))));
        }
        for along in
            keys::of_frames(declared).concat().into_iter().filter(|it| !hidden.contains(it))
        {
            queries.push((ALONG, Query::new(declared.name, &self.wanted_along(declared, along))));
        }
        queries.iter_mut().for_each(|(_, query)| query.by.retain(|key| !hidden.contains(key)));
        queries
    }

    /// Returns the rows that there is no room for, which are all of them once it has given up.
    fn add(&mut self, role: Role, rows: Table) -> Option<Table> {
        let limit = role.limit(self.most_rows);
        let table = self.tables.entry(role).or_insert_with(|| Some(Table::default()));
        let Some(kept) = table else { return Some(rows) };
        kept.merge(rows);
        table.take_if(|kept| kept.len() > limit).inspect(|_| self.asked.clear())
    }

    pub(super) fn add_parts(&mut self, Parts { tables, to_cross }: Parts) {
        tables.into_iter().for_each(|(role, part)| _ = self.add(role, part));
        for table in to_cross {
            self.crossings.entry(table.keys().into()).or_default().add(&table);
        }
    }

    pub(super) fn has_given_up(&self, role: &Role) -> bool {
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
    pub fn new(only: Option<&'static str>, most_rows: usize, filter: &Filter) -> Self {
        Self { only, most_rows, filtered: filter.keys(), measures: Mutex::default() }
    }

    /// A filter takes a row by any frame of a chain, but by the innermost if the chain is shown. So
    /// there are tables with and without each filtered chain. Each variant is the keys that it hides.
    fn variants(&self, declared: &Declaration) -> Vec<Vec<Key>> {
        let mut variants = vec![Vec::new()];
        for chain in keys::of_frames(declared) {
            if chain.iter().any(|key| self.filtered.contains(key)) {
                variants
                    .extend(variants.clone().into_iter().map(|it| [it, chain.clone()].concat()));
            }
        }
        variants
    }

    fn with<T>(
        &self,
        declared: &Declaration,
        hidden: &[Key],
        work: impl FnOnce(&mut Gathered) -> T,
    ) -> T {
        let empty = || Gathered { most_rows: self.most_rows, ..Gathered::default() };
        work(
            self.measures
                .lock()
                .unwrap()
                .entry((declared.name, hidden.into()))
                .or_insert_with(empty),
        )
    }
}
