//! Adds up the rows of many files, for any measure. Memory follows the number of groups, not of rows.

mod file;
mod grouping;
mod table;

use std::cmp::Reverse;
use std::mem;
use std::sync::Mutex;

use dropstat::record::{Combine, KeyKind};
use foldhash::HashMap;

use self::file::FileTotals;
pub use self::table::{Detail, Row, Sum, Table};
use super::order;
use crate::names::key::{self, Key};
use crate::read::cursor::{Cursor, Needs};
use crate::read::declaration::{COUNT, Declaration, TIME, place};
use crate::read::input::Input;
use crate::read::inventory::{Inventory, Process};

/// A thread adds its files up alone until it has this many groups, so that few are held twice.
const GROUPS_A_THREAD: usize = 1 << 15;

#[derive(Clone)]
pub struct Query {
    pub measure: &'static str,
    /// The keys to group by, or none for those that suit the input.
    pub by: Vec<Key>,
    /// Further keys to keep apart, where the input has them.
    pub detail: Vec<Key>,
    /// Whether the keys that suit the input should be few enough to read.
    pub is_for_people: bool,
}

impl Query {
    pub fn new(measure: &'static str, by: &[Key]) -> Self {
        Self { measure, by: key::union(by, &[]), detail: Vec::new(), is_for_people: false }
    }
}

/// The answer to a query.
#[derive(Default)]
pub struct Totals {
    /// The keys asked for, or those that suit the input.
    pub by: Vec<Key>,
    /// Grouped by those, and then by the query's detail.
    pub table: Table,
    /// Each different way that a file declared the measure. None if no file has it.
    pub declarations: Vec<Declaration>,
    /// Those of them that came from saved reports, which hold only the keys that they were saved by.
    pub saved: Vec<Declaration>,
    /// The keys that each file was grouped by.
    choices: Vec<Vec<Key>>,
}

/// Answers several queries in one pass over the input.
pub fn read(input: Input, queries: &[Query]) -> (Vec<Totals>, Inventory) {
    let empty = || Mutex::new(queries.iter().map(|_| Totals::default()).collect::<Vec<_>>());
    let (whole, shares) =
        (empty(), Vec::from_iter((0..rayon::current_num_threads()).map(|_| empty())));
    let inventory = read_files(input, queries, |_, cursor, files| {
        let mut share = shares[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        for (index, (file, totals)) in files.into_iter().zip(share.iter_mut()).enumerate() {
            file.finish(cursor, totals);
            if totals.table.len() > GROUPS_A_THREAD {
                whole.lock().unwrap()[index].merge(mem::take(totals));
            }
        }
    });
    let mut answers = whole.into_inner().unwrap();
    for share in shares {
        answers.iter_mut().zip(share.into_inner().unwrap()).for_each(|(to, from)| to.merge(from));
    }
    answers.iter_mut().zip(queries).for_each(|(totals, query)| totals.settle(query));
    (answers, inventory)
}

/// Hands `take` each file's number, its process, and its answers to all the queries.
pub fn read_apart(
    input: Input,
    queries: &[Query],
    take: impl Fn(usize, &Process, Vec<Table>) + Sync,
) -> Inventory {
    read_files(input, queries, |number, cursor, files| {
        let answer = |(file, query): (FileTotals, &Query)| {
            let mut totals = Totals::default();
            file.finish(cursor, &mut totals);
            totals.settle(query);
            totals.table
        };
        take(number, cursor.process(), files.into_iter().zip(queries).map(answer).collect());
    })
}

fn read_files(
    input: Input,
    queries: &[Query],
    keep: impl Fn(usize, &Cursor, Vec<FileTotals>) + Sync,
) -> Inventory {
    let measures: Vec<_> = queries.iter().map(|query| query.measure).collect();
    let needs = Needs {
        measures: &measures,
        functions: reads_field(input, queries, place::FUNCTION),
        instances: reads_field(input, queries, place::INSTANCE),
    };
    let start = || queries.iter().map(FileTotals::new).collect::<Vec<_>>();
    input.read(needs, start, keep)
}

/// Whether grouping or filtering counts or times may need the field at this place.
fn reads_field(input: Input, queries: &[Query], place: usize) -> bool {
    let counts = Declaration::of_counts("");
    let reads =
        |key: &Key| counts.source(*key).is_some_and(|source| source.places().contains(&place));
    queries
        .iter()
        .filter(|query| [COUNT, TIME].contains(&query.measure))
        .any(|query| query.by.iter().chain(&query.detail).chain(&input.filter.keys()).any(reads))
}

impl Totals {
    /// The declaration that speaks for all: one from a recording, with the most keys.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.declarations.first()
    }

    /// Every key that some file has.
    pub fn keys(&self) -> Vec<Key> {
        self.declarations
            .iter()
            .fold(Vec::new(), |keys, declared| key::union(&keys, &declared.keys()))
    }

    pub fn has_key(&self, key: Key) -> bool {
        self.declarations.iter().any(|declared| declared.source(key).is_some())
    }

    /// Whether no saved report among the files lacks the key.
    pub fn is_saved_by(&self, key: Key) -> bool {
        self.saved.iter().all(|declared| declared.source(key).is_some())
    }

    pub fn is_number(&self, key: Key) -> bool {
        self.declarations.iter().any(|declared| declared.fields.contains(&(key, KeyKind::Number)))
    }

    pub fn is_sampled(&self) -> bool {
        self.declarations.iter().any(|declared| declared.is_sampled)
    }

    /// Whether the rows have inclusive totals.
    pub fn is_inclusive(&self) -> bool {
        self.declarations.iter().any(|declared| declared.inclusive_place(&self.by).is_some())
    }

    pub fn combines(&self, combine: Combine) -> bool {
        self.declaration().is_some_and(|declared| declared.combine == combine)
    }

    /// The flags that qualify a value, less those that are grouped by.
    pub fn flags(&self) -> Vec<Key> {
        let fields = self.declarations.iter().flat_map(|declared| &declared.fields);
        let flags = fields.filter(|(key, kind)| *kind == KeyKind::Flag && !self.by.contains(key));
        key::union(&flags.map(|field| field.0).collect::<Vec<_>>(), &[])
    }

    fn note(&mut self, by: &[Key], declaration: &Declaration, is_saved: bool) {
        add_new(&mut self.choices, [by.to_vec()]);
        if !self.declarations.contains(declaration) || is_saved {
            add_new(&mut self.declarations, [declaration.clone()]);
            add_new(&mut self.saved, is_saved.then(|| declaration.clone()));
        }
    }

    fn merge(&mut self, other: Self) {
        add_new(&mut self.choices, other.choices);
        add_new(&mut self.declarations, other.declarations);
        add_new(&mut self.saved, other.saved);
        self.table.merge(other.table);
    }

    /// Puts in a fixed order what the threads gathered in any.
    fn settle(&mut self, query: &Query) {
        self.choices.sort_by_key(|keys| (Reverse(keys.len()), keys.clone()));
        self.by = self.choices.iter().fold(query.by.clone(), |by, more| key::union(&by, more));
        let saved = &self.saved;
        self.declarations
            .sort_by_key(|it| (saved.contains(it), Reverse(it.fields.len()), it.about));
        let keys = key::union(&self.by, &query.detail);
        if self.table.keys() != keys {
            self.table = self.table.regrouped(&keys);
        }
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

/// The places of the rows, highest `rank` first, and equal ranks in the order of their labels.
pub fn ranked(table: &Table, rank: impl Fn(Row) -> Sum + Sync) -> Vec<u32> {
    let mut places: Vec<_> = (0..table.len() as u32).collect();
    order::sort(&mut places, |place| (rank(table.row(place)), table.row(place).labels()));
    places
}

/// The same, with rows of equal rank in the order of their sums.
pub fn ranked_before_sum<R: Ord>(table: &Table, rank: impl Fn(Row) -> R) -> Vec<u32> {
    let mut places = ranked(table, |row| row.sum());
    places.sort_by_key(|&place| Reverse(rank(table.row(place))));
    places
}

/// For each row of `coarse` that has any: its values with their events, in order of value.
/// `fine` has the same keys, and then [`Key::VALUE`] alone.
pub fn histograms(fine: &Table, coarse: &Table) -> HashMap<u32, Vec<(i64, Sum)>> {
    let mut histograms = HashMap::<_, Vec<_>>::default();
    for row in fine.rows().filter(|row| row.sum() != 0) {
        let group = coarse.find(&row.labels()[..coarse.keys().len()]);
        if let Some((group, value)) = group.zip(row.label(Key::VALUE).number()) {
            histograms.entry(group.place).or_default().push((value, row.sum()));
        }
    }
    histograms.values_mut().for_each(|buckets| buckets.sort_unstable());
    histograms
}
