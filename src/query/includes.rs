//! Pairs two builds' system headers, which move with the compiler, and `#include` lines, which move
//! with each edit above them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::totals::{Row, Table};
use crate::names::header::portable;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::pair::Pair;

/// Gives the old side the new one's.
pub fn give_same_names(tables: &mut Pair<Cow<Table>>) {
    let columns =
        |keys: &[Key]| Vec::from_iter(keys.iter().flat_map(|&key| tables.old.column(key)));
    let (files, of_lines) =
        (columns(&[Key::FILE, Key::HEADER]), columns(&[Key::FILE, Key::HEADER, Key::LINE]));
    let moved = moved_headers(tables.as_ref().map(|table| {
        table.rows().flat_map(|row| files.iter().map(move |&it| row.labels()[it].name())).collect()
    }));
    if !moved.is_empty() {
        rewrite(&mut tables.old, |labels| {
            files
                .iter()
                .for_each(|&it| labels[it] = moved.get(&labels[it]).copied().unwrap_or(labels[it]))
        });
    }
    let &[file, header, line] = &of_lines[..] else { return };
    let numbers = tables.as_ref().map(|table| {
        let mut numbers = HashMap::<_, BTreeSet<_>>::default();
        for labels in table.rows().map(Row::labels) {
            numbers
                .entry([labels[file], labels[header]])
                .or_default()
                .extend(labels[line].number());
        }
        numbers
    });
    rewrite(&mut tables.old, |labels| {
        let (ends, number) = ([labels[file], labels[header]], labels[line].number());
        let Some((old, new)) = numbers.old.get(&ends).zip(numbers.new.get(&ends)) else { return };
        let paired = old.difference(new).zip(new.difference(old)).find(|it| Some(*it.0) == number);
        labels[line] = paired.map_or(labels[line], |it| (*it.1).into());
    });
}

fn rewrite(table: &mut Cow<Table>, change: impl Fn(&mut [Label])) {
    *table = Cow::Owned(table.rewritten(table.keys(), |_, labels| {
        change(labels);
        true
    }));
}

/// Of the headers that only one side has, those that go by one name in `#include`.
fn moved_headers(names: Pair<HashSet<Name>>) -> HashMap<Label, Label> {
    let mut lone = BTreeMap::<_, Pair<BTreeSet<_>>>::new();
    for &name in
        names.old.symmetric_difference(&names.new).filter(|it| it.as_str().starts_with('/'))
    {
        // The C++ library wraps some of C's headers under their own names.
        let sides = lone.entry((portable(name), name.as_str().contains("/c++/"))).or_default();
        if names.old.contains(&name) { &mut sides.old } else { &mut sides.new }.insert(name);
    }
    let pairs = lone.into_values().flat_map(|sides| sides.old.into_iter().zip(sides.new));
    pairs.map(|(old, new)| (old.into(), new.into())).collect()
}
