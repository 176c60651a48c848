//! Where a row comes from, which its name does not tell: a link, data, or several things added up.

use std::collections::BTreeSet;

use dropstat::record::Combine;
use foldhash::{HashMap, HashSet};

use super::findings::Aside;
use super::topics::{Topic, UNITS};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::totals::{Row, Sum, Totals};
use crate::read::inventory::Inventory;

#[derive(Default)]
pub struct Origins {
    rows: HashMap<Name, Origin>,
    compiles: HashMap<Name, usize>,
    links: HashSet<Name>,
    is_maximum: bool,
}

#[derive(Default)]
struct Origin {
    /// Each with its value.
    units: Vec<(Name, Sum)>,
    sections: BTreeSet<&'static str>,
}

impl Origins {
    /// Of the rows that are to be shown.
    pub fn new(topic: Topic, totals: &Totals, inventory: &Inventory, shown: &[Row]) -> Self {
        let mut origins = Self { is_maximum: totals.combines(Combine::Maximum), ..Self::default() };
        if topic != UNITS && topic.detail().is_empty() {
            return origins;
        }
        origins.rows = shown.iter().map(|&row| (name(row), Default::default())).collect();
        let keys = key::union(&totals.by, &[Key::UNIT]);
        let by_unit = totals.table.rewritten(&keys, |row, _| {
            let found = origins.rows.get_mut(&name(row));
            found.map(|it| it.sections.insert(row.name(Key::SECTION).as_str())).is_some()
        });
        for row in by_unit.rows() {
            origins.rows.entry(name(row)).or_default().units.push((row.name(Key::UNIT), row.sum()));
        }
        for process in inventory.processes.iter().filter(|process| !process.units.is_empty()) {
            if process.is_whole_compile() && !process.is_missing {
                *origins.compiles.entry(process.unit()).or_default() += 1;
            } else if process.is_from(b"ld") && topic == UNITS {
                origins.links.insert(process.unit());
            }
        }
        origins
    }

    pub fn of(&self, row: Row) -> Vec<Aside> {
        let Some(Origin { units, sections }) = self.rows.get(&name(row)) else { return Vec::new() };
        if self.is_maximum {
            let largest = units.iter().filter(|unit| unit.1 == row.sum()).map(|unit| unit.0).min();
            let has_namesakes = units.iter().any(|unit| unit.1 < row.sum());
            return Vec::from_iter(largest.filter(|_| has_namesakes).map(Aside::LargestIn));
        }
        // Copies of one inline function count once, and so are no sum.
        let is_sum = units.len() > 1 && units.iter().all(|unit| unit.1 < row.sum());
        let is_data = sections.iter().any(|section| !matches!(*section, "" | "text"));
        let compiles = units.iter().filter_map(|unit| self.compiles.get(&unit.0)).min();
        // A function need not be in each of its unit's compiles.
        let is_unit = units.iter().any(|unit| unit.0 == name(row));
        let asides = [
            self.links.contains(&name(row)).then_some(Aside::Link),
            is_data.then(|| Aside::Sections(sections.clone())),
            is_sum.then_some(Aside::SumOverUnits(units.len())),
            compiles.filter(|&&it| it > 1).map(|&times| Aside::Compiled { times, is_unit }),
        ];
        asides.into_iter().flatten().collect()
    }
}

fn name(row: Row) -> Name {
    row.labels().first().map(|label| label.name()).unwrap_or_default()
}
