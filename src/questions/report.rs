//! One measure of one build: which rows to show, and in what order.

use foldhash::HashMap;

use crate::names::alphabet::Alphabet;
use crate::names::key::Key;
use crate::query::amounts::Amounts;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::order;
use crate::query::totals::{Row, Sum, Table, Totals};
use crate::read::checkout::Churn;
use crate::read::filter::Filter;
use crate::read::includes::graph::is_own;
use crate::read::inventory::{Inventory, Process};
use crate::read::measures::REBUILD;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Value,
    Total,
    /// By the value times how often the header changed.
    Weighted,
    HighestInHistogram,
    Key,
}

pub struct Report {
    pub amounts: Amounts,
    pub by: Vec<Key>,
    /// By those keys, and for people also by any that keep unlike counters apart.
    pub table: Table,
    pub order: Order,
    /// Places in the table, each with the number of other counters that it stands for.
    pub rows: Vec<(u32, usize)>,
    /// By place.
    pub histograms: HashMap<u32, Vec<(i64, Sum)>>,
    /// By place, if the rows are whole regions of memory.
    pub capacities: HashMap<u32, Sum>,
    /// If the rows are what touching each header costs, in a Git checkout.
    pub churn: Option<Churn>,
    /// The value to which none of the keys applies.
    pub outside: Sum,
    /// How many rows of bookkeeping, or of system headers, are left out.
    pub set_aside: usize,
    /// Whether it is of a report that was saved without its counters.
    pub lacks_counters: bool,
}

/// The key that tells a line in a system header, or the cost of touching one, unless those were asked for.
pub fn external_key(amounts: &Amounts, filter: &Filter) -> Option<Key> {
    let key = if amounts.measure == REBUILD { Key::HEADER } else { Key::FILE };
    (amounts.has_overlaps && !filter.system_headers && !filter.selects(key)).then_some(key)
}

pub fn is_external(row: Row, amounts: &Amounts, filter: &Filter) -> bool {
    external_key(amounts, filter).is_some_and(|key| !is_own(row.name(key)))
}

impl Report {
    /// Programs get every row. People get those that are worth their time.
    pub fn new(
        totals: Totals,
        amounts: Amounts,
        order: Order,
        churn: Option<Churn>,
        filter: &Filter,
        is_for_people: bool,
    ) -> Self {
        let parts_counters = amounts.is_of_counters && is_for_people;
        let keys = if parts_counters { counters::keys_apart([&totals]) } else { totals.by.clone() };
        let lacks_counters = !totals.is_saved_by(Key::COUNTER);
        let Totals { by, table: fine, .. } = totals;
        let (mut table, mut histograms) = (fine, HashMap::default());
        if table.keys() != keys {
            let coarse = table.regrouped(&keys);
            if table.column(Key::VALUE).is_some() && !keys.contains(&Key::VALUE) {
                histograms = counters::histograms(&table, &coarse);
            }
            table = coarse;
        }
        let (rows, capacities, outside, set_aside) = Default::default();
        let mut report = Self {
            amounts,
            by,
            table,
            order,
            rows,
            histograms,
            capacities,
            churn,
            outside,
            set_aside,
            lacks_counters,
        };
        if parts_counters {
            report.choose_counters(!filter.selects(Key::COUNTER));
            return report;
        }
        let nowhere = vec![Default::default(); report.by.len()];
        let outside = report.table.find(&nowhere).filter(|_| is_for_people && !nowhere.is_empty());
        let shown =
            report.ranked(order).into_iter().filter(|&it| Some(it) != outside.map(|it| it.place));
        (report.rows, report.outside) =
            (shown.map(|place| (place, 0)).collect(), outside.map_or(0, Row::sum));
        if is_for_people {
            let is_external = |it: &mut (u32, usize)| {
                is_external(report.table.row(it.0), &report.amounts, filter)
            };
            report.set_aside = report.rows.extract_if(.., is_external).count();
        }
        report
    }

    /// Call it unless the rows are filtered.
    pub fn find_capacities(&mut self, inventory: &Inventory) {
        let programs = Vec::from_iter(
            inventory.processes.iter().filter(|it| it.is_image()).map(Process::unit),
        );
        let capacity = |row: Row| {
            let program = if let [only] = programs[..] { only } else { row.name(Key::PROGRAM) };
            Some((row.place, inventory.capacity(program, row.name(Key::REGION))?))
        };
        if self.by.contains(&Key::REGION)
            && self.by.iter().all(|key| [Key::PROGRAM, Key::REGION].contains(key))
        {
            self.capacities = self.table.rows().filter_map(capacity).collect();
        }
    }

    /// The highest histogram value.
    pub fn max(&self, row: Row) -> Option<i64> {
        row.label(Key::VALUE).number().or_else(|| Some(self.histograms.get(&row.place)?.last()?.0))
    }

    /// How often the header changed, and the rebuilds that this has cost.
    pub fn changes(&self, row: Row) -> Sum {
        self.churn.as_ref().map_or(0, |churn| churn.changes(row.name(Key::HEADER)) as Sum)
    }

    pub fn weighted(&self, row: Row) -> Sum {
        row.sum() * self.changes(row)
    }

    pub fn stands_for_others(&self) -> bool {
        self.table.keys() != self.by
    }

    fn ranked(&self, order: Order) -> Vec<u32> {
        let before_sum = |rank: &dyn Fn(Row) -> Sum| {
            order::best_first(&self.table, rank).map(|row| row.place).collect()
        };
        match order {
            Order::Value => order::ranked(&self.table, |row| row.sum()),
            Order::Total => order::ranked(&self.table, |row| row.detail().total),
            Order::Weighted => before_sum(&|row| self.weighted(row)),
            Order::HighestInHistogram => {
                before_sum(&|row| self.max(row).map_or(Sum::MIN, Sum::from))
            }
            Order::Key => order::ranked(&self.table, |_| 0),
        }
    }

    fn choose_counters(&mut self, hides_bookkeeping: bool) {
        let (table, stands_for_others) = (&self.table, self.stands_for_others());
        let is_by_key = self.order == Order::Key;
        let ranked =
            self.ranked(if is_by_key && stands_for_others { Order::Value } else { self.order });
        let (hidden, rows): (Vec<_>, Vec<_>) = ranked
            .into_iter()
            .partition(|&place| hides_bookkeeping && is_bookkeeping(table.row(place)));
        // A group that has nothing but bookkeeping keeps its row.
        let last_resort = hidden.iter().filter(|_| stands_for_others || rows.is_empty());
        let labels = |place| table.row(place).labels();
        let mut chosen =
            counters::leaders(rows.iter().chain(last_resort).copied(), self.by.len(), labels);
        if is_by_key {
            let alphabet = Alphabet::of(chosen.iter().flat_map(|it| labels(it.0)).copied());
            chosen.sort_by(|a, b| alphabet.compare(labels(a.0), labels(b.0)));
        }
        self.set_aside = if stands_for_others || rows.is_empty() { 0 } else { hidden.len() };
        self.rows = chosen;
    }
}
