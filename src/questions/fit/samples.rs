//! Gathers samples of cost against size from recordings and from Mercury's files.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Mutex;

use dropstat::record::fact;
use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::series::{Place, Sample, Series};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::Sum;
use crate::read::collector::{Accumulator, Collector, Event, Needs};
use crate::read::cursor::{Cursor, Measure};
use crate::read::declaration::Fields;
use crate::read::input::Input;
use crate::read::inventory::Inventory;
use crate::read::measures::{COUNT, CPU, TIME};

/// What a cost is of: a procedure's calls, or a pass's nanoseconds, allocations or counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Calls,
    Time,
    Bytes,
    Counter,
}

/// Only calls with equal headings are fitted together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Heading {
    pub procedure: Name,
    pub sizes: Vec<Name>,
    pub metrics: Vec<Name>,
}

/// Calls, as a column for each metric and each size. No number is negative.
pub struct Table {
    pub costs: Vec<Vec<f64>>,
    pub sizes: Vec<Vec<f64>>,
}

/// Only functions with equal subjects are fitted together.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    pub pass: Name,
    pub kind: Kind,
    pub metric: Name,
    pub size: &'static str,
}

impl Subject {
    pub fn time(pass: Name, size: &'static str) -> Self {
        Self { pass, kind: Kind::Time, metric: Name::of_text(TIME), size }
    }
}

#[derive(Default)]
pub struct Samples {
    pub calls: BTreeMap<Heading, Table>,
    pub passes: HashMap<Subject, Series>,
    /// What all passes spent, including those that `--pass` leaves out.
    pub nanoseconds: f64,
    pub bytes: f64,
    /// The part of `nanoseconds` that went on whole units, which have no size.
    pub unit_nanoseconds: f64,
    /// Calls left out for a negative number, which is an overflow or a call that never ended.
    pub negative_calls: usize,
    /// Compiles without times, and so without sizes.
    pub untimed_files: usize,
}

impl Samples {
    pub fn read(input: Input) -> (Self, Inventory) {
        let shared = Shared::default();
        let inventory = input.read(Needs { events: true, ..Needs::default() }, &[&shared]);
        // Thinning depends on the order of the calls, and the result must not vary between runs.
        let (mut all, calls) = shared.0.into_inner().unwrap();
        for (heading, table) in calls.into_values().flatten() {
            if let Some(Table { costs, sizes }) = all.calls.get_mut(&heading) {
                let columns = costs.iter_mut().chain(sizes);
                columns.zip(table.costs.iter().chain(&table.sizes)).for_each(|(a, b)| a.extend(b));
            } else {
                all.calls.insert(heading, table);
            }
        }
        (all, inventory)
    }

    /// Makes each function one sample of every pass that spent or counted something on it.
    fn add(&mut self, file: &File, cursor: &Cursor) {
        let usual = if file.has_statements { "statements" } else { "blocks + edges" };
        let size_name = cursor.process().fact(fact::SIZE_NAME).map_or(usual, key::word);
        let (time, bytes) = (Subject::time(Name::default(), size_name), Name::of_text("bytes"));
        for (place, function) in file.functions.iter().filter(|it| it.1.size > 0.0) {
            let (place, names) = (*place, [place.function, place.unit].map(Name::as_str));
            let lot = FixedState::default().hash_one(names);
            let mut add = |pass, kind, metric, total: f64, runs| {
                let size = function.runs.get(&pass).map_or(function.size, |r| r.size / r.count);
                if total > 0.0 {
                    let series = self.passes.entry(Subject { pass, kind, metric, ..time });
                    series.or_default().add(Sample { lot, total, runs, size: size.round(), place });
                }
            };
            for (&pass, runs) in &function.runs {
                add(pass, Kind::Time, time.metric, runs.nanoseconds, runs.count);
                add(pass, Kind::Bytes, bytes, runs.bytes, runs.count);
            }
            for (&(pass, counter), &count) in &function.counts {
                add(pass, Kind::Counter, counter, count, 1.0);
            }
        }
        self.nanoseconds += file.spent.nanoseconds;
        self.bytes += file.spent.bytes;
        self.unit_nanoseconds += file.unit_nanoseconds;
        self.negative_calls += file.negative_calls;
        // A compile that ran no pass, such as the preprocessor's, has nothing to time.
        let is_untimed = cursor.process().is_whole_compile() && !cursor.process().has(TIME);
        let has_passes =
            cursor.has_counters() || !cursor.process().is_from(b"gcc") && cursor.process().has(CPU);
        self.untimed_files += usize::from(is_untimed && has_passes && cursor.process().is_admitted);
    }
}

/// Sums over runs of passes.
#[derive(Default)]
struct Runs {
    count: f64,
    nanoseconds: f64,
    bytes: f64,
    size: f64,
}

#[derive(Default)]
struct Function {
    /// The latest known size.
    size: f64,
    /// Whether it has become RTL. Its instructions may be far more than linear in its statements,
    /// and to take them as its size would hide that.
    is_expanded: bool,
    /// The inliner that ran last. Its work goes by what it makes of the function.
    inliner: Option<Name>,
    runs: HashMap<Name, Runs>,
    counts: HashMap<(Name, Name), f64>,
}

#[derive(Default)]
struct File {
    functions: HashMap<Place, Function>,
    /// Where a row of counts has its function, pass and counter.
    count_places: [usize; 3],
    has_statements: bool,
    spent: Runs,
    unit_nanoseconds: f64,
    /// The names of the metrics and the sizes of the calls that follow.
    columns: (Vec<Name>, Vec<Name>),
    calls: Vec<(Heading, Table)>,
    /// Whether the last of `calls` has the current columns.
    is_in_table: bool,
    negative_calls: usize,
}

/// The samples of all files, and each one's calls by its number.
#[derive(Default)]
struct Shared(Mutex<(Samples, BTreeMap<usize, Calls>)>);
type Calls = Vec<(Heading, Table)>;

impl Collector for Shared {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new((self, File::default()))
    }
}

impl Accumulator for (&Shared, File) {
    fn declare(&mut self, _: &Cursor, measure: &Measure) -> Option<Fields> {
        // Rows that a file declares itself have no sizes to go with them.
        let counts =
            Some(&measure.declaration).filter(|it| it.name == COUNT && !measure.is_held)?;
        let places =
            [Key::FUNCTION, Key::PASS, Key::COUNTER].map(|key| counts.place_of(key).unwrap_or(0));
        self.1.count_places = places;
        Some(places.into_iter().collect())
    }

    fn row(&mut self, cursor: &Cursor, _: usize, fields: &[Label], count: Sum) {
        let [function, pass, counter] = self.1.count_places.map(|place| fields[place].name());
        if !function.is_empty() {
            let function =
                self.1.functions.entry(Place { function, unit: cursor.unit }).or_default();
            *function.counts.entry((pass, counter)).or_default() += count as f64;
        }
    }

    fn event(&mut self, cursor: &Cursor, event: Event) {
        self.1.event(cursor, event);
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        let (all, calls) = &mut *self.0.0.lock().unwrap();
        all.add(&self.1, cursor);
        calls.insert(number, self.1.calls);
    }
}

impl File {
    fn event(&mut self, cursor: &Cursor, event: Event) {
        let place = Place { function: cursor.function, unit: cursor.unit };
        match event {
            Event::SampleColumns { metrics, sizes } => {
                let names = |names: &[&[u8]]| names.iter().map(|name| Name::new(name)).collect();
                (self.columns, self.is_in_table) = ((names(metrics), names(sizes)), false);
            }
            Event::Timing { pass, timing, effort } => {
                let (statements, bytes) =
                    effort.map_or((0, 0), |e| (e.statements, e.allocated_bytes));
                let (nanoseconds, bytes) = (timing.nanoseconds as f64, bytes as f64);
                self.spent.nanoseconds += nanoseconds;
                self.spent.bytes += bytes;
                if place.function.is_empty() {
                    self.unit_nanoseconds += nanoseconds;
                    return;
                }
                self.has_statements |= statements > 0;
                let function = self.functions.entry(place).or_default();
                if !self.has_statements {
                    function.resize(f64::from(timing.blocks) + f64::from(timing.edges));
                } else if !function.is_expanded {
                    function.resize(statements.into());
                    function.is_expanded = pass.name.as_str() == "expand";
                }
                if pass.is_admitted {
                    let runs = function.runs.entry(pass.name).or_default();
                    runs.count += 1.0;
                    runs.nanoseconds += nanoseconds;
                    runs.bytes += bytes;
                    runs.size += function.size;
                    function.inliner =
                        matches!(pass.name.as_str(), "einline" | "inline").then_some(pass.name);
                }
            }
            _ if place.function.is_empty() => {}
            Event::Sample { .. } if cursor.filter.selects(Key::PASS) => {}
            Event::Sample { metrics, sizes } => self.call(place.function, metrics, sizes),
        }
    }

    fn call(&mut self, procedure: Name, costs: &[i64], sizes: &[i64]) {
        if costs.iter().chain(sizes).any(|&number| number < 0) {
            self.negative_calls += 1;
            return;
        }
        let is_same = self.calls.last().is_some_and(|(heading, _)| heading.procedure == procedure);
        if !std::mem::replace(&mut self.is_in_table, true) || !is_same {
            let [costs, columns] = [costs, sizes].map(|row| vec![Vec::new(); row.len()]);
            let (metrics, sizes) = self.columns.clone();
            self.calls
                .push((Heading { procedure, metrics, sizes }, Table { costs, sizes: columns }));
        }
        let Some((_, table)) = self.calls.last_mut() else { return };
        table.costs.iter_mut().zip(costs).for_each(|(column, &cost)| column.push(cost as f64));
        table.sizes.iter_mut().zip(sizes).for_each(|(column, &size)| column.push(size as f64));
    }
}

impl Function {
    /// A run without a size takes the latest one or, before there is any, the first.
    fn resize(&mut self, size: f64) {
        if self.size == 0.0 {
            self.runs.values_mut().for_each(|runs| runs.size = runs.count * size);
        }
        if size > 0.0 {
            if let Some(runs) = self.inliner.take().and_then(|pass| self.runs.get_mut(&pass))
                && self.size > 0.0
            {
                runs.size += (size - self.size).max(0.0);
            }
            self.size = size;
        }
    }
}
