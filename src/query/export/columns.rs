//! The typed columns of a measure's table, and of the table of compiles.

use std::collections::BTreeSet;

use dropstat::record::{Combine, KeyKind, fact};
use foldhash::HashMap;

use super::stacks;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::totals::{Query, Row, Sum, Table, Totals};
use crate::read::declaration::{COUNT, Source};
use crate::read::inventory::{Inventory, Process};

/// The facts that have a column even where no file has them, so that queries need not ask.
const USUAL_FACTS: [&str; 9] = [
    fact::COMPILER,
    fact::VERSION,
    fact::TARGET,
    fact::OPTIONS,
    fact::ROOT,
    fact::OUTPUT,
    fact::MEASURES,
    fact::MISSING,
    fact::DOING,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Text,
    Integer,
    Flag,
    List,
    Real,
    /// Microseconds since 1970.
    Moment,
}

/// One value. An empty label is null, or an empty list.
#[derive(Clone, Copy)]
pub enum Cell {
    Label(Label),
    Integer(i64),
    Real(f64),
}

impl<T: Into<Label>> From<T> for Cell {
    fn from(label: T) -> Self {
        Self::Label(label.into())
    }
}

pub type Heading = (&'static str, Type);

/// Where a column of a measure's table comes from.
enum Origin {
    Key(Key),
    /// The innermost frame of this whole chain.
    Innermost(Key),
    /// Worked out from the first of these earlier columns that is not empty.
    Derived(Vec<usize>, fn(&str) -> Name),
    Identity,
    Value,
    Variance,
}

pub struct MeasureColumns {
    pub headings: Vec<Heading>,
    origins: Vec<Origin>,
    /// What to ask of each file.
    pub query: Query,
}

impl MeasureColumns {
    /// None if no file declares the measure.
    pub fn new(declared: &Totals) -> Option<Self> {
        let first = declared.declaration()?;
        let fields = || declared.declarations.iter().flat_map(|it| it.fields.iter().copied());
        let recorded = key::union(&[Key::UNIT], &fields().map(|it| it.0).collect::<Vec<_>>());
        // A query by a chain's innermost frame would add rows for inclusive totals.
        let query = Query::new(first.name, &stacks::with_whole_chains(declared, &recorded));
        let mut columns = Self { headings: Vec::new(), origins: Vec::new(), query };

        for key in recorded {
            let mut kinds = fields().filter(|field| field.0 == key).map(|field| field.1);
            let kind = kinds.next().filter(|&first| kinds.all(|kind| kind == first));
            let whole = stacks::with_whole_chains(declared, &[key])[0];
            match kind {
                _ if whole != key => {
                    columns.add(key.name(), Type::Text, Origin::Innermost(whole));
                    columns.add(whole.name(), Type::List, Origin::Key(whole));
                }
                Some(KeyKind::Identity) => {}
                Some(KeyKind::Number) => columns.add(key.name(), Type::Integer, Origin::Key(key)),
                Some(KeyKind::Flag) => columns.add(key.name(), Type::Flag, Origin::Key(key)),
                _ => columns.add(key.name(), Type::Text, Origin::Key(key)),
            }
        }
        for key in first.keys() {
            if let (None, Some(Source::Derived(places, derive))) =
                (columns.place(key), first.source(key))
            {
                let bases = places.iter().filter_map(|&at| columns.place(first.fields[at].0));
                let origin = Origin::Derived(bases.collect(), derive);
                columns.add(key.name(), Type::Text, origin);
            }
        }
        // Some of LLVM's counters are maxima, and count once as a shared symbol does.
        if first.combine == Combine::Once || first.name == COUNT {
            columns.add("identity", Type::Text, Origin::Identity);
        }
        columns.add(first.unit, Type::Integer, Origin::Value);
        if declared.is_sampled() {
            columns.add("variance", Type::Real, Origin::Variance);
        }
        Some(columns)
    }

    fn add(&mut self, name: &'static str, of: Type, origin: Origin) {
        self.headings.push((name, of));
        self.origins.push(origin);
    }

    fn place(&self, key: Key) -> Option<usize> {
        self.headings.iter().position(|heading| heading.0 == key.name())
    }

    /// The cells of one file's answer to the query, row after row, or a value that is too large.
    pub fn cells(&self, table: &Table) -> Result<Vec<Cell>, Sum> {
        let identities: HashMap<_, _> = table.counted_once().map(|it| (it.0, it.1)).collect();
        let mut derived = HashMap::default();
        let mut cell = |row: Row, earlier: &[Cell], origin: &Origin| -> Result<Cell, Sum> {
            Ok(match origin {
                Origin::Key(key) => row.label(*key).into(),
                Origin::Innermost(whole) => {
                    row.label(*whole).frames().pop().unwrap_or_default().into()
                }
                Origin::Derived(bases, derive) => {
                    let base = bases.iter().find_map(|&place| match earlier[place] {
                        Cell::Label(label) if !label.is_empty() => Some(label.name()),
                        _ => None,
                    });
                    let name = |base: Name| {
                        let place = (earlier.len(), base);
                        *derived.entry(place).or_insert_with(|| derive(base.as_str()))
                    };
                    base.map(name).unwrap_or_default().into()
                }
                Origin::Identity => identities.get(&row.place).copied().unwrap_or_default().into(),
                Origin::Value => Cell::Integer(row.sum().try_into().map_err(|_| row.sum())?),
                Origin::Variance => Cell::Real(row.detail().variance),
            })
        };
        let mut cells = Vec::with_capacity(table.len() * self.origins.len());
        for row in table.rows() {
            let start = cells.len();
            for origin in &self.origins {
                cells.push(cell(row, &cells[start..], origin)?);
            }
        }
        Ok(cells)
    }
}

/// The table with one row for each file.
pub struct CompileColumns {
    facts: Vec<&'static str>,
}

impl CompileColumns {
    pub fn new(inventory: &Inventory) -> Self {
        let facts = inventory.processes.iter().flat_map(|process| &process.facts);
        let mut others: BTreeSet<_> = facts.map(|fact| fact.0.as_str()).collect();
        others
            .retain(|name| !USUAL_FACTS.contains(name) && ![fact::START, fact::END].contains(name));
        Self { facts: USUAL_FACTS.into_iter().chain(others).collect() }
    }

    pub fn headings(&self) -> Vec<Heading> {
        let texts = ["unit", "host", "program", "route"].map(|name| (name, Type::Text));
        let typed = [
            ("is_compile", Type::Flag),
            ("is_missing", Type::Flag),
            ("started", Type::Moment),
            ("ended", Type::Moment),
            ("absent", Type::List),
        ];
        let facts = self.facts.iter().map(|name| (key::word(name), Type::Text));
        texts.into_iter().chain(typed).chain(facts).collect()
    }

    pub fn cells(&self, process: &Process) -> Vec<Cell> {
        let unit = process.units.first().copied().unwrap_or_default();
        let texts = [unit, process.host, process.program, process.route].map(Cell::from);
        let is_missing = process.is_missing || process.fact(fact::MISSING).is_some();
        let moment = |name| {
            let nanoseconds = process.fact(name).and_then(|text| text.parse::<i64>().ok());
            nanoseconds.map_or(Label::default().into(), |it| Cell::Integer(it / 1000))
        };
        let absent = process.absent.iter().fold(Label::default(), |list, (measure, why)| {
            list.then(Name::of_text(&format!("{measure}: {why}")))
        });
        let typed = [
            process.is_compile().into(),
            is_missing.into(),
            moment(fact::START),
            moment(fact::END),
            absent.into(),
        ];
        let fact = |name: &&str| {
            Cell::from(Name::of_text(&process.facts(name).collect::<Vec<_>>().join("\n")))
        };
        texts.into_iter().chain(typed).chain(self.facts.iter().map(fact)).collect()
    }
}
