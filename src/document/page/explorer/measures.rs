//! A measure's declaration and rows, for the page.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::{Value, json};

use super::names::Names;
use super::packed::{Exact, pack};
use crate::document::text::printable;
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::flame::Flame;
use crate::query::order;
use crate::query::slices::{Kind, Slice, Sliced};
use crate::query::totals::{Detail, Sum, Table};
use crate::questions::setting;
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;

/// Past this many frames, the smallest count only towards the totals of those outside them.
const MAX_FRAMES: usize = 100_000;

pub fn describe(sliced: &Sliced, names: &Names, builds: &[&Inventory], filter: &Filter) -> Value {
    let Sliced { measure, declared, slices, flames } = sliced;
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
    let trees = flames.iter().filter(|(_, flame)| flame.frames.len() > 1);
    json!({
        "name": measure,
        "unit": amounts.unit,
        "about": amounts.about.iter().map(|it| printable(it.as_str())).collect::<Vec<_>>(),
        "isExact": amounts.is_exact,
        "isOfCounters": amounts.is_of_counters,
        "isSampled": amounts.is_sampled,
        "isMaximum": amounts.is_maximum,
        "hasCopies": amounts.has_copies,
        "flags": words(&amounts.flags),
        "keys": words(&keys),
        "numberKeys": words(&amounts.number_keys),
        "usualKeys": words(&usual_keys),
        "counterKeys": words(&counter_keys),
        "bookkeeping": bookkeeping(set_aside, names),
        "oneSided": one_sided(counted, builds, names),
        "slices": slices.iter().map(|it| slice(it, &amounts.flags, names)).collect::<Vec<_>>(),
        "trees": trees.map(|(key, flame)| tree(*key, flame, names, builds.len())).collect::<Vec<_>>(),
    })
}

fn words(keys: &[Key]) -> Vec<&'static str> {
    keys.iter().map(|key| key.name()).collect()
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
    let alone = counters::one_sided(Pair { old, new });
    sorted(alone.iter().map(|&(pass, name)| [names.place(pass), names.place(name)]).collect())
}

fn sorted<T: Ord>(items: HashSet<T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

fn slice(Slice { sides, kind }: &Slice, flags: &[Key], names: &Names) -> Value {
    let columns = |table| Columns::new(table, flags, names);
    json!({
        "keys": words(sides[0].keys()),
        "kind": match kind {
            Kind::Whole => "whole",
            Kind::Inclusive => "inclusive",
            Kind::Largest => "largest",
        },
        "length": sides.iter().map(Table::len).sum::<usize>(),
        "sides": sides.iter().map(|table| pack(&columns(table))).collect::<Vec<_>>(),
    })
}

/// The largest frames first, and so each after its parent.
fn tree(key: Key, flame: &Flame, names: &Names, builds: usize) -> Value {
    let mut order = Vec::from_iter(1..flame.frames.len());
    order.sort_by_key(|&at| Reverse(flame.frames[at].totals.into_iter().max()));
    let folded = order.split_off(order.len().min(MAX_FRAMES)).len();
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
    json!({ "key": key.name(), "folded": folded, "frames": pack(&columns) })
}

/// A column that ends at its last value other than zero, since most measures use few of them.
#[derive(Default, Serialize)]
struct Sparse<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Sparse<T> {
    fn set(&mut self, row: usize, value: T) {
        if value != T::default() {
            self.0.resize(row, T::default());
            self.0.push(value);
        }
    }
}

/// One side of a slice.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Columns {
    names: Vec<Vec<u32>>,
    sum: Vec<Exact>,
    total: Sparse<Exact>,
    units: Sparse<u32>,
    variance: Sparse<f64>,
    total_variance: Sparse<f64>,
    drift: Sparse<f64>,
    repeated: Sparse<Exact>,
    flags: Sparse<u32>,
    identity: Sparse<usize>,
    once: Sparse<Exact>,
    files: Sparse<u32>,
}

impl Columns {
    /// A group takes a further row for each of its values that count once, after the first.
    fn new(table: &Table, flags: &[Key], names: &Names) -> Self {
        let mut once = HashMap::<_, Vec<(Name, Sum, u32)>>::default();
        for (place, identity, value, files) in table.counted_once() {
            once.entry(place).or_default().push((identity, value, files));
        }
        let mut identities = HashMap::default();
        let mut columns = Self { names: vec![Vec::new(); table.keys().len()], ..Self::default() };
        for row in order::ranked(table, |_| 0).into_iter().map(|place| table.row(place)) {
            let mut shared = once.remove(&row.place).unwrap_or_default();
            shared.sort_unstable();
            let further = shared.iter().skip(1).map(|it| it.1);
            let first = columns.sum.len();
            for sum in [row.sum() - further.clone().sum::<Sum>()].into_iter().chain(further) {
                columns.sum.push(Exact(sum));
                for (column, &label) in columns.names.iter_mut().zip(row.labels()) {
                    column.push(names.place(label));
                }
            }
            columns.set_detail(first, &row.detail(), flags);
            for (at, (identity, value, files)) in (first..).zip(shared) {
                let next = identities.len() + 1;
                columns.identity.set(at, *identities.entry(identity).or_insert(next));
                columns.once.set(at, Exact(value));
                columns.files.set(at, files);
            }
        }
        columns
    }

    fn set_detail(&mut self, row: usize, detail: &Detail, flags: &[Key]) {
        self.total.set(row, Exact(detail.total));
        self.units.set(row, detail.units);
        self.variance.set(row, detail.variance);
        self.total_variance.set(row, detail.total_variance);
        self.drift.set(row, detail.drift);
        self.repeated.set(row, Exact(detail.repeated));
        let bit = |bits, &flag: &Key| bits << 1 | u32::from(detail.flags.has(flag));
        self.flags.set(row, flags.iter().rev().fold(0, bit));
    }
}
