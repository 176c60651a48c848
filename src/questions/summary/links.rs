//! What a summary says of linked programs: how they fit, what came into them, and their stacks.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::findings::{Aside, Program, Region, Row, Section, Value};
use super::topics::{ARRIVALS, Answers, DEPTHS, ENTRIES, REGIONS};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::{Change, Comparison, Shift};
use crate::query::totals::{Sum, Table};
use crate::questions::keepers::Arrival;
use crate::read::depth::Entry;
use crate::read::import::linked::regions::ZEROED;
use crate::read::measures::{DEPTH, IMAGE};

/// A topic's rows in one build, or in the new one beside the old one's.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub answers: Answers<'a>,
    pub old: Option<&'a Table>,
    pub new: &'a Table,
}

impl Sides<'_> {
    fn by(self, keys: &[Key]) -> Pair<Table> {
        Pair {
            old: self.old.unwrap_or(&Table::default()).regrouped(keys),
            new: self.new.regrouped(keys),
        }
    }

    fn value(self, change: Change, amounts: &Amounts) -> Value {
        let shift = change.own();
        let flags = amounts.flags_of(&change.details().new);
        Value {
            sum: shift.sums().new,
            shift: self.old.map(|_| (shift, shift.delta() != 0)),
            flags,
            ..Value::default()
        }
    }
}

pub fn programs(sides: Sides) -> Vec<Program> {
    let Some(totals) = sides.answers.get(REGIONS) else { return Vec::new() };
    let (amounts, tables) = (Amounts::new(IMAGE, [totals]), sides.by(&[Key::PROGRAM, Key::REGION]));
    let Answers { build, filter, .. } = sides.answers;
    let mut changes = Vec::from_iter(Comparison(tables.as_ref()).changes());
    changes.sort_by_key(|it| [Key::PROGRAM, Key::REGION].map(|key| it.row().name(key)));
    let describe = |changes: &[Change]| {
        let program = changes[0].row().name(Key::PROGRAM);
        let region = |&change: &Change| {
            let name = change.row().name(Key::REGION);
            let capacity = build
                .inventory
                .capacity(program, name)
                .filter(|_| filter.is_only_by(&[Key::PROGRAM, Key::REGION]));
            Region { name, value: sides.value(change, &amounts), capacity }
        };
        Program {
            name: program,
            amounts: amounts.clone(),
            regions: changes.iter().map(region).collect(),
        }
    };
    let mut programs =
        Vec::from_iter(changes.chunk_by(|a, b| a.labels()[0] == b.labels()[0]).map(describe));
    programs.sort_by_cached_key(|Program { regions, .. }| {
        let moved: Sum =
            regions.iter().flat_map(|it| it.value.shift).map(|it| it.0.delta().abs()).sum();
        let (overflows, is_firmware) = (
            regions.iter().any(|it| it.overflow().is_some()),
            regions.iter().any(|it| it.capacity.is_some()),
        );
        // A small tool with one huge buffer is not the build's main program.
        let stored = regions.iter().filter(|it| it.name.as_str().as_bytes() != ZEROED);
        Reverse((overflows, moved, is_firmware, stored.map(|it| it.value.sum).sum::<Sum>()))
    });
    programs
}

/// The entry points by their headroom or, if the settings give none, the deepest functions that may be such.
pub fn stacks(sides: Sides, entries: &[Entry], most: usize) -> Option<Section<'static>> {
    let totals = sides.answers.get(DEPTHS)?;
    let (topic, amounts) =
        (if entries.is_empty() { DEPTHS } else { ENTRIES }, Amounts::new(DEPTH, [totals]));
    let tables = sides.by(&topic.keys(totals));
    let roots =
        HashSet::from_iter(sides.answers.build.inventory.depths().flat_map(|it| it.roots()));
    let describe = |change: Change| {
        let (function, value) =
            (change.rows.new?.name(Key::FUNCTION), sides.value(change, &amounts));
        let headroom = Entry::tightest(entries, function)
            .map(|it| (it.stack - it.context - value.sum, it.stack));
        let weight = value.shift.map_or(value.sum, |it| it.0.delta().abs());
        let is_shown =
            headroom.is_some() || entries.is_empty() && roots.contains(&function) && weight > 0;
        let row = Row {
            labels: change.labels().iter().map(|label| label.name()).collect(),
            value,
            asides: Vec::from_iter(headroom.map(|(left, stack)| Aside::Headroom { stack, left })),
            path: change.details().new.deepest.1,
            ..Row::default()
        };
        is_shown.then_some((headroom.map_or(-weight, |it| it.0), row))
    };
    let mut rows = Vec::from_iter(Comparison(tables.as_ref()).changes().filter_map(describe));
    rows.sort_by_cached_key(|(rank, row)| (*rank, row.labels.clone()));
    let rows =
        rows.into_iter().map(|it| it.1).take(if entries.is_empty() { most } else { usize::MAX });
    Some(Section::new(topic, totals, amounts, rows.collect()))
}

pub fn arrivals(answers: Answers, arrivals: Vec<Arrival>, most: usize) -> Option<Section<'static>> {
    let totals = answers.get(REGIONS)?;
    let keys = [&[Key::FUNCTION, Key::REGION], &REGIONS.keys(totals)[1..]].concat();
    let describe = |Arrival { program, symbol, hold, bytes: (region, sum), others }| {
        let mut shift = Shift::exact(Pair { old: 0, new: sum });
        shift.values.old = None;
        let labels: [Name; 3] = [symbol, region, program];
        Row {
            labels: labels[..keys.len()].into(),
            value: Value { sum, shift: Some((shift, true)), ..Value::default() },
            asides: vec![Aside::Arrived(hold, others)],
            ..Row::default()
        }
    };
    let section = Section::new(
        ARRIVALS,
        totals,
        Amounts::new(IMAGE, [totals]),
        arrivals.into_iter().take(most).map(describe).collect(),
    );
    Some(Section { keys, ..section })
}
