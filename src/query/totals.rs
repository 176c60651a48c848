//! A query, and its answer.

use std::cmp::Reverse;

use dropstat::record::{Combine, KeyKind};

pub use super::table::{Detail, Row, Table};
use crate::names::key::{self, Key};
pub use crate::read::Sum;
use crate::read::declaration::Declaration;

#[derive(Clone)]
pub struct Query {
    pub measure: &'static str,
    /// The keys to group by. It may be empty, for `choose` to fill.
    pub by: Vec<Key>,
    /// Turns those into the keys that suit one file.
    pub choose: fn(&Declaration, &[Key]) -> Vec<Key>,
    /// Further keys to keep apart, where the input has them.
    pub detail: Vec<Key>,
    /// Yet more, if the measure is of counters.
    pub counter_detail: Vec<Key>,
    /// Whether a chain's frames get inclusive totals, and so rows of their own.
    pub is_inclusive: bool,
    /// Whether functions are kept apart by unit, which pairing them with another build's needs.
    pub is_for_pairing: bool,
    /// It is not asked of a process that has declared this measure first.
    pub unless: Option<&'static str>,
}

impl Query {
    /// Without keys, it takes the measure's default ones.
    pub fn new(measure: &'static str, by: &[Key]) -> Self {
        Self {
            measure,
            by: key::union(by, &[]),
            choose: |declared, by| if by.is_empty() { &declared.default_keys } else { by }.into(),
            detail: Vec::new(),
            counter_detail: Vec::new(),
            is_inclusive: true,
            is_for_pairing: false,
            unless: None,
        }
    }

    /// The same, with default keys that are few enough to read, and no sum of unlike counters.
    pub fn for_people(measure: &'static str, by: &[Key]) -> Self {
        let choose = |declared: &Declaration, by: &[Key]| match by {
            [] => declared.brief_keys().into(),
            _ => by.into(),
        };
        Self { choose, counter_detail: vec![Key::PASS, Key::COUNTER], ..Self::new(measure, by) }
    }

    /// Each row as it is recorded, under these keys.
    pub fn flat(measure: &'static str, by: &[Key]) -> Self {
        Self { choose: |_, by| by.into(), is_inclusive: false, ..Self::new(measure, by) }
    }
}

#[derive(Default)]
pub struct Totals {
    /// The keys asked for, or those that suit the input.
    pub by: Vec<Key>,
    /// Grouped by those, and then by further detail.
    pub table: Table,
    /// Each different way that a file declared the measure. None if no file has it.
    pub declarations: Vec<Declaration>,
    /// The keys that each file was grouped by.
    choices: Vec<Vec<Key>>,
}

impl Totals {
    /// Of one file.
    pub(super) fn new(by: Vec<Key>, table: Table, declaration: Declaration) -> Self {
        Self { choices: vec![by.clone()], by, table, declarations: vec![declaration] }
    }

    /// The declaration that speaks for all: one from a recording, with the most keys.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.declarations.first()
    }

    /// Those of reports saved as JSON.
    pub fn saved(&self) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(|declared| declared.is_saved)
    }

    pub fn is_saved(&self) -> bool {
        self.saved().next().is_some()
    }

    /// Every key that some file has.
    pub fn keys(&self) -> Vec<Key> {
        key::union(&self.declarations.iter().flat_map(Declaration::keys).collect::<Vec<_>>(), &[])
    }

    pub fn has_key(&self, key: Key) -> bool {
        self.declarations.iter().any(|declared| declared.has(key))
    }

    /// Whether no saved report among the files lacks the key.
    pub fn is_saved_by(&self, key: Key) -> bool {
        self.saved().all(|declared| declared.has(key))
    }

    /// Whether grouping by the key gives a true answer.
    pub fn knows(&self, key: Key) -> bool {
        self.has_key(key) && self.is_saved_by(key)
    }

    /// The keys of this kind that rows hold.
    pub fn fields(&self, kind: KeyKind) -> impl Iterator<Item = Key> {
        let fields = self.declarations.iter().flat_map(|declared| &declared.fields);
        fields.filter(move |field| field.1 == kind).map(|field| field.0)
    }

    pub fn combines(&self, combine: Combine) -> bool {
        self.declaration().is_some_and(|declared| declared.combine == combine)
    }

    /// Whether `keys` would add up the copies of a shared symbol, which a report that was saved by
    /// unit holds once for each.
    pub fn would_add_copies(&self, keys: &[Key]) -> bool {
        let splits = |key: &Key| [Key::UNIT, Key::FOLDER].contains(key) && !keys.contains(key);
        let has_copies =
            |it: &Declaration| it.combine == Combine::Once && it.default_keys.iter().any(splits);
        !keys.contains(&Key::UNIT) && self.saved().any(has_copies)
    }

    pub fn merge(&mut self, other: Self) {
        add_new(&mut self.choices, other.choices);
        add_new(&mut self.declarations, other.declarations);
        self.table.merge(other.table);
    }

    /// Puts in a fixed order what the threads gathered in any.
    pub(super) fn settle(&mut self, query: &Query) {
        self.choices.sort_by_key(|keys| (Reverse(keys.len()), keys.clone()));
        self.by = match &self.choices[..] {
            [] => query.by.clone(),
            choices => key::union(&choices.concat(), &[]),
        };
        let order = |it: &Declaration| {
            (
                it.is_saved,
                Reverse(it.fields.len()),
                it.about,
                !it.is_sampled,
                it.default_keys.clone(),
            )
        };
        self.declarations.sort_by_key(order);
        let mut further = self.table.keys().to_vec();
        further.sort_unstable();
        let keys = key::union(&key::union(&self.by, &query.detail), &further);
        if self.table.keys() != keys {
            self.table = self.table.regrouped(&keys);
        }
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}
