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
    let of_lines = columns(&[Key::FILE, Key::HEADER, Key::LINE]);
    let kinds: [(_, fn(Name) -> _); 3] = [
        (columns(&[Key::FILE, Key::HEADER]), portable),
        (columns(&[Key("file_chain"), Key("header_chain")]), portable),
        (columns(&[Key::FOLDER]), |folder| portable(Name::of_text(&format!("{folder}/")))),
    ];
    for (columns, portable) in kinds.into_iter().filter(|kind| !kind.0.is_empty()) {
        let labels = tables.as_ref().map(|table| {
            HashSet::from_iter(
                table.rows().flat_map(|row| columns.iter().map(move |&it| row.labels()[it])),
            )
        });
        let moved = moved(
            labels.as_ref().map(|it| it.iter().flat_map(|it| it.names()).collect()),
            portable,
        );
        if !moved.is_empty() {
            let rename =
                |it: Label| (it, it.renamed(|name| moved.get(&name).copied().unwrap_or(name)));
            let renamed = HashMap::from_iter(labels.old.into_iter().map(rename));
            rewrite(&mut tables.old, |labels| {
                columns.iter().for_each(|&it| labels[it] = renamed[&labels[it]])
            });
        }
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

/// Of the headers or folders that only one side has, those that go by one name in `#include`.
fn moved(names: Pair<HashSet<Name>>, portable: fn(Name) -> &'static str) -> HashMap<Name, Name> {
    let mut lone = BTreeMap::<_, Pair<BTreeSet<_>>>::new();
    for &name in
        names.old.symmetric_difference(&names.new).filter(|it| it.as_str().starts_with('/'))
    {
        // The C++ library wraps some of C's headers under their own names.
        let sides = lone.entry((portable(name), name.as_str().contains("/c++/"))).or_default();
        if names.old.contains(&name) { &mut sides.old } else { &mut sides.new }.insert(name);
    }
    lone.into_values().flat_map(|sides| sides.old.into_iter().zip(sides.new)).collect()
}
