//! Finds out which units and functions of one build have other names in the next.
//!
//! Each round pairs what is still alone, and asks for less than the round before. What grew or
//! shrank while it was renamed stays unpaired, since nothing tells it from something new.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::{iter, mem};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::totals::{Row, Sum, Table};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::names::symbol;
use crate::pair::{Pair, Side};

/// The keys whose labels change with a name.
const NAMING: [Key; 5] = [Key::UNIT, Key::FOLDER, Key::FUNCTION, Key::SOURCE, Key::NAMESPACE];

/// A unit, or a function in one.
#[derive(Clone, Copy, Default)]
pub struct Item {
    pub unit: Name,
    pub name: Name,
    /// Its value in the first table.
    value: Sum,
    /// Hashes of its rows in the first table, and in all.
    first_rows: u64,
    all_rows: u64,
}

/// Tables that show what a build holds, the most telling first.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub tables: &'a [Pair<&'a Table>],
    /// Whether equal values mean anything.
    pub is_exact: bool,
}

/// A row's function or, failing that, its function as written.
pub fn function_of(row: Row) -> Name {
    Some(row.name(Key::FUNCTION)).filter(|it| !it.is_empty()).unwrap_or(row.name(Key::SOURCE))
}

impl Evidence<'_> {
    /// Pairs some of the units that only one side has.
    pub fn units(self, lone: Pair<&HashSet<Name>>) -> Vec<Pair<Name>> {
        if lone.any(HashSet::is_empty) {
            return Vec::new();
        }
        let is_lone = |unit| lone.any(|units| units.contains(&unit));
        let mut pairs = by_shared_functions(self.items(|row| {
            let (unit, source) = (row.name(Key::UNIT), function_of(row).source());
            (is_lone(unit) && !source.is_empty()).then_some((unit, source))
        }));
        let taken: HashSet<_> = pairs.iter().copied().flatten().collect();
        let mut rounds = Rounds::new(self.items(|row| {
            let unit = row.name(Key::UNIT);
            (is_lone(unit) && !taken.contains(&unit)).then_some((unit, Name::default()))
        }));
        rounds.pair(|it| self.is_exact.then_some(it.all_rows), in_order);
        rounds.pair(|it| it.unit.as_str().rsplit('/').next(), if_alone);
        pairs.extend(rounds.pairs.iter().map(|pair| pair.map(|it| it.unit)));
        pairs
    }

    /// Pairs the functions that `is_open` accepts, and returns the old ones that are left over too.
    pub fn functions(self, is_open: impl Fn(Name) -> bool) -> (Vec<Pair<Item>>, Vec<Item>) {
        let mut rounds = Rounds::new(self.items(|row| {
            Some((row.name(Key::UNIT), function_of(row)))
                .filter(|it| !it.1.is_empty() && is_open(it.1))
        }));
        let stem = |it: &Item| symbol::unnumbered(it.name.as_str());
        let source = |it: &Item| it.name.source().as_str();
        let kind = |it: &Item| stem(it)[source(it).len()..].to_owned();
        let is_exact = self.is_exact;
        rounds.pair(|it| (stem(it) == it.name.as_str()).then_some((it.unit, it.name)), in_order);
        // The numbers of clones and statics shift with the rest of their unit.
        rounds.pair(|it| is_exact.then(|| (it.unit, stem(it), it.first_rows)), in_order);
        rounds.pair(|it| Some((it.unit, stem(it))), if is_exact { nearest } else { in_order });
        // `w` became `w.constprop.0`.
        rounds.pair(|it| Some((it.unit, source(it))), if_alone);
        // It went to another unit.
        rounds.pair(|it| is_exact.then(|| (stem(it), it.first_rows)), in_order);
        rounds.pair(|it| (stem(it) == it.name.as_str()).then_some(it.name), in_order);
        if is_exact {
            rounds.pair(|it| Some((it.unit, kind(it), it.all_rows)), in_order);
            rounds.pair(|it| Some((it.unit, kind(it), it.first_rows)), in_order);
            rounds.pair(|it| Some((kind(it), it.all_rows)), if_alone);
        }
        (rounds.pairs, rounds.lone.old)
    }

    /// `owner` gives the unit and the name of the item that a row is part of.
    fn items(self, owner: impl Fn(Row) -> Option<(Name, Name)>) -> Pair<Vec<Item>> {
        Side::BOTH.map(|side| {
            let (mut owners, mut items) = (Table::new(vec![Key::UNIT, Key::FUNCTION]), Vec::new());
            for (place, table) in self.tables.iter().map(|tables| tables[side]).enumerate() {
                let is_telling: Vec<_> =
                    table.keys().iter().map(|it| !NAMING.contains(it)).collect();
                // Padding and the like tell nothing, and not every recording has them.
                let named = table.rows().filter(|&row| !function_of(row).is_nameless());
                for (row, (unit, name)) in named.filter_map(|row| Some((row, owner(row)?))) {
                    let labels = iter::zip(row.labels(), &is_telling).filter(|it| *it.1);
                    let hasher = FixedState::default();
                    let start = hasher.hash_one((place, row.sum()));
                    let hash =
                        labels.fold(start, |hash, (label, _)| hasher.hash_one((hash, label)));
                    let at = owners.place(&[unit.into(), name.into()]) as usize;
                    items.resize(owners.len(), Item { unit, name, ..Item::default() });
                    let item = &mut items[at];
                    item.all_rows = item.all_rows.wrapping_add(hash);
                    if place == 0 {
                        item.first_rows = item.first_rows.wrapping_add(hash);
                        item.value += row.sum();
                    }
                }
            }
            items
        })
    }
}

/// Pairs the units that have at least half of their functions in common.
fn by_shared_functions(functions: Pair<Vec<Item>>) -> Vec<Pair<Name>> {
    let mut sizes = HashMap::<Name, usize>::default();
    functions.as_ref().into_iter().flatten().for_each(|it| *sizes.entry(it.unit).or_default() += 1);
    // A function that many units hold says nothing.
    let mut rounds = Rounds::new(functions);
    rounds.pair(|it| Some(it.name), if_alone);
    let mut shared = HashMap::<_, usize>::default();
    rounds.pairs.iter().for_each(|it| *shared.entry(it.map(|it| it.unit)).or_default() += 1);
    let likely =
        shared.into_iter().filter(|(units, count)| units.all(|it| 2 * count >= sizes[&it]));
    let likely: BTreeSet<_> = likely.map(|(units, count)| (usize::MAX - count, units)).collect();
    let mut taken = HashSet::default();
    let is_free = |units: &Pair<Name>| {
        !units.any(|unit| taken.contains(&unit)) && units.all(|unit| taken.insert(unit))
    };
    likely.into_iter().map(|it| it.1).filter(is_free).collect()
}

struct Rounds {
    lone: Pair<Vec<Item>>,
    pairs: Vec<Pair<Item>>,
}

/// Takes pairs out of a group of candidates, each side of which is in order of name and number.
type Choose = fn(&mut Pair<Vec<Item>>) -> Vec<Pair<Item>>;

impl Rounds {
    fn new(lone: Pair<Vec<Item>>) -> Self {
        Self { lone, pairs: Vec::new() }
    }

    fn pair<K: Hash + Eq>(&mut self, key: impl Fn(&Item) -> Option<K>, choose: Choose) {
        if self.lone.as_ref().any(Vec::is_empty) {
            return;
        }
        let (all, mut numbers) = (mem::take(&mut self.lone), HashMap::<K, u32>::default());
        let mut members = Vec::new();
        for side in Side::BOTH {
            for (at, item) in (0..).zip(&all[side]) {
                let next = numbers.len() as u32;
                match key(item) {
                    Some(key) => members.push((*numbers.entry(key).or_insert(next), side, at)),
                    None => self.lone[side].push(*item),
                }
            }
        }
        drop(numbers);
        self.pair_groups(&all, members, choose);
    }

    /// Each member is the number of a group, and an item of `all`.
    fn pair_groups(
        &mut self,
        all: &Pair<Vec<Item>>,
        mut members: Vec<(u32, Side, u32)>,
        choose: Choose,
    ) {
        members.sort_unstable();
        let mut group = Pair::<Vec<Item>>::default();
        for members in members.chunk_by(|a, b| a.0 == b.0) {
            members.iter().for_each(|&(_, side, at)| group[side].push(all[side][at as usize]));
            for side in Side::BOTH {
                group[side].sort_unstable_by_key(|it| (it.name.as_str().len(), it.name, it.unit));
            }
            self.pairs.extend(choose(&mut group));
            self.lone.old.append(&mut group.old);
            self.lone.new.append(&mut group.new);
        }
    }
}

/// With as many on each side, all numbers may have shifted. Otherwise equal names stay together.
fn in_order(group: &mut Pair<Vec<Item>>) -> Vec<Pair<Item>> {
    if group.old.len() != group.new.len() {
        let names = group.as_ref().map(|side| HashSet::from_iter(side.iter().map(|it| it.name)));
        for side in Side::BOTH {
            group[side].sort_by_key(|it| !names[side.other()].contains(&it.name));
        }
    }
    let count = group.old.len().min(group.new.len());
    let pairs = iter::zip(group.old.drain(..count), group.new.drain(..count));
    pairs.map(|(old, new)| Pair { old, new }).collect()
}

fn if_alone(group: &mut Pair<Vec<Item>>) -> Vec<Pair<Item>> {
    if group.as_ref().all(|side| side.len() == 1) { in_order(group) } else { Vec::new() }
}

/// Where some were added or deleted, each of the fewer, the largest first, takes the nearest value.
fn nearest(group: &mut Pair<Vec<Item>>) -> Vec<Pair<Item>> {
    if group.old.len() == group.new.len() {
        return in_order(group);
    }
    let fewer = if group.old.len() < group.new.len() { Side::Old } else { Side::New };
    Side::BOTH.into_iter().for_each(|side| group[side].sort_by_key(|it| it.value));
    let mut pairs = Vec::new();
    while let Some(item) = group[fewer].pop() {
        let others = &mut group[fewer.other()];
        let above = others.partition_point(|other| other.value < item.value);
        let around = above.saturating_sub(1)..others.len().min(above + 1);
        let best = around.min_by_key(|&at| others[at].value.abs_diff(item.value));
        let mut pair = Pair { old: item, new: item };
        pair[fewer.other()] = others.remove(best.expect("the other side has more"));
        pairs.push(pair);
    }
    pairs
}
