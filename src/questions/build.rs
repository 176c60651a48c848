//! A command's queries, and one build's or two builds' answers to them.

use std::cell::OnceCell;
use std::ops::Index;
use std::path::Path;

use foldhash::HashSet;

use super::meters::{Meter, Meters};
use super::remarks::{self, Remark};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::gather::Sums;
use crate::query::pairing::{Paired, Pairing};
use crate::query::totals::{Query, Totals};
use crate::read::collector::{Collector, Needs};
use crate::read::depth::Assumptions;
use crate::read::import;
use crate::read::includes::Pace;
use crate::read::input::Input;
use crate::read::inventory::Inventory;
use crate::read::measures::{SIZE, STACK};

/// All that will be asked, which must be known before the one reading.
#[derive(Default)]
pub struct Plan {
    pub queries: Vec<Query>,
    /// The measures whose files a folder is searched for.
    pub sought: Vec<&'static str>,
    /// Leaves symbols mangled.
    pub keeps_symbols: bool,
    pub calls: Assumptions,
    pub only_symbols: bool,
    pub wants_includes: bool,
    pub pace: Option<Pace>,
}

/// Stands for a query's answer.
#[derive(Clone, Copy)]
pub struct Ticket(usize);

pub struct Build {
    /// The paths, for messages.
    pub source: String,
    pub inventory: Inventory,
    pub answers: Vec<Totals>,
}

pub struct Builds {
    pub sides: Pair<Build>,
    pub pairing: Pairing,
    /// Whether both were read without the sizes of what has no symbol.
    pub only_symbols: bool,
    remarks: OnceCell<Pair<Vec<Remark>>>,
}

impl Plan {
    pub fn new(calls: &Assumptions) -> Self {
        Self { calls: calls.clone(), ..Self::default() }
    }

    pub fn ask(&mut self, query: Query) -> Ticket {
        self.sought.push(query.measure);
        self.queries.push(query);
        Ticket(self.queries.len() - 1)
    }

    /// For [`Builds::paired`].
    pub fn compare(&mut self, query: Query) -> Ticket {
        self.ask(Query { is_for_pairing: true, ..query })
    }

    pub fn needs(&self) -> Needs<'_> {
        Needs {
            measures: &self.sought,
            symbols: self.keeps_symbols,
            events: self.keeps_symbols,
            only_symbols: self.only_symbols,
            calls: Some(&self.calls),
            includes: self.wants_includes,
            pace: self.pace,
        }
    }

    /// The other collectors listen to the same reading.
    pub fn read(&self, input: Input, others: &[&dyn Collector]) -> Build {
        let sums = Sums::new(&self.queries);
        let inventory = input.read(self.needs(), &[&[&sums as &dyn Collector], others].concat());
        Build { source: input.source(), inventory, answers: sums.finish() }
    }

    /// Has `read` answer the same queries of both sides, with the same keys.
    pub fn read_both<E>(
        mut self,
        paths: Pair<&Path>,
        mut read: impl FnMut(&Self, Side) -> Result<Build, E>,
    ) -> Result<Builds, E> {
        let first_symbols = self.queries.len();
        let by_symbol = |measure| Query::new(measure, &[Key::UNIT, Key::FUNCTION]);
        let symbols = [SIZE, STACK].map(|it| Query { detail: vec![Key::SECTION], ..by_symbol(it) });
        self.queries.extend(symbols);

        // The side that is read first settles the keys, and a saved report has the fewest.
        let Pair { old, new } = paths.map(import::may_be_saved_report);
        let first = if new > old { Side::New } else { Side::Old };
        let mut sides = Pair::default();
        let leader = read(&self, first)?;
        for (query, totals) in self.queries.iter_mut().zip(&leader.answers) {
            query.by.clone_from(&totals.by);
            let saved_by = totals.saved().flat_map(|declared| &declared.default_keys).copied();
            let saved_by: Vec<_> = saved_by.filter(|_| query.is_for_pairing).collect();
            query.detail = key::union(&query.detail, &saved_by);
        }
        self.only_symbols = leader.inventory.has(SIZE) && !leader.inventory.counts_all_bytes();
        self.pace = leader.inventory.includes.as_ref().map(|it| it.pace);
        sides[first.other()] = Some(read(&self, first.other())?);
        sides[first] = Some(leader);
        let mut sides = sides.both().expect("both have been read");

        let mut symbols = sides.as_mut().map(|side| side.answers.split_off(first_symbols));
        for totals in symbols.as_mut().into_iter().flatten() {
            totals.by = vec![Key::FUNCTION];
        }
        let symbols = symbols.old.iter().zip(&symbols.new).map(|(old, new)| Pair { old, new });
        let symbols: Vec<_> =
            symbols.filter(|it| it.all(|side| side.knows(Key::FUNCTION))).collect();
        let pairing = Pairing::new(sides.as_ref().map(|side| side.inventory.units()), &symbols);
        Ok(Builds { sides, pairing, only_symbols: self.only_symbols, remarks: OnceCell::new() })
    }
}

impl Index<Ticket> for Build {
    type Output = Totals;

    fn index(&self, ticket: Ticket) -> &Totals {
        &self.answers[ticket.0]
    }
}

impl Builds {
    pub fn answers(&self, ticket: Ticket) -> Pair<&Totals> {
        self.sides.as_ref().map(|side| &side[ticket])
    }

    pub fn paired(&self, ticket: Ticket) -> Paired<'_> {
        self.pairing.pair(self.answers(ticket)).with_counters()
    }

    pub fn inventories(&self) -> Pair<&Inventory> {
        self.sides.as_ref().map(|side| &side.inventory)
    }

    /// Of either side.
    pub fn units(&self) -> HashSet<Name> {
        let processes = self.inventories().into_iter().flat_map(|side| &side.processes);
        processes.flat_map(|process| &process.units).copied().collect()
    }

    /// Why the sides' figures of a measure cannot be compared.
    pub fn mismatch(&self, measure: &str) -> Option<Pair<Meter>> {
        Meters::mismatch(self.inventories().map(|side| Meters::of(side, measure)).as_ref())
    }

    /// The ticket is that of [`remarks::query`].
    pub fn remarks(&self, ticket: Ticket) -> Pair<&[Remark]> {
        let read = || self.answers(ticket).map(remarks::read);
        self.remarks.get_or_init(read).as_ref().map(Vec::as_slice)
    }
}
