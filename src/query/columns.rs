//! Every row of every measure under typed columns, and a table of the processes that they are from.
//!
//! A table's columns are known only when all files have been read, so its rows wait on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Mutex;

use dropstat::record::{KeyKind, fact};

use super::gather::Asker;
use super::totals::{Query, Table, Totals};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::cursor::Cursor;
use crate::read::declaration::Declaration;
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

/// Joins a row to its process.
const PROCESS: Heading = ("compile", Type::Integer);

pub struct Spool<'a> {
    /// If there are none, every measure.
    only: &'a [&'static str],
    measures: Mutex<io::Result<BTreeMap<&'static str, Rows>>>,
}

/// One measure's rows.
pub struct Rows {
    /// With no rows.
    pub declared: Totals,
    file: BufWriter<File>,
    /// For each process in the file: its number, its keys and how many rows it has.
    runs: Vec<(usize, Vec<Key>, usize)>,
}

fn keys(declared: &Declaration) -> Vec<Key> {
    let identity = declared.places_of(KeyKind::Identity).map(|place| declared.fields[place].0);
    declared.keys().into_iter().chain(identity).collect()
}

impl Asker for Spool<'_> {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        let is_wanted = self.only.is_empty() || self.only.contains(&declared.name);
        Vec::from_iter(is_wanted.then(|| (0, Query::flat(declared.name, &keys(declared)))))
    }

    fn take(&self, number: usize, _: &Cursor, answers: Vec<(usize, Totals)>) {
        let mut state = self.measures.lock().unwrap();
        let Ok(measures) = &mut *state else { return };
        let add = |(_, mut totals): (usize, Totals)| {
            let (name, table) = (totals.declarations[0].name, std::mem::take(&mut totals.table));
            if !measures.contains_key(name) {
                let file = BufWriter::new(tempfile::tempfile()?);
                measures.insert(name, Rows { declared: Totals::default(), file, runs: Vec::new() });
            }
            let rows = measures.get_mut(name).expect("it has just been added");
            rows.declared.merge(totals);
            rows.add(name, number, &table)
        };
        if let Err(error) = answers.into_iter().try_for_each(add) {
            *state = Err(error);
        }
    }
}

impl<'a> Spool<'a> {
    pub fn new(only: &'a [&'static str]) -> Self {
        Self { only, measures: Mutex::new(Ok(BTreeMap::new())) }
    }

    pub fn finish(self) -> io::Result<BTreeMap<&'static str, Rows>> {
        let mut measures = self.measures.into_inner().unwrap()?;
        measures.iter_mut().for_each(|(name, rows)| rows.declared.settle(&Query::new(name, &[])));
        Ok(measures)
    }
}

impl Rows {
    fn add(&mut self, measure: &str, number: usize, table: &Table) -> io::Result<()> {
        self.runs.push((number, table.keys().into(), table.len()));
        for row in table.rows() {
            row.labels()
                .iter()
                .try_for_each(|label| self.file.write_all(&label.bits().to_ne_bytes()))?;
            self.file.write_all(&row.narrow_sum(measure)?.to_ne_bytes())?;
            self.file.write_all(&row.detail().variance.to_ne_bytes())?;
        }
        Ok(())
    }

    fn keys(&self) -> Vec<Key> {
        key::union(&self.declared.declarations.iter().flat_map(keys).collect::<Vec<_>>(), &[])
    }

    fn is_sampled(&self) -> bool {
        self.declared.declarations.iter().any(|declared| declared.is_sampled)
    }

    pub fn headings(&self) -> Vec<Heading> {
        let declarations = &self.declared.declarations;
        let heading = |key: Key| {
            let fields = declarations.iter().flat_map(|declared| &declared.fields);
            let mut kinds = fields.clone().filter(|field| field.0 == key).map(|field| field.1);
            let is_list =
                |it: &Declaration| fields.clone().any(|of| it.whole_chain(of.0) == Some(key));
            match kinds.next().filter(|&first| kinds.all(|kind| kind == first)) {
                Some(KeyKind::Number) => (key.name(), Type::Integer),
                Some(KeyKind::Flag) => (key.name(), Type::Flag),
                Some(KeyKind::Identity) => ("identity", Type::Text),
                None if declarations.iter().any(is_list) => (key.name(), Type::List),
                _ => (key.name(), Type::Text),
            }
        };
        let mut headings =
            Vec::from_iter([PROCESS].into_iter().chain(self.keys().into_iter().map(heading)));
        headings.push((declarations[0].unit, Type::Integer));
        headings.extend(self.is_sampled().then_some(("variance", Type::Real)));
        headings
    }

    /// Gives each row's cells, under the [`headings`](Self::headings).
    pub fn for_each<E: From<io::Error>>(
        self,
        mut take: impl FnMut(&[Cell]) -> Result<(), E>,
    ) -> Result<(), E> {
        fn next<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
            let mut bytes = [0; N];
            file.read_exact(&mut bytes).map(|()| bytes)
        }
        let (keys, width) = (self.keys(), self.headings().len());
        let mut file = BufReader::new(self.file.into_inner().map_err(|it| it.into_error())?);
        file.rewind()?;
        for (number, own, rows) in self.runs {
            let columns: Vec<_> =
                own.iter().flat_map(|own| keys.iter().position(|it| it == own)).collect();
            let mut cells = vec![Cell::from(Label::default()); keys.len() + 3];
            cells[0] = Cell::Integer(number as i64);
            for _ in 0..rows {
                for &column in &columns {
                    cells[1 + column] =
                        Label::from_bits(u32::from_ne_bytes(next(&mut file)?)).into();
                }
                cells[1 + keys.len()] = Cell::Integer(i64::from_ne_bytes(next(&mut file)?));
                cells[2 + keys.len()] = Cell::Real(f64::from_ne_bytes(next(&mut file)?));
                take(&cells[..width])?;
            }
        }
        Ok(())
    }
}

/// The headings of the table of processes, and its rows.
pub fn processes(inventory: &Inventory) -> (Vec<Heading>, impl Iterator<Item = Vec<Cell>>) {
    let facts = inventory.processes.iter().flat_map(|process| &process.facts);
    let mut others: BTreeSet<_> = facts.map(|fact| fact.0.as_str()).collect();
    others.retain(|name| !USUAL_FACTS.contains(name) && ![fact::START, fact::END].contains(name));
    let facts: Vec<_> = USUAL_FACTS.into_iter().chain(others).collect();

    let mut headings = vec![PROCESS];
    headings.extend(["unit", "host", "program", "route"].map(|name| (name, Type::Text)));
    headings.extend([("is_compile", Type::Flag), ("is_missing", Type::Flag)]);
    headings.extend([("started", Type::Moment), ("ended", Type::Moment), ("absent", Type::List)]);
    headings.extend(facts.iter().map(|name| (key::word(name), Type::Text)));

    let cells = move |process: &Process| {
        let integer = |number: Option<i64>| number.map_or(Label::default().into(), Cell::Integer);
        let moment =
            |name| integer(process.fact(name).and_then(|it| Some(it.parse::<i64>().ok()? / 1000)));
        let absent = process.absent.iter().fold(Label::default(), |list, (measure, why)| {
            list.then(Name::of_text(&format!("{measure}: {why}")))
        });
        let fact = |name: &&str| Name::of_text(&Vec::from_iter(process.facts(name)).join("\n"));
        let mut cells = vec![integer(process.number.map(|number| number as i64))];
        cells
            .extend([process.unit(), process.host, process.program, process.route].map(Cell::from));
        cells.extend([process.is_compile(), process.is_missing].map(Cell::from));
        cells.extend([moment(fact::START), moment(fact::END), absent.into()]);
        cells.extend(facts.iter().map(fact).map(Cell::from));
        cells
    };
    (headings, inventory.processes.iter().filter(|process| process.is_admitted).map(cells))
}
