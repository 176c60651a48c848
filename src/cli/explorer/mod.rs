//! The `--html` page of `report` and `diff`.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;
use serde::{Serialize, Serializer};

use super::options::Options;
use super::page::{self, Page};
use super::text::printable;
use crate::analysis::diff::Comparison;
use crate::analysis::filter::Filter;
use crate::analysis::key::{self, Key};
use crate::analysis::label::{Alphabet, Label};
use crate::analysis::measure::{COUNT, TIME};
use crate::analysis::name::Name;
use crate::analysis::totals::{Query, Sum, Table, Totals};

/// Past this many rows, each counter keeps its largest and the rest are added into one.
const MAX_ROWS: usize = 250_000;
/// The keys whose totals stay whole when rows are folded.
const COARSE_KEYS: [Key; 3] = [Key::PASS, Key::INSTANCE, Key::COUNTER];
const HISTOGRAM_KEYS: [Key; 3] = [Key::PASS, Key::COUNTER, Key::VALUE];
/// Stands for the name in a folded row.
const OTHERS: i32 = -1;

pub struct Explorer<'a> {
    pub title: String,
    pub summary: String,
    pub warnings: &'a [String],
    /// The answers to [`Explorer::queries`]: one set for a report, two for a diff.
    pub sides: &'a [&'a [Totals]],
    pub measure: &'a str,
    pub filter: &'a Filter,
}

/// The `Data` of `explorer.js`, which describes each field.
#[derive(Serialize)]
struct Data {
    is_time: bool,
    keys: Vec<&'static str>,
    coarse_keys: Vec<&'static str>,
    names: Vec<String>,
    columns: Vec<Vec<i32>>,
    sums: Vec<Vec<Exact>>,
    histograms: Vec<Histogram>,
}

#[derive(Serialize)]
struct Histogram {
    pass: i32,
    counter: i32,
    values: Vec<Exact>,
    events: Vec<Vec<Exact>>,
}

/// A group with its sum on each side.
type Joined = (Vec<Label>, [Sum; 2]);

impl Explorer<'_> {
    /// What to read besides `query`, if there is to be a page.
    pub fn queries(options: &Options, query: &Query) -> Vec<Query> {
        let levels: &[_] = match query.measure {
            _ if options.html.is_none() => return Vec::new(),
            COUNT => &[Key::PASS, Key::COUNTER, Key::FUNCTION, Key::UNIT],
            TIME => &[Key::PASS, Key::INSTANCE, Key::FUNCTION, Key::UNIT],
            _ => &[Key::FUNCTION, Key::UNIT],
        };
        let mut levels = key::union(levels, &query.by);
        levels.retain(|&key| key != Key::VALUE);
        let histograms = (query.measure == COUNT).then(|| Query::new(COUNT, &HISTOGRAM_KEYS));
        [Query::new(query.measure, &levels)].into_iter().chain(histograms).collect()
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        Page {
            title: &self.title,
            summary: &self.summary,
            filter: Some(self.filter),
            warnings: self.warnings,
            style: include_str!("explorer.css"),
            body: &(page::data_element(&self.data()) + include_str!("explorer.html")),
            script: include_str!("explorer.js"),
        }
        .write(path)
    }

    fn data(&self) -> Data {
        let sides: Vec<_> = self.sides.iter().map(|side| &side[0]).collect();
        let is_known = |key: &Key| sides.iter().all(|side| side.is_saved_by(*key));
        let has_names = |&key: &Key| {
            sides.iter().flat_map(|side| side.table.rows()).any(|row| !row.label(key).is_empty())
        };
        let keys: Vec<_> = sides[0].by.iter().copied().filter(is_known).filter(has_names).collect();
        let order = key::union(&COARSE_KEYS, &keys);
        let (kept, folded) = fold(join(&sides, &order, &keys));

        let mut names = Names::default();
        let mut column = |&key: &Key| {
            let place = order.iter().take_while(|&&other| other != key).count();
            let mut index = |(group, _): &Joined| names.index(group[place].name());
            let mut column: Vec<_> = kept.iter().map(&mut index).collect();
            let is_coarse = COARSE_KEYS.contains(&key);
            column.extend(folded.iter().map(|row| if is_coarse { index(row) } else { OTHERS }));
            column
        };
        let columns = keys.iter().map(&mut column).collect();
        let has_values = self.measure == COUNT && HISTOGRAM_KEYS.iter().all(is_known);
        let histograms = if has_values { self.histograms(&mut names) } else { Vec::new() };
        let coarse_keys = keys.iter().filter(|key| COARSE_KEYS.contains(key));
        Data {
            is_time: self.measure == TIME,
            keys: keys.iter().map(|key| key.name()).collect(),
            coarse_keys: coarse_keys.map(|key| key.name()).collect(),
            names: names.texts,
            columns,
            sums: self.sums(kept.iter().chain(&folded)),
            histograms,
        }
    }

    fn histograms(&self, names: &mut Names) -> Vec<Histogram> {
        let sides: Vec<_> = self.sides.iter().map(|side| &side[1]).collect();
        let mut buckets = join(&sides, &key::union(&COARSE_KEYS, &HISTOGRAM_KEYS), &HISTOGRAM_KEYS);
        buckets.retain(|(group, _)| !group[3].is_empty());
        let histogram = |buckets: &[Joined]| {
            let values = buckets.iter().filter_map(|(group, _)| group[3].number());
            Histogram {
                pass: names.index(buckets[0].0[0].name()),
                counter: names.index(buckets[0].0[2].name()),
                values: values.map(|value| Exact(value.into())).collect(),
                events: self.sums(buckets.iter()),
            }
        };
        buckets.chunk_by(same_counter).map(histogram).collect()
    }

    fn sums<'r>(&self, rows: impl Iterator<Item = &'r Joined> + Clone) -> Vec<Vec<Exact>> {
        let column = |side: usize| rows.clone().map(|(_, sums)| Exact(sums[side])).collect();
        (0..self.sides.len()).map(column).collect()
    }
}

/// Sorted, with labels under `order`, of which only `keys` are filled.
fn join(sides: &[&Totals], order: &[Key], keys: &[Key]) -> Vec<Joined> {
    let table = |side: &&Totals| side.table.regrouped(keys).regrouped(order);
    let tables = [0, 1].map(|at| sides.get(at).map_or(Table::new(order.into()), table));
    let comparison = Comparison(tables.each_ref());
    let changes = comparison.all().map(|group| comparison.change(group));
    let mut rows: Vec<_> =
        changes.map(|change| (change.labels().to_vec(), change.sums())).collect();
    let alphabet = Alphabet::new();
    rows.sort_unstable_by(|a, b| alphabet.compare(&a.0, &b.0));
    rows
}

fn same_counter((a, _): &Joined, (b, _): &Joined) -> bool {
    a[..COARSE_KEYS.len()] == b[..COARSE_KEYS.len()]
}

/// Splits `rows` into those that the page has room for, and one sum of the rest for each counter.
fn fold(mut rows: Vec<Joined>) -> (Vec<Joined>, Vec<Joined>) {
    if rows.len() <= MAX_ROWS {
        return (rows, Vec::new());
    }
    let lengths: Vec<_> = rows.chunk_by(same_counter).map(<[_]>::len).collect();
    let fits =
        |&cap: &usize| lengths.iter().map(|&length| length.min(cap)).sum::<usize>() <= MAX_ROWS;
    let cap = (1..=MAX_ROWS).collect::<Vec<_>>().partition_point(fits).max(1);
    let (mut kept, mut folded) = (Vec::new(), Vec::new());
    for counter in rows.chunk_by_mut(same_counter) {
        // A report has 0 for its second side, so this ranks its counts as it does changes.
        counter.sort_by_key(|&(_, [old, new])| Reverse((new - old).abs()));
        let (largest, rest) = counter.split_at(cap.min(counter.len()));
        kept.extend_from_slice(largest);
        if let Some((group, _)) = rest.first() {
            folded
                .push((group.clone(), [0, 1].map(|side| rest.iter().map(|row| row.1[side]).sum())));
        }
    }
    (kept, folded)
}

#[derive(Default)]
struct Names {
    indices: HashMap<Name, i32>,
    texts: Vec<String>,
}

impl Names {
    fn index(&mut self, name: Name) -> i32 {
        *self.indices.entry(name).or_insert_with(|| {
            self.texts.push(printable(name.as_str()).into());
            self.texts.len() as i32 - 1
        })
    }
}

/// A number, or a string where JavaScript would round the number.
struct Exact(Sum);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            true => serializer.serialize_i128(self.0),
            false => serializer.collect_str(&self.0),
        }
    }
}
