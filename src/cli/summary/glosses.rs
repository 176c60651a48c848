//! What a row's name does not tell: that it is a link, or data, or several things added up.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::topics::{FUNCTIONS, SYMBOLS, Topic, UNITS};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::{Row, Sum, Totals};
use crate::read::inventory::Inventory;

/// The further keys by which a topic's rows must be read for this.
pub fn detail(topic: Topic) -> &'static [Key] {
    match topic {
        // Unrelated things may share a name, as `main` or `buf` do.
        FUNCTIONS => &[Key::UNIT],
        SYMBOLS => &[Key::UNIT, Key::SECTION],
        _ => &[],
    }
}

/// What went into one row.
#[derive(Default)]
struct Parts {
    units: HashMap<Name, Sum>,
    sections: BTreeSet<&'static str>,
}

#[derive(Default)]
pub struct Glosses {
    rows: HashMap<Name, Parts>,
    compiles: HashMap<Name, usize>,
    links: HashSet<Name>,
}

impl Glosses {
    /// For the rows that are to be shown.
    pub fn new(topic: Topic, totals: &Totals, inventory: &Inventory, shown: &[Row]) -> Self {
        let mut glosses = Self::default();
        if topic != UNITS && detail(topic).is_empty() {
            return glosses;
        }
        glosses.rows = shown.iter().map(|&row| (name(row), Parts::default())).collect();
        for row in totals.table.rows() {
            if let Some(parts) = glosses.rows.get_mut(&name(row)) {
                *parts.units.entry(row.name(Key::UNIT)).or_default() += row.sum();
                parts.sections.insert(row.name(Key::SECTION).as_str());
            }
        }
        for process in &inventory.processes {
            let Some(&unit) = process.units.first() else { continue };
            if process.is_from(b"gcc") && !process.is_missing {
                *glosses.compiles.entry(unit).or_default() += 1;
            } else if process.is_from(b"ld") && topic == UNITS {
                glosses.links.insert(unit);
            }
        }
        glosses
    }

    pub fn of(&self, row: Row) -> Vec<String> {
        let Some(Parts { units, sections }) = self.rows.get(&name(row)) else { return Vec::new() };
        // Copies of one inline function count once, and so are no sum.
        let is_sum = units.len() > 1 && units.values().all(|&part| part < row.sum());
        let is_data = sections.iter().any(|section| !matches!(*section, "" | "text"));
        let compiles = units.keys().filter_map(|unit| self.compiles.get(unit)).min();
        // A function need not be in each of its unit's compiles.
        let what = if units.contains_key(&name(row)) { "" } else { "unit " };
        let glosses = [
            self.links.contains(&name(row)).then(|| "link".into()),
            is_data.then(|| Vec::from_iter(sections.iter().copied()).join(" and ")),
            is_sum.then(|| format!("sum over {} units", units.len())),
            compiles.filter(|&&it| it > 1).map(|times| format!("{what}compiled {times} times")),
        ];
        glosses.into_iter().flatten().collect()
    }
}

fn name(row: Row) -> Name {
    row.labels().first().map(|label| label.name()).unwrap_or_default()
}
