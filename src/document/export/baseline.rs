//! Writes a baseline. All that could differ between two runs of one build is left out or sorted.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::sync::Mutex;

use anyhow::ensure;
use dropstat::record::{KeyKind, fact};
use foldhash::HashMap;
use serde::Serialize;
use serde_json::json;

use crate::document::caveats::NO_REASON;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::gather::Asker;
use crate::query::totals::{Query, Sum, Totals};
use crate::read::collector::{Accumulator, Collector, Event};
use crate::read::cursor::{Cursor, Measure};
use crate::read::declaration::{Declaration, Fields};
use crate::read::import::baseline::{
    COMBINES, Declared, ENTRIES, Entry, KINDS, SIGNATURE, VERSION,
};
use crate::read::import::saved;
use crate::read::inventory::{Inventory, LLVM_PASSES, Process};
use crate::read::measures::{DEPTH, OF_HEADERS, VARYING};

/// The facts that are the same wherever and whenever a build runs.
const LASTING_FACTS: [&str; 16] = [
    fact::ALL_BYTES,
    fact::REGION,
    fact::COMMIT,
    fact::WORK_MODEL,
    fact::COMPILER,
    fact::VERSION,
    fact::TARGET,
    fact::OPTIONS,
    fact::ALL_OPTIONS,
    fact::MISSING,
    fact::NOTICE,
    fact::FAILED,
    fact::STALE,
    fact::TWICE,
    fact::AMBIGUOUS,
    LLVM_PASSES,
];

/// Listens to a reading that keeps symbols mangled, so that no name depends on a demangler.
pub struct Baseline<'a>(Parts<'a>);

struct Parts<'a> {
    /// If there are none, every exact measure.
    only: &'a [&'static str],
    /// By the number of their process.
    parts: Mutex<HashMap<usize, io::Result<Part>>>,
}

/// What one process left: the measures that it declares, and its lines.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    lines: String,
    declared: BTreeSet<Declared>,
}

/// The parts, in order of unit.
pub struct Contents(Vec<(Name, Part)>);

impl Parts<'_> {
    fn has(&self, measure: &str) -> bool {
        measure != DEPTH
            && !OF_HEADERS.contains(&measure)
            && !VARYING.contains(&measure)
            && (self.only.is_empty() || self.only.contains(&measure))
    }
}

impl Asker for Parts<'_> {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        let keys = declared.fields.iter().map(|&(key, _)| declared.whole_chain(key).unwrap_or(key));
        let query = Query::flat(declared.name, &Vec::from_iter(keys));
        Vec::from_iter((declared.is_exact && self.has(declared.name)).then_some((0, query)))
    }

    fn take(&self, number: usize, cursor: &Cursor, mut answers: Vec<(usize, Totals)>) {
        // A process that is a baseline's has its counts twice, and once with no rows.
        answers.sort_by_key(|(_, totals)| {
            (totals.declarations[0].name, usize::MAX - totals.table.len())
        });
        answers.dedup_by(|later, kept| {
            later.1.declarations == kept.1.declarations && later.1.table.is_empty()
        });
        let part = Part::new(cursor, answers.into_iter().map(|answer| answer.1).collect());
        self.parts.lock().unwrap().insert(number, part);
    }
}

impl Part {
    fn new(cursor: &Cursor, answers: Vec<Totals>) -> io::Result<Self> {
        let mut units: BTreeMap<_, Vec<_>> =
            cursor.process().units.iter().map(|&it| (it, Vec::new())).collect();
        let program = Some(cursor.process().unit())
            .filter(|it| cursor.process().is_image() && !it.is_empty());
        let mut part = Self {
            declared: answers.iter().map(|it| declare(&it.declarations[0])).collect(),
            ..Self::default()
        };
        for Totals { table, declarations, .. } in &answers {
            let (name, keys) = (declarations[0].name, &declarations[0].fields[1..]);
            let mut rows = HashMap::<_, Vec<_>>::default();
            for row in table.rows() {
                let fields =
                    row.labels().iter().skip(1).zip(keys).map(|(&label, key)| field(label, key.1));
                let cells = fields.chain([vec![row.narrow_sum(name)?.to_string()]]);
                rows.entry(row.name(Key::UNIT)).or_default().push(Vec::from_iter(cells));
            }
            // With no rows it is a true zero, which must still be declared.
            if rows.is_empty() {
                rows.insert(cursor.process().unit(), Vec::new());
            }
            rows.into_iter()
                .for_each(|(unit, rows)| units.entry(unit).or_default().push((name, keys, rows)));
        }
        // An image's first unit is its program.
        program.inspect(|it| part.push(&Entry::Unit(it.to_string())));
        for (unit, measures) in units {
            if !unit.is_empty() || program.is_some() {
                part.push(&Entry::Unit(unit.to_string()));
            }
            for (measure, keys, mut rows) in measures {
                part.push(&Entry::Rows(measure.into()));
                rows.sort_unstable();
                for (at, row) in rows.iter().enumerate() {
                    let repeats_first = at > 0 && row.len() > 2 && row[0] == rows[at - 1][0];
                    let start = if repeats_first { "  [" } else { "[" };
                    let spell = |(place, cell): (usize, &Cell)| match keys.get(place) {
                        Some((_, KeyKind::Chain)) => {
                            chain(cell, at.checked_sub(1).map_or(&[], |it| &rows[it][place]))
                        }
                        _ => cell.concat(),
                    };
                    let cells = row.iter().enumerate().skip(repeats_first.into()).map(spell);
                    part.lines += &format!("{start}{}],\n", Vec::from_iter(cells).join(","));
                }
            }
        }
        if answers.iter().any(|totals| totals.fields(KeyKind::Chain).next().is_some()) {
            let links =
                cursor.dictionary.links().map(|link| link.map(|it| field(it, KeyKind::Chain)));
            let mut before = <[Cell; 2]>::default();
            for link in BTreeSet::from_iter(links) {
                let [frame, parent] = [0, 1].map(|end| chain(&link[end], &before[end]));
                part.lines += &format!("{{\"link\":[{frame},{parent}]}},\n");
                before = link;
            }
        }
        Ok(part)
    }

    fn push(&mut self, entry: &impl Serialize) {
        self.lines += &serde_json::to_string(entry).expect("an entry has only string keys");
        self.lines += ",\n";
    }
}

/// A field as JSON, or each name of a chain.
type Cell = Vec<String>;

fn field(label: Label, kind: KeyKind) -> Cell {
    let value = match kind {
        KeyKind::Chain => {
            return label.frames().iter().map(|it| json!(it.as_str()).to_string()).collect();
        }
        KeyKind::Number => json!(label.number()),
        KeyKind::Flag => json!(label == true.into()),
        _ => json!(label.name().as_str()),
    };
    vec![value.to_string()]
}

/// A number stands for the names that it shares with the one above it.
fn chain(names: &[String], above: &[String]) -> String {
    let shared = names.iter().zip(above).take_while(|it| it.0 == it.1).count();
    let parts =
        (shared > 0).then(|| shared.to_string()).into_iter().chain(names[shared..].iter().cloned());
    format!("[{}]", Vec::from_iter(parts).join(","))
}

fn declare(declared: &Declaration) -> Declared {
    fn name<T: PartialEq>(all: &[(T, &str)], of: T) -> String {
        all.iter().find(|it| it.0 == of).map_or("", |it| it.1).into()
    }
    let (brief, further) = declared.default_keys.split_at(declared.brief_keys().len());
    let default_keys = [brief, further].map(key::list).join(";");
    Declared {
        name: declared.name.into(),
        unit: declared.unit.into(),
        about: declared.about.to_string(),
        combine: name(&COMBINES, declared.combine),
        default_keys: default_keys.trim_end_matches(';').into(),
        keys: declared
            .fields
            .iter()
            .skip(1)
            .map(|&(key, kind)| (key.to_string(), name(&KINDS, kind)))
            .collect(),
    }
}

/// Notes a process's calls, which stay in their order, beside its rows.
struct Calls<'a> {
    baseline: &'a Baseline<'a>,
    rows: Box<dyn Accumulator + 'a>,
    lines: Part,
    place: Option<[Name; 2]>,
}

impl Collector for Baseline<'_> {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Calls {
            baseline: self,
            rows: self.0.start(),
            lines: Part::default(),
            place: None,
        })
    }
}

impl Accumulator for Calls<'_> {
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields> {
        self.rows.declare(cursor, measure)
    }

    fn row(&mut self, cursor: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        self.rows.row(cursor, measure, fields, value);
    }

    fn event(&mut self, cursor: &Cursor, event: Event) {
        let names =
            |names: &[&[u8]]| names.iter().map(|name| Name::new(name).to_string()).collect();
        match event {
            Event::Timing { .. } => {}
            Event::SampleColumns { metrics, sizes } => {
                self.lines.push(&Entry::Columns(names(metrics), names(sizes)))
            }
            Event::Sample { metrics, sizes } => {
                let place = [cursor.unit, cursor.function];
                if self.place.replace(place) != Some(place) {
                    self.lines.push(&Entry::Unit(cursor.unit.to_string()));
                    self.lines.push(&Entry::Function(cursor.function.to_string()));
                }
                self.lines.push(&Entry::Sample(metrics.into(), sizes.into()));
            }
        }
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        self.rows.finish(number, cursor);
        let Parts { only, parts } = &self.baseline.0;
        if let Some(Ok(part)) = parts.lock().unwrap().get_mut(&number).filter(|_| only.is_empty()) {
            part.lines += &self.lines.lines;
        }
    }
}

impl<'a> Baseline<'a> {
    pub fn new(only: &'a [&'static str]) -> Self {
        Self(Parts { only, parts: Mutex::default() })
    }

    /// With the measures that it holds.
    pub fn finish(
        self,
        inventory: &Inventory,
    ) -> anyhow::Result<(Contents, BTreeSet<&'static str>)> {
        ensure!(
            !inventory.has_host(saved::HOST),
            "a report saved as JSON holds too little to make a baseline of"
        );
        let mut contents = Vec::new();
        for process in inventory.processes.iter().filter(|process| process.is_admitted) {
            let rows =
                process.number.and_then(|number| self.0.parts.lock().unwrap().remove(&number));
            contents.extend(
                self.introduce(process, rows.transpose()?.unwrap_or_default())
                    .map(|it| (process.unit(), it)),
            );
        }
        contents.sort_unstable();
        let held: BTreeSet<_> =
            contents.iter().flat_map(|it| &it.1.declared).map(|it| key::word(&it.name)).collect();
        let varying = self.0.only.iter().find(|measure| !held.contains(*measure));
        ensure!(
            varying.is_none(),
            "{} differs from run to run, so a baseline cannot hold it",
            varying.unwrap_or(&"")
        );
        ensure!(
            !held.is_empty(),
            "a baseline holds only what is the same in every run, and there is no such measure"
        );
        Ok((Contents(contents), held))
    }

    /// Puts what a process says of itself before its rows, unless it has nothing to add.
    fn introduce(&self, process: &Process, rows: Part) -> Option<Part> {
        let facts =
            LASTING_FACTS.iter().flat_map(|&name| process.facts(name).map(move |it| (name, it)));
        let mut said: Vec<_> =
            facts.map(|(name, value)| Entry::Fact(name.into(), value.into())).collect();
        if process.is_missing && process.fact(fact::MISSING).is_none() {
            said.push(Entry::Fact(fact::MISSING.into(), NO_REASON.into()));
        }
        let absent = process.absent.iter().filter(|(measure, _)| self.0.has(measure));
        said.extend(absent.map(|(measure, why)| Entry::Absent((*measure).into(), why.to_string())));
        if said.is_empty() && rows.declared.is_empty() {
            return None;
        }
        said.extend(process.fact(fact::MEASURES).map(|names| {
            let kept: Vec<_> = names.split(',').filter(|name| self.0.has(name)).collect();
            Entry::Fact(fact::MEASURES.into(), kept.join(","))
        }));
        // A recording that does not name its compiler tells it by the folders above the program.
        let folders =
            if process.is_from(b"gcc") && process.fact(fact::VERSION).is_none() { 2 } else { 0 };
        let program = process.program.as_str();
        let start = program.rmatch_indices('/').nth(folders).map_or(0, |(at, _)| at + 1);
        let mut part = Part { declared: rows.declared, ..Part::default() };
        part.push(&Entry::Process {
            host: process.host.to_string(),
            program: program[start..].into(),
        });
        said.iter().for_each(|entry| part.push(entry));
        part.lines += &rows.lines;
        Some(part)
    }
}

impl Contents {
    /// A measure is declared before its first use, and again only if a process has it otherwise.
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        writeln!(output, "{{\"{SIGNATURE}\": {VERSION}, \"{ENTRIES}\": [")?;
        let mut in_force = HashMap::default();
        for (_, Part { lines, declared }) in &self.0 {
            for declared in declared.iter().filter(|&it| in_force.insert(&it.name, it) != Some(it))
            {
                writeln!(output, "{},", json!(Entry::Measure(declared.clone())))?;
            }
            output.write_all(lines.as_bytes())?;
        }
        writeln!(output, "{}]}}", json!(Entry::End))
    }
}
