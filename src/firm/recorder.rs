//! What goes into the recording.
//!
//! It is kept apart from the snapshots' data, which has the original's faults: here functions and
//! classes go by name, a reused address inherits nothing, and no count wraps.

use std::env;
use std::os::unix::ffi::OsStringExt;

use foldhash::HashMap;

use super::event::{Description, Event, Names, Shape};
use crate::record::store::Draft;
use crate::record::{Origin, Writer};
use crate::sys::process::program_name;

const HOST: &str = "firm";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Counter {
    ReadyNodes,
    Pressure,
    Perms,
    PermSize,
    RealSize,
    Copies,
    Exchanges,
    ChainLength,
    CycleLength,
}

impl Counter {
    fn pass_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::ReadyNodes => ("sched", "ready nodes"),
            Self::Pressure => ("regalloc", "register pressure"),
            Self::Perms => ("perm", "perms"),
            Self::PermSize => ("perm", "size"),
            Self::RealSize => ("perm", "real size"),
            Self::Copies => ("perm", "copies"),
            Self::Exchanges => ("perm", "exchanges"),
            Self::ChainLength => ("perm", "chain length"),
            Self::CycleLength => ("perm", "cycle length"),
        }
    }
}

/// A class within a block: the function, the class and the block's number.
type BlockClass = (u32, u32, i64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Row {
    function: u32,
    counter: Counter,
    class: Option<u32>,
    value: Option<i32>,
}

struct Function {
    graph: usize,
    name: Box<[u8]>,
}

pub struct Recorder {
    draft: Draft,
    functions: Vec<Function>,
    /// The function that each graph address stands for now.
    graphs: HashMap<usize, u32>,
    classes: HashMap<Box<[u8]>, u32>,
    /// Each snapshot's name, and how many functions had been seen by then.
    snapshots: Vec<(Box<[u8]>, u32)>,
    rows: HashMap<Row, i64>,
    /// The highest pressure given.
    pressures: HashMap<BlockClass, i32>,
    /// The latest description, if any, by the permutation's address.
    perms: HashMap<(BlockClass, usize), Option<Description>>,
}

impl Recorder {
    /// Announces a file, if recording is on.
    pub fn begin() -> Option<Self> {
        Draft::begin(HOST).map(|draft| Self {
            draft,
            functions: Vec::new(),
            graphs: HashMap::default(),
            classes: HashMap::default(),
            snapshots: Vec::new(),
            rows: HashMap::default(),
            pressures: HashMap::default(),
            perms: HashMap::default(),
        })
    }

    pub fn apply(&mut self, event: Event, names: impl Names) {
        let block = event.block();
        let function = self.function(block.graph, names.function().unwrap_or_default());
        let mut within = || (function, self.class(names.class()), block.number);
        match event {
            Event::Ready(_, nodes) => {
                self.add(
                    Row { function, counter: Counter::ReadyNodes, class: None, value: Some(nodes) },
                    1,
                );
            }
            Event::Pressure(_, pressure) => {
                let within = within();
                let highest = self.pressures.entry(within).or_insert(pressure);
                *highest = pressure.max(*highest);
            }
            Event::Perm(key, description) => {
                let within = within();
                self.perms.insert((within, key.perm), Some(description));
            }
            Event::Part(key, part) => {
                let within = within();
                self.perms.entry((within, key.perm)).or_default();
                let (operations, length) = match part.shape {
                    Shape::Chain => (Counter::Copies, Counter::ChainLength),
                    Shape::Cycle => (Counter::Exchanges, Counter::CycleLength),
                };
                self.add(row(within, operations, None), part.operations.into());
                self.add(row(within, length, Some(part.length)), 1);
            }
        }
    }

    /// The functions since the previous snapshot belong to the unit that this one names.
    pub fn note_snapshot(&mut self, name: &[u8]) {
        self.snapshots.push((name.into(), self.functions.len() as u32));
    }

    /// Writes the file. `latest_snapshot` is the unit of the functions that came after it.
    pub fn finish(mut self, route: &str, latest_snapshot: Option<&[u8]>) {
        let rows = self.take_rows();
        let last_unit = latest_snapshot.map_or_else(source_or_program, <[u8]>::to_vec);
        let mut classes = vec![&b""[..]; self.classes.len()];
        self.classes.iter().for_each(|(name, &class)| classes[class as usize] = name);

        let origin =
            Origin { host: HOST.as_bytes(), program: program_name(), route: route.as_bytes() };
        let mut writer = Writer::new(origin);
        let (mut passes, mut counters, mut open_unit) =
            (HashMap::default(), HashMap::default(), None);
        for rows in rows.chunk_by(|a, b| a.0.function == b.0.function) {
            let function = rows[0].0.function;
            let snapshot = self.snapshots.partition_point(|&(_, seen)| seen <= function);
            let unit = self.snapshots.get(snapshot).map_or(&last_unit[..], |(name, _)| name);
            if open_unit.replace(unit) != Some(unit) {
                writer.unit(unit);
            }
            writer.function(&self.functions[function as usize].name);
            for &(Row { counter, class, value, .. }, count) in rows {
                let counter = *counters.entry((counter, class)).or_insert_with(|| {
                    let (pass, name) = counter.pass_and_name();
                    let instance = class.map_or(pass.as_bytes(), |class| classes[class as usize]);
                    let pass = passes
                        .entry((pass, class))
                        .or_insert_with(|| writer.pass(pass.as_bytes(), instance));
                    writer.counter(*pass, name.as_bytes())
                });
                writer.count(counter, value.map(i64::from), count);
            }
        }
        self.draft.complete(writer);
    }

    /// Counts what a later call could still have changed, and sorts the rows by function.
    fn take_rows(&mut self) -> Vec<(Row, i64)> {
        for (key, pressure) in std::mem::take(&mut self.pressures) {
            self.add(row(key, Counter::Pressure, Some(pressure)), 1);
        }
        for ((key, _), description) in std::mem::take(&mut self.perms) {
            self.add(row(key, Counter::Perms, None), 1);
            if let Some(Description { size, real_size, .. }) = description {
                self.add(row(key, Counter::PermSize, Some(size)), 1);
                self.add(row(key, Counter::RealSize, Some(real_size)), 1);
            }
        }
        let mut rows: Vec<_> = self.rows.drain().collect();
        rows.sort_unstable();
        rows
    }

    fn add(&mut self, row: Row, count: i64) {
        let total = self.rows.entry(row).or_default();
        *total = total.saturating_add(count);
    }

    /// A graph whose name has changed is a new one at a freed graph's address.
    fn function(&mut self, graph: usize, name: &[u8]) -> u32 {
        let newest = (self.functions.len() as u32).wrapping_sub(1);
        let is_here = |&number: &u32| {
            let function = self.functions.get(number as usize);
            function.is_some_and(|it| it.graph == graph && *it.name == *name)
        };
        let known = Some(newest).filter(is_here);
        known.or_else(|| self.graphs.get(&graph).copied().filter(is_here)).unwrap_or_else(|| {
            self.functions.push(Function { graph, name: name.into() });
            self.graphs.insert(graph, newest.wrapping_add(1));
            newest.wrapping_add(1)
        })
    }

    fn class(&mut self, name: &[u8]) -> u32 {
        let (known, next) = (self.classes.get(name).copied(), self.classes.len() as u32);
        known.unwrap_or_else(|| *self.classes.entry(name.into()).or_insert(next))
    }
}

fn row((function, class, _): BlockClass, counter: Counter, value: Option<i32>) -> Row {
    Row { function, counter, class: Some(class), value }
}

/// libFirm does not say what it is compiling, but its front end's command line does.
fn source_or_program() -> Vec<u8> {
    let arguments: Vec<_> = env::args_os().map(OsStringExt::into_vec).collect();
    let is_source = |name: &[u8]| {
        !name.starts_with(b"-") && [&b".c"[..], b".i"].iter().any(|end| name.ends_with(end))
    };
    let source = arguments.windows(2).find(|pair| pair[0] != b"-o" && is_source(&pair[1]));
    source.map_or(program_name(), |pair| &pair[1]).to_vec()
}
