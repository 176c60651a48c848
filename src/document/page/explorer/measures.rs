//! A measure's declaration and rows, for the page.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::columns::Columns;
use super::names::Names;
use super::packed::pack;
use crate::document::caveats;
use crate::document::text::printable;
use crate::names::key::{self, Key};
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::flame::Flame;
use crate::query::slices::{Kind, Slice, Sliced};
use crate::query::totals::Table;
use crate::questions::meters::Meters;
use crate::questions::{report, setting};
use crate::read::checkout::Churn;
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;
use crate::read::measures::REBUILD;

pub fn describe(sliced: &Sliced, names: &Names, builds: &[&Inventory], filter: &Filter) -> Value {
    let Sliced { measure, declared, slices, frame_keys, namesakes, flames } = sliced;
    let amounts = Amounts::new(measure, declared);
    let tables = || slices.iter().flat_map(|slice| &slice.sides);
    let has_names = |&key: &Key| {
        let mut rows = tables().filter(|table| table.column(key).is_some()).flat_map(Table::rows);
        rows.any(|row| !row.label(key).is_empty())
    };
    let mut keys = tables().fold(Vec::new(), |keys, it| key::union(&keys, it.keys()));
    let known =
        |wanted: &[Key]| Vec::from_iter(wanted.iter().copied().filter(|it| keys.contains(it)));
    let usual_keys = known(declared[0].declarations[0].brief_keys());
    let counter_keys =
        if keys.contains(&Key::COUNTER) { known(&counters::KEYS) } else { Vec::new() };
    keys.retain(has_names);
    let has_all_counters = |slice: &&Slice| {
        let keys = slice.sides[0].keys();
        slice.kind == Kind::Whole && keys.contains(&Key::COUNTER) && !keys.contains(&Key::VALUE)
    };
    let counted = slices.iter().find(has_all_counters).filter(|_| !counter_keys.is_empty());
    let counted = counted.map_or(&[][..], |slice| &slice.sides);
    let set_aside = if filter.selects(Key::COUNTER) { &[] } else { counted };
    let churn = (*measure == REBUILD).then(|| Churn::of_build(builds[builds.len() - 1])).flatten();
    let meters = <[_; 2]>::try_from(builds)
        .ok()
        .map(|[old, new]| Pair { old, new }.map(|it| Meters::of(it, measure)));
    let mismatch = meters.and_then(|it| Meters::mismatch(it.as_ref()));
    let trees = flames.iter().filter(|(_, flame)| flame.frames.len() > 1);
    json!({
        "name": measure,
        "unit": amounts.unit,
        "about": amounts.about.iter().map(|it| printable(it.as_str())).collect::<Vec<_>>(),
        "warning": mismatch.map(|it| printable(&caveats::mismatch(it)).into_owned()),
        "isExact": amounts.is_exact,
        "isOfCounters": amounts.is_of_counters,
        "isSampled": amounts.is_sampled,
        "isMaximum": amounts.is_maximum,
        "hasCopies": amounts.has_copies,
        "hasOverlaps": amounts.has_overlaps,
        "externalKey": report::external_key(&amounts, filter).map(Key::name),
        "frameKeys": frame_keys.iter().map(|keys| words(keys)).collect::<Vec<_>>(),
        "namesakes": sorted(namesakes.iter().map(|&it| names.place(it)).collect()),
        "churn": churn.map(|it| json!({ "commits": it.commits, "changes": changes(&it, names) })),
        "flags": words(&amounts.flags),
        "keys": words(&keys),
        "numberKeys": words(&amounts.number_keys),
        "usualKeys": words(&usual_keys),
        "counterKeys": words(&counter_keys),
        "bookkeeping": bookkeeping(set_aside, names),
        "oneSided": one_sided(counted, builds, names),
        "slices": slices.par_iter().map(|it| slice(it, &amounts.flags, names)).collect::<Vec<_>>(),
        "trees": trees.map(|(key, flame)| tree(*key, flame, names, builds.len())).collect::<Vec<_>>(),
    })
}

fn words(keys: &[Key]) -> Vec<&'static str> {
    keys.iter().map(|key| key.name()).collect()
}

fn changes(churn: &Churn, names: &Names) -> Vec<(u32, usize)> {
    let all = names.under(Key::HEADER).map(|it| (names.place(it), churn.changes(it.name())));
    sorted(all.filter(|it| it.1 > 0).collect())
}

fn bookkeeping(sides: &[Table], names: &Names) -> Vec<u32> {
    let rows = sides.iter().flat_map(Table::rows).filter(|&row| is_bookkeeping(row));
    sorted(rows.map(|row| names.place(row.label(Key::COUNTER))).collect())
}

/// The counters that only one of two different compilers counted.
fn one_sided(sides: &[Table], builds: &[&Inventory], names: &Names) -> Vec<[u32; 2]> {
    let ([old, new], &[before, after]) = (sides, builds) else { return Vec::new() };
    if setting::compilers(Pair { old: before, new: after }).is_none() {
        return Vec::new();
    }
    // A table that has no passes goes by the counters' names alone.
    let by_name = Pair { old, new }.map(|it| it.regrouped(&[Key::COUNTER]));
    let alone = &counters::one_sided(Pair { old, new }) | &counters::one_sided(by_name.as_ref());
    sorted(alone.iter().map(|&(pass, name)| [names.place(pass), names.place(name)]).collect())
}

fn sorted<T: Ord>(items: HashSet<T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

fn slice(Slice { sides, kind, needs }: &Slice, flags: &[Key], names: &Names) -> Value {
    let columns = |table| Columns::new(table, *kind, flags, names);
    json!({
        "keys": words(sides[0].keys()),
        "kind": match kind {
            Kind::Whole => "whole",
            Kind::Inclusive => "inclusive",
            Kind::Frames => "frames",
            Kind::Largest => "largest",
        },
        "needs": needs.iter().map(|keys| words(keys)).collect::<Vec<_>>(),
        "length": sides.iter().map(Table::len).sum::<usize>(),
        "sides": sides.iter().map(|table| pack(&columns(table))).collect::<Vec<_>>(),
    })
}

/// The largest frames first, and so each after its parent.
fn tree(key: Key, flame: &Flame, names: &Names, builds: usize) -> Value {
    let mut order = Vec::from_iter(1..flame.frames.len());
    order.sort_by_key(|&at| Reverse(flame.frames[at].totals.into_iter().max()));
    let moved: HashMap<_, usize> = order.iter().zip(0..).collect();
    let frames = || order.iter().map(|&at| &flame.frames[at]);
    let totals = frames()
        .map(|it| if builds == 1 { (it.totals.new, 0) } else { (it.totals.old, it.totals.new) });
    let totals: (Vec<_>, Vec<_>) =
        totals.map(|(first, second)| (first as f64, second as f64)).unzip();
    let columns = (
        frames().map(|frame| names.place(frame.name)).collect::<Vec<_>>(),
        frames().map(|frame| moved.get(&frame.parent)).collect::<Vec<_>>(),
        totals,
    );
    json!({ "key": key.name(), "folded": flame.folded, "frames": pack(&columns) })
}
