//! What is special about counts: each counter counts a different thing, and compilers rename them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::totals::{Row, Sum, Table, Totals};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::pair::Pair;

/// The keys that tell one counter from another.
pub const KEYS: [Key; 2] = [Key::PASS, Key::COUNTER];

/// A counter's names up to GCC 13, and from 14 on.
const RENAMED: [[&str; 2]; 2] =
    [["Statements deleted", "Statements removed"], ["factored out cast", "factored out operation"]];

/// Whether the row is GCC's count of its own value numbering steps, which says nothing about the
/// code and dwarfs the counters that do.
pub fn is_bookkeeping(row: Row) -> bool {
    row.name(Key::COUNTER).as_str().starts_with("RPO ")
}

/// The keys under which no row of these totals adds up unlike counters: their own, or those and
/// [`KEYS`]. The totals must have been read with that detail.
pub fn keys_apart<'a>(sides: impl IntoIterator<Item = &'a Totals>) -> Vec<Key> {
    let sides = Vec::from_iter(sides);
    let by = &sides[0].by;
    let is_known = |key: &Key| sides.iter().all(|side| side.is_saved_by(*key));
    let mut counters =
        sides.iter().flat_map(|side| side.table.rows()).map(|row| row.label(Key::COUNTER));
    let first = counters.next();
    if by.contains(&Key::COUNTER)
        || !is_known(&Key::COUNTER)
        || counters.all(|it| Some(it) == first)
    {
        return by.clone();
    }
    key::union(by, &KEYS.into_iter().filter(is_known).collect::<Vec<_>>())
}

/// Of the items that share their first `width` labels, the first, with how many others there are.
pub fn leaders<'a, T: Copy>(
    items: impl IntoIterator<Item = T>,
    width: usize,
    labels: impl Fn(T) -> &'a [Label],
) -> Vec<(T, usize)> {
    let (mut leaders, mut places) = (Vec::<(T, usize)>::new(), HashMap::default());
    for item in items {
        let place = *places.entry(&labels(item)[..width]).or_insert(leaders.len());
        match leaders.get_mut(place) {
            Some((_, others)) => *others += 1,
            None => leaders.push((item, 0)),
        }
    }
    leaders
}

/// A pass and one of its counters.
pub type Counter = (Name, Name);

pub fn counter_of(row: Row) -> Counter {
    (row.name(Key::PASS), row.name(Key::COUNTER))
}

fn counters_in(table: &Table) -> HashSet<Counter> {
    let rows = table.rows().take(table.column(Key::COUNTER).map_or(0, |_| usize::MAX));
    rows.map(counter_of).collect()
}

/// Those that only one side has. If the compilers differ, the other may have no such counter.
pub fn one_sided(sides: Pair<&Table>) -> HashSet<Counter> {
    &counters_in(sides.old) ^ &counters_in(sides.new)
}

/// Renames each old counter that the new side has only under its other name, and returns those names.
pub fn rename(sides: &mut Pair<Cow<Table>>) -> BTreeSet<Pair<Name>> {
    let Pair { old, new } = sides.as_ref().map(|table| counters_in(table));
    let other_name = |name: Name| {
        let names = RENAMED.iter().find(|names| names.contains(&name.as_str()))?;
        names.iter().find(|other| **other != name.as_str()).map(|other| Name::of_text(other))
    };
    let rename = |&(pass, name): &Counter| {
        let other = (pass, other_name(name)?);
        (new.contains(&other) && !old.contains(&other)).then_some(((pass, name), other.1))
    };
    let renames: HashMap<_, _> = old.difference(&new).filter_map(rename).collect();
    if let Some(column) = sides.old.column(Key::COUNTER).filter(|_| !renames.is_empty()) {
        sides.old = Cow::Owned(sides.old.rewritten(sides.old.keys(), |row, group| {
            group[column] = renames.get(&counter_of(row)).map_or(group[column], |&it| it.into());
            true
        }));
    }
    renames.into_iter().map(|((_, old), new)| Pair { old, new }).collect()
}

/// For each row of `coarse` that has any: its values with their events, in order of value.
/// `fine` has the same keys, and [`Key::VALUE`] as well.
pub fn histograms(fine: &Table, coarse: &Table) -> HashMap<u32, Vec<(i64, Sum)>> {
    let mut histograms = HashMap::<_, Vec<_>>::default();
    for row in
        fine.by(&key::union(coarse.keys(), &[Key::VALUE])).rows().filter(|row| row.sum() != 0)
    {
        let group = coarse.find(&row.labels()[..coarse.keys().len()]);
        if let Some((group, value)) = group.zip(row.label(Key::VALUE).number()) {
            histograms.entry(group.place).or_default().push((value, row.sum()));
        }
    }
    histograms.values_mut().for_each(|buckets| buckets.sort_unstable());
    histograms
}
