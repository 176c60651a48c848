//! Gathers samples of cost against size from recordings and from Mercury's files.

use std::sync::Mutex;

use foldhash::HashMap;

use crate::analysis::census::Census;
use crate::analysis::cursor::{Cursor, Event, Needs};
use crate::analysis::input::{Accumulator, Input};
use crate::analysis::key::Key;
use crate::analysis::measure::COUNT;
use crate::analysis::name::Name;

/// The name of the size of a function that GCC compiles.
pub const FLOW_GRAPH_SIZE: &str = "blocks + edges";
const TIME: &[u8] = b"time";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// The calls of a procedure.
    Calls,
    /// A pass's nanoseconds on each function.
    Time,
    /// One of a pass's counters on each function.
    Counter,
}

/// What a table's samples are of. Only samples with equal headings are fitted together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heading {
    pub kind: Kind,
    pub subject: Name,
    pub metrics: Vec<Name>,
    pub sizes: Vec<Name>,
}

/// A function of a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub function: Name,
    pub unit: Name,
}

/// Samples, as a column for each metric and each size. No number is negative.
#[derive(Default)]
pub struct Table {
    pub costs: Vec<Vec<f64>>,
    pub sizes: Vec<Vec<f64>>,
    /// The function that each sample is, unless the samples are calls.
    pub places: Vec<Place>,
}

impl Table {
    fn new(heading: &Heading) -> Self {
        let columns = |names: &[Name]| vec![Vec::new(); names.len()];
        Self {
            costs: columns(&heading.metrics),
            sizes: columns(&heading.sizes),
            places: Vec::new(),
        }
    }

    fn append(&mut self, other: Self) {
        let columns = self.costs.iter_mut().chain(&mut self.sizes);
        columns.zip(other.costs.iter().chain(&other.sizes)).for_each(|(to, from)| to.extend(from));
        self.places.extend(other.places);
    }
}

#[derive(Default)]
pub struct Samples {
    pub tables: HashMap<Heading, Table>,
    /// Calls left out for a negative number, which is an overflow or a call that never ended.
    pub negative_calls: usize,
    /// GCC compiles without times, and so without sizes.
    pub untimed_files: usize,
}

impl Samples {
    pub fn read(input: Input) -> (Self, Census) {
        let files = Mutex::new(Vec::new());
        let needs = Needs { measures: &[COUNT], functions: true, instances: false };
        let census = input.read(needs, File::default, |index, cursor, file| {
            let samples = file.finish(cursor);
            files.lock().unwrap().push((index, samples));
        });
        // Thinning depends on the order of the samples, and the result must not vary between runs.
        let mut files = files.into_inner().unwrap();
        files.sort_by_key(|file| file.0);
        let mut all = Self::default();
        for (_, Self { tables, negative_calls, untimed_files }) in files {
            tables.into_iter().for_each(|(heading, table)| all.add(heading, table));
            all.negative_calls += negative_calls;
            all.untimed_files += untimed_files;
        }
        (all, census)
    }

    fn add(&mut self, heading: Heading, table: Table) {
        match self.tables.get_mut(&heading) {
            Some(earlier) => earlier.append(table),
            None => _ = self.tables.insert(heading, table),
        }
    }
}

/// The runs of one pass on one function.
#[derive(Clone, Copy, Default)]
struct Runs {
    count: f64,
    nanoseconds: f64,
    /// The sum of the function's sizes at their starts.
    size: f64,
}

#[derive(Default)]
struct Function {
    /// The latest known size.
    size: f64,
    /// The passes that ran before the function had a flow graph, once for each run.
    waiting: Vec<Name>,
    runs: HashMap<Name, Runs>,
    counts: HashMap<(Name, Name), f64>,
}

#[derive(Default)]
struct File {
    samples: Samples,
    place: Place,
    functions: Vec<(Place, Function)>,
    numbers: HashMap<Place, usize>,
    /// The index of `place` in `functions`, unless it is no function.
    current: Option<usize>,
    /// The names of the metrics and the sizes of the samples that follow.
    columns: (Vec<Name>, Vec<Name>),
    /// The calls of the current function, kept apart to save a lookup for each.
    calls: Option<(Heading, Table)>,
}

impl Accumulator for File {
    fn visit(&mut self, cursor: &Cursor, event: Event) {
        match event {
            Event::Scope => self.enter(Place { function: cursor.function, unit: cursor.unit }),
            Event::Count { counter, count, .. } => {
                let counter = cursor.counters[counter.0 as usize];
                let key = (cursor.passes[counter.pass.0 as usize].name, counter.name);
                if let Some(current) = self.current {
                    *self.functions[current].1.counts.entry(key).or_default() += count as f64;
                }
            }
            Event::Timing { pass, timing, .. } => {
                let size = f64::from(timing.blocks) + f64::from(timing.edges);
                if let Some(current) = self.current {
                    let pass = cursor.passes[pass.0 as usize];
                    let pass = pass.is_admitted.then_some(pass.name);
                    self.functions[current].1.run(pass, timing.nanoseconds as f64, size);
                }
            }
            Event::SampleColumns { metrics, sizes } => {
                self.end_calls();
                let names = |names: &[&[u8]]| names.iter().map(|name| Name::new(name)).collect();
                self.columns = (names(metrics), names(sizes));
            }
            Event::Sample { .. } if cursor.filter.selects(Key::PASS) => {}
            Event::Sample { metrics, sizes } => self.call(metrics, sizes),
            // Only saved reports have rows of counts, and those have no sizes.
            Event::Row { .. } => {}
        }
    }
}

impl File {
    fn enter(&mut self, place: Place) {
        self.end_calls();
        self.place = place;
        self.current = (!place.function.is_empty()).then(|| {
            *self.numbers.entry(place).or_insert_with(|| {
                self.functions.push((place, Function::default()));
                self.functions.len() - 1
            })
        });
    }

    fn call(&mut self, metrics: &[i64], sizes: &[i64]) {
        if self.current.is_none() {
            return;
        }
        if metrics.iter().chain(sizes).any(|&number| number < 0) {
            self.samples.negative_calls += 1;
            return;
        }
        let (_, table) = self.calls.get_or_insert_with(|| {
            let (metrics, sizes) = self.columns.clone();
            let heading =
                Heading { kind: Kind::Calls, subject: self.place.function, metrics, sizes };
            let table = Table::new(&heading);
            (heading, table)
        });
        table.costs.iter_mut().zip(metrics).for_each(|(column, &cost)| column.push(cost as f64));
        table.sizes.iter_mut().zip(sizes).for_each(|(column, &size)| column.push(size as f64));
    }

    fn end_calls(&mut self) {
        if let Some((heading, table)) = self.calls.take() {
            self.samples.add(heading, table);
        }
    }

    /// Makes each function one sample of every pass that ran on it and counter that counted.
    fn finish(mut self, cursor: &Cursor) -> Samples {
        self.end_calls();
        let mut tables = HashMap::<_, (Vec<_>, Vec<_>, Vec<_>)>::default();
        let time = Name::new(TIME);
        for (place, function) in self.functions.iter().filter(|(_, function)| function.size > 0.0) {
            let mut add =
                |key, size, cost| tables.entry(key).or_default().extend([(size, cost, *place)]);
            // By the run, because a function that is inlined away sees only a pass's early runs.
            for (&pass, runs) in &function.runs {
                add(
                    (Kind::Time, pass, time),
                    runs.size / runs.count,
                    runs.nanoseconds / runs.count,
                );
            }
            for (&(pass, counter), &count) in function.counts.iter().filter(|row| *row.1 > 0.0) {
                let size = function.runs.get(&pass).map_or(function.size, |r| r.size / r.count);
                add((Kind::Counter, pass, counter), size, count);
            }
        }
        let size = Name::new(FLOW_GRAPH_SIZE.as_bytes());
        for ((kind, subject, metric), (sizes, costs, places)) in tables {
            let heading = Heading { kind, subject, metrics: vec![metric], sizes: vec![size] };
            self.samples.add(heading, Table { costs: vec![costs], sizes: vec![sizes], places });
        }
        // A compile that ran no pass, such as the preprocessor's, has nothing to time.
        let is_untimed = cursor.process().is_from(b"gcc") && !cursor.process().has("time");
        self.samples.untimed_files = usize::from(is_untimed && !cursor.counters.is_empty());
        self.samples
    }
}

impl Function {
    /// A run without a size takes the latest one or, before there is any, the first.
    fn run(&mut self, pass: Option<Name>, nanoseconds: f64, size: f64) {
        if size > 0.0 {
            self.size = size;
            for pass in self.waiting.drain(..) {
                self.runs.entry(pass).or_default().size += size;
            }
        }
        let Some(pass) = pass else { return };
        let runs = self.runs.entry(pass).or_default();
        runs.count += 1.0;
        runs.nanoseconds += nanoseconds;
        runs.size += self.size;
        if self.size == 0.0 {
            self.waiting.push(pass);
        }
    }
}
